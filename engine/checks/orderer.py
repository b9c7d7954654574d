"""A laboratory or supplier that lives on one orderer, and orderers who order far more than their peers."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from engine.checks.shared import referrers
from engine.checks.shared.check import CannotRun, Check, threshold
from engine.checks.shared.findings import Evidence, Finding, evidence_of
from engine.checks.shared.peer_groups import peer_groups
from engine.checks.shared.services import NOT_A_DAYS_SERVICE, over_services
from engine.core.runner import Runner
from engine.core.table import total
from engine.core.words import count, dollars, number, percent, plural
from engine.data import Dataset
from engine.figures.schemes import parts

USUALLY_SEEN = 0.4  # Where other orderers have seen fewer of their patients than this, the file lacks the visits.
ORDERERS_WEIGHT = 0.6  # Its id may have been used without its knowledge.
SURPRISE_A_TENFOLD = 4  # What one sign adds to the surprise for each tenfold of patients
MOST_SHOWN = 8
FIGURES = ["share", "patients", "seen", "per_patient", "usual"]

# Each laboratory or supplier with each of its outside orderers. `seen` is unknown for one who bills too little here.
PAIRS = f"""
with orders as materialized (
    select provider_id, if(referring_id in (person, provider_id, billing_id), null, referring_id) as orderer,
        beneficiary_id, {total("paid")} as paid
    from services where provider_id in (select provider_id from peer_groups where not sees_patients) group by all
), met as materialized (
    select provider_id as orderer, beneficiary_id from t where provider_id in (select orderer from orders)
    union
    select rendering_id, beneficiary_id from t
    where rendering_id is distinct from provider_id and rendering_id in (select orderer from orders)
), billing as (
    select orderer from met group by orderer having count(beneficiary_id) >= $1
), whole as (
    select provider_id, {total("paid")} as all_paid, all_paid / count(distinct beneficiary_id) as all_per_patient
    from orders group by provider_id
), pairs as (
    select provider_id, orderer, {total("paid")} as paid, count(*) as patients,
        if(orderer in (select orderer from billing), count(met.beneficiary_id), null) as seen,
        {total("if(met.beneficiary_id is null, 0, paid)")} as paid_for_seen
    from orders left join met using (orderer, beneficiary_id) group by provider_id, orderer
)
select pairs.*, paid / all_paid as share, paid / patients as per_patient, all_per_patient, own.peer_group, own.supplier,
    (all_paid - paid) / nullif(sum(patients) over (partition by pairs.provider_id) - patients, 0) as rest_per_patient,
    orderer is not null and own.practice is distinct from theirs.practice as outside
from pairs join whole using (provider_id) join peer_groups own using (provider_id)
    left join peer_groups theirs on theirs.provider_id = orderer
order by provider_id, orderer"""
LINES = """
select id, key, line_id, provider_id, services.paid, 'Ordered by ' || orderer as detail
from services join found using (provider_id) where referring_id = orderer"""
BY_PARTNER = f"""
select coalesce(if(provider_id = $1, referring_id, provider_id), 'Nobody named') as label, {total("paid")} as paid
from t where if($2, provider_id, referring_id) = $1 and paid > 0 group by all
order by paid desc, label limit {MOST_SHOWN}"""


@dataclass(frozen=True)
class Orderer(Check):
    name = "orderer"
    label = "One orderer"
    needs = ("paid",)
    strengths = (0.45, 0.92)
    method = (
        "A laboratory or supplier counts when one orderer outside its organisation brings most of its payments, and "
        "either those patients cost far more than its peers' do, or the orderer bills in this file and saw few of "
        "them. A smaller share counts where these signs are plainer in proportion. The orderer gets a weaker finding "
        "on the same lines. In CMS's file of referrers, an orderer counts whose orders come to far more than its "
        "specialty's, in all or for each patient."
    )
    innocent = (
        "A medical director who signs a facility's orders, a laboratory that serves one clinic or runs costly tests, "
        "visits billed to another payer, or an orderer's id used without its knowledge."
    )

    # An independent laboratory or supplier has many orderers.
    least_share: float = threshold(0.5, "Smallest share of payments from one orderer", most=1)
    # A scheme can hide inside an honest business. Half the share takes twice the patients and twice the cost.
    lesser_share: float = threshold(0.25, "Smallest share where the signs are plainer", most=1)
    # Honest suppliers differ twofold in what they sell.
    times_peers: float = threshold(3.0, "Times the peers' dollars a patient", least=1)
    # An order should follow a visit, though some visits are billed by a colleague.
    most_seen: float = threshold(0.2, "Largest share of those patients, or their dollars, that the orderer saw", most=1)
    # A small biller has few orderers by chance.
    fewest_patients: int = threshold(10, "Fewest patients", least=1)
    least_dollars: int = threshold(2500, "Least paid on those orders, in dollars")
    # Most referrers order little, so the median is low.
    times_referrers: float = threshold(10.0, "In a file of referrers, times the median's orders", least=1)

    def blind_spots(self, dataset: Dataset) -> dict[str, str]:
        return {} if referrers.are_listed(dataset) else NOT_A_DAYS_SERVICE | {"with no orderer": "referring_id is null"}

    def find(self, dataset: Dataset, runner: Runner) -> Evidence:
        if referrers.are_listed(dataset):
            return referrers.heavy(self, dataset, self.times_referrers, self.times_peers, self.least_dollars)
        if not dataset.has("referring_id", "beneficiary_id", "service_date"):
            raise CannotRun(
                "This takes claims with an orderer (referring_id), a patient and a date, or CMS's file of referrers."
            )
        pairs = over_services(dataset, PAIRS, [self.fewest_patients], peer_groups=peer_groups(dataset)).frame()
        if (leading := self._with_signs(pairs)).empty:
            return Evidence()
        # Each sign counts for more the more patients it holds for.
        signs = leading.costly.astype(int) + leading.unseen
        strength = self.strength(signs * SURPRISE_A_TENFOLD * np.log10(leading.patients))
        rows = list(leading.itertuples())
        of_payees = leading.assign(id=leading.provider_id, key=leading.orderer, strength=strength)
        of_payees["headline"] = [
            f"One orderer, {each.orderer}, accounts for {percent(each.share)} of its payments." for each in rows
        ]
        of_orderers = leading.assign(id=leading.orderer, key=leading.provider_id, strength=strength * ORDERERS_WEIGHT)
        of_orderers["headline"] = [
            f"Ordered {percent(each.share)} of all that {each.provider_id} was paid for." for each in rows
        ]
        found = pd.concat([of_payees, of_orderers], ignore_index=True).astype({"seen": float})
        found["sentence"] = [f"{each.headline} {_signs(each)}" for each in found.itertuples()]
        lines = over_services(dataset, LINES, found=found[["id", "key", "provider_id", "orderer"]].astype("str"))
        return evidence_of(self.name, found, lines, FIGURES)

    def _with_signs(self, pairs: pd.DataFrame) -> pd.DataFrame:
        """The pairs that count, with the peers' `usual` dollars a patient, and whether `costly` and `unseen`."""
        pairs = pairs.assign(shortfall=(self.least_share / pairs.share).clip(lower=1))
        large = (pairs.patients >= self.fewest_patients * pairs.shortfall) & (pairs.paid >= self.least_dollars)
        leading = pairs[pairs.outside & large & (pairs.share >= min(self.least_share, self.lesser_share))]
        is_main = leading.share >= self.least_share
        usual = _usual_per_patient(leading, pairs.drop_duplicates("provider_id"), leading.provider_id[is_main])
        # A biller whose other patients cost as much sells costly things, and this orderer is not the reason.
        stands_out = is_main | (leading.per_patient >= self.times_peers * leading.rest_per_patient)
        costly = stands_out & (leading.per_patient >= self.times_peers * leading.shortfall * usual)

        others = pairs.drop(leading.index[is_main]).dropna(subset="seen")
        visits_show = others.seen.sum() >= USUALLY_SEEN * others.patients.sum()
        # An orderer's own patients can be many and cheap, beside the strangers who bring the money.
        share_seen = np.minimum(leading.seen.astype(float) / leading.patients, leading.paid_for_seen / leading.paid)
        has_strangers = leading.patients - leading.seen.astype(float) >= (1 - self.most_seen) * self.fewest_patients
        unseen = (share_seen <= self.most_seen) & has_strangers & visits_show
        return leading.assign(usual=usual, costly=costly, unseen=unseen)[costly | unseen]

    def picture(self, dataset: Dataset, finding: Finding, evidence: Evidence) -> go.Figure:
        if referrers.are_listed(dataset):
            return referrers.picture(dataset, finding)
        marked = evidence.marks.where(check=self.name, id=finding.id, key=finding.key)
        was_paid = bool(marked.provider_id.iloc[0] == finding.id)
        rows = dataset.lines.query(BY_PARTNER, [finding.id, was_paid])
        is_partner = rows.label == finding.key
        rows = rows.assign(marked=rows.paid.where(is_partner, 0), rest=rows.paid.mask(is_partner, 0))
        axis, partner = ("Paid, by orderer", "orderer") if was_paid else ("Ordered, by who was paid", "biller")
        return parts(rows, finding.headline.removesuffix("."), axis, (f"This {partner}", f"Other {partner}s"))


def _usual_per_patient(leading: pd.DataFrame, billers: pd.DataFrame, captive: pd.Series) -> pd.Series:
    """The median among the others in each one's group, or where it has none, among other suppliers or laboratories."""
    others = billers[~billers.provider_id.isin(captive)]
    usual = leading.peer_group.map(billers.groupby("peer_group").all_per_patient.quantile(0.5, interpolation="lower"))
    alone = leading.peer_group.map(billers.peer_group.value_counts()) < 2
    by_others = leading.peer_group.map(others.groupby("peer_group").all_per_patient.median())
    by_sort = leading.supplier.map(others.groupby("supplier").all_per_patient.median())
    return by_others.fillna(usual.mask(alone)).fillna(by_sort).astype(float)


def _signs(pair: Any) -> str:
    signs = [f"That is {dollars(pair.paid)} for {plural(pair.patients, 'patient')}."]
    if pair.costly:
        times = number(pair.per_patient / pair.usual, 2)
        signs.append(f"At {dollars(pair.per_patient)} each, they cost {times} times what the biller's peers are paid.")
    if pair.unseen and pair.seen:
        their_part = f"who account for {percent(pair.paid_for_seen / pair.paid)} of those dollars"
        signs.append(f"The orderer bills in this file, and saw {count(pair.seen)} of them, {their_part}.")
    elif pair.unseen:
        signs.append("The orderer bills in this file, and saw none of them.")
    return " ".join(signs)

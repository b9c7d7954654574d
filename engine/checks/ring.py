"""Providers who share far more patients than chance would give."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from engine.analyses.rings import RingReport, RingSettings, rings
from engine.checks.shared.check import Check
from engine.checks.shared.exhibits import Exhibit, with_names
from engine.checks.shared.findings import Evidence, Finding, findings_table, grade, marks_table
from engine.core.runner import Runner
from engine.core.words import dollars, percent, plural
from engine.data import Dataset, views
from engine.figures.rings import ring_block
from engine.figures.style import text

# Colleagues and teams are expected to share patients: their ring keeps this much of its strength.
EXPLAINED = {"one_organisation": 0.3, "in_facility": 0.45, "same_day_team": 0.3}
FIGURES = ["ring", "providers", "beneficiaries", "shared", "expected", "probability"]
RING_LINES = """
select provider_id as id, key, line_id, provider_id, paid, 'Patient of ring ' || ring as detail
from t join pairs using (provider_id, beneficiary_id) where paid <> 0"""
# A clinician's patients turn up together at whichever laboratory, imaging centre and supplier it sends its orders to.
# That is so where the others saw most of the ring's patients on orders: a tenth or more on a member's, or under a
# third on any one orderer's. A clinician and a successor, who overlap by under 45 days, count as one.
REFERRAL_STARS = """
with served as (
    select ring, provider_id, beneficiary_id, service_date, nullif(referring_id, provider_id) as orderer
    from t join pairs using (provider_id, beneficiary_id)
), members as (
    select distinct ring, provider_id as orderer, true as by_a_member from pairs
), by_member as (
    select ring, provider_id, min(service_date) as first, max(service_date) as last,
        count(distinct beneficiary_id) as patients,
        count(distinct beneficiary_id) filter (orderer is not null) as ordered,
        count(distinct beneficiary_id) filter (by_a_member) as by_members, max(with_this_orderer) as by_chief
    from (
        select *, if(orderer is null, 0, count(distinct beneficiary_id) over (partition by ring, provider_id, orderer))
            as with_this_orderer
        from served left join members using (ring, orderer)
    ) group by ring, provider_id
), clinicians as (
    select ring, count(*) as people, min(last) - max(first) < 45 and max(last) - min(first) > 180 as is_handover
    from by_member where not (ordered > patients / 2 and (by_members >= patients / 10 or by_chief < patients / 3))
    group by ring
)
select ring from clinicians where people = 1 or (people = 2 and is_handover)"""


@dataclass(frozen=True)
class SharedPatients(Check):
    name = "ring"
    label = "Ring"
    needs = ("beneficiary_id",)
    strengths = (0.30, 0.85)
    of_groups = True
    method = (
        "Providers and patients are grouped by who sees whom. A ring is three or more providers who share far more "
        "patients than those groups and their own sizes predict. Its dollars are all that was paid for those patients."
    )
    innocent = "A group practice, a nursing home, a surgical team, or the only providers in a small town."

    seed: int = 0

    @classmethod
    def current(cls, dataset: Dataset, seed: int) -> Self:
        return cls(seed)

    def find(self, dataset: Dataset, runner: Runner) -> Evidence:
        report = self._report(dataset, runner)
        if report.rings.empty:
            return Evidence(notes=report.notes)
        providers, patients = (report.members[report.members.role == role] for role in ("provider", "beneficiary"))
        members = providers.merge(report.rings.drop(columns=["paid", "key"]), on="ring")
        explained = np.select([members[sign] for sign in EXPLAINED], list(EXPLAINED.values()), 1)
        found = members.assign(
            key=members.ring.map(ring_keys(providers)),
            dollars=members.paid.fillna(0),
            strength=self.strength(members.evidence) * members.probability * explained,
            sentence="Ring " + members.ring.astype("str") + ": " + members.sentence,
            headline=lambda found: found.sentence,
        )
        pairs = found[["ring", "key"]].assign(provider_id=found.id)
        pairs = pairs.merge(patients[["ring"]].assign(beneficiary_id=patients.id))
        stars = dataset.lines.query(REFERRAL_STARS, pairs=pairs).ring
        innocent = {
            "of one clinician and those who filled its orders": set(stars),
            "working as a team, in one place and on the same days": set(report.teams) - set(stars),
        }
        notes = report.notes
        for reason, numbers in innocent.items():
            if numbers:
                found, pairs = found[~found.ring.isin(numbers)], pairs[~pairs.ring.isin(numbers)]
                notes += (f"Ring: left out {plural(len(numbers), 'group')} {reason}.",)
        if found.empty:
            return Evidence(notes=notes)
        marks = marks_table(self.name, dataset.lines.arrow(RING_LINES, pairs=pairs))
        return Evidence(findings_table(self.name, found, FIGURES), marks, notes)

    def blind_spots(self, dataset: Dataset) -> dict[str, str]:
        return {"with no provider": "provider_id is null", "with no patient": "beneficiary_id is null"}

    def picture(self, dataset: Dataset, finding: Finding, evidence: Evidence) -> go.Figure:
        figure = ring_block(self._report(dataset), int(finding.figures["ring"]))
        paid = views.providers(dataset).where(provider_id=finding.id).paid.sum()
        if finding.dollars > 0 and paid > 0:
            share = percent(finding.dollars / paid)
            title = f"The ring's patients bring this provider {dollars(finding.dollars)}, {share} of its payments"
            figure.update_layout(title_text=text(title))
        return figure

    def exhibits(self, dataset: Dataset, finding: Finding, evidence: Evidence) -> Iterator[Exhibit]:
        report, number = self._report(dataset), finding.figures["ring"]
        members = report.members[(report.members.ring == number) & (report.members.role == "provider")]
        signs = report.signs[report.signs.ring == number].sort_values("innocent", ascending=False, kind="stable")
        partners = {
            "provider_id": members.id,
            "Belongs": members.probability.map(percent),
            "Paid in ring": members.paid.map(dollars, na_action="ignore"),
        }
        yield Exhibit(
            self.label,
            "Set aside" if finding.set_aside else grade(finding.strength),
            " ".join([finding.sentence, *signs.finding[signs.topic != "Specialties"]]),
            self.innocent,
            partial(self.picture, dataset, finding, evidence),
            "Ring partners",
            partial(with_names, dataset, pd.DataFrame(partners)),
            tuple(members.id),
        )

    def _report(self, dataset: Dataset, runner: Runner | None = None) -> RingReport:
        return rings(dataset, RingSettings(seed=self.seed), runner)


def ring_keys(providers: pd.DataFrame) -> pd.Series:
    """By ring, its first member by id who is in no other ring, or else all its members.

    A ring's rank moves with every fit, and a hash of its members whenever one of them comes or goes.
    """
    everyone = providers.sort_values("id").groupby("ring").id.agg(" ".join)
    first_own = providers.drop_duplicates("id", keep=False).groupby("ring").id.min()
    return first_own.combine_first(everyone)

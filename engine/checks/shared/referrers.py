"""CMS's file of referrers, in which the provider is the orderer and the payments went to unnamed suppliers."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from scipy import special

from engine.checks.shared.check import Check
from engine.checks.shared.findings import Evidence, Finding, evidence_of
from engine.checks.shared.peer_groups import FEWEST_PEERS, peer_groups, peers_in_words
from engine.core.table import Table, total
from engine.core.words import dollars, number, plural
from engine.data import Dataset
from engine.figures.schemes import DOLLARS, among_peers

LAYOUT = "CMS equipment referrers"
LEAST_Z = 3.5  # On the logarithms, by the median and its absolute deviation: Iglewicz and Hoaglin's cut
LEAST_SPREAD = 0.25
MEASURES = {"paid": "a year", "per_patient": "a patient"}

# Patients cannot be summed over codes, and CMS hides counts under 11. The largest count is a floor, for peers alike.
ORDERS = f"""
select provider_id, specialty, if(count(*) over (partition by peer_group) >= {FEWEST_PEERS}, peer_group, null)
    as peer_group,
    paid / years as paid, paid / years / patients as per_patient
from (
    select provider_id, {total("paid")} as paid, max(beneficiaries) as patients,
        greatest(count(distinct year), 1) as years
    from t where paid > 0 group by provider_id
) join peer_groups using (provider_id) order by provider_id"""
LINES = """
select id, line_id, provider_id, paid, paid * part as dollars, 'Ordered by this provider' as detail
from t join found on id = provider_id where paid > 0"""


def are_listed(dataset: Dataset) -> bool:
    return all(file.roles.layout == LAYOUT for file in dataset.files)


def heavy(
    check: Check, dataset: Dataset, times_in_all: float, times_a_patient: float, least_dollars: float
) -> Evidence:
    """Orderers far above their specialty. One that is high only for each patient must be above its median in all."""
    orders = _orders(dataset)
    in_all, a_patient = _against_peers(orders, "paid"), _against_peers(orders, "per_patient")
    high = pd.concat(
        [in_all[in_all.times >= times_in_all], a_patient[(a_patient.times >= times_a_patient) & (in_all.times > 1)]]
    )
    found = high[(high.z >= LEAST_Z) & (high.paid >= least_dollars)].drop_duplicates("provider_id")
    rows = list(found.itertuples())
    claims = [
        f"Ordered {dollars(each.value)} of equipment {MEASURES[each.measure]}, {number(each.times, 2)} times"
        for each in rows
    ]
    peers = [peers_in_words(each.specialty) if pd.notna(each.peer_group) else "in this file" for each in rows]
    found = found.assign(
        id=found.provider_id,
        in_all=found.measure == "paid",
        part=1 - 1 / found.times,
        strength=check.strength(-special.log_ndtr(-found.z) / np.log(10)),
        headline=[f"{claim} its peers' median." for claim in claims],
        sentence=[
            f"{claim} the median of {plural(each.peers, 'referrer')} {who}."
            for claim, each, who in zip(claims, rows, peers, strict=True)
        ],
    )
    lines = Table(dataset.lines.arrow(LINES, found=found[["id", "part"]].astype({"id": "str"})))
    return evidence_of(check.name, found, lines, ["value", "usual", "z", "peers", "in_all"])


def picture(dataset: Dataset, finding: Finding) -> go.Figure:
    orders, measure = _orders(dataset), "paid" if finding.figures["in_all"] else "per_patient"
    group = orders.peer_group[orders.provider_id == finding.id].iloc[0]
    others = orders[(orders.provider_id != finding.id) & (pd.isna(group) | (orders.peer_group == group))]
    own, usual = finding.figures["value"], finding.figures["usual"]
    axis = f"Ordered {MEASURES[measure]}"
    return among_peers(own, others[measure].dropna(), usual, finding.headline.removesuffix("."), axis, DOLLARS)


def _orders(dataset: Dataset) -> pd.DataFrame:
    return dataset.lines.query(ORDERS, peer_groups=peer_groups(dataset))


def _against_peers(orders: pd.DataFrame, measure: str) -> pd.DataFrame:
    """Those of a small specialty are set against every referrer."""
    logs = np.log(orders[measure].astype(float).where(lambda values: values > 0))

    def among_peers(values: pd.Series, summary: str) -> pd.Series:
        return values.groupby(orders.peer_group).transform(summary).fillna(values.agg(summary))

    centre, peers = among_peers(logs, "median"), among_peers(logs, "count")
    spread = (among_peers((logs - centre).abs(), "median") / special.ndtri(0.75)).clip(lower=LEAST_SPREAD)
    z = ((logs - centre) / spread).where(peers >= FEWEST_PEERS)
    usual = np.exp(centre)
    return orders.assign(
        measure=measure, value=orders[measure], usual=usual, times=orders[measure] / usual, z=z, peers=peers
    )

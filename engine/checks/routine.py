"""The same tests for nearly every patient."""

from dataclasses import dataclass
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from engine.checks.shared.check import CannotRun, threshold
from engine.checks.shared.findings import Evidence, Finding
from engine.checks.shared.peer_groups import peer_groups
from engine.checks.shared.rate import Rate, tallied
from engine.checks.shared.services import codes, over_services
from engine.core.table import Table
from engine.core.words import count, percent, plural
from engine.data import Dataset
from engine.figures.schemes import beside_peers

MOST_SHOWN = 8

TESTS = "select distinct provider_id, code as measure, beneficiary_id from services where kind = 'test'"
# Peers who never give a test count too, so only the tests that someone gives widely are set out for a whole group.
# A laboratory may specialise: it is judged only on the tests that most of its peers also run.
PATIENTS = """
with practices as (
    select provider_id, peer_group, sees_patients, all_patients as trials,
        count(*) over (partition by peer_group) as members
    from peer_groups
), given as (
    select provider_id, measure, count(*) as patients from t group by all
), widely_given as (
    select peer_group, measure, count(*) > max(members) / 2 as common from given join practices using (provider_id)
    group by all having bool_or(patients >= $1 * trials and patients >= $2)
)
select provider_id, measure, trials from practices join widely_given using (peer_group) where sees_patients or common"""


@dataclass(frozen=True)
class Routine(Rate):
    name = "routine"
    label = "Tests for everyone"
    occasion = "beneficiary_id"
    spread = "count(*)"
    within_specialty = True
    axis = "Share of patients tested"
    in_question = "code = measure"
    detail = "'A test given to ' || round(100 * share)::int || '% of patients'"
    method = (
        "For each laboratory, imaging or other test, the share of a provider's patients who were given it is set "
        "against the specialty. It takes two such tests to make a finding."
    )
    innocent = (
        "A subspecialty or a clinic for one disease, a screening programme, or a practice that runs in its own rooms "
        "the tests that its peers send out."
    )

    # A test that most patients get, whatever they came with, is a standing order.
    least_share: float = threshold(0.6, "Smallest share of patients given a test", most=1)
    # Honest doctors differ twofold in how freely they test.
    times_peers: float = threshold(3.0, "Times the peers' share", least=1)
    # One test for most patients is what a practice of diabetics looks like.
    fewest_tests: int = threshold(2, "Fewest such tests", least=1)

    def events(self, dataset: Dataset) -> Table:
        if codes(dataset).where(kind="test").empty:
            raise CannotRun("No code in this dataset is a laboratory, imaging or other test.")
        return over_services(dataset, TESTS)

    def trials(self, dataset: Dataset, events: Table) -> Table:
        values = [self.least_share, self.least_events]
        return Table(events.arrow(PATIENTS, values, peer_groups=peer_groups(dataset)))

    def reported(self, unusual: pd.DataFrame) -> pd.DataFrame:
        return unusual[unusual.groupby("provider_id").measure.transform("size") >= self.fewest_tests]

    def claim(self, rate: Any) -> str:
        return f"Gave test {rate.measure} to {percent(rate.share)} of {count(rate.trials)} patients"

    def picture(self, dataset: Dataset, finding: Finding, evidence: Evidence) -> go.Figure:
        unusual = tallied(dataset, self).unusual
        tests = unusual[unusual.provider_id == finding.id]
        rows = tests.assign(label=tests.measure, own=tests.share, usual=tests.centre).head(MOST_SHOWN)
        title = f"{plural(len(tests), 'test')} went to {percent(tests.share.min())} or more of this provider's patients"
        return beside_peers(rows, title, self.axis)

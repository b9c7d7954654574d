"""Providers who fit no cluster, or not the one that their specialty or place suggests."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Self

import plotly.graph_objects as go

from engine.analyses.coclusters import can_cocluster, coclusters
from engine.checks.shared.check import CannotRun, Check, threshold
from engine.checks.shared.exhibits import SUPPORTING, Exhibit
from engine.checks.shared.findings import Evidence, Finding, findings_table, grade
from engine.coclustering.settings import Settings
from engine.core.runner import Runner
from engine.core.words import count
from engine.data import Dataset, views
from engine.figures.coclusters import membership_bars

MISFITS = """
select id, kind as key, strength as surprise, sentence, 0 as dollars,
    if(kind = 'fits no cluster', 'Fits no cluster well.', 'In a cluster ' || kind || '.') as headline
from t"""


@dataclass(frozen=True)
class OddMembership(Check):
    name = "membership"
    label = "Odd membership"
    needs = ()
    strengths = (0.15, 0.15)
    method = (
        "Providers are grouped by whom they serve or what they bill. A membership is odd when the provider fits no "
        "group, or not the one that its specialty or place suggests. No dollars are attached to it."
    )
    innocent = "A second office, a move, or an out-of-date specialty or address."

    seed: int = 0
    # Without patients the clusters serve only the weakest evidence, which is not worth minutes on a national file.
    most_providers: int = threshold(50_000, "Most providers to cluster by their codes")

    @classmethod
    def current(cls, dataset: Dataset, seed: int) -> Self:
        return cls(seed)

    def find(self, dataset: Dataset, runner: Runner) -> Evidence:
        if not can_cocluster(dataset):
            raise CannotRun("This dataset has neither patient ids nor billing codes.")
        if not dataset.has("beneficiary_id") and len(views.providers(dataset)) > self.most_providers:
            raise CannotRun(f"Above {count(self.most_providers)} providers, this is left to the Co-clusters page.")
        result = coclusters(dataset, Settings(seed=self.seed), runner)
        if not result.trust.repeats:
            raise CannotRun("This dataset's clusters are too uncertain to judge by.")
        misfits = result.providers.misfits.query(MISFITS)
        found = misfits.assign(strength=self.strength(misfits.surprise))
        return Evidence(findings_table(self.name, found, ["surprise"]))

    def blind_spots(self, dataset: Dataset) -> dict[str, str]:
        if dataset.has("beneficiary_id"):
            return {"with no provider": "provider_id is null", "with no patient": "beneficiary_id is null"}
        return {"with no provider": "provider_id is null", "with no billing code": "code is null"}

    def picture(self, dataset: Dataset, finding: Finding, evidence: Evidence) -> go.Figure | None:
        side = coclusters(dataset, Settings(seed=self.seed)).providers
        probabilities = side.posterior(finding.id)
        return None if probabilities is None else membership_bars(side, "This provider", probabilities)

    def exhibits(self, dataset: Dataset, finding: Finding, evidence: Evidence) -> Iterator[Exhibit]:
        strongest, *_ = evidence.of(finding.id)
        is_strongest = (strongest.check, strongest.key) == (self.name, finding.key)
        weight = grade(finding.strength) if is_strongest else SUPPORTING
        picture = partial(self.picture, dataset, finding, evidence)
        yield Exhibit(self.label, weight, finding.sentence, self.innocent, picture)

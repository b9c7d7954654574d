"""Providers who are paid unlike their peers."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from engine.analyses.outliers import default_settings, outliers
from engine.checks.shared.check import Check
from engine.checks.shared.exhibits import SUPPORTING, Exhibit, with_names
from engine.checks.shared.findings import Evidence, Finding, findings_table, grade
from engine.core.runner import Runner
from engine.core.words import about_dollars, plural
from engine.data import Dataset
from engine.figures.outliers import funnel
from engine.outliers import sentences
from engine.outliers.findings import Peers, findings, peers_of
from engine.outliers.result import MEASURES, Outliers, OutlierSettings

MOST_COMPARISONS = 3
NAMED_PEERS = 8
LARGEST_EXCESS_SHARE = 0.75  # Four times what peers would be paid. More than that is no surer a sign.
FIGURES = ["tail", "paid", "excess_low", "excess_high", "observed", "expected"]
# Each flagged provider, with the comparison that its reason quotes.
FLAGGED = """
select provider_id as id, t.tail, t.paid, t.excess_low, t.excess_high, t.excess_paid as dollars, reason as sentence,
    observed, expected, peers.*
from t join lines using (provider_id, peer_group) join peers using (peer_group) where flagged order by id"""


@dataclass(frozen=True)
class UnlikePeers(Check):
    name = "outlier"
    label = "Unlike peers"
    needs = ("paid",)
    strengths = (0.45, 0.95)
    weighs_dollars = True
    method = (
        "Price, services per patient, the mix of codes and total payment are each compared with peers in the same "
        "specialty. The result is set against how much ordinary providers differ from one another. Its dollars are "
        "the estimated payment above what peers would have received."
    )
    innocent = (
        "Sicker patients, a subspecialty, or several clinicians billing under one id. Nothing here is risk-adjusted."
    )

    model: OutlierSettings = field(default_factory=OutlierSettings)

    @classmethod
    def current(cls, dataset: Dataset, seed: int) -> Self:
        return cls(replace(default_settings(dataset), seed=seed))

    def find(self, dataset: Dataset, runner: Runner) -> Evidence:
        result = outliers(dataset, self.model, runner)
        if result.providers.where(flagged=True).empty:
            return Evidence(notes=result.notes)
        flagged = result.providers.query(FLAGGED, lines=result.lines, peers=result.groups)
        # A file cannot show how rare its very rarest are, so the size of the gap tells the blatant from the rest.
        excess_share = (flagged.excess_low / flagged.paid).fillna(0).clip(0, LARGEST_EXCESS_SHARE)
        surprise = -np.log10(flagged["tail"].clip(lower=1e-300)) / (1 - excess_share)
        headlines = [_headline(line) for line in flagged.itertuples()]
        found = flagged.assign(strength=self.strength(surprise), headline=headlines)
        return Evidence(findings_table(self.name, found, FIGURES), notes=result.notes)

    def blind_spots(self, dataset: Dataset) -> dict[str, str]:
        return {
            "with no provider": "provider_id is null",
            "with no amount of their own": "paid is null or claim_total",
        }

    def inputs(self) -> str:
        return f"{plural(len(self.model.families), 'family', 'families')} of codes."

    def exhibits(self, dataset: Dataset, finding: Finding, evidence: Evidence) -> Iterator[Exhibit]:
        result = outliers(dataset, self.model)
        lines = list(findings(result, finding.id).itertuples())
        if not lines:
            yield Exhibit(self.label, grade(finding.strength), finding.sentence, self.innocent)
            return
        first, *rest = lines
        yield _comparison(dataset, result, first, grade(finding.strength), finding.sentence)
        # The same code in other years would tell the same story again.
        different = {(line.measure, str(line.code)): line for line in reversed(rest) if line.unusual}
        different.pop((first.measure, str(first.code)), None)
        for line in sorted(different.values(), key=lambda line: line.Index)[: MOST_COMPARISONS - 1]:
            yield _comparison(dataset, result, line, SUPPORTING, line.sentence)

    def near_misses(self, dataset: Dataset, provider_id: str) -> Iterator[Exhibit]:
        result = outliers.peek(dataset, self.model)
        if result is None:
            return
        if (line := next(findings(result, provider_id).itertuples(), None)) is None:
            for reason in result.providers.where(provider_id=provider_id).reason:
                yield Exhibit("Against peers", "Not flagged", reason, "")
        else:
            verdict = "Taken as a whole, its billing is not unusual enough to flag."
            yield _comparison(dataset, result, line, "Not flagged", f"Where it differs most: {line.sentence} {verdict}")


def _headline(line: Any) -> str:
    own, usual = sentences.figure(line, line.observed), sentences.figure(line, line.expected)
    what = "" if pd.isna(line.code) else f" for {sentences.subject(line)}"
    excess = f"About {about_dollars(line.dollars)} above peers in all."
    return f"{sentences.per(line).capitalize()}{what}: {own}, where peers suggest {usual}. {excess}"


def _comparison(dataset: Dataset, result: Outliers, line: Any, strength: str, sentence: str) -> Exhibit:
    service = ", ".join(part for part in (line.code, line.description) if pd.notna(part))
    return Exhibit(
        f"{MEASURES[line.measure]}: {service}" if service else MEASURES[line.measure],
        strength,
        sentence,
        line.innocent,
        lambda: funnel(peers_of(result, line)),
        "The peers nearest in size",
        lambda: _nearest(dataset, peers_of(result, line)),
    )


def _nearest(dataset: Dataset, peers: Peers) -> pd.DataFrame:
    """The provider itself, then its peers."""
    line = peers.finding
    nearest = peers.lines.query(
        f"from t order by provider_id <> ?, abs(size - ?), provider_id, observed limit {NAMED_PEERS + 1}",
        [line.provider_id, float(line.size)],
    )
    figures = [sentences.figure(line, value) for value in nearest.observed]
    rows = pd.DataFrame({"provider_id": nearest.provider_id, sentences.per(line).capitalize(): figures})
    return with_names(dataset, rows)

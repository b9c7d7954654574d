"""Providers who are paid unlike their peers."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from engine.analyses.outliers import default_settings, outliers
from engine.checks.shared.check import Check
from engine.checks.shared.exhibits import SUPPORTING, Exhibit, with_names
from engine.checks.shared.findings import Evidence, Finding, findings_table, grade, marks_table
from engine.core.runner import Runner
from engine.core.table import Table
from engine.core.words import plural
from engine.data import Dataset
from engine.figures.outliers import funnel
from engine.outliers import sentences
from engine.outliers.findings import ComparedPeers, comparisons, lines_behind, peers_of
from engine.outliers.result import Outliers, OutlierSettings

MOST_COMPARISONS = 3
NAMED_PEERS = 8
STEEPNESS = 1.3  # A Student-t's tail falls slowly. With this, about one in ten million reads as strong.
FIGURES = ["rank", "tail", "paid", "excess_low", "excess_high", "observed", "median", "expected"]
ABOVE_PEERS = "This line's share of the dollars above peers"
# Each flagged provider, with the comparison that its reason quotes.
FLAGGED = """
select provider_id as id, rank, tail, log_tail, paid, excess_low, excess_high, t.excess_paid as dollars, headline,
    reason as sentence, observed, median, expected
from t join comparisons using (provider, cell) where flagged order by id"""


@dataclass(frozen=True)
class UnlikePeers(Check):
    name = "outlier"
    label = "Unlike peers"
    needs = ("paid",)
    strengths = (0.45, 0.95)
    has_own_order = True
    method = (
        "Services per patient, prices, the level billed and the whole practice are each compared with peers who "
        "practise alike, allowing for local prices and, where the file shows it, how sick the patients are. The result "
        "is set against how much ordinary providers differ. Its dollars are the payment above what peers would get."
    )
    innocent = "Sicker patients than the file shows, a subspecialty, or several clinicians billing under one id."

    model: OutlierSettings = field(default_factory=OutlierSettings)

    @classmethod
    def current(cls, dataset: Dataset, seed: int) -> Self:
        return cls(replace(default_settings(dataset), seed=seed))

    def find(self, dataset: Dataset, runner: Runner) -> Evidence:
        result = outliers(dataset, self.model, runner)
        if result.providers.where(flagged=True).empty:
            return Evidence(notes=result.notes)
        flagged = result.providers.query(FLAGGED, comparisons=result.comparisons)
        surprise = -STEEPNESS * flagged["log_tail"] / np.log(10)
        found = flagged.assign(strength=self.strength(surprise))
        lines = lines_behind(result, dataset.lines)
        marks = marks_table(self.name, lines.append_column("detail", pa.repeat(ABOVE_PEERS, len(lines))))
        return Evidence(findings_table(self.name, found, FIGURES), marks, result.notes)

    def blind_spots(self, dataset: Dataset) -> dict[str, str]:
        return {
            "with no provider": "provider_id is null",
            "with no amount of their own": "paid is null or claim_total",
        }

    def inputs(self) -> str:
        return f"{plural(len(self.model.families), 'family', 'families')} of codes."

    def exhibits(self, dataset: Dataset, finding: Finding, evidence: Evidence) -> Iterator[Exhibit]:
        result = outliers(dataset, self.model)
        rows = list(comparisons(result, finding.id).itertuples())
        if not rows:
            yield Exhibit(self.label, grade(finding.strength), finding.sentence, self.innocent)
            return
        first, *rest = rows
        yield _comparison(dataset, result, first, grade(finding.strength), finding.sentence)
        # The same code in other years would tell the same story again.
        different = {(row.measure, str(row.code)): row for row in reversed(rest) if row.unusual}
        different.pop((first.measure, str(first.code)), None)
        for row in sorted(different.values(), key=lambda row: row.Index)[: MOST_COMPARISONS - 1]:
            yield _comparison(dataset, result, row, SUPPORTING, row.sentence)

    def near_misses(self, dataset: Dataset, provider_id: str) -> Iterator[Exhibit]:
        result = outliers.peek(dataset, self.model)
        if result is None:
            return
        if (row := next(comparisons(result, provider_id).itertuples(), None)) is None:
            for reason in result.providers.where(provider_id=provider_id).reason:
                yield Exhibit("Against peers", "Not flagged", reason, "")
        else:
            verdict = "Taken as a whole, its billing is not unusual enough to flag."
            yield _comparison(dataset, result, row, "Not flagged", f"Where it differs most: {row.sentence} {verdict}")


def _comparison(dataset: Dataset, result: Outliers, row: Any, strength: str, sentence: str) -> Exhibit:
    service = ", ".join(part for part in (row.code, row.description) if pd.notna(part))
    label = sentences.measure_label(row.measure, row.verb)
    return Exhibit(
        f"{label}: {service}" if service else label,
        strength,
        sentence,
        row.innocent,
        lambda: funnel(peers_of(result, row)),
        "The peers nearest in size",
        lambda: _nearest(dataset, peers_of(result, row)),
    )


def _nearest(dataset: Dataset, peers: ComparedPeers) -> pd.DataFrame:
    """The provider itself, then its peers."""
    row = peers.comparison
    nearest = Table(peers.rows).query(
        f"from t order by provider_id <> ?, abs(size - ?), provider_id, observed limit {NAMED_PEERS + 1}",
        [row.provider_id, float(row.size)],
    )
    figures = [sentences.figure(row, value) for value in nearest.observed]
    named = pd.DataFrame({"provider_id": nearest.provider_id, sentences.per(row).capitalize(): figures})
    return with_names(dataset, named)

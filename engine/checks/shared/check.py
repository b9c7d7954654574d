"""What a check declares. The queue, the pages, the report and the workbook know a check by this alone."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, fields
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
import plotly.graph_objects as go
from numpy.typing import ArrayLike

from engine.checks.shared.exhibits import Exhibit, trend, trend_figure
from engine.checks.shared.findings import Evidence, Finding, grade
from engine.core.runner import Runner
from engine.core.words import plural
from engine.data import Dataset

HALFWAY_SURPRISE = 4.0  # A one-in-10,000 result stands halfway between a check's least and greatest strength.


class CannotRun(Exception):
    """Raised by `find`, with a sentence on what the dataset lacks."""


@dataclass(frozen=True)
class Threshold:
    name: str
    value: float
    default: float  # Where this is an int, only whole numbers will do.
    meaning: str
    least: float
    most: float


def threshold(default: float, meaning: str, least: float = 0, most: float = math.inf) -> Any:
    """A setting that an office may change to any value from `least` to `most`."""
    return field(default=default, metadata={"default": default, "meaning": meaning, "least": least, "most": most})


@dataclass(frozen=True)
class Check(ABC):
    """One way of looking for a scheme. A subclass's fields are its settings, and its results are cached by them."""

    name: ClassVar[str]  # As in findings.csv, and as its module is named
    label: ClassVar[str]
    needs: ClassVar[tuple[str, ...]]  # The roles without which it cannot run
    strengths: ClassVar[tuple[float, float]]  # The least and the most that a finding of it can weigh
    method: ClassVar[str]
    innocent: ClassVar[str]
    of_groups: ClassVar[bool] = False  # Its findings with one key are one group, which a known practice can explain.
    always_a_lead: ClassVar[bool] = False  # However small its dollars
    has_own_order: ClassVar[bool] = False  # Its findings have a figure `rank`, and the queue keeps them in that order.

    @classmethod
    def current(cls, dataset: Dataset, seed: int) -> Self:
        """The check as it would run now, with whatever users have stored for it."""
        return cls()

    def beside(self, checks: Iterable["Check"]) -> Self:
        """The check as it runs among these others. Only one that builds on their findings changes."""
        return self

    @abstractmethod
    def find(self, dataset: Dataset, runner: Runner) -> Evidence: ...

    def blind_spots(self, dataset: Dataset) -> dict[str, str]:
        """The lines that it cannot look at: why, and the SQL condition. A line is counted under the first it meets."""
        return {}

    def picture(self, dataset: Dataset, finding: Finding, evidence: Evidence) -> go.Figure | None:
        """Unless a check has its own: the marked lines among the subject's payments, over time."""
        if not finding.dollars:
            return None
        return trend_figure(dataset, trend(dataset, evidence.marks, finding.subject, finding.id, self.name), self.label)

    def exhibits(self, dataset: Dataset, finding: Finding, evidence: Evidence) -> Iterator[Exhibit]:
        others = evidence.findings.query(
            'select count(distinct id) from t where "check" = ? and subject = ? and id <> ?',
            [self.name, finding.subject, finding.id],
        ).iloc[0, 0]
        how_common = plural(others, f"other {finding.subject}") if others else f"no other {finding.subject}"
        sentence = f"{finding.sentence} This check names {how_common}."
        picture = partial(self.picture, dataset, finding, evidence)
        yield Exhibit(self.label, grade(finding.strength), sentence, self.innocent, picture)

    def near_misses(self, dataset: Dataset, provider_id: str) -> Iterator[Exhibit]:
        """For a provider who is no lead: what shows why not."""
        yield from ()

    def thresholds(self) -> list[Threshold]:
        declared = [each for each in fields(self) if "meaning" in each.metadata]
        return [Threshold(each.name, getattr(self, each.name), **each.metadata) for each in declared]

    def inputs(self) -> str:
        """In words, what else it was run with, for someone who would repeat it."""
        return ""

    def strength(self, surprise: ArrayLike) -> np.ndarray:
        """A weight for ranking, not a probability. `surprise` is in powers of ten: 3 means one in a thousand."""
        least, greatest = self.strengths
        powers = np.clip(np.asarray(surprise, dtype=float), 0, 300)
        return least + (greatest - least) * powers / (powers + HALFWAY_SURPRISE)

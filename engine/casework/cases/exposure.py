"""Dollars at risk over any set of held findings, by the queue's own rule, with no line counted twice."""

import math
from collections import defaultdict
from collections.abc import Iterable

import pandas as pd

from engine.casework.cases.case import Case
from engine.casework.cases.evidence import Frozen, held_by


class Exposure:
    """A line counts once, at the most that any finding holds against it.

    An estimate marks no lines, but may well describe the marked ones, so only what it adds to its provider's counts.
    """

    def __init__(self) -> None:
        self._lines: dict[str, float] = {}
        self._by_provider: dict[str, float] = defaultdict(float)
        self._by_year: dict[int | None, float] = defaultdict(float)
        self._estimates: dict[tuple[str, str], float] = defaultdict(float)  # By column and id

    @classmethod
    def of(cls, case: Case) -> "Exposure":
        exposure = cls()
        exposure.add_case(case)
        return exposure

    @property
    def estimated(self) -> float:
        """The part that is on no particular line, and so in no particular year."""
        beyond = [amount - max(self._by_provider[id_], 0) for (_, id_), amount in self._estimates.items()]
        return round(math.fsum(max(each, 0) for each in beyond), 2)

    @property
    def total(self) -> float:
        return round(max(math.fsum(self._by_year.values()), 0) + self.estimated, 2)

    def by_year(self) -> pd.DataFrame:
        """`year, at_risk`, without the estimated part."""
        return pd.DataFrame(self._by_year.items(), columns=["year", "at_risk"], dtype=float)

    def add_case(self, case: Case) -> float:
        """Gives what the case adds to those that were added before it."""
        return self.add(held_by(case))

    def add(self, findings: Iterable[Frozen]) -> float:
        before = self.total
        for finding, lines in findings:
            if finding.is_estimate and finding.subject:
                whose = finding.subject.column, finding.subject.id
                self._estimates[whose] = max(self._estimates[whose], finding.dollars)
            for key, provider_id, year, amount in lines[["key", "provider_id", "year", "dollars"]].to_numpy(object):
                if abs(amount) > abs(held := self._lines.get(key, 0.0)):
                    self._lines[key] = amount
                    self._by_provider[provider_id] += amount - held
                    self._by_year[None if pd.isna(year) else int(year)] += amount - held
        return round(self.total - before, 2)

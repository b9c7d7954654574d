"""A scan: some months of a provider's billing against its previous twelve, allowing for its peers' trend."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd
from scipy import special

from engine.checks.shared.check import CannotRun, Check
from engine.checks.shared.findings import Evidence, evidence_of
from engine.checks.shared.monthly import months_covered
from engine.checks.shared.services import MONTH_OF_LINE, codes, month_start
from engine.core.runner import Runner
from engine.core.table import Table
from engine.core.words import plural
from engine.data import Dataset

PAID_LINES = f"""
select provider_id, beneficiary_id, line_id, code, coalesce(kind, 'other') as kind, paid, beneficiaries,
    coalesce(services, 1) as services, {MONTH_OF_LINE} as month
from t left join codes using (code) where paid > 0 and supplemental is not true"""
LINES = """
select provider_id as id, key, line_id, provider_id, paid_lines.paid, paid_lines.paid * part as dollars, detail
from paid_lines join episodes using (provider_id) where month between first and last and {in_question}"""


@dataclass(frozen=True)
class Scan(Check):
    needs: ClassVar[tuple[str, ...]] = ("paid",)
    fewest_months: ClassVar[int]
    in_question: ClassVar[str]  # SQL over a paid line and its episode's columns
    figures: ClassVar[tuple[str, ...]]

    @abstractmethod
    def episodes(self, dataset: Dataset, span: range) -> pd.DataFrame:
        """What it finds in these months: provider_id, key, the `first` and `last` month, `z`, the `part` of each
        line's payment that is in question, the lines' `detail`, a headline, a sentence, and its `figures`."""

    def blind_spots(self, dataset: Dataset) -> dict[str, str]:
        return {
            "with no provider": "provider_id is null",
            "of supplemental payment": "supplemental",
            "with no date or month": "coalesce(service_date, service_month) is null",
        }

    def find(self, dataset: Dataset, runner: Runner) -> Evidence:
        if not (dataset.has("service_date") or dataset.has("service_month")):
            raise CannotRun("This dataset has no column for date of service (service_date) or month (service_month).")
        span = months_covered(dataset)
        if len(span) < self.fewest_months:
            raise CannotRun(f"This dataset covers {plural(len(span), 'month')}, and it takes {self.fewest_months}.")
        episodes = self.episodes(dataset, span)
        if episodes.empty:
            return Evidence()
        lines = over_paid_lines(dataset, LINES.format(in_question=self.in_question), episodes)
        surprise = -special.log_ndtr(-episodes.z) / np.log(10)
        found = episodes.assign(id=episodes.provider_id, strength=self.strength(surprise))
        return evidence_of(self.name, found, lines, ["first", "last", "z", *self.figures])


def over_paid_lines(dataset: Dataset, sql: str, episodes: pd.DataFrame) -> Table:
    """The result of a query over `episodes` and `paid_lines`, which have their `month`, summary rows too."""
    whole = f"with paid_lines as not materialized ({PAID_LINES}) from ({sql})"
    return Table(dataset.lines.arrow(whole, codes=codes(dataset), episodes=episodes))


def deviance(observed: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """Poisson's: 2 (O log(O / E) − O + E). Divided by the dispersion, its root is a z."""
    return 2 * special.kl_div(np.maximum(observed, 0), np.maximum(expected, 1e-9))


def months_in_words(first: float, last: float) -> str:
    start, end = month_start(first), month_start(last)
    if first == last:
        return f"in {start:%B %Y}"
    return f"from {start:{'%B' if start.year == end.year else '%B %Y'}} to {end:%B %Y}"

"""An audit's overpayment by reason, code, year or any other column."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from engine.core.words import dollars, percent
from engine.sampling.estimates import Estimator
from engine.sampling.projection import HALF_A_CENT
from engine.sampling.subgroups import BLANK, Subgroup, group_labels, members, too_small_notes

COLUMNS = ["subgroup", "reviewed", "errors", "found", "estimate", "standard_error", "lower_95", "upper_95", "too_small"]


@dataclass(frozen=True)
class Breakdown:
    by: str
    rows: pd.DataFrame  # `COLUMNS`, the largest estimate first

    @property
    def sentence(self) -> str:
        if not (self.rows["estimate"] > 0).any():
            return f"No {self.by} shows a net overpayment."
        top, whole = self.rows.iloc[0], self.rows["estimate"].sum()
        share = f", or {percent(top['estimate'] / whole)} of the whole" if top["estimate"] <= whole else ""
        return f"By {self.by}, the most is under “{top['subgroup']}”: an estimated {dollars(top['estimate'])}{share}."

    @property
    def notes(self) -> tuple[str, ...]:
        parts = "These parts add up to this sample's net estimate. They describe it, and none is a figure to demand."
        return parts, *too_small_notes(self.rows)


def breakdown(results: pd.DataFrame, estimator: Estimator, by: str) -> Breakdown:
    """From rows with an `overpayment`. A unit counts whole, in one group."""
    overpaid = results["overpayment"].to_numpy(float)
    rows = []
    for name, among in members(group_labels(results, by), np.ones(len(results), bool)):
        if name == BLANK and not overpaid[among > 0].any():  # such as the reason of those paid correctly
            continue
        seen = {"reviewed": int(among.sum()), "errors": int(among @ (overpaid >= HALF_A_CENT))}
        figures = Subgroup(estimator, among, is_strata=by == "stratum").total(overpaid)
        rows.append({"subgroup": name, **seen, "found": round(among @ overpaid, 2), **figures})
    table = pd.DataFrame(rows, columns=COLUMNS).astype({"too_small": bool})
    return Breakdown(by, table.sort_values("estimate", ascending=False, kind="stable"))

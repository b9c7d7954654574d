"""What grew: the latest full months or year, against those before."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from engine.core.filters import Filter
from engine.core.table import total
from engine.core.words import dollars, percent
from engine.data import Dataset
from engine.explore.columns import Column, column, period
from engine.explore.names import names_of
from engine.explore.selection import Selection

MONTHS_COMPARED = 3
FULL_SHARE = 1 / 3  # A period with fewer lines than this share of the busiest holds only strays, or is still arriving.
LAST_DAYS = 25  # A month whose last service is before this day is unfinished.
CUSHION = 0.002  # Of all spending. It is added to what is grown from, so that $5 becoming $50 does not come first.


@dataclass(frozen=True)
class Windows:
    """Two stretches of equal length, each as its first and last period."""

    when: Column
    before: tuple[Any, Any]
    recent: tuple[Any, Any]

    def words(self, window: tuple[Any, Any]) -> str:
        return " to ".join(dict.fromkeys(map(self.when.shown, window)))

    def filter(self, window: tuple[Any, Any]) -> Filter:
        first, last = (self.when.holding(end).values[0] for end in window)
        return Filter(self.when.name, (first, last), self.when.range_test)


def windows_of(dataset: Dataset) -> Windows | None:
    """Months are set against the same months a year earlier where the data reach back so far, to allow for seasons."""
    if not dataset.has("paid") or (when := period(dataset)) is None:
        return None
    sql = "select key_0, count(*) as lines, day(max(service_date)) as last_day from chosen where key_0 is not null"
    periods = Selection().query(dataset, f"{sql} group by key_0 order by key_0", [when])
    full = periods[periods.lines >= FULL_SHARE * periods.lines.max()]
    if len(full) and pd.notna(last_day := full.last_day.iloc[-1]) and last_day < LAST_DAYS:
        full = full.iloc[:-1]
    if len(full) < 2:
        return None
    first, previous, last = full.key_0.iloc[[0, -2, -1]]
    if when.kind == "year":
        return Windows(when, (previous, previous), (last, last))
    span = (last.to_period("M") - first.to_period("M")).n + 1
    length = min(MONTHS_COMPARED, span // 2)
    back = pd.DateOffset(months=12 if span >= 12 + length else length)
    start = last - pd.DateOffset(months=length - 1)
    return Windows(when, (start - back, last - back), (start, last))


def fastest(dataset: Dataset, windows: Windows, name: str, most: int = 8) -> pd.DataFrame:
    """The values of a column whose payments grew most in proportion: key, label, before, recent and growth."""
    sql = f"select key_0 as key, {total('paid')} as paid from chosen where key_0 is not null group by key_0"
    its = column(dataset, name)
    paid = {
        side: Selection((windows.filter(window),)).query(dataset, sql, [its]).set_index("key").paid
        for side, window in {"before": windows.before, "recent": windows.recent}.items()
    }
    rows = pd.DataFrame(paid).astype(float).fillna(0).sort_index().rename_axis("key").reset_index()
    rows = rows.assign(pace=(rows.recent - rows.before) / (rows.before.clip(lower=0) + CUSHION * rows.recent.sum()))
    rows = rows[rows.recent > rows.before].nlargest(most, "pace").reset_index(drop=True)
    growth = rows.recent / rows.before.where(rows.before > 0) - 1
    return rows.assign(name=names_of(dataset, name, rows.key), growth=growth)


def growth_in_words(dataset: Dataset, windows: Windows, selection: Selection) -> str:
    """As in "$900 in 2015, up 50% from $600 in 2014"."""
    sql = f"select coalesce({total('paid')}, 0) from chosen"
    before, recent = (
        float(selection.where(windows.filter(window)).query(dataset, sql).iloc[0, 0])
        for window in (windows.before, windows.recent)
    )
    if before == recent == 0:
        return f"nothing in {windows.words(windows.recent)}, nor in {windows.words(windows.before)}"
    change = "against"
    if before > 0 and recent != before:
        change = f"{'up' if recent > before else 'down'} {percent(abs(recent / before - 1))} from"
    then = f"{dollars(before)} in {windows.words(windows.before)}"
    return f"{dollars(recent)} in {windows.words(windows.recent)}, {change} {then}"

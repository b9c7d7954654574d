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
STRAY_SHARE = 1 / 10  # A period with fewer lines than this share of the busiest holds only strays.
FULL_SHARE, NEIGHBOURS = 1 / 3, 7  # One with under this share of the median of its neighbours is only part of one.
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
    """Months are set against the same months a year earlier where the data hold them, to allow for seasons."""
    if not dataset.has("paid") or (when := period(dataset)) is None:
        return None
    if len(full := _full_periods(dataset, when)) < 2:
        return None
    if when.kind == "year":
        return Windows(when, (full[-2], full[-2]), (full[-1], full[-1]))
    for length in range(MONTHS_COMPARED, 0, -1):
        recent = pd.date_range(end=full[-1], periods=length, freq="MS")
        for before in (recent.shift(-12), recent.shift(-length)):
            if {*before, *recent} <= set(full):  # A month that is missing would read as growth.
                return Windows(when, (before[0], before[-1]), (recent[0], recent[-1]))
    return None


def _full_periods(dataset: Dataset, when: Column) -> list[Any]:
    sql = "select key_0, count(*) as lines, day(max(service_date)) as last_day from chosen where key_0 is not null"
    periods = Selection().query(dataset, f"{sql} group by key_0 order by key_0", [when])
    periods = periods[periods.lines >= STRAY_SHARE * periods.lines.max()]
    usual = periods.lines.rolling(NEIGHBOURS, min_periods=1, center=True).median()
    full = periods[periods.lines >= FULL_SHARE * usual]
    if len(full) and pd.notna(last_day := full.last_day.iloc[-1]) and last_day < LAST_DAYS:
        full = full.iloc[:-1]
    return full.key_0.tolist()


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

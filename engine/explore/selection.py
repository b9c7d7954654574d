"""A set of lines, named by filters, and the one place that builds a query over it."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd
import pyarrow as pa

from engine.core.filters import BLANK, RANGES, Condition, Filter
from engine.core.table import Table, total
from engine.core.words import dollars, listing, plural
from engine.data import Dataset, views
from engine.explore import shortcuts
from engine.explore.columns import LINE_ID, Column, column, extreme_period

MOST_NAMED = 6
PEOPLE = ("patients", "providers")


@dataclass(frozen=True)
class Totals:
    """None is what the files cannot tell."""

    lines: int
    paid: float | None
    services: float | None
    patients: int | None
    providers: int
    is_floor: bool  # Summary rows may count one patient twice, so `patients` is only the least that there can be.
    on_whole_claims: float  # The part of `paid` that is known for a claim, and not for any one of its lines
    first: Any  # The first and last `columns.period`
    last: Any

    @property
    def words(self) -> str:
        """As in "$1,200 on 14 lines, with 2 providers and 9 patients"."""
        size = plural(self.lines, "line")
        size = size if self.paid is None else f"{dollars(self.paid)} on {size}"
        people = [plural(self.providers, "provider")] if self.providers else []
        if self.patients:
            people.append(f"{'at least ' if self.is_floor else ''}{plural(self.patients, 'patient')}")
        return f"{size}, with {listing(people)}" if people else size


@dataclass(frozen=True)
class Selection:
    """The lines that pass every filter, in whichever version of a dataset is asked. It can be stored in a record."""

    filters: tuple[Filter, ...] = ()

    @classmethod
    def of(cls, **equal: str) -> "Selection":
        """As in `Selection.of(provider_id="P1", code="99215")`."""
        return cls(tuple(Filter(name, (value,)) for name, value in equal.items()))

    @classmethod
    def of_lines(cls, line_ids: Iterable[int]) -> "Selection":
        """Just these lines. Their ids hold in one version only, so keep the `rows`, and not this."""
        return cls((Filter(LINE_ID.name, tuple(map(str, line_ids)) or (BLANK,)),))

    def where(self, *more: Filter) -> "Selection":
        return Selection(tuple(dict.fromkeys([*self.filters, *more])))

    def without(self, *unwanted: Filter) -> "Selection":
        return Selection(tuple(each for each in self.filters if each not in unwanted))

    def only(self, name: str) -> str | None:
        """The one value to which a column is held, if it is."""
        held = (each.values[0] for each in self.filters if each.column == name and each.is_one_value)
        return next(held, None)

    def words(self, dataset: Dataset, discreet: bool = False) -> str:
        """As in "Code is 99215; Month is Mar 2024". For a document, `discreet` withholds what may name a patient."""
        return "; ".join(filter_in_words(dataset, each, discreet) for each in self.filters) or "All lines"

    def totals(self, dataset: Dataset) -> Totals:
        row = self.query(dataset, self.summed(dataset)).astype(object).iloc[0]
        known: dict[str, Any] = {name: None if pd.isna(value) else value for name, value in row.items()}
        known["patients"] = known["patients"] and int(known["patients"])
        return Totals(**known)

    def rows(self, dataset: Dataset, limit: int | None = None) -> pd.DataFrame:
        """Its lines, the earliest first, with the columns of `Dataset.lines`."""
        order = "order by service_date, service_month, year, line_id"
        return self.frame(dataset, f"from chosen {order} {f'limit {limit:d}' if limit else ''}")

    def source_rows(self, dataset: Dataset, limit: int) -> pd.DataFrame:
        """Its lines as the files have them, each after the amount that counts for it."""
        lines = self.frame(dataset, f"select line_id, paid from chosen order by line_id limit {limit:d}")
        counted = (
            'select paid_on.amount as "Paid, as counted", t.* exclude (line_id) from t join paid_on using (line_id)'
        )
        written = views.source_rows(dataset, lines.line_id)
        return written.query(f"{counted} order by line_id", paid_on=lines.rename(columns={"paid": "amount"}))

    def summed(
        self, dataset: Dataset, columns: Sequence[Column] = (), counted: Collection[str] = PEOPLE, shown: str = ""
    ) -> str:
        """SQL for `query`: a row for each group of these lines, with its keys and the fields of `Totals`.

        `shown` is the order and limit that the caller will apply. Other groups' patients may then go uncounted.
        """
        keys = [f"key_{place}" for place in range(len(columns))]
        names = [*(each.column for each in self.filters), *(each.name for each in columns)]
        # One provider's lines lie together already.
        if self.only("provider_id") is None and shortcuts.apply_to(dataset, names):
            return shortcuts.summed(dataset, keys, counted, shown)
        grouped = f"group by {', '.join(keys)}" if keys else ""
        return f"select {', '.join([*keys, figures(dataset, counted)])} from chosen {grouped}"

    def query(self, dataset: Dataset, sql: str, columns: Sequence[Column] = ()) -> pd.DataFrame:
        """A short result of `sql`, in which these lines are `chosen`, and `columns` are `key_0`, `key_1` and so on."""
        whole, values, tables = self._statement(dataset, sql, columns)
        return dataset.lines.remembered(whole, values, **tables)

    def frame(self, dataset: Dataset, sql: str, columns: Sequence[Column] = ()) -> pd.DataFrame:
        """`query` for a result too long to be remembered."""
        whole, values, tables = self._statement(dataset, sql, columns)
        return dataset.lines.query(whole, values, **tables)

    def arrow(self, dataset: Dataset, sql: str, columns: Sequence[Column] = ()) -> pa.Table:
        """`frame`, with its text in Arrow buffers."""
        whole, values, tables = self._statement(dataset, sql, columns)
        return dataset.lines.arrow(whole, values, **tables)

    def _statement(
        self, dataset: Dataset, sql: str, columns: Sequence[Column]
    ) -> tuple[str, list[object], dict[str, Table]]:
        filtered = [column(dataset, each.column) for each in self.filters]
        if shortcuts.SUMS in sql:
            tables = shortcuts.copies(dataset)
            as_copied = [[replace(each, sql=each.name) for each in part] for part in (filtered, columns)]
            parts = {f"chosen_{name}": self._chosen(name, *as_copied) for name in tables}
        else:
            tables = {each.sql: each.table for each in (*filtered, *columns) if each.table is not None}
            parts = {"chosen": self._chosen("t", filtered, columns)}
        named = ", ".join(f"{name} as not materialized ({rows})" for name, (rows, _) in parts.items())
        return f"with {named} {sql}", [value for _, values in parts.values() for value in values], tables

    def _chosen(self, table: str, filtered: Sequence[Column], columns: Sequence[Column]) -> Condition:
        conditions = [each.condition(its.sql) for each, its in zip(self.filters, filtered, strict=True)]
        joins = " ".join(dict.fromkeys(each.join for each in (*filtered, *columns)))
        keys = "".join(f", {each.sql} as key_{place}" for place, each in enumerate(columns))
        tests = " and ".join(test for test, _ in conditions) or "true"
        values = [value for _, own in conditions for value in own]
        return f"select {table}.* {keys} from {table} {joins} where {tests}", values


def figures(dataset: Dataset, counted: Collection[str] = PEOPLE) -> str:
    """SQL for the fields of `Totals`, over any group of lines. Of the `PEOPLE`, only those `counted` are given.

    Counting them costs more than all the rest.
    """
    with_patients = "patients" in counted and dataset.has("beneficiary_id")
    patients = "nullif(count(distinct beneficiary_id), 0)" if with_patients else "null"
    providers = "count(distinct provider_id)" if "providers" in counted else "null::bigint"
    # A line that names its patient is counted by that id. Any other row of a summary may repeat a patient.
    in_summaries = "max(beneficiaries) filter (beneficiary_id is null)" if dataset.has("beneficiaries") else "null"
    return f"""count(*) as lines, {total("paid")} as paid, {total(views.services_of_a_line(dataset))} as services,
        greatest({patients}, {in_summaries})::double as patients, {providers} as providers,
        {in_summaries} is not null and count(*) > 1 as is_floor,
        coalesce({total("if(claim_total, paid, null)")}, 0) as on_whole_claims,
        {extreme_period(dataset, "min")} as first, {extreme_period(dataset, "max")} as last"""


def filter_in_words(dataset: Dataset, wanted: Filter, discreet: bool = False) -> str:
    its = column(dataset, wanted.column)
    if its is LINE_ID:
        return plural(len(wanted.values), "chosen line")
    if discreet and its.may_name_a_patient:
        return f"{its.label} {'is in a range' if wanted.test in RANGES else wanted.test} (withheld)"
    if wanted.test in RANGES:
        return f"{its.label} is {_range_in_words(its, *wanted.values)}"
    shown = [_shown(its, value) for value in wanted.values]
    if len(shown) > MOST_NAMED:
        shown[MOST_NAMED - 1 :] = [plural(len(shown) - MOST_NAMED + 1, "other")]
    return f"{its.label} {wanted.test} {listing(shown, 'or')}"


def _range_in_words(its: Column, low: str, high: str) -> str:
    if low == high:
        return _shown(its, low)
    if BLANK not in (low, high):
        return f"from {_shown(its, low)} to {_shown(its, high)}"
    return f"up to {_shown(its, high)}" if low == BLANK else f"from {_shown(its, low)}"


def _shown(its: Column, value: str) -> str:
    try:
        return its.shown(value)
    except ValueError:  # A file's own column may be of another kind than when the filter was made.
        return value

"""A finding as it is shown, on the provider's page and in the report alike."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd
import plotly.graph_objects as go

from engine.checks.shared.findings import PATIENT, PROVIDER
from engine.core.table import Table, total
from engine.data import Dataset, views
from engine.explore.names import paid_or_ordered
from engine.figures.provider import payments_over_time

SUPPORTING = "Supporting"  # The grade of an exhibit that only adds to a stronger one.
ID_COLUMNS = {PROVIDER: "provider_id", PATIENT: "beneficiary_id"}


@dataclass(frozen=True)
class Exhibit:
    """Pictures and tables are made when asked for, so a page pays only for what is open."""

    title: str
    grade: str
    sentence: str
    innocent: str
    figure: Callable[[], go.Figure | None] = lambda: None
    others_title: str = ""
    others: Callable[[], pd.DataFrame] | None = None  # provider_id, then columns of text under readable headers.
    ring_providers: tuple[str, ...] = ()


def lines_of(subject: str) -> str:
    """SQL over `t` and `marks` for the lines of the subject $1: its own, and any others that its findings mark.

    `in_question` and `detail` are what the check $2, or any if that is null, holds against a line. The two parts
    are apart so that each reads few row groups.
    """
    column = ID_COLUMNS[subject]
    return f"""(
        with marked as (
            select line_id, provider_id, arg_max(amount, abs(amount)) filter (chosen) as in_question,
                string_agg(distinct detail, '; ' order by detail) filter (chosen) as detail
            from (select *, coalesce(dollars, 0) as amount, coalesce("check" = $2::text, true) as chosen from marks)
            where subject = '{subject}' and id = $1 group by line_id, provider_id
        )
        select t.*, in_question, detail from t left join marked using (line_id) where t.{column} = $1
        union all
        select t.*, in_question, detail from t join marked using (line_id, provider_id)
        where t.{column} is distinct from $1
    )"""


def trend(dataset: Dataset, marks: Table, subject: str, subject_id: str, check: str | None = None) -> pd.DataFrame:
    """Paid by month, or by year where there are no months, and the part that one check, or any, marks."""
    month = "coalesce(date_trunc('month', service_date), service_month)"
    period = month if _has_months(dataset) else "make_date(year, 1, 1)"
    return dataset.lines.query(
        f"""
        select {period} as period, {total("paid")} as paid, {total("coalesce(in_question, 0)")} as marked
        from {lines_of(subject)} where period is not null and paid is not null
        group by period order by period""",
        [subject_id, check],
        marks=marks,
    )


def trend_figure(dataset: Dataset, periods: pd.DataFrame, marked_as: str) -> go.Figure | None:
    """None where the payments fall in a single period."""
    if len(periods) < 2:
        return None
    return payments_over_time(periods, _has_months(dataset), marked_as, paid_or_ordered(dataset))


def with_names(dataset: Dataset, rows: pd.DataFrame) -> pd.DataFrame:
    """`rows`, with the name, specialty and place of each `provider_id`."""
    names = views.providers(dataset).query(
        """
        select provider_id, coalesce(name, provider_id) as "Provider", specialty as "Specialty", city as "Place"
        from t where list_contains(?, provider_id)""",
        [list(rows.provider_id)],
    )
    return rows[["provider_id"]].drop_duplicates().merge(names.dropna(axis=1, how="all")).merge(rows)


def _has_months(dataset: Dataset) -> bool:
    return dataset.has("service_date") or dataset.has("service_month")

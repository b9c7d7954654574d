"""Tables, charts and downloads, the same on every page."""

import re
from collections.abc import Callable, Collection, Mapping
from datetime import date
from typing import Any, Literal

import pandas as pd
import plotly.graph_objects as go
import streamlit as st
from streamlit.elements.lib.mutable_expander_container import ExpanderContainer

from engine.core import words
from engine.core.access_log import log_access
from engine.core.export import csv_bytes
from engine.core.table import Table
from engine.figures.style import take_title
from pages.widgets.memory import digest, in_address, put_in_address
from pages.widgets.session import current_dataset, open_patient, open_provider, workspace
from pages.widgets.table_fit import Content, fit

Kind = Literal["text", "long", "count", "number", "dollars", "cents", "percent", "date", "yes/no"]
Columns = Mapping[str, str | tuple[str, Kind]]
Action = Callable[[pd.Series], object]  # What a click does, given its row

SHOWN_ROWS = 500
OPEN = " "  # The column of Open buttons
CHART = {"displayModeBar": False}
TALL_ROWS_IN_VIEW = 7.5  # Half a row shows that there are more.
HEADER_HEIGHT = 36
AS_WIDE_AS = {"count": "{:,.0f}", "number": "{:,.2f}", "dollars": "${:,.0f}", "cents": "${:,.2f}", "percent": "{:.1f}%"}
NUMBER_FORMATS: dict[str, dict[str, Any]] = {
    "count": {"format": "%,.0f"},
    "number": {"format": "%,.2f"},
    "dollars": {"format": "dollar", "step": 1},  # The step sets the decimals.
    "cents": {"format": "dollar"},
    "percent": {"format": "%.1f%%"},
}


def table(
    rows: pd.DataFrame | Table,
    name: str,
    columns: Columns | None = None,
    *,
    provider: str | None = None,
    patient: str | None = None,
    links: Mapping[str, Action] | None = None,
    everything: Callable[[], pd.DataFrame] | None = None,
    height: int | Literal["auto", "content"] = "auto",
    hidden: Collection[str] = (),
    share: float = 1.0,
) -> None:
    """The first rows of a table, and a download of them all as `name`.csv. `name` is unique on its page.

    `columns` picks and labels columns: `{"city": "City", "paid": ("Paid", "dollars")}`. `provider` names the
    column of provider ids, and gives each row a button to that page. The ids in the column `patient` become buttons to
    theirs, and so do the cells of any column in `links`, where OPEN adds a button to each row. Where `rows` is only
    the top of a query, `everything` fetches the whole for the download. A column with no values is not shown,
    nor are those `hidden`. A table with a "long" column is fitted to its `share` of the page's width.
    """
    shown = rows.query(f"from t limit {SHOWN_ROWS}") if isinstance(rows, Table) else rows.head(SHOWN_ROWS)
    specs = {c: (s, "text") if isinstance(s, str) else s for c, s in (columns or {c: str(c) for c in shown}).items()}
    cells = pd.DataFrame({column: _cells(shown[column], kind) for column, (_, kind) in specs.items()})
    if len(cells):
        cells = cells.dropna(axis="columns", how="all")
    actions = dict(links or {})
    if provider:
        actions[OPEN] = lambda row: open_provider(row[provider])
    if patient:
        actions[patient] = lambda row: open_patient(row[patient], _day(row))
    # A click is a row position, so the key changes with the rows: a stale click can never open someone else.
    rows_now = digest(shown[[provider] if provider and len(actions) == 1 else list(specs)].to_numpy().tolist())
    clicks = {column: f"open {name} {column} {rows_now}" for column in actions if column in (OPEN, *cells)}
    if OPEN in clicks:
        cells.insert(0, OPEN, "Open")
    visible = {column: specs.get(column, ("", "text")) for column in cells if column not in hidden}
    widths, row_height = _fitted(cells, visible, clicks, share)
    config = {column: _column(label, kind, widths.get(column)) for column, (label, kind) in specs.items()}
    for column, key in clicks.items():
        if column == OPEN:
            config[OPEN] = st.column_config.ButtonColumn("", key=key, width=64, pinned=True)
        else:
            width = widths.get(column)
            config[column] = st.column_config.ButtonColumn(specs[column][0], key=key, width=width, alignment="left")
    if row_height and height == "auto":
        height = round(min(len(cells), TALL_ROWS_IN_VIEW) * row_height) + HEADER_HEIGHT
    looks: dict[str, Any] = {"height": height, "row_height": row_height, "hide_index": True, "placeholder": ""}
    st.dataframe(cells, column_config=config, column_order=list(visible) if hidden else None, **looks)
    for column, key in clicks.items():
        if clicked := st.session_state.get(key):
            actions[column](shown.iloc[clicked["row"]])

    def content() -> bytes:
        whole = everything() if everything else rows.frame() if isinstance(rows, Table) else rows
        return csv_bytes(whole[list(specs)].set_axis([label for label, _ in specs.values()], axis=1))

    label = f"Download all {words.count(len(rows))} rows" if len(rows) > len(shown) else "Download this table"
    download(label, f"{name}.csv", content, quiet=True)


def download(
    label: str,
    file_name: str,
    content: Callable[[], bytes | str],
    quiet: bool = False,
    primary: bool = False,
    of_dataset: bool = True,
) -> None:
    """A download that is built, and logged, when clicked. `content` sees no session state."""
    dataset = current_dataset() if of_dataset else None
    here = dataset.workspace if dataset else workspace()
    safe_name = re.sub(r"[^\w.\-]+", "-", file_name)

    def logged() -> bytes | str:
        log_access(here, "exported", safe_name, dataset.name if dataset else "")
        return content()

    kind: Any = "tertiary" if quiet else "primary" if primary else "secondary"
    st.download_button(
        label, logged, safe_name, key=f"download {file_name}", on_click="ignore", type=kind, icon=":material/download:"
    )


def when_opened(label: str, key: str, draw: Callable[[], object], icon: str | None = None) -> None:
    """An expander that costs neither the server nor the browser anything until it is opened."""
    box = st.expander(label, key=key, icon=icon, on_change="rerun")
    if box.open:
        with box:
            draw()


def section(label: str, name: str, icon: str | None = None) -> ExpanderContainer:
    """An expander. Whether it is `.open` is kept in the address under `name`."""
    remembered = in_address(name, False)
    return st.expander(label, icon=icon, key=remembered["key"], on_change=remembered["on_change"])


def tabs(name: str, views: Mapping[str, Callable[[], object]]) -> None:
    """Tabs of which only the open one is drawn. Which that is, is kept in the address under `name`."""
    labels = list(views)
    remembered = in_address(name, labels[0], among=labels)
    places = st.tabs(labels, key=remembered["key"], on_change=remembered["on_change"])
    for tab, draw in zip(places, views.values(), strict=True):
        if tab.open:
            with tab:
                draw()


def chart(figure: go.Figure, **on_clicks: Any) -> None:
    with st.container(gap=None):
        st.html(f'<p class="chart-title">{take_title(figure)}</p>')
        st.plotly_chart(figure, config=CHART, **on_clicks)


def clickable_chart(figure: go.Figure, name: str, identify: Callable[[list], str]) -> str | None:
    """Draw a figure, and give the point last clicked, as `identify` names it from its `customdata`.

    That is kept in the address under `name`, so it may be anything at all: look it up before using it.
    """
    chart_with_clicks(figure, name, lambda clicked: put_in_address(name, [identify(clicked)] if clicked else []))
    return st.query_params.get(name)


def chart_with_clicks(figure: go.Figure, name: str, on_click: Callable[[list], object]) -> None:
    """`on_click` is given the `customdata` of the point clicked, which is empty when a click lets go of one."""
    key = f"chart of {name}"

    def clicked() -> None:
        points = st.session_state[key]["selection"]["points"]
        on_click(points[0].get("customdata", []) if points else [])

    chart(figure, key=key, on_select=clicked, selection_mode="points")


def _day(row: pd.Series) -> date | None:
    return row["service_date"] if pd.notna(row.get("service_date")) else None


def _cells(values: pd.Series, kind: str) -> pd.Series:
    if kind == "dollars":
        return values.astype(float).round()  # Streamlit would cut the cents off.
    return values * 100 if kind == "percent" else values


def _fitted(
    cells: pd.DataFrame, specs: Mapping[str, tuple[str, str]], buttons: Collection[str], share: float
) -> tuple[dict[str, int], int | None]:
    """Streamlit's own widths serve a table that has no sentences."""
    if all(kind != "long" for _, kind in specs.values()):
        return {}, None
    contents = {}
    for column, (label, kind) in specs.items():
        values = cells[column].dropna()
        texts = ["30 Mar 2000"] if kind == "date" else list(map(AS_WIDE_AS.get(kind, "{}").format, values))
        if column in buttons:
            contents[column] = Content(label, [f"__{text}_" for text in texts])  # With room for the button's edges
        else:
            contents[column] = Content(label, texts, wraps=kind in ("text", "long"), is_sentence=kind == "long")
    return fit(contents, share)


def _column(label: str, kind: str, width: int | None) -> Any:
    if kind in NUMBER_FORMATS:
        return st.column_config.NumberColumn(label, width=width, **NUMBER_FORMATS[kind])
    if kind == "date":
        return st.column_config.DateColumn(label, width=width, format="D MMM YYYY")
    return st.column_config.Column(label, width=width)

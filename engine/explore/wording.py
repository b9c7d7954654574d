"""What a view shows, in sentences."""

from collections.abc import Iterator

import pandas as pd

from engine.core.words import dollars, percent
from engine.data import Dataset
from engine.explore.columns import column, period
from engine.explore.growth import growth_in_words, windows_of
from engine.explore.names import ONLY_ORDERED, lists_orderers
from engine.explore.selection import Selection, Totals
from engine.explore.view import View

ORDERER = "referring_id"
OF_ONE_LINE = {"code", "modifier", "revenue_code", "description"}


def finding(dataset: Dataset, view: View, totals: Totals) -> str:
    """Its totals. For one code, also who bills it most and how it has grown."""
    if not totals.lines:
        return "No line passes these filters."
    span = ""
    if (when := period(dataset)) and totals.first is not None:
        first, last = when.shown(totals.first), when.shown(totals.last)
        span = f", in {first}" if first == last else f", from {first} to {last}"
    sentences = [f"{totals.words}{span}."]
    if view.selection.only("code") and totals.paid and totals.paid > 0:
        sentences += _about_a_code(dataset, view.selection, totals)
    return " ".join(sentences)


def measure_label(dataset: Dataset, view: View, measure: str) -> str:
    """Dollars that stand beside an orderer's name must not read as its income."""
    if measure == "paid" and (lists_orderers(dataset) or ORDERER in _asked_about(view)):
        return "Dollars ordered"
    return measure.capitalize()


def cautions(dataset: Dataset, view: View, totals: Totals) -> Iterator[str]:
    """What the files cannot tell of these lines."""
    if lists_orderers(dataset):
        yield ONLY_ORDERED
    elif ORDERER in _asked_about(view):
        yield "These dollars were paid to those who filled the orders, who need not be the orderers."
    if totals.is_floor:
        yield (
            "This is a summary, in which one patient may be in several rows. The number of patients cannot be known, "
            "so the largest single row's is shown, as the least that there can be."
        )
    if totals.on_whole_claims and (view.is_overview or _asked_about(view) & OF_ONE_LINE):
        yield (
            f"{dollars(totals.on_whole_claims)} is known only for whole claims. It stands on a claim's first line or "
            "under no code, so it is not that code's own payment."
        )


def _asked_about(view: View) -> set[str]:
    return {*view.by, *(each.column for each in view.selection.filters)}


def _about_a_code(dataset: Dataset, selection: Selection, totals: Totals) -> Iterator[str]:
    when, is_ordered = period(dataset), lists_orderers(dataset)
    if totals.providers > 1:
        top = View(selection, ("provider_id",)).groups(dataset, 2, with_people=False).dropna(subset="key_0").iloc[0]
        since = ""
        if when and totals.first != totals.last and pd.notna(top["first"]):
            data_begin = Selection().query(dataset, "select min(key_0) from chosen", [when]).iloc[0, 0]
            start = ", when the data begin" if top["first"] == data_begin else ""
            since = f", since {when.shown(top['first'])}{start}"
        name = top.name_0 if pd.notna(top.name_0) else top.key_0
        # Others' refunds can leave one provider with more than the whole.
        amount = f"{percent(top.share, 1)} of it" if top.share <= 1 else dollars(top.paid)
        yield f"{name} {'orders most of' if is_ordered else 'is paid most for'} this code: {amount}{since}."
    # Under a filter on time, the months left out would read as a fall to nothing.
    is_dated = any(column(dataset, each.column).is_time for each in selection.filters)
    if not is_dated and (windows := windows_of(dataset)):
        paid = "All its providers were paid" if totals.providers > 1 else "It was paid"
        yield f"{'Orders came to' if is_ordered else paid} {growth_in_words(dataset, windows, selection)}."

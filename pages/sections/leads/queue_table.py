"""The queue itself, with the columns that a laptop has room for. The downloads hold the rest."""

import pandas as pd

from engine.casework.queue_files import workbook
from engine.casework.queue_words import readable
from engine.casework.worklist import Worklist
from engine.core.words import count
from pages.widgets import download, notes, table
from pages.widgets.display import SHOWN_ROWS, Columns

HIDDEN = ("Owner", "Change", "Place", "Reason", "Provider id")
QUEUE: Columns = {
    "Rank": ("Rank", "count"),
    "Provider": "Provider",
    "Evidence": "Evidence",
    "At risk": ("At risk", "dollars"),
    "Why": ("Why", "long"),
    "Status": ("Status", "long"),
    **{header: header for header in ("Specialty", *HIDDEN)},
}


def queue_table(worklist: Worklist) -> bool:
    """False where no lead is left to show."""
    entries = worklist.entries(SHOWN_ROWS)
    if entries.empty:
        return False
    rows = readable(entries)
    status = _with_change(rows.Status, rows.Change.astype("str"))
    table(
        rows.assign(Status=_with_owner(status, rows.Owner.astype("str"))),
        "leads",
        QUEUE,
        provider="Provider id",
        everything=lambda: readable(worklist.afresh().rows()),
        hidden=HIDDEN,
    )
    if len(rows) == SHOWN_ROWS:
        leads = count(worklist.totals().leads.sum())
        notes([f"The first {SHOWN_ROWS} rows are shown. Downloads hold all {leads} leads."])
    download("Download the workbook", "leads.xlsx", lambda: workbook(worklist.afresh()))
    return True


def _with_change(status: pd.Series, change: pd.Series) -> pd.Series:
    """Such as "Reviewing, worse". A change says enough of a lead that nobody has taken up."""
    both = status + ", " + change.str.lower()
    return both.mask(status == "New", change).fillna(status)


def _with_owner(status: pd.Series, owner: pd.Series) -> pd.Series:
    """Such as "Reviewing (Ann)". A column of its own would be out of view in a narrow window."""
    return status.where(owner.fillna("") == "", status + " (" + owner + ")")

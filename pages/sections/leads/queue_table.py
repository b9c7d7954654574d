"""The queue itself, laid out so that each row's name and reason can be read whole on a laptop."""

import math

from engine.casework.queue_files import workbook
from engine.casework.queue_words import readable
from engine.casework.worklist import Worklist
from engine.core.words import count
from pages.widgets import download, notes, table
from pages.widgets.display import SHOWN_ROWS, Columns

QUEUE: Columns = {
    "Rank": ("Rank", "count"),
    "Provider": "Provider",
    "Evidence": "Evidence",
    "At risk": ("At risk", "dollars"),
    "Status": "Status",
    "Change": "Change",
    "Why": ("Why", "long"),
    **{header: header for header in ("Specialty", "Place", "Reason", "Owner", "Provider id")},
}
# In pixels. Beside its Open buttons, the table has ROOM in a window 1366 wide.
ROOM = 868
WIDTHS = {"Rank": 48, "Provider": 150, "Evidence": 74, "At risk": 92, "Status": 80, "Change": 80}
LETTER_WIDTH, LINE_HEIGHT, PADDING, HEADER_HEIGHT = 6.6, 19, 7, 36
FEWEST_LINES, MOST_LINES, ROWS_IN_VIEW = 3, 6, 8


def queue_table(worklist: Worklist) -> bool:
    """False where no lead is left to show."""
    entries = worklist.entries(SHOWN_ROWS)
    if entries.empty:
        return False
    rows = readable(entries)
    widths = {header: width for header, width in WIDTHS.items() if rows[header].notna().any()}
    widths["Why"] = ROOM - sum(widths.values())
    lines = max(rows[header].str.len().max() * LETTER_WIDTH / widths[header] for header in ("Provider", "Why"))
    row_height = min(max(math.ceil(lines), FEWEST_LINES), MOST_LINES) * LINE_HEIGHT + PADDING
    table(
        rows,
        "leads",
        QUEUE,
        provider="Provider id",
        everything=lambda: readable(worklist.afresh().rows()),
        height=min(len(rows), ROWS_IN_VIEW) * row_height + HEADER_HEIGHT,
        row_height=row_height,
        widths=widths,
    )
    if len(rows) == SHOWN_ROWS:
        leads = count(worklist.totals().leads.sum())
        notes([f"The first {SHOWN_ROWS} rows are shown. Downloads hold all {leads} leads."])
    download("Download the workbook", "leads.xlsx", lambda: workbook(worklist.afresh()))
    return True

"""When each entry of a list was in force, as its own row tells. `periods.py` adds what other rows tell of it."""

import pandas as pd

from engine.exclusions import cells
from engine.exclusions.cells import Doubts
from engine.exclusions.fields import DATE_TEXT
from engine.exclusions.states import postal_codes

ENDING = r"(?<!not )(?<!for )(?<!be )(?<!license )\b(?:reinstated|rescinded|lifted|vacated|overturned)"
ENDED = rf"(?i){ENDING}|(?<!not )(?<!for )(?<!license )\b(?:reinstatements?\s*$|removed|expired)|^inactive$"
ENDED_ON = rf"(?i){ENDING}\W+(?:on |effective |eff\.? |as of )?({DATE_TEXT})"  # As a comment may say it


def terms_in(text: pd.DataFrame, day_first: bool, lists_reinstatements: bool) -> tuple[pd.DataFrame, Doubts]:
    """The dates of `entries.COLUMNS`. Doubt always counts fewer dollars, never more."""
    start, end, reapply, waiver = (
        cells.dates(text[name], day_first) for name in ("excluded", "reinstated", "reapply", "waived")
    )
    excluded = start["first"].where(start.is_range, start["last"])
    reinstated = end["first"].fillna(start["last"].where(start.is_range))
    backwards = reinstated < excluded
    says_ended = text.status.str.contains(ENDED, na=False) | end.unreadable
    undated_end = reinstated.isna() & says_ended

    # Leave to apply again is no reinstatement. But a list that records none cannot tell what happened after it.
    sure_until = reapply["last"].mask(reapply["last"] <= excluded).fillna(cells.years_after(excluded, text.reapply))
    sure_until = sure_until.mask(pd.Series(lists_reinstatements, text.index))
    lapses = sure_until.notna()
    waiver_state = postal_codes(text.waiver_state)
    undated_waiver = waiver.unreadable | (waiver["first"].isna() & waiver_state.notna())
    terms = pd.DataFrame(
        {
            "excluded": excluded,
            "reinstated": reinstated.mask(backwards),
            "sure_until": sure_until.mask(undated_end | backwards, excluded),
            "undated_end": text.row.where(undated_end),
            "waived": waiver["first"].mask(undated_waiver, excluded),
            "waiver_state": waiver_state,
        }
    )
    several = ~start.is_range & (start["first"] < start["last"])
    no_dollars = "so a match counts no dollars."
    return terms, [
        (excluded.isna() & ~start.unreadable, f"no date of exclusion, {no_dollars}"),
        (start.unreadable, f"a date of exclusion that cannot be read, {no_dollars}"),
        (several, "several dates of exclusion, of which the last is taken."),
        (undated_end, "ended, with no readable date for it. This counts no dollars, and ends any earlier entry."),
        (backwards, f"an end before the start, {no_dollars}"),
        (lapses, "a day when the bar runs out, and no word on what followed. Later payments are not counted."),
    ]

"""Ids and dates as people type them into a list: several to a cell, among words, or mistyped."""

import re

import pandas as pd

from engine.core.table import Table
from engine.data.reading import values
from engine.exclusions.fields import DATE_TEXT

NO_ID = re.compile(r"0+|9{7,}|\D*")
NO_END = "(indef|perm|life|curr|pres|active|open|ongoing|still|not |never).*"
NO_DATE = rf"(?i){values.NO_DATE}|na|null|none|no?|false|0?1/0?1/1900|1900-01-01.*|{NO_END}"
RANGE = rf"(?i)(?:{DATE_TEXT})\s*(?:-|–|to|thru|through|until)\s*(?:{DATE_TEXT})"
FAR_FUTURE = "2099"  # Lists write "never" as a day in 2099, 2299 or 9999.

Doubts = list[tuple[pd.Series, str]]  # Which rows, and what to say of them


def ids(cells: pd.Series) -> pd.Series:
    """The ids in each cell, as a list. None where a spreadsheet has rounded one."""
    rows = Table(pd.DataFrame({"cell": cells.dropna().unique()}, dtype="str"))
    # `identifier` gives nothing for a blank and for a rounded id alike.
    cleaned = rows.query(
        f"select cell, if({values.text('cell')} is null, '', {values.identifier('cell')}) as id from t"
    )
    split = {
        cell: [
            token for token in re.findall(r"[A-Za-z0-9]+", re.sub("(?i)npi", " ", text)) if not NO_ID.fullmatch(token)
        ]
        for cell, text in cleaned.dropna().itertuples(index=False)
    }
    return pd.Series([[] if pd.isna(cell) else split.get(cell) for cell in cells], cells.index, dtype=object)


def is_npi(token: str) -> bool:
    return len(token) == 10 and token.isdecimal()


def order_of(cells: pd.Series) -> tuple[str | None, str | None]:
    """ "month-first" or "day-first" where the dates show it, or else a date that could be either."""
    texts = cells.dropna().drop_duplicates()
    parts = texts.str.extract(r"\b((\d\d?)[-/.](\d\d?)[-/.](?:\d{4}|\d\d))\b").dropna()
    one, two = parts[1].astype(int), parts[2].astype(int)
    days_first, months_first = ((one > 12) & (two <= 12)).sum(), ((two > 12) & (one <= 12)).sum()
    # A long list has its slips, which are then reported as unreadable.
    if months_first > 10 * days_first or (one == two).all():
        return "month-first", None
    if days_first > 10 * months_first:
        return "day-first", None
    return None, parts[0][one != two].iloc[0]


def dates(cells: pd.Series, day_first: bool, birth: bool = False) -> pd.DataFrame:
    """For each cell: its `first` and `last` dates as YYYY-MM-DD, `is_range`, and whether it is `unreadable`."""
    stated = cells.mask(cells.str.fullmatch(NO_DATE, na=False))
    texts = pd.Series(stated.dropna().unique(), dtype="str")
    parts = pd.DataFrame({"cell": texts, "part": [re.findall(DATE_TEXT, text) or [text] for text in texts]})
    found = Table(parts.explode("part").astype("str")).query(
        f"""select cell, min(day) as first, max(day) as last
        from (select cell, strftime({values.date("part", day_first, birth)}, '%Y-%m-%d') as day from t) group by cell"""
    )
    found = found.astype("str").set_index("cell").reindex(stated).set_axis(cells.index)
    unreadable = stated.notna() & found["first"].isna()
    found = found.mask(found >= FAR_FUTURE)
    return found.assign(is_range=stated.str.contains(RANGE, na=False), unreadable=unreadable)


def years_after(start: pd.Series, periods: pd.Series) -> pd.Series:
    """The day on which a period such as "5 years" runs out."""
    years = periods.str.extract(r"(?i)\b(\d\d?)\)?[ -]*(?:years?|yrs?)\b")[0]
    both = start.notna() & years.notna()
    ends = [
        (pd.Timestamp(day) + pd.DateOffset(years=int(length))).strftime("%Y-%m-%d")
        for day, length in zip(start[both], years[both], strict=True)
    ]
    return pd.Series(ends, start.index[both], dtype="str").reindex(start.index)


def joined(left: pd.Series, right: pd.Series, between: str) -> pd.Series:
    """Both cells, or the one that is filled."""
    return (left + between + right).fillna(left).fillna(right)

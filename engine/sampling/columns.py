"""A frame's columns read strictly, as numbers, as categories or as the units' ids."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.core.table import Table
from engine.errors import InputError


def require(frame: pd.DataFrame | Table, names: Iterable[str]) -> None:
    for name in names:
        if name not in frame.columns:
            close = get_close_matches(name, [str(column) for column in frame.columns], n=1)
            hint = f" Did you mean '{close[0]}'?" if close else ""
            raise InputError(f"The frame has no column named '{name}'.{hint}")


def is_numeric(column: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column)


def numbers(column: pd.Series) -> NDArray[np.float64]:
    """The values, NaN where blank. Text such as "19x5" is refused, never read in part."""
    if is_numeric(column):
        values = column.to_numpy(dtype=float, na_value=np.nan)
        unreadable = np.isinf(values)
    elif pd.api.types.is_bool_dtype(column):
        return column.to_numpy(dtype=float, na_value=np.nan)
    else:
        text = labels(column)
        values = pd.to_numeric(text, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
        unreadable = ~np.isfinite(values) & (text != "").to_numpy()
    if unreadable.any():
        raise InputError(
            f"'{column.name}' must hold numbers, but {unreadable.sum():,} of its values cannot be "
            f"read as one. The first is in data row {np.argmax(unreadable) + 1:,}."
        )
    return values


def product(frame: pd.DataFrame, factors: Iterable[str]) -> pd.Series:
    """Blank where any factor is. Rounded, so that 0.57 × 100 is not under 57."""
    return pd.Series(np.prod([numbers(frame[name]) for name in factors], axis=0).round(9), frame.index)


def labels(column: pd.Series) -> pd.Series:
    """The values as text, "" where blank. 4, 4.0 and "4" are the same category."""
    text = column.astype("str").fillna("")
    return text.str.removesuffix(".0") if is_numeric(column) else text.str.strip()


def one_spelling(text: pd.Series) -> pd.Series:
    """Labels that differ only in case or spacing, such as "Yes" and "yes", under the first in alphabetical order."""
    return text.groupby(text.str.casefold().str.split().str.join(" ")).transform("min")


def plain_name(header: str) -> str:
    """The same for "Bed count", "bed_count" and "BEDCOUNT"."""
    return re.sub(r"[\s_.\-]", "", header.casefold())


def unit_ids(frame: pd.DataFrame, id_column: str | None) -> pd.Series:
    """Each unit's id as text, or its row number from 1 where the frame has no id column."""
    if id_column is None:
        return pd.Series(np.arange(1, len(frame) + 1), index=frame.index).astype("str")
    require(frame, [id_column])
    ids = labels(frame[id_column])
    for faulty, fault in ((ids == "", "blank"), (ids.duplicated(), "duplicate")):
        if faulty.any():
            raise InputError(
                f"Every unit needs its own id, but '{id_column}' is {fault} in {faulty.sum():,} of "
                f"the rows. The first is data row {np.argmax(faulty.to_numpy()) + 1:,}."
            )
    return ids

"""Tables as files for people and scripts. Text stays text: no cell becomes a spreadsheet formula."""

import io
import json
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from engine.core.delivery import deliver
from engine.core.table import Table
from engine.errors import InputError

EXCEL_ROWS = 1_048_575
# Excel runs text that starts like this. A plain number, such as the id -1000005, is harmless and stays as it is.
FORMULA = r"\s*[=+\-@]|[\t\r]"
NUMBER = r"[+-]?[0-9]+(\.[0-9]+)?"

Output: TypeAlias = pd.DataFrame | Table | dict | bytes | str | Callable[[Path], None]


def csv_bytes(frame: pd.DataFrame, for_excel: bool = True) -> bytes:
    """CSV in UTF-8. Excel needs a byte order mark to know that; scripts do not expect one."""
    safe = pd.DataFrame({position: _cells(column) for position, (_, column) in enumerate(frame.items())})
    header = list(_inert(pd.Series(frame.columns, dtype="str")))
    text = safe.to_csv(index=False, header=header, lineterminator="\n")
    return text.encode("utf-8-sig" if for_excel else "utf-8")


def workbook_bytes(
    sheets: Mapping[str, pd.DataFrame],
    formats: Mapping[str, str] | None = None,
    choices: Mapping[str, Sequence[str]] | None = None,
) -> bytes:
    """A workbook with frozen, filterable headers.

    By column name, `formats` gives Excel number formats, and `choices` a list to pick from, which is not enforced.
    """
    buffer = io.BytesIO()
    options = {"strings_to_formulas": False, "strings_to_urls": False, "in_memory": True}
    with pd.ExcelWriter(buffer, engine="xlsxwriter", engine_kwargs={"options": options}) as writer:
        writer.book.set_properties({"created": datetime(2000, 1, 1)})  # The same rows give the same bytes.
        heading = writer.book.add_format({"bold": True, "bg_color": "#E8EEF4", "bottom": 1})
        for name, frame in sheets.items():
            if len(frame) > EXCEL_ROWS:
                raise InputError(f"A worksheet holds {EXCEL_ROWS:,} rows, and this has {len(frame):,}. Use CSV.")
            sheet = writer.book.add_worksheet(name)
            # XlsxWriter takes "{=...}" for an array formula whatever the options say.
            sheet.add_write_handler(str, _write_text)
            frame.to_excel(writer, sheet_name=name, index=False, freeze_panes=(1, 0))
            sheet.write_row(0, 0, [str(column) for column in frame.columns], heading)
            sheet.autofilter(0, 0, len(frame), len(frame.columns) - 1)
            for position, (column, cells) in enumerate(frame.items()):
                offered = (choices or {}).get(str(column), ())
                longest = max([len(str(column)) + 2, *(len(str(cell)) for cell in [*cells.head(200), *offered])])
                style = {"num_format": (formats or {}).get(str(column), "General"), "valign": "top"}
                style_with_wrap = writer.book.add_format({**style, "text_wrap": longest > 80})
                sheet.set_column(position, position, min(longest, 80) + 2, style_with_wrap)
                if offered:
                    pick = {"validate": "list", "source": list(offered), "show_error": False}
                    sheet.data_validation(1, position, len(frame), position, pick)
    return buffer.getvalue()


def write_results(out: Path, files: Mapping[str, Output]) -> None:
    """Write every file into `out`, or none of them. Tables become CSV; a function writes its own file."""
    deliver(out, {name: partial(_write, content=content) for name, content in files.items()})


def _write(path: Path, content: Output) -> None:
    if isinstance(content, dict):
        content = json.dumps(content, indent=2) + "\n"
    if isinstance(content, pd.DataFrame | Table):
        content = csv_bytes(content.frame() if isinstance(content, Table) else content, for_excel=False)
    if callable(content):
        content(path)
    else:
        path.write_bytes(content.encode() if isinstance(content, str) else content)


def _cells(column: pd.Series) -> pd.Series:
    if pd.api.types.is_bool_dtype(column):
        return column.map({True: "true", False: "false"})
    if pd.api.types.is_numeric_dtype(column) or pd.api.types.is_datetime64_any_dtype(column):
        return column
    return _inert(column.astype("str"))


def _inert(text: pd.Series) -> pd.Series:
    risky = text.str.match(FORMULA, na=False) & ~text.str.fullmatch(NUMBER, na=False)
    return text.mask(risky, "'" + text) if risky.any() else text


def _write_text(sheet: Any, row: int, column: int, text: str, *style: Any) -> int:
    return sheet.write_string(row, column, text, *style) if text else sheet.write_blank(row, column, None, *style)

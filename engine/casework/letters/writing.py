"""Text and tables, as Word's elements."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from docx.document import Document
from docx.enum.text import WD_ALIGN_PARAGRAPH, WD_COLOR_INDEX
from docx.oxml import OxmlElement, parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.oxml.table import CT_Tbl
from docx.shared import Inches, Length, Pt
from docx.table import Table
from docx.text.run import Run

UNPRINTABLE = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")  # XML cannot hold these.
FIGURE = r"-?\$?[\d,.]+|"
TEXT_SIZES, CELL_MARGINS = (Pt(9), Pt(8), Pt(7)), Pt(12)
LETTER_WIDTH, CAPITAL_WIDTH, BOLD = 0.64, 0.78, 1.12  # As shares of the text's size, in the widest usual font
WIDEST_COLUMN = 32  # In letters. Longer cells wrap.
RULES = f"""<w:tblBorders {nsdecls("w")}><w:bottom w:val="single" w:sz="4" w:color="8E9BA8"/>
    <w:insideH w:val="single" w:sz="4" w:color="C9D3DD"/></w:tblBorders>"""


class ToComplete(str):
    """What only the office can say. It is bracketed and highlighted, so that it cannot be sent unnoticed."""

    def __new__(cls, what: str) -> "ToComplete":
        return super().__new__(cls, f"[Office to complete: {what}]")


def write(run: Run, text: str) -> None:
    run.text = UNPRINTABLE.sub(" ", text.replace("\r\n", "\n"))
    if isinstance(text, ToComplete):
        run.font.highlight_color = WD_COLOR_INDEX.YELLOW


def gap() -> Any:
    """Word joins two tables that touch, and wants a paragraph at the end of every cell."""
    return parse_xml(
        f'<w:p {nsdecls("w")}><w:pPr><w:spacing w:after="0" w:line="160" w:lineRule="exact"/></w:pPr></w:p>'
    )


def table_of(document: Document, rows: pd.DataFrame) -> Any:
    """Ruled by its own formatting, since the office's file need have none of Word's table styles."""
    whole = _between_margins(document)
    table = Table(CT_Tbl.new_tbl(0, len(rows.columns), whole), document)
    properties = table._tbl.tblPr
    properties.find(qn("w:tblW")).attrib.update({qn("w:type"): "pct", qn("w:w"): "5000"})  # The full width
    properties.find(qn("w:tblLook")).addprevious(parse_xml(RULES))
    table.autofit = False
    size, widths = _fitted(rows, whole)
    for column, width in zip(table.columns, widths, strict=True):
        column.width = int(width)
    figures = [
        bool(cells.str.fullmatch(FIGURE).all() and cells.str.contains("$", regex=False).any())
        for _, cells in rows.items()
    ]
    _add_row(table, list(rows.columns), figures, size, is_header=True)
    for cells in rows.to_numpy():
        _add_row(table, cells, figures, size)
    return table._tbl


def _between_margins(document: Document) -> Length:
    """Some programs write a page's measures as fractions, or not at all, and python-docx reads neither."""
    try:
        return document._block_width
    except (IndexError, ValueError):
        return Inches(6.5)


def _fitted(rows: pd.DataFrame, whole: int) -> tuple[Pt, np.ndarray]:
    """The text's size and the columns' widths. Each longest word comes first, so no amount or id is ever broken."""
    words = np.array([_widest(str(name).split(), " ".join(cells).split()) for name, cells in rows.items()])
    texts = np.array([_widest([str(name)], cells) for name, cells in rows.items()])
    size = next((size for size in TEXT_SIZES if (words * size + CELL_MARGINS).sum() < whole), TEXT_SIZES[-1])
    least = words * size + CELL_MARGINS
    if least.sum() >= whole:
        return size, least * whole / least.sum()
    wanted = np.maximum(texts - words, LETTER_WIDTH)
    return size, least + (whole - least.sum()) * wanted / wanted.sum()


def _widest(headers: Iterable[str], cells: Iterable[str]) -> float:
    return max([*(BOLD * _width(header) for header in headers), *map(_width, set(cells))])


def _width(text: str) -> float:
    return sum(CAPITAL_WIDTH if letter.isupper() else LETTER_WIDTH for letter in text[:WIDEST_COLUMN])


def _add_row(table: Any, texts: Sequence[str], figures: Sequence[bool], size: Pt, is_header: bool = False) -> None:
    row = table.add_row()
    row._tr.get_or_add_trPr().append(OxmlElement("w:cantSplit"))
    if is_header:
        row._tr.trPr.append(OxmlElement("w:tblHeader"))  # Repeated on every page
    for cell, text, is_figure in zip(row.cells, texts, figures, strict=True):
        paragraph = cell.paragraphs[0]
        paragraph.paragraph_format.space_before = paragraph.paragraph_format.space_after = Pt(2)
        if is_header:
            paragraph.paragraph_format.keep_with_next = True
        if is_figure:
            paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT
        write(run := paragraph.add_run(), text)
        run.font.size, run.bold = size, is_header

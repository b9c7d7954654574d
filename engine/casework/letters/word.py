"""Filling a Word file's {{placeholders}} by plain substitution. Nothing in a template or a value is ever run."""

import copy
import io
import re
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, TypeAlias

import docx
import pandas as pd
from docx.document import Document
from docx.opc.constants import CONTENT_TYPE
from docx.opc.part import PartFactory, XmlPart
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.text.paragraph import Paragraph
from docx.text.run import Run
from lxml.etree import XMLSyntaxError

from engine.casework.letters.writing import gap, table_of, write
from engine.errors import InputError

PLACEHOLDER = re.compile(r"\{\{([^{}]*)\}\}")
ACTIVE_PARTS = re.compile(r"vbaProject|activeX|oleObject", re.IGNORECASE)
ACTIVE_FIELD = re.compile(r"\bDDE(AUTO)?\b", re.IGNORECASE)  # It starts another program when Word opens the letter.
LARGEST_UNZIPPED, LARGEST_TEXT = 50_000_000, 5_000_000
DAMAGE = (zipfile.BadZipFile, zlib.error, XMLSyntaxError, EOFError, KeyError, ValueError, AttributeError, RuntimeError)

# python-docx would keep notes as bytes, and their placeholders would go out unfilled.
PartFactory.part_type_for.update(dict.fromkeys([CONTENT_TYPE.WML_FOOTNOTES, CONTENT_TYPE.WML_ENDNOTES], XmlPart))


Block: TypeAlias = list[str | pd.DataFrame]  # Paragraphs and tables, in place of a paragraph
Values: TypeAlias = Mapping[str, str | Block]


@dataclass(frozen=True)
class Place:
    """A placeholder in a paragraph, however Word has split it over runs."""

    paragraph: Any
    texts: list[Any]  # The paragraph's pieces of text
    found: re.Match[str]  # In those pieces, joined

    @property
    def name(self) -> str:
        return re.sub(r"\s+", "_", self.found[1].strip().lower())

    @property
    def is_alone(self) -> bool:
        return self.found.string.strip() == self.found[0]


def opened(content: bytes, name: str) -> Document:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            parts = archive.infolist()
        is_too_large = sum(part.file_size for part in parts) > LARGEST_UNZIPPED
        is_too_long = sum(part.file_size for part in parts if part.filename.endswith(".xml")) > LARGEST_TEXT
        document = None if is_too_large or is_too_long else docx.Document(io.BytesIO(content))
    except DAMAGE:
        raise InputError(f"{name} is not a Word document. In Word, save it as “Word Document (.docx)”.") from None
    if document is None:
        raise InputError(f"{name} is too large for a letter's template. Shorten it, or make its pictures smaller.")
    if any(ACTIVE_PARTS.search(part.filename) for part in parts) or any(map(ACTIVE_FIELD.search, _fields(document))):
        raise InputError(f"{name} holds macros, controls or another program's objects. Take them out in Word.")
    return document


def saved(document: Document) -> bytes:
    buffer = io.BytesIO()
    document.save(buffer)
    return buffer.getvalue()


def places(document: Document) -> list[Place]:
    """In the body, tables, text boxes, headers, footers and notes."""
    found = []
    for paragraph, texts in _paragraphs(document):
        whole = "".join(text.text or "" for text in texts)
        if broken := re.search(r"\{\{.{0,30}|.{0,30}\}\}", PLACEHOLDER.sub("", whole)):
            raise InputError(f"A placeholder needs two braces on each side, within one paragraph: “{broken[0]}”.")
        found += [Place(paragraph, texts, match) for match in PLACEHOLDER.finditer(whole)]
    return found


def fill(document: Document, values: Values) -> None:
    """The last first, so that no place moves before it is filled. A value is never searched for placeholders."""
    for place in reversed(places(document)):
        value = values[place.name]
        run = _emptied(place)
        if isinstance(value, str):
            write(run, value)
        else:
            _replace_paragraph(document, place, run, value)


def _paragraphs(document: Document) -> Iterator[tuple[Any, list[Any]]]:
    """Each with its own pieces of text, and not those of a text box inside it."""
    for part in document.part.package.iter_parts():
        for paragraph in part.element.iter(qn("w:p")) if isinstance(part, XmlPart) else ():
            texts = paragraph.iter(qn("w:t"))
            yield paragraph, [text for text in texts if next(text.iterancestors(qn("w:p"))) is paragraph]


def _fields(document: Document) -> Iterator[str]:
    """The instructions of each paragraph's fields."""
    for paragraph, _ in _paragraphs(document):
        yield "".join(piece.text or "" for piece in paragraph.iter(qn("w:instrText")))
        yield from (field.get(qn("w:instr"), "") for field in paragraph.iter(qn("w:fldSimple")))


def _emptied(place: Place) -> Run:
    """Take the placeholder out, and give an empty run where it stood, formatted as its first letter was."""
    start, end = place.found.span()
    offsets = accumulate((len(text.text or "") for text in place.texts), initial=0)
    touched = [
        (text, at) for text, at in zip(place.texts, offsets, strict=False) if start - len(text.text or "") < at < end
    ]
    (first, first_at), home = touched[0], touched[0][0].getparent()
    own, rest = _like(home), _like(home)
    rest.add_t(first.text[end - first_at :]).set(qn("xml:space"), "preserve")
    rest.extend(list(first.itersiblings()))
    home.addnext(own)
    own.addnext(rest)
    for text, at in touched:
        text.text = text.text[: start - at] if text is first else (text.text or "")[end - at :]
        text.set(qn("xml:space"), "preserve")
    return Run(own, place.paragraph)


def _like(run: Any) -> Any:
    twin = OxmlElement("w:r")
    if run.rPr is not None:
        twin.append(copy.deepcopy(run.rPr))
    return twin


def _replace_paragraph(document: Document, place: Place, run: Run, block: Block) -> None:
    for part in block:
        if isinstance(part, str):
            paragraph = Paragraph(OxmlElement("w:p"), document)
            if place.paragraph.pPr is not None:
                paragraph._p.append(copy.deepcopy(place.paragraph.pPr))
                paragraph._p.pPr._remove_sectPr()  # type: ignore[union-attr]
            paragraph._p.append(own := _like(run.element))
            write(Run(own, paragraph), part)
            place.paragraph.addprevious(paragraph._p)
        else:
            place.paragraph.addprevious(table_of(document, part))
            place.paragraph.addprevious(gap())
    # It stays if it holds more than the placeholder did: a picture, or the end of a section.
    if block and not place.paragraph.xpath(".//w:drawing | .//w:pict | .//w:sectPr | .//w:br"):
        place.paragraph.getparent().remove(place.paragraph)

"""A file's bytes, unpacked, and a text's encoding."""

import gzip
import re
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, cast

from charset_normalizer import from_bytes

from engine.core.words import listing
from engine.data.reading import limits
from engine.data.reading.formats import (
    BINARY_SUFFIXES,
    DOCUMENTATION,
    MESSAGE_SUFFIXES,
    READABLE,
    TEXT_SUFFIXES,
    NotATable,
    format_by,
    format_of,
    not_a_table,
    refuse_messages,
)
from engine.errors import InputError

CHUNK = 1 << 20


@dataclass(frozen=True)
class TextScan:
    encoding: str
    opening: str
    ends_in_quotes: bool


def unpacked(path: Path, file: IO[bytes]) -> IO[bytes]:
    """By its first bytes, whatever its name says."""
    magic = file.read(4)
    file.seek(0)
    if magic.startswith(b"\x1f\x8b"):
        return cast(IO[bytes], gzip.GzipFile(fileobj=file))
    if magic == b"PK\x03\x04":
        archive = zipfile.ZipFile(file)
        return archive.open(_member(path, archive))
    return file


def unpack(path: Path, folder: Path) -> Path | None:
    """A packed workbook or other binary table, unpacked into `folder`. Text is streamed instead, and gives None."""
    with path.open("rb") as file:
        stream = unpacked(path, file)
        chunk = stream.read(CHUNK)
        if format_by(chunk) == "text":
            return None
        with (folder / path.name).open("wb") as target:
            while chunk:
                target.write(chunk)
                limits.check_unpacked(path.name, path.stat().st_size, target.tell())
                chunk = stream.read(CHUNK)
    if format_of(folder / path.name) == "packed":
        raise InputError(f"{path.name} is packed twice. Unpack it first.")
    return folder / path.name


def unread_members(path: Path) -> tuple[str, ...]:
    """A note of the files in a zip that could be tables, and were not read."""
    if not zipfile.is_zipfile(path):
        return ()
    with zipfile.ZipFile(path) as archive:
        read = _member(path, archive)
        others = [each.filename for each in _members(archive, (*TEXT_SUFFIXES, *BINARY_SUFFIXES)) if each is not read]
    return (f"{path.name}: read {read.filename}, and not {listing(others[:10], 'or')}.",) if others else ()


def _members(archive: zipfile.ZipFile, suffixes: tuple[str, ...]) -> list[zipfile.ZipInfo]:
    members = [each for each in archive.infolist() if PurePosixPath(each.filename).suffix.lower() in suffixes]
    return [member for member in members if not DOCUMENTATION.search(member.filename)]


def _member(path: Path, archive: zipfile.ZipFile) -> zipfile.ZipInfo:
    """The one table in a zip file. Beside it publishers put their documentation, as workbooks or as .txt files."""
    delimited = tuple(suffix for suffix in TEXT_SUFFIXES if suffix != ".txt")
    texts, binaries = _members(archive, TEXT_SUFFIXES), _members(archive, BINARY_SUFFIXES)
    members = texts or binaries or _members(archive, MESSAGE_SUFFIXES)
    if binaries and not _members(archive, delimited):
        members = max(texts, binaries, key=lambda group: sum(member.file_size for member in group))
    if not members:
        raise NotATable(f"{path.name} holds no table. ClaimScope reads {READABLE}.")
    if len(members) > 1:
        found = listing(member.filename for member in members[:5])
        raise InputError(f"{path.name} holds several tables ({found}). Unpack it, and open the files themselves.")
    if members[0].flag_bits & 1:
        raise InputError(f"{path.name} is protected by a password. Unpack it first.")
    limits.check_unpacked(path.name, path.stat().st_size, members[0].file_size)
    return members[0]


def survey_text(path: Path, on_progress: Callable[[float], None]) -> TextScan:
    """A quick pass over all the bytes, since a file's first accent may come on its last row."""
    with path.open("rb") as file:
        stream = unpacked(path, file)
        sample = opening = closing = stream.read(CHUNK)
        size = len(opening)
        while chunk := stream.read(CHUNK):
            size += len(chunk)
            closing = chunk
            limits.check_unpacked(path.name, file.tell(), size)
            on_progress(0)
            if sample.isascii() and not chunk.isascii():
                sample = chunk
    if size > CHUNK and b"\0" not in sample:
        sample = sample.rstrip(bytes(range(128, 256)))  # The cut may fall inside a character.
    # Nearly any bytes decode as UTF-16, so it is a candidate only where every other byte is zero, as in Latin text.
    candidates = ["utf_16", "utf_16_le"] if 3 * sample.count(0) > len(sample) else ["utf_8", "cp1252"]
    matches = from_bytes(sample, cp_isolation=candidates, threshold=10, preemptive_behaviour=False)
    encoding = next((name for name in candidates if any(name in each.could_be_from_charset for each in matches)), None)
    text = opening.decode(encoding, "ignore").removeprefix("\ufeff") if encoding else "\0"
    if text.startswith("%PDF") or re.search("[\0-\x08]", text):
        raise not_a_table(path)
    refuse_messages(path.name, text)
    last_line = re.split(rb"[\r\n]", closing[-limits.CELL_BYTES :].replace(b"\0", b""))[-1]
    in_quotes = last_line.count(b'"') % 2 and re.search(rb'[,\t|;]"[^"]+$', last_line)
    return TextScan(encoding or "", text, bool(in_quotes))

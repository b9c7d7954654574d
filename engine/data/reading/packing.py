"""A text file's bytes, unpacked, and their encoding."""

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


def _member(path: Path, archive: zipfile.ZipFile) -> zipfile.ZipInfo:
    """The one table in a zip file, beside which publishers put their documentation."""
    members = [
        member
        for member in archive.infolist()
        if PurePosixPath(member.filename).suffix.lower() in (".csv", ".tsv", ".txt", ".psv", ".dat", ".tab")
        and not re.search(r"__MACOSX|read_?me|licen[cs]e", member.filename, re.IGNORECASE)
    ]
    if len(members) != 1:
        found = f"several tables ({listing(m.filename for m in members[:5])})" if members else "no CSV or text file"
        raise InputError(f"{path.name} holds {found}. Unpack it, and open the files themselves.")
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
        raise InputError(f"{path.name} is not a table. ClaimScope reads CSV and other text, Parquet and Excel files.")
    last_line = re.split(rb"[\r\n]", closing[-limits.CELL_BYTES :].replace(b"\0", b""))[-1]
    in_quotes = last_line.count(b'"') % 2 and re.search(rb'[,\t|;]"[^"]+$', last_line)
    return TextScan(encoding or "", text, bool(in_quotes))

"""The kept cells of each file, from which every version is built. A file is known by its content."""

import hashlib
import json
import os
import re
import shutil
from collections.abc import Container, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from pathlib import Path

from engine.core.resources import code_version
from engine.core.runner import Runner
from engine.core.seals import ALWAYS_HASHED_BYTES, checksum, stamp_of
from engine.core.stored import Damaged, parse, to_json
from engine.core.table import literal
from engine.data.input import Input, KeptFile
from engine.data.reading.source import Sheet, Source, check_file, read_source
from engine.errors import require_version

FORMAT = 2


@dataclass(frozen=True)
class Receipt:
    """What is kept beside a file's cells."""

    format: int
    sheet: Sheet
    size: int  # Of the cells, to tell that they are whole
    stamp: str  # Tells, without reading it, that a large file has not changed
    reader: str  # The code that read it. Given the file again, a later release reads it afresh.
    checksum: int  # Of the cells, to tell that they are unchanged


@dataclass(frozen=True)
class Sources:
    """A folder of files' cells."""

    folder: Path

    def cells(self, digest: str) -> Path:
        return self.folder / f"{digest}.parquet"

    def receipt(self, digest: str) -> Receipt | None:
        """None where the cells are absent or not whole."""
        try:
            receipt = parse(self._receipt_file(digest).read_bytes(), Receipt, "A kept file")
            whole = self.cells(digest).stat().st_size == receipt.size
        except (OSError, Damaged):
            return None
        require_version("dataset", receipt.format, FORMAT)
        return receipt if whole else None

    def is_intact(self, digest: str) -> bool:
        """Unlike `receipt`, this reads every byte."""
        receipt = self.receipt(digest)
        return receipt is not None and receipt.checksum == checksum(self.cells(digest))

    def source(self, file: KeptFile) -> Source:
        if not (receipt := self.receipt(file.digest)):
            raise _damaged(file)
        # Spark and Arrow keep a partition's columns in its folders' names: state=ME/year=2019/part-0.parquet.
        own = receipt.sheet.columns
        partitions = {h: literal(value) for h, value in re.findall(r"([^/=]+)=([^/]+)/", file.name) if h not in own}
        source = Source(**vars(receipt.sheet), data=self.cells(file.digest), checksum=receipt.checksum)
        return replace(source, name=file.name, columns=own | partitions)

    def keep(self, digest: str, sheet: Sheet, stamp: str = "", reader: str = "") -> None:
        """Describe the cells that have been written for `digest`."""
        sheet = Sheet(**{field.name: getattr(sheet, field.name) for field in fields(Sheet)})
        receipt = Receipt(FORMAT, sheet, self.cells(digest).stat().st_size, stamp, reader, checksum(self.cells(digest)))
        partial = self._receipt_file(digest).with_suffix(".partial")
        partial.write_bytes(to_json(receipt))
        partial.replace(self._receipt_file(digest))

    def take(self, digest: str, other: "Sources") -> None:
        """Each dataset holds its own sources, so deleting one never harms another. A hard link costs no space."""
        receipt = other.receipt(digest)
        assert receipt
        if receipt == self.receipt(digest) and self.is_intact(digest):
            return
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        partial = self.cells(digest).with_suffix(".linked")
        link_or_copy(other.cells(digest), partial)
        self.cells(digest).unlink(missing_ok=True)  # Renaming one link of a file onto another would leave both.
        partial.replace(self.cells(digest))
        self.keep(digest, receipt.sheet, receipt.stamp, receipt.reader)

    def read(self, path: Path, known: Container[str], others: list["Sources"], runner: Runner) -> str:
        """Keep a file's cells, and give its digest. It is not read if one of `others` already holds them."""
        check_file(path)
        stamp, reader = digest_of(stamp_of(path)), code_version("data")
        digest = _stamped(stamp, others) if path.stat().st_size > ALWAYS_HASHED_BYTES else None
        digest = digest or content_of(path)
        for other in [self, *others]:
            if (receipt := other.receipt(digest)) and receipt.reader == reader and other.is_intact(digest):
                self.take(digest, other)
                self.keep(digest, receipt.sheet, stamp, reader)
                return digest
        label = f"Reading {path.name}"
        source = read_source(path, known, self.cells(digest), lambda fraction: runner.report(label, fraction))
        self.keep(digest, source, stamp, reader)
        return digest

    def digests(self) -> Iterator[str]:
        return (path.stem for path in self.folder.glob("*.json"))

    def _receipt_file(self, digest: str) -> Path:
        return self.folder / f"{digest}.json"


def link_or_copy(source: Path | str, target: Path | str) -> None:
    """For files that are never changed in place. Not every disk has hard links."""
    Path(target).unlink(missing_ok=True)
    try:
        os.link(source, target)
    except OSError:
        shutil.copyfile(source, target)


def inputs_of(files: Sequence[KeptFile], *places: Sources | None, checked: bool = False) -> list[Input]:
    """Each file with its cells, from the first of these places that has them. Lines are built from `checked` ones."""
    searched = [place for place in places if place]
    holders = [next((place for place in searched if place.receipt(file.digest)), searched[0]) for file in files]
    for file, place in zip(files, holders, strict=True):
        if checked and not place.is_intact(file.digest):
            raise _damaged(file)
    return [Input(file, place.source(file)) for file, place in zip(files, holders, strict=True)]


def _damaged(file: KeptFile) -> Damaged:
    return Damaged(f"The stored copy of {file.name} is damaged or gone. Add the file again, or remove it.")


def _stamped(stamp: str, stored: list[Sources]) -> str | None:
    for sources in stored:
        with suppress(OSError):  # Its dataset is being deleted.
            for digest in sources.digests():
                if (receipt := sources.receipt(digest)) and receipt.stamp == stamp:
                    return digest
    return None


def content_of(path: Path) -> str:
    """The digest by which a file is known."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest_of(content: object) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()

"""A version's lines before any is set aside, kept in parts so that the next version parses only its new files."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from duckdb import DuckDBPyConnection

from engine.core import seals
from engine.core.stored import parse, to_json
from engine.data.input import Input
from engine.data.line_files import write_lines
from engine.data.lines import Parser, ParsingPlan, fingerprint
from engine.data.parsers import parsers_for
from engine.data.roles import PATIENT_IDS
from engine.data.sources import link_or_copy
from engine.data.supplements import with_current_ids

INDEX = "index.json"
MOST_PARTS = 13  # Fetching one provider's lines reads from every part, so after a year of months they become one again.


@dataclass(frozen=True)
class Index:
    """What a folder of parts was made from."""

    plans: dict[str, ParsingPlan] = field(default_factory=dict)  # By the key of each file's parser
    parts: list[list[str]] = field(default_factory=list)  # The keys of the files in each
    crosswalks: list[str] = field(default_factory=list)  # These change the patients' ids in every part.


@dataclass(frozen=True)
class Parsed:
    parts: list[Path]
    of_lines: list[Parser]
    of_tables: list[Parser]


def parsed_into(folder: Path, db: DuckDBPyConnection, inputs: Sequence[Input], earlier: Path | None) -> Parsed:
    """`earlier` is the like folder of another version, from which whatever still holds is taken."""
    before = _index_of(earlier)
    plans = dict(before.plans)
    claims = [file for file in inputs if not file.joined_on]
    tables = [file for file in inputs if file.joined_on]
    parsers = with_current_ids(db, parsers_for(db, claims + tables, plans))
    of_lines, of_tables = parsers[: len(claims)], parsers[len(claims) :]
    crosswalks = [fingerprint(file) for file in tables if file.kind == PATIENT_IDS]

    folder.mkdir()
    parts = []
    if earlier and crosswalks == before.crosswalks:
        parts = _leading(before.parts, of_lines)
        for number in range(len(parts)):
            link_or_copy(_part(earlier, number), _part(folder, number))
    files_taken = sum(map(len, parts))
    if new := of_lines[files_taken:]:
        _write(db, new, _part(folder, len(parts)))
        parts.append([each.key for each in new])

    index = Index({each.key: plans[each.key] for each in parsers}, parts, crosswalks)
    (folder / INDEX).write_bytes(to_json(index))
    seals.seal(folder)
    return Parsed([_part(folder, number) for number in range(len(parts))], of_lines, of_tables)


def _part(folder: Path, number: int) -> Path:
    return folder / f"{number}.parquet"


def _index_of(folder: Path | None) -> Index:
    if not (folder and seals.is_intact(folder)):
        return Index()
    return parse((folder / INDEX).read_bytes(), Index, "A version")


def _leading(parts: list[list[str]], parsers: Sequence[Parser]) -> list[list[str]]:
    """The parts that hold the first files, read just as these parsers read them."""
    keys, leading = [each.key for each in parsers], []
    for part in parts:
        if keys[: len(part)] != part:
            break
        leading.append(part)
        keys = keys[len(part) :]
    needs_one_too_many = keys and len(leading) >= MOST_PARTS
    return [] if needs_one_too_many else leading


def _write(db: DuckDBPyConnection, parsers: Sequence[Parser], path: Path) -> None:
    lines = " union all ".join(each.sql for each in parsers)
    roles = {role for each in parsers for role in each.roles}
    write_lines(db, lines, roles, path)

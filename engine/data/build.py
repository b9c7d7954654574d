"""From the files' cells to the dataset's lines, with an account of every row and dollar."""

from collections.abc import Sequence
from pathlib import Path

from duckdb import DuckDBPyConnection

from engine.core.runner import Runner
from engine.core.table import Table, connect, total, write_parquet
from engine.data import final_claims, summaries
from engine.data.account import Account, account_for
from engine.data.attributes import joined
from engine.data.claim_keys import identify
from engine.data.claim_totals import AS_THEY_ARE, REWRITTEN, settled
from engine.data.input import Input
from engine.data.line_files import filled_roles, final_part, lines_in, write_header, write_lines
from engine.data.lines import FILE_BITS, Parser
from engine.data.parsing import Parsed, parsed_into
from engine.data.progress import watched
from engine.data.roles import ROLES
from engine.data.sources import link_or_copy
from engine.data.supplements import with_diagnoses

PARSED, SET_ASIDE = "parsed", "set_aside.parquet"
SORT_MEMORY = "2GB"  # Past this the sort spills, which leaves room for an import within 3 GB.
MOST_UNREADABLE = 0.01  # Past this share of a file's rows, the column is more likely misunderstood than mistyped.


def build(folder: Path, inputs: Sequence[Input], runner: Runner, earlier: Path | None = None) -> Account:
    """Write the lines, grouped so that one provider's are quick to fetch, and the reasons for those set aside.

    `earlier` is another version's folder. The files that it shares are not parsed again.
    """
    files = [file for file in inputs if not file.joined_on]
    with connect(folder) as db:
        db.execute(f"set memory_limit = '{SORT_MEMORY}'")
        with watched(db, runner, "Reading the values"):
            parsed = parsed_into(folder / PARSED, db, inputs, earlier and earlier / PARSED)
        write_header(db, folder)
        every_line = lines_in(folder, parsed.parts)
        every_line.attach(db, "parsed")
        with watched(db, runner, "Finding the final claims"):
            return _final_lines(db, folder, files, parsed, filled_roles(every_line))


def _final_lines(
    db: DuckDBPyConnection, folder: Path, files: Sequence[Input], parsed: Parsed, filled: list[str]
) -> Account:
    """Write the lines of the view `parsed` that count, with what the tables add to them."""
    doubts = _set_aside(db, folder, files, parsed.of_lines, filled)
    claims = settled(db, files, filled)
    lines, on_tables = joined(db, claims.lines, files, parsed.of_tables, folder)
    lines, on_codes = with_diagnoses(lines, parsed.of_tables)
    if lines == AS_THEY_ARE and not db.execute("from aside limit 1").fetchall():
        for number, part in enumerate(parsed.parts):
            link_or_copy(part, final_part(folder, number))
    else:
        used = {*filled, *(role for table in parsed.of_tables for role in table.roles)}
        if claims.lines != AS_THEY_ARE:
            used.update(REWRITTEN)
        write_lines(db, lines, used, final_part(folder, 0))

    final = lines_in(folder)
    final.attach(db, "lines")
    (paid_read,) = db.execute(f"select {total('paid')} from parsed").fetchall()[0]
    if claims.unlisted:
        paid_read = round((paid_read or 0) + claims.unlisted, 6)
    on_reading = [note for each in (*parsed.of_lines, *parsed.of_tables) for note in each.notes]
    notes = [*on_tables, *on_codes, *claims.notes, *doubts, *on_reading]
    return account_for(db, files, paid_read, filled_roles(final), notes)


def _set_aside(
    db: DuckDBPyConnection, folder: Path, files: Sequence[Input], parsers: Sequence[Parser], filled: list[str]
) -> list[str]:
    """Make the views `live`, of the lines that count, and `reasons`, for the others. Gives the doubts that remain."""
    db.execute("create temp table aside (line_id bigint, reason varchar)")
    _set_aside_unreadable(db, files, parsers)
    identify(db, files, filled)
    doubts = final_claims.set_aside(db, files, filled)
    write_parquet(db, "select line_id, reason, paid from aside join parsed using (line_id)", folder / SET_ASIDE)
    Table(folder / SET_ASIDE).attach(db, "reasons")
    return doubts


def _set_aside_unreadable(db: DuckDBPyConnection, files: Sequence[Input], parsers: Sequence[Parser]) -> None:
    failures = db.execute(f"""select line_id >> {FILE_BITS}, unreadable, count(*) from parsed
        where unreadable is not null group by all order by min(line_id)""").fetchall()
    for position, role, lines in failures:
        reason = summaries.REASONS.get(role) or parsers[position].reason(role)
        # Ids that lost digits may have merged two people, and no count of them is small enough.
        is_id = role in ROLES and ROLES[role].kind in ("id", "person")
        is_misunderstood = role in ROLES and lines > MOST_UNREADABLE * files[position].source.rows
        if is_id or is_misunderstood:
            parsers[position].refuse(role)
        db.execute(
            f"insert into aside select line_id, ? from parsed where line_id >> {FILE_BITS} = ? and unreadable = ?",
            [reason, position, role],
        )

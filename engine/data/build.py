"""From the files' cells to the dataset's lines, with an account of every row and dollar."""

from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from duckdb import DuckDBPyConnection

from engine.core.runner import Runner
from engine.core.table import ROW_GROUP, connect, literal, total, write_parquet
from engine.data import final_claims, summaries
from engine.data.account import Account, account_for
from engine.data.attributes import joined
from engine.data.claim_keys import identify
from engine.data.claim_totals import settled
from engine.data.input import Input
from engine.data.lines import FILE_BITS, Parser
from engine.data.parsers import parsers_for
from engine.data.progress import watched
from engine.data.roles import ROLES, sql_type
from engine.data.supplements import with_current_ids, with_diagnoses

LINES, SET_ASIDE = "lines.parquet", "set_aside.parquet"
ORIGIN = "claim_total, source_file, source_row, line_id, unreadable"
SORT_MEMORY = "2GB"  # Past this the sort spills, which leaves room for an import within 3 GB.
MOST_UNREADABLE = 0.01  # Past this share of a file's rows, the column is more likely misunderstood than mistyped.


def build(folder: Path, inputs: Sequence[Input], runner: Runner) -> Account:
    """Write the lines, grouped so that one provider's are quick to fetch, and the reasons for those set aside."""
    files = [file for file in inputs if not file.joined_on]
    parsed = folder / "parsed.parquet"
    with connect(folder) as db:
        db.execute(f"set memory_limit = '{SORT_MEMORY}'")
        with watched(db, runner, "Reading the values"):
            every_parser = with_current_ids(db, parsers_for(db, [*files, *(file for file in inputs if file.joined_on)]))
            parsers, tables = every_parser[: len(files)], every_parser[len(files) :]
            every_line = " union all ".join(each.sql for each in parsers)
            if sum(file.source.rows for file in files) < ROW_GROUP or not _grouped_by_provider(db, every_line):
                every_line = _sorted(every_line, {role for each in parsers for role in each.roles})
            _write(db, every_line, parsed, "parsed")
        filled = _filled(parsed)

        with watched(db, runner, "Finding the final claims"):
            db.execute("create temp table aside (line_id bigint, reason varchar)")
            _set_aside_unreadable(db, files, parsers)
            identify(db, files, filled)
            doubts = final_claims.set_aside(db, files, filled)
            reasons = "select line_id, reason, paid from aside join parsed using (line_id)"
            _write(db, reasons, folder / SET_ASIDE, "reasons")
            claims = settled(db, files, filled)
            (paid_read,) = db.execute(f"select {total('paid')} from parsed").fetchall()[0]
            if claims.unlisted:
                paid_read = round((paid_read or 0) + claims.unlisted, 6)
            lines, notes = joined(db, claims.lines, files, tables, folder)
            lines, on_codes = with_diagnoses(lines, tables)
            if lines == "from live" and not db.execute("from aside limit 1").fetchall():
                _show(db, parsed.rename(folder / LINES), "lines")
            else:
                joinable = [role for each in tables for role in each.roles]
                settling = ["paid", "claim_paid", "code", "services"] if claims.lines != "from live" else []
                _write(db, _sorted(lines, filled + joinable + settling), folder / LINES, "lines")
                parsed.unlink()
            notes += [*on_codes, *claims.notes, *doubts, *(note for each in every_parser for note in each.notes)]
            return account_for(db, files, paid_read, _filled(folder / LINES), notes)


def _write(db: DuckDBPyConnection, sql: str, path: Path, view: str) -> None:
    write_parquet(db, sql, path)
    _show(db, path, view)


def _show(db: DuckDBPyConnection, path: Path, view: str) -> None:
    db.execute(f"create temp view {view} as from read_parquet({literal(path)}, hive_partitioning = false)")


def _grouped_by_provider(db: DuckDBPyConnection, lines: str) -> bool:
    """Whether a large file starts with each provider's rows together, as CMS's do. It then needs no sort."""
    ids = db.sql(f"select hash(provider_id) as id from ({lines}) limit {ROW_GROUP}").fetchnumpy()["id"]
    changes = int(np.count_nonzero(ids[1:] != ids[:-1]))
    return len(ids) == ROW_GROUP and changes < min(2 * len(np.unique(ids)), len(ids) / 2)


def _sorted(lines: str, used: Collection[str]) -> str:
    """The columns that hold nothing stay out of the sort."""
    roles = ", ".join(role if role in used else f"null::{sql_type(role)} as {role}" for role in ROLES)
    return f"select {roles}, {ORIGIN} from (from ({lines}) order by provider_id, line_id)"


def _filled(path: Path) -> list[str]:
    metadata = pq.read_metadata(path)
    groups = [metadata.row_group(group) for group in range(metadata.num_row_groups)]
    return [role for at, role in enumerate(ROLES) if any(group.column(at).statistics.num_values for group in groups)]


def _set_aside_unreadable(db: DuckDBPyConnection, files: Sequence[Input], parsers: Sequence[Parser]) -> None:
    failures = db.execute(f"""select line_id >> {FILE_BITS}, unreadable, count(*) from parsed
        where unreadable is not null group by all order by min(line_id)""").fetchall()
    for position, role, lines in failures:
        reason = summaries.REASONS.get(role) or parsers[position].reason(role)
        # Ids that lost digits may have merged two people, and no count of them is small enough.
        if role in ROLES and (
            ROLES[role].kind in ("id", "person") or lines > MOST_UNREADABLE * files[position].source.rows
        ):
            parsers[position].refuse(role)
        db.execute(
            f"insert into aside select line_id, ? from parsed where line_id >> {FILE_BITS} = ? and unreadable = ?",
            [reason, position, role],
        )

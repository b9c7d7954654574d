"""What people decided, drew and opened: one append-only log in SQLite, which no refit or eviction touches."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from engine.errors import InputError, require_version

FORMAT = 1
SCHEMA = """
create table if not exists records (
    kind text not null, key text not null, at text not null, actor text not null, dataset text,
    body text not null, unique (kind, key, at, actor, body)
)"""
# Revisions are counted, not stored, so that a restored export merges into the history in time order.
NUMBERED = """
select kind, key, row_number() over (partition by kind, key order by at, rowid), at, actor, dataset, body
from records where {} order by at, rowid"""


class Conflict(InputError):
    """Someone else wrote to the record after this writer read it."""


@dataclass(frozen=True)
class Record:
    kind: str
    key: str
    revision: int
    at: str  # ISO 8601, in UTC
    actor: str
    dataset: str | None  # Set where the record is derived from a dataset, and is deleted with it.
    body: dict[str, Any]


@dataclass(frozen=True)
class Records:
    path: Path
    actor: str

    def append(
        self, kind: str, key: str, body: dict[str, Any], after: int | None = None, dataset: str | None = None
    ) -> None:
        """Add a revision. `after` is the revision that the writer last saw (0 for none)."""
        with self._connected() as db:
            db.execute("begin immediate")
            count, last_at, last_actor = db.execute(
                "select count(*), max(at), actor from records where kind = ? and key = ?", (kind, key)
            ).fetchone()
            if after is not None and after != count:
                raise Conflict(
                    f"{last_actor or 'Someone'} changed this while you had it open, so yours was not saved. "
                    "Read their change, then save again."
                )
            # A clock that runs behind must not file the newest revision among the old ones.
            at = max(datetime.now(UTC).isoformat(timespec="microseconds"), last_at or "")
            row = (kind, key, at, self.actor, dataset, json.dumps(body))
            db.execute("insert or ignore into records values (?, ?, ?, ?, ?, ?)", row)

    def history(self, kind: str, key: str | None = None) -> list[Record]:
        """Every revision of one record, or of all of a kind, oldest first."""
        return self._select("kind = ?", [kind]) if key is None else self._select("kind = ? and key = ?", [kind, key])

    def get(self, kind: str, key: str) -> Record | None:
        """The newest revision of one record."""
        return next(reversed(self.history(kind, key)), None)

    def latest(self, kind: str) -> dict[str, Record]:
        """The newest revision of each record of a kind, by key."""
        return {record.key: record for record in self.history(kind)}

    def delete(self, dataset: str) -> None:
        """Remove the records derived from a dataset."""
        with self._connected() as db:
            db.execute("delete from records where dataset = ?", [dataset])

    def clear(self) -> None:
        """Remove every record, to start the demo afresh."""
        with self._connected() as db:
            db.execute("delete from records")

    def export(self, kinds: Sequence[str]) -> bytes:
        """The whole history of these kinds, as JSON that `restore` reads."""
        records = [asdict(record) for kind in kinds for record in self.history(kind)]
        return json.dumps({"format": FORMAT, "records": records}, indent=1).encode()

    def restore(self, exported: bytes) -> int:
        """Merge an export into the log, and count the revisions that were new. Nothing is overwritten."""
        try:
            content = json.loads(exported)
            require_version("export", content.get("format"), FORMAT)
            rows = [_restored_row(Record(**fields)) for fields in content["records"]]
        except InputError:
            raise
        except (ValueError, TypeError, KeyError, AttributeError):
            raise InputError("This file is not an export of ClaimScope's records, or it is cut off.") from None
        with self._connected() as db:
            return db.executemany("insert or ignore into records values (?, ?, ?, ?, ?, ?)", rows).rowcount

    def _select(self, condition: str, values: list[str]) -> list[Record]:
        with self._connected() as db:
            rows = db.execute(NUMBERED.format(condition), values).fetchall()
        return [Record(k, key, n, at, who, source, json.loads(body)) for k, key, n, at, who, source, body in rows]

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(self.path, timeout=30)) as db, db:
            (version,) = db.execute("pragma user_version").fetchone()
            require_version("records file", version, FORMAT)
            if version == 0:
                db.executescript(f"begin immediate; {SCHEMA}; pragma user_version = {FORMAT}; commit")
            db.execute("pragma secure_delete = on")
            yield db


def _restored_row(record: Record) -> tuple[str | None, ...]:
    at = datetime.fromisoformat(record.at).astimezone(UTC).isoformat(timespec="microseconds")
    return (
        str(record.kind),
        str(record.key),
        at,
        str(record.actor),
        record.dataset,
        json.dumps(dict(record.body)),
    )

"""What people decided, drew and opened: one append-only log in SQLite, which no refit or eviction touches."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict, dataclass, replace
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
select kind, key, row_number() over (partition by kind, key, dataset order by at, rowid), at, actor, dataset, body
from records where {} order by at, rowid"""
OWN = "(:dataset is null or dataset = :dataset)"


class Conflict(InputError):
    """Someone else wrote to the record after this writer read it."""


@dataclass(frozen=True)
class Record:
    kind: str
    key: str
    revision: int
    at: str  # ISO 8601, in UTC
    actor: str
    dataset: str | None  # The id of the dataset that it belongs to. None where it is the whole office's.
    body: dict[str, Any]


@dataclass(frozen=True)
class Records:
    """The whole log or, from `of`, one dataset's part of it."""

    path: Path
    actor: str
    dataset: str | None = None

    def of(self, dataset: str) -> "Records":
        return replace(self, dataset=dataset)

    def exist(self) -> bool:
        with self._connected() as db:
            return bool(db.execute(f"select 1 from records where {OWN} limit 1", {"dataset": self.dataset}).fetchall())

    def append(self, kind: str, key: str, body: dict[str, Any], after: int | None = None) -> None:
        """Add a revision. `after` is the revision that the writer last saw (0 for none)."""
        with self._connected() as db:
            db.execute("begin immediate")
            count, last_at, last_actor = db.execute(
                "select count(*), max(at), actor from records where kind = ? and key = ? and dataset is ?",
                (kind, key, self.dataset),
            ).fetchone()
            if after is not None and after != count:
                raise Conflict(
                    f"{last_actor or 'Someone'} changed this while you had it open, so yours was not saved. "
                    "Read their change, then save again."
                )
            # A clock that runs behind must not file the newest revision among the old ones.
            at = max(datetime.now(UTC).isoformat(timespec="microseconds"), last_at or "")
            row = (kind, key, at, self.actor, self.dataset, json.dumps(body))
            db.execute("insert or ignore into records values (?, ?, ?, ?, ?, ?)", row)

    def add_once(self, kind: str, key: str, body: dict[str, Any]) -> None:
        """Write a record that is never revised, unless it is there already."""
        with suppress(Conflict):
            self.append(kind, key, body, after=0)

    def history(self, kind: str, key: str | None = None) -> list[Record]:
        """Every revision of one record, or of all of a kind, oldest first."""
        condition = f"kind = :kind and {OWN}" + ("" if key is None else " and key = :key")
        with self._connected() as db:
            rows = db.execute(
                NUMBERED.format(condition), {"kind": kind, "key": key, "dataset": self.dataset}
            ).fetchall()
        return [Record(k, key, n, at, who, owner, json.loads(body)) for k, key, n, at, who, owner, body in rows]

    def get(self, kind: str, key: str) -> Record | None:
        """The newest revision of one record."""
        return next(reversed(self.history(kind, key)), None)

    def latest(self, kind: str) -> dict[str, Record]:
        """The newest revision of each record of a kind, by key."""
        return {record.key: record for record in self.history(kind)}

    def delete(self, sparing: Sequence[str] = ()) -> None:
        """Remove one dataset's records, but for some kinds."""
        with self._connected() as db:
            spared = ", ".join("?" * len(sparing))
            db.execute(f"delete from records where dataset = ? and kind not in ({spared})", [self.dataset, *sparing])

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

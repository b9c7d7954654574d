"""What people decided, drew and opened: one append-only log in SQLite, which no refit or eviction touches."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from engine.core import safekeeping
from engine.core.faults import log_fault
from engine.core.permissions import Role
from engine.errors import InputError, require_version

FORMAT = 2
SCHEMA = (
    """create table if not exists records (
    kind text not null, key text not null, at text not null, actor text not null, dataset text, body text not null)""",
    "create index if not exists by_key on records (kind, key, dataset)",
    f"pragma user_version = {FORMAT}",
)
INSERT = "insert into records values (?, ?, ?, ?, ?, ?)"
STAMPS = "select kind, key, at, actor, dataset from records"
# Revisions are counted, not stored, so that a restored backup merges into the history in time order.
NUMBERED = """
select kind, key, row_number() over (partition by kind, key, dataset order by at, rowid), at, actor, dataset, body
from records where {} order by at, rowid"""
OWN = "(:dataset is null or dataset = :dataset)"
ACCESS, LAST_OPENED = "access", "last_opened"
TRACES = (ACCESS, LAST_OPENED)  # What reading leaves behind. These are the only kinds that a viewer may write.

Stamp = tuple[str, str, str, str]
_NOTED: ContextVar[set[Stamp]] = ContextVar("noted")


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

    @property
    def stamp(self) -> Stamp:
        """The same in every copy of this revision, whatever its format and its dataset's id there."""
        return self.kind, self.key, self.at, self.actor


@dataclass(frozen=True)
class Records:
    """The whole log or, from `of`, one dataset's part of it."""

    path: Path
    actor: str
    dataset: str | None = None
    role: Role = Role.ADMINISTRATOR
    backup: Path | None = None  # The file that follows every change

    def of(self, dataset: str) -> "Records":
        return replace(self, dataset=dataset)

    def exist(self) -> bool:
        with self._connected() as db:
            return bool(db.execute(f"select 1 from records where {OWN} limit 1", {"dataset": self.dataset}).fetchall())

    def append(self, kind: str, key: str, body: dict[str, Any], after: int | None = None) -> None:
        """Add a revision. `after` is the revision that the writer last saw (0 for none)."""
        with self._changing(Role.VIEWER if kind in TRACES else Role.AUDITOR) as db:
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
            stamp = kind, key, now(after=last_at), self.actor
            db.execute(INSERT, (*stamp, self.dataset, json.dumps(body)))
        if kind not in TRACES:
            _NOTED.get(set()).add(stamp)

    def add_once(self, kind: str, key: str, body: dict[str, Any]) -> None:
        """Write a record that is never revised, unless it is there already."""
        with suppress(Conflict):
            self.append(kind, key, body, after=0)

    def history(self, kind: str, key: str | None = None) -> list[Record]:
        """Every revision of one record, or of all of a kind, oldest first."""
        return self._select("kind = :kind" + ("" if key is None else " and key = :key"), kind=kind, key=key)

    def everything(self) -> list[Record]:
        return self._select("true")

    def get(self, kind: str, key: str) -> Record | None:
        """The newest revision of one record."""
        return next(reversed(self.history(kind, key)), None)

    def latest(self, kind: str) -> dict[str, Record]:
        """The newest revision of each record of a kind, by key."""
        return {record.key: record for record in self.history(kind)}

    def counts(self) -> dict[str, int]:
        """How many records there are of each kind, however often each was revised."""
        with self._connected() as db:
            sql = f"select kind, count(distinct key) from records where {OWN} group by kind"
            return dict(db.execute(sql, {"dataset": self.dataset}))

    def delete(self, sparing: Sequence[str] = ()) -> None:
        """Remove one dataset's records, but for some kinds."""
        with self._changing(Role.ADMINISTRATOR) as db:
            spared = ", ".join("?" * len(sparing))
            db.execute(f"delete from records where dataset = ? and kind not in ({spared})", [self.dataset, *sparing])

    def clear(self) -> None:
        """Remove every record, to start the demo afresh."""
        with self._changing(Role.ADMINISTRATOR) as db:
            db.execute("delete from records")

    def stamps(self) -> dict[Stamp, str | None]:
        """Every revision in the log, with its dataset."""
        with self._connected() as db:
            return {row[:4]: row[4] for row in db.execute(STAMPS)}

    def changes(self) -> set[Stamp]:
        """Every revision in the log, but for what reading leaves behind."""
        with self._connected() as db:
            return {row[:4] for row in db.execute(f"{STAMPS} where kind not in {TRACES}")}

    def merge(self, records: Sequence[Record]) -> int:
        """Add the revisions that are not here yet, all or none, and count them."""
        with self._changing(Role.ADMINISTRATOR) as db:
            db.execute("begin immediate")
            present = {row[:4] for row in db.execute(STAMPS)}
            new = [record for record in records if record.stamp not in present]
            db.executemany(INSERT, map(_row, new))
        return len(new)

    @property
    def format(self) -> int:
        """0 where nothing has been written."""
        if not Path(self.path).exists():
            return 0
        with self._naming_damage(), safekeeping.connect(self.path) as db:
            return db.execute("pragma user_version").fetchone()[0]

    def copy_to(self, path: Path) -> None:
        with self._connected() as db, safekeeping.connect(path) as copy:
            db.backup(copy)

    def rewrite(self, records: Sequence[Record]) -> None:
        """Replace the whole log, in one step and in today's format. Only a migration may."""
        with self._changing(Role.ADMINISTRATOR) as db:
            for statement in ("begin immediate", "drop table records", *SCHEMA):
                db.execute(statement)
            db.executemany(INSERT, map(_row, records))

    def _select(self, condition: str, **values: str | None) -> list[Record]:
        with self._connected() as db:
            rows = db.execute(NUMBERED.format(f"{condition} and {OWN}"), values | {"dataset": self.dataset}).fetchall()
            return [Record(k, key, n, at, who, owner, json.loads(body)) for k, key, n, at, who, owner, body in rows]

    @contextmanager
    def _changing(self, needed: Role) -> Iterator[sqlite3.Connection]:
        """Every write comes through here, so no feature need know of roles or of the backup."""
        self.role.require(needed)
        with self._connected() as db:
            yield db
        if self.backup:
            try:
                safekeeping.back_up(self.path, self.backup)
            except (OSError, sqlite3.Error) as error:  # The change itself is saved, and the next one catches up.
                log_fault(error)

    @contextmanager
    def _naming_damage(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.DatabaseError, json.JSONDecodeError) as error:
            if safekeeping.is_damage(error):
                raise safekeeping.DamagedLog(self.path, self.backup) from error
            raise

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        has_been_written = self.backup and self.backup.exists()
        with self._naming_damage(), safekeeping.connect(self.path) as db, db:
            (version,) = db.execute("pragma user_version").fetchone()
            require_version("records file", version, FORMAT)
            if version == 0 and has_been_written:  # SQLite takes an emptied file for a new one.
                raise safekeeping.DamagedLog(self.path, self.backup)
            if version == 0:
                db.executescript(";".join(["begin immediate", *SCHEMA, "commit"]))
            db.execute("pragma secure_delete = on")
            yield db


@contextmanager
def noting_changes() -> Iterator[set[Stamp]]:
    """Collects the `changes` that this thread makes meanwhile, to tell them from other people's."""
    before = _NOTED.set(noted := set[Stamp]())
    try:
        yield noted
    finally:
        _NOTED.reset(before)


def now(after: str | None = None) -> str:
    """Later than `after` even on a clock that runs behind, so that the newest revision is never filed among the old."""
    moment = datetime.now(UTC)
    if after:
        moment = max(moment, datetime.fromisoformat(after) + timedelta(microseconds=1))
    return moment.isoformat(timespec="microseconds")


def in_utc(at: str) -> str:
    """A time as the log writes it, so that times sort as text."""
    return datetime.fromisoformat(at).astimezone(UTC).isoformat(timespec="microseconds")


def _row(record: Record) -> tuple[str | None, ...]:
    return *record.stamp, record.dataset, json.dumps(record.body)

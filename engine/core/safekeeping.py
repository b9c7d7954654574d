"""A log's automatic backup: a second file that follows every change, and takes its place when it is damaged."""

import json
import sqlite3
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock

from engine.errors import InputError

ROWS = "select rowid, kind, key, at, actor, dataset, body from records"
COPY_ROW = "insert into records (rowid, kind, key, at, actor, dataset, body) values (?, ?, ?, ?, ?, ?, ?)"
STAMP = "select rowid, kind, key, at from records"


class DamagedLog(InputError):
    """A log cannot be read. The message names its file, and what recovering it would give."""

    def __init__(self, path: Path, backup: Path | None) -> None:
        if backup and (last := _last_change(backup)):
            offer = f"Recovering puts its automatic backup in its place, which is sound and runs up to {last}."
        else:
            offer = "It has no sound automatic backup, so recovering starts it afresh. Then restore one of your own."
        super().__init__(f"The file {path} is damaged or gone. {offer}", "Run `claimscope recover`.")


def connect(path: Path) -> closing[sqlite3.Connection]:
    with suppress(FileExistsError):
        Path(path).touch(mode=0o600, exist_ok=False)  # SQLite itself would let everyone read it.
    return closing(sqlite3.connect(path, timeout=30))


def is_damage(error: Exception) -> bool:
    """As against a full disk, a lock or a read-only folder."""
    if not isinstance(error, sqlite3.DatabaseError):
        return isinstance(error, json.JSONDecodeError)
    name = getattr(error, "sqlite_errorname", "")
    return name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")) or "decode to UTF-8" in str(error)


def is_sound(path: Path) -> bool:
    """Whether it is there, and every record in it can be read."""
    if not (path.exists() and path.stat().st_size):
        return False
    try:
        with connect(path) as db:
            for (body,) in db.execute("select body from records"):
                json.loads(body)
            return db.execute("pragma integrity_check").fetchall() == [("ok",)]
    except (sqlite3.DatabaseError, ValueError) as error:
        if is_damage(error):
            return False
        raise


def back_up(path: Path, backup: Path) -> None:
    """Add the log's new rows to its backup. After a deletion it is copied afresh, so that the backup forgets too."""
    with _turn(backup):
        if _extended(path, backup):
            return
        if not is_sound(path):
            raise DamagedLog(path, backup)
        _copy(path, backup)


def recover(path: Path, backup: Path) -> str | None:
    """Put a damaged log aside and its backup in its place, and say so. None where the log was sound."""
    with _turn(backup):
        if is_sound(path) or not (path.exists() or backup.exists()):
            if backup.exists() and not is_sound(backup):
                _copy(path, backup)
            return None
        last = _last_change(backup)
        for damaged in (path, Path(f"{path}-journal"), *([] if last else [backup])):
            with suppress(FileNotFoundError):
                place = "backup-" if damaged == backup else ""
                damaged.rename(backup.with_name(f"damaged-{datetime.now(UTC):%Y%m%d-%H%M%S}-{place}{damaged.name}"))
        if last:
            _copy(backup, path)
    outcome = f"is back as it stood on {last}" if last else "starts afresh, since it had no sound backup"
    return f"{path} {outcome}. Whatever was left of the damaged file is in {backup.parent}."


def _turn(backup: Path) -> FileLock:
    backup.parent.mkdir(mode=0o700, exist_ok=True)
    return FileLock(backup.with_suffix(".lock"))


def _extended(path: Path, backup: Path) -> bool:
    """False where the backup is absent or damaged, or is no longer how the log begins."""
    if not backup.exists():
        return False
    try:
        with connect(backup) as copy, copy, connect(path) as log:
            log.execute("begin")  # One view of the log, whoever writes meanwhile
            last = copy.execute(f"{STAMP} order by rowid desc limit 1").fetchone()
            if not last or last != log.execute(f"{STAMP} where rowid = ?", last[:1]).fetchone():
                return False
            new = log.execute(f"{ROWS} where rowid > ?", last[:1]).fetchall()
            if _count(copy) + len(new) != _count(log):
                return False
            copy.executemany(COPY_ROW, new)
    except sqlite3.DatabaseError:
        return False
    return True


def _count(db: sqlite3.Connection) -> int:
    return db.execute("select count(*) from records").fetchone()[0]


def _copy(source: Path, target: Path) -> None:
    partial = target.with_name(f".partial-{target.name}")
    partial.unlink(missing_ok=True)
    with connect(source) as db, connect(partial) as copy:
        db.backup(copy)
    partial.replace(target)


def _last_change(backup: Path) -> str | None:
    """None where the backup is of no use."""
    if not is_sound(backup):
        return None
    with connect(backup) as db:
        (at,) = db.execute("select max(at) from records").fetchone()
    return at and f"{datetime.fromisoformat(at):%Y-%m-%d %H:%M} UTC"

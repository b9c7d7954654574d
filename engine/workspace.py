"""The one private folder that holds everything stored, and who is acting in it."""

import getpass
import hashlib
import os
import shutil
import stat
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from filelock import FileLock
from platformdirs import user_data_path

from engine.core.records import Records
from engine.errors import InputError

ABANDONED_AFTER_SECONDS = 24 * 3600


@dataclass(frozen=True)
class Workspace:
    home: Path
    actor: str
    records_file: Path
    is_demo: bool = False

    @classmethod
    def open(cls, home: Path | None = None, actor: str | None = None) -> "Workspace":
        """The workspace in `home`: by default CLAIMSCOPE_HOME, or the user's own data folder."""
        home = Path(home or os.environ.get("CLAIMSCOPE_HOME") or user_data_path("ClaimScope", False))
        home = home.expanduser().resolve()
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        if home.stat().st_mode & stat.S_ISVTX:
            raise InputError(f"{home} is shared by all users. Set CLAIMSCOPE_HOME to a folder of its own.")
        home.chmod(0o700)
        workspace = cls(home, actor or getpass.getuser(), home / "records.sqlite")
        workspace._clear_abandoned_scratch()
        if workspace.is_format_1:
            from engine.migration.folder import migrate

            migrate(workspace)
        return workspace

    def demo(self, visitor: str | None = None) -> "Workspace":
        """Where simulated data lives, apart from real claims and decisions. A visitor's records are theirs alone."""
        if self.is_demo:
            return self
        demo = replace(Workspace.open(self.home / "demo", self.actor), is_demo=True)
        if visitor is None:
            return demo
        # In scratch, so that it is cleared a day after the visitor's last change.
        own = demo.folder(f"scratch/visitor-{hashlib.sha256(visitor.encode()).hexdigest()[:32]}")
        return replace(demo, actor="Visitor", records_file=own / "records.sqlite")

    def folder(self, name: str) -> Path:
        """A folder inside the workspace, such as `datasets` or `cache`."""
        path = self.home / name
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        return path

    @property
    def records(self) -> Records:
        return Records(self.records_file, self.actor)

    @property
    def is_format_1(self) -> bool:
        """Whether release 1.0 wrote this folder, or its migration was cut short."""
        return self.records.format == 1 or any(self.home.glob("datasets/*/dataset.json"))

    @property
    def format_1_copy(self) -> Path:
        """The folder as it was before its migration."""
        return self.home / "format-1"

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A temporary folder on the workspace's own disk: fill it, then rename it or a part into place."""
        path = self.folder("scratch") / uuid.uuid4().hex
        with _holding(path):
            path.mkdir(mode=0o700)
            yield path

    def _clear_abandoned_scratch(self) -> None:
        """A killed process leaves its temporary folders and files behind, and they may hold claims."""
        for path in self.folder("scratch").iterdir():
            lock = path.with_suffix(".lock")
            with suppress(OSError):  # Another process has removed it, or is still using it.
                if path == lock:
                    with _holding(path.with_suffix(""), timeout=0):
                        pass
                elif not lock.exists() and time.time() - path.stat().st_mtime > ABANDONED_AFTER_SECONDS:
                    (shutil.rmtree if path.is_dir() else os.remove)(path)


@contextmanager
def _holding(folder: Path, timeout: float = -1) -> Iterator[None]:
    """Mark a folder as in use, then remove it. The system frees the lock of a process that is killed."""
    lock = FileLock(folder.with_suffix(".lock"), timeout=timeout)
    lock.acquire()
    try:
        yield
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        lock.release()
        with suppress(OSError):
            folder.with_suffix(".lock").unlink()

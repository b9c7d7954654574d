"""The one private folder that holds everything stored, and who is acting in it."""

import getpass
import hashlib
import os
import re
import stat
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from platformdirs import user_data_path

from engine.core import safekeeping, scratch
from engine.core.permissions import Role
from engine.core.records import Records
from engine.errors import InputError

FORMAT_1_ID = re.compile(r"[0-9a-f]{24}")
OWN_FAMILIES = "families.csv"  # Where in the folder users may keep code families of their own


@dataclass(frozen=True)
class Workspace:
    """The user may keep files of their own in the folder. What we put there is private, and the rest is left alone."""

    home: Path
    actor: str
    records_file: Path
    is_demo: bool = False
    role: Role = Role.ADMINISTRATOR

    @classmethod
    def open(cls, home: Path | None = None, actor: str | None = None, role: Role = Role.ADMINISTRATOR) -> "Workspace":
        """The workspace in `home`: by default CLAIMSCOPE_HOME, or the user's own data folder."""
        workspace = cls.at(home, actor)
        with suppress(safekeeping.DamagedLog):  # It still opens, to be recovered. Whoever reads a record is told.
            if workspace.is_format_1:
                from engine.migration.folder import migrate

                migrate(workspace)
        return replace(workspace, role=role)

    @classmethod
    def at(cls, home: Path | None = None, actor: str | None = None) -> "Workspace":
        """`open` for those who read no dataset: a folder of an older format is left as it is."""
        home = Path(home or os.environ.get("CLAIMSCOPE_HOME") or user_data_path("ClaimScope", False))
        home = home.expanduser().resolve()
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        if home.stat().st_mode & stat.S_ISVTX:
            raise InputError(f"{home} is shared by all users. Set CLAIMSCOPE_HOME to a folder of its own.")
        scratch.clear_abandoned(home / "scratch")
        return cls(home, actor or getpass.getuser(), home / "records.sqlite")

    def demo(self, visitor: str | None = None) -> "Workspace":
        """Where simulated data lives, apart from real claims and decisions. Anyone may do anything with it.

        A visitor's records are theirs alone.
        """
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
        path = self.home
        for part in Path(name).parts:
            (path := path / part).mkdir(mode=0o700, exist_ok=True)
        return path

    @property
    def is_read_only(self) -> bool:
        return not os.access(self.home, os.W_OK)

    @property
    def records(self) -> Records:
        return self.log(self.records_file)

    def log(self, path: Path) -> Records:
        """The records in a file of this workspace, as this person may use them. The demo's need no backup."""
        return Records(path, self.actor, role=self.role, backup=None if self.is_demo else self._backup_of(path))

    def recover(self) -> list[str]:
        """Replace each damaged log, the demo's too, by its automatic backup. Gives a sentence for each."""
        self.role.require(Role.ADMINISTRATOR)
        places = [self, self.demo()] if (self.home / "demo" / "datasets").exists() else [self]
        logs = [(place, log) for place in places for log in (place.records_file, place.catalog_file)]
        return [done for place, log in logs if (done := safekeeping.recover(log, place._backup_of(log)))]

    @property
    def catalog_file(self) -> Path:
        return self.folder("datasets") / "catalog.sqlite"

    @property
    def is_format_1(self) -> bool:
        """Whether release 1.0 wrote this folder, or its migration was cut short."""
        return self.records.format == 1 or bool(self.format_1_datasets)

    @property
    def format_1_datasets(self) -> list[Path]:
        folders = [path.parent for path in self.home.glob("datasets/*/dataset.json")]
        return [folder for folder in folders if FORMAT_1_ID.fullmatch(folder.name)]

    @property
    def format_1_copy(self) -> Path:
        """The folder as it was before its migration."""
        return self.home / "format-1"

    def scratch(self) -> AbstractContextManager[Path]:
        """A temporary folder on the workspace's own disk: fill it, then rename it or a part into place."""
        return scratch.temporary(self.folder("scratch"))

    def _backup_of(self, log: Path) -> Path:
        return self.home / "backups" / log.name

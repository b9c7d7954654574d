"""Who is signed in to a team's server. Streamlit's identity cookie lasts 30 days and cannot be revoked; these can."""

import hashlib
import os
import secrets
import shutil
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Session:
    """An empty file in its person's folder, last touched when they last did something. So it outlasts a restart."""

    file: Path
    idle_seconds: float

    @property
    def is_live(self) -> bool:
        with suppress(FileNotFoundError):
            return time.time() - self.file.stat().st_mtime < self.idle_seconds
        return False

    @property
    def has_expired(self) -> bool:
        """As against signed out, or never begun."""
        return self.file.exists() and not self.is_live

    def note_activity(self) -> None:
        if self.is_live:
            with suppress(FileNotFoundError):
                os.utime(self.file)


@dataclass(frozen=True)
class Sessions:
    folder: Path
    idle_seconds: float

    def begin(self, email: str) -> str:
        """The token for the browser to keep. Only its digest is stored."""
        own = self._folder_of(email)
        own.mkdir(mode=0o700, parents=True, exist_ok=True)
        for file in own.iterdir():
            if Session(file, self.idle_seconds).has_expired:
                file.unlink(missing_ok=True)
        token = secrets.token_hex(32)
        self.find(email, token).file.touch(mode=0o600)
        return token

    def find(self, email: str, token: str) -> Session:
        return Session(self._folder_of(email) / _digest(token), self.idle_seconds)

    def end_all(self, email: str) -> None:
        """In every tab, browser and machine."""
        shutil.rmtree(self._folder_of(email), ignore_errors=True)

    def _folder_of(self, email: str) -> Path:
        return self.folder / _digest(email)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]

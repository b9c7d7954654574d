"""Opaque names for what an address must not hold, such as a patient's id. The values stay in the storage folder."""

import hmac
import re
import secrets
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from filelock import FileLock

from engine.core.cache import Owner
from engine.core.choices import choices_folder
from engine.core.stored import Damaged, parse, to_json

Shape = TypeVar("Shape")

LENGTH, KEY_BYTES = 20, 32


def token_for(dataset: Owner, value: object) -> str:
    """The same for the same value. It is keyed by a secret, so that trying every id does not give the value away."""
    folder, content = _folder(dataset), to_json(value)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        token = hmac.new(_key(folder), content, "sha256").hexdigest()[:LENGTH]
        if not (path := folder / f"{token}.json").exists() or path.read_bytes() != content:
            path.write_bytes(content)
    return token


def is_token(text: str) -> bool:
    return bool(re.fullmatch(f"[0-9a-f]{{{LENGTH}}}", text))


def value_behind(dataset: Owner, token: str, shape: type[Shape]) -> Shape | None:
    """None for a token that this dataset did not give for a `shape`."""
    if is_token(token):
        with suppress(FileNotFoundError, Damaged):
            return parse((_folder(dataset) / f"{token}.json").read_bytes(), shape, "A link")
    return None


def _key(folder: Path) -> bytes:
    if not (path := folder / "key").exists() or path.stat().st_size != KEY_BYTES:
        path.write_bytes(secrets.token_bytes(KEY_BYTES))
    return path.read_bytes()


def _folder(dataset: Owner) -> Path:
    """Among the choices, which a viewer may write and which go when the dataset does."""
    return choices_folder(dataset) / "tokens"

"""What one person last chose on a dataset's pages. It is not casework, so it is overwritten and never logged."""

import hashlib
import shutil
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from engine.core.cache import Owner
from engine.core.stored import Damaged, parse, to_json

Shape = TypeVar("Shape")


def save_choice(dataset: Owner, name: str, value: object) -> None:
    path = _path(dataset, name)
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with dataset.workspace.scratch() as folder:
        (folder / path.name).write_bytes(to_json(value))
        (folder / path.name).replace(path)


def load_choice(dataset: Owner, name: str, shape: type[Shape]) -> Shape | None:
    """None where nothing was chosen, or where what was stored is no longer a `shape`."""
    with suppress(FileNotFoundError, Damaged):
        return parse(_path(dataset, name).read_bytes(), shape, "A remembered choice")
    return None


def forget_choices(dataset: Owner) -> None:
    """Everyone's, when the dataset is deleted."""
    shutil.rmtree(choices_folder(dataset), ignore_errors=True)


def choices_folder(dataset: Owner) -> Path:
    """Beside the records, since the public demo's visitors share a dataset and a name but not those."""
    return dataset.workspace.records_file.parent / "choices" / dataset.id


def _path(dataset: Owner, name: str) -> Path:
    digest = hashlib.sha256(to_json([dataset.workspace.actor, name])).hexdigest()
    return choices_folder(dataset) / f"{digest[:32]}.json"

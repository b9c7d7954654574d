"""Files in, a version of a dataset out."""

from engine.data import views
from engine.data.catalog import stored_datasets
from engine.data.changes import add_files, correct, remove_file, rename
from engine.data.dataset import Dataset
from engine.data.deletion import delete_dataset
from engine.data.frames import read_column, read_table
from engine.data.roles import ROLES
from engine.data.store import load_dataset, open_dataset, previous_version

__all__ = [
    "ROLES",
    "Dataset",
    "add_files",
    "correct",
    "delete_dataset",
    "load_dataset",
    "open_dataset",
    "previous_version",
    "read_column",
    "read_table",
    "remove_file",
    "rename",
    "stored_datasets",
    "views",
]

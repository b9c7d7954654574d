"""Frozen results to a folder and back: JSON for values, Parquet for tables, .npy for arrays, and no pickles."""

import importlib
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from datetime import date, datetime
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from engine.core.table import Table


def encode(value: Any, store: Callable[[Any], Any]) -> Any:
    """`value` as JSON. Each table and array in it is replaced by what `store` returns for it."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, Table | pd.DataFrame | np.ndarray):
        return store(value)
    if isinstance(value, list):
        return [encode(item, store) for item in value]
    if isinstance(value, tuple):
        return {"tuple": encode(list(value), store)}
    if isinstance(value, frozenset):
        return {"set": encode(sorted(value), store)}
    if isinstance(value, dict):
        return {"dict": [encode(list(pair), store) for pair in value.items()]}
    if isinstance(value, date):
        return {"datetime" if isinstance(value, datetime) else "date": value.isoformat()}
    if is_dataclass(value):
        content = {field.name: encode(getattr(value, field.name), store) for field in fields(value)}
        return {"dataclass": [type(value).__module__, type(value).__name__, content]}
    raise TypeError(f"A {type(value).__name__} cannot be stored")


def write(value: Any, folder: Path) -> Any:
    """Write the tables and arrays of `value` into `folder`, and return the JSON that refers to them."""
    numbers = count()

    def store(part: Table | pd.DataFrame | np.ndarray) -> Any:
        if isinstance(part, np.ndarray) and part.dtype == object:
            return {"objects": encode(part.tolist(), store)}
        if isinstance(part, np.ndarray) and part.size <= 256 and part.dtype.kind in "bif":
            return {"numbers": [part.ravel().tolist(), part.dtype.str, list(part.shape)]}
        path = folder / f"{next(numbers)}.{'npy' if isinstance(part, np.ndarray) else 'parquet'}"
        if isinstance(part, np.ndarray):
            np.save(path, part, allow_pickle=False)
            return {"array": path.name}
        if isinstance(part, pd.DataFrame):
            part.to_parquet(path)
            return {"frame": path.name}
        part.save(path)
        return {"table": path.name}

    return encode(value, store)


def read(node: Any, folder: Path) -> Any:
    """The value that `write` was given. A `Table` stays on disk."""
    match node:
        case list():
            return [read(item, folder) for item in node]
        case {"tuple": items}:
            return tuple(read(items, folder))
        case {"set": items}:
            return frozenset(read(items, folder))
        case {"dict": pairs}:
            return dict(read(pairs, folder))
        case {"date": text}:
            return date.fromisoformat(text)
        case {"datetime": text}:
            return datetime.fromisoformat(text)
        case {"objects": items}:
            return np.array(read(items, folder), dtype=object)
        case {"numbers": [values, dtype, shape]}:
            return np.array(values, dtype=dtype).reshape(shape)
        case {"array": name}:
            return np.load(folder / name, allow_pickle=False)
        case {"frame": name}:
            return pd.read_parquet(folder / name)
        case {"table": name}:
            return Table(folder / name)
        case {"dataclass": [module, name, content]}:
            return _result_class(module, name)(**{key: read(part, folder) for key, part in content.items()})
    return node


def _result_class(module: str, name: str) -> type:
    """Only the engine's own dataclasses are ever built from what a file says."""
    found = getattr(importlib.import_module(module), name) if module.startswith("engine.") else None
    if not (isinstance(found, type) and is_dataclass(found)):
        raise TypeError(f"{module}.{name} is not a result")
    return found

"""Stored JSON back into the dataclasses that wrote it, with every field's type checked."""

import base64
import io
import json
from typing import Any, TypeVar

import msgspec
import pandas as pd
import pyarrow as pa

from engine.errors import InputError

Shape = TypeVar("Shape")


class Damaged(InputError):
    """Something stored is absent or not whole."""


def to_json(value: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value), indent=1)


def to_builtins(value: object) -> dict:
    """A dataclass as the body of a record."""
    return msgspec.to_builtins(value)


def parse(content: bytes | str | dict, shape: type[Shape], what: str) -> Shape:
    """JSON, or a record's body, as `shape`. `what` names it in the refusal, as in "This design"."""
    try:
        if isinstance(content, dict):
            return msgspec.convert(content, shape)
        return msgspec.json.decode(content, type=shape)
    except (msgspec.MsgspecError, UnicodeError, RecursionError):
        raise _damaged(what) from None


def document(content: bytes | str, what: str) -> dict[str, Any]:
    """A JSON file that has been in users' hands, in whichever Unicode form an editor saved it."""
    try:
        if isinstance(body := json.loads(content), dict):
            return body
    except (ValueError, RecursionError):
        pass
    raise _damaged(what)


def table_to_text(table: pd.DataFrame) -> str:
    """A table inside a record: Parquet, in base 64."""
    return base64.b64encode(table.to_parquet(index=False, compression="zstd")).decode()


def table_from_text(text: str, what: str) -> pd.DataFrame:
    try:
        return pd.read_parquet(io.BytesIO(base64.b64decode(text)))
    except (ValueError, OSError, pa.ArrowException):
        raise _damaged(what) from None


def _damaged(what: str) -> Damaged:
    return Damaged(f"{what} is damaged, cut off, or not ClaimScope's.")

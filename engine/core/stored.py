"""Stored JSON back into the dataclasses that wrote it, with every field's type checked."""

import json
from typing import Any, TypeVar

import msgspec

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


def _damaged(what: str) -> Damaged:
    return Damaged(f"{what} is damaged, cut off, or not ClaimScope's.")

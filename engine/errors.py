"""What can go wrong, in words that a user can act on."""

import errno
import sqlite3


class InputError(ValueError):
    """The user's file or choice cannot be used. The message names the cause and holds no beneficiary id.

    Pages show the message too, so it names no option. What to type goes in `command_line`, which only commands print.
    """

    def __init__(self, message: str, command_line: str = "") -> None:
        super().__init__(message)
        self.command_line = command_line


class Cancelled(Exception):
    """The user stopped a computation."""


def explain(error: BaseException) -> str:
    """One message for any failure. An unforeseen error's own text may quote data, so it is left out."""
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, Cancelled):
        return "Stopped before it finished."
    if getattr(error, "errno", None) == errno.ENOSPC or "no space left" in str(error).lower():
        return "The disk is full. Free some space and try again; nothing stored was changed."
    if isinstance(error, MemoryError) or "out of memory" in str(error).lower():
        return "This machine ran out of memory. Close other programs, or open a part of the data."
    if getattr(error, "sqlite_errorname", "").startswith("SQLITE_READONLY"):
        return "The storage folder is read-only, so nothing can be saved. Make it writable, or work on a copy."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if error.filename else error.strerror
    if isinstance(error, sqlite3.DatabaseError):
        return f"The stored records could not be used: {error}."
    return f"ClaimScope hit a fault of its own ({type(error).__name__}). Nothing stored was changed."


def require_version(what: str, found: object, supported: int) -> None:
    """Refuse a stored format that this release cannot be sure to read whole."""
    if not isinstance(found, int):
        raise InputError(f"This is not a ClaimScope {what}: it has no format version.")
    if found > supported:
        raise InputError(
            f"This {what} was written by a newer ClaimScope (format {found}; this release reads "
            f"up to {supported}). Upgrade ClaimScope to open it."
        )

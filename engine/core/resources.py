"""The program's own files."""

import hashlib
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]


def resource(name: str) -> Path:
    """The path of `app.py`, `pages`, `stan` or `.streamlit`: beside the package in a clone, inside it in a wheel."""
    bundled = PACKAGE / "bundled"
    return (bundled if bundled.is_dir() else PACKAGE.parent) / name


@cache
def code_version() -> str:
    """Changes with any line of the engine, so that no cached result outlives the code that made it."""
    sources = sorted([*PACKAGE.rglob("*.py"), *resource("stan").glob("*.stan")])
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:12]

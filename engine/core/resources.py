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
def code_version(package: str = "") -> str:
    """Changes with any line of the engine, or of one package of it, so that no result outlives its code."""
    sources = [path for path in (PACKAGE / package).rglob("*") if path.suffix in (".py", ".csv")]
    if not package:
        sources += resource("stan").glob("*.stan")
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(sources))).hexdigest()[:12]

"""Checksums of what can be rebuilt. A damaged Parquet file may give wrong figures and no error, so none is trusted."""

import json
import zlib
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

SEAL = ".claimscope-seal"
BLOCK_BYTES = 1 << 20
ALWAYS_HASHED_BYTES = 50_000_000  # A larger file of the user's is known again by its stamp.


def seal(folder: Path) -> None:
    """Note what each file in the folder holds now."""
    files = [path for path in folder.iterdir() if path.is_file() and not path.name.startswith(".")]
    (folder / SEAL).write_text(json.dumps({path.name: checksum(path) for path in files}), encoding="utf-8")


def is_intact(folder: Path) -> bool:
    """Whether the folder was sealed, and each file of that time is as it was."""
    with suppress(OSError, ValueError, AttributeError):
        return all(checksum(folder / name) == expected for name, expected in sealed(folder).items())
    return False


def sealed(folder: Path) -> dict[str, int]:
    """The checksum of each file when the folder was sealed, by its name."""
    return json.loads((folder / SEAL).read_bytes())


def stamp_of(path: Path) -> list[object]:
    """Tells, without reading it, that a file has not changed."""
    status = path.stat()
    return [str(path.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def checksum(path: Path) -> int:
    """A process reads a file once, and again whenever it has been written to."""
    status = path.stat()
    return _checksum(path, status.st_size, status.st_mtime_ns, status.st_ino)


@lru_cache(maxsize=4096)
def _checksum(path: Path, *state: int) -> int:
    total = 0
    with path.open("rb") as file:
        while block := file.read(BLOCK_BYTES):
            total = zlib.crc32(block, total)
    return total

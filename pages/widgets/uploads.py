"""An uploaded file as a path, for the readers that take one."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from streamlit.runtime.uploaded_file_manager import UploadedFile

from engine.workspace import Workspace


@contextmanager
def uploaded_path(workspace: Workspace, upload: UploadedFile) -> Iterator[Path]:
    """The browser chooses the name, so only its harmless characters are kept."""
    with workspace.scratch() as folder:
        path = folder / (re.sub(r"[^\w. -]+", "-", upload.name)[-100:].strip(". ") or "upload")
        path.write_bytes(upload.getvalue())
        yield path

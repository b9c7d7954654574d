"""An uploaded file as a path, for the readers that take one."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from streamlit.runtime.uploaded_file_manager import UploadedFile

from engine.workspace import Workspace


@contextmanager
def uploaded_path(workspace: Workspace, upload: UploadedFile) -> Iterator[Path]:
    """The browser chooses the name, so what a path cannot hold is taken out of it."""
    with workspace.scratch() as folder:
        path = folder / (re.sub(r'[\\/:*?"<>|\0-\x1f]', "-", upload.name)[-100:].strip(". ") or "upload")
        path.write_bytes(upload.getvalue())
        yield path

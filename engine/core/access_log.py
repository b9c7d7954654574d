"""Who opened, exported or ran what. It names datasets, pages, providers and files, and never a beneficiary."""

from typing import TYPE_CHECKING

from engine.core.records import ACCESS
from engine.workspace import Workspace

if TYPE_CHECKING:
    import pandas as pd

COLUMNS = ["at", "who", "action", "what", "dataset"]


def log_access(workspace: Workspace, action: str, what: str, dataset: str) -> None:
    workspace.records.append(ACCESS, workspace.actor, {"action": action, "what": what, "dataset": dataset})


def access_log(workspace: Workspace) -> "pd.DataFrame":
    import pandas as pd  # Every command writes to the log, and not all need pandas.

    if workspace.is_read_only and not workspace.records_file.exists():
        return pd.DataFrame(columns=COLUMNS)
    entries = [{"at": record.at, "who": record.actor, **record.body} for record in workspace.records.history(ACCESS)]
    return pd.DataFrame(entries, columns=COLUMNS)

"""Who opened or exported what. It names datasets, pages, providers and files, and never a beneficiary."""

import pandas as pd

from engine.workspace import Workspace

KIND = "access"
COLUMNS = ["at", "who", "action", "what", "dataset"]


def log_access(workspace: Workspace, action: str, what: str, dataset: str) -> None:
    workspace.records.append(KIND, workspace.actor, {"action": action, "what": what, "dataset": dataset})


def access_log(workspace: Workspace) -> pd.DataFrame:
    entries = [{"at": record.at, "who": record.actor, **record.body} for record in workspace.records.history(KIND)]
    return pd.DataFrame(entries, columns=COLUMNS)

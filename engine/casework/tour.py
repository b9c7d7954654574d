"""The demo's story: its exclusion list, and what became of everything planted in it."""

import pandas as pd

from engine.checks.lists.exclusion_list import IN_USE, store_list, use_list
from engine.core.table import Table
from engine.data import Dataset
from engine.data.demo import demo_simulation
from engine.workspace import Workspace


def has_tour(dataset: Dataset) -> bool:
    """The paper's example is a demo too, but holds no claims."""
    return dataset.workspace.is_demo and dataset.has("paid")


def load_exclusions(workspace: Workspace) -> None:
    """Only at first, or after a reset: a visitor who removes the list does not get it back."""
    if not workspace.records.history(IN_USE):
        with workspace.scratch() as folder:
            demo_simulation().exclusions.to_csv(path := folder / "exclusions.csv", index=False)
            use_list(workspace, store_list(workspace, path), "The demo's fictional list")


def planted(leads: Table) -> pd.DataFrame:
    """Each planted provider, honest look-alikes too, with its place in the queue if it has one."""
    return leads.query(
        """
        select planted.*, rank, at_risk from planted left join t using (provider_id)
        order by rank nulls last, provider_id""",
        planted=demo_simulation().planted,
    )

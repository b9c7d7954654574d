"""All that is particular to the demo. Pages call it, and nothing else in the engine asks whether data is fictional."""

import pandas as pd
from filelock import FileLock

from engine.coclustering.settings import PAPER, Settings
from engine.core.choices import forget_choices
from engine.core.resources import code_version
from engine.core.table import Table
from engine.data import Dataset
from engine.data.demo import demo_dataset, demo_simulation
from engine.demo.cases import open_cases
from engine.exclusions import lists
from engine.workspace import Workspace

LIST_NAME = "The demo's fictional list"
LIST_LOADED, CASES_OPENED = "demo list loaded", "demo cases opened"


def store(workspace: Workspace) -> Workspace:
    """The demo's own workspace, with its exclusion list. A visitor who removes the list does not get it back."""
    demo = workspace.demo()
    simulator = code_version("data/simulator")  # Another release's list names the providers that it planted.
    if not demo.records.get(LIST_LOADED, simulator):
        with demo.scratch() as folder:
            demo_simulation().exclusions.to_csv(path := folder / "exclusions.csv", index=False)
            earlier = [kept for kept in lists.in_use(demo) if kept.name == LIST_NAME]
            lists.use(demo, lists.keep(demo, path, name=LIST_NAME), replacing=earlier)
        demo.records.add_once(LIST_LOADED, simulator, {})
    return demo


def opened(workspace: Workspace) -> Dataset:
    """The demo's claims, with its cases under way."""
    dataset = demo_dataset(store(workspace))
    _with_cases(dataset)
    return dataset


def reset(dataset: Dataset) -> None:
    """Forget what was done in the demo, and start with its exclusion list and its cases again."""
    dataset.workspace.demo().records.clear()
    forget_choices(dataset)
    store(dataset.workspace)
    _with_cases(dataset)


def _with_cases(dataset: Dataset) -> None:
    with FileLock(dataset.workspace.folder("locks") / "demo cases.lock"):
        if not dataset.records.get(CASES_OPENED, dataset.id):
            open_cases(dataset)
            dataset.records.add_once(CASES_OPENED, dataset.id, {})


def has_tour(dataset: Dataset) -> bool:
    """The paper's example is a demo too, but holds no claims."""
    return dataset.workspace.is_demo and dataset.has("paid")


def cocluster_settings(dataset: Dataset) -> Settings:
    """The paper's example opens with the paper's settings."""
    return PAPER if dataset.workspace.is_demo and not has_tour(dataset) else Settings()


def planted(leads: Table) -> pd.DataFrame:
    """Each planted provider, honest look-alikes too, with its place in the queue if it has one."""
    return leads.query(
        """
        select planted.*, rank, at_risk from planted left join t using (provider_id)
        order by rank nulls last, provider_id""",
        planted=demo_simulation().planted,
    )


def planted_outliers(dataset: Dataset) -> dict[str, pd.DataFrame]:
    """Known cases to score the outlier methods on, by the words that offer them."""
    if not has_tour(dataset):
        return {}
    schemes = demo_simulation().planted.query("scheme in ('price', 'volume', 'upcoding')")
    return {"The price, volume and upcoding schemes planted in the demo": schemes[["provider_id"]].drop_duplicates()}

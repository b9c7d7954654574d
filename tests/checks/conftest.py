import pytest

from engine.data import open_dataset
from engine.workspace import Workspace
from tests.checks.market import honest, with_look_alikes, with_schemes


@pytest.fixture(scope="session")
def market_lines():
    return with_schemes(with_look_alikes(honest())).frame()


@pytest.fixture(scope="session")
def market(market_lines, tmp_path_factory):
    """Shared between tests, so that each check runs on it once: record nothing in it."""
    folder = tmp_path_factory.mktemp("market")
    market_lines.to_csv(folder / "market.csv", index=False)
    return open_dataset(Workspace.open(folder / "home"), [folder / "market.csv"])


@pytest.fixture
def opened(workspace, tmp_path):
    """A table as a dataset."""

    def open_(lines, name="lines.csv"):
        lines.to_csv(tmp_path / name, index=False)
        return open_dataset(workspace, [tmp_path / name])

    return open_

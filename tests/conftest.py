import os
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import settings

from engine.cli import main
from engine.data import open_dataset
from engine.workspace import Workspace

ROOT = Path(__file__).parents[1]
LINE = {"provider_id": "P1", "beneficiary_id": "B1", "service_date": "2023-03-10", "code": "99213", "paid": 100.0}

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=25)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    """Every test has a storage folder of its own, so none can touch a real one."""
    monkeypatch.setenv("CLAIMSCOPE_HOME", str(tmp_path / "home"))
    return Workspace.open()


@pytest.fixture
def no_floor(workspace):
    """An office that makes a lead of any sum, for tests whose files are tiny."""
    from engine.casework.office import Office

    Office.open(workspace).save_floor(0)


@pytest.fixture(scope="session")
def shared():
    """The folder of public files and reference values that sits beside the checkout."""
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        pytest.skip("The public files in ../shared are absent")
    return folder


@pytest.fixture(scope="session")
def demo_home(tmp_path_factory):
    """One storage folder for the demo, so that each of its fits runs once in a test session."""
    base = tmp_path_factory.getbasetemp()
    return (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "demo-home"


@pytest.fixture
def demo(demo_home, tmp_path):
    """The demo dataset. Its cache is shared between tests; its records are this test's own."""
    from engine.data.demo import demo_dataset
    from engine.demo import store

    own_records = replace(Workspace.open(demo_home).demo(), records_file=tmp_path / "demo-records.sqlite")
    return demo_dataset(store(own_records))


@pytest.fixture
def claims(workspace, tmp_path):
    """A dataset of one claim for each dictionary, which says how it differs from `LINE`."""

    def make(*changes, name="claims.csv", without=()):
        rows = [{"claim_id": f"C{number}", **LINE, **change} for number, change in enumerate(changes, 1)]
        pd.DataFrame(rows).drop(columns=list(without)).to_csv(tmp_path / name, index=False)
        return open_dataset(workspace, [tmp_path / name])

    return make


@dataclass
class Outcome:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Run a command in this process: `cli("inspect", path)`."""

    def run(*arguments):
        with pytest.raises(SystemExit) as exit_:
            main([str(argument) for argument in arguments])
        return Outcome(exit_.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture
def page(monkeypatch):
    """Run a page on a dataset with AppTest, waiting for its fits: `page("provider", demo, provider="P1")`."""
    from streamlit.runtime.pages_manager import PagesManager
    from streamlit.testing.v1 import AppTest

    from pages.server import policy
    from pages.widgets import session, waiting

    monkeypatch.setattr(PagesManager, "is_pages_directory_enabled", False)  # As under st.App.
    monkeypatch.setattr(policy, "mode", lambda: "laptop")
    monkeypatch.setattr(waiting, "PATIENCE_SECONDS", 300)

    def run(name, dataset=None, **query):
        app = AppTest.from_file(str(ROOT / "app.py"), default_timeout=300)
        if dataset:
            monkeypatch.setattr(session.Workspace, "open", lambda *_, **__: dataset.workspace)
            query = {"dataset": session.link_to(dataset), **query}
        app.switch_page(f"pages/{name}.py")
        app.query_params.update(query)
        app.run()
        assert not app.exception, app.exception[0].message + "\n" + "\n".join(app.exception[0].stack_trace)
        return app

    return run

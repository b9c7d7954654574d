import pandas as pd
import pytest

from engine.checks.exclusion import Exclusion
from engine.core.runner import Runner
from engine.exclusions import lists
from engine.exclusions.matching import ExclusionSettings

OIG_ROW = {
    **dict.fromkeys(["LASTNAME", "FIRSTNAME", "MIDNAME", "BUSNAME", "DOB", "ADDRESS", "CITY", "WVRSTATE"], ""),
    **{"NPI": "0000000000", "STATE": "ME", "EXCLDATE": "20230310", "REINDATE": "00000000", "WAIVERDATE": "00000000"},
}


@pytest.fixture
def oig(workspace, tmp_path):
    """A list in OIG's layout, with an entry for each dictionary, which says how it differs from `OIG_ROW`."""

    def keep(*entries, name="oig.csv"):
        pd.DataFrame([{**OIG_ROW, **entry} for entry in entries]).to_csv(tmp_path / name, index=False)
        return lists.keep(workspace, tmp_path / name)

    return keep


@pytest.fixture
def typed(workspace, tmp_path):
    """A list in any layout, from its lines."""

    def keep(*lines, name="state.csv", answers=None):
        (tmp_path / name).write_text("\n".join(lines) + "\n", encoding="utf-8")
        return lists.keep(workspace, tmp_path / name, answers)

    return keep


@pytest.fixture
def findings():
    def find(dataset, *kept):
        check = Exclusion(ExclusionSettings.current(dataset, kept or None))
        return check.find(dataset, Runner()).findings.frame().set_index("id")

    return find

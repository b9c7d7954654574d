"""The three examples of docs/architecture.md, each saved as one new file in a copy of the engine, really work."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parents[1]
EXAMPLE = re.compile(r"`(engine/[\w/]+\.py)`[^`]*```python\n(.*?)```", re.DOTALL)
CLAIMS = 600


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """With claims in Acme's layout. Only the last, of $900, is dated before its patient's birth."""
    folder = tmp_path_factory.mktemp("extended")
    shutil.copytree(ROOT / "engine", folder / "engine")
    examples = EXAMPLE.findall((ROOT / "docs/architecture.md").read_text("utf-8"))
    assert len(examples) == 3
    for name, code in examples:
        assert not (folder / name).exists()
        (folder / name).write_text(code, "utf-8")
    claims = {
        "ACME_PRV": "P1",
        "ACME_AMT": [round(1.01**number, 2) for number in range(CLAIMS - 1)] + [900],
        "claim_id": [f"C{number}" for number in range(CLAIMS)],
        "patient_id": [f"B{number}" for number in range(CLAIMS)],
        "service_date": "2023-03-10",
        "birth_date": ["1950-01-01"] * (CLAIMS - 1) + ["2023-04-01"],
    }
    pd.DataFrame(claims).to_csv(folder / "acme.csv", index=False)
    return folder


def run(folder, command):
    program = [sys.executable, "-c", "from engine.cli import main; main()"]
    subprocess.run([*program, *command.split()], cwd=folder, env=os.environ | {"PYTHONPATH": str(folder)}, check=True)


def test_the_added_check_makes_a_lead_from_a_file_in_the_added_layout(folder):
    run(folder, "leads acme.csv --out leads")
    leads = pd.read_csv(folder / "leads/leads.csv")
    assert leads[["provider_id", "kinds", "at_risk"]].to_numpy().tolist() == [["P1", "before_birth", 900]]


def test_the_added_design_draws_as_many_from_each_stratum(folder):
    run(folder, "draw acme.csv --provider P1 --size 60 --seed 1 --sample-design equal_strata --out draw")
    assert pd.read_csv(folder / "draw/sample.csv")["stratum"].value_counts().tolist() == [20, 20, 20]

import numpy as np
import pandas as pd
import pytest

from engine.data import open_dataset
from engine.workspace import Workspace

AWKWARD = "x'); drop table t; --"


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    """Claims in two files, with blanks, columns of their own and a roster; and the same lines as pandas sees them."""
    folder, rng, size = tmp_path_factory.mktemp("mixed"), np.random.default_rng(7), 600

    def pick(*values):
        return pd.Series(rng.choice(np.array(values, object), size), dtype="str")

    lines = pd.DataFrame(
        {
            "claim_id": [f"C{number}" for number in range(size)],
            "provider_id": pick(*(f"P{number}" for number in range(9)), None),
            "beneficiary_id": pick(*(f"B{number}" for number in range(1, 150)), None),
            "service_date": pd.Timestamp("2022-11-01") + pd.to_timedelta(rng.integers(0, 200, size), "D"),
            "code": pick("99213", "99214", "99215", "J1100", "00731", None),
            "modifier": pick("25", "59", "25 59", None),
            "services": rng.integers(1, 5, size),
            "paid": rng.integers(0, 30_000, size) / 100,
            'Plan "kind"': pick("Gold", "gold", "100%", AWKWARD, None),
            "Copay": rng.choice([0, 5, 12.5, np.nan], size),
            "Reviewed": pd.Timestamp("2023-01-01") + pd.to_timedelta(rng.integers(0, 40, size), "D"),
        }
    )
    written = lines.assign(Reviewed=lines.Reviewed.dt.strftime("%m/%d/%Y"))
    written[:250].to_csv(folder / "first.csv", index=False)
    written[250:].to_csv(folder / "second.csv", index=False)
    roster = pd.DataFrame({"provider_id": [f"P{number}" for number in range(8)], "Region": list("NNSSEEWW")})
    roster.to_csv(folder / "roster.csv", index=False)
    files = [folder / "first.csv", folder / "second.csv"]
    dataset = open_dataset(Workspace.open(folder / "home"), files, {}, [folder / "roster.csv"])
    own = {header: f"file:{header}" for header in ('Plan "kind"', "Copay", "Reviewed")}
    lines = lines.merge(roster, how="left").rename(columns=own | {"Region": "provider_id:Region"})
    days = lines.service_date.dt
    return dataset, lines.assign(month=days.to_period("M").dt.start_time, year=days.year, weekday=days.day_name())

"""Every figure in a reason, worked again from the rows."""

import re

import numpy as np
import pandas as pd
import pytest

from benchmarks.billing_worlds import as_services
from engine.core.runner import Runner
from engine.core.table import Table
from engine.outliers.findings import comparisons
from engine.outliers.result import OutlierSettings
from engine.outliers.scoring import score

# By measure: what a cheat multiplies, and the figure that its reason should then give
SCHEMES = {
    "volume": (["services", "paid"], lambda rows: rows["services"] / rows["beneficiaries"]),
    "price": (["paid"], lambda rows: rows["paid"] / rows["services"]),
    "total": (["beneficiaries", "services", "paid"], lambda rows: rows["paid"]),
}


def billing(rng, providers=120):
    patients = rng.integers(40, 200, providers).astype(float)
    services = np.round(patients * rng.lognormal(1, 0.2, providers))
    paid = services * rng.lognormal(4, 0.05, providers)
    ids = [f"P{number}" for number in range(providers)]
    columns = {"beneficiaries": patients, "services": services, "paid": paid}
    return pd.DataFrame({"provider_id": ids, "specialty": "Cardiology", "code": "X1", **columns})


def said(reason, pattern):
    """The figure that stands at # in the pattern."""
    digits, million = re.search(pattern.replace("#", r"\$?([\d,]+(?:\.\d+)?)( million)?"), reason).groups()
    return float(digits.replace(",", "")) * (1e6 if million else 1)


@pytest.mark.parametrize("measure, times", [("volume", 4), ("price", 2), ("total", 300)])
def test_each_figure_comes_from_the_rows(measure, times):
    grown, figure = SCHEMES[measure]
    rows = billing(np.random.default_rng(0))
    rows.loc[0, grown] *= times
    result = score(Table(as_services(rows)), OutlierSettings(), Runner())
    cheat = result.providers.where(provider_id="P0").iloc[0]
    reason, own, peers = cheat["reason"], figure(rows)[0], figure(rows)[1:]

    assert cheat["measure"] == measure
    assert said(reason, "^(?:Billed|Was paid) #") == pytest.approx(own, rel=0.005)
    assert said(reason, "median of #") == len(peers)
    assert said(reason, "peers is #") == pytest.approx(peers.median(), rel=0.02)
    assert said(reason, "at or under #") == pytest.approx(peers.quantile(0.9, "higher"), rel=0.02)
    expected = comparisons(result, "P0")["expected"][0]
    assert said(cheat["headline"], "peers suggest #") == pytest.approx(expected, rel=0.02)
    assert expected == pytest.approx(peers.mean(), rel=0.05)
    above = rows["paid"][0] * (1 - expected / own)
    assert said(reason, "about # above peers") == pytest.approx(above, rel=0.05)  # It is said to two digits.
    assert said(reason, "likely #") <= above <= said(reason, r" to #\)") * 1.005
    assert measure != "total" or reason.startswith("Was paid $7.1 million in all")

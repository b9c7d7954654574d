"""Whoever only ordered is never said to have billed or been paid: on a page, in a report, a workbook or a letter."""

import io
import re

import numpy as np
import pandas as pd
import pytest

from engine.casework.cases.books import Books
from engine.casework.leads import current_queue
from engine.casework.letters.letter import letter
from engine.casework.letters.matter import Matter
from engine.casework.queue_files import workbook
from engine.casework.report import current_report
from engine.casework.worklist import Worklist
from engine.explore.selection import Selection
from engine.explore.view import View
from engine.explore.wording import cautions, measure_label
from tests.casework import office_at_work as work

HEAVY = "9000000000"
AS_INCOME = re.compile(r"(?:all|total) paid|billed \d|paid (?:\$|about|per|a year|by|above|in all|to the)", re.I)


@pytest.fixture
def referrers(workspace, tmp_path):
    """Two years of CMS's file, in which the first referrer orders eight times as much a patient."""
    rng = np.random.default_rng(0)
    patients = rng.integers(20, 40, 120)
    ids = np.tile(int(HEAVY) + np.arange(60), 2)
    services = patients * rng.uniform(2, 3, 120) * np.where(ids == int(HEAVY), 8, 1)
    rows = {"Rfrg_NPI": ids, "Rfrg_Prvdr_Spclty_Desc": "Family Practice", "HCPCS_CD": "L0650"}
    rows |= {"Tot_Suplr_Benes": patients, "Tot_Suplr_Srvcs": services.round(), "Avg_Suplr_Mdcr_Pymt_Amt": 800}
    return work.added(workspace, tmp_path, pd.DataFrame(rows).assign(year=np.repeat([2022, 2023], 60)))


def shown(app):
    assert not app.exception and not app.error
    words = [each.value for each in (*app.markdown, *app.caption)]
    words += [str(each.proto) for kind in ("html", "plotly_chart") for each in app.get(kind)]
    words += [each.proto.columns + each.value.to_csv() for each in app.dataframe]
    return " ".join(words).replace("\\", "")


def test_no_page_takes_a_referrers_orders_for_income(page, referrers):
    for name in ("leads", "provider", "outliers", "explore"):
        app = page(name, referrers, provider=HEAVY)
        words = shown(app)
        assert "order" in words and not AS_INCOME.findall(words), name
        assert "Draw a sample of claims" not in [button.label for button in app.button]


def test_nor_does_anything_that_leaves_the_office(referrers):
    case = work.opened(referrers, HEAVY)
    referral = work.text_of(letter("referral", Matter.of_case(Books.around(referrers.entry), case, None)))
    assert "Ordered by the subjects" in referral and not AS_INCOME.findall(referral)
    queue = workbook(Worklist.open(referrers, current_queue(referrers)))
    leads = pd.read_excel(io.BytesIO(queue), "Leads", engine="calamine")
    assert "Ordered in all" in leads and not AS_INCOME.findall(leads.to_csv())
    assert not AS_INCOME.findall(current_report(referrers, HEAVY))


def test_claims_grouped_by_orderer_show_dollars_ordered(workspace, tmp_path):
    claims = work.added(workspace, tmp_path, work.lines().assign(referring_id="55"))
    for view in (View(Selection(), ("referring_id",)), View(Selection.of(referring_id="55"), ("code",))):
        assert measure_label(claims, view, "paid") == "Dollars ordered"
        assert "those who filled the orders" in " ".join(cautions(claims, view, view.selection.totals(claims)))
    assert measure_label(claims, View(Selection(), ("provider_id",)), "paid") == "Paid"

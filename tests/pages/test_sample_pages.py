import json

import pytest

from engine.analyses.samples import Request
from engine.casework import audits
from engine.data.demo import demo_simulation
from engine.sampling.manifest import Recipe
from engine.sampling.sample_designs import all_sample_designs
from engine.sampling.sizing import Sizing
from engine.sampling.universe import UNITS, Universe
from tests.sampling.test_adding_a_design import EqualStrata


def press(app, label):
    next(button for button in app.button if button.label.startswith(label)).click().run()
    assert not app.exception and not app.warning


def said(app):
    return " ".join(part.value for part in (*app.markdown, *app.success)).replace("\\", "")


def seed_box(app):
    return next(box for box in app.text_input if box.label == "Seed")


def test_the_demo_goes_from_a_provider_to_an_overpayment(page, demo):
    upcoder = demo_simulation().planted.query("scheme == 'upcoding'").iloc[0]
    app = page("draw", demo, provider=upcoder["provider_id"])
    assert "Draw 100 of" in said(app)
    seed_box(app).set_value("4967669.23")
    press(app, "Draw the sample")
    press(app, "Verify")
    assert "seed 4967669.23" in said(app) and "Verified" in said(app)

    app = page("appraise", demo)
    assert "waiting for its review" in said(app)
    press(app, "Fill in the review")
    (projection,) = audits.appraisals_of(demo, upcoder["provider_id"])
    assert f"at least ${projection.demand:,.2f}" in said(app)
    assert projection.lower_90 > 0 and abs(projection.estimate - upcoder["overpaid"]) < 4 * projection.standard_error


def test_the_demo_goes_from_a_list_of_providers_to_a_survey(page, demo):
    app = page("draw", demo)
    press(app, "Draw the sample")
    app = page("appraise", demo)
    press(app, "Fill in the review")
    assert "Dollars properly paid averages" in said(app)


def test_appraise_needs_no_dataset(page):
    assert "No sample has been reviewed" in said(page("appraise"))


def test_a_provider_with_few_claims_is_reviewed_in_full(page, demo):
    sql = "select provider_id from t where paid > 0 group by 1 order by count(*), 1 limit 1"
    provider = demo.lines.query(sql).iloc[0, 0]
    app = page("draw", demo, provider=provider)
    assert "Review all" in said(app)
    press(app, "Draw the sample")
    app = page("appraise", demo)
    press(app, "Fill in the review")
    assert audits.appraisals_of(demo, provider)[0].standard_error == 0


def choose(app, label, value):
    next(box for box in app.selectbox if box.label == label).set_value(value).run()
    assert not app.exception and not app.warning


@pytest.mark.parametrize("unit, column", [("patient", "id"), ("claim", "patient")])
def test_the_patients_of_a_reviewed_sample_lead_to_their_pages(page, demo, unit, column):
    provider = demo_simulation().planted.query("scheme == 'upcoding'").provider_id.iloc[0]
    audits.draw_sample(demo, Request(Recipe(universe=Universe(provider, unit, strata=1)), Sizing(size=10)), 1)
    app = page("appraise", demo)
    press(app, "Fill in the review")
    results = next(table for table in app.dataframe if "audited" in table.value)
    assert json.loads(results.proto.columns)[column]["type_config"]["type"] == "button"
    billed = demo.lines.where(provider_id=provider)
    pairs = set(zip(billed[UNITS[unit]], billed["beneficiary_id"], strict=True))
    assert set(zip(results.value["id"], results.value[column], strict=True)) <= pairs


def test_each_aim_and_two_stages(page, demo):
    app = page("draw", demo)
    choose(app, "Start from", "Share or rate")
    assert "within ±5 points, with 95% confidence" in said(app)
    choose(app, "Start from", "Discovery")
    assert "95% sure of finding an error" in said(app)
    choose(app, "Draw from", "Providers, then their claims")
    assert "Draw 30 providers, then about" in said(app)
    press(app, "Draw the sample")
    app = page("appraise", demo)
    press(app, "Fill in the review")
    assert "claims were overpaid" in said(app) or "The sample itself shows" in said(app)


def test_a_sample_design_is_offered_once_it_is_added(page, demo, monkeypatch):
    def is_offered():
        return "Sample design" in [box.label for box in app.selectbox]

    provider = demo_simulation().planted.query("scheme == 'upcoding'").provider_id.iloc[0]
    app = page("draw", demo, provider=provider)
    assert not is_offered()
    monkeypatch.setitem(all_sample_designs(), "equal_strata", EqualStrata())
    next(box for box in app.number_input if box.label == "Sample size").set_value(45).run()
    choose(app, "Sample design", "equal_strata")
    press(app, "Draw the sample")
    manifest = audits.stored_manifest(demo.records, audits.samples_of(demo, provider)[0].key)
    assert manifest.recipe.sample_design == "equal_strata"
    assert {stratum.sampled for stratum in manifest.strata} == {45 // len(manifest.strata)}
    providers_seed = seed_box(app).value
    choose(app, "Draw from", "Providers, then their claims")
    assert not is_offered() and seed_box(app).value != providers_seed

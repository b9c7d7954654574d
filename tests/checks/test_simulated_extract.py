"""The checks against an extract that was written apart from them. `python -m benchmarks schemes` measures many."""

import pandas as pd
import pytest

from benchmarks.schemes import Trial, imported, switch_off_models
from engine.casework.leads import current_queue
from engine.data.simulator.extract import LOOKALIKES, SCHEMES, simulate_extract


@pytest.fixture(scope="module")
def extract():
    return simulate_extract(400, seed=1, months=18)


def test_an_extract_repeats_and_tells_each_story_of_someone_else(extract):
    pd.testing.assert_frame_equal(extract.claims, simulate_extract(400, seed=1, months=18).claims)
    assert extract.planted.id.is_unique and len(extract.planted) == len(SCHEMES) + len(LOOKALIKES)
    assert {story.check for story in SCHEMES} == {story.check for story in LOOKALIKES}


def test_only_schemes_are_overpaid_beyond_a_few_slips(extract):
    overpaid = (extract.claims.paid - extract.owed).groupby(extract.claims.provider_id, observed=True).sum()
    schemes = extract.planted.query("subject == 'provider' and not honest").id
    assert overpaid[schemes].min() > 0
    assert overpaid.drop(schemes).sum() < 0.001 * extract.claims.paid.sum()


def test_the_checks_name_the_schemes_and_leave_the_lookalikes(extract, tmp_path):
    dataset = imported(extract, tmp_path / "office")
    switch_off_models(dataset.workspace)
    trial = Trial(extract, current_queue(dataset))
    stories, leads = trial.stories(), trial.leads()
    assert stories.by_own_check[~stories.honest].mean() >= 0.9
    assert stories.by_any_check[stories.honest].mean() <= 0.03
    assert leads.is_planted[:15].sum() >= 12
    assert (~leads.is_planted).sum() <= 0.01 * 400
    assert leads.at_risk.sum() <= extract.claims.paid[extract.claims.provider_id.isin(leads.provider_id)].sum()

from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from benchmarks.block_draws import calibration, matrix_from
from engine.coclustering.chains import matching
from engine.coclustering.fit import fit
from engine.coclustering.matrix import answer_columns, answer_matrix, link_matrix
from engine.coclustering.placement import newcomers
from engine.coclustering.settings import PAPER, Belief, Settings
from engine.core.runner import Runner
from engine.data.simulator.market import MarketShape, simulate_market
from engine.data.simulator.paper import THETA, paper_example
from engine.errors import Cancelled, InputError

SMALL = MarketShape(providers=300, beneficiaries=4_000, links=24_000, regions=5, rings=1, rings_across_regions=0)
QUICK = Settings(chains=2, sweeps=60)


def positions(ids):
    return [int(name[1:]) for name in ids]


def two_towns(seed=0):
    """Twenty providers and a hundred patients in each, who seldom cross."""
    same = np.equal.outer(np.arange(40) // 20, np.arange(200) // 100)
    return np.random.default_rng(seed).random(same.shape) < np.where(same, 0.4, 0.02)


def test_the_papers_example_is_recovered_with_its_settings():
    example = paper_example()
    cells = np.zeros((20, 300))
    cells[example.provider, example.beneficiary] = 1
    fitted = fit(matrix_from(cells), PAPER, Runner(slots=1))
    assert list(fitted.providers.cluster) == list(example.provider_region)
    order = np.argsort(fitted.rate[1])[[0, 2, 1]]
    error = (fitted.upper_95 - fitted.lower_95)[:, order] / 3.92
    assert (np.abs(fitted.rate[:, order] - THETA) < 3 * error).all()
    assert error.max() < 0.1
    assert fitted.providers.shares.mean(axis=0) == pytest.approx([19 / 22, 3 / 22], abs=0.01)  # Dirichlet(19, 3)
    assert fitted.trust.settled


def test_regions_and_their_number_are_found_and_a_ring_earns_no_cluster():
    market = simulate_market(SMALL, 11)
    matrix = link_matrix(market.links())
    fitted = fit(matrix, Settings(), Runner())
    assert fitted.providers.clusters == 5
    assert adjusted_rand_score(market.provider_region[positions(matrix.providers)], fitted.providers.cluster) >= 0.98
    assert fitted.evidence["log_evidence"].max() == 0
    rows, columns = (side.size[:, None] * side.probabilities for side in fitted.sides)
    assert rows @ fitted.rate @ columns.sum(axis=0) == pytest.approx(matrix.links.sum(axis=1), rel=0.01)


def test_rings_that_together_fill_a_cluster_do_not_keep_it():
    market = simulate_market(replace(SMALL, regions=3, rings=0, referring=0), 13)
    cells = np.zeros((SMALL.providers, SMALL.beneficiaries), bool)
    cells[market.provider, market.beneficiary] = True
    providers, patients = np.flatnonzero(market.provider_region == 0), np.flatnonzero(market.beneficiary_region == 0)
    for ring in range(2):
        cells[np.ix_(providers[ring:18:2], patients[ring:100:2])] = True
    fitted = fit(matrix_from(cells[:, cells.any(axis=0)]), QUICK, Runner())
    assert fitted.rate.shape == (3, 3)
    assert adjusted_rand_score(market.provider_region, fitted.providers.cluster) >= 0.98


def test_beneficiaries_omitted_for_having_no_link_do_not_raise_the_rates():
    rate = np.array([[0.1, 0.7], [0.3, 0.1]])
    cells = np.random.default_rng(0).random((10, 2_000)) < rate[np.ix_(np.arange(10) // 5, np.arange(2_000) % 2)]
    settings = Settings("bernoulli", provider_clusters=2, beneficiary_clusters=2, chains=2, sweeps=400)
    listed, omitted = (fit(matrix_from(own), settings, Runner(slots=1)) for own in (cells, cells[:, cells.any(axis=0)]))
    assert np.sort(omitted.rate, axis=None) == pytest.approx(np.sort(listed.rate, axis=None), abs=0.015)


@pytest.mark.parametrize("visits", [False, True])
def test_no_structure_gives_one_cluster_even_when_visits_come_in_runs(visits):
    links = simulate_market(replace(SMALL, regions=1, rings=0, providers=150, links=12_000), 3).links()
    links["visits"] = np.random.default_rng(0).geometric(0.25, len(links))
    fitted = fit(link_matrix(links), replace(QUICK, visits=visits), Runner())
    assert fitted.rate.shape == (1, 1)
    assert fitted.lower_95 < 1 < fitted.upper_95


@pytest.mark.parametrize("model", ["bernoulli", "degree-corrected"])
def test_stated_uncertainty_holds_on_data_from_the_model(model):
    found = calibration(model, matrices=6, seed=5)
    assert found.covered >= 0.85
    assert found.right == pytest.approx(found.stated, abs=3 * np.sqrt(0.16 / found.members))


def test_neither_row_order_nor_threads_change_the_result():
    links = simulate_market(replace(SMALL, providers=60, beneficiaries=500, links=2_000, regions=2), 1).links()
    first = fit(link_matrix(links), QUICK, Runner(slots=1))
    second = fit(link_matrix(links.sample(frac=1, random_state=0)), QUICK, Runner(slots=4))
    assert np.array_equal(first.rate, second.rate)
    assert np.array_equal(first.beneficiaries.probabilities, second.beneficiaries.probabilities)


def test_a_provider_whose_patients_see_nobody_else_is_not_placed_with_confidence():
    cells = np.pad(two_towns(), ((0, 1), (0, 50)))
    cells[40, 200:] = True
    assert fit(matrix_from(cells), QUICK, Runner()).providers.probabilities[40] == pytest.approx([0.5, 0.5], abs=0.05)


def test_a_placeholder_beneficiary_and_a_provider_with_one_patient_do_no_harm():
    cells = np.pad(two_towns(), ((0, 1), (0, 1)))
    cells[:40, 200] = cells[40, 0] = True
    cluster = fit(matrix_from(cells), QUICK, Runner()).providers.cluster
    assert adjusted_rand_score(cluster, [0] * 20 + [1] * 20 + [0]) == 1


@pytest.mark.parametrize("model", ["bernoulli", "degree-corrected"])
@pytest.mark.parametrize("cells", [np.ones((1, 1)), np.ones((1, 5)), np.ones((4, 4)), np.eye(30)], ids=np.shape)
def test_degenerate_matrices_give_one_cluster(cells, model):
    fitted = fit(matrix_from(cells), replace(QUICK, model=model), Runner())
    assert fitted.rate.shape == (1, 1)
    assert np.isfinite([fitted.trust.r_hat, fitted.trust.ess]).all()


def test_unknown_cells_are_not_taken_for_zeros():
    rng = np.random.default_rng(0)
    cells, gaps = rng.random((60, 40)) < 0.7, np.outer(np.arange(60) < 30, np.arange(40) < 20)
    settings = replace(QUICK, model="bernoulli")
    as_unknown = fit(matrix_from(cells & ~gaps, gaps), settings, Runner())
    assert as_unknown.rate == pytest.approx(np.array([[cells[~gaps].mean()]]), abs=0.01)
    assert fit(matrix_from(cells & ~gaps), settings, Runner()).rate.shape == (2, 2)


def test_a_covariate_or_a_belief_settles_a_doubtful_member():
    cells = two_towns()
    cells[0] = np.isin(np.arange(200), [0, 1, 100, 101])  # as much in one town as in the other
    attributes = [pd.DataFrame({"town": np.repeat(["A", "B"], n)}) for n in (20, 100)]

    def chance_of_own_town(**knowledge):
        fitted = fit(matrix_from(cells), replace(QUICK, sweeps=400, **knowledge), Runner(), attributes)
        assert fitted.providers.probabilities[1:].max(axis=1).min() > 0.99
        return fitted.providers.probabilities[0, fitted.providers.cluster[1]]

    odds = lambda p: p / (1 - p)  # noqa: E731
    alone = odds(chance_of_own_town())
    assert odds(chance_of_own_town(provider_covariate="town")) > 5 * alone
    assert 2 < odds(chance_of_own_town(beliefs=(Belief("town", "A", "town", "A", 0.8),))) / alone < 8  # 4 to 1


def test_a_belief_draws_its_patients_to_the_cluster_that_its_providers_serve():
    """Most of the old live in the other town, which is where a belief read one side at a time would send them."""
    cells = np.pad(two_towns(), ((0, 0), (0, 1)))
    cells[[0, 1, 20, 21], 200] = True
    old = np.isin(np.arange(201), [*range(10), *range(100, 130), 200])
    attributes = [
        pd.DataFrame({"town": np.repeat(["A", "B"], 20)}),
        pd.DataFrame({"age": np.where(old, "old", "young")}),
    ]
    plain, believed = (
        fit(matrix_from(cells), replace(QUICK, beliefs=beliefs), Runner(), attributes)
        for beliefs in ((), (Belief("town", "A", "age", "old", 0.9),))
    )
    home = plain.beneficiaries.cluster[0]
    before, after = (own.beneficiaries.probabilities[200, home] for own in (plain, believed))
    assert after / (1 - after) == pytest.approx(9 * before / (1 - before), rel=0.01)
    assert believed.beneficiaries.shares.mean(axis=0) == pytest.approx([0.5, 0.5], abs=0.02)
    assert "Your belief that A providers serve old patients was used" in believed.notes[0]


def test_a_belief_about_no_cluster_changes_nothing_and_says_why():
    cells = np.kron(np.eye(3), two_towns()[:20, :100]) > 0
    attributes = [pd.DataFrame({"kind": np.tile(["x", "y"], n)}) for n in (30, 150)]
    believed = fit(
        matrix_from(cells), replace(QUICK, beliefs=(Belief("kind", "x", "kind", "y"),)), Runner(), attributes
    )
    assert np.array_equal(
        believed.providers.probabilities, fit(matrix_from(cells), QUICK, Runner()).providers.probabilities
    )
    assert "was not used: those providers form no cluster. At most 33%" in believed.notes[0]


def test_a_few_huge_counts_do_not_put_everyone_in_one_cluster():
    rng = np.random.default_rng(0)
    units = two_towns() * rng.integers(11, 60, (40, 200))
    units[[0, 1], 0] = 500_000  # doses of a drug
    matrix = matrix_from(units)
    fitted = fit(matrix, replace(QUICK, visits=True), Runner())
    assert adjusted_rand_score(fitted.providers.cluster, np.arange(40) // 20) == 1
    assert "root" in fitted.notes[0]
    links = pd.DataFrame({"provider_id": np.repeat(["a", "b"], 8), "beneficiary_id": matrix.beneficiaries[92:108]})
    placed = newcomers(fitted, [pd.Index(matrix.providers), pd.Index(matrix.beneficiaries)], link_matrix(links))
    assert list(placed["cluster"]) == list(fitted.providers.cluster[[0, 20]] + 1)
    assert placed["probability"].min() > 0.9


def test_house_votes_recover_party(shared):
    votes = pd.read_csv(shared / "data/other/house_votes_1984.csv")
    matrix = answer_matrix(votes[answer_columns(votes)])
    assert (matrix.counts.shape, matrix.unknown.nnz) == ((435, 16), 392)
    cluster = fit(matrix, Settings(provider_clusters=2), Runner()).providers.cluster
    assert adjusted_rand_score(votes["Class"], cluster) >= 0.585  # SpectralCoclustering, with unknown votes at one half


def test_switched_labels_are_matched_back():
    reference = np.random.default_rng(0).integers(4, size=50)
    switched = np.array([2, 0, 3, 1])[reference]
    assert list(matching(switched, reference, 4)[switched]) == list(reference)


def test_a_matrix_over_budget_still_gets_a_short_round(monkeypatch):
    monkeypatch.setattr("engine.coclustering.fit.BUDGET", 1)
    trust = fit(matrix_from(two_towns()), Settings(), Runner()).trust
    assert trust.quotable and trust.sweeps == 70


def test_a_fit_can_be_cancelled_between_batches():
    runner = Runner(on_progress=lambda label, _: runner.cancelled.set() if label.startswith("Warming") else None)
    with pytest.raises(Cancelled):
        fit(matrix_from(two_towns()), QUICK, runner)


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ({"model": "poisson"}, "degree-corrected or bernoulli"),
        ({"model": "bernoulli", "visits": True}, "cannot count visits"),
        ({"provider_clusters": 0}, "from 1 to"),
        ({"provider_clusters": 41}, "only 40"),
        ({"chains": 1}, "at least 2"),
        ({"sweeps": 3}, "at least 20"),
        ({"start": date(2020, 2, 1), "end": date(2020, 1, 1)}, "ends before"),
        ({"provider_covariate": "height"}, "no attribute 'height'"),
    ],
)
def test_bad_settings_name_their_cause(choice, message):
    with pytest.raises(InputError, match=message):
        fit(matrix_from(two_towns()), Settings(**choice), Runner())

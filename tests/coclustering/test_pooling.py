"""Pooling chains that hold different groupings, and the verdict on the result."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from benchmarks.block_draws import matrix_from
from engine.coclustering.chains import Draws
from engine.coclustering.families import FAMILIES
from engine.coclustering.fit import fit
from engine.coclustering.model import model_of
from engine.coclustering.pooling import pool
from engine.coclustering.settings import Settings
from engine.coclustering.trust import Trust, convergence, repeatability
from engine.core.runner import Runner

MODEL = model_of(FAMILIES["bernoulli"], csr_array(np.ones((10, 1))))


def stuck_at(labels, rates):
    """A chain that never leaves one grouping of ten providers."""
    cells = np.eye(len(rates), dtype=np.float32)[labels]
    shares = [cells.mean(axis=0)[None], np.ones((1, 1))]
    return Draws(np.reshape(rates, (1, -1, 1)), shares, [csr_array(cells), csr_array(np.ones((1, 1)))])


def test_a_member_that_chains_place_differently_is_shared_between_the_clusters():
    usual, renamed = stuck_at([0] * 7 + [1] * 3, [0.1, 0.5]), stuck_at([1] * 6 + [0] * 4, [0.7, 0.2])
    pooled = pool(MODEL, [usual, usual, usual, renamed], (2, 1))
    assert pooled.probabilities(0)[:, 0] == pytest.approx([1] * 6 + [0.75] + [0] * 3)
    assert pooled.shares[0][:, 0, 0] == pytest.approx([0.7, 0.7, 0.7, 0.6])
    assert pooled.rates[-1].ravel() == pytest.approx([0.2, 0.7])


def test_a_cluster_that_few_chains_split_off_makes_its_members_doubtful():
    whole, split = stuck_at([0] * 7 + [1] * 3, [0.1, 0.5]), stuck_at([0] * 5 + [2] * 2 + [1] * 3, [0.1, 0.5, 0.8])
    pooled = pool(MODEL, [split, whole, whole, whole], (None, None))
    larger = 6.5 / 9.5  # of the votes cast, which is how the one abstention in four is shared out
    assert pooled.probabilities(0)[:, 0] == pytest.approx([1] * 5 + [0.75 + 0.25 * larger] * 2 + [0] * 3)
    assert pooled.probabilities(0).sum(axis=1) == pytest.approx(1)
    assert pooled.rates[0].ravel() == pytest.approx([(5 * 0.1 + 2 * 0.8) / 7, 0.5])


def test_a_cluster_that_the_first_chain_lacks_is_kept_and_a_merger_leaves_both_parts_in_doubt():
    merged, split = stuck_at([0] * 6 + [1] * 4, [0.1, 0.5]), stuck_at([0] * 3 + [2] * 3 + [1] * 4, [0.1, 0.5, 0.8])
    probabilities = pool(MODEL, [merged, split, split, split], (None, None)).probabilities(0)
    assert list(probabilities.argmax(axis=1)) == [1] * 3 + [2] * 3 + [0] * 4
    assert probabilities[6:, 0] == pytest.approx(1)
    assert (probabilities[:6].max(axis=1) < 0.95).all()
    assert probabilities.sum(axis=1) == pytest.approx(1)


def test_arbitrary_borders_leave_providers_in_doubt_and_an_island_does_not():
    """Providers around a lake see patients near them, so any cut into arcs is as good as another."""
    apart = np.abs(np.subtract.outer(np.arange(150) / 150, np.arange(900) / 900))
    cells = np.random.default_rng(0).random(apart.shape) < 0.25 * (np.minimum(apart, 1 - apart) < 0.1)
    island = np.random.default_rng(1).random((30, 150)) < 0.25
    matrix = matrix_from(np.block([[cells, np.zeros((150, 150))], [np.zeros((30, 900)), island]]))
    fitted = fit(matrix, Settings(chains=10, sweeps=40), Runner(slots=1))
    assert fitted.providers.sure[150:].all()
    assert fitted.providers.sure[:150].mean() < 0.6
    assert not fitted.trust.one_grouping


def test_four_separate_towns_get_no_warning_though_one_provider_works_in_all():
    same = np.equal.outer(np.arange(80) // 20, np.arange(800) // 200)
    same[0] = True
    cells = np.random.default_rng(0).random(same.shape) < np.where(same, 0.2, 0.002)
    assert fit(matrix_from(cells), Settings(), Runner(slots=1)).trust.sentence.startswith(
        "You can rely on this grouping"
    )


@pytest.mark.parametrize(
    ("figures", "verdict"),
    [
        ((1.0, 1.0, 0.0), "You can rely on this grouping"),
        ((0.7, 0.99, 0.05), "You can quote these probabilities"),
        ((1.0, 0.8, 0.05), "Use these clusters and probabilities only as a rough guide"),
        ((0.7, 1.0, 0.2), "Use these clusters and probabilities only as a rough guide"),
    ],
)
def test_there_is_one_verdict(figures, verdict):
    assert Trust(3.0, 10, 8, 70, *figures).sentence.startswith(verdict)


def test_repeatability_counts_the_sure_members_of_either_half():
    first, second = np.array([[1, 0], [1, 0], [0.6, 0.4]]), np.array([[1, 0], [0.2, 0.8], [0.4, 0.6]])
    assert repeatability(first, second) == pytest.approx((2 / 3, 1 / 3 / np.sqrt(2)))


def test_only_stuck_chains_are_given_up_on():
    rates, no_shares = np.random.default_rng(0).normal(size=(4, 200, 1, 1)), [np.ones((4, 200, 1))] * 2
    mixed = Trust(*convergence(rates, no_shares, np.ones((1, 1))), 4, 200, 1, 1, 0)
    rates += 5 * np.arange(4)[:, None, None, None]
    stuck = Trust(*convergence(rates, no_shares, np.ones((1, 1))), 4, 200, 1, 1, 0)
    assert mixed.settled and not mixed.out_of_reach(1)
    assert stuck.out_of_reach(10) and not stuck.out_of_reach(80)

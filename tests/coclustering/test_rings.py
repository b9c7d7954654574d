from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from benchmarks.ring_markets import Extras, dated_market
from benchmarks.rings import Trial
from engine.coclustering.fit import best_clusters
from engine.coclustering.matrix import link_matrix
from engine.coclustering.rings import seeds
from engine.coclustering.rings.days import meetings_of
from engine.coclustering.rings.find import find_rings
from engine.coclustering.rings.mixture import fit_mixture
from engine.coclustering.rings.null_model import CERTAIN, null_model_of
from engine.coclustering.rings.signs import signs
from engine.coclustering.rings.tables import ring_key
from engine.core.runner import Runner
from engine.data.simulator.market import Group, MarketShape, simulate_market
from engine.data.simulator.paper import paper_example

SHAPE = MarketShape(providers=500, beneficiaries=12_000, links=70_000, regions=3)
HONEST = replace(SHAPE, rings=0)


def dense(market):
    links = np.zeros((len(market.provider_region), len(market.beneficiary_region)), bool)
    links[market.provider, market.beneficiary] = True
    return links


def rings_in(market, links=None):
    links = dense(market) if links is None else links
    return find_rings(csr_array(links), market.provider_region, market.beneficiary_region, Runner()).rings


def mean_f1(found, planted):
    groups = [Group(ring.providers, ring.beneficiaries).members for ring in found[:5]]
    return np.mean(
        [max((2 * len(g & ring.members) / (len(g) + len(ring.members)) for g in groups), default=0) for ring in planted]
    )


def plant(links, providers, beneficiaries, density=0.8):
    links[np.ix_(providers, beneficiaries)] |= (
        np.random.default_rng(0).random((len(providers), len(beneficiaries))) < density
    )
    return Group(np.array(providers), np.array(beneficiaries))


@pytest.mark.parametrize(
    ("changes", "least"),
    [
        ({"rings_across_regions": 0}, 0.95),
        ({"rings_across_regions": 1}, 0.95),
        ({"ring_providers": (3, 5), "ring_beneficiaries": (25, 45)}, 0.8),
        ({"ring_density": 1}, 0.95),
        ({"ring_density": 0.5}, 0.8),
        ({"hubs": 5, "size_spread": 1.4}, 0.95),
        ({"referring": 0.4}, 0.95),
    ],
)
def test_planted_rings_are_found_and_nothing_else(changes, least):
    markets = [simulate_market(replace(SHAPE, **changes), seed) for seed in (101, 102)]
    found = [rings_in(market) for market in markets]
    assert np.mean([mean_f1(rings, market.rings) for rings, market in zip(found, markets, strict=True)]) >= least
    assert all(len(rings) <= SHAPE.rings for rings in found)


@pytest.mark.parametrize(
    "changes",
    [
        {"regions": 1, "referring": 0},
        {},
        {"referring": 0.5},
        {"hubs": 6},
        {"neighbourhoods": 10, "size_spread": 0, "locality": 0.8},
    ],
)
def test_honest_markets_have_no_rings(changes):
    assert rings_in(simulate_market(replace(HONEST, **changes), 103)) == ()


def test_one_provider_referring_to_two_is_no_ring():
    market = simulate_market(HONEST, 104)
    links, rng = dense(market), np.random.default_rng(0)
    sender, *receivers = np.argsort(links.sum(axis=1))[[350, 200, 300]]
    for receiver in receivers:
        links[receiver] |= links[sender] & (rng.random(links.shape[1]) < 0.75)
    assert rings_in(market, links) == ()


def test_small_practices_that_refer_to_two_colleagues_are_no_rings():
    market = simulate_market(replace(HONEST, referring=0), 114)
    links, rng = dense(market), np.random.default_rng(0)
    size = links.sum(axis=1)
    small = np.flatnonzero((size > 20) & (size < 50))
    for sender in small[:40]:
        colleagues = np.flatnonzero((market.provider_region == market.provider_region[sender]) & (size >= 50))
        for receiver in rng.choice(colleagues, 2, replace=False):
            links[receiver] |= links[sender] & (rng.random(links.shape[1]) < 0.6)
    assert rings_in(market, links) == ()


def test_a_faint_trio_is_found_by_its_three_pairs():
    market = simulate_market(HONEST, 118)
    links = dense(market)
    providers, patients = np.argsort(links.sum(axis=1))[[200, 230, 260]], np.arange(28)
    links[np.ix_(providers, patients)] = np.arange(3)[:, None] != patients % 3
    links[np.ix_(providers, patients[:4])] = True
    assert mean_f1(rings_in(market, links), [Group(providers, patients)]) > 0.8


def rings_by_date(extras, seed, dated):
    market = dated_market(SHAPE, extras, seed)
    matrix = link_matrix(market.visits)
    meetings = meetings_of(market.visits.drop_duplicates(), matrix) if dated else None
    found = find_rings(matrix.links, *best_clusters(matrix, 0, Runner()), Runner(), meetings).rings
    return Trial(market.rings, matrix, found)


def test_dates_help_with_faint_rings():
    without, dated = (rings_by_date(Extras(faint_rings=10, on_one_day=0.3), 119, dated) for dated in (False, True))
    assert np.mean(dated.scores) > np.mean(without.scores)
    assert not dated.false_rings


def test_dates_never_count_against_a_team_that_works_the_same_day():
    without, dated = (rings_by_date(Extras(teams=10), 120, dated).rings for dated in (False, True))
    evidence = {tuple(ring.providers): ring.evidence for ring in without}
    assert dated and all(ring.team and ring.evidence == evidence[tuple(ring.providers)] for ring in dated)


def test_one_date_for_every_claim_makes_nobody_a_team():
    links = simulate_market(SHAPE, 121).links()
    matrix = link_matrix(links.drop(columns="visits"))
    meetings = meetings_of(links.assign(service_date=1), matrix)
    found = find_rings(matrix.links, *best_clusters(matrix, 0, Runner()), Runner(), meetings).rings
    assert [ring.team for ring in found] == [False] * 3


def test_a_short_list_of_light_users_is_no_neighbourhood():
    market = simulate_market(HONEST, 115)
    links = dense(market)
    ring = plant(links, range(4), np.flatnonzero(links.sum(axis=0) == 4)[:30], density=0.65)
    assert mean_f1(rings_in(market, links), [ring]) > 0.85


def test_a_ring_of_large_providers_is_found_by_those_who_see_most_of_them():
    market = simulate_market(replace(HONEST, referring=0), 116)
    links = dense(market)
    largest = np.argsort(links.sum(axis=1) * (market.provider_region == 0))[-7:-1]
    ring = plant(links, largest, np.flatnonzero(market.beneficiary_region == 0)[:90], density=0.65)
    assert [set(found.providers) for found in rings_in(market, links)] == [set(ring.providers)]


def test_a_small_region_keeps_its_cluster():
    links = dense(market := simulate_market(HONEST, 117))
    links = np.block([[links, np.zeros((500, 400))], [np.zeros((25, 12_000)), np.tile(np.eye(5), (5, 80))]])
    regions = np.append(market.provider_region, [3] * 25), np.append(market.beneficiary_region, [3] * 400)
    assert np.array_equal(null_model_of(csr_array(links), *regions).provider_cluster, regions[0])


def test_the_papers_blocks_are_no_rings():
    assert rings_in(paper_example()) == ()


def test_providers_with_no_other_patients_are_a_ring():
    market = simulate_market(HONEST, 105)
    links = dense(market)
    links[:4] = False
    ring = plant(links, range(4), range(60))
    assert mean_f1(rings_in(market, links), [ring]) > 0.95


def test_two_rings_with_a_common_member_stay_apart():
    market = simulate_market(HONEST, 106)
    links = dense(market)
    planted = [plant(links, range(6), range(90)), plant(links, range(5, 11), range(100, 200))]
    assert mean_f1(rings_in(market, links), planted) > 0.95


def test_referrals_between_two_members_stay_off_the_list():
    market = simulate_market(HONEST, 107)
    links = dense(market)
    ring = plant(links, range(4), range(80))
    referred = plant(links, range(2), range(1_000, 1_200), density=1)
    (found,) = rings_in(market, links)
    assert list(found.providers) == list(ring.providers)
    assert np.isin(referred.beneficiaries, found.beneficiaries).mean() < 0.05
    assert np.isin(ring.beneficiaries, found.beneficiaries).mean() > 0.75


def test_a_ring_with_clusters_of_its_own_is_still_found():
    market = simulate_market(replace(SHAPE, rings=1), 108)
    market.provider_region[market.rings[0].providers] = SHAPE.regions
    market.beneficiary_region[market.rings[0].beneficiaries] = SHAPE.regions
    assert mean_f1(rings_in(market), market.rings) > 0.95


def test_placeholders_are_left_out_of_the_pair_counts():
    market = simulate_market(SHAPE, 109)
    links = dense(market)
    links[:, :40] = True
    null = null_model_of(csr_array(links), market.provider_region, market.beneficiary_region)
    assert null.placeholders == 40
    assert null.links.nnz == links[:, 40:].sum()
    assert mean_f1(rings_in(market, links), market.rings) > 0.95


def test_batches_change_nothing(monkeypatch):
    market = simulate_market(SHAPE, 110)
    null = null_model_of(csr_array(dense(market)), market.provider_region, market.beneficiary_region)
    whole = seeds.seed_trios(null, Runner())
    monkeypatch.setattr(seeds, "BATCH", 20_000)
    assert len(whole) and np.array_equal(seeds.seed_trios(null, Runner()), whole)


def test_expected_shared_matches_enumeration():
    market = simulate_market(HONEST, 111)
    null = null_model_of(csr_array(dense(market)), market.provider_region, market.beneficiary_region)
    providers = np.argsort(null.size)[-5:]
    need = null.need(null.beneficiary_cluster, null.degree)
    link = np.minimum(null.rates(np.arange(len(need)), providers) * need[:, None] * null.size[providers], CERTAIN)
    patterns = [pattern for pattern in product([0, 1], repeat=5) if sum(pattern) >= 3]
    exact = sum(np.where(pattern, link, 1 - link).prod(axis=1).sum() for pattern in patterns)
    assert null.expected_shared(providers, 3) == pytest.approx(exact)


def test_expected_shared_matches_what_honest_providers_do():
    market = simulate_market(replace(HONEST, referring=0), 112)
    links = dense(market)
    null = null_model_of(csr_array(links), market.provider_region, market.beneficiary_region)
    groups = [
        np.flatnonzero(market.provider_region == region)[start : start + 25]
        for region in range(3)
        for start in (0, 50, 100)
    ]
    observed = sum((links[group].sum(axis=0) >= 3).sum() for group in groups)
    assert sum(null.expected_shared(group, 3) for group in groups) == pytest.approx(observed, rel=0.2)


def test_probabilities_of_being_listed_are_calibrated():
    market = simulate_market(replace(SHAPE, rings=25, ring_providers=(4, 5), ring_density=0.55), 113)
    null = null_model_of(csr_array(dense(market)), market.provider_region, market.beneficiary_region)
    fits = [fit_mixture(null, ring.providers) for ring in market.rings]
    listed = np.concatenate([fit.listed for fit in fits])
    right = np.concatenate([np.isin(f.beneficiaries, r.beneficiaries) for f, r in zip(fits, market.rings, strict=True)])
    middling = (listed > 0.65) & (listed < 0.92)
    assert right[middling].mean() == pytest.approx(listed[middling].mean(), abs=0.1)


@given(st.integers(1, 12), st.integers(1, 60), st.floats(0, 1), st.integers(0, 99))
@pytest.mark.filterwarnings("error")
def test_tiny_random_matrices_have_no_rings(providers, beneficiaries, density, seed):
    rng = np.random.default_rng(seed)
    links = csr_array(rng.random((providers, beneficiaries)) < density)
    assert find_rings(links, rng.integers(3, size=providers), rng.integers(3, size=beneficiaries), Runner()).rings == ()


def test_a_key_depends_only_on_who_is_in_the_ring():
    assert ring_key(["b", "a", "c"]) == ring_key(["a", "b", "c"]) != ring_key(["ab", "c"])


def test_signs_read_the_file_and_skip_what_it_lacks():
    providers = pd.DataFrame({"billing_id": list("AAAAB"), "zip": None, "city": None, "state": None, "specialty": None})
    visits = pd.DataFrame(
        {"provider_id": list("pqrs"), "beneficiary_id": "b", "service_date": [1, 1, 1, 2], "place_of_service": "11"}
    )
    found = {sign.topic: sign for sign in signs(providers, visits, team=True)}
    assert {topic: sign.innocent for topic, sign in found.items()} == {
        "Billing organisation": True,
        "Place of care": False,
        "Same-day visits": True,
    }
    assert found["Billing organisation"].finding.startswith("4 of the 5")
    assert found["Same-day visits"].finding.startswith("75%")

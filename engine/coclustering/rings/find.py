"""From seeds to rings: grow each seed, prune the members that referrals explain, and keep what is left."""

import math
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from engine.coclustering.rings.days import Meetings, with_dates
from engine.coclustering.rings.lookalikes import is_neighbourhood, is_referral_star
from engine.coclustering.rings.mixture import Mixture, fit_mixture, member_evidence, newcomer_evidence
from engine.coclustering.rings.null_model import NullModel, null_model_of
from engine.coclustering.rings.seeds import seed_trios
from engine.coclustering.rings.trios import is_faint_ring
from engine.core.runner import Runner

FEWEST_PROVIDERS = 3
FAINT = 1.5  # the log odds of a member whom only the rule for trios holds
TIMES_CHANCE = 2  # a smaller excess may be no more than the block model's own error
LONGEST_LIST = 0.25  # of all beneficiaries: providers who share more than this are the market itself
GROWTH = (1, 2, 4, 16, 64)  # newcomers at each step: few at first, so that two rings with a common member stay apart
# Before the evidence, an overlap is this many times likelier a referral than a ring. Each seed adds one,
# since a market full of overlaps offers that many more chances to be misled.
REFERRAL_ODDS = 20


class Bar(NamedTuple):
    """So many patients must each see so many of the members."""

    patients: int
    members: int


USUALLY, OF_A_TRIO, OF_A_TEAM = Bar(8, 3), Bar(4, 2), Bar(12, 3)  # a few operations together are no lead


@dataclass(frozen=True)
class Ring:
    """Members are positions in the matrix, and each is more likely in the ring than not."""

    providers: np.ndarray
    provider_probability: np.ndarray
    beneficiaries: np.ndarray
    beneficiary_probability: np.ndarray
    at_least: int  # a number of providers: what a typical listed beneficiary sees or more
    shared: int  # listed beneficiaries who see at least that many of them
    expected: float  # how many in the whole file would by chance
    evidence: float  # log10 likelihood ratio against chance
    team: bool  # they see most of their shared patients on one day
    local: bool  # most of them are in one cluster, as people who work in one place are


@dataclass(frozen=True)
class RingSearch:
    rings: tuple[Ring, ...]  # the strongest first
    placeholders: int  # beneficiary ids left out


def find_rings(
    links: csr_array,
    provider_cluster: np.ndarray,
    beneficiary_cluster: np.ndarray,
    runner: Runner,
    meetings: Meetings | None = None,
) -> RingSearch:
    """The rings in a 0/1 matrix, given each side's clusters in a block model. Dates count where there are any."""
    null = null_model_of(links, provider_cluster, beneficiary_cluster)
    trios = seed_trios(null, runner)
    examined: set[tuple[int, ...]] = set()  # trios and pairs that would only lead to the same group again
    rings = []
    for number, trio in enumerate(np.sort(trios).tolist()):
        if not examined.isdisjoint([tuple(trio), *combinations(trio, 2)]):
            continue
        runner.report("Examining possible rings", number / len(trios))
        group = _grow(null, np.array(trio))
        examined.update(combinations(group.providers.tolist(), 3))
        if is_neighbourhood(null, group):
            examined.update(combinations(group.providers.tolist(), 2))
        elif ring := _prune(null, meetings, group, REFERRAL_ODDS + len(trios)):
            rings.append(ring)
            examined.update(combinations(ring.providers.tolist(), 2))
    return RingSearch(_distinct(rings), null.placeholders)


def same_ring(first: set, second: set) -> bool:
    """Two groups of providers are one ring if most of the smaller is in the larger."""
    return len(first & second) > min(len(first), len(second)) / 2


def _prior_log_odds(null: NullModel) -> float:
    """That any one provider is in a given ring."""
    return float(-np.log(len(null.size)))


def _grow(null: NullModel, trio: np.ndarray) -> Mixture:
    group = fit_mixture(null, trio)
    for most in GROWTH:
        outsiders, evidence = newcomer_evidence(null, group)
        likely = np.sum(evidence + _prior_log_odds(null) > 0)
        joining = outsiders[np.argsort(-evidence)][: min(most, likely)]
        if not len(joining):
            break
        group = fit_mixture(null, np.union1d(group.providers, joining))
    return group


def _prune(null: NullModel, meetings: Meetings | None, group: Mixture, referral_odds: float) -> Ring | None:
    while not is_neighbourhood(null, group):
        dated, team = with_dates(meetings, group)
        over_chance, over_referrals = member_evidence(null, group)
        if dated is not group:  # Referrals are often on the same day too, so dates count against chance alone.
            over_chance, _ = member_evidence(null, dated)
        not_chance = over_chance + _prior_log_odds(null)
        log_odds = -np.logaddexp(-not_chance, np.log(referral_odds) - over_referrals)
        if not team and not_chance.min() > 0 and is_faint_ring(null, dated):
            log_odds = np.maximum(log_odds, np.minimum(not_chance, FAINT))
            return _if_convincing(null, dated, expit(log_odds), OF_A_TRIO, team)
        if log_odds.min() > 0:
            ring = _if_convincing(null, dated, expit(log_odds), OF_A_TEAM if team else USUALLY, team)
            return ring if ring and not is_referral_star(null, group.providers) else None
        if len(log_odds) == FEWEST_PROVIDERS or log_odds.max() <= 0:
            break
        group = fit_mixture(null, np.delete(group.providers, log_odds.argmin()))
    return None


def _if_convincing(null: NullModel, group: Mixture, probability: np.ndarray, bar: Bar, team: bool) -> Ring | None:
    # The group was picked from all the groups of its size, so its evidence must outweigh their number.
    groups = math.comb(len(null.size), len(group.providers))
    listed = group.listed > 0.5
    if group.evidence + _prior_log_odds(null) < math.log(groups) or listed.sum() > LONGEST_LIST * len(null.degree):
        return None
    if not (excess := _plain_excess(null, group, bar)):
        return None
    at_least, shared, expected = excess
    return Ring(
        providers=group.providers,
        provider_probability=probability,
        beneficiaries=group.beneficiaries[listed],
        beneficiary_probability=group.listed[listed],
        at_least=at_least,
        shared=shared,
        expected=expected,
        evidence=float(group.evidence / np.log(10)),
        team=team,
        local=bool(np.bincount(null.provider_cluster[group.providers]).max() > len(group.providers) / 2),
    )


def _plain_excess(null: NullModel, group: Mixture, bar: Bar) -> tuple[int, int, float] | None:
    """A count that anyone can check: `shared` of the list see `at_least` members, where chance gives `expected`.

    Large providers share many by chance, so it may take more members than a typical listed beneficiary sees.
    """
    members_seen = group.links[group.listed > 0.5].sum(axis=1)
    for at_least in range(max(bar.members, int(group.shares.sum())), len(group.providers) + 1):
        shared = int(np.sum(members_seen >= at_least))
        if shared < bar.patients:
            break
        if shared >= TIMES_CHANCE * (expected := null.expected_shared(group.providers, at_least)):
            return at_least, shared, expected
    return None


def _distinct(rings: list[Ring]) -> tuple[Ring, ...]:
    kept: list[Ring] = []
    by_provider: dict[int, list[Ring]] = {}
    for ring in sorted(rings, key=lambda ring: -ring.evidence):
        rivals = (other for provider in ring.providers for other in by_provider.get(provider, []))
        if not any(same_ring(set(ring.providers), set(other.providers)) for other in rivals):
            kept.append(ring)
            for provider in ring.providers:
                by_provider.setdefault(provider, []).append(ring)
    return tuple(kept)

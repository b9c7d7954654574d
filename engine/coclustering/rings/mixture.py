"""The model of one ring: a few beneficiaries are on a list, and each member bills a share of that list.

Everyone else meets the members by chance. EM fits the list and the shares; a provider's evidence is then
how much better the list explains whom it sees than chance and one-to-one referrals do.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, kl_div, logit

from engine.coclustering.rings.null_model import CERTAIN, LEAST_SHARE, NullModel
from engine.coclustering.rings.referrals import referring_pairs, with_referrals

ROUNDS = 8
SHARES = (LEAST_SHARE, 0.99)  # of the list, billed by a member
FIRST_SHARE = 0.7  # EM starts from those who see many members, and would otherwise never look past them
SHARE_PRIOR_WEIGHT = 15  # beneficiaries' worth of belief that a member's share is like the others'
UNLIKELY = 0.05
WHOLE_PRACTICE = 0.85  # a member with this share of its patients on the list has next to no others


@dataclass(frozen=True)
class Mixture:
    """Rows are the beneficiaries of any member, and columns are the members."""

    providers: np.ndarray
    beneficiaries: np.ndarray
    links: np.ndarray
    need: np.ndarray
    ordinary: np.ndarray  # each cell's chance without a ring
    shares: np.ndarray
    cell_evidence: np.ndarray  # what each cell adds to the log odds of being on the list
    log_odds: np.ndarray
    evidence: float  # log likelihood ratio of the ring against chance

    @property
    def listed(self) -> np.ndarray:
        """Each beneficiary's probability of being on the list."""
        return expit(self.log_odds)

    @property
    def seen(self) -> np.ndarray:
        """How many of the list each member sees."""
        return self.listed @ self.links


def fit_mixture(null: NullModel, providers: np.ndarray, net_of_referrals: bool = True) -> Mixture:
    """A beneficiary sees member i with chance p off the list, and 1 - (1 - p) (1 - share[i]) on it."""
    beneficiaries = np.unique(null.links[providers].indices)
    links = _links(null, beneficiaries, providers)
    members_seen, size = links.sum(axis=1), null.size[providers]
    cluster, everyone = null.beneficiary_cluster[beneficiaries], null.census.sum(axis=1)
    rates = null.rates(beneficiaries, providers)
    # Extra links to members count half: they show need only if the beneficiary is not on the list.
    extra = np.maximum(members_seen + 1 - rates @ size * null.usual_degree[cluster], 0)
    need = null.need(cluster, null.degree[beneficiaries] - extra / 2)
    per_size = rates * need[:, None]
    ordinary = np.minimum(per_size * size, CERTAIN)
    # Two members may also refer to each other, and those patients must not drag the list their way.
    referrals = []
    if net_of_referrals:
        for pair, referred in referring_pairs(links, ordinary):
            rate_in_cluster = np.bincount(cluster, referred)[cluster] / everyone[cluster]
            referrals.append((pair, np.where(referred > 0, rate_in_cluster, 0)))

    listed = (members_seen >= min(max(3, len(providers) / 2), members_seen.max())).astype(float)
    billed, unseen = listed @ links, 0.0
    for most in [FIRST_SHARE] + [SHARES[1]] * (ROUNDS - 1):
        # The M step: the list's length, the members' shares, and each cluster's prior of being on the list.
        length = max(listed.sum(), 1) / (1 - unseen)
        shares = np.clip(_shrunk_share(billed, length, billed.mean() / length), SHARES[0], most)
        unseen = np.prod(1 - shares)  # of the list, billed by no member
        # A list may be local or drawn from everywhere.
        local = np.bincount(cluster, listed, len(everyone)) / np.maximum(everyone, 1)
        prior = np.minimum(0.8 * local + 0.2 * length / everyone.sum(), 0.2)
        # The E step: who is on the list, and how many of each member's links it explains.
        rest = np.maximum(size - billed, 1)  # each member's practice outside the ring
        beside = np.minimum(per_size * rest, CERTAIN)

        cell_evidence = _cell_evidence(links, beside, shares)
        log_odds = logit(prior)[cluster] + cell_evidence.sum(axis=1)
        for pair, rate in referrals:
            discount = np.log1p(rate / beside[:, pair].prod(axis=1))
            log_odds -= discount
            cell_evidence[:, pair] -= discount[:, None]  # it goes if either link does
        listed = expit(log_odds)
        billed = listed @ (links * shares / (shares + beside * (1 - shares)))

    evidence = np.logaddexp(0, log_odds).sum() + everyone @ np.log1p(-prior)
    evidence -= kl_div(size, rest).sum()  # without a ring, chance has the members' full sizes to work with
    return Mixture(providers, beneficiaries, links, need, ordinary, shares, cell_evidence, log_odds, float(evidence))


def member_evidence(null: NullModel, ring: Mixture) -> tuple[np.ndarray, np.ndarray]:
    """Each member's log likelihood ratios against chance and against referrals, on the list the others imply."""
    log_odds = ring.log_odds[:, None] - ring.cell_evidence
    over_chance = _gain(log_odds, ring.links, ring.ordinary, ring.shares)
    # Members who exist only for the list have no ordinary patients from whom to learn about referrals.
    shells = np.median(ring.seen / null.size[ring.providers]) > WHOLE_PRACTICE
    referred = ring.ordinary if shells else with_referrals(ring.links, ring.ordinary)
    beyond_referrals = np.maximum(1 - (1 - ring.shares) * (1 - ring.ordinary) / (1 - referred), 0)
    over_referrals = _gain(log_odds, ring.links, referred, beyond_referrals)
    # Only beneficiaries of two other members or more can tell a ring from a referral.
    telling = ring.links.sum(axis=1, keepdims=True) - ring.links >= 2
    return over_chance.sum(axis=0), over_referrals.sum(axis=0, where=telling)


def outsiders(null: NullModel, ring: Mixture) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The other providers of the beneficiaries on the list, how many each sees, and how many it would by chance."""
    likely = ring.listed > UNLIKELY
    beneficiaries, listed = ring.beneficiaries[likely], ring.listed[likely]
    row, provider = null.seen[beneficiaries].tocoo().coords
    outside = ~np.isin(provider, ring.providers)
    others, position = np.unique(provider[outside], return_inverse=True)
    need = np.bincount(null.beneficiary_cluster[beneficiaries], listed * ring.need[likely], null.rate.shape[1])
    expected = null.size[others] * (null.rate @ need)[null.provider_cluster[others]]
    return others, np.bincount(position, listed[row[outside]]), expected


def newcomer_evidence(null: NullModel, ring: Mixture) -> tuple[np.ndarray, np.ndarray]:
    """The other providers who see much of the list, and each one's log likelihood ratio against chance."""
    others, seen, _ = outsiders(null, ring)
    often = seen > SHARES[0] * ring.listed.sum()
    others, likely = others[often], ring.listed > UNLIKELY
    beneficiaries = ring.beneficiaries[likely]
    ordinary = np.minimum(null.rates(beneficiaries, others) * ring.need[likely, None] * null.size[others], CERTAIN)
    shares = np.clip(_shrunk_share(seen[often], ring.listed.sum(), ring.shares.mean()), *SHARES)
    gain = _gain(ring.log_odds[likely, None], _links(null, beneficiaries, others), ordinary, shares)
    return others, gain.sum(axis=0)


def _shrunk_share(billed: np.ndarray, length: float, usual: float) -> np.ndarray:
    """Each member's posterior mean share of a list, with a prior centred on the members' `usual` one."""
    return (billed + SHARE_PRIOR_WEIGHT * usual) / (length + SHARE_PRIOR_WEIGHT)


def _links(null: NullModel, beneficiaries: np.ndarray, providers: np.ndarray) -> np.ndarray:
    """A small dense part of the matrix, with a row for each of the (sorted) beneficiaries."""
    member, patients = null.links[providers].tocoo().coords
    row = np.minimum(np.searchsorted(beneficiaries, patients), len(beneficiaries) - 1)
    wanted = beneficiaries[row] == patients
    links = np.zeros((len(beneficiaries), len(providers)))
    links[row[wanted], member[wanted]] = 1
    return links


def _cell_evidence(links: np.ndarray, ordinary: np.ndarray, shares: np.ndarray) -> np.ndarray:
    return np.log(1 - shares + links * shares / ordinary)


def _gain(log_odds: np.ndarray, links: np.ndarray, ordinary: np.ndarray, shares: np.ndarray) -> np.ndarray:
    return np.logaddexp(0, log_odds + _cell_evidence(links, ordinary, shares)) - np.logaddexp(0, log_odds)

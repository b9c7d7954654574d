"""Two honest patterns that the ring model also fits: a small place's providers, and one provider's referrals."""

import numpy as np
from scipy.special import kl_div, pdtr, rel_entr

from engine.coclustering.rings.mixture import WHOLE_PRACTICE, Mixture, fit_mixture, outsiders
from engine.coclustering.rings.null_model import NullModel

LOOSE = 0.7  # patients who choose freely seldom each see more than this share of the local providers
DISPLACED = 1 / 3  # of the members' links: more than this, in place of other care, is no longer on top of it
STANDARD_ERRORS = 3
SELDOM = 0.002
DEPENDENT = 3.5  # a log likelihood ratio, to which each pair adds one, that independent members reach about that seldom


def is_neighbourhood(null: NullModel, group: Mixture) -> bool:
    """Whether the group just serves one small place.

    Residents choose providers in proportion to size, see them instead of others, and favour further local providers
    too. A ring's members bill its list whatever their size, on top of ordinary care, and the pattern ends with them.
    A loose group needs one mark of a neighbourhood, and a tight one needs the first two.
    """
    residents, seen, size = group.listed.sum(), group.seen, null.size[group.providers]
    evenly = _misfit(seen, residents, seen.mean() / residents)
    by_size = _misfit(seen, residents, -np.expm1(-np.outer(np.geomspace(0.1, 8, 80), size / size.mean()))).min()
    in_proportion = evenly > max(1.25 * by_size, len(size) + 2)  # noise alone leaves a misfit of half a unit a member

    # A list with a cluster of its own would set its own standard, so the standard is never above everyone's.
    usual = np.minimum(null.usual_degree, null.degree.mean())[null.beneficiary_cluster[group.beneficiaries]]
    extra = null.degree[group.beneficiaries] - usual
    shortfall = seen.sum() - group.listed @ extra
    noise = np.sqrt(group.listed @ (usual + usual**2 / null.need_shape))
    instead = shortfall > max(DISPLACED * seen.sum(), STANDARD_ERRORS * noise)
    if seen.mean() > LOOSE * residents:
        return bool(in_proportion and instead)
    _, elsewhere, by_chance = outsiders(null, group)
    spills = np.sum(elsewhere - by_chance, where=elsewhere > 2 * by_chance + 8) > seen.sum() / 2
    return bool(in_proportion or instead or spills)


def is_referral_star(null: NullModel, providers: np.ndarray) -> bool:
    """Whether one member's referrals explain the group: from its whole practice, or from a part that is the list."""
    group = fit_mixture(null, providers, net_of_referrals=False)
    residents = group.listed.sum()
    by_source, *by_others = np.sort(np.maximum(residents - group.seen, 0))  # listed patients missed
    usually = np.mean(by_others)
    sees_all = by_source < usually / 4 and pdtr(by_source, usually) < SELDOM
    thinly_spread = by_source < by_others[0] / 2 and usually > residents / 2
    if sees_all and (len(providers) == 3 or thinly_spread):
        return True
    return any(_accounts_for_the_rest(group, centre) for centre in range(len(providers)))


def _accounts_for_the_rest(group: Mixture, centre: int) -> bool:
    """Referrals to or from one member leave the others independent, among its patients and among everyone else."""
    its = group.links[:, centre] == 1
    links, ordinary = (np.delete(cells, centre, axis=1) for cells in (group.links, group.ordinary))
    inside, outside, patients = links[its], links[~its], its.sum()
    sent = inside.sum(axis=0)
    if np.median(sent) > WHOLE_PRACTICE * patients:  # nobody refers nearly everyone to each of several colleagues
        return False
    first, second = np.triu_indices(len(sent), 1)
    both, expected = (inside.T @ inside)[first, second], sent[first] * sent[second] / patients
    # Each pair's two-by-two table, as it is and as independence would have it.
    table, independent = (
        np.array([n, sent[first] - n, sent[second] - n, patients - sent[first] - sent[second] + n]).clip(0)
        for n in (both, expected)
    )
    evidence = rel_entr(table, independent).sum(axis=0) @ (both > expected)
    both_outside = (outside.T @ outside)[first, second]
    chance_outside = ordinary[~its] * outside.sum(axis=0) / links.sum(axis=0)
    expected_outside = (outside.T @ chance_outside)[first, second]
    evidence += kl_div(np.maximum(both_outside, expected_outside), expected_outside).sum()
    return bool(evidence < DEPENDENT + len(first))


def _misfit(seen: np.ndarray, residents: float, shares: np.ndarray) -> np.ndarray:
    """The log likelihood lost by giving the members these shares rather than their own."""
    missed = np.maximum(residents - seen, 0)
    return (rel_entr(seen, residents * shares) + rel_entr(missed, residents * (1 - shares) + 1e-9)).sum(axis=-1)

"""Faint rings of three. Few patients see all three, so the case rests on those who see just two.

Referrals join one pair, or two pairs with a member in common. A ring joins all three pairs, and in like measure.
"""

import numpy as np

from engine.coclustering.rings.lookalikes import is_referral_star
from engine.coclustering.rings.mixture import Mixture, outsiders
from engine.coclustering.rings.null_model import NullModel

SEEN_BY_ALL = (3, 14)  # with more than this, the usual tests have enough to go on
PAIR_EVIDENCE, AGAINST_A_STAR = 1.0, 4.0  # log likelihood ratios of the weakest pair
ALIKE = 0.2  # the least pair's patients, as a share of the greatest's
SPILL = 0.25  # outsiders' excess links to the list, as a share of the members' links


def is_faint_ring(null: NullModel, group: Mixture) -> bool:
    members_seen = group.links.sum(axis=1)
    if len(group.providers) != 3 or not SEEN_BY_ALL[0] <= np.sum(members_seen == 3) <= SEEN_BY_ALL[1]:
        return False
    # A column for each pair, named by the member whom it leaves out.
    just_the_pair = (members_seen == 2)[:, None] * (1 - group.links)
    length = group.listed.sum() / (1 - np.prod(1 - group.shares))
    due = length * np.prod(group.shares) * (1 - group.shares) / group.shares
    evidence = np.logaddexp(0, group.log_odds) @ just_the_pair - due
    # Many doubtful patients can add up to a pair, so the list itself must not be lopsided either.
    likely, listed = group.listed @ just_the_pair, (group.listed > 0.5) @ just_the_pair
    alike = likely.min() >= ALIKE * likely.max() and listed.min() + 1 >= ALIKE * listed.max()
    if evidence.min() < PAIR_EVIDENCE or not alike or not _ends_with_them(null, group):
        return False
    return bool(evidence.min() > AGAINST_A_STAR or not is_referral_star(null, group.providers))


def _ends_with_them(null: NullModel, group: Mixture) -> bool:
    """A list that others see too much of is a neighbourhood, or the practice of someone who refers to all three."""
    _, seen, by_chance = outsiders(null, group)
    return bool(np.sum(seen - by_chance, where=seen > 2 * by_chance + 3) < SPILL * group.seen.sum())

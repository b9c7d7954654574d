"""One-to-one referrals among a group's members, learnt from the beneficiaries who see just one or two of them.

`links` and `ordinary` have a row for each beneficiary and a column for each member.
"""

from collections.abc import Iterator

import numpy as np

PRIOR_WEIGHT = 15  # beneficiaries' worth of belief that there are no referrals
MOST_REFERRED = 0.9


def with_referrals(links: np.ndarray, ordinary: np.ndarray) -> np.ndarray:
    """Each cell's chance, raised for every other member that the beneficiary sees."""
    patients, both, by_chance = _pairs_alone(links, ordinary)
    # A ring adds to every pair alike, so what even the least pair has is no referral. Three pairs are too few to say.
    from_ring = max(np.min((both - by_chance)[np.triu_indices(len(both), 1)]), 0) if len(both) > 3 else 0
    referred = np.maximum(both - by_chance - from_ring, 0) / (patients - by_chance + PRIOR_WEIGHT)
    raised = 1 - (1 - ordinary) * np.exp(links @ np.log1p(-referred))
    return np.maximum(ordinary, np.minimum(raised, MOST_REFERRED))


def referring_pairs(links: np.ndarray, ordinary: np.ndarray) -> Iterator[tuple[list[int], np.ndarray]]:
    """The pairs who share far more than the other pairs do, each with every row's chance of being a referral."""
    _, both, by_chance = _pairs_alone(links, ordinary)
    by_chance = (by_chance + by_chance.T) / 2
    from_ring = max(np.median((both - by_chance)[np.triu_indices(len(both), 1)]), 0)  # a ring adds to every pair alike
    explained = by_chance + from_ring
    for k, i in np.argwhere(np.triu(both > 2 * explained + 10)):
        yield [k, i], links[:, k] * links[:, i] * (1 - explained[k, i] / both[k, i])


def _pairs_alone(links: np.ndarray, ordinary: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Three tables whose cell [k, i] is about the beneficiaries who see member k and, but for member i, no other.

    They are: how many there are, how many of them see i, and how many would by chance.
    """
    members_seen = links.sum(axis=1)
    one, two = members_seen == 1, members_seen == 2
    off_diagonal = 1 - np.eye(links.shape[1])
    both = links[two].T @ links[two] * off_diagonal
    by_chance = links[one].T @ ordinary[one] + links[two].T @ (links[two] * ordinary[two])
    return links[one].sum(axis=0)[:, None] + both, both, by_chance * off_diagonal

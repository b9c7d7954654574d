"""Members who fit no cluster, or not the one that their attributes suggest.

A misfit's strength is -log10 of how often the like is expected: 2 is one in a hundred.
"""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import rel_entr

from engine.coclustering.describe import Trait
from engine.coclustering.matrix import indicator
from engine.coclustering.result import Memberships
from engine.core.words import count, percent, plural

COLUMNS = {"member": int, "kind": str, "strength": float, "sentence": str}
FALSE_ALARM = 0.05  # the chance of any false "fits no cluster" on a whole side
LEAST_EXCESS = 0.2  # of a member's links
LEAST_LINKS = 5
FEWEST_PEERS = 30
RARE = 0.02


def misfits(
    links: csr_array,
    own: Memberships,
    opposite: Memberships,
    traits: list[Trait],
    nouns: list[str],
    names: list[list[str]],
) -> pd.DataFrame:
    """A row for each misfit and kind, strongest first. `nouns` and cluster `names` are this side's first."""
    rows = _fit_no_cluster(links, own, opposite, nouns, names)
    for trait in traits:
        rows += _unlike_their_kind(trait, own, nouns[0])
    found = pd.DataFrame(rows, columns=list(COLUMNS)).astype(COLUMNS).round({"strength": 2})
    return found.sort_values(["strength", "member"], ascending=[False, True]).drop_duplicates(["member", "kind"])


def _fit_no_cluster(
    links: csr_array, own: Memberships, opposite: Memberships, nouns: list[str], names: list[list[str]]
) -> list[tuple]:
    """Far more links to one opposite cluster than the rest of the member's own cluster has."""
    # A partner who could be anywhere is nominally in the largest cluster, which is no evidence against anyone.
    placed = opposite.sure
    reach = links[:, placed] @ indicator(opposite.cluster[placed], opposite.clusters)
    blocks = (indicator(own.cluster, own.clusters).T @ reach).toarray()
    cells = reach.tocoo()
    member, target, seen = cells.row, cells.col, cells.data
    total, cluster = reach.sum(axis=1)[member], own.cluster[member]
    others = blocks.sum(axis=1)[cluster] - total
    usual = (blocks[cluster, target] - seen + 0.5) / (others + 1)
    share = seen / total
    # Chernoff: the chance of so many is at most exp(-surprise).
    surprise = total * (rel_entr(share, usual) + rel_entr(1 - share, 1 - usual)) * (share > usual)

    # Real members vary more than the model says. Where over a tenth pass what a tenth should, all are shrunk.
    worst = np.zeros(links.shape[0])
    np.maximum.at(worst, member, surprise)
    judged = worst[reach.sum(axis=1) >= LEAST_LINKS]
    if len(judged):
        overdispersion = np.quantile(judged, 0.9) / np.log(10 * opposite.clusters)
        surprise /= max(1.0, overdispersion)
    surprise -= np.log(opposite.clusters)  # Bonferroni: every opposite cluster was tried

    odd = (surprise > np.log(links.shape[0] / FALSE_ALARM)) & (share - usual >= LEAST_EXCESS)
    odd &= (seen >= LEAST_LINKS) & (others >= total)
    rows = []
    for at in np.flatnonzero(odd):
        home = blocks[:, target[at]].argmax()
        sentence = (
            f"Fits no cluster well: {count(seen[at])} of its {count(total[at])} clearly placed {nouns[1]}s are in "
            f"{nouns[1]} cluster {names[1][target[at]]}, against {percent(usual[at])} for others in its own cluster."
        )
        sentence += f" They go most with {nouns[0]} cluster {names[0][home]}." if home != cluster[at] else ""
        rows.append((member[at], "fits no cluster", surprise[at] / np.log(10), sentence))
    return rows


def _unlike_their_kind(trait: Trait, own: Memberships, noun: str) -> list[tuple]:
    """Surely in a cluster that another value dominates, and that hardly any of the member's own kind are in."""
    peers, within = trait.table.sum(axis=1, keepdims=True), trait.within
    dominant, clusters = within.argmax(axis=0), np.arange(own.clusters)
    distinct = (within[dominant, clusters] >= 0.5) & (trait.lift[dominant, clusters] >= 1.5)
    rare = (trait.table - 1 <= RARE * (peers - 1)) & (within <= 0.05) & (peers >= FEWEST_PEERS) & distinct
    odd = (trait.codes >= 0) & rare[trait.codes, own.cluster] & own.sure
    rows = []
    for member in np.flatnonzero(odd):
        value, cluster = trait.codes[member], own.cluster[member]
        alike, kind = trait.table[value, cluster], peers[value, 0]
        sentence = (
            f"Listed as {trait.words(value)}, but falls in cluster {cluster + 1}, which is "
            f"{percent(within[dominant[cluster], cluster])} {trait.words(dominant[cluster])}. "
            f"Of {plural(kind, noun)} listed that way, only {count(alike)} {'does' if alike == 1 else 'do'}."
        )
        rows.append((member, f"unlike its {trait.name.replace('_', ' ')}", np.log10(kind / alike), sentence))
    return rows

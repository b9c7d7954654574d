"""Kinds of practice within a specialty, such as retina surgeons among ophthalmologists.

A practice is known by how its patients divide over codes, with the levels of a service taken as one. Padding services,
raising prices and upcoding change none of that, so they cannot move a provider among more lenient peers.
"""

import numpy as np
import pandas as pd
from scipy.cluster.vq import kmeans, vq

from engine.core.runner import task_seed
from engine.core.words import listing
from engine.outliers.billing import Billing
from engine.outliers.tuning import FEWEST_ALIKE, MOST_PRACTICES, PRACTICE_CODES, PRACTICE_SIZE

_TRAINING_ROWS = 3000
_NAMING_CODES = 2


def kinds_of_practice(billing: Billing, seed: int) -> pd.DataFrame:
    """For each provider: `practice`, a number unique across specialties, and the `practice_codes` that mark it."""
    cells, rows = billing.cells, billing.rows
    family_codes = np.array([*(family.code for family in billing.families), ""])[cells["family"]]
    service, names = pd.factorize(cells["code"].fillna("").mask(cells["kind"].isin(["levels", "add-on"]), family_codes))
    provider, billed = rows["provider"].to_numpy(), service.astype(np.int32)[rows["cell"]]
    patients = rows["patients"].where(rows["patients"] > 0, 1).to_numpy()
    specialty = billing.providers["specialty"].cat
    rows_of = pd.Series(specialty.codes.to_numpy()[provider]).groupby(specialty.codes.to_numpy()[provider]).indices

    practice, marks = np.zeros(len(billing.providers), np.int32), list[str | None]()
    for position, own in rows_of.items():
        member, members = pd.factorize(provider[own])
        common = np.argsort(-np.bincount(billed[own]), kind="stable")[:PRACTICE_CODES]
        profiles = _profiles(member, pd.Index(common).get_indexer(billed[own]), patients[own], len(common))
        kinds = min(len(members) // PRACTICE_SIZE, MOST_PRACTICES)
        kind, centres = _k_means(profiles, kinds, task_seed(seed, specialty.categories[position]))
        practice[members] = len(marks) + kind
        marks += [_marks(centre[:-1], names[common]) if len(centres) > 1 else None for centre in centres]
    return pd.DataFrame({"practice": practice, "practice_codes": pd.array(marks, "str")[practice]})


def _profiles(member: np.ndarray, code: np.ndarray, patients: np.ndarray, codes: int) -> np.ndarray:
    """The square roots of each provider's shares of patients by code. The last column is all the rarer codes."""
    width = codes + 1
    counts = np.bincount(member * width + code % width, patients, (member.max() + 1) * width).reshape(-1, width)
    return np.sqrt(counts / counts.sum(axis=1, keepdims=True)).astype(np.float32)


def _k_means(points: np.ndarray, k: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Each point's cluster, and the centres. A cluster too small to be peers joins the nearest ones."""
    rng = np.random.default_rng(seed)
    training = rng.permutation(points)[:_TRAINING_ROWS]
    if k < 2:
        return np.zeros(len(points), np.int32), points[:1]
    centres, _ = kmeans(training, k, iter=3, thresh=1e-3, rng=rng)
    sizes = np.bincount(vq(points, centres)[0], minlength=len(centres))
    centres = centres[sizes > FEWEST_ALIKE]
    return vq(points, centres)[0], centres


def _marks(centre: np.ndarray, codes: pd.Index) -> str:
    most = np.argsort(-centre, kind="stable")[:_NAMING_CODES]
    return listing(codes[position] or "uncoded services" for position in most if centre[position] > 0)

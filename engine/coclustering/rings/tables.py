"""Rings by id rather than by position: their members, and the cells of their pictures."""

import hashlib
from collections.abc import Iterable

import numpy as np
import pandas as pd

from engine.coclustering.matrix import LinkMatrix
from engine.coclustering.rings.find import Ring
from engine.core import words

PICTURED = 150  # beneficiaries on the list, and as many off it


def ring_key(provider_ids: Iterable[str]) -> str:
    """The same providers have the same key in any file, period or ranking."""
    return hashlib.sha256("\x1f".join(sorted(provider_ids)).encode()).hexdigest()[:16]


def summary(matrix: LinkMatrix, ring: Ring) -> dict[str, object]:
    paid = np.nan if matrix.paid is None else matrix.paid[ring.providers][:, ring.beneficiaries].sum()
    expected = "fewer than 1" if ring.expected < 1 else f"about {words.count(ring.expected)}"
    providers, patients = len(ring.providers), len(ring.beneficiaries)
    who = "All" if ring.shared == patients else f"Of those, {ring.shared:,}"
    whom = f"all {providers}" if ring.at_least == providers else f"at least {ring.at_least} of them"
    shares = f"These {providers} providers share a list of {patients:,} patients."
    return {
        "key": ring_key(matrix.providers[ring.providers]),
        "providers": providers,
        "beneficiaries": patients,
        "at_least": ring.at_least,
        "shared": ring.shared,
        "expected": ring.expected,
        "evidence": ring.evidence,
        "paid": round(float(paid), 2),
        "sentence": f"{shares} {who} saw {whom}, where chance would give {expected}.",
        "same_day_team": ring.team,
        "local_team": ring.team and ring.local,
    }


def members(matrix: LinkMatrix, ring: Ring) -> pd.DataFrame:
    """Providers, then beneficiaries, the surest first. `links` and `paid` count only the other side's members."""
    practices = np.diff(matrix.counts.indptr)[ring.providers]
    linked = matrix.counts[ring.providers][:, ring.beneficiaries] > 0
    paid = None if matrix.paid is None else matrix.paid[ring.providers][:, ring.beneficiaries]
    sides = [
        ("provider", matrix.providers[ring.providers], ring.provider_probability, 1),
        ("beneficiary", matrix.beneficiaries[ring.beneficiaries], ring.beneficiary_probability, 0),
    ]
    return pd.concat(
        pd.DataFrame(
            {
                "role": role,
                "id": ids,
                "probability": np.minimum(probability.round(3), 0.999),  # a model is never certain
                "links": linked.sum(axis=axis),
                "all_patients": practices if role == "provider" else np.nan,
                "paid": np.nan if paid is None else paid.sum(axis=axis).round(2),
            }
        ).sort_values("probability", ascending=False, kind="stable")
        for role, ids, probability, axis in sides
    )


def picture(matrix: LinkMatrix, ring: Ring) -> pd.DataFrame:
    """The members' visits to beneficiaries on the list and, for comparison, to an even sample of their others."""
    visits = matrix.counts[ring.providers]
    others = np.setdiff1d(visits.indices, ring.beneficiaries)
    on_list = _evenly(ring.beneficiaries, PICTURED)
    shown = np.concatenate([on_list, _evenly(others, len(on_list))])
    cells = visits[:, shown].tocoo()
    row, column = cells.coords
    return pd.DataFrame(
        {
            "provider_id": matrix.providers[ring.providers[row]],
            "beneficiary_id": matrix.beneficiaries[shown[column]],
            "listed": column < len(on_list),
            "visits": cells.data.astype(int),
        }
    )


def _evenly(values: np.ndarray, most: int) -> np.ndarray:
    return values[np.linspace(0, len(values), min(most, len(values)), endpoint=False).astype(int)]

"""RAT-STATS's text files for a variable appraisal, as its companion manual lays them out."""

import re

import numpy as np
import pandas as pd

from engine.errors import InputError
from engine.sampling.estimates import Estimator, Values


def input_files(review: pd.DataFrame) -> dict[str, str]:
    """The examined and audited values, stratum after stratum, and the strata's sizes."""
    estimator = Estimator.of(review)
    amounts = review[["paid", "audited"]].to_numpy(float)[estimator.rows]
    data = [f"{counter} {paid:.2f} {audited:.2f}\r\n" for counter, (paid, audited) in enumerate(amounts, 1)]
    sizes = [f"{counter} {each.size} {len(each.rows)}\r\n" for counter, each in enumerate(estimator.strata, 1)]
    return {"ratstats-data.txt": "".join(data), "ratstats-universe.txt": "".join(sizes)}


def differences_in(content: bytes) -> Values:
    """From lines of a counter and either a difference, or an examined and an audited value."""
    text = content.decode("utf-16" if content.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig", "replace")
    lines = [re.split(r"[\s,]+", line.strip()) for line in text.splitlines() if line.strip()]
    try:
        values = np.array(lines, dtype=float)
    except ValueError:
        values = np.empty(0)
    if values.ndim != 2 or values.shape[1] not in (2, 3) or not np.isfinite(values).all():
        raise InputError(
            "A RAT-STATS data file has no headers. Each line holds a counter, and then either a difference "
            "or an examined and an audited value."
        )
    return values[:, 1] if values.shape[1] == 2 else values[:, 1] - values[:, 2]

"""Each observation's peers, their median, and how far an ordinary provider strays from it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from engine.outliers import tuning
from engine.outliers.measures import Observations
from engine.outliers.quantiles import Ranked, mean_of_others, shrunk

Z90 = 1.2816  # The 90th percentile of a normal distribution lies this many standard deviations above its median.
BASELINES = ("median", "high", "average", "ratio", "weight", "usual_size")


@dataclass(frozen=True)
class Circle:
    """Providers who bill in one cell and agree on these columns."""

    columns: tuple[str, ...]
    fewest: int


CIRCLES = {
    "practice": Circle(("practice",), tuning.FEWEST_ALIKE),
    "state": Circle(("specialty", "state"), tuning.FEWEST_PEERS),
    "specialty": Circle(("specialty",), tuning.FEWEST_PEERS),
    "all": Circle((), tuning.FEWEST_PEERS),
}


def widening(first: str) -> list[str]:
    """The circles to try in turn, until one holds peers enough."""
    return ["all"] if first == "all" else list(dict.fromkeys([first, "specialty", "all"]))


def against_peers(seen: Observations, measure: tuning.Measure, providers: pd.DataFrame, first: str) -> pd.DataFrame:
    """The observations that have peers. Nobody is part of their own baseline.

    circle, peers: which circle (a position in CIRCLES), and how many others it holds.
    median, high: the peers' median and 90th percentile.
    average: the peers' mean, since dollars follow averages. None counts for more than high² / median.
    ratio: observed / median, or the same for the second value if that is smaller.
    weight: the dollars that peers are paid at this size, which overbilling cannot move.
    spread: the standard deviation of log(ratio) among ordinary providers of this size.
    """
    rows = seen.rows.reset_index(drop=True)
    found = {name: np.zeros(len(rows), np.float32) for name in BASELINES}
    circle, peers = np.full(len(rows), -1, np.int8), np.zeros(len(rows), np.int32)
    has_code = seen.cells["code"].notna().to_numpy()[rows["cell"]]
    if measure == tuning.MIX and first == "practice":
        first = "specialty"  # Upcoders gather in the practices that live on visits, and would set the bar there.
    for name in widening(first):
        group = _groups(rows, providers, CIRCLES[name])
        others = (np.bincount(group) - 1).astype(np.int32)[group]
        served = (circle < 0) & (others >= CIRCLES[name].fewest)
        if name == "all" and first != "all":
            served &= has_code  # Other specialties are a guide to one service, but not to a whole practice.
        if not served.any():
            continue
        needed = (np.bincount(group, served) > 0)[group]
        for column, values in _baselines(rows[needed], group[needed]).items():
            found[column][served] = values[served[needed]]
        circle[served], peers[served] = list(CIRCLES).index(name), others[served]

    rows = pd.DataFrame({**rows.drop(columns="second", errors="ignore"), **found, "circle": circle, "peers": peers})
    rows = rows[circle >= 0].reset_index(drop=True)
    rows["spread"] = _spread(rows, measure) if len(rows) else np.float32(0)
    return rows.drop(columns="usual_size")


def _groups(rows: pd.DataFrame, providers: pd.DataFrame, circle: Circle) -> np.ndarray:
    cell = rows["cell"].to_numpy(np.int64)
    if not circle.columns:
        return cell
    among = providers.groupby(list(circle.columns), dropna=False).ngroup().to_numpy()
    return pd.factorize(cell * len(providers) + among[rows["provider"]])[0].astype(np.int32)


def _baselines(rows: pd.DataFrame, group: np.ndarray) -> dict[str, np.ndarray]:
    observed, size, dollars = (rows[name].to_numpy(np.float32) for name in ("observed", "size", "dollars"))
    ranked = Ranked(observed, group)
    median, high = ranked.median_of_others(), ranked.upper_decile_of_others()
    average = mean_of_others(np.minimum(observed, high**2 / median), group)
    ratio = observed / median
    if "second" in rows:
        second = rows["second"].to_numpy(np.float32)
        ratio = np.minimum(ratio, second / Ranked(second, group).median_of_others())
    weight = size * np.exp(mean_of_others(np.log(dollars / size), group))
    usual_size = np.exp(mean_of_others(np.log(size), group))
    return dict(zip(BASELINES, (median, high, average, ratio, weight, usual_size), strict=True))


def _spread(rows: pd.DataFrame, measure: tuning.Measure) -> np.ndarray:
    """spread² = s² (lasting + (1 − lasting) × usual size / size) + the noise of small counts, where s is the peers'."""
    cell, size, peers = rows["cell"].to_numpy(), rows["size"].to_numpy(), rows["peers"].to_numpy(np.float32)
    high = rows["high"].to_numpy()
    if measure == tuning.MIX:  # A level that half of everyone bills is ordinary, however low the specialty's own.
        high = np.maximum(high, Ranked(rows["observed"].to_numpy(np.float32), cell).median_of_others())
    of_peers = np.maximum(np.log(high / rows["median"].to_numpy()) / np.float32(Z90), measure.least_spread)
    in_cell = (np.bincount(cell) - 1).astype(np.float32)[cell]
    of_cell = shrunk(mean_of_others(of_peers, cell), in_cell, float(np.median(of_peers)), tuning.CODE_TRUST)
    typical = shrunk(of_peers, peers, of_cell, tuning.SPREAD_TRUST)

    smallness = rows["usual_size"].to_numpy() / size
    variance = typical**2 * (tuning.LASTING_SHARE + (1 - tuning.LASTING_SHARE) * smallness)
    return np.sqrt(variance + counting_variance(size, measure))


def counting_variance(size: np.ndarray, measure: tuning.Measure) -> np.ndarray:
    """What whole-number counts add to the variance of a log ratio, however alike the peers."""
    return measure.count_noise / size * (1 + tuning.HANDFUL / size)

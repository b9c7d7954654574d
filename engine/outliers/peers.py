"""Each observation's peers, their median, and how far an ordinary provider strays from it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from engine.core.runner import Runner
from engine.outliers import tuning
from engine.outliers.measures import Observations
from engine.outliers.quantiles import Ranked, mean_of_others, shrunk

Z90 = 1.2816  # The 90th percentile of a normal distribution lies this many standard deviations above its median.
BASELINES = ("median", "high", "average", "ratio", "weight", "usual_size")
FOUND = dict.fromkeys(BASELINES, "float32") | {"circle": "int8", "peers": "int32"}
BLOCK_ROWS = 250_000

Columns = dict[str, np.ndarray]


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
    if measure == tuning.MIX and first == "practice":
        first = "specialty"  # Upcoders gather in the practices that live on visits, and would set the bar there.
    circles = {name: _circle_of(providers, CIRCLES[name]) for name in widening(first)}
    has_code = seen.cells["code"].notna().to_numpy()
    rows = {name: column.to_numpy() for name, column in seen.rows.items()}
    found = {name: np.zeros(len(seen.rows), kind) for name, kind in FOUND.items()}

    def compare(block: np.ndarray) -> None:
        own = {name: column[block] for name, column in rows.items()}
        for name, values in _compared(own, circles, has_code).items():
            found[name][block] = values

    Runner().map(compare, _blocks(rows["cell"]), "Comparing billing with peers")
    rows.pop("second", None)
    has_peers = found["peers"] > 0
    columns = {name: part.pop(name)[has_peers] for part in (rows, found) for name in list(part)}
    compared = pd.DataFrame(columns, copy=False)
    compared["spread"] = _spread(compared, measure) if len(compared) else np.float32(0)
    return compared.drop(columns="usual_size")


def _circle_of(providers: pd.DataFrame, circle: Circle) -> np.ndarray:
    """A number for each provider, which those in one circle share."""
    if not circle.columns:
        return np.zeros(len(providers), np.int64)
    return providers.groupby(list(circle.columns), dropna=False).ngroup().to_numpy()


def _blocks(cell: np.ndarray) -> list[np.ndarray]:
    """The rows' positions, a few whole cells at a time. Peers share a cell, so each block can be worked alone."""
    block = (np.cumsum(np.bincount(cell)) // BLOCK_ROWS).astype(np.int16)[cell]
    return list(pd.Series(block).groupby(block).indices.values())


def _compared(rows: Columns, circles: dict[str, np.ndarray], has_code: np.ndarray) -> Columns:
    """FOUND for each row, from the first circle that holds peers enough."""
    cell = rows["cell"].astype(np.int64)
    found = {name: np.zeros(len(cell), kind) for name, kind in FOUND.items()}
    for name, circle_of in circles.items():
        group = pd.factorize(cell * len(circle_of) + circle_of[rows["provider"]])[0]
        others = (np.bincount(group) - 1)[group]
        served = (found["peers"] == 0) & (others >= CIRCLES[name].fewest)
        if name == "all" and len(circles) > 1:
            served &= has_code[cell]  # Other specialties are a guide to one service, but not to a whole practice.
        if not served.any():
            continue
        needed = np.flatnonzero((np.bincount(group, served) > 0)[group])
        baselines = _baselines({column: values[needed] for column, values in rows.items()}, group[needed])
        for column, values in baselines.items():
            found[column][served] = values[served[needed]]
        found["circle"][served], found["peers"][served] = list(CIRCLES).index(name), others[served]
    return found


def _baselines(rows: Columns, group: np.ndarray) -> Columns:
    observed, size, dollars = (rows[name].astype(np.float32) for name in ("observed", "size", "dollars"))
    ranked = Ranked(observed, group)
    median, high = ranked.median_of_others(), ranked.upper_decile_of_others()
    average = mean_of_others(np.minimum(observed, high**2 / median), group)
    ratio = observed / median
    if "second" in rows:
        second = rows["second"].astype(np.float32)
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

"""How much a cell counts: 1 for a link, or its visits, damped until no handful of cells outweighs the rest."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from engine.coclustering.families import TINY
from engine.coclustering.matrix import LinkMatrix
from engine.coclustering.model import Model, exposure, partition

ROOTS = {1: "", 2: "square root", 3: "cube root", 4: "fourth root", 8: "eighth root"}
LEAST_EFFECTIVE = 0.5  # of the links: Kish's effective sample size, with the cells as weights


@dataclass(frozen=True)
class Weighting:
    visits: bool = False  # whether visits count, rather than links
    root: int = 1  # a cell is this root of its visits
    usual: float = 1.0  # the median cell
    dispersion: float = 1.0  # how much of a cell carries the evidence of one independent link

    def cells(self, matrix: LinkMatrix) -> csr_array:
        return csr_array(matrix.counts.power(1 / self.root)) if self.visits else matrix.links

    def of_newcomers(self, matrix: LinkMatrix) -> csr_array:
        """A bare list of links gives no visits, so each link counts as a usual one."""
        return self.cells(matrix) if matrix.counts.max() > 1 else matrix.links * self.usual

    @property
    def notes(self) -> tuple[str, ...]:
        if self.root == 1:
            return ()
        return (f"A few very large counts would outweigh all others, so each counts as its {ROOTS[self.root]}.",)


def weighting_of(matrix: LinkMatrix, visits: bool) -> Weighting:
    """Units of a drug, or a year of dialysis, can be thousands of times the usual count."""
    if not visits:
        return Weighting()
    for root in ROOTS:
        cells = matrix.counts.data.astype(float) ** (1 / root)
        if cells.sum() ** 2 / (cells @ cells) >= LEAST_EFFECTIVE * len(cells):
            break
    return Weighting(True, root, float(np.median(cells)))


def dispersion_of(model: Model, labels: list[np.ndarray], shape: tuple[int, ...]) -> float:
    """Visits come in runs, so they vary more than Poisson counts. This is their variance over their mean."""
    state = partition(model, labels, shape)
    rate = state.links / np.maximum(exposure(model, state), TINY)
    rows, columns = (np.bincount(own, side.size**2, n) for own, side, n in zip(labels, model.sides, shape, strict=True))
    visits = model.sides[0].counts.data.astype(float)
    return max(1.0, float((visits @ visits - rows @ rate**2 @ columns) / visits.sum()))

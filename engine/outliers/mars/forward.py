"""The forward pass: add the best hinge pair until none helps."""

import math
from typing import NamedTuple

import numpy as np

from engine.outliers.mars import kernels
from engine.outliers.mars.knots import KnotBins
from engine.outliers.mars.settings import MarsSettings
from engine.outliers.mars.terms import ABOVE, BELOW, LINEAR, Factor, Term

_REORTHOGONALISE = 1e-3  # Gram-Schmidt loses accuracy when it removes nearly all of a column


class Parent(NamedTuple):
    """A term that a further hinge may multiply."""

    term: Term
    column: np.ndarray
    support: np.ndarray  # the rows where the column is not zero
    sums: np.ndarray  # of its candidates; see `kernels`


class ForwardPass:
    """A growing weighted basis B, held as B = QR, and every candidate's products with it."""

    def __init__(
        self,
        x: np.ndarray,
        y: np.ndarray,
        weights: np.ndarray,
        repeats: np.ndarray,
        bins: KnotBins,
        settings: MarsSettings,
    ) -> None:
        self.x, self.repeats, self.bins, self.settings = x, repeats, bins, settings
        self.rows = float(repeats.sum())
        self.most_terms = settings.most_terms(x.shape[1])
        room = min(self.most_terms, len(y)) + 2  # the last pair may overshoot; pruning cuts back
        self.terms: list[Term] = []
        self.q, self.r = np.empty((room, len(y))), np.zeros((room, room))
        self.loadings = np.zeros(room)
        self.parents: list[Parent] = []
        self.fresh: list[tuple[Term, np.ndarray]] = []  # the last step's terms, with their columns
        root = np.sqrt(weights)
        self.response = root * y
        self.residual = self.response.copy()
        self._extend((), root)

    @property
    def rss(self) -> float:
        return float(self.residual @ self.residual)

    def run(self) -> None:
        rss = self.rss
        least_gain = max(self.settings.thresh, kernels.DEPENDENT) * rss
        while rss > least_gain and len(self.terms) < self.most_terms:
            self.step()
            before, rss = rss, self.rss
            if before - rss < least_gain:
                break

    def step(self) -> None:
        """Add the linear term or hinge pair that leaves the lowest GCV, if there is one."""
        self._update_candidates()
        one, two = (self.settings.gcv_factor(len(self.terms) + n, self.rows) for n in (1, 2))
        rss, best, winner = self.rss, math.inf, None
        for term, column, _, sums in self.parents:
            best, predictor, knot = kernels.best_candidate(sums, rss, one, two, best)
            if predictor >= 0:
                winner = term, column, predictor, knot
        if winner is None:
            return
        term, column, predictor, knot = winner
        for side in (ABOVE, BELOW) if knot else (LINEAR,):
            factor = Factor(predictor, float(self.bins.knots[predictor, knot]), side)
            self._extend((*term, factor), column * factor.at(self.x[:, predictor]))

    def _update_candidates(self) -> None:
        """Bring the sums up to date with the last step's terms. The final step never needs this."""
        for parent in self.parents:
            self._project_out(parent, len(self.terms) - len(self.fresh))
        for term, column in self.fresh:
            if len(term) < min(self.settings.max_degree, self.x.shape[1]):
                self.parents.append(self._parent(term, column))
        self.fresh = []

    def _extend(self, term: Term, column: np.ndarray) -> None:
        """Add a column to Q and R, unless the basis already spans it."""
        size = len(self.terms)
        known, norm = self.q[:size], column @ column
        overlap = known @ column
        rest = np.subtract(column, overlap @ known, out=self.q[size])
        if rest @ rest < _REORTHOGONALISE * norm:
            again = known @ rest
            rest -= again @ known
            overlap += again
        length = math.sqrt(rest @ rest)
        if length**2 <= kernels.DEPENDENT * norm:
            return
        rest *= 1 / length
        self.r[:size, size], self.r[size, size] = overlap, length
        self.loadings[size] = rest @ self.residual
        self.residual -= self.loadings[size] * rest
        self.terms.append(term)
        self.fresh.append((term, column))

    def _parent(self, term: Term, column: np.ndarray) -> Parent:
        predictors, nonzero = self.x.shape[1], column != 0
        support = np.flatnonzero(nonzero).astype(np.uint32)
        minspan = self.settings.rows_between_knots(predictors, self.repeats @ nonzero)
        endspan = self.settings.rows_beyond_knots(predictors, interaction=bool(term))
        sums = np.empty((4, *self.bins.knots.shape))
        kernels.start_sums(sums, *self.bins, column, support, self.response, self.repeats, minspan, endspan)
        for factor in term:  # a predictor appears once in a product
            sums[kernels.NOISE, factor.predictor] = np.inf
        parent = Parent(term, column, support, sums)
        self._project_out(parent, 0)
        return parent

    def _project_out(self, parent: Parent, start: int) -> None:
        new = slice(start, len(self.terms))
        kernels.project_out(parent.sums, *self.bins, parent.column, parent.support, self.q[new], self.loadings[new])

"""Improve the multipliers of a small program, so that the lower bound comes near the optimum.

The exact solver's own multipliers are rough: its weights converge long before they do. With x_c and y_c
as in `bound.py`, and X = A A^T and Y = B B^T over their traces, L-BFGS raises the soft minimum

    -1/sharpness * log of the sum over c of (y_c / x_c)^-sharpness

over the square factors A and B, as the sharpness grows.
"""

from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from geometry.arrays import Floats
from learning.cycles.cycleset import CycleSet
from learning.cycles.solvers.descent import Descent
from learning.cycles.solvers.exact import outer_products
from learning.cycles.solvers.program import Dual, Program

FIRST_SHARPNESS = 20
"""From a softer start, the factors spend their first rounds far from the minimum that counts."""
SHARPENING = 3
ROUNDS = 5
"""Each round is SHARPENING times as sharp as the last."""
STEPS = 25
FULL_DIMENSION = 175
MOST_STEPS = 70
"""A round takes STEPS at FULL_DIMENSION. Past it there are fewer, as each is dear. Below it there are more,
up to MOST_STEPS, which a badly conditioned program needs."""
FILL = 0.3
"""The trace spread evenly over the start, since a direction that a factor lacks has no gradient."""
MOST_PAIRS = 2e7
"""Pairs of chords within the cycles, at 16 bytes each. Only the candidates of a cut can have more."""


class _SoftMinimum:
    """In orthonormal coordinates. A long cycle's quotient cancels, and so needs double precision."""

    def __init__(self, program: Program, cycles: CycleSet) -> None:
        space = program.space
        self.products = outer_products(cycles.vectors[:, space.chords]).astype(float)
        self.sum_products = self.products.T
        self.lengths = cycles.lengths
        self.frame = space.frame
        self.fixed = (program.fixed.matrix(space.chords) / program.budget).toarray()

    def _quotients(self, factor: Floats) -> Floats:
        """x_c times the trace of X."""
        on_chords = self.frame.T @ factor
        matrix = (on_chords @ on_chords.T).ravel()
        return 2 * (self.products @ matrix) / self.lengths + self.fixed.ravel() @ matrix

    def _gradient(self, factor: Floats, quotients: Floats, shares: Floats) -> Floats:
        """That of the sum of share_c * log x_c, where the shares sum to 1."""
        slopes = shares / quotients
        triangle = (self.sum_products @ (slopes / self.lengths)).reshape(self.fixed.shape)
        matrix = triangle + triangle.T + slopes.sum() * self.fixed
        return 2 * (self.frame @ (matrix @ (self.frame.T @ factor)) - factor / np.vdot(factor, factor))

    def negative(self, sharpness: float, point: Floats) -> tuple[float, Floats]:
        """Minus the soft minimum, and the gradient of that, at the two flattened factors."""
        low, high = point.reshape(2, *self.fixed.shape)
        x = self._quotients(low)
        y = self._quotients(high)
        logs = np.log(y / x * (np.vdot(low, low) / np.vdot(high, high)))
        terms = np.exp(-sharpness * (logs - logs.min()))
        shares = terms / terms.sum()
        gradient = np.array([self._gradient(low, x, shares), -self._gradient(high, y, shares)])
        return float(np.log(terms.sum()) / sharpness - logs.min()), gradient.ravel()


def _square_factor(coordinates: Floats) -> Floats:
    matrix = coordinates @ coordinates.T
    values, vectors = np.linalg.eigh(matrix / np.trace(matrix))
    return vectors * np.sqrt(values + FILL / len(values))


@threadpool_limits.wrap(1, "blas")  # For the reason given at `exact.solve`.
def improve(program: Program, cycles: CycleSet, dual: Dual) -> Dual:
    """Better multipliers for these candidates, or the same if they are too many to afford."""
    space = program.space
    chords = np.diff(cycles.vectors[:, space.chords].indptr).astype(float)
    if chords @ chords / 2 > MOST_PAIRS:
        return dual
    objective = _SoftMinimum(program, cycles)
    factors = [_square_factor(space.frame @ factor[space.chords]) for factor in (dual.low, dual.high)]
    descent = Descent(np.ravel(factors))
    steps = min(round(STEPS * (FULL_DIMENSION / space.dimension) ** 1.5), MOST_STEPS)
    for turn in range(ROUNDS):
        descent.run(partial(objective.negative, FIRST_SHARPNESS * SHARPENING**turn), steps)
        descent.stiffen(SHARPENING)
    low, high = descent.point.reshape(2, space.dimension, space.dimension)
    return Dual(space.edge_vectors(low), space.edge_vectors(high))

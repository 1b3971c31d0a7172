"""Solve the weight program to its optimum, where whole eigendecompositions are affordable.

The program minimises s2(H) - g s1(H), which is the maximum of <Y - X, H> over positive semidefinite
Y of trace 1 and X of trace g. The method of multipliers, with Z = Y - X and a penalty r, minimises

    L(H) = max over Z' of <Z', H> - |Z' - Z|^2 / (2 r),

and then takes the maximiser as the next Z. That maximiser, which is also the gradient of L, comes from
the eigenvalues of r H + Z by projecting each end on a simplex.

Writing |v_c|^2 w_c = budget * p_c^2 / |p|^2 removes the constraints on the weights and scales each
step to the weight, so plain L-BFGS over the point p does each round.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import linalg, sparse
from threadpoolctl import threadpool_limits

from geometry.arrays import Floats
from learning.cycles.cycleset import CycleSet
from learning.cycles.solvers.descent import Descent
from learning.cycles.solvers.program import Dual, Program, Solution
from learning.cycles.space import Space, Spectrum

ROUNDS = 40
"""The most updates of the multiplier. About ten are usual."""
STEPS = 12
"""Steps of L-BFGS in a round. The multiplier gains more from fresh rounds than from exact ones."""
FIRST_PENALTY = 30
"""r times the dimension and the relative spread, at which a fair part of the spectrum feels each end."""
GROWTH = 1.6
GROWING_ROUNDS = 8
"""The penalty grows by GROWTH in each of the first GROWING_ROUNDS, and so sharpens L towards the program."""
TOLERANCE = 0.004
STALLED_ROUNDS = 2
"""The solver stops once STALLED_ROUNDS in a row change the objective by less than TOLERANCE of it."""
SETTLING_ROUNDS = 2
"""The first rounds never count as stalled, as the multiplier is still far off."""
PERFECT = 1e-5
"""A relative spread that single precision cannot improve."""


def outer_products(vectors: sparse.csr_array) -> sparse.csr_array:
    """Row i is the lower triangle of v_i v_i^T, flattened, with the diagonal halved."""
    count, size = vectors.shape
    lengths = np.diff(vectors.indptr).astype(np.int64)
    row_starts = vectors.indptr[:-1].repeat(lengths)
    # Each entry of a vector is paired with itself and with those before it.
    partners = np.arange(vectors.nnz) - row_starts + 1
    left = np.arange(vectors.nnz).repeat(partners)
    right = np.arange(len(left)) - (partners.cumsum() - partners - row_starts).repeat(partners)
    values = vectors.data[left] * vectors.data[right] * np.where(left == right, 0.5, 1)
    offsets = np.concatenate([[0], (lengths * (lengths + 1) // 2).cumsum()])
    columns = vectors.indices[left] * size + vectors.indices[right]
    return sparse.csr_array((values.astype(np.float32), columns, offsets), shape=(count, size * size))


def _project_on_simplex(descending: Floats, total: float) -> tuple[Floats, float]:
    """The z >= 0 of sum `total` that maximises z . values - |z|^2 / 2, and that maximum.

    It is the values' excess over the level at which the excess has that sum.
    """
    level = ((descending.cumsum() - total) / np.arange(1, len(descending) + 1)).max()
    excess = np.maximum(descending - level, 0)
    return excess, total * level + excess @ excess / 2


@dataclass(frozen=True)
class _Multiplier:
    """Z = Y - X, with the eigenvalues of each part on their common eigenvectors."""

    matrix: Floats
    vectors: Floats
    low: Floats
    high: Floats

    def dual(self, space: Space) -> Dual:
        def factor(values: Floats) -> Floats:
            used = values > 0
            return space.edge_vectors(self.vectors[:, used] * np.sqrt(values[used]))

        return Dual(factor(self.low), factor(self.high))


class _Lagrangian:
    """H and L as functions of the point p.

    Matrices are in orthonormal coordinates and in single precision. To keep their digits, H is taken in
    units of its mean eigenvalue, less the identity.
    """

    latest: _Multiplier
    """The maximiser at the point of the last call of `evaluate`."""

    def __init__(self, program: Program, cycles: CycleSet) -> None:
        space = program.space
        self.mean = program.mean
        self.products = outer_products(cycles.vectors[:, space.chords])
        self.sum_products = self.products.T
        self.frame = space.frame.astype(np.float32)
        self.fixed = (space.dense(program.fixed) / self.mean - np.eye(space.dimension)).astype(np.float32)
        self.full_weights = (program.budget / self.mean / cycles.lengths).astype(np.float32)

    def matrix(self, point: Floats) -> Floats:
        weights = self.full_weights * point**2 / (point @ point)
        triangle = (self.sum_products @ weights).reshape(self.fixed.shape)
        return self.fixed + self.frame @ (triangle + triangle.T) @ self.frame.T

    def spectrum(self, point: Floats) -> Spectrum:
        values = linalg.eigvalsh(self.matrix(point), driver="ev", check_finite=False).astype(float)
        return Spectrum(self.mean * (1 + values[0]), self.mean * (1 + values[-1]))

    def evaluate(
        self, multiplier: Floats, penalty: float, emphasis: float, point: Floats
    ) -> tuple[float, Floats]:
        """L up to a constant, and its gradient in p."""
        shifted = penalty * self.matrix(point) + multiplier
        values, vectors = linalg.eigh(shifted, driver="evd", overwrite_a=True, check_finite=False)
        high, top = _project_on_simplex(values[::-1].astype(float), 1.0)
        low, bottom = _project_on_simplex(-values.astype(float), emphasis)
        maximiser = (vectors * (high[::-1] - low).astype(np.float32)) @ vectors.T
        self.latest = _Multiplier(maximiser, vectors, low, high[::-1])

        by_share = 2 * self.full_weights * (self.products @ (self.frame.T @ maximiser @ self.frame).ravel())
        norm = point @ point
        by_point = 2 * point / norm * (by_share - by_share @ point**2 / norm)
        return (top + bottom) / penalty, by_point


# NumPy's and SciPy's BLAS threads spin against each other on these small matrices, and slow it fortyfold.
@threadpool_limits.wrap(1, "blas")
def solve(program: Program, cycles: CycleSet) -> Solution:
    """The best weights that any round reached, and the last multiplier."""
    lagrangian = _Lagrangian(program, cycles)
    descent = Descent((1 / cycles.lengths).astype(np.float32))
    current = lagrangian.spectrum(descent.point)
    best_point = descent.point
    best = current
    multiplier = np.zeros_like(lagrangian.fixed)
    emphasis = 1.0
    penalty = 1.0
    stalled = 0
    for turn in range(ROUNDS):
        spread = current.spread / program.mean
        if spread < PERFECT or stalled == STALLED_ROUNDS:
            break
        emphasis = float(np.sqrt(emphasis * program.emphasis(current)))  # Half way, lest it oscillate.
        new_penalty = float(FIRST_PENALTY * GROWTH ** min(turn, GROWING_ROUNDS) / (len(multiplier) * spread))
        descent.stiffen(new_penalty / penalty)
        penalty = new_penalty
        descent.run(partial(lagrangian.evaluate, multiplier, penalty, emphasis), STEPS)
        multiplier = lagrangian.latest.matrix

        last_cost = program.cost(current)
        current = lagrangian.spectrum(descent.point)
        cost = program.cost(current)
        if cost < program.cost(best):
            best_point = descent.point
            best = current
        is_stalled = turn >= SETTLING_ROUNDS and abs(cost - last_cost) < TOLERANCE * cost
        stalled = stalled + 1 if is_stalled else 0

    weights = program.spend(cycles, best_point.astype(float) ** 2 / cycles.lengths)
    dual = lagrangian.latest.dual(program.space) if turn else None
    return Solution(cycles, weights, best, dual)

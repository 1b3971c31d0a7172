"""Solve the weight program to its optimum, where whole eigendecompositions are affordable.

An augmented Lagrangian takes both matrix inequalities: with the multiplier Y, its gradient in H is
the eigenvalues of penalty * H + Y, projected on a simplex at each end. Writing w_c = x_c^2 removes
the other constraints and scales each step to the weight, so plain L-BFGS does the inner rounds.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from scipy import linalg, sparse
from threadpoolctl import threadpool_limits

from geometry.arrays import Floats
from learning.cycles.cycleset import CycleSet
from learning.cycles.solvers.program import Program
from learning.cycles.space import Spectrum

ROUNDS = 40
STEPS = 12
MEMORY = 12
GROWTH = 1.6


@dataclass
class _Descent:
    """L-BFGS that keeps its curvature pairs while the objective drifts; SciPy's would start afresh."""

    point: Floats
    pairs: list[tuple[Floats, Floats, float]] = field(default_factory=list)

    def direction(self, gradient: Floats) -> Floats:
        if not self.pairs:
            return -gradient * (0.05 * np.linalg.norm(self.point) / np.linalg.norm(gradient))
        direction, shares = -gradient, []
        for step, change, curvature in reversed(self.pairs):
            shares.append((step @ direction) / curvature)
            direction -= shares[-1] * change
        _, change, curvature = self.pairs[-1]
        direction *= curvature / (change @ change)
        for step, change, curvature in self.pairs:
            direction += (shares.pop() - (change @ direction) / curvature) * step
        return direction

    def run(self, objective: Callable[[Floats], tuple[float, Floats]]) -> None:
        value, gradient = objective(self.point)
        for _ in range(STEPS):
            if gradient @ gradient < 1e-20:
                return
            step = self.direction(gradient)
            for _ in range(6):
                reached, slope = objective(self.point + step)
                if reached <= value + 1e-4 * (gradient @ step) + 1e-7:
                    break
                step *= 0.3
            else:
                self.pairs.clear()
                objective(self.point)
                return
            change = slope - gradient
            if (curvature := float(step @ change)) > 1e-14:
                self.pairs = [*self.pairs[1 - MEMORY :], (step, change, curvature)]
            self.point, value, gradient = self.point + step, reached, slope

    def stiffen(self, factor: float) -> None:
        self.pairs = [(step, factor * change, factor * curvature) for step, change, curvature in self.pairs]


def _outer_products(vectors: sparse.csr_array) -> sparse.csr_array:
    """Row i is the lower triangle of v_i v_i^T, flattened, with the diagonal halved."""
    count, size = vectors.shape
    lengths = np.diff(vectors.indptr).astype(np.int64)
    starts = vectors.indptr[:-1].repeat(lengths)
    partners = np.arange(vectors.nnz) - starts + 1
    left = np.arange(vectors.nnz).repeat(partners)
    right = np.arange(len(left)) - (partners.cumsum() - partners - starts).repeat(partners)
    values = vectors.data[left] * vectors.data[right] * np.where(left == right, 0.5, 1)
    offsets = np.concatenate([[0], (lengths * (lengths + 1) // 2).cumsum()])
    columns = vectors.indices[left] * size + vectors.indices[right]
    return sparse.csr_array((values.astype(np.float32), columns, offsets), shape=(count, size * size))


def _excess(descending: Floats, total: float) -> tuple[Floats, float]:
    """The values' excess over the level that makes it sum to `total`, and the smoothed total * maximum."""
    level = ((descending.cumsum() - total) / np.arange(1, len(descending) + 1)).max()
    excess = np.maximum(descending - level, 0)
    return excess, total * level + excess @ excess / 2


# NumPy's and SciPy's BLAS threads spin against each other on these small matrices, and slow it fortyfold.
@threadpool_limits.wrap(1, "blas")
def solve(program: Program, cycles: CycleSet, tolerance: float = 0.004) -> Floats:
    """Weights of the cycles. Stops once two rounds in a row gain less than `tolerance` of the objective."""
    space, size = program.space, program.space.dimension
    products = _outer_products(cycles.vectors[:, space.chords])
    gather = products.T
    # In single precision and in units of the mean eigenvalue, which is taken off the diagonal.
    frame = space.frame.astype(np.float32)
    fixed = (space.dense(program.fixed) / program.mean - np.eye(size)).astype(np.float32)
    share = (program.budget / program.mean / cycles.lengths).astype(np.float32)
    multiplier = proposal = np.zeros_like(fixed)

    def matrix(point: Floats) -> Floats:
        half = (gather @ (share * point**2 / (point @ point))).reshape(size, size)
        return fixed + frame @ (half + half.T) @ frame.T

    def measure(point: Floats) -> Spectrum:
        values = linalg.eigvalsh(matrix(point), driver="ev", check_finite=False).astype(float)
        return Spectrum(*(program.mean * (1 + values[[0, -1]])))

    def lagrangian(point: Floats) -> tuple[float, Floats]:
        nonlocal proposal
        shifted = penalty * matrix(point) + multiplier
        values, vectors = linalg.eigh(shifted, driver="evd", overwrite_a=True, check_finite=False)
        above, top = _excess(values[::-1].astype(float), 1.0)
        below, bottom = _excess(-values.astype(float), emphasis)
        proposal = (vectors * (above[::-1] - below).astype(np.float32)) @ vectors.T
        slope = 2 * share * (products @ (frame.T @ proposal @ frame).ravel())
        norm = point @ point
        return (top + bottom) / penalty, 2 * point / norm * (slope - slope @ point**2 / norm)

    best = (1 / cycles.lengths).astype(np.float32)
    descent, current = _Descent(best), measure(best)
    costs, emphasis, penalty, stalled = [program.cost(current)], 1.0, 1.0, 0
    for turn in range(ROUNDS):
        spread = current.spread / program.mean
        if spread < 1e-5 or stalled == 2:
            break
        emphasis = float(np.sqrt(emphasis * program.emphasis(current)))
        wanted = float(30 * GROWTH ** min(turn, 8) / (size * spread))
        descent.stiffen(wanted / penalty)
        penalty = wanted
        descent.run(lagrangian)
        multiplier, current = proposal, measure(descent.point)
        cost = program.cost(current)
        if cost < min(costs):
            best = descent.point
        stalled = stalled + 1 if turn > 1 and abs(cost - costs[-1]) < tolerance * cost else 0
        costs.append(cost)
    return program.spend(cycles, best.astype(float) ** 2 / cycles.lengths)

"""Fit H to a multiple of the identity in Frobenius norm, with few cycles and no eigenvectors.

With P the projector on the range of H, this minimises

    | mean * P - fixed - sum of w_c v_c v_c^T |^2    over w >= 0,

which is the variance of the eigenvalues. It is a non-negative least-squares problem, on which coordinate
descent needs a few dozen sweeps.
"""

import numpy as np
from tqdm import trange

from geometry.arrays import Floats, Ints
from learning.cycles.cycleset import CycleSet
from learning.cycles.solvers import kernels
from learning.cycles.solvers.program import Program

DIAGONAL = 0.1
"""Many cycles share each diagonal entry and can make up for one that leaves, so selection discounts them."""
FITTING_SWEEPS = 14
"""So many with the diagonal discounted, which converge faster, and so many again with its full weight."""
SELECTING_SWEEPS = 32
ROOMY_SWEEPS = 10
"""These suffice where the count is over half of a shortlist, as little then rides on which cycles stay."""
RANKING_SWEEPS = 4
SHORTLIST = 60
"""Candidates kept for each dimension, once the first RANKING_SWEEPS have ranked them."""
SURPLUS = 2
NARROWING = 0.8
"""Selection starts with SURPLUS spare cycles for each wanted one, and has none after this part of it."""


def _target(program: Program) -> Floats:
    """(m, m) mean * P - fixed: the residual while every weight is zero."""
    target = program.space.projector()
    target *= program.mean
    fixed = program.fixed.matrix().tocoo()
    target[fixed.row, fixed.col] -= fixed.data
    return target


def _shortest_first(cycles: CycleSet, rng: np.random.Generator) -> Ints:
    return np.lexsort((rng.random(len(cycles)), cycles.lengths))


def select(program: Program, cycles: CycleSet, count: int, rng: np.random.Generator) -> Ints:
    """The indices of the `count` most useful cycles, best first.

    The least gain that earns a weight rises from sweep to sweep, until only `count` cycles are in use.
    """
    listed = _shortest_first(cycles, rng)
    rows = kernels.rows(cycles.vectors[listed])
    weights = np.zeros(len(cycles))
    residual = _target(program)
    usual_shortlist = SHORTLIST * program.space.dimension
    shortlist = max(2 * count, usual_shortlist)
    sweeps = ROOMY_SWEEPS if 2 * count > usual_shortlist else SELECTING_SWEEPS
    threshold = 0.0
    for turn in trange(sweeps, desc="selecting", disable=None, leave=False):
        gains = kernels.sweep(residual, rows, weights, DIAGONAL, threshold)
        remaining = max(0, 1 - turn / (NARROWING * sweeps))
        places = min(len(gains), int(count * (1 + SURPLUS * remaining**2)))
        threshold = max(0.0, float(np.partition(gains, -places)[-places]))
        if turn + 1 == RANKING_SWEEPS and len(gains) > shortlist:
            kept = np.flatnonzero((weights > 0) | (gains >= np.sort(gains)[-shortlist]))
            listed = listed[kept]
            weights = weights[kept]
            rows = kernels.rows(cycles.vectors[listed])
    return listed[np.argsort(-gains)[:count]]


def fit(program: Program, cycles: CycleSet, rng: np.random.Generator) -> Floats:
    """Weights of the cycles, many of them zero."""
    order = _shortest_first(cycles, rng)
    rows = kernels.rows(cycles.vectors[order])
    weights = np.zeros(len(cycles))
    residual = _target(program)
    for diagonal in [DIAGONAL] * FITTING_SWEEPS + [1.0] * FITTING_SWEEPS:
        kernels.sweep(residual, rows, weights, diagonal, 0.0)
    return program.spend(cycles, weights[np.argsort(order)])

"""Fit H to a multiple of the identity in Frobenius norm, with few cycles and no eigenvectors.

This minimises the variance of the eigenvalues. It is a non-negative least-squares problem, on which
coordinate descent needs a few dozen sweeps.
"""

import numpy as np
from tqdm import trange

from geometry.arrays import Floats, Ints
from learning.cycles.cycleset import CycleSet
from learning.cycles.solvers import kernels
from learning.cycles.solvers.program import Program

SETTLING = 14
SHORTLIST = 60
"""Candidates kept for each dimension, once the first sweeps have ranked them."""
DIAGONAL = 0.1
"""Many cycles share each diagonal entry and can make up for one that leaves, so selection discounts them."""


def _target(program: Program) -> Floats:
    target = program.space.projector()
    target *= program.mean
    fixed = program.fixed.matrix().tocoo()
    target[fixed.row, fixed.col] -= fixed.data
    return target


def select(program: Program, cycles: CycleSet, count: int, rng: np.random.Generator) -> Ints:
    """The indices of the `count` most useful cycles, best first.

    The least gain that earns a weight rises until the number in use has fallen from 3 * count to count.
    """
    listed = np.lexsort((rng.random(len(cycles)), cycles.lengths))
    rows, weights = kernels.rows(cycles.vectors[listed]), np.zeros(len(cycles))
    residual, threshold = _target(program), 0.0
    roomy = count > SHORTLIST * program.space.dimension / 2  # Then little rides on which cycles stay.
    sweeps, shortlist = 10 if roomy else 32, max(2 * count, SHORTLIST * program.space.dimension)
    for turn in trange(sweeps, desc="selecting", disable=None, leave=False):
        gains = kernels.sweep(residual, rows, weights, DIAGONAL, threshold)
        places = min(len(gains), int(count * (1 + 2 * max(0, 1 - turn / (0.8 * sweeps)) ** 2)))
        threshold = max(0.0, float(np.partition(gains, -places)[-places]))
        if turn == 3 and len(gains) > shortlist:
            kept = np.flatnonzero((weights > 0) | (gains >= np.sort(gains)[-shortlist]))
            listed, weights = listed[kept], weights[kept]
            rows = kernels.rows(cycles.vectors[listed])
    return listed[np.argsort(-gains)[:count]]


def fit(program: Program, cycles: CycleSet, rng: np.random.Generator) -> Floats:
    """Weights of the cycles, many of them zero."""
    order = np.lexsort((rng.random(len(cycles)), cycles.lengths))
    rows, weights, residual = kernels.rows(cycles.vectors[order]), np.zeros(len(cycles)), _target(program)
    for diagonal in [DIAGONAL] * SETTLING + [1.0] * SETTLING:
        kernels.sweep(residual, rows, weights, diagonal, 0.0)
    return program.spend(cycles, weights[np.argsort(order)])

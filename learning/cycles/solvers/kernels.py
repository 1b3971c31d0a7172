"""The compiled loops of the solvers for large graphs."""

from typing import NamedTuple

import numba
import numpy as np
from scipy import sparse

from geometry.arrays import Floats, Ints


class Rows(NamedTuple):
    """The vectors v_c: those of cycle c are at `offsets[c]:offsets[c + 1]`, in ascending order of edge."""

    offsets: Ints
    edges: Ints
    signs: Floats


def rows(vectors: sparse.csr_array) -> Rows:
    """Sparse vectors as the loops take them. Unsigned indices spare numba its wrap-around checks."""
    return Rows(vectors.indptr.astype(np.uint32), vectors.indices.astype(np.uint32), vectors.data.astype("f"))


@numba.njit(cache=True, fastmath=True)
def sweep(residual: Floats, cycles: Rows, weights: Floats, diagonal: float, threshold: float) -> Floats:
    """Set each weight in turn to minimise the squared `residual`, whose lower triangle is kept current.

    With V = v_c v_c^T, and diagonal entries counting `diagonal` times in each inner product,

        best weight = w_c + <residual, V> / <V, V>,    gain = best weight^2 * <V, V>.

    A cycle whose gain is below `threshold` gets no weight. Returns the gains, negative where the best
    weight is.
    """
    offsets, edges, signs = cycles
    gains = np.empty(len(weights), np.float32)
    for cycle in range(len(weights)):
        first = offsets[cycle]
        past = offsets[cycle + 1]
        overlap = 0.0
        for i in range(first, past):
            row = residual[edges[i]]
            across = np.float32(0)
            for j in range(first, i):
                across += row[edges[j]] * signs[j]
            overlap += 2 * across * signs[i] + diagonal * row[edges[i]]
        length = float(past - first)
        curvature = length * (length - 1 + diagonal)
        weight = weights[cycle] + overlap / curvature
        gains[cycle] = weight * abs(weight) * curvature
        change = (weight if gains[cycle] > threshold else 0.0) - weights[cycle]
        if change:
            weights[cycle] += change
            for i in range(first, past):
                row = residual[edges[i]]
                for j in range(first, i + 1):
                    row[edges[j]] -= change * signs[i] * signs[j]
    return gains


@numba.njit(cache=True, fastmath=True)
def circulate(cycles: Rows, weights: Floats, block: Floats) -> tuple[Floats, Floats]:
    """The sum of w_c v_c v_c^T times an (m, k) block, and each |v_c^T block|^2, in one pass."""
    offsets, edges, signs = cycles
    product = np.zeros_like(block)
    energies = np.empty_like(weights)
    total = np.empty(block.shape[1], block.dtype)
    for cycle in range(len(weights)):
        total[:] = 0
        for i in range(offsets[cycle], offsets[cycle + 1]):
            row = block[edges[i]]
            factor = signs[i]
            for k in range(len(total)):
                total[k] += factor * row[k]
        for i in range(offsets[cycle], offsets[cycle + 1]):
            row = product[edges[i]]
            factor = signs[i] * weights[cycle]
            for k in range(len(total)):
                row[k] += factor * total[k]
        energy = np.float32(0)
        for k in range(len(total)):
            energy += total[k] * total[k]
        energies[cycle] = energy
    return product, energies

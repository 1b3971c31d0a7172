"""C_sup, and minimum cycle bases."""

from functools import partial, reduce
from operator import add

import numpy as np

from geometry.arrays import Ints
from hurwitz.errors import InputError
from learning.cycles.cycleset import CycleSet
from learning.cycles.graph import MappingGraph
from learning.cycles.trees import fundamental_basis, spanning_edges, tree_cycles

PAIRS = 2.5e8
"""The default bound on the sum of 100 + length^2 over cycles, which is what a sweep of a solver costs."""
CLOSURES = 2e7
"""Trees times edges, past which the roots are a random sample."""


def _thin(lengths: Ints, pairs: float, rng: np.random.Generator) -> Ints:
    """All the short cycles, and so many of each greater length that every scale costs about the same."""
    counts = np.bincount(lengths, minlength=1)
    length = np.maximum(np.arange(len(counts)), 1.0)
    cost = 100 + length**2
    if counts @ cost <= pairs:
        return np.arange(len(lengths))
    quotas = np.minimum(counts, np.geomspace(1, 1e14, 300)[:, None] / length**2.5)
    quota = quotas[max(int(np.searchsorted(quotas @ cost, pairs)) - 1, 0)]
    return np.flatnonzero(rng.random(len(lengths)) * counts[lengths] < quota[lengths])


def candidate_cycles(graph: MappingGraph, *, trees: int = 1, pairs: float = PAIRS, seed: int = 0) -> CycleSet:
    """C_sup: C_min, then the other distinct cycles of `trees` breadth-first trees at every vertex.

    Where they would cost more than `pairs` (see PAIRS), the long ones are thinned at random.
    """
    return (fundamental_basis(graph) + tree_pool(graph, trees, pairs, np.random.default_rng(seed))).distinct()


def tree_pool(graph: MappingGraph, trees: int, pairs: float, rng: np.random.Generator) -> CycleSet:
    """The distinct cycles of the trees at every vertex, thinned to `pairs`."""
    if trees < 1:
        raise InputError("the number of trees at each vertex must be at least 1")
    pool = CycleSet.from_steps(graph, [])
    if not graph.dimension:
        return pool
    limit = min(int(CLOSURES // graph.size), 64 * trees * graph.dimension)  # A lone ring needs few.
    roots = np.resize(rng.permutation(np.unique(graph.edges)), min(trees * graph.order, limit))
    for batch in tree_cycles(graph, roots, rng, partial(_thin, pairs=pairs, rng=rng)):
        pool = (pool + batch).distinct() if len(pool) or graph.one_way else batch
    return pool.take(_thin(pool.lengths, pairs, rng))


def minimum_basis(graph: MappingGraph) -> CycleSet:
    """A binary cycle basis of least total length, by Horton's greedy choice among the cycles of C_sup.

    It need not force consistency. Each edge carries one bit for every direction not yet spanned, so
    a cycle is independent of those chosen when the exclusive or of its edges' bits is not zero.
    """
    if graph.one_way:
        raise InputError("a minimum basis may run against edges, so it needs invertible maps")
    basis, index = CycleSet.from_steps(graph, []), np.arange(graph.dimension, dtype=np.uint64)
    bits = np.zeros((graph.size, graph.dimension // 64 + 1), np.uint64)
    bits[np.delete(np.arange(graph.size), spanning_edges(graph)), index // 64] = np.uint64(1) << index % 64
    for longest in 4 << np.arange(graph.order.bit_length()):
        if len(basis) == graph.dimension:
            break
        band = partial(_within, low=longest // 2 if longest > 4 else 0, high=longest)
        roots = np.unique(graph.edges[bits.any(axis=1), 0])  # Every independent cycle passes one.
        batches = tree_cycles(graph, roots, np.random.default_rng(0), band)
        pool = reduce(add, batches).distinct()
        order, chosen = np.argsort(pool.lengths, kind="stable"), list[int]()
        for first in range(0, len(pool), 256):
            if len(basis) + len(chosen) < graph.dimension:
                block = order[first : first + 256]
                chosen += block[_independent(pool.take(block), bits)].tolist()
        basis += pool.take(np.array(chosen, dtype=int))
        bits = bits[:, bits.any(axis=0)]
    return basis


def _within(lengths: Ints, low: int, high: int) -> Ints:
    return np.flatnonzero((lengths > low) & (lengths <= high))


def _independent(cycles: CycleSet, bits: Ints) -> list[int]:
    """Gaussian elimination modulo 2: the cycles that add a direction, which is then cleared from `bits`."""
    sums, found = np.bitwise_xor.reduceat(bits[cycles.edges], cycles.offsets[:-1]), []
    for cycle in np.flatnonzero(sums.any(axis=1)):
        if sums[cycle].any():
            pivot = sums[cycle].copy()
            word = pivot.argmax()
            bit = np.uint64(1 << int(pivot[word]).bit_length() - 1)
            for table in bits, sums:
                table[np.flatnonzero(table[:, word] & bit)] ^= pivot
            found.append(int(cycle))
    return found

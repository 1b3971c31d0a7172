"""Minimum cycle bases, by Horton's greedy choice among the cycles of breadth-first trees.

Each edge carries one bit for every direction of the binary cycle space that is not yet spanned. So a
cycle is independent of those chosen when the exclusive or of its edges' bits is not zero.
"""

from functools import partial, reduce
from operator import add

import numpy as np

from geometry.arrays import Ints
from hurwitz.errors import InputError
from learning.cycles.cycleset import CycleSet
from learning.cycles.graph import MappingGraph
from learning.cycles.trees import spanning_edges, tree_cycles

WORD = 64
"""Bits in each number of the table."""
FIRST_BAND = 4
"""Cycles are listed in bands of length, each reaching twice as far, as the long ones are seldom needed."""
BLOCK = 256
"""Cycles whose bits are summed at once."""


def minimum_basis(graph: MappingGraph) -> CycleSet:
    """A binary cycle basis of least total length. It need not force consistency.

    Args:
        graph: A graph of invertible maps.

    Returns:
        D cycles, the shortest first.

    Examples:
        >>> from learning.cycles import as_graph
        >>> minimum_basis(as_graph(["ab", "bc", "cd", "da", "ac"])).lengths.tolist()
        [3, 3]
    """
    if graph.one_way:
        raise InputError("a minimum basis may run against edges, so it needs invertible maps")
    basis = CycleSet.from_steps(graph, [])
    bits = _chord_bits(graph)
    searched = 0
    for longest in FIRST_BAND << np.arange(graph.order.bit_length()):
        if len(basis) == graph.dimension:
            break
        roots = np.unique(graph.edges[bits.any(axis=1), 0])  # Every independent cycle passes one.
        band = partial(_within, low=searched, high=longest)
        pool = reduce(add, tree_cycles(graph, roots, np.random.default_rng(0), band)).distinct()
        basis += _shortest_independent(pool, bits, graph.dimension - len(basis))
        bits = bits[:, bits.any(axis=0)]
        searched = longest
    return basis


def _chord_bits(graph: MappingGraph) -> Ints:
    """(m, words) with a bit of its own for each edge outside a spanning forest."""
    chords = np.delete(np.arange(graph.size), spanning_edges(graph))
    index = np.arange(graph.dimension, dtype=np.uint64)
    bits = np.zeros((graph.size, graph.dimension // WORD + 1), np.uint64)
    bits[chords, index // WORD] = np.uint64(1) << index % WORD
    return bits


def _within(lengths: Ints, low: int, high: int) -> Ints:
    return np.flatnonzero((lengths > low) & (lengths <= high))


def _shortest_independent(pool: CycleSet, bits: Ints, wanted: int) -> CycleSet:
    order = np.argsort(pool.lengths, kind="stable")
    chosen: list[int] = []
    for first in range(0, len(pool), BLOCK):
        if len(chosen) == wanted:
            break
        block = order[first : first + BLOCK]
        chosen += block[_independent(pool.take(block), bits)].tolist()
    return pool.take(np.array(chosen, dtype=int))


def _independent(cycles: CycleSet, bits: Ints) -> list[int]:
    """Gaussian elimination modulo 2: the cycles that add a direction, which is then cleared from `bits`."""
    sums = np.bitwise_xor.reduceat(bits[cycles.edges], cycles.offsets[:-1])
    found = []
    for cycle in np.flatnonzero(sums.any(axis=1)):
        if sums[cycle].any():
            pivot = sums[cycle].copy()
            word = pivot.argmax()
            highest_bit = np.uint64(1 << (int(pivot[word]).bit_length() - 1))
            for table in bits, sums:
                table[np.flatnonzero(table[:, word] & highest_bit)] ^= pivot
            found.append(int(cycle))
    return found

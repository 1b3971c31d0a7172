"""The cycles among which weight is shared: the paper's C_sup, and winding cycles that enrich it.

Breadth-first trees send every long cycle through the same short cuts. Where a graph has corridors of
parallel routes, as pose graphs do, those edges are then overloaded whatever the weights. Shortest-path
trees under random edge lengths spread the long cycles over all the routes.
"""

from functools import partial

import numpy as np

from geometry.arrays import Ints
from hurwitz.errors import InputError
from learning.cycles.cycleset import CycleSet
from learning.cycles.graph import MappingGraph
from learning.cycles.trees import fundamental_basis, tree_cycles

PAIRS = 2.5e8
"""The default bound on what a solver's sweep costs: the sum over cycles of OVERHEAD + length^2."""
OVERHEAD = 100
"""What any cycle costs in a sweep, in units of one pair of its edges."""
THINNING = 2.5
"""Thinned cycles of length L number about 1 / L^THINNING, so that each scale costs nearly the same."""
QUOTA_SCALES = np.geomspace(1, 1e14, 300)
"""The constants of that law that are tried, each about a tenth above the last."""
CLOSURES = 2e7
"""Trees times edges, past which the roots are a random sample."""
TREES_PER_DIMENSION = 64
"""More trees than this find few new cycles: a lone ring has but one."""
WINDING_TREES = 400
"""Enough to fill the default bound on graphs that need them."""


def _thin(lengths: Ints, pairs: float, rng: np.random.Generator) -> Ints:
    """The indices of all the short cycles, and of so many longer ones that a sweep costs about `pairs`."""
    counts = np.bincount(lengths, minlength=1)
    length = np.maximum(np.arange(len(counts)), 1.0)
    cost = OVERHEAD + length**2
    if counts @ cost <= pairs:
        return np.arange(len(lengths))
    quotas = np.minimum(counts, QUOTA_SCALES[:, None] / length**THINNING)
    affordable = int(np.searchsorted(quotas @ cost, pairs))
    quota = quotas[max(affordable - 1, 0)]
    return np.flatnonzero(rng.random(len(lengths)) * counts[lengths] < quota[lengths])


def _pool(graph: MappingGraph, trees: int, pairs: float, rng: np.random.Generator, winding: bool) -> CycleSet:
    """The distinct cycles of so many trees in all, whose roots take the vertices in turn."""
    pool = CycleSet.from_steps(graph, [])
    if not graph.dimension:
        return pool
    trees = min(trees, int(CLOSURES // graph.size))
    roots = np.resize(rng.permutation(np.unique(graph.edges)), trees)
    for batch in tree_cycles(graph, roots, rng, partial(_thin, pairs=pairs, rng=rng), winding=winding):
        # A batch of two-way cycles has no repeats within itself.
        pool = (pool + batch).distinct() if len(pool) or graph.one_way else batch
    return pool.take(_thin(pool.lengths, pairs, rng))


def breadth_first_cycles(graph: MappingGraph, trees: int, pairs: float, rng: np.random.Generator) -> CycleSet:
    """The distinct cycles of so many breadth-first trees at every vertex, thinned to `pairs`."""
    if trees < 1:
        raise InputError("the number of trees at each vertex must be at least 1")
    roots = min(graph.order, TREES_PER_DIMENSION * graph.dimension)
    return _pool(graph, trees * roots, pairs, rng, winding=False)


def winding_cycles(graph: MappingGraph, pairs: float, rng: np.random.Generator) -> CycleSet:
    """The distinct cycles of shortest-path trees under random edge lengths, thinned to `pairs`."""
    return _pool(graph, WINDING_TREES, pairs, rng, winding=True)


def candidate_cycles(graph: MappingGraph, *, trees: int = 1, pairs: float = PAIRS, seed: int = 0) -> CycleSet:
    """C_sup: the cycles that edges close in a breadth-first tree at every vertex.

    Args:
        graph: A mapping graph.
        trees: Trees at each vertex. They differ in how they break ties.
        pairs: Past this sum of 100 + length^2 over the cycles, the long ones are thinned at random.
        seed: Of the ties and the thinning.

    Returns:
        The D cycles of C_min, and then the other distinct ones.

    Examples:
        >>> from learning.cycles import random_graph
        >>> candidate_cycles(random_graph(5, 4))
        CycleSet(10 cycles of 3 to 3 steps)
    """
    basis = fundamental_basis(graph)
    return (basis + breadth_first_cycles(graph, trees, pairs, np.random.default_rng(seed))).distinct()

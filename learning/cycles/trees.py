"""The cycles that edges close in trees: Step I of the paper.

An edge u -> v closes the cycle that runs down the root's outward tree to u, crosses, and runs up
the inward tree from v until it meets its own start. For invertible maps the two trees are one, and
these are the fundamental cycles. For one-way maps every step is forwards.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from geometry.arrays import Floats, Ints
from hurwitz.errors import InputError
from learning.cycles.cycleset import CycleSet, edge_keys, first_of_each
from learning.cycles.forests import Forest, breadth_first, hops, shortest_paths
from learning.cycles.graph import MappingGraph

Filter = Callable[[Ints], Ints]
"""Given the lengths of some cycles, the indices of those to keep."""

BATCH = 2_500_000
"""Trees times edges in one vectorised pass, which takes about 150 bytes for each."""
CENTRE_TRIES = 32
"""Roots tried in the search for a shallow tree. Most graphs need a handful."""
UNEVENNESS = 1.25
"""The standard deviation of the logarithm of a random edge length. Far less keeps to the short cuts,
and far more makes cycles needlessly long."""
LENGTH_RANGE = 2**12
"""Random lengths are whole numbers within this factor of their median, so that their sums are exact."""


def _both_ways(graph: MappingGraph, grow: Callable[..., Forest]) -> tuple[Forest, Forest]:
    """The outward and the inward trees."""
    outward = grow()
    inward = grow(inward=True) if graph.one_way else outward
    return outward, inward


def _closing_edges(graph: MappingGraph, outward: Forest, inward: Forest) -> tuple[Ints, Ints]:
    """The tree and the closing edge of each distinct cycle, told apart by the sums of their edge keys."""
    keys = edge_keys(graph)
    down = outward.path_sums(keys[outward.edge] * outward.sign).reshape(-1, graph.order)
    up = inward.path_sums(keys[inward.edge] * inward.sign).reshape(-1, graph.order)
    tails, heads = graph.edges.T
    cycle_keys = np.abs(down.take(tails, axis=1) + keys - up.take(heads, axis=1))
    reached = outward.depth.reshape(-1, graph.order) >= 0
    found = np.flatnonzero((cycle_keys != 0) & reached.take(tails, axis=1) & graph.within_component)
    return np.divmod(found[first_of_each(cycle_keys.ravel()[found])], graph.size)


def _meeting_nodes(outward: Forest, inward: Forest, tail: Ints, head: Ints) -> Ints:
    """For each edge, the first node on the way up from its head that has its tail at or below it."""
    first, past = outward.intervals()
    meeting = head.copy()
    climbing = np.arange(len(head))
    node = head
    goal = first[tail]
    for _ in range(inward.depth.max(initial=0)):
        apart = np.flatnonzero((first[node] > goal) | (past[node] <= goal))
        if not len(apart):
            break
        climbing = climbing[apart]
        goal = goal[apart]
        node = inward.parent[node[apart]]
        meeting[climbing] = node
    return meeting


def _write_paths(cycles: CycleSet, forest: Forest, node: Ints, count: Ints, place: Ints, way: int) -> None:
    """Write the `count` steps above each node, after its `place` if `way` is 1 and before it if -1."""
    for done in range(count.max(initial=0)):
        going = np.flatnonzero(count > done)
        node = node[going]
        count = count[going]
        place = place[going] + way
        cycles.edges[place] = forest.edge[node]
        cycles.signs[place] = -way * forest.sign[node]
        node = forest.parent[node]


def _closed_cycles(
    graph: MappingGraph, outward: Forest, inward: Forest, keep: Filter | None = None
) -> CycleSet:
    """The distinct cycles that edges close. `keep` picks some by their lengths, before any is written out."""
    tree, edge = _closing_edges(graph, outward, inward)
    tail = tree * graph.order + graph.edges[edge, 0]
    head = tree * graph.order + graph.edges[edge, 1]
    start = _meeting_nodes(outward, inward, tail, head)
    descent = outward.depth[tail] - outward.depth[start]
    ascent = inward.depth[head] - inward.depth[start]
    if keep is not None:
        kept = keep(descent + 1 + ascent)
        edge, tail, head, descent, ascent = (part[kept] for part in (edge, tail, head, descent, ascent))

    offsets = np.concatenate([[0], (descent + 1 + ascent).cumsum()])
    cycles = CycleSet(graph, offsets, np.empty(offsets[-1], np.int32), np.ones(offsets[-1], np.int8))
    crossing = offsets[:-1] + descent
    cycles.edges[crossing] = edge
    _write_paths(cycles, outward, tail, descent, crossing, -1)
    _write_paths(cycles, inward, head, ascent, crossing, 1)
    return cycles


def _least_in_each(labels: Ints, *keys: Floats | Ints) -> Ints:
    """For each label, the index with the least key; later keys break ties."""
    order = np.lexsort((*reversed(keys), labels))
    return order[np.diff(labels[order], prepend=-1) != 0]


def centres(graph: MappingGraph) -> Ints:
    """The root of a shallow tree in each component.

    Each try starts from the vertex with the least lower bound on its depth; the search ends once
    no vertex can do better, or after CENTRE_TRIES.
    """
    degree = np.bincount(graph.edges.ravel(), minlength=graph.order)
    bound = np.zeros(graph.order)
    depth = np.full(graph.order, np.inf)
    for _ in range(CENTRE_TRIES):
        roots = _least_in_each(graph.component, bound, -degree)
        distance = hops(graph, roots, merged=True)[0]
        farthest = _least_in_each(graph.component, -distance)
        depth[roots] = distance[farthest]
        bound = np.maximum(bound, hops(graph, farthest, merged=True, inward=True)[0])
        bound[roots] = np.inf
        best = _least_in_each(graph.component, depth)
        if (bound >= depth[best][graph.component]).all():
            break
    return best


def _central_trees(graph: MappingGraph) -> tuple[Forest, Forest]:
    rng = np.random.default_rng(0)
    return _both_ways(graph, partial(breadth_first, graph, centres(graph), rng, merged=True))


def spanning_edges(graph: MappingGraph) -> Ints:
    """The edges of the tree of `fundamental_basis`, in each component."""
    forest, _ = _central_trees(graph)
    return forest.edge[forest.sign != 0]


def require_composable(graph: MappingGraph) -> None:
    """Refuse one-way maps whose composable cycles cannot test every pair of routes."""
    between = np.flatnonzero(~graph.within_component)
    condensation = MappingGraph(graph.names, graph.component[graph.edges[between]])
    if condensation.dimension:
        edge = np.delete(between, spanning_edges(condensation))[0]
        raise InputError(
            f"no chain of one-way maps returns along {graph.describe(edge)}, so no cycle can tie it to the "
            "other routes; add a map back, or declare the maps invertible"
        )


def fundamental_basis(graph: MappingGraph) -> CycleSet:
    """C_min: the cycles that edges close in a shallow breadth-first tree. They force consistency.

    Args:
        graph: A mapping graph.

    Returns:
        D cycles, one for each edge outside the tree.

    Examples:
        >>> from learning.cycles import random_graph
        >>> fundamental_basis(random_graph(5, 4))
        CycleSet(6 cycles of 3 to 3 steps)
    """
    require_composable(graph)
    if not graph.dimension:
        return CycleSet.from_steps(graph, [])
    return _closed_cycles(graph, *_central_trees(graph)).distinct()


def _random_lengths(shape: tuple[int, int], rng: np.random.Generator) -> Ints:
    relative = rng.lognormal(0, UNEVENNESS, shape).clip(1 / LENGTH_RANGE, LENGTH_RANGE)
    return np.ceil(LENGTH_RANGE * relative).astype(np.int64)


def tree_cycles(
    graph: MappingGraph, roots: Ints, rng: np.random.Generator, keep: Filter, *, winding: bool = False
) -> Iterator[CycleSet]:
    """The cycles of a tree at each root, a batch of trees at a time.

    The trees are breadth-first or, if `winding`, of shortest paths under random edge lengths.
    """
    batches = -(-len(roots) * max(graph.size, graph.order) // BATCH)
    for batch in np.array_split(roots, min(batches, len(roots))):
        if winding:
            grow = partial(shortest_paths, graph, batch, _random_lengths((len(batch), graph.size), rng), rng)
        else:
            grow = partial(breadth_first, graph, batch, rng)
        yield _closed_cycles(graph, *_both_ways(graph, grow), keep)

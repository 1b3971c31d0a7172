"""Breadth-first trees, and the cycles that edges close in them: C_min and C_sup.

An edge u -> v closes the cycle that runs down the root's outward tree to u, crosses, and runs up
the inward tree from v until it meets its own start. For invertible maps the two trees are one, and
these are the fundamental cycles. For one-way maps every step is forwards.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csgraph

from geometry.arrays import Floats, Ints
from hurwitz.errors import InputError
from learning.cycles.cycleset import CycleSet, edge_keys, first_of_each
from learning.cycles.graph import MappingGraph

BATCH = 2_500_000
"""Trees times edges in one vectorised pass, which takes about 150 bytes for each."""
CENTRE_TRIES = 32


@dataclass(frozen=True)
class Forest:
    """Several trees of one graph, side by side: node t * n + v is vertex v in tree t.

    `edge` and `sign` give the step from a node's parent to it. Roots and unreached nodes are their
    own parents, with sign 0.
    """

    parent: Ints
    edge: Ints
    sign: Ints
    depth: Ints

    @classmethod
    def grow(
        cls, graph: MappingGraph, distance: Floats, rng: np.random.Generator, *, inward: bool = False
    ) -> "Forest":
        """Trees with these (trees, n) depths. Random parents keep any one edge from being overused."""
        depth = np.where(np.isfinite(distance), distance, -2).astype(np.int32)
        rise = depth.take(graph.edges[:, 1], axis=1) - depth.take(graph.edges[:, 0], axis=1)
        usable = rise == (-1 if inward else 1) if graph.one_way else np.abs(rise) == 1
        within = np.equal(*graph.component[graph.edges.T])
        tree, edge = np.divmod(rng.permutation(np.flatnonzero(usable & within)), max(graph.size, 1))
        sign = rise[tree, edge]
        child = tree * graph.order + graph.edges[edge, (1 + sign) // 2]
        parents, edges = np.arange(depth.size), np.zeros(depth.size, np.int32)
        signs = np.zeros(depth.size, np.int8)
        parents[child] = tree * graph.order + graph.edges[edge, (1 - sign) // 2]
        edges[child], signs[child] = edge, sign
        return cls(parents, edges, signs, depth.ravel())

    @property
    def doublings(self) -> range:
        return range(int(self.depth.max(initial=0)).bit_length())

    def path_sums(self, values: Ints) -> Ints:
        """Each node's value plus those of its ancestors, by pointer doubling. Roots must hold 0."""
        above = self.parent
        for _ in self.doublings:
            values, above = values + values[above], above[above]
        return values

    def intervals(self) -> tuple[Ints, Ints]:
        """Depth-first numbers: within a tree, b is at or below a iff first[a] <= first[b] < past[a]."""
        nodes = len(self.parent)
        above, size = np.append(np.where(self.sign, self.parent, nodes), nodes), np.ones(nodes + 1)
        for _ in self.doublings:
            size, above = size + np.bincount(above, size), above[above]
        sizes = size[:-1].astype(np.int64)
        children = np.flatnonzero(self.sign)
        children = children[np.argsort(self.parent[children])]
        before = sizes[children].cumsum() - sizes[children]
        eldest = np.diff(self.parent[children], prepend=-1) != 0
        offset = np.zeros(nodes, np.int64)
        offset[children] = 1 + before - np.maximum.accumulate(before * eldest)
        first = self.path_sums(offset)
        return first, first + sizes


def _distances(graph: MappingGraph, roots: Ints, *, merged: bool = False, inward: bool = False) -> Floats:
    """Steps from each root (from the nearest, if `merged`) to the vertices of its own component."""
    within = MappingGraph(graph.names, graph.edges[np.equal(*graph.component[graph.edges.T])]).adjacency
    arcs = within.T if inward else within
    return np.atleast_2d(csgraph.dijkstra(arcs, graph.one_way, roots, unweighted=True, min_only=merged))


def _forests(
    graph: MappingGraph, roots: Ints, rng: np.random.Generator, *, merged: bool = False
) -> tuple[Forest, Forest]:
    outward = Forest.grow(graph, _distances(graph, roots, merged=merged), rng)
    if not graph.one_way:
        return outward, outward
    return outward, Forest.grow(graph, _distances(graph, roots, merged=merged, inward=True), rng, inward=True)


def _closed_cycles(
    graph: MappingGraph, outward: Forest, inward: Forest, keep: Callable[[Ints], Ints] | None = None
) -> CycleSet:
    """The distinct cycles that edges close. `keep` picks some by their lengths, before any is written out."""
    keys = edge_keys(graph)
    down, up = (
        forest.path_sums(keys[forest.edge] * forest.sign).reshape(-1, graph.order)
        for forest in (outward, inward)
    )
    tails, heads = graph.edges.T
    walks = np.abs(down.take(tails, axis=1) + keys - up.take(heads, axis=1))
    reached = outward.depth.reshape(-1, graph.order) >= 0
    within = graph.component[tails] == graph.component[heads]
    found = np.flatnonzero((walks != 0) & reached.take(tails, axis=1) & within)
    tree, edge = np.divmod(found[first_of_each(walks.ravel()[found])], graph.size)
    tail, head = tree * graph.order + tails[edge], tree * graph.order + heads[edge]

    first, past = outward.intervals()
    start, active, goal = head.copy(), np.arange(len(head)), first[tail]
    node = head
    for _ in range(graph.order):
        apart = np.flatnonzero((first[node] > goal) | (past[node] <= goal))
        if not len(apart):
            break
        active, goal, node = active[apart], goal[apart], inward.parent[node[apart]]
        start[active] = node
    descent, ascent = outward.depth[tail] - outward.depth[start], inward.depth[head] - inward.depth[start]
    if keep is not None:
        kept = keep(descent + 1 + ascent)
        edge, tail, head, descent, ascent = (part[kept] for part in (edge, tail, head, descent, ascent))

    offsets = np.concatenate([[0], (descent + 1 + ascent).cumsum()])
    edges, signs = np.empty(offsets[-1], np.int32), np.ones(offsets[-1], np.int8)
    crossing = offsets[:-1] + descent
    edges[crossing] = edge
    for forest, node, count, way in (outward, tail, descent, -1), (inward, head, ascent, 1):
        place = crossing
        for done in range(count.max(initial=0)):
            going = np.flatnonzero(count > done)
            node, count, place = node[going], count[going], place[going] + way
            edges[place], signs[place] = forest.edge[node], -way * forest.sign[node]
            node = forest.parent[node]
    return CycleSet(graph, offsets, edges, signs)


def _least_in_each(labels: Ints, *keys: Floats | Ints) -> Ints:
    order = np.lexsort((*reversed(keys), labels))
    return order[np.diff(labels[order], prepend=-1) != 0]


def centres(graph: MappingGraph) -> Ints:
    """The root of a shallow tree in each component.

    Each try starts from the vertex with the least lower bound on its depth; the search ends once
    no vertex can do better, or after CENTRE_TRIES.
    """
    degree = np.bincount(graph.edges.ravel(), minlength=graph.order)
    bound, depth = np.zeros(graph.order), np.full(graph.order, np.inf)
    for _ in range(CENTRE_TRIES):
        roots = _least_in_each(graph.component, bound, -degree)
        distance = _distances(graph, roots, merged=True)[0]
        farthest = _least_in_each(graph.component, -distance)
        depth[roots] = distance[farthest]
        bound = np.maximum(bound, _distances(graph, farthest, merged=True, inward=True)[0])
        bound[roots] = np.inf
        best = _least_in_each(graph.component, depth)
        if (bound >= depth[best][graph.component]).all():
            break
    return best


def spanning_edges(graph: MappingGraph) -> Ints:
    """The edges of the tree of `fundamental_basis`, in each component."""
    forest, _ = _forests(graph, centres(graph), np.random.default_rng(0), merged=True)
    return forest.edge[forest.sign != 0]


def require_composable(graph: MappingGraph) -> None:
    """Refuse one-way maps whose composable cycles cannot test every pair of routes."""
    between = np.flatnonzero(np.not_equal(*graph.component[graph.edges.T]))
    outline = MappingGraph(graph.names, graph.component[graph.edges[between]])
    if outline.dimension:
        edge = np.delete(between, spanning_edges(outline))[0]
        raise InputError(
            f"no chain of one-way maps returns along {graph.describe(edge)}, so no cycle can tie it to the "
            "other routes; add a map back, or declare the maps invertible"
        )


def fundamental_basis(graph: MappingGraph) -> CycleSet:
    """C_min: the D cycles that edges close in a shallow breadth-first tree. They force consistency."""
    require_composable(graph)
    if not graph.dimension:
        return CycleSet.from_steps(graph, [])
    forests = _forests(graph, centres(graph), np.random.default_rng(0), merged=True)
    return _closed_cycles(graph, *forests).distinct()


def tree_cycles(
    graph: MappingGraph, roots: Ints, rng: np.random.Generator, keep: Callable[[Ints], Ints] | None = None
) -> Iterator[CycleSet]:
    """The cycles of a breadth-first tree at each root, a batch of trees at a time."""
    batches = -(-len(roots) * max(graph.size, graph.order) // BATCH)
    for batch in np.array_split(roots, min(batches, len(roots))):
        yield _closed_cycles(graph, *_forests(graph, batch, rng), keep)

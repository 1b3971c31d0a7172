"""Many shortest-path trees of one graph, grown and searched side by side."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from geometry.arrays import Floats, Ints
from learning.cycles.graph import MappingGraph

UNREACHED = -2
"""The depth of a vertex outside a tree. No edge rises by one from it to a vertex inside."""


@dataclass(frozen=True)
class Forest:
    """Several trees of one graph: node t * n + v is vertex v in tree t.

    `edge` and `sign` give the step from a node's parent to it, and `depth` counts the steps from its
    root. Roots and unreached nodes are their own parents, with sign 0.

    For one-way maps, an outward tree follows edges from its root, and an inward tree to it.
    """

    parent: Ints
    edge: Ints
    sign: Ints
    depth: Ints

    @property
    def doublings(self) -> range:
        """The rounds of pointer doubling that take every node to its root."""
        return range(int(self.depth.max(initial=0)).bit_length())

    def path_sums(self, values: Ints) -> Ints:
        """Each node's value plus those of its ancestors. Roots must hold 0."""
        return _path_sums(self.parent, values, self.doublings)

    def subtree_sizes(self) -> Ints:
        """The nodes at or below each node."""
        beyond = len(self.parent)  # One more node, above every root, takes what the roots pass up.
        above = np.append(np.where(self.sign, self.parent, beyond), beyond)
        sizes = np.ones(beyond + 1)
        for _ in self.doublings:
            sizes = sizes + np.bincount(above, sizes)
            above = above[above]
        return sizes[:-1].astype(np.int64)

    def intervals(self) -> tuple[Ints, Ints]:
        """Depth-first numbers: within a tree, b is at or below a iff `first[a] <= first[b] < past[a]`."""
        sizes = self.subtree_sizes()
        children = np.flatnonzero(self.sign)
        children = children[np.argsort(self.parent[children])]
        before = sizes[children].cumsum() - sizes[children]
        is_eldest = np.diff(self.parent[children], prepend=-1) != 0
        # A child is numbered after its parent and after the subtrees of its elder siblings.
        after_parent = np.zeros(len(sizes), np.int64)
        after_parent[children] = 1 + before - np.maximum.accumulate(before * is_eldest)
        first = self.path_sums(after_parent)
        return first, first + sizes


def _path_sums(parent: Ints, values: Ints, doublings: range) -> Ints:
    above = parent
    for _ in doublings:
        values = values + values[above]
        above = above[above]
    return values


def hops(graph: MappingGraph, roots: Ints, *, merged: bool = False, inward: bool = False) -> Floats:
    """(roots, n) steps from each root to the vertices of its component; if `merged`, from the nearest."""
    outward = MappingGraph(graph.names, graph.edges[graph.within_component]).adjacency
    arcs = outward.T if inward else outward
    return np.atleast_2d(csgraph.dijkstra(arcs, graph.one_way, roots, unweighted=True, min_only=merged))


def _tight_steps(
    graph: MappingGraph, rise: Ints, lengths: Ints | int, rng: np.random.Generator, inward: bool
) -> tuple[Ints, Ints, Ints]:
    """Each node's parent, edge and sign, from the (trees, m) rise in distance along each edge.

    An edge whose rise is its length lies on a shortest path. Where several reach a node, a random one
    is taken, which keeps any one edge from being overused.
    """
    away_from_root = -rise if inward else rise
    tight = (away_from_root if graph.one_way else np.abs(rise)) == lengths
    shuffled = rng.permutation(np.flatnonzero(tight & graph.within_component))
    tree, edge = np.divmod(shuffled, max(graph.size, 1))
    sign = np.sign(rise[tree, edge])
    child = tree * graph.order + graph.edges[edge, (1 + sign) // 2]

    nodes = len(rise) * graph.order
    parents = np.arange(nodes)
    edges = np.zeros(nodes, np.int32)
    signs = np.zeros(nodes, np.int8)
    parents[child] = tree * graph.order + graph.edges[edge, (1 - sign) // 2]
    edges[child] = edge
    signs[child] = sign
    return parents, edges, signs


def _rise(graph: MappingGraph, distance: Ints) -> Ints:
    tails, heads = graph.edges.T
    return distance.take(heads, axis=1) - distance.take(tails, axis=1)


def breadth_first(
    graph: MappingGraph, roots: Ints, rng: np.random.Generator, *, merged: bool = False, inward: bool = False
) -> Forest:
    """A breadth-first tree at each root or, if `merged`, one forest from all the roots."""
    distance = hops(graph, roots, merged=merged, inward=inward)
    depth = np.where(np.isfinite(distance), distance, UNREACHED).astype(np.int32)
    return Forest(*_tight_steps(graph, _rise(graph, depth), 1, rng, inward), depth.ravel())


def shortest_paths(
    graph: MappingGraph, roots: Ints, lengths: Ints, rng: np.random.Generator, *, inward: bool = False
) -> Forest:
    """A shortest-path tree at each root, under its own row of (roots, m) positive whole edge lengths."""
    inside = np.flatnonzero(graph.within_component)
    pairs, pair = np.unique(graph.edges[inside], axis=0, return_inverse=True)
    tails, heads = pairs.T.astype(np.int32)
    ends = (heads, tails) if inward else (tails, heads)
    distance = np.empty((len(roots), graph.order))
    for tree, root in enumerate(roots):
        shortest = np.full(len(pairs), np.inf)  # Of parallel edges, whose lengths a matrix would add up.
        np.minimum.at(shortest, pair.ravel(), lengths[tree, inside])
        arcs = sparse.csr_array((shortest, ends), shape=(graph.order, graph.order))
        distance[tree] = csgraph.dijkstra(arcs, graph.one_way, root)

    reached = np.isfinite(distance)
    rise = _rise(graph, np.where(reached, distance, 0).astype(np.int64))
    parents, edges, signs = _tight_steps(graph, rise, lengths, rng, inward)
    depth = _path_sums(parents, np.abs(signs).astype(np.int32), range(graph.order.bit_length()))
    return Forest(parents, edges, signs, np.where(reached.ravel(), depth, UNREACHED))

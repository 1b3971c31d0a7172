"""A mapping graph: a domain at each vertex, and a map along each edge."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from geometry.arrays import Bools, Ints
from hurwitz.errors import InputError


@dataclass(frozen=True, eq=False, repr=False)
class MappingGraph:
    """Domains, and the maps between them. Parallel edges, loops and several components are allowed.

    Args:
        names: The n vertices.
        edges: (m, 2) indices into `names`. Edge i is a map from vertex `edges[i, 0]` to `edges[i, 1]`.
        one_way: Whether the maps lack inverses, so that a cycle may follow edges only forwards.

    Examples:
        >>> MappingGraph(("cat", "dog", "horse"), np.array([[0, 1], [1, 2], [2, 0]]))
        MappingGraph(3 vertices, 3 edges, cycle space of dimension 1)
    """

    names: tuple[Hashable, ...]
    edges: Ints
    one_way: bool = False

    @classmethod
    def from_edges(
        cls, pairs: Iterable[Sequence[Hashable]], *, names: Iterable[Hashable] = (), one_way: bool = False
    ) -> MappingGraph:
        """The graph of some edges, in their order.

        Args:
            pairs: The (source, target) names of each edge.
            names: Vertices to number first. The rest are sorted if all are integers, else as first seen.
            one_way: Whether the maps lack inverses.

        Returns:
            The graph.

        Examples:
            >>> MappingGraph.from_edges([(7, 3), (3, 5)]).names
            (3, 5, 7)
        """
        try:
            ends = [end for source, target in pairs for end in (source, target)]
            found = list(dict.fromkeys(ends))
        except (TypeError, ValueError) as error:
            raise InputError("each edge must be a pair of vertex names") from error
        found = [name.item() if isinstance(name, np.generic) else name for name in found]
        if all(isinstance(name, int) for name in found):
            found = sorted(found)  # type: ignore[type-var]
        number = {name: index for index, name in enumerate(dict.fromkeys([*names, *found]))}
        edges = np.array([number[end] for end in ends], dtype=np.int64).reshape(-1, 2)
        return cls(tuple(number), edges, one_way)

    @property
    def order(self) -> int:
        """The number of vertices, n."""
        return len(self.names)

    @property
    def size(self) -> int:
        """The number of edges, m."""
        return len(self.edges)

    @cached_property
    def dimension(self) -> int:
        """D = m - n + the number of components: the dimension of the cycle space."""
        components, _ = csgraph.connected_components(self.adjacency, directed=False)
        return self.size - self.order + components

    @cached_property
    def adjacency(self) -> sparse.csr_array:
        """(n, n) the number of edges from each vertex to each other."""
        return sparse.csr_array((np.ones(self.size), tuple(self.edges.T)), shape=(self.order, self.order))

    @cached_property
    def incidence(self) -> sparse.csr_array:
        """(m, n) takes values at vertices to their differences, head minus tail, along edges."""
        signs = np.tile([-1.0, 1.0], self.size)
        rows = np.arange(self.size, dtype=np.int32).repeat(2)
        columns = self.edges.ravel().astype(np.int32)
        return sparse.csr_array((signs, (rows, columns)), shape=(self.size, self.order))

    @cached_property
    def component(self) -> Ints:
        """(n,) labels, equal where maps can be composed from each vertex to the other."""
        _, labels = csgraph.connected_components(self.adjacency, directed=self.one_way, connection="strong")
        return labels

    @cached_property
    def within_component(self) -> Bools:
        """(m,) whether an edge's ends have the same `component`. Only one-way edges can fail to."""
        tails, heads = self.edges.T
        return self.component[tails] == self.component[heads]

    def contract(self, edges: Ints) -> MappingGraph:
        """Merge the ends of some edges.

        Args:
            edges: Their indices.

        Returns:
            A two-way graph with all the same edges, of which those given are now loops.

        Examples:
            >>> MappingGraph.from_edges([(0, 1), (1, 2)]).contract(np.array([0])).edges.tolist()
            [[0, 0], [0, 1]]
        """
        merged = MappingGraph(self.names, self.edges[edges]).component
        names = tuple(range(merged.max(initial=-1) + 1))
        return MappingGraph(names, merged[self.edges].astype(np.int64))

    def find(self, part: MappingGraph) -> list[int]:
        """Look up another graph's edges by the names of their ends.

        Args:
            part: Some of this graph's edges. Their direction counts only if this graph is one-way.

        Returns:
            The indices of all the edges that match, parallel ones included.

        Examples:
            >>> MappingGraph.from_edges(["ab", "bc", "cb"]).find(MappingGraph.from_edges(["bc"]))
            [1, 2]
        """
        pair = tuple if self.one_way else frozenset
        ours = [pair(str(self.names[end]) for end in edge) for edge in self.edges]
        wanted = [pair(str(part.names[end]) for end in edge) for edge in part.edges]
        if absent := set(wanted) - set(ours):
            first = min(map(wanted.index, absent))
            raise InputError(f"{part.describe(first)} of E0 is not in the graph")
        chosen = set(wanted)
        return [index for index, edge in enumerate(ours) if edge in chosen]

    def describe(self, edge: int) -> str:
        """An edge as a message names it.

        Args:
            edge: Its index.

        Returns:
            The index, and the names of its ends.

        Examples:
            >>> MappingGraph.from_edges([("cat", "dog")]).describe(0)
            'edge 0 (cat -> dog)'
        """
        source, target = (self.names[end] for end in self.edges[edge])
        return f"edge {edge} ({source} -> {target})"

    def __repr__(self) -> str:
        edges = "one-way edges" if self.one_way else "edges"
        return (
            f"MappingGraph({self.order:,} vertices, {self.size:,} {edges}, "
            f"cycle space of dimension {self.dimension:,})"
        )

    def _repr_png_(self) -> bytes:
        from learning.cycles.pictures import graph_png

        return graph_png(self)


def random_graph(vertices: int, neighbours: int, seed: int = 0) -> MappingGraph:
    """The paper's graph: each vertex is joined to some random others, and repeats are merged.

    Args:
        vertices: How many there are. They are named 0, 1, 2 and so on.
        neighbours: How many others each one picks.
        seed: Of the random picks.

    Returns:
        A graph whose edges run from lower to higher vertices, in sorted order.

    Examples:
        >>> random_graph(4, 3)
        MappingGraph(4 vertices, 6 edges, cycle space of dimension 3)
    """
    if not 0 < neighbours < vertices:
        raise InputError(f"{vertices} vertices cannot each have {neighbours} neighbours")
    rng = np.random.default_rng(seed)
    sources = np.arange(vertices).repeat(neighbours)
    hops = np.concatenate([rng.choice(vertices - 1, neighbours, replace=False) for _ in range(vertices)])
    targets = (sources + 1 + hops) % vertices
    pairs = np.sort(np.column_stack([sources, targets]))
    return MappingGraph(tuple(range(vertices)), np.unique(pairs, axis=0))

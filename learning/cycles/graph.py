"""A mapping graph: a domain at each vertex, and a map along each edge."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from geometry.arrays import Ints
from hurwitz.errors import InputError


@dataclass(frozen=True, eq=False)
class MappingGraph:
    """Edge i is a map from vertex `edges[i, 0]` to vertex `edges[i, 1]`; both index `names`.

    Parallel edges, loops and several components are allowed. If `one_way`, the maps have no
    inverses, so a cycle may follow edges only forwards.
    """

    names: tuple[Hashable, ...]
    edges: Ints
    one_way: bool = False

    @classmethod
    def from_edges(
        cls, pairs: Iterable[Sequence[Hashable]], *, names: Iterable[Hashable] = (), one_way: bool = False
    ) -> "MappingGraph":
        """The graph of these (source, target) pairs, in their order.

        Vertices are numbered as in `names`, then in sorted order if all are integers, else as first seen.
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
        return self.size - self.order + csgraph.connected_components(self.adjacency, directed=False)[0]

    @cached_property
    def adjacency(self) -> sparse.csr_array:
        """(n, n) the number of edges from each vertex to each other."""
        tails, heads = self.edges.T.astype(np.int32)
        return sparse.csr_array((np.ones(self.size), (tails, heads)), shape=(self.order, self.order))

    @cached_property
    def incidence(self) -> sparse.csr_array:
        """(m, n) takes values at vertices to their differences, head minus tail, along edges."""
        entries = np.tile([-1.0, 1.0], self.size), (np.arange(self.size).repeat(2), self.edges.ravel())
        return sparse.csr_array(entries, shape=(self.size, self.order))

    @cached_property
    def component(self) -> Ints:
        """(n,) labels, equal where maps can be composed from each vertex to the other."""
        return csgraph.connected_components(self.adjacency, directed=self.one_way, connection="strong")[1]

    def contract(self, edges: Ints) -> "MappingGraph":
        """The two-way graph with the same edges, in which the ends of the given ones are merged."""
        joined = MappingGraph(self.names, self.edges[edges]).component
        return MappingGraph(tuple(range(joined.max(initial=-1) + 1)), joined[self.edges].astype(np.int64))

    def find(self, part: "MappingGraph") -> list[int]:
        """The indices of all edges that join, by name, the ends of an edge of `part`."""
        pair = tuple if self.one_way else frozenset
        ours, wanted = (
            [pair(str(graph.names[end]) for end in edge) for edge in graph.edges] for graph in (self, part)
        )
        if absent := set(wanted) - set(ours):
            raise InputError(f"{part.describe(min(map(wanted.index, absent)))} of E0 is not in the graph")
        chosen = set(wanted)
        return [index for index, edge in enumerate(ours) if edge in chosen]

    def describe(self, edge: int) -> str:
        """An edge as a message names it."""
        source, target = (self.names[end] for end in self.edges[edge])
        return f"edge {edge} ({source} -> {target})"


def random_graph(vertices: int, neighbours: int, seed: int = 0) -> MappingGraph:
    """The paper's graph: each vertex is joined to `neighbours` random others, and repeats are merged."""
    if not 0 < neighbours < vertices:
        raise InputError(f"{vertices} vertices cannot each have {neighbours} neighbours")
    rng = np.random.default_rng(seed)
    sources = np.arange(vertices).repeat(neighbours)
    hops = np.concatenate([rng.choice(vertices - 1, neighbours, replace=False) for _ in range(vertices)])
    pairs = np.column_stack([sources, (sources + 1 + hops) % vertices])
    return MappingGraph(tuple(range(vertices)), np.unique(np.sort(pairs), axis=0))

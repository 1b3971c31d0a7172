"""Many cycles in three flat arrays."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from geometry.arrays import Ints
from hurwitz.errors import InputError
from learning.cycles.graph import MappingGraph

Step = tuple[int, int]


@dataclass(frozen=True, eq=False, repr=False)
class CycleSet:
    """Closed walks in a graph. Each is a list of steps (edge, sign); sign -1 takes the map's inverse.

    A set has a length, gives the steps of a cycle by its index, and is joined to another with `+`.
    Build your own with `from_steps`, which checks them.

    Args:
        graph: The graph that they walk in.
        offsets: (N + 1,) the steps of cycle i, in walking order, are `offsets[i]:offsets[i + 1]`.
        edges: Each step's edge.
        signs: Each step's sign.

    Examples:
        >>> graph = MappingGraph.from_edges([(0, 1), (1, 2), (0, 2)])
        >>> cycles = CycleSet.from_steps(graph, [[(0, 1), (1, 1), (2, -1)]])
        >>> cycles
        CycleSet(1 cycles of 3 to 3 steps)
        >>> cycles.vectors.toarray()
        array([[ 1.,  1., -1.]])
    """

    graph: MappingGraph
    offsets: Ints
    edges: Ints
    signs: Ints

    @classmethod
    def from_steps(cls, graph: MappingGraph, cycles: Iterable[Sequence[Sequence[int]]]) -> CycleSet:
        """Your own cycles. Each must close, and may run against an edge only if its map has an inverse.

        Args:
            graph: The graph that they walk in.
            cycles: For each, a list of (edge index, sign) in walking order.

        Returns:
            The checked set.

        Examples:
            >>> CycleSet.from_steps(MappingGraph.from_edges(["ab", "ba"]), [[(0, 1), (1, 1)]])[0]
            [(0, 1), (1, 1)]
        """
        cycles = list(cycles)
        try:
            offsets = np.cumsum([0, *map(len, cycles)])
            steps = np.array([(edge, sign) for cycle in cycles for edge, sign in cycle]).reshape(-1, 2)
        except (TypeError, ValueError) as error:
            raise InputError("each cycle must be a list of [edge index, sign]") from error
        edges, signs = steps.T
        if not (np.isin(edges, np.arange(graph.size)).all() and np.isin(signs, (-1, 1)).all()):
            raise InputError(f"each step needs an edge index below {graph.size}, and a sign of 1 or -1")
        found = cls(graph, offsets, edges.astype(np.int32), signs.astype(np.int8))
        found._check_walks()
        return found

    def _check_walks(self) -> None:
        if not self.lengths.all():
            raise InputError(f"cycle {self.lengths.argmin()} is empty")
        following = np.arange(1, len(self.edges) + 1)
        following[self.offsets[1:] - 1] = self.offsets[:-1]
        broken = self.targets != self.sources[following]
        if broken.any():
            raise InputError(f"cycle {self.owner[broken.argmax()]} is not a closed walk")
        if self.graph.one_way and (self.signs < 0).any():
            step = self.signs.argmin()
            edge = self.graph.describe(self.edges[step])
            raise InputError(f"cycle {self.owner[step]} runs against {edge}, whose map has no inverse")

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> list[Step]:
        index = range(len(self))[index]
        steps = slice(self.offsets[index], self.offsets[index + 1])
        return list(zip(self.edges[steps].tolist(), self.signs[steps].tolist(), strict=True))

    def __iter__(self) -> Iterator[list[Step]]:
        return map(self.__getitem__, range(len(self)))

    def __add__(self, other: CycleSet) -> CycleSet:
        offsets = np.concatenate([self.offsets, self.offsets[-1] + other.offsets[1:]])
        edges = np.concatenate([self.edges, other.edges])
        signs = np.concatenate([self.signs, other.signs])
        return CycleSet(self.graph, offsets, edges, signs)

    def __repr__(self) -> str:
        if not len(self):
            return "CycleSet(no cycles)"
        return f"CycleSet({len(self):,} cycles of {self.lengths.min():,} to {self.lengths.max():,} steps)"

    @cached_property
    def lengths(self) -> Ints:
        """(N,) steps in each cycle, which is |v_c|^2 if no edge repeats."""
        return np.diff(self.offsets)

    @property
    def owner(self) -> Ints:
        """The cycle of each step."""
        return np.arange(len(self)).repeat(self.lengths)

    @property
    def sources(self) -> Ints:
        """The vertex that each step leaves."""
        return self.graph.edges[self.edges, (1 - self.signs) // 2]

    @property
    def targets(self) -> Ints:
        """The vertex that each step reaches."""
        return self.graph.edges[self.edges, (1 + self.signs) // 2]

    @cached_property
    def vectors(self) -> sparse.csr_array:
        """(N, m) the signed edge vectors v_c."""
        vectors = sparse.csr_array(
            (self.signs.astype(float), self.edges.astype(np.int32), self.offsets.astype(np.int32)),
            shape=(len(self), self.graph.size),
        )
        vectors.sum_duplicates()
        return vectors

    @property
    def keys(self) -> Ints:
        """(N,) numbers that are equal where edge vectors are, up to sign."""
        return np.abs(np.add.reduceat(edge_keys(self.graph)[self.edges] * self.signs, self.offsets[:-1]))

    def take(self, indices: Ints) -> CycleSet:
        """Some of the cycles.

        Args:
            indices: Which, in the wanted order. They may repeat.

        Returns:
            A set of the same graph.

        Examples:
            >>> loops = CycleSet.from_steps(MappingGraph.from_edges(["aa", "aa"]), [[(0, 1)], [(1, 1)]])
            >>> list(loops.take(np.array([1])))
            [[(1, 1)]]
        """
        lengths = self.lengths[indices]
        offsets = np.concatenate([[0], lengths.cumsum()])
        steps = np.arange(offsets[-1]) + (self.offsets[indices] - offsets[:-1]).repeat(lengths)
        return CycleSet(self.graph, offsets, self.edges[steps], self.signs[steps])

    def distinct(self) -> CycleSet:
        """Drop the cycles that repeat an earlier one, from any start and either way round.

        Returns:
            The first cycle with each edge vector.

        Examples:
            >>> len(CycleSet.from_steps(MappingGraph.from_edges(["aa"]), [[(0, 1)], [(0, -1)]]).distinct())
            1
        """
        return self.take(first_of_each(self.keys))


def edge_keys(graph: MappingGraph) -> Ints:
    """A fixed random number for each edge. Their signed sum, modulo 2^64, identifies a cycle."""
    return np.random.default_rng(0).integers(-(2**63), 2**63, graph.size)


def first_of_each(keys: Ints) -> Ints:
    """The ascending indices at which each key first occurs; thrice as fast as `np.unique`'s stable sort."""
    order = np.argsort(keys)
    ordered = keys[order]
    run_starts = np.flatnonzero(np.diff(ordered, prepend=ordered[:1] - 1))
    return np.sort(np.minimum.reduceat(order, run_starts))

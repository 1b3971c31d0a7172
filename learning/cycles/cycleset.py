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


@dataclass(frozen=True, eq=False)
class CycleSet:
    """Closed walks in a graph. Each is a list of steps (edge, sign); sign -1 takes the map's inverse.

    The steps of cycle i, in walking order, are at `offsets[i]:offsets[i + 1]` in `edges` and `signs`.
    """

    graph: MappingGraph
    offsets: Ints
    edges: Ints
    signs: Ints

    @classmethod
    def from_steps(cls, graph: MappingGraph, cycles: Iterable[Sequence[Sequence[int]]]) -> "CycleSet":
        """Cycles from lists of (edge, sign). Each must close, and be composable."""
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
        if not found.lengths.all():
            raise InputError(f"cycle {found.lengths.argmin()} is empty")
        following = np.arange(1, len(edges) + 1)
        following[offsets[1:] - 1] = offsets[:-1]
        broken = graph.edges[found.edges, (found.signs + 1) // 2] != found.sources[following]
        if broken.any():
            raise InputError(f"cycle {found.owner[broken.argmax()]} is not a closed walk")
        if graph.one_way and (signs < 0).any():
            step = signs.argmin()
            edge = graph.describe(found.edges[step])
            raise InputError(f"cycle {found.owner[step]} runs against {edge}, whose map has no inverse")
        return found

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> list[Step]:
        index = range(len(self))[index]
        steps = slice(self.offsets[index], self.offsets[index + 1])
        return list(zip(self.edges[steps].tolist(), self.signs[steps].tolist(), strict=True))

    def __iter__(self) -> Iterator[list[Step]]:
        return map(self.__getitem__, range(len(self)))

    def __add__(self, other: "CycleSet") -> "CycleSet":
        offsets = np.concatenate([self.offsets, self.offsets[-1] + other.offsets[1:]])
        edges, signs = np.concatenate([self.edges, other.edges]), np.concatenate([self.signs, other.signs])
        return CycleSet(self.graph, offsets, edges, signs)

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

    @cached_property
    def vectors(self) -> sparse.csr_array:
        """(N, m) the signed edge vectors v_c."""
        parts = self.signs.astype(float), self.edges.astype(np.int32), self.offsets.astype(np.int32)
        vectors = sparse.csr_array(parts, shape=(len(self), self.graph.size))
        vectors.sum_duplicates()
        return vectors

    def take(self, indices: Ints) -> "CycleSet":
        """The cycles at these indices."""
        lengths = self.lengths[indices]
        offsets = np.concatenate([[0], lengths.cumsum()])
        steps = np.arange(offsets[-1]) + (self.offsets[indices] - offsets[:-1]).repeat(lengths)
        return CycleSet(self.graph, offsets, self.edges[steps], self.signs[steps])

    @property
    def keys(self) -> Ints:
        """(N,) numbers that are equal where edge vectors are, up to sign."""
        return np.abs(np.add.reduceat(edge_keys(self.graph)[self.edges] * self.signs, self.offsets[:-1]))

    def distinct(self) -> "CycleSet":
        """The first cycle with each edge vector."""
        return self.take(first_of_each(self.keys))


def edge_keys(graph: MappingGraph) -> Ints:
    """A fixed random number an edge. Their signed sum, modulo 2^64, identifies a cycle."""
    return np.random.default_rng(0).integers(-(2**63), 2**63, graph.size)


def first_of_each(keys: Ints) -> Ints:
    """The ascending indices at which each key first occurs; thrice as fast as `np.unique`'s stable sort."""
    order = np.argsort(keys)
    ordered = keys[order]
    return np.sort(np.minimum.reduceat(order, np.flatnonzero(np.diff(ordered, prepend=ordered[:1] - 1))))

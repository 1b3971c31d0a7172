"""All classes of a type, as the paths through a graph of states.

An edge is one factor that can follow a state, up to the state's centraliser, so each path is one conjugacy
class. Each state's edges are searched for once, and stored with the number of paths through them. Any range
of classes is then made by gathers alone. Layers whose edges may be too many to store are searched afresh.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from hurwitz.effort import Effort
from hurwitz.enumeration import stacks
from hurwitz.enumeration.backtrack import Backtrack, Found, depth_first
from hurwitz.enumeration.stacks import Array
from hurwitz.enumeration.states import PRODUCT, advance, first_state
from hurwitz.errors import TooLarge
from hurwitz.permutations import Partition

MAX_STORED = 60_000_000
"""Stored edges times the degree: about 500 MB at the peak."""

_CHUNK_ENTRIES = 3_000_000
"""Nodes in a batch, times the square of the search's depth: each level holds a batch of that many sheets."""

_LEAST_CHUNK = 16
_MOST_CHUNK = 16384
"""Larger batches leave the processor's cache."""

_NODES_PER_PART = 64
"""A search is shared out once it has this many nodes for each part, so that the parts are about equal."""


class Overflow(TooLarge):
    """The stored layers have passed MAX_STORED."""


class Block(NamedTuple):
    """Consecutive classes of a type, as `blocks` yields them.

    Attributes:
        permutations: (n, k, d) 0-based images.
        automorphisms: (n,) the order of each cover's deck group.

    Examples:
        >>> from hurwitz import blocks
        >>> next(blocks("[[1,3]^4]")).permutations.shape
        (15, 4, 4)
    """

    permutations: Array
    automorphisms: Array


Parcel = tuple[range, Callable[[int, int], Block]]
"""A run of classes, and a function that makes any stretch of it."""


class Edges(NamedTuple):
    """Factors that lead from one state to another.

    Attributes:
        source: (n,) the number of the state before.
        factors: (n, 1, d) with the target's sheets; in the last layer, (n, 2, d) with the source's.
        order: (n, d) the source's sheets in the target's order. The last layer has no columns here.
        target: The next state, or its number; in the last layer, the number of automorphisms.
    """

    source: Array
    factors: Array
    order: Array
    target: Array

    def take(self, which: Array) -> Edges:
        return Edges(*(field.take(which, axis=0) for field in self))


class Heads(NamedTuple):
    """Beginnings of tuples, and the `target` of the last edge of each."""

    factors: Array
    state: Array

    def follow(self, head: Array, edges: Edges) -> Heads:
        """Extend head number `head[i]` by edge i."""
        factors = self.factors.take(head, axis=0)
        if edges.order.size:
            factors = stacks.relabel(factors, edges.order)
        return Heads(np.concatenate([factors, edges.factors], axis=1), edges.target)


class Layer:
    """The stored edges of one factor that lead to some class, sorted by source.

    Attributes:
        numbers: The number of each state, by its bytes.
        searched: How many of the states have their edges stored.
        first_edge: (searched + 1,) where each state's edges begin.
        paths_before: (edges + 1,) how many paths go through the edges before each.
    """

    edges: Edges

    def __init__(self, path_type: type) -> None:
        self.numbers: dict[bytes, int] = {}
        self.searched = 0
        self.first_edge = np.zeros(1, np.intp)
        self.paths_before: Array = np.zeros(1, path_type)

    def number(self, states: Array) -> Array:
        """The number of each state. New ones get the next numbers."""
        self._no_states = states[:0]
        numbers = self.numbers
        return np.array([numbers.setdefault(key, len(numbers)) for key in stacks.packed(states)], np.intp)

    def unsearched(self) -> Array:
        """The states that have a number and no edges yet."""
        keys = b"".join(islice(self.numbers, self.searched, None))
        return np.frombuffer(keys, self._no_states.dtype).reshape(-1, *self._no_states.shape[1:])

    def store(self, found: list[Edges], following: Layer | None) -> None:
        """Add the edges of all unsearched states, but for those that lead nowhere."""
        parts = [self.edges] if len(self.paths_before) > 1 else []
        for edges in found:
            paths = following.paths(edges.target) if following else np.ones(len(edges.source), np.intp)
            live = np.flatnonzero(paths)
            parts.append(edges.take(live))
            sums = self.paths_before[-1] + paths[live].astype(self.paths_before.dtype).cumsum()
            self.paths_before = np.concatenate([self.paths_before, sums])
        sources = np.empty(0, np.intp)
        if parts:
            self.edges = Edges(*map(np.concatenate, zip(*parts, strict=True)))
            sources = self.edges.source
        self.searched = len(self.numbers)
        self.first_edge = np.searchsorted(sources, np.arange(self.searched + 1))

    def paths(self, state: Array) -> Array:
        """How many classes follow each state."""
        return self.paths_before[self.first_edge[state + 1]] - self.paths_before[self.first_edge[state]]

    def extend(self, heads: Heads, start: int, stop: int) -> tuple[Heads, int]:
        """Lengthen the heads of the classes from `start` to `stop`, among those that begin with these heads.

        Returns the longer heads, and the place of class `start` among the classes that begin with those.
        """
        ends = self.paths(heads.state).cumsum()
        low, high = np.searchsorted(ends, [start, stop - 1], side="right")
        state = heads.state[low : high + 1]
        first = self.first_edge[state]
        last = self.first_edge[state + 1]
        # Cut the first and the last head down to the edges that the stretch needs.
        skipped = ends[low - 1] if low else 0
        first_path = self.paths_before[first[0]] + (start - skipped)
        last_path = self.paths_before[last[-1]] - (ends[high] - stop)
        first[0] = np.searchsorted(self.paths_before, first_path, side="right") - 1
        last[-1] = np.searchsorted(self.paths_before, last_path)
        counts = last - first
        head = np.repeat(np.arange(low, high + 1), counts)
        edge = np.arange(len(head)) + np.repeat(last - counts.cumsum(), counts)
        return heads.follow(head, self.edges.take(edge)), first_path - self.paths_before[first[0]]


class Automaton:
    """The classes of three or more partitions. The first `streamed` layers of edges are not stored."""

    def __init__(
        self, partitions: Sequence[Partition], streamed: int, path_type: type, effort: Effort
    ) -> None:
        self.partitions = partitions
        self.degree = sum(partitions[0])
        self.streamed = streamed
        self.effort = effort
        self.layers = [Layer(path_type) for _ in partitions[streamed + 2 :]]
        depth = self.degree * max(streamed, 1)
        self.chunk = min(max(_CHUNK_ENTRIES // depth**2, _LEAST_CHUNK), _MOST_CHUNK)
        self.stored = 0

    def parcels(self, part: int, parts: int) -> Iterator[Parcel]:
        """One of some parts, which in turn hold the same classes in the same order as the whole."""
        state = first_state(self.partitions[0])
        start = Heads(state[:, :1], state)
        steps = [partial(self._stream, layer, part, parts) for layer in range(self.streamed)]
        for heads in depth_first([start], steps):
            if self.layers:
                heads = Heads(heads.factors, self._resolve(heads.state))
                total = int(self.layers[0].paths(heads.state).sum())
            else:
                total = len(heads.state)
            # Where a layer is streamed, its search has been shared out already.
            share = range(total) if steps else range(total * part // parts, total * (part + 1) // parts)
            yield share, partial(self._make, heads)

    def _search(self, layer: int, states: Array, part: int = 0, parts: int = 1) -> Iterator[Edges]:
        search = Backtrack(states, self.partitions[layer + 1 :])
        nodes = search.start()
        level = 0
        if parts > 1:
            while level < self.degree and len(nodes) < _NODES_PER_PART * parts:
                nodes = search.make(nodes, search.moves(nodes, level))
                level += 1
            nodes = nodes.take(np.array_split(np.arange(len(nodes)), parts)[part])
        for found in search.run(nodes, level, self.chunk, self.effort.spend):
            if len(found.state):
                yield to_edges(search, found)

    def _stream(self, layer: int, part: int, parts: int, heads: Heads) -> Iterator[Heads]:
        share = (part, parts) if layer == 0 else (0, 1)
        for edges in self._search(layer, heads.state, *share):
            yield heads.follow(edges.source, edges)

    def _resolve(self, states: Array) -> Array:
        """Number states of the first stored layer, and store everything that follows the new ones."""
        numbers = self.layers[0].number(states)
        pending = []
        for index, (layer, following) in enumerate(zip(self.layers, [*self.layers[1:], None], strict=True)):
            if layer.searched == len(layer.numbers):
                break
            found = []
            for edges in self._search(self.streamed + index, layer.unsearched()):
                self.stored += len(edges.source) * self.degree
                if self.stored > MAX_STORED:
                    raise Overflow("the type is too large: its search would not fit in memory")
                target = following.number(edges.target) if following else edges.target
                found.append(edges._replace(source=edges.source + layer.searched, target=target))
            pending.append((layer, found, following))
        for layer, found, following in reversed(pending):
            layer.store(found, following)
        return numbers

    def _make(self, heads: Heads, start: int, stop: int) -> Block:
        """The classes from `start` to `stop` among those that begin with the heads."""
        size = stop - start
        for layer in self.layers:
            heads, start = layer.extend(heads, start, start + size)
        return Block(heads.factors[start : start + size], heads.state[start : start + size])


def to_edges(search: Backtrack, found: Found) -> Edges:
    """The factors that a search found, with the states that follow them, or else with the last factor."""
    source, factors, roots, ties = found
    if search.closing:
        last = stacks.invert(stacks.pick(factors, search.states[source, PRODUCT]))
        return Edges(source, np.stack([factors, last], axis=1), factors[:, :0], ties[:, 0].copy())
    targets, order = advance(search.states[source], factors, roots, ties)
    return Edges(source, stacks.relabel(factors[:, None], order), order, targets)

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

from hurwitz.enumeration import stacks
from hurwitz.enumeration.backtrack import Backtrack, Found, depth_first
from hurwitz.enumeration.stacks import Array
from hurwitz.enumeration.states import PRODUCT, advance, first_state
from hurwitz.errors import TooLarge
from hurwitz.permutations import Partition

MAX_STORED = 60_000_000
"""Stored edges times the degree: about 500 MB at the peak."""


class Overflow(TooLarge):
    """The stored layers have passed MAX_STORED."""


class Block(NamedTuple):
    """Consecutive classes of a type."""

    permutations: Array
    """(n, k, d) 0-based images."""
    automorphisms: Array


Parcel = tuple[range, Callable[[int, int], Block]]
"""A run of classes, and a function that makes any stretch of it."""


class Edges(NamedTuple):
    source: Array
    factors: Array
    """(n, 1, d) in the target's numbering of the sheets; in the last layer, (n, 2, d) in the source's."""
    order: Array
    """The source's sheets in the target's order. The last layer has no columns here."""
    target: Array
    """The next state, or its number; in the last layer, the number of automorphisms."""

    def take(self, which: Array) -> "Edges":
        return Edges(*(field.take(which, axis=0) for field in self))


class Heads(NamedTuple):
    """Beginnings of tuples, and the `target` of the last edge of each."""

    factors: Array
    state: Array

    def follow(self, head: Array, edges: Edges) -> "Heads":
        factors = self.factors.take(head, axis=0)
        if edges.order.size:
            factors = stacks.relabel(factors, edges.order)
        return Heads(np.concatenate([factors, edges.factors], axis=1), edges.target)


class Layer:
    """The stored edges of one factor that lead to some class, sorted by source."""

    def __init__(self, path_type: type) -> None:
        self.numbers: dict[bytes, int] = {}
        self.searched = 0
        self.parts: list[Edges] = []
        self.first_edge = np.zeros(1, np.intp)
        self.paths_before: Array = np.zeros(1, path_type)

    def number(self, states: Array) -> Array:
        self.like = states[:0]
        numbers = self.numbers
        return np.array([numbers.setdefault(key, len(numbers)) for key in stacks.packed(states)], np.intp)

    def unsearched(self) -> Array:
        keys = b"".join(islice(self.numbers, self.searched, None))
        return np.frombuffer(keys, self.like.dtype).reshape(-1, *self.like.shape[1:])

    def store(self, found: list[Edges], following: "Layer | None") -> None:
        for edges in found:
            paths = following.paths(edges.target) if following else np.ones(len(edges.source), np.intp)
            self.parts.append(edges.take(live := np.flatnonzero(paths)))
            sums = self.paths_before[-1] + paths[live].astype(self.paths_before.dtype).cumsum()
            self.paths_before = np.concatenate([self.paths_before, sums])
        if self.parts:
            self.parts = [Edges(*map(np.concatenate, zip(*self.parts, strict=True)))]
        self.searched = len(self.numbers)
        sources = self.parts[0].source if self.parts else np.empty(0, np.intp)
        self.first_edge = np.searchsorted(sources, np.arange(self.searched + 1))

    def paths(self, state: Array) -> Array:
        return self.paths_before[self.first_edge[state + 1]] - self.paths_before[self.first_edge[state]]


class Automaton:
    """The classes of three or more partitions. The first `streamed` layers of edges are not stored."""

    def __init__(self, partitions: Sequence[Partition], streamed: int, path_type: type) -> None:
        self.partitions, self.degree, self.streamed = partitions, sum(partitions[0]), streamed
        self.layers = [Layer(path_type) for _ in partitions[streamed + 2 :]]
        self.chunk = min(max(3_000_000 // (self.degree * max(streamed, 1)) ** 2, 16), 16384)
        self.stored = 0

    def parcels(self, part: int, parts: int) -> Iterator[Parcel]:
        """One of some parts, which in turn hold the same classes in the same order as the whole."""
        state = first_state(self.partitions[0])
        start = Heads(state[:, :1], state)
        steps = [partial(self._stream, layer, (part, parts)) for layer in range(self.streamed)]
        for heads in depth_first([start], steps):
            if self.layers:
                heads = Heads(heads.factors, self._resolve(heads.state))
                total = int(self.layers[0].paths(heads.state).sum())
            else:
                total = len(heads.state)
            share = range(total) if steps else range(total * part // parts, total * (part + 1) // parts)
            yield share, partial(self._make, heads)

    def _search(self, layer: int, states: Array, share: tuple[int, int] = (0, 1)) -> Iterator[Edges]:
        search = Backtrack(states, self.partitions[layer + 1 :])
        nodes, done = search.start(), 0
        if (parts := share[1]) > 1:
            while done < self.degree and len(nodes.state) < 64 * parts:
                nodes, done = search.make(nodes, search.moves(nodes, done)), done + 1
            nodes = nodes.take(np.array_split(np.arange(len(nodes.state)), parts)[share[0]])
        for found in search.run(self.chunk, nodes, done):
            if len(found.state):
                yield to_edges(states, found, search.closing)

    def _stream(self, layer: int, share: tuple[int, int], heads: Heads) -> Iterator[Heads]:
        for edges in self._search(layer, heads.state, (0, 1) if layer else share):
            yield heads.follow(edges.source, edges)

    def _resolve(self, states: Array) -> Array:
        """Number states of the first stored layer, and store everything that follows the new ones."""
        numbers = self.layers[0].number(states)
        found: list[tuple[Layer, list[Edges], Layer | None]] = []
        for index, (layer, following) in enumerate(zip(self.layers, [*self.layers[1:], None], strict=True)):
            if layer.searched == len(layer.numbers):
                break
            found.append((layer, [], following))
            for edges in self._search(self.streamed + index, layer.unsearched()):
                self.stored += len(edges.source) * self.degree
                if self.stored > MAX_STORED:
                    raise Overflow("the type is too large: its search would not fit in memory")
                target = following.number(edges.target) if following else edges.target
                found[-1][1].append(edges._replace(source=edges.source + layer.searched, target=target))
        for layer, new_edges, following in reversed(found):
            layer.store(new_edges, following)
        return numbers

    def _make(self, heads: Heads, start: int, stop: int) -> Block:
        """The classes from `start` to `stop` among those that begin with the heads."""
        for layer in self.layers:
            ends = layer.paths(heads.state).cumsum()
            low, high = np.searchsorted(ends, [start, stop - 1], side="right")
            skipped = ends[low - 1] if low else 0
            state = heads.state[low : high + 1]
            first, last = layer.first_edge[state], layer.first_edge[state + 1]
            # Cut the first and the last head down to the edges that the stretch needs.
            before = layer.paths_before
            at_start = before[first[0]] + (start - skipped)
            at_stop = before[last[-1]] - (ends[high] - stop)
            first[0] = np.searchsorted(before, at_start, side="right") - 1
            last[-1] = np.searchsorted(before, at_stop)
            start, stop = at_start - before[first[0]], at_start - before[first[0]] + (stop - start)
            counts = last - first
            head = np.repeat(np.arange(low, high + 1), counts)
            edge = np.arange(len(head)) + np.repeat(last - counts.cumsum(), counts)
            heads = heads.follow(head, layer.parts[0].take(edge))
        return Block(heads.factors[start:stop], heads.state[start:stop])


def to_edges(states: Array, found: Found, closing: bool) -> Edges:
    source, factors = found.state, found.factors
    if closing:
        last = stacks.invert(stacks.pick(factors, states[source, PRODUCT]))
        return Edges(source, np.stack([factors, last], axis=1), factors[:, :0], found.ties[:, 0].copy())
    targets, order = advance(states[source], factors, found.roots, found.ties)
    return Edges(source, stacks.relabel(factors[:, None], order), order, targets)

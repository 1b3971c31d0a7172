"""One gluing from each conjugacy class of a type, checked against the count from characters."""

from collections import Counter
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import chain
from math import inf

import numpy as np

from hurwitz.coercion import TypeLike, to_type
from hurwitz.counting.characters import centraliser_order, class_size, partition_count
from hurwitz.counting.counts import Count, count, count_if_quick
from hurwitz.enumeration import stacks
from hurwitz.enumeration.automaton import Automaton, Block, Overflow, Parcel
from hurwitz.errors import InputError, TooLarge
from hurwitz.gluing import Gluing
from hurwitz.ramification import Ramification

MAX_DEGREE = 1000
MAX_POINTS = 1000
MAX_CLASSES = 100_000_000
"""The most classes that are written out unless the caller gives a limit."""

_BLOCK_ENTRIES = 1_000_000
_MANY = 500_000
_SMALL_CLASS = 2000


class Plan:
    """The order in which a type's factors are searched, and the braid that restores the order asked for.

    The first and the last factor cost nothing, so the two largest classes go there. Identities are left out.
    """

    def __init__(self, kind: Ramification) -> None:
        if kind.degree > MAX_DEGREE or kind.points > MAX_POINTS:
            raise TooLarge(f"too large to search: the limits are degree {MAX_DEGREE} and {MAX_POINTS} points")
        self.type = kind
        self.places = [place for place, partition in enumerate(kind.partitions) if partition[0] > 1]
        wanted = [kind.partitions[place] for place in self.places]
        wanted += [(1,) * kind.degree] * (3 - len(wanted))
        sizes = {partition: max(class_size(partition), _SMALL_CLASS) for partition in set(wanted)}
        order = sorted(range(len(wanted)), key=lambda place: -sizes[wanted[place]])
        if len(set(sizes.values())) > 1:
            first, last, *middle = order
            # A small class seldom meets the last one, so all that was searched before it would be dead ends.
            endings = class_size(wanted[middle[-1]])
            order = [first, *middle[:: -1 if endings < 2 * centraliser_order(wanted[last]) else 1], last]
        self.partitions = [wanted[place] for place in order]
        # Turning the tuple round keeps its product one, and costs no braid moves.
        turns = (0, order.index(0), len(order) - 1) if order != sorted(order) else (0,)
        self.turn, self.swaps = min(
            ((turn, _sorting_swaps(order[turn:] + order[:turn])) for turn in turns), key=lambda t: len(t[1])
        )

    def restore(self, tuples: stacks.Array) -> stacks.Array:
        if self.turn or self.swaps:
            tuples = np.roll(tuples, -self.turn, axis=1)
        for place in self.swaps:
            stacks.braid(tuples, place)
        if len(self.places) == self.type.points == tuples.shape[1]:
            return tuples
        whole = np.empty((len(tuples), self.type.points, self.type.degree), tuples.dtype)
        whole[:] = np.arange(self.type.degree)
        whole[:, self.places] = tuples[:, : len(self.places)]
        return whole


def _sorting_swaps(order: list[int]) -> list[int]:
    swaps = []
    for end in range(1, len(order)):
        for place in range(end, 0, -1):
            if order[place - 1] < order[place]:
                break
            order[place - 1], order[place] = order[place], order[place - 1]
            swaps.append(place - 1)
    return swaps


class Enumeration:
    """The classes of a type, in their one order. `expected` is their count, where that is known."""

    def __init__(self, kind: Ramification, expected: Count | None) -> None:
        self.expected, self.plan = expected, Plan(kind)
        self.classes = expected.classes if expected else inf
        self.block_rows = max(1, _BLOCK_ENTRIES // (kind.points * kind.degree))
        first, *middle, _ = self.plan.partitions
        self.first_edges = class_size(middle[0]) // centraliser_order(first)
        # Storing layers is fastest in the end. Streaming all but the smallest gives the first class soonest.
        self.eager = 0 if len(middle) > 1 and self.first_edges < 20_000 else 1
        states = partition_count(kind.degree)
        large = [
            layer for layer, partition in enumerate(middle, 1) if class_size(partition) * states > 50_000
        ]
        self.lazy = max([self.eager, *large])
        self.automaton = self._automaton(self.eager)

    def _automaton(self, streamed: int) -> Automaton:
        return Automaton(self.plan.partitions, streamed, np.int64 if self.classes < 2**62 else object)

    def parcels(self, part: int = 0, parts: int = 1, done: int = 0) -> Iterator[Parcel]:
        """One part's classes after the first `done`. If memory runs short, one more layer is streamed."""
        while self.classes:
            skip = done
            try:
                for span, make in self.automaton.parcels(part, parts):
                    size = span.stop - span.start
                    if skip < size:
                        yield span[skip:], make
                        done += size - skip
                    skip = max(skip - size, 0)
                return
            except Overflow:
                self.automaton = self._automaton(self.automaton.streamed + 1)

    def blocks(self, parcels: Iterable[Parcel]) -> Iterator[Block]:
        for span, make in parcels:
            for start in span[:: self.block_rows]:
                tuples, automorphisms = make(start, min(start + self.block_rows, span.stop))
                yield Block(self.plan.restore(tuples), automorphisms)

    def _soonest(self) -> Iterator[Block]:
        """Every class. Where there are very many, nothing large is stored until the caller has taken some."""
        done = 0
        if self.classes > _MANY and self.lazy > self.eager:
            for block in self.blocks(self._automaton(self.lazy).parcels(0, 1)):
                yield block
                done += len(block.automorphisms)
                if done * 1000 > self.classes:
                    break
            else:
                return
        yield from self.blocks(self.parcels(done=done))

    def checked(self, limit: int | None = None) -> Iterator[Block]:
        """The first `limit` classes. A run that reaches the last class is certified before it ends."""
        if limit is not None and limit < 0:
            raise InputError("the limit cannot be negative")
        if self.expected and limit is not None and limit >= self.expected.classes:
            limit = None
        tally: Counter[int] = Counter()
        for block in self._soonest():
            if limit is not None and (left := limit - tally.total()) <= len(block.automorphisms):
                yield Block(block.permutations[:left], block.automorphisms[:left])
                return
            tally += tally_of(block)
            yield block
        if self.expected:
            certify(tally, self.expected)


def tally_of(block: Block) -> Counter[int]:
    """How many classes have each number of automorphisms."""
    return +Counter(dict(enumerate(np.bincount(block.automorphisms).tolist())))


def certify(tally: Counter[int], expected: Count) -> None:
    found = Count(tally.total(), sum((Fraction(n, order) for order, n in tally.items()), Fraction(0)))
    if found != expected:
        raise RuntimeError(f"the search found {found}, but the characters give {expected}")


def count_within(kind: Ramification, most: int, job: str) -> Count:
    """The count of a type, or TooLarge with its exact size."""
    found = count(kind)
    if found.classes > most:
        raise TooLarge(f"{kind} has {found.classes} classes, and at most {most:,} can be {job}")
    return found


def blocks(kind: TypeLike, limit: int | None = None) -> Iterator[Block]:
    """The classes of `gluings`, as arrays of about a megabyte each."""
    kind = to_type(kind)
    return Enumeration(kind, count_if_quick(kind)).checked(limit)


def gluings(kind: TypeLike, limit: int | None = None) -> Iterator[Gluing]:
    """One gluing from each conjugacy class of a type, lazily and always in the same order.

    >>> sorted(gluing.automorphisms for gluing in gluings("[[5]^3]"))
    [1, 5, 5, 5]
    """
    return chain.from_iterable(map(unpack, blocks(kind, limit)))


def unpack(block: Block) -> Iterator[Gluing]:
    tuples, automorphisms = block
    return Gluing.from_packed(stacks.packed(tuples), tuples.shape[2], automorphisms.tolist())

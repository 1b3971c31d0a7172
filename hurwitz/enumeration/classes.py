"""One gluing from each conjugacy class of a type, checked against the count from characters."""

from collections import Counter
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import chain
from math import inf
from typing import TYPE_CHECKING

import numpy as np

from hurwitz.coercion import TypeLike, to_type_and_group
from hurwitz.counting.characters import centraliser_order, class_size, partition_count
from hurwitz.counting.counts import Count, classes_text, count, count_if_quick
from hurwitz.effort import Effort
from hurwitz.enumeration import stacks
from hurwitz.enumeration.automaton import Automaton, Block, Overflow, Parcel
from hurwitz.enumeration.plan import Plan
from hurwitz.errors import InputError, TooLarge
from hurwitz.gluing import Gluing
from hurwitz.ramification import Ramification

if TYPE_CHECKING:
    from hurwitz.groups.naming.reading import GroupLike

_BLOCK_ENTRIES = 1_000_000

_FEW_FIRST_EDGES = 20_000
"""With fewer edges than this from the first state, the first layer is stored too."""

_LARGE_LAYER = 50_000
"""A layer that may have more edges than this takes a noticeable time to store."""

_MANY = 500_000
"""Past this many classes, the caller may well want only the first few."""

_COMMITTED = 1000
"""A caller who has taken one class in this many is assumed to want them all."""


class Enumeration:
    """The classes of a type, in their one order. `expected` is their count, where that is known.

    Storing layers is fastest in the end, while streaming them gives the first class soonest.

    Attributes:
        first_edges: About how many edges leave the first state.
        eager: How many layers are streamed to get every class.
        lazy: How many are streamed to get the first few.
    """

    def __init__(
        self, ramification: Ramification, expected: Count | None, effort: Effort | None = None
    ) -> None:
        self.expected = expected
        self.plan = Plan(ramification)
        self.effort = effort or Effort()
        self.classes = expected.classes if expected else inf
        self.block_rows = max(1, _BLOCK_ENTRIES // (ramification.points * ramification.degree))
        first, *middle, _ = self.plan.partitions
        self.first_edges = class_size(middle[0]) // centraliser_order(first)
        self.eager = 0 if len(middle) > 1 and self.first_edges < _FEW_FIRST_EDGES else 1
        states = partition_count(ramification.degree)
        large = [layer for layer, parts in enumerate(middle, 1) if class_size(parts) * states > _LARGE_LAYER]
        self.lazy = max([self.eager, *large])
        self.automaton = self._automaton(self.eager)

    def _automaton(self, streamed: int) -> Automaton:
        path_type = np.int64 if self.classes < 2**62 else object
        return Automaton(self.plan.partitions, streamed, path_type, self.effort)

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
        """The parcels' classes, with their factors in the type's order."""
        for span, make in parcels:
            for start in span[:: self.block_rows]:
                tuples, automorphisms = make(start, min(start + self.block_rows, span.stop))
                self.effort.spend(tuples.size)
                yield Block(self.plan.restore(tuples), automorphisms)

    def _soonest(self) -> Iterator[Block]:
        """Every class. Where there are very many, nothing large is stored until the caller has taken some."""
        done = 0
        if self.classes > _MANY and self.lazy > self.eager:
            for block in self.blocks(self._automaton(self.lazy).parcels(0, 1)):
                yield block
                done += len(block.automorphisms)
                if done * _COMMITTED > self.classes:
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
            if limit is not None and limit - tally.total() <= len(block.automorphisms):
                left = limit - tally.total()
                yield Block(block.permutations[:left], block.automorphisms[:left])
                return
            tally += tally_of(block)
            yield block
        if self.expected:
            certify(tally, self.expected)


def tally_of(block: Block) -> Counter[int]:
    """How many classes have each number of automorphisms."""
    return +Counter(dict(enumerate(np.bincount(block.automorphisms).tolist())))


def count_of(tally: Counter[int]) -> Count:
    """The counts of the classes that have been tallied."""
    weights = (Fraction(classes, automorphisms) for automorphisms, classes in tally.items())
    return Count(tally.total(), sum(weights, Fraction(0)))


def certify(tally: Counter[int], expected: Count) -> None:
    """Raise unless the search agrees with the characters. It is a fault in this package if it does not."""
    if count_of(tally) != expected:
        raise RuntimeError(f"the search found {count_of(tally)}, but the characters give {expected}")


def count_within(ramification: Ramification, most: int, job: str) -> Count:
    """The count of a type, or TooLarge with its exact size."""
    found = count(ramification)
    if found.classes > most:
        raise TooLarge(f"{ramification} has {classes_text(found)}, and at most {most:,} can be {job}")
    return found


def is_common_group(ramification: Ramification, group: "GroupLike") -> bool:
    """Whether the group is A_d or S_d, whose covers are found by passing through all those of the type."""
    from hurwitz.groups.monodromy import identify
    from hurwitz.groups.naming.reading import to_group

    return identify(to_group(group, ramification.degree)).holds_alternating


def blocks(type: TypeLike, limit: int | None = None, *, group: "GroupLike | None" = None) -> Iterator[Block]:
    """The classes of `gluings`, as arrays of about a megabyte each. This makes no object for each class.

    Args:
        type: A type, its text, or lists of cycle lengths.
        limit: Stop after this many classes.
        group: Only the covers with this monodromy group, such as `"8T37"` or `"PSL(2,7)"`.

    Returns:
        Blocks, lazily.

    Examples:
        >>> sum(len(block.permutations) for block in blocks("[[1^2,3]^5]"))
        342
    """
    ramification, group = to_type_and_group(type, group)
    if group is not None:
        from hurwitz.groups.selection import blocks_with_group

        return blocks_with_group(ramification, group, limit)
    return Enumeration(ramification, count_if_quick(ramification)).checked(limit)


def gluings(
    type: TypeLike, limit: int | None = None, *, group: "GroupLike | None" = None
) -> Iterator[Gluing]:
    """One gluing from each conjugacy class of a type.

    Args:
        type: A type, its text, or lists of cycle lengths.
        limit: Stop after this many classes.
        group: Only the covers with this monodromy group, such as `"8T37"` or `"PSL(2,7)"`.

    Returns:
        The gluings, lazily and always in the same order.

    Examples:
        >>> sorted(gluing.automorphisms for gluing in gluings("[[5]^3]"))
        [1, 5, 5, 5]
    """
    return chain.from_iterable(map(unpack, blocks(type, limit, group=group)))


def unpack(block: Block) -> Iterator[Gluing]:
    """The block's classes, one by one."""
    tuples, automorphisms = block
    return Gluing.from_packed(stacks.packed(tuples), tuples.shape[2], automorphisms.tolist())

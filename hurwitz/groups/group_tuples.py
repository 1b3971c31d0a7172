"""Every tuple of a group from given conjugacy classes whose product is one, nearly once in each class.

A tuple is a head and a tail. The head's first factor is fixed, and each later one runs over the orbits of the
centraliser of those before it, for as long as that saves time. The tail is then looked up by its product. The
work is about

    (the product of the head's class sizes) / |G/Z| + (the product of the tail's class sizes),

and the split is chosen to make that least. A tail of one factor needs no table, only a test of its class.
"""

from collections.abc import Iterator
from math import prod

import numpy as np

from hurwitz.enumeration import stacks
from hurwitz.enumeration.stacks import Array
from hurwitz.errors import TooLarge
from hurwitz.groups.finite.centralisers import centraliser
from hurwitz.groups.finite.conjugacy import ConjugacyClass
from hurwitz.groups.finite.group import Group, first_places, orbit_numbers, slices
from hurwitz.groups.words import braided, sorting_word

MAX_HEADS = 200_000_000
"""Heads that may be tried: about a minute."""

MAX_TAILS = 4_000_000

# What steps cost, in heads tried.
_TEST_COST = 2
"""Testing a product's class, in place of looking it up."""
_FOUND_COST = 50
"""Bringing a tuple that was found to its canonical form."""
_CENTRALISER_COST = 20_000
_ORBIT_COST = 10
"""For each element of a class that is split into orbits."""

Found = tuple[Array, int]
"""(n, k, d) tuples, and how many conjugate tuples each one stands for."""


class TupleSearch:
    """The search for one list of classes. Every tuple with product one is conjugate to one that it yields."""

    def __init__(self, classes: list[ConjugacyClass], centre_order: int) -> None:
        self.group = classes[0].group
        self.centre_order = centre_order
        # The first and the last class need not be listed, so the two largest go there.
        last, *others = sorted(range(len(classes)), key=lambda place: -classes[place].size)
        self.classes = [classes[place] for place in [*others, last]]
        self.restoring_word = sorting_word([*others, last])
        self.sizes = [found.size for found in self.classes]
        splits = [head for head in range(1, len(classes) - 1) if prod(self.sizes[head:]) <= MAX_TAILS]
        self.head = min([len(classes) - 1, *splits], key=self._cost)
        if self._heads(self.head) > MAX_HEADS:
            raise self._too_large()
        self.tried = 0
        self.table = _Tails(self.classes[self.head :]) if self.head < len(classes) - 1 else None

    def __iter__(self) -> Iterator[Found]:
        first = self.classes[0]
        for tuples, weight in self._reduced(first.representative[None], first.size, first.centraliser):
            yield braided(tuples, self.restoring_word), weight

    def _heads(self, head: int) -> int:
        return prod(self.sizes[:head]) * self.centre_order // self.group.order

    def _cost(self, head: int) -> int:
        if head == len(self.sizes) - 1:
            return _TEST_COST * self._heads(head)
        return self._heads(head) + prod(self.sizes[head:])

    def _is_worth_reducing(self, length: int, symmetries: int) -> bool:
        """Whether to use the symmetries of a beginning with this many factors."""
        if length == self.head or symmetries <= self.centre_order:
            return False
        heads = prod(self.sizes[length : self.head])
        found = prod(self.sizes[length:]) // self.group.order
        return heads + _FOUND_COST * found > _CENTRALISER_COST + _ORBIT_COST * self.sizes[length]

    def _reduced(self, beginning: Array, weight: int, symmetry: Group) -> Iterator[Found]:
        """The tuples that start with (j, d) factors, whose centraliser is `symmetry`."""
        if not self._is_worth_reducing(len(beginning), symmetry.order):
            yield from self._exhaustive(beginning[None], weight)
            return
        factor = self.classes[len(beginning)]
        orbits = orbit_numbers(factor.size, [factor.action(by) for by in symmetry.few_generators])
        lengths = np.bincount(orbits)
        representatives = factor.elements[first_places(orbits)]
        for length in sorted(set(lengths.tolist())):
            longer = _extended(beginning[None], representatives[lengths == length])
            if self._is_worth_reducing(len(beginning) + 1, symmetry.order // length):
                for one in longer:
                    yield from self._reduced(one, weight * length, centraliser(symmetry, one[-1]))
            else:
                yield from self._exhaustive(longer, weight * length)

    def _exhaustive(self, beginnings: Array, weight: int) -> Iterator[Found]:
        """The tuples that start with any of (n, j, d) beginnings."""
        rows, length, degree = beginnings.shape
        if length == self.head:
            self.tried += rows
            if self.tried > 2 * MAX_HEADS:
                raise self._too_large()
            for tuples in self.table.complete(beginnings) if self.table else self._closed(beginnings):
                yield tuples, weight
            return
        elements = self.classes[length].elements
        for run in slices(rows, elements.size * (length + 1), 1 << 22):
            for part in slices(len(elements), degree * (length + 1), 1 << 22):
                yield from self._exhaustive(_extended(beginnings[run], elements[part]), weight)

    def _closed(self, heads: Array) -> Iterator[Array]:
        """The heads whose product's inverse is in the last class, with that inverse."""
        last = stacks.invert(_images(heads, np.arange(self.group.degree)))
        inside = self.classes[-1].contains(last)
        if inside.any():
            yield np.concatenate([heads[inside], last[inside, None]], axis=1)

    def _too_large(self) -> TooLarge:
        return TooLarge(f"the classes are too large to search: that would try over {MAX_HEADS:,} tuples")


class _Tails:
    """Every choice of the last factors, sorted by the inverse of their product."""

    def __init__(self, classes: list[ConjugacyClass]) -> None:
        self.classes = classes
        self.group = classes[0].group
        images = self.group.base[None]
        for factor in reversed(classes):
            images = stacks.invert(factor.elements)[:, images].reshape(-1, len(self.group.base))
        keys = self.group.keys(images)
        self.order = keys.argsort(kind="stable")
        self.keys = keys[self.order]

    def complete(self, heads: Array) -> Iterator[Array]:
        """Each head with each tail that makes its product one."""
        keys = self.group.keys(_images(heads, self.group.base))
        starts = np.searchsorted(self.keys, keys)
        matched = np.flatnonzero(self.keys.take(starts, mode="clip") == keys)
        counts = np.searchsorted(self.keys, keys[matched], side="right") - starts[matched]
        ends = np.cumsum(counts)
        width = (heads.shape[1] + len(self.classes)) * self.group.degree
        for run in slices(int(counts.sum()), width, 1 << 22):
            pairs = np.arange(run.start, run.stop)
            owners = np.searchsorted(ends, pairs, side="right")
            tails = self.order[starts[matched[owners]] + pairs - (ends - counts)[owners]]
            places = np.unravel_index(tails, [factor.size for factor in self.classes])
            factors = [
                factor.elements[place, None] for factor, place in zip(self.classes, places, strict=True)
            ]
            yield np.concatenate([heads[matched[owners]], *factors], axis=1)


def _extended(beginnings: Array, elements: Array) -> Array:
    """Each of (n, j, d) beginnings followed by each of (m, d) elements, as (n m, j + 1, d)."""
    rows, length, degree = beginnings.shape
    longer = np.empty((rows, len(elements), length + 1, degree), beginnings.dtype)
    longer[:, :, :length] = beginnings[:, None]
    longer[:, :, length] = elements
    return longer.reshape(-1, length + 1, degree)


def _images(tuples: Array, sheets: Array) -> Array:
    """Where the product of each of (n, j, d) tuples takes some sheets."""
    images = tuples[:, 0, sheets]
    for place in range(1, tuples.shape[1]):
        images = stacks.pick(tuples[:, place], images)
    return images

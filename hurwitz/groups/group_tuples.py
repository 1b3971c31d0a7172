"""Every tuple of a group from given conjugacy classes whose product is one, nearly once in each class.

A tuple is a head and a tail. The head's first factor is fixed, and each later one runs over the orbits of the
centraliser of those before it, for as long as that saves time. The tail is then looked up by its product. The
work is about

    (the product of the head's class sizes) / |G/Z| + (the product of the tail's class sizes),

and the split is chosen to make that least. A tail of one factor needs no table: heads are sieved by
the number of fixed points of their product, many at a time, and the few that pass are tested for its class.
"""

import random
from collections.abc import Iterator
from fractions import Fraction
from math import prod

import numpy as np

from hurwitz.enumeration import stacks
from hurwitz.enumeration.plan import sorting_swaps
from hurwitz.enumeration.stacks import Array
from hurwitz.errors import TooLarge
from hurwitz.groups.finite.centralisers import centraliser
from hurwitz.groups.finite.conjugacy import ConjugacyClass
from hurwitz.groups.finite.group import Group, first_places, orbit_numbers, slices
from hurwitz.groups.words import braided

MAX_COST = 300_000_000
"""About a minute. The unit of cost is looking up one head's tails."""

MAX_TAILS = 4_000_000
"""The table of tails takes 16 bytes for each."""

_SIEVE_COST = Fraction(1, 40)
"""Counting the fixed points of one head's product."""
_TEST_COST = 4
"""Testing the class of a product that has the right number of them."""
_FOUND_COST = 30
"""Bringing a tuple that was found to its canonical form."""
_CENTRALISER_COST = 20_000
"""Finding one centraliser."""
_ORBIT_COST = 10
"""For each element of a class that is split into orbits."""

_SIEVE_SAMPLES = 200
"""Random elements by which the share that passes the sieve is estimated."""

_SIEVE_ENTRIES = 1 << 17
_BATCH_ENTRIES = 1 << 22
"""Heads that are sieved at once, which should fit a processor's cache, and images that are held at once."""

Found = tuple[Array, int]
"""(n, k, d) tuples, and how many conjugate tuples each one stands for."""


class TupleSearch:
    """The search for one list of classes. Every tuple with product one is conjugate to one that it yields."""

    def __init__(self, classes: list[ConjugacyClass], centre_order: int) -> None:
        self.group = classes[0].group
        self.centre_order = centre_order
        # The first and the last class need not be listed, so the two largest go there.
        last = max(reversed(range(len(classes))), key=lambda place: classes[place].size)
        others = sorted(set(range(len(classes))) - {last}, key=lambda place: (-classes[place].size, place))
        self.classes = [classes[place] for place in [*others, last]]
        self.restoring_word = [place + 1 for place in sorting_swaps([*others, last])]
        self.sizes = [found.size for found in self.classes]
        self.fixed_points = self.classes[-1].partition.count(1)
        samples = self.group.random_elements(_SIEVE_SAMPLES, random.Random(0))
        passing = ((samples == np.arange(self.group.degree)).sum(axis=1) == self.fixed_points).sum()
        self.sieved_head_cost = _SIEVE_COST + _TEST_COST * Fraction(int(passing), _SIEVE_SAMPLES)

        splits = [head for head in range(1, len(classes) - 1) if prod(self.sizes[head:]) <= MAX_TAILS]
        self.head = min([len(classes) - 1, *splits], key=self._cost)
        found = self._heads(len(classes)) // self.group.order
        if self._cost(self.head) + _FOUND_COST * found > MAX_COST:
            raise self._too_large()
        self.head_cost = self._head_cost(self.head)
        self.tried = 0
        self.table = _Tails(self.classes[self.head :]) if self.head < len(classes) - 1 else None

    def __iter__(self) -> Iterator[Found]:
        first = self.classes[0]
        for tuples, weight in self._reduced(first.representative[None], first.size, first.centraliser):
            yield braided(tuples, self.restoring_word), weight

    def _heads(self, head: int) -> int:
        return prod(self.sizes[:head]) * self.centre_order // self.group.order

    def _head_cost(self, head: int) -> Fraction:
        return self.sieved_head_cost if head == len(self.sizes) - 1 else Fraction(1)

    def _cost(self, head: int) -> Fraction:
        tails = 0 if head == len(self.sizes) - 1 else prod(self.sizes[head:])
        return self._heads(head) * self._head_cost(head) + tails

    def _is_worth_reducing(self, length: int, symmetries: int) -> bool:
        """Whether to use the symmetries of a beginning with this many factors."""
        if length == self.head or symmetries <= self.centre_order:
            return False
        heads = prod(self.sizes[length : self.head])
        found = prod(self.sizes[length:]) // self.group.order
        unreduced = heads * self.head_cost + _FOUND_COST * found
        return unreduced > _CENTRALISER_COST + _ORBIT_COST * self.sizes[length]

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
            for tuples in self.table.complete(beginnings) if self.table else self._closed(beginnings):
                yield tuples, weight
            return
        elements = self.classes[length].elements
        if length == self.head - 1:
            # The estimate of the cost is too low where many beginnings have symmetries.
            self.tried += rows * len(elements)
            if self.tried * self.head_cost > 2 * MAX_COST:
                raise self._too_large()
            if not self.table:
                for heads in self._sieved(beginnings, elements):
                    yield from self._exhaustive(heads, weight)
                return
        for run in slices(rows, elements.size * (length + 1), _BATCH_ENTRIES):
            for part in slices(len(elements), degree * (length + 1), _BATCH_ENTRIES):
                yield from self._exhaustive(_extended(beginnings[run], elements[part]), weight)

    def _sieved(self, beginnings: Array, elements: Array) -> Iterator[Array]:
        """The heads, each a beginning and an element, whose product has the last class's fixed points.

        The product b c fixes as many sheets as there are on which c agrees with the inverse of b.
        """
        inverses = stacks.invert(_images(beginnings, np.arange(self.group.degree)))
        for part in slices(len(elements), 1, _SIEVE_ENTRIES):
            columns = np.ascontiguousarray(elements[part].T)
            for run in slices(len(beginnings), columns.shape[1], _SIEVE_ENTRIES):
                agreements = np.zeros((run.stop - run.start, columns.shape[1]), elements.dtype)
                for sheet, images in enumerate(columns):
                    agreements += (images == inverses[run, sheet, None]).view(np.uint8)
                rows, places = np.divmod(np.flatnonzero(agreements == self.fixed_points), columns.shape[1])
                if len(rows):
                    yield np.concatenate([beginnings[run][rows], elements[part][places, None]], axis=1)

    def _closed(self, heads: Array) -> Iterator[Array]:
        """The heads whose product's inverse is in the last class, with that inverse."""
        last = stacks.invert(_images(heads, np.arange(self.group.degree)))
        inside = self.classes[-1].contains(last)
        if inside.any():
            yield np.concatenate([heads[inside], last[inside, None]], axis=1)

    def _too_large(self) -> TooLarge:
        return TooLarge("the conjugacy classes are too large to search; `orbits --gluing` follows one tuple")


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
        for run in slices(int(counts.sum()), width, _BATCH_ENTRIES):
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

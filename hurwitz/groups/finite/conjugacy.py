"""One conjugacy class of a permutation group: its size, its elements, and a test of membership."""

import random
from contextlib import suppress
from functools import cached_property
from math import gcd, lcm

import numpy as np

from hurwitz import permutations as perm
from hurwitz.counting.characters import class_size
from hurwitz.enumeration import stacks
from hurwitz.enumeration.stacks import Array
from hurwitz.errors import TooLarge
from hurwitz.groups.finite.centralisers import MAX_VISITED, ConjugacySearch
from hurwitz.groups.finite.group import Group
from hurwitz.notation import format_permutation

MAX_LISTED = 150_000_000
"""The most that size * d may be for a class whose elements are listed."""

_LISTING_COST = 10
"""Listing a class takes about as long as this many steps of a search for each element."""


class ConjugacyClass:
    """The conjugates of one element in a group.

    Args:
        group: The group.
        representative: (d,) 0-based images of one of its elements.

    Examples:
        >>> from hurwitz import to_group
        >>> five_cycles = ConjugacyClass(to_group("A5"), [1, 2, 3, 4, 0])
        >>> five_cycles.size, five_cycles.is_rational
        (12, False)
    """

    def __init__(self, group: Group, representative: Array | list | tuple) -> None:
        self.group = group
        self.representative = np.asarray(representative, group.generators.dtype)
        self.partition = perm.cycle_type(self.representative.tolist())

    @property
    def order(self) -> int:
        """The order of the elements."""
        return lcm(*self.partition)

    @cached_property
    def size(self) -> int:
        """The number of elements."""
        if self.is_whole_type:
            return class_size(self.partition)
        return self.group.order // self.centraliser.order

    @cached_property
    def centraliser(self) -> Group:
        """The elements that commute with the representative."""
        return self._search.centraliser()

    @cached_property
    def is_rational(self) -> bool:
        """Whether the class holds each of its elements' powers that have the same order."""
        exponents = [n for n in range(1, self.order + 1) if gcd(n, self.order) == 1]
        return bool(self.contains(powers(self.representative, exponents)).all())

    @property
    def is_listable(self) -> bool:
        """Whether `elements` is within its limit."""
        return self.size * self.group.degree <= MAX_LISTED

    @property
    def elements(self) -> Array:
        """(size, d) images."""
        return self._listing[0]

    def contains(self, elements: Array) -> Array:
        """Which elements of the group are in the class.

        Args:
            elements: (n, d) images.

        Returns:
            (n,) booleans.
        """
        found = np.zeros(len(elements), bool)
        identity = np.arange(self.group.degree, dtype=elements.dtype)
        fixed_points = self.partition.count(1)
        likely = np.flatnonzero((elements == identity).sum(axis=1) == fixed_points)
        squares = stacks.pick(elements[likely], elements[likely])
        likely = likely[(squares == identity).sum(axis=1) == fixed_points + 2 * self.partition.count(2)]
        if not len(likely):
            return found
        found[likely] = self._holds(elements[likely])
        return found

    def _holds(self, elements: Array) -> Array:
        """As `contains`, by the cycle type alone, by search or from the list, whichever is quickest."""
        if "_listing" not in vars(self) and self.size > len(elements):
            lengths = stacks.cycle_places(elements)[2]
            found = (np.sort(lengths) == np.repeat(self.partition, self.partition)[::-1]).all(axis=1)
            if self.is_whole_type:
                return found
            # A search that fails may take as many steps as the centraliser has elements.
            budget = _LISTING_COST * self.size * self.group.degree if self.is_listable else MAX_VISITED
            with suppress(TooLarge):
                found[found] = self._search.are_conjugate(elements[found], lengths[found], budget)
                return found
        return self._places(elements[:, self.group.base]) >= 0

    def action(self, by: Array) -> Array:
        """How conjugation permutes `elements`.

        Args:
            by: (d,) images of an element of the group.

        Returns:
            (size,) the place of each element's conjugate.
        """
        return self._places(by[self.elements[:, by.argsort()[self.group.base]]])

    @cached_property
    def is_whole_type(self) -> bool:
        """Whether the class is known to hold every permutation of its cycle type.

        It does in S_d, and in A_d unless the cycles' lengths are odd and distinct.
        """
        is_odd_and_distinct = len({length for length in self.partition if length % 2}) == len(self.partition)
        splits = self.group.is_even and is_odd_and_distinct and self.group.degree > 1
        return self.group.holds_alternating and not splits

    def _places(self, base_images: Array) -> Array:
        """The place in `elements` of each element of the group, or -1."""
        return places_in(self._listing[1], self.group.keys(base_images))

    @cached_property
    def _search(self) -> ConjugacySearch:
        return ConjugacySearch(self.group, self.representative)

    @cached_property
    def _listing(self) -> tuple[Array, Array]:
        """The elements and their sorted keys. Adding a random conjugate of all so far about doubles them."""
        if not self.is_listable:
            raise TooLarge(
                f"the class of {self} has {self.size:,} elements, "
                f"and at most {MAX_LISTED // self.group.degree:,} can be listed in this degree"
            )
        group = self.group
        rng = random.Random(0)
        elements = self.representative[None]
        keys = group.keys(elements[:, group.base])
        while len(elements) < self.size:
            for by in group.random_elements(self.size.bit_length() + 8, rng):
                inverse = by.argsort()
                conjugate_keys = group.keys(by[elements[:, inverse[group.base]]])
                keys, kept = np.unique(np.concatenate([keys, conjugate_keys]), return_index=True)
                is_new = kept >= len(elements)
                elements = elements[kept % len(elements)]
                elements[is_new] = by[elements[is_new][:, inverse]]
                if len(elements) == self.size:
                    break
        return elements, keys

    def __str__(self) -> str:
        return format_permutation(self.representative.tolist())

    def __repr__(self) -> str:
        return f"<ConjugacyClass of {self}, size {self.size}>"


def places_in(sorted_keys: Array, keys: Array) -> Array:
    """The place of each key among some sorted ones, or -1."""
    places = np.searchsorted(sorted_keys, keys).clip(max=len(sorted_keys) - 1)
    return np.where(sorted_keys[places] == keys, places, -1)


def powers(element: Array, exponents: list[int]) -> Array:
    """(len(exponents), d) powers of one permutation."""
    found = np.empty((len(exponents), len(element)), element.dtype)
    for cycle in perm.cycles(element.tolist()):
        steps = np.array([exponent % len(cycle) for exponent in exponents])
        found[:, cycle] = np.array(cycle)[(steps[:, None] + np.arange(len(cycle))) % len(cycle)]
    return found

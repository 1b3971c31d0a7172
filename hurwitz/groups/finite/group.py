"""A permutation group, given by generators."""

import random
from collections.abc import Iterator
from functools import cached_property
from math import factorial
from typing import TYPE_CHECKING

import numpy as np

from hurwitz import permutations as perm
from hurwitz.enumeration import stacks
from hurwitz.enumeration.stacks import Array
from hurwitz.groups.finite.chain import Level, chain_order, sift, stabiliser_chain
from hurwitz.notation import format_permutation

if TYPE_CHECKING:
    from sympy.combinatorics import PermutationGroup


class Group:
    """A group of permutations of d sheets. `to_group` makes one from a name, from text or from SymPy.

    Args:
        generators: (n, d) 0-based images, with n at least 1. They are not checked.
        order: The group's order, if it is known.

    Examples:
        >>> group = Group([[1, 2, 3, 0], [2, 1, 0, 3]])
        >>> group.degree, group.order, group.is_transitive
        (4, 8, True)
    """

    def __init__(self, generators: "Array | list | tuple", order: int | None = None) -> None:
        self.degree = len(generators[0])
        self.generators = np.asarray(generators, perm.sheet_code(self.degree))
        self._known_order = order

    @cached_property
    def chain(self) -> list[Level]:
        """The stabiliser chain."""
        return stabiliser_chain(self.generators, most=self._known_order)

    @cached_property
    def order(self) -> int:
        """The number of elements."""
        return self._known_order or chain_order(self.chain)

    @cached_property
    def orbits(self) -> list[list[int]]:
        """The orbits on the sheets."""
        return perm.orbits(self.generators.tolist())

    @property
    def is_transitive(self) -> bool:
        """Whether the sheets are one orbit."""
        return len(self.orbits) == 1

    @cached_property
    def is_even(self) -> bool:
        """Whether the group lies in the alternating group."""
        return all(map(is_even, self.generators.tolist()))

    @cached_property
    def holds_alternating(self) -> bool:
        """Whether the group is A_d or S_d."""
        return self.is_transitive and 2 * self.order >= factorial(self.degree)

    @property
    def few_generators(self) -> Array:
        """(m, d) generators, without those that the chain found to be redundant."""
        return np.array(self.chain[0].generators) if self.chain else self.generators[:1]

    @cached_property
    def base(self) -> Array:
        """Sheets whose images tell the group's elements apart."""
        return np.array([level.point for level in self.chain] or [0])

    def contains(self, permutations: Array) -> Array:
        """Which of some permutations are in the group.

        Args:
            permutations: (n, d) 0-based images.

        Returns:
            (n,) booleans.

        Examples:
            >>> Group([[1, 2, 0]]).contains([[2, 0, 1], [1, 0, 2]]).tolist()
            [True, False]
        """
        return (sift(self.chain, np.asarray(permutations)) == np.arange(self.degree)).all(axis=1)

    def elements(self) -> Array:
        """Every element, as (order, d) images.

        Examples:
            >>> sorted(Group([[1, 2, 0]]).elements().tolist())
            [[0, 1, 2], [1, 2, 0], [2, 0, 1]]
        """
        found = np.arange(self.degree, dtype=self.generators.dtype)[None]
        for level in reversed(self.chain):
            found = level.transversal[:, found].reshape(-1, self.degree)
        return found

    def random_elements(self, count: int, rng: random.Random) -> Array:
        """Independent, uniform elements.

        Args:
            count: How many.
            rng: The source of randomness.

        Returns:
            (count, d) images.
        """
        found = np.tile(np.arange(self.degree, dtype=self.generators.dtype), (count, 1))
        for level in self.chain:
            found = stacks.pick(found, level.transversal[random_below(len(level.orbit), count, rng)])
        return found

    def keys(self, base_images: Array) -> Array:
        """One sortable value for each element.

        Args:
            base_images: (n, len(base)) images of the base, such as `elements[:, group.base]`.

        Returns:
            (n,) values, which are equal only for equal elements.
        """
        if self.degree ** len(self.base) > np.iinfo(np.int64).max:
            return stacks.strings(base_images)
        keys = np.zeros(len(base_images), np.int64)
        for images in base_images.T:
            keys *= self.degree
            keys += images
        return keys

    def sympy(self) -> "PermutationGroup":
        """The same group in SymPy, which also multiplies left to right."""
        from sympy.combinatorics import Permutation, PermutationGroup

        return PermutationGroup([Permutation(images) for images in self.generators.tolist()])

    def __str__(self) -> str:
        return ",".join(map(format_permutation, self.generators.tolist()))

    def __repr__(self) -> str:
        return f"<Group of degree {self.degree} with {len(self.generators)} generators>"


def is_even(permutation: list[int]) -> bool:
    """Whether a permutation is a product of an even number of transpositions."""
    return (len(permutation) - len(perm.cycles(permutation))) % 2 == 0


def random_below(bound: int, count: int, rng: random.Random) -> Array:
    """Random whole numbers. Importing NumPy's own generators takes longer than most searches here."""
    return (np.frombuffer(rng.randbytes(8 * count), "<u8") % np.uint64(bound)).astype(np.intp)


def slices(rows: int, entries_per_row: int, entries: int = 1 << 20) -> Iterator[slice]:
    """Runs of rows with about this many entries each, which bounds the memory of NumPy's temporaries."""
    step = max(1, entries // entries_per_row)
    return (slice(start, min(start + step, rows)) for start in range(0, rows, step))


def orbit_numbers(size: int, generators: list[Array]) -> Array:
    """The orbit of each of `size` points under some permutations, numbered in order of first point."""
    least = np.arange(size)
    while True:
        before = least.copy()
        for images in generators:
            np.minimum.at(least, least.copy(), least[images])
            least = least[least]
        if np.array_equal(least, before):
            return np.cumsum(least == np.arange(size))[least] - 1


def first_places(numbers: Array) -> Array:
    """Where each distinct value first occurs, in the values' sorted order."""
    return np.unique(numbers, return_index=True)[1]

"""The conjugacy classes of a permutation group."""

import random
from functools import cached_property
from math import gcd, lcm
from string import ascii_uppercase

import numpy as np

from hurwitz import permutations as perm
from hurwitz.enumeration import stacks
from hurwitz.enumeration.stacks import Array
from hurwitz.errors import TooLarge
from hurwitz.groups.finite.centralisers import ConjugacySearch
from hurwitz.groups.finite.group import Group, first_places, slices
from hurwitz.notation import format_permutation

MAX_LISTED = 150_000_000
"""The most that size * d may be for a class whose elements are listed."""

MAX_CLASSES = 2000
"""The most classes that are told apart in one group."""

_SAMPLES = 64
"""Elements drawn from a centraliser at a time, while classes are still missing."""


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

    def __init__(self, group: Group, representative: "Array | list | tuple") -> None:
        self.group = group
        self.representative = np.asarray(representative, group.generators.dtype)
        self.partition = perm.cycle_type(self.representative.tolist())

    @property
    def order(self) -> int:
        """The order of the elements."""
        return lcm(*self.partition)

    @property
    def size(self) -> int:
        """The number of elements."""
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
        # A search that fails may take as many steps as the centraliser has elements.
        if "_listing" in vars(self) or (
            self.is_listable and self.size <= len(likely) * self.centraliser.order
        ):
            found[likely] = self._places(elements[likely][:, self.group.base]) >= 0
            return found
        lengths = stacks.cycle_places(elements[likely])[2]
        alike = (np.sort(lengths) == np.sort(self._search.lengths)).all(axis=1)
        found[likely[alike]] = self._search.are_conjugate(elements[likely[alike]], lengths[alike])
        return found

    def action(self, by: Array) -> Array:
        """How conjugation permutes `elements`.

        Args:
            by: (d,) images of an element of the group.

        Returns:
            (size,) the place of each element's conjugate.
        """
        return self._places(by[self.elements[:, by.argsort()[self.group.base]]])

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


class ClassList:
    """The conjugacy classes of a group that have been met so far."""

    def __init__(self, group: Group) -> None:
        self.group = group
        self.classes: list[ConjugacyClass] = []
        self._by_partition: dict[perm.Partition, list[int]] = {}

    def add(self, new: ConjugacyClass) -> int:
        """Take a class that is not yet in the list, and return its number."""
        if len(self.classes) == MAX_CLASSES:
            raise TooLarge(f"the group has more than {MAX_CLASSES:,} conjugacy classes")
        self._by_partition.setdefault(new.partition, []).append(len(self.classes))
        self.classes.append(new)
        return len(self.classes) - 1

    def classify(self, elements: Array) -> Array:
        """The number of each element's class. Classes that are new are added."""
        numbers = np.empty(len(elements), np.intp)
        for run in slices(len(elements), self.group.degree):
            types = cycle_type_keys(elements[run])
            for first in first_places(types):
                alike = run.start + np.flatnonzero(types == types[first])
                numbers[alike] = self._classify_alike(elements[alike])
        return numbers

    def _classify_alike(self, elements: Array) -> Array:
        """As `classify`, for elements with one cycle type."""
        numbers = np.empty(len(elements), np.intp)
        left = np.arange(len(elements))
        known = list(self._by_partition.get(perm.cycle_type(elements[0].tolist()), []))
        while len(left):
            number = known.pop() if known else self.add(ConjugacyClass(self.group, elements[left[0]]))
            inside = self.classes[number].contains(elements[left])
            numbers[left[inside]] = number
            left = left[~inside]
        return numbers


def cycle_type_keys(elements: Array) -> Array:
    """One value for each of (n, d) permutations, which is equal exactly for equal cycle types."""
    return stacks.strings(np.sort(stacks.cycle_places(elements)[2]).astype(elements.dtype))


def conjugacy_classes(group: Group) -> dict[str, ConjugacyClass]:
    """Every conjugacy class of a group, by name.

    A name is the elements' order and a letter. Among classes of one order, smaller ones have earlier letters,
    as in the ATLAS for a simple group; then come those with more fixed points. Further ties, as of 7A with
    7B, are broken in a way that depends only on the generators.

    Args:
        group: A group, as `to_group` gives it.

    Returns:
        The classes, in the order of their names.

    Examples:
        >>> from hurwitz import to_group
        >>> {name: found.size for name, found in conjugacy_classes(to_group("A5")).items()}
        {'1A': 1, '2A': 15, '3A': 20, '5A': 12, '5B': 12}
    """
    # A walk from each class to a random element of its centraliser visits all classes equally often, however
    # small they are (Jerrum's Burnside process). The sizes say when none is missing.
    met = ClassList(group)
    met.add(ConjugacyClass(group, np.arange(group.degree)))
    rng = random.Random(0)
    while sum(found.size for found in met.classes) < group.order:
        met.classify(
            np.concatenate([found.centraliser.random_elements(_SAMPLES, rng) for found in met.classes])
        )

    named = {}
    earlier = dict.fromkeys((found.order for found in met.classes), 0)
    for found in sorted(met.classes, key=lambda c: (c.order, c.size, c.partition[::-1])):
        named[f"{found.order}{_letters(earlier[found.order])}"] = found
        earlier[found.order] += 1
    return named


def _letters(number: int) -> str:
    """A, B, ..., Z, AA, AB and so on, from 0."""
    higher, last = divmod(number, len(ascii_uppercase))
    return (_letters(higher - 1) if higher else "") + ascii_uppercase[last]

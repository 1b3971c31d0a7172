"""Sorting a group's elements into conjugacy classes, and finding and naming all of them."""

import random
from string import ascii_uppercase

import numpy as np

from hurwitz import permutations as perm
from hurwitz.counting.characters import partitions
from hurwitz.enumeration import stacks
from hurwitz.enumeration.stacks import Array
from hurwitz.errors import TooLarge
from hurwitz.groups.finite.conjugacy import ConjugacyClass
from hurwitz.groups.finite.group import Group, first_places, is_even, slices

MAX_CLASSES = 2000
"""The most classes that are told apart in one group."""

MAX_TABLES = 60_000_000
"""The most that classes * base points * d^2 may be, since each class has its own stabiliser chains."""

_MAX_PARTITIONED = 25
"""S_25 has 1,958 classes."""

_SAMPLES = 32
"""Elements drawn from a centraliser at a time, while classes are still missing."""


class ClassList:
    """The conjugacy classes of a group that have been met so far."""

    def __init__(self, group: Group) -> None:
        self.group = group
        self.classes: list[ConjugacyClass] = []
        self._by_partition: dict[perm.Partition, list[int]] = {}

    def add(self, new: ConjugacyClass) -> int:
        """Take a class that is not yet in the list, and return its number."""
        tables = len(self.group.base) * self.group.degree**2
        most = MAX_CLASSES if self.group.holds_alternating else min(MAX_CLASSES, MAX_TABLES // tables)
        if len(self.classes) >= most:
            raise TooLarge(
                f"at most {most:,} conjugacy classes of this group can be told apart, and more occur"
            )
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
    every = _classes_by_partition(group) if group.holds_alternating else _classes_by_walk(group)
    named = {}
    earlier = dict.fromkeys((found.order for found in every), 0)
    for found in sorted(every, key=lambda c: (c.order, c.size, c.partition[::-1])):
        named[f"{found.order}{_letters(earlier[found.order])}"] = found
        earlier[found.order] += 1
    return named


def _classes_by_partition(group: Group) -> list[ConjugacyClass]:
    """The classes of A_d or S_d."""
    if group.degree > _MAX_PARTITIONED:
        raise TooLarge(
            f"the classes of A_d and S_d are named up to degree {_MAX_PARTITIONED}: give an element of each"
        )
    every = []
    for partition in partitions(group.degree):
        element = perm.standard(partition)
        if is_even(list(element)) or not group.is_even:
            every.append(ConjugacyClass(group, element))
            if not every[-1].is_whole_type:
                exchange = perm.from_cycles([(0, 1)], group.degree)
                every.append(ConjugacyClass(group, perm.conjugate(element, exchange)))
    return every


def _classes_by_walk(group: Group) -> list[ConjugacyClass]:
    """A walk from each class to a random element of its centraliser visits all classes equally often, however
    small they are (Jerrum's Burnside process). The sizes say when none is missing."""
    met = ClassList(group)
    met.add(ConjugacyClass(group, np.arange(group.degree)))
    rng = random.Random(0)
    while sum(found.size for found in met.classes) < group.order:
        steps = [found.centraliser.random_elements(_SAMPLES, rng) for found in met.classes]
        met.classify(np.concatenate(steps))
    return met.classes


def _letters(number: int) -> str:
    """A, B, ..., Z, AA, AB and so on, from 0."""
    higher, last = divmod(number, len(ascii_uppercase))
    return (_letters(higher - 1) if higher else "") + ascii_uppercase[last]

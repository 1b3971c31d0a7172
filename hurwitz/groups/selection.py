"""The covers of a type that have a given monodromy group: all of them, a sample, or one.

Nearly every cover has the group A_d or S_d, so those are picked out of the type's own classes. Any other
group is rare, and its covers are found inside it, as the Nielsen classes of each choice of conjugacy classes.
"""

import random
from collections.abc import Iterator
from functools import cached_property
from itertools import product
from math import prod

import numpy as np

from hurwitz.coercion import TypeLike, to_type
from hurwitz.counting.counts import count_if_quick
from hurwitz.enumeration import stacks
from hurwitz.enumeration.automaton import Block
from hurwitz.enumeration.classes import blocks, count_within
from hurwitz.enumeration.stacks import Array
from hurwitz.errors import InputError, NoCover, TooLarge
from hurwitz.finding import find
from hurwitz.gluing import Gluing
from hurwitz.groups.braids import braid_orbits, most_classes
from hurwitz.groups.codes import class_codes, has_orbits_of
from hurwitz.groups.finite.alternating import proves_alternating
from hurwitz.groups.finite.class_list import conjugacy_classes, cycle_type_keys
from hurwitz.groups.finite.conjugacy import ConjugacyClass
from hurwitz.groups.finite.group import Group, first_places, random_below
from hurwitz.groups.monodromy import Monodromy, identify
from hurwitz.groups.naming.reading import GroupLike, to_group
from hurwitz.groups.nielsen import inner_classes
from hurwitz.permutations import sheet_code
from hurwitz.ramification import Ramification
from hurwitz.sampling import sample

MAX_CHOICES = 2000
"""The most choices of conjugacy classes that are searched inside a group."""

_CLASSES_PER_CHOICE = 1500
"""Sorting this many classes of the whole type into orbits takes as long as searching one choice."""

_LEAST_DRAWS = 64
"""If none of this many covers has the group A_d or S_d, rejection is given up for the whole list."""

_SEEDS = 8
"""How many covers `find` is asked for, in the hope of A_d or S_d."""

_GUESSED_ENTRIES = 200_000
"""Images in a round of random tuples."""

_FIRST_GUESSES = 10
_LATER_GUESSES = 1000
"""Tuples of the type that guessing should meet before the exhaustive search, and after that was refused."""

_MAX_ROUNDS = 1000
"""A few seconds."""

_TESTED_PER_ROUND = 20


def blocks_with_group(type: TypeLike, group: GroupLike, limit: int | None = None) -> Iterator[Block]:
    """One gluing from each class of a type that has a group, or the first `limit`, always in one order."""
    if limit is not None and limit < 0:
        raise InputError("the limit cannot be negative")
    return _first(_Selection(type, group).blocks(), limit)


def classes_with_group(type: TypeLike, group: GroupLike) -> Array:
    """The same gluings as one (n, k, d) array, or TooLarge if they could not be sorted into orbits."""
    return _Selection(type, group).classes()


def sample_with_group(type: TypeLike, group: GroupLike, count: int = 1, seed: int | None = 0) -> list[Gluing]:
    """Independent draws, uniform over the classes of a type that have a group."""
    if count < 0:
        raise InputError("the number of samples cannot be negative")
    selection = _Selection(type, group)
    selection.type.check()
    rng = random.Random(seed)
    drawn: list[Gluing] = []
    while selection.is_common and len(drawn) < count:
        draws = sample(selection.type, max(count - len(drawn), _LEAST_DRAWS), rng.getrandbits(64))
        wanted = selection.generate(np.array([gluing.permutations for gluing in draws], selection.dtype))
        if not wanted.any():
            break
        drawn += [gluing for gluing, kept in zip(draws, wanted, strict=True) if kept]
    if len(drawn) < count:
        classes = selection.classes()
        if not len(classes):
            raise selection.no_cover()
        drawn += map(Gluing, classes[random_below(len(classes), count - len(drawn), rng)].tolist())
    return drawn[:count]


def find_with_group(type: TypeLike, group: GroupLike, seed: int = 0) -> Gluing:
    """One gluing of a type with a group. NoCover is a proof that there is none, and TooLarge is not."""
    selection = _Selection(type, group)
    selection.type.check()
    rng = random.Random(seed)
    if guessed := selection.guess(_FIRST_GUESSES, rng):
        return guessed
    try:
        for block in selection.blocks():
            return Gluing(rng.choice(block.permutations).tolist())
    except TooLarge:
        if guessed := selection.guess(_LATER_GUESSES, rng):
            return guessed
        raise
    raise selection.no_cover()


def _first(found: Iterator[Block], limit: int | None) -> Iterator[Block]:
    while limit != 0 and (block := next(found, None)):
        yield Block(block.permutations[:limit], block.automorphisms[:limit])
        if limit is not None:
            limit = max(0, limit - len(block.automorphisms))


class _Selection:
    """One type and one transitive group of its degree."""

    def __init__(self, type: TypeLike, group: GroupLike) -> None:
        self.type: Ramification = to_type(type)
        self.dtype = np.dtype(sheet_code(self.type.degree))
        given = to_group(group, self.type.degree)
        if not given.is_transitive:
            raise InputError(
                f"the group is not transitive on {given.degree} sheets, so no connected cover has it"
            )
        self.wanted: Monodromy = identify(given)
        self.group = self.wanted.group
        is_even = all((self.type.degree - len(partition)) % 2 == 0 for partition in self.type.partitions)
        self.is_possible = self.type.genus is not None and is_even == self.group.is_even
        self.is_common = self.is_possible and self.group.holds_alternating

    @cached_property
    def choices(self) -> list[list[ConjugacyClass]]:
        """For each branch point, the group's conjugacy classes that have its partition."""
        every = conjugacy_classes(self.group).values()
        return [[found for found in every if found.partition == wanted] for wanted in self.type.partitions]

    def no_cover(self) -> NoCover:
        return NoCover(f"no cover of type {self.type} has the monodromy group {self.wanted}")

    def generate(self, tuples: Array) -> Array:
        """Which of (n, k, d) transitive tuples generate the wanted group, if that is A_d or S_d."""
        found = proves_alternating(tuples)
        for row in np.flatnonzero(~found):
            found[row] = Group(tuples[row]).order == self.group.order
        return found

    def classes(self) -> Array:
        if self.is_common:
            count_within(
                self.type, most_classes(self.type), f"held while those with {self.wanted} are picked out"
            )
        empty = np.empty((0, self.type.points, self.type.degree), self.dtype)
        return np.concatenate([empty, *(block.permutations for block in self.blocks())])

    def blocks(self) -> Iterator[Block]:
        """The classes, in blocks that are not empty."""
        if self.is_common:
            for tuples, automorphisms in blocks(self.type):
                if (kept := self.generate(tuples)).any():
                    yield Block(tuples[kept], automorphisms[kept])
        elif self.is_possible and len(tuples := self._rare_classes()):
            yield Block(tuples, class_codes(tuples).symmetries)

    def _rare_classes(self) -> Array:
        counted = count_if_quick(self.type)
        fits = counted is not None and counted.classes <= most_classes(self.type)
        if counted and fits:
            few = counted.classes <= _CLASSES_PER_CHOICE
            if few or counted.classes <= _CLASSES_PER_CHOICE * prod(map(len, self.choices)):
                return self._from_whole_type()
        try:
            return self._from_inside()
        except TooLarge:
            if not fits:
                raise
        return self._from_whole_type()

    def _from_whole_type(self) -> Array:
        orbits = braid_orbits(self.type)
        is_wanted = {group: group == self.wanted for group in set(orbits.groups)}
        return orbits.classes[np.array([is_wanted[group] for group in orbits.groups], bool)[orbits.full]]

    def _from_inside(self) -> Array:
        if (choices := prod(map(len, self.choices))) > MAX_CHOICES:
            raise TooLarge(
                f"{self.wanted} has {choices:,} choices of conjugacy classes for {self.type}, "
                f"and at most {MAX_CHOICES:,} are searched: name the classes, as `orbits --classes` does"
            )
        most = most_classes(self.type)
        tuples = np.empty((0, self.type.points, self.type.degree), self.dtype)
        codes = class_codes(tuples).codes
        for choice in product(*self.choices):
            if len(new := inner_classes(list(choice)).classes):
                codes = np.concatenate([codes, class_codes(new).codes])
                kept = first_places(codes)
                codes = codes[kept]
                tuples = np.concatenate([tuples, new])[kept]
            if len(tuples) > most:
                raise TooLarge(f"{self.type} has more than {most:,} classes with the group {self.wanted}")
        return tuples

    def guess(self, tuples: int, rng: random.Random) -> Gluing | None:
        """A gluing found by chance among about this many `tuples` of the type, or None."""
        if self.is_common:
            covers = (find(self.type, rng.getrandbits(32)) for _ in range(_SEEDS))
            return next((one for one in covers if self.generate(one.array[None].astype(self.dtype))[0]), None)
        if not self.is_possible or self.type.points < 2 or not all(self.choices):
            return None
        count = 1 + _GUESSED_ENTRIES // (self.type.degree * self.type.points)
        sizes = [sum(found.size for found in choice) for choice in self.choices]
        rounds = 1 + tuples * self.group.order // (max(sizes) * count)
        for _ in range(min(rounds, _MAX_ROUNDS)):
            for rows in self._random_tuples(count, sizes.index(max(sizes)), rng)[:_TESTED_PER_ROUND]:
                if Group(rows).order == self.group.order:
                    return Gluing(rows.tolist())
        return None

    def _random_tuples(self, count: int, last: int, rng: random.Random) -> Array:
        """The gluings among `count` random tuples, whose product the factor at place `last` closes."""
        start = last + 1
        *free, closing = self.choices[start:] + self.choices[:start]
        factors = []
        total = np.tile(np.arange(self.type.degree, dtype=self.dtype), (count, 1))
        for choice in free:
            representatives = np.array([found.representative for found in choice])
            chosen = representatives[random_below(len(choice), count, rng), None]
            factors.append(stacks.relabel(chosen, self.group.random_elements(count, rng))[:, 0])
            total = stacks.pick(factors[-1], total)
        closed = cycle_type_keys(total) == cycle_type_keys(closing[0].representative[None])
        tuples = np.roll(np.stack([*factors, stacks.invert(total)], axis=1)[closed], start, axis=1)
        return tuples[has_orbits_of(tuples, self.group)]

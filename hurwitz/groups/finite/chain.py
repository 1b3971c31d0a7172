"""The stabiliser chain of a permutation group, by the Schreier-Sims algorithm.

Base points b_1, b_2, ... give the chain G = G_1 > G_2 > ... > 1, where G_(i+1) is the stabiliser of b_i in
G_i. A level holds the orbit of b_i under G_i and a transversal: for each sheet p of the orbit, an element u_p
that takes b_i to p. Every element of G is then one product u_(p_n) ... u_(p_2) u_(p_1), and

    |G| = the product of the orbits' lengths.
"""

from collections.abc import Sequence
from functools import cached_property
from math import prod

import numpy as np

from hurwitz.enumeration import stacks
from hurwitz.enumeration.stacks import Array
from hurwitz.errors import TooLarge

MAX_STORED = 100_000_000
"""The most that base points * d^2 may be, since each level has a d by d table."""

MAX_SIFTED = 1_500_000_000
"""Images that building one chain may compute: a few seconds."""


class Level:
    """One base point, generators of the group that fixes the earlier ones, and its orbit under them."""

    def __init__(self, point: int, identity: Array) -> None:
        self.point = point
        self.generators: list[Array] = []
        self.orbit = [point]
        self.inverses = np.repeat(identity[None], len(identity), axis=0)
        """(d, d). Row p is the inverse of u_p, or the identity if p is not in the orbit."""
        self._reached = {point}
        self._images_and_inverses: list[tuple[list[int], Array]] = []

    def add(self, generator: Array) -> None:
        """Take one more generator, and extend the orbit."""
        self.generators.append(generator)
        self._images_and_inverses.append((generator.tolist(), generator.argsort()))
        newest = self._images_and_inverses[-1:]
        known = len(self.orbit)
        for place, sheet in enumerate(self.orbit):
            for images, inverse in newest if place < known else self._images_and_inverses:
                if (image := images[sheet]) not in self._reached:
                    self._reached.add(image)
                    self.orbit.append(image)
                    self.inverses[image] = self.inverses[sheet][inverse]

    @cached_property
    def transversal(self) -> Array:
        """(len(orbit), d): u_p for each p, in the orbit's order. Read it only once the orbit is whole."""
        return stacks.invert(self.inverses[self.orbit])

    def strip(self, elements: Array) -> Array:
        """Each element g times the inverse of u_p, where g takes the base point to p."""
        degree = len(self.inverses)
        starts = elements[:, self.point, None].astype(np.intp) * degree
        return self.inverses.ravel().take(starts + elements)


def sift(levels: Sequence[Level], elements: Array) -> Array:
    """What is left of (n, d) elements after every level. It is the identity exactly for members."""
    for level in levels:
        elements = level.strip(elements)
    return elements


def chain_order(levels: Sequence[Level]) -> int:
    """The order of the group."""
    return prod(len(level.orbit) for level in levels)


def stabiliser_chain(
    generators: Array, preferred: Sequence[int] | None = None, most: int | None = None
) -> list[Level]:
    """The levels of the group that (n, d) generators generate. Nothing in it is random.

    Args:
        generators: 0-based images.
        preferred: An order of the sheets. Each base point is the first that its level's group moves.
        most: A known bound on the group's order. A chain that reaches it needs no further proof.
    """
    builder = _Builder(generators, preferred, most)
    builder.include(generators, depth=0)
    # Schreier's lemma: the elements u_p s, stripped by their level, generate the next group of the chain.
    # Including them changes only deeper levels, so one pass from the top is enough.
    for depth, level in enumerate(builder.levels):
        for generator in level.generators:
            if builder.is_whole:
                return builder.levels
            builder.include(level.strip(generator.take(level.transversal)), depth + 1)
    return builder.levels


class _Builder:
    def __init__(self, generators: Array, preferred: Sequence[int] | None, most: int | None) -> None:
        self.degree = generators.shape[1]
        self.identity = np.arange(self.degree, dtype=generators.dtype)
        self.preferred = self.identity if preferred is None else np.array(preferred)
        self.ranks = self.preferred.argsort().tolist()
        self.most = most
        self.levels: list[Level] = []
        self.sifted = 0

    @property
    def is_whole(self) -> bool:
        return chain_order(self.levels) == self.most

    def include(self, elements: Array, depth: int) -> None:
        """Grow the levels from `depth` on until they hold some elements that fix the earlier base points."""
        while not self.is_whole:
            self.sifted += elements.size * (len(self.levels) - depth + 1)
            if self.sifted > MAX_SIFTED:
                raise self._too_large()
            elements = sift(self.levels[depth:], elements)
            elements = elements[(elements != self.identity).any(axis=1)]
            if not len(elements):
                return
            # The last is the longest word in the generators, so it tends to extend the orbits most.
            self._add(elements[-1].copy(), depth)

    def _add(self, residue: Array, depth: int) -> None:
        """Make a residue a generator of each level from `depth` to that of the first sheet that it moves."""
        rank = int((residue[self.preferred] != self.preferred).argmax())
        last = sum(self.ranks[level.point] < rank for level in self.levels)
        if last == len(self.levels) or self.ranks[self.levels[last].point] != rank:
            self._insert(last, int(self.preferred[rank]))
        for level in self.levels[depth : last + 1]:
            level.add(residue)

    def _insert(self, depth: int, point: int) -> None:
        if (len(self.levels) + 1) * self.degree**2 > MAX_STORED:
            raise self._too_large()
        level = Level(point, self.identity)
        if depth < len(self.levels):
            for generator in self.levels[depth].generators:
                level.add(generator)
        self.levels.insert(depth, level)

    def _too_large(self) -> TooLarge:
        return TooLarge(f"the group, of degree {self.degree}, is too large for its order to be computed")

"""How the braid group moves the classes of a type."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np

from hurwitz.enumeration import stacks
from hurwitz.enumeration.classes import Enumeration, count_within
from hurwitz.enumeration.stacks import Array
from hurwitz.errors import InputError, TooLarge
from hurwitz.gluing import Gluing
from hurwitz.groups.monodromy import Monodromy, monodromy
from hurwitz.permutations import sheet_code
from hurwitz.ramification import Ramification, TypeLike, as_ramification

if TYPE_CHECKING:
    import networkx

MAX_ENTRIES = 300_000_000
"""The most that classes * k * max(d, 2 k) may be: all classes and all moves are held at once."""

MAX_POINTS = 60

_CHUNK = 8192


def braid_orbits(kind: TypeLike) -> "BraidOrbits":
    """The braid group's action on the classes of a type.

    >>> braid_orbits("[[1^2,3]^5]").pure_sizes
    [126, 216]
    """
    kind = as_ramification(kind)
    if kind.points > MAX_POINTS:
        raise TooLarge(f"braid orbits are limited to {MAX_POINTS} branch points")
    most = MAX_ENTRIES // (kind.points * max(kind.degree, 2 * kind.points))
    expected = count_within(kind, most, "sorted into braid orbits")
    empty = np.empty((0, kind.points, kind.degree), sheet_code(kind.degree))
    found = [block.permutations for block in Enumeration(kind, expected).checked()]
    return BraidOrbits(kind, np.concatenate([empty, *found]))


@dataclass(frozen=True, eq=False)
class BraidOrbits:
    """Classes are numbered as `gluings` yields them, and orbits by their first class.

    Pure braids return every branch point to its place. Full braids may also exchange points that have the
    same partition, so that the type stays in its order.
    """

    type: Ramification
    classes: Array
    """(n, k, d) 0-based images."""

    @cached_property
    def pure(self) -> Array:
        """The pure orbit of each class."""
        return _components(len(self.classes), list(self.moves(pure=True).values()))

    @cached_property
    def full(self) -> Array:
        """The full orbit of each class."""
        if len(set(self.type.partitions)) == self.type.points:
            return self.pure
        return _components(len(self.classes), list(self.moves(pure=False).values()))

    @property
    def pure_sizes(self) -> list[int]:
        return sorted(np.bincount(self.pure).tolist())

    @property
    def full_sizes(self) -> list[int]:
        return sorted(np.bincount(self.full).tolist())

    def gluing(self, index: int) -> Gluing:
        return Gluing(self.classes[index].tolist())

    def index(self, gluing: Gluing) -> int:
        """The number of a gluing's class."""
        if gluing.type != self.type or not gluing.is_valid:
            raise InputError(f"the tuple is not a valid gluing of type {self.type}")
        codes, order = self._sorted_codes
        return int(order[np.searchsorted(codes, _codes(gluing.array[None].astype(self.classes.dtype))[0])])

    def monodromy_groups(self) -> dict[Monodromy, int]:
        """The number of classes with each group, largest group first. Braids do not change the group."""
        found: Counter[Monodromy] = Counter()
        _, firsts, sizes = np.unique(self.full, return_index=True, return_counts=True)
        for first, size in zip(firsts, sizes.tolist(), strict=True):
            found[monodromy(self.gluing(first))] += size
        return dict(sorted(found.items(), key=lambda item: (-item[0].order, item[0].primitive)))

    def moves(self, *, pure: bool) -> dict[tuple[int, int], Array]:
        """Where each generator sends each class. That of (i, j) takes point j round point i.

        It is a half twist in the full group if the two have one partition, and otherwise a whole twist.
        """
        return {
            (i, j): images[images] if pure and self.type.partitions[i] == self.type.partitions[j] else images
            for (i, j), images in self._twists.items()
        }

    def graph(self, *, pure: bool = True) -> "networkx.MultiDiGraph":
        """A node for each class, and an edge for each move, whose key is its pair of points."""
        import networkx

        graph = networkx.MultiDiGraph()
        graph.add_nodes_from(range(len(self.classes)))
        for pair, images in self.moves(pure=pure).items():
            graph.add_edges_from((node, image, pair, {}) for node, image in enumerate(images.tolist()))
        return graph

    def summary(self) -> dict:
        return {
            "pure_braid_orbit_sizes": self.pure_sizes,
            "full_braid_orbit_sizes": self.full_sizes,
            "monodromy_groups": [
                {"name": group.name, "order": group.order, "primitive": group.primitive, "classes": classes}
                for group, classes in self.monodromy_groups().items()
            ],
        }

    @cached_property
    def _sorted_codes(self) -> tuple[Array, Array]:
        codes = _codes(self.classes)
        order = codes.argsort()
        return codes[order], order

    @cached_property
    def _twists(self) -> dict[tuple[int, int], Array]:
        partitions, twists = self.type.partitions, {}
        for i, j in sorted(combinations(range(self.type.points), 2), key=lambda pair: pair[1] - pair[0]):
            if self.type.points <= 3 and partitions[i] != partitions[j]:
                twists[i, j] = np.arange(len(self.classes), dtype=np.int32)  # Three points have no moduli.
            elif j > i + 1 and partitions[j - 1] == partitions[j]:
                swap = twists[j - 1, j]
                twists[i, j] = np.empty_like(swap)
                twists[i, j][swap] = swap[twists[i, j - 1]]
            else:
                twists[i, j] = self._twist(i, j)
        return dict(sorted(twists.items()))

    def _twist(self, i: int, j: int) -> Array:
        moved = self.classes.copy()
        twists = 1 if self.type.partitions[i] == self.type.partitions[j] else 2
        for start in range(0, len(moved), _CHUNK):
            chunk = moved[start : start + _CHUNK]
            for place in [*range(j - 1, i, -1), *[i] * twists]:
                stacks.braid(chunk, place)
            for place in range(i + 1, j):
                stacks.braid(chunk, place, inverse=True)
        images = np.empty(len(moved), np.int32)
        images[_codes(moved).argsort()] = self._sorted_codes[1]
        return images


def _codes(tuples: Array) -> Array:
    """A string for each transitive tuple, equal exactly for conjugates: the least breadth-first numbering."""
    found = [stacks.strings(tuples[:0])]
    for start in range(0, len(tuples), _CHUNK):
        chunk = tuples[start : start + _CHUNK]
        # Only the sheets with the greatest of some invariant need be tried as roots.
        rows, points, degree = chunk.shape
        marks = np.zeros((rows, degree), np.uint32)
        for factor in chunk.transpose(1, 0, 2):
            marks = marks * np.uint32(0x9E3779B1) + (factor == np.arange(degree, dtype=chunk.dtype))
        for point in range(points):
            images = stacks.pick(marks, chunk[:, point]) + (
                stacks.pick(chunk[:, point], chunk[:, point - 1]) == chunk[:, point - 2]
            )
            marks = (marks ^ marks >> 15) * np.uint32(0x9E3779B1) + images
        row, root = np.nonzero(marks == marks.max(axis=1, keepdims=True))
        codes = stacks.strings(stacks.relabel(chunk[row], *stacks.breadth_first(chunk, row, root)))
        place = np.arange(len(row)) - np.searchsorted(row, row)
        best = codes[place == 0]
        for rival in range(1, place.max() + 1):
            rivals = np.flatnonzero(place == rival)
            better = rivals[codes[rivals] < best[row[rivals]]]
            best[row[better]] = codes[better]
        found.append(best)
    return np.concatenate(found)


def _components(size: int, moves: list[Array]) -> Array:
    """The orbit of each point under some permutations, numbered in order of first point."""
    labels = np.arange(size)
    while True:
        before = labels.copy()
        for images in moves:
            np.minimum.at(labels, labels.copy(), labels[images])
            labels = labels[labels]
        if np.array_equal(labels, before):
            return np.unique(labels, return_inverse=True)[1]

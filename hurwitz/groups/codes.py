"""A code for each tuple of permutations, which is equal exactly for conjugate tuples.

A root sheet numbers the sheets breadth first; call that renaming x. The renamed tuple t^x is the same for
conjugates of t with corresponding roots, so the least t^x over all roots names t's class under S_d.
Conjugating t by g in G turns x into g^-1 x. So the least pair (t^x, the coset G x) names its class under G.
"""

from typing import NamedTuple

import numpy as np

from hurwitz.enumeration import stacks
from hurwitz.enumeration.stacks import Array
from hurwitz.errors import TooLarge
from hurwitz.groups.finite.group import Group, slices

_MIXER = np.uint32(0x9E3779B1)
"""2^32 over the golden ratio, the usual multiplier for hashing. A collision costs time and nothing else."""

_CHUNK_ENTRIES = 1 << 19
"""Images that are handled at once: about what a processor's cache holds."""

_MAX_RENAMED = 50_000_000
"""The most that roots * k * d may be for one tuple."""


class ClassCodes(NamedTuple):
    """What `class_codes` finds."""

    codes: Array
    """(n,) strings."""
    symmetries: Array
    """(n,) how many elements of the conjugating group commute with the tuple."""


def class_codes(tuples: Array, within: Group | None = None) -> ClassCodes:
    """The codes of (n, k, d) tuples up to conjugation `within` a group, or by S_d.

    Each tuple must be transitive, or else have the same orbits as the group.
    """
    rows, points, degree = tuples.shape
    orbits = [np.array(orbit) for orbit in within.orbits] if within else [np.arange(degree)]
    width = (points + (within is not None)) * degree
    found = [ClassCodes(stacks.strings(np.empty((0, width), tuples.dtype)), np.empty(0, np.intp))]
    for run in slices(rows, points * degree, _CHUNK_ENTRIES):
        chunk = np.ascontiguousarray(tuples[run])
        marks = _sheet_marks(chunk)
        # Only the sheets with the greatest mark need be tried as roots.
        are_roots = [marks[:, orbit] == marks[:, orbit].max(axis=1, keepdims=True) for orbit in orbits]
        renamed = np.prod([roots.sum(axis=1) for roots in are_roots], axis=0, dtype=float) * points * degree
        if renamed.max() > _MAX_RENAMED:
            raise TooLarge(f"tuples of degree {degree} with so many symmetries are too large to compare")
        for part in slices(len(chunk), int(renamed.mean()), 8 * _CHUNK_ENTRIES):
            found.append(_least_codes(chunk[part], orbits, [roots[part] for roots in are_roots], within))
    return ClassCodes(*map(np.concatenate, zip(*found, strict=True)))


def has_orbits_of(tuples: Array, group: Group) -> Array:
    """Which of (n, k, d) tuples of a group's elements are transitive on each of its orbits."""
    rows = np.arange(len(tuples))
    reached = np.zeros(len(tuples), np.intp)
    for orbit in group.orbits:
        names = stacks.breadth_first(tuples, rows, np.full(len(tuples), orbit[0]))[1]
        reached += (names < group.degree).sum(axis=1)
    return reached == group.degree


def _sheet_marks(tuples: Array) -> Array:
    """(n, d) hashes of what the tuple does near each sheet, which do not depend on the sheets' numbers."""
    rows, points, degree = tuples.shape
    marks = np.zeros((rows, degree), np.uint32)
    for point in range(points):
        marks = marks * _MIXER + (tuples[:, point] == np.arange(degree, dtype=tuples.dtype))
    for point in range(points):
        product = stacks.pick(tuples[:, point], tuples[:, point - 1])
        is_related = product == tuples[:, (point - 2) % points]
        marks = (marks ^ marks >> 15) * _MIXER + stacks.pick(marks, tuples[:, point]) + is_related
    return marks


def _least_codes(
    tuples: Array, orbits: list[Array], are_roots: list[Array], within: Group | None
) -> ClassCodes:
    rows, order, names = _renamings(tuples, orbits, are_roots)
    renamed = stacks.relabel(tuples[rows], order, names)
    if within:
        renamed = np.concatenate([renamed, _least_in_coset(names, within)[:, None]], axis=1)
    codes = stacks.strings(renamed)

    turns = np.arange(len(rows)) - np.searchsorted(rows, rows)
    least = codes[turns == 0]
    for turn in range(1, turns.max() + 1):
        rivals = np.flatnonzero(turns == turn)
        better = rivals[codes[rivals] < least[rows[rivals]]]
        least[rows[better]] = codes[better]
    later = np.flatnonzero(np.bincount(rows)[rows] > 1)
    ties = np.bincount(rows[later[codes[later] == least[rows[later]]]], minlength=len(tuples))
    return ClassCodes(least, ties.clip(min=1))


def _renamings(tuples: Array, orbits: list[Array], are_roots: list[Array]) -> tuple[Array, Array, Array]:
    """For each choice of a root in every orbit: its tuple, the sheets in their new order, and their names."""
    degree = tuples.shape[2]
    rows, places = np.nonzero(are_roots[0])
    order, names = stacks.breadth_first(tuples, rows, orbits[0][places])
    named = len(orbits[0])
    for orbit, roots in zip(orbits[1:], are_roots[1:], strict=True):
        earlier, places = np.nonzero(roots[rows])
        rows = rows[earlier]
        more_names = stacks.breadth_first(tuples, rows, orbit[places])[1]
        names = np.where(more_names < degree, more_names + named, names[earlier])
        named += len(orbit)
    return rows, order if len(orbits) == 1 else stacks.invert(names), names


def _least_in_coset(elements: Array, group: Group) -> Array:
    """For each x, the element of G x that gives the base the least images."""
    for level in group.chain:
        elements = stacks.pick(elements, level.transversal[elements[:, level.orbit].argmin(axis=1)])
    return elements

"""The cover as d copies of the plane, each slit straight down from every finite branch point.

Crossing slit g from left to right goes anticlockwise round its point, and takes sheet s to sigma_g(s).
A map to the torus C / Z[i] is one function H_s on each slit plane. Continued across slit g, H_s becomes
H_sigma_g(s) plus a lattice vector, the jump.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from geometry.arrays import Bools, Complexes, Ints
from geometry.flattening.periods import sheet_shifts
from hurwitz import Gluing


@dataclass(frozen=True, eq=False)
class Slits:
    """The slits from left to right.

    Attributes:
        points: (k - 1,) the top of each. The last branch point is at infinity.
        permutations: (k - 1, d) the sheet that each sheet is glued to.
        jumps: (k - 1, d) the lattice vector that is added on the way.
    """

    points: Complexes
    permutations: Ints
    jumps: Complexes

    @property
    def degree(self) -> int:
        return self.permutations.shape[1]

    def follow(self, paths: Complexes) -> tuple[Ints, Complexes]:
        """Continue every H_s along n polygonal paths, given as (corners, n).

        Returns the sheets t and the shifts c, both (n, d), such that H_s has become H_t + c.
        """
        sheets = np.tile(np.arange(self.degree), (paths.shape[1], 1))
        shifts = np.zeros(sheets.shape, complex)
        inverses = self.permutations.argsort(axis=1)
        for start, end in pairwise(paths):
            rightwards = self._crossed(start, end)
            for slit in np.flatnonzero(rightwards.any(axis=1)):
                crossing = rightwards[slit]
                shifts[crossing] += self.jumps[slit, sheets[crossing]]
                sheets[crossing] = self.permutations[slit, sheets[crossing]]
            leftwards = self._crossed(end, start)
            for slit in np.flatnonzero(leftwards.any(axis=1))[::-1]:
                crossing = leftwards[slit]
                sheets[crossing] = inverses[slit, sheets[crossing]]
                shifts[crossing] -= self.jumps[slit, sheets[crossing]]
        return sheets, shifts

    def _crossed(self, left: Complexes, right: Complexes) -> Bools:
        """(k - 1, n) whether each segment passes below each point, from its left to its right."""
        tops = self.points[:, None]
        spans = (left.real < tops.real) & (tops.real <= right.real)
        passes_below = ((tops - left) * (right - left).conj()).imag > 0
        return spans & passes_below


def slit_planes(gluing: Gluing, points: Complexes) -> Slits:
    """Glue a cover of genus 0 or 1, whose permutation i belongs to `points[i]` and whose last to infinity.

    The tuple is read as if the points stood in its order from left to right, each at its own height.
    They then slide sideways to their places, and each time that two pass is a braid move. Of two at one
    height, the later passes above.
    """
    order = list(range(len(points)))
    for end in reversed(range(len(points))):
        for place in range(end):
            left = points[order[place]]
            right = points[order[place + 1]]
            if left.real > right.real:
                gluing = gluing.braid(place, inverse=left.imag > right.imag)
                order[place], order[place + 1] = order[place + 1], order[place]
    permutations = gluing.array[:-1]
    shifts = sheet_shifts(gluing) if gluing.genus else np.zeros((gluing.points + 1, gluing.degree), complex)
    jumps = shifts[:-2] - np.take_along_axis(shifts[1:-1], permutations, axis=1)
    return Slits(points[order], permutations, jumps)

"""Where the unit square lies on the torus: its origin, and which of its four sides is up.

A flat torus has no origin, so a solver's choice of one is an accident. The branch points give a choice
that moves only as they do.
"""

import numpy as np

from geometry.arrays import Complexes, Ints
from geometry.cover.cut import Disk
from hurwitz import Gluing
from hurwitz.permutations import cycles

CENTRE = 0.5 + 0.5j
QUARTER_TURNS = np.array([1, 1j, -1, -1j])


def framed(positions: Complexes, disk: Disk, gluing: Gluing, points: Ints) -> Complexes:
    """The positions (d, slots), moved so that the first of the branch `points` (k,) is in the centre.

    They are then turned by right angles, until the other points lie most towards increasing u and v; the
    earlier ones count for more. `gluing` is in the order of the cut.
    """
    places = np.array([_place(positions, disk, gluing, point) for point in points.tolist()])
    offsets = QUARTER_TURNS[:, None] * (places[1:] - places[0])
    leaning = np.sin(2 * np.pi * offsets.real) + np.sin(2 * np.pi * offsets.imag)
    turn = QUARTER_TURNS[np.argmax(leaning @ (1 / np.arange(1, len(points))))]
    return turn * (positions - places[0]) + CENTRE


def _place(positions: Complexes, disk: Disk, gluing: Gluing, point: int) -> complex:
    """Where a branch point's most ramified copy lies, or the first such."""
    permutation = gluing.permutations[disk.branch_points.tolist().index(point)]
    sheet = max(cycles(permutation), key=len)[0]
    # The walk arrives at the point by its first slot, where the permutation's sheets are the disk's own.
    return complex(positions[sheet, disk.inner + np.argmax(disk.rim == point)])

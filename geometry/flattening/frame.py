"""Where the unit square lies on the torus: its lattice basis and its origin.

A solver's choice of them is an accident, and one that is read off the map jumps with noise on the mesh.
So they are read off the cover's skeleton. That is the graph that joins each sheet to its branch points,
laid out with equal springs, which depends on the gluing and the lattice basis alone.
"""

from itertools import product
from typing import NamedTuple

import numpy as np

from geometry.arrays import Complexes, Floats, Ints
from geometry.cover.cut import Disk
from geometry.cover.cut_surface import CutSurface
from hurwitz import Gluing
from hurwitz.permutations import cycles

CENTRE = 0.5 + 0.5j
QUARTER_TURNS = np.array([1, 1j, -1, -1j])

NEAR_BASES = np.array(
    [[[a, b], [c, d]] for a, b, c, d in product((1, 0, -1), repeat=4) if a * d - b * c == 1]
)
"""The changes of lattice basis that shear at most once."""

TOLERATED_ENERGY = 1.25
"""The skeleton chooses among the bases on which a map has at most this many times its least energy."""

_TIE_BREAK = 1e-3


class Skeleton(NamedTuple):
    """The `hubs` (d,) of the sheets, and the `spokes` (k, d) from each to its branch points."""

    hubs: Complexes
    spokes: Complexes


def skeleton(positions: Complexes, disk: Disk, gluing: Gluing, order: Ints) -> Skeleton:
    """The skeleton on the lattice of a map's positions (d, slots).

    The `gluing` is in the order of the cut. Row i of the spokes is for the cut's point `order[i]`.
    """
    # The walk arrives at a point by its first slot, where the permutation's sheets are the disk's own.
    slots = disk.inner + (disk.rim[:, None] == disk.branch_points).argmax(axis=0)
    ends = positions[:, slots].T[:, :, None]
    # The sheets of a cycle share a node. Taking their mean away leaves only the lattice vectors between them.
    centring = np.tile(np.eye(gluing.degree), (gluing.points, 1, 1))
    for matrix, permutation in zip(centring, gluing.permutations, strict=True):
        for cycle in cycles(permutation):
            matrix[np.ix_(cycle, cycle)] -= 1 / len(cycle)
    # Adding a constant to the Laplacian makes it regular, and puts the hubs' mean at zero.
    hubs = np.linalg.solve(centring.sum(axis=0) + 1, (centring @ ends).sum(axis=0))
    return Skeleton(hubs[:, 0], (centring @ (ends - hubs))[order, :, 0])


def unsheared(positions: Complexes, gram: Floats, spokes: Complexes) -> Complexes:
    """The positions on the lattice basis that suits the skeleton best, unless that shears the map too much.

    `gram` (2, 2) is the Dirichlet form of the map's u and v.
    """
    energies = np.einsum("bij,ik,bkj->b", NEAR_BASES, gram, NEAR_BASES)
    bases = NEAR_BASES[energies <= TOLERATED_ENERGY * energies.min()] @ (1, 1j)
    springs = 1 + _TIE_BREAK * _irregular(spokes.size)
    lengths = np.abs(bases[:, :1] * spokes.real.ravel() + bases[:, 1:] * spokes.imag.ravel())
    first, second = bases[np.argmin(lengths**2 @ springs)]
    return positions.real * first + positions.imag * second


def framed(positions: Complexes, surface: CutSurface, gluing: Gluing, order: Ints) -> Complexes:
    """The positions (d, slots), turned and moved to where their skeleton says.

    The skeleton is laid so that its first branch point's most ramified copy is in the centre, and the map
    so that on average it lies on the skeleton.
    """
    disk = surface.disk
    hubs, spokes = skeleton(positions, disk, gluing, order)
    leaning = QUARTER_TURNS * (spokes.ravel() @ np.exp(2j * np.pi * _irregular(spokes.size)))
    sheet = max(cycles(gluing.permutations[order[0]]), key=len)[0]
    mean = np.average(positions.mean(axis=0)[disk.faces].mean(axis=1), weights=surface.mesh.areas)
    anchor = mean + hubs[sheet] + spokes[0, sheet]
    return QUARTER_TURNS[np.argmax(leaning.real)] * (positions - anchor) + CENTRE


def _irregular(count: int) -> Floats:
    """Fixed numbers between 0 and 1, in which no symmetry of a skeleton can make a tie."""
    return np.sqrt(np.arange(count) + np.pi) * np.pi % 1

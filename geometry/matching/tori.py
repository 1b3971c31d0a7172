"""The map between two surfaces that four pairs of points give, through the cover `[[2]^4]`.

A sphere has just one double cover that branches at four given points, so the cut does not matter and no
braid move is needed. The harmonic map lays it on R^2 / Z^2 with the branch points at the four half-periods,
and the two copies of a point at z and -z. A matrix M of SL(2, Z) that takes one surface's half-periods to
the other's therefore takes the one surface onto the other, one to one, and keeps its orientation.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.spatial import KDTree

from geometry.arrays import Floats, Ints, sums
from geometry.distortion import image_areas
from geometry.laplacian import half_cotangents
from geometry.matching.body import Body
from hurwitz import Gluing

BRANCH_POINTS = 4
DOUBLE_COVER = Gluing.parse("(1,2),(1,2),(1,2),(1,2)")

_SMALL_MATRICES = np.array(list(product(range(-1, 2), repeat=4))).reshape(-1, 2, 2)
LATTICE_MAPS = _SMALL_MATRICES[np.rint(np.linalg.det(_SMALL_MATRICES)) == 1]
"""Both bases are reduced, so the M that shears least has small entries."""


@dataclass(frozen=True, eq=False, repr=False)
class DoubleCover:
    """A body's flat double cover.

    Attributes:
        places: (n, 2) one copy of each vertex, with a branch point at the origin.
        energy: (2, 2) the Dirichlet form of the two coordinates, which is the inverse of the flat metric.
        room: (s,) the area on the torus of each sample's cell.
        tree: Finds the nearest of both copies of the vertices.
    """

    places: Floats
    energy: Floats
    room: Floats
    tree: KDTree

    @classmethod
    def of(cls, body: Body, points: Ints) -> DoubleCover:
        """Flatten the cover that branches at four vertices, of which no two are adjacent."""
        surface = body.landscape.cut(points)
        positions = surface.system(DOUBLE_COVER).harmonic()
        places = np.empty((len(body.mesh.vertices), 2))
        places[surface.disk.vertex] = np.column_stack([positions[0].real, positions[0].imag])
        places -= places[points[0]]
        corners = surface.disk.corners(positions)[0]
        sides = (np.roll(corners, -1, axis=1) - corners).reshape(-1, 2)
        energy = sides.T * half_cotangents(body.mesh).ravel() @ sides
        room = sums(
            body.sampling.cell[body.mesh.faces[:, 0]],
            np.abs(image_areas(corners[None]))[0],
            len(body.sampling.areas),
        )
        # The first remainder of a tiny negative number rounds to one.
        return cls(places, energy, room, KDTree(np.vstack([places, -places]) % 1 % 1, boxsize=1))


def through_tori(source: DoubleCover, target: DoubleCover, pairs: Ints, vertices: Ints) -> Ints:
    """The target's vertex for each of these of the source, given the (4, 2) `pairs` of branch points.

    Of the matrices that keep the pairs, the most conformal is taken: it minimises tr(E_t^-1 M E_s M').
    """
    ours = source.places[pairs[:, 0]] - source.places[pairs[0, 0]]
    theirs = target.places[pairs[:, 1]] - target.places[pairs[0, 1]]
    misses = ours @ LATTICE_MAPS.transpose(0, 2, 1) - theirs
    keeps_pairs = np.abs(misses - np.rint(misses)).max(axis=(1, 2)) < 0.25
    stretch = np.einsum(
        "ij,mjk,kl,mil->m", np.linalg.inv(target.energy), LATTICE_MAPS, source.energy, LATTICE_MAPS
    )
    matrix = LATTICE_MAPS[np.where(keeps_pairs, stretch, np.inf).argmin()]
    moved = (source.places[vertices] - source.places[pairs[0, 0]]) @ matrix.T + target.places[pairs[0, 1]]
    return target.tree.query(moved)[1] % len(target.places)

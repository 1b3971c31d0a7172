"""A user's mesh, with a body for each of its large pieces. The small pieces ride on the nearest large one."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from geometry.arrays import Bools, Floats, Ints, sums
from geometry.matching.body import Body
from geometry.matching.registration import Warp
from geometry.mesh import Mesh
from geometry.repair.check import is_sphere
from geometry.repair.findings import Findings
from geometry.repair.index_maps import input_pieces
from geometry.repair.nearest import TINY, nearest_points, nearest_vertices
from geometry.repair.pipeline import to_spheres

LARGE_PIECE = 0.15
"""A piece with this share of the area is matched on its own. Eyes, teeth and buttons have far less."""


@dataclass(frozen=True, eq=False, repr=False)
class Subject:
    """A `mesh`, and the `piece` (m,) of each face. Piece 0 has the most area, piece 1 the next, and so on.

    `descriptors` (n, k), if there are any, are alike at corresponding vertices of two subjects.
    """

    mesh: Mesh
    piece: Ints
    descriptors: Floats | None = None

    @classmethod
    def of(cls, mesh: Mesh, descriptors: Floats | None = None) -> Subject:
        """Find the pieces, as repair sees them: seams are welded first."""
        if is_sphere(mesh):
            return cls(mesh, np.zeros(len(mesh.faces), int), descriptors)
        piece = input_pieces(mesh, to_spheres(mesh, Findings()))
        ranks = np.argsort(np.argsort(-sums(piece, mesh.areas), kind="stable"))
        return cls(mesh, ranks[piece], descriptors)

    @cached_property
    def large_pieces(self) -> int:
        """How many pieces are large. A soup of small parts has none."""
        return int((sums(self.piece, self.mesh.areas) >= LARGE_PIECE * self.mesh.areas.sum()).sum())

    @cached_property
    def bodies(self) -> list[Body]:
        """That of each large piece."""
        faces = (self.mesh.faces[self.piece == number] for number in range(self.large_pieces))
        return [Body.of(Mesh(self.mesh.vertices, each)) for each in faces]

    @cached_property
    def body_descriptors(self) -> list[Floats]:
        """For each body, the descriptors at its vertices, scaled to unit length."""
        assert self.descriptors is not None
        found = []
        for body in self.bodies:
            faces, shares = nearest_points(self.mesh, body.centre + body.scale * body.mesh.vertices)
            rows = np.einsum("pc,pck->pk", shares, self.descriptors[self.mesh.faces[faces]])
            found.append((rows / (np.linalg.norm(rows, axis=1, keepdims=True) + TINY)).astype(np.float32))
        return found

    def carriers(self, count: int) -> tuple[Ints, Bools]:
        """(n,) which of the first `count` pieces each vertex goes with, and whether it is not on that one."""
        vertices = self.mesh.vertices
        carrier = np.full(len(vertices), count)
        np.minimum.at(carrier, self.mesh.tails, np.repeat(self.piece, 3))
        loose = carrier == count
        if loose.any():
            carrier[loose] = carrier[~loose][nearest_vertices(vertices[~loose], vertices[loose])]
        return carrier, loose


def carried(points: Floats, source: Body, target: Body, warp: Warp) -> Floats:
    """(p, 3) where a warp takes points of the source's input, in the coordinates of the target's.

    A point keeps its offset from the body, turned as the body is there. So detail that the body is too
    coarse for, and small pieces, move rigidly with their surroundings.
    """
    corners, shares = source.locate(points)
    offsets = (points - source.centre) / source.scale
    offsets -= np.einsum("pc,pci->pi", shares, source.mesh.vertices[corners])
    moved = np.einsum("pc,pci->pi", shares, warp.moved[corners])
    moved += np.einsum("pi,pij->pj", offsets, warp.turns[corners[:, 0]])
    return target.centre + target.scale * moved

"""A mesh as the matcher sees it: its largest piece, closed, evenly meshed, centred and of unit area."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numba import njit
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from geometry.arrays import Bools, Floats, Ints, sums
from geometry.cover.branch_points import Landscape
from geometry.laplacian import cotangent_matrix, eigenbasis
from geometry.mesh import Mesh
from geometry.repair import refine, to_surface
from geometry.repair.nearest import TINY, nearest_points
from geometry.simplify import simplified
from geometry.surface import Surface

VERTICES = 3000
"""Of a body. Its edges are then about 0.02 long, which keeps a human's fingers."""

EIGENPAIRS = 160

SAMPLES = 500
"""Evenly spread vertices, on which candidates are compared."""

LEAST_LIMBS = 4
STUBBY_TIPS = 7
"""A shape with fewer limbs gets this many tips. Some are arbitrary, so there must be a choice."""

MOST_TIPS = 12


@dataclass(frozen=True, eq=False, repr=False)
class Body:
    """A sphere-type `mesh` of n vertices and unit area. Its point x is `centre + scale * x` in the input.

    `added` (m,) marks the faces that cap holes and handles.
    """

    mesh: Mesh
    added: Bools
    centre: Floats
    scale: float

    @classmethod
    def of(cls, piece: Mesh) -> Body:
        """The body of a connected mesh."""
        centre = np.average(piece.centres, axis=0, weights=piece.areas)
        size = np.sqrt(piece.areas.sum())
        closed = refine(to_surface(Mesh((piece.vertices - centre) / size, piece.faces)), 3 * VERTICES // 2)
        even = simplified(Mesh(closed.mesh.vertices, closed.mesh.faces), VERTICES)
        growth = np.sqrt(even.mesh.areas.sum())
        mesh = Mesh(even.mesh.vertices / growth, even.mesh.faces)
        return cls(mesh, closed.added[even.donor_face], centre, float(size * growth))

    def locate(self, points: Floats) -> tuple[Ints, Floats]:
        """The corners (p, 3) of the face nearest to each of the input's points, and their shares (p, 3)."""
        real = Mesh(self.mesh.vertices, self.mesh.faces[~self.added])
        faces, shares = nearest_points(real, (points - self.centre) / self.scale)
        return real.faces[faces], shares

    def nearest(self, points: Floats) -> Ints:
        """(p,) the vertex that stands for each of the input's points (p, 3)."""
        corners, shares = self.locate(points)
        return corners[np.arange(len(corners)), shares.argmax(axis=1)]

    def walk_towards(self, points: Floats, starts: Ints) -> Ints:
        """(p,) from each start, the vertex nearest its point (p, 3) that steps along edges lead to.

        Unlike a search in space, this never jumps to another limb that lies close by.
        """
        graph = self.landscape.graph
        return _walk(self.mesh.vertices, graph.indptr, graph.indices, points, starts)

    @cached_property
    def on_caps(self) -> Bools:
        """(n,) whether only added faces have each vertex."""
        return ~np.isin(np.arange(len(self.mesh.vertices)), self.mesh.faces[~self.added])

    @cached_property
    def normals(self) -> Floats:
        """(n, 3)."""
        return vertex_normals(self.mesh)

    @cached_property
    def landscape(self) -> Landscape:
        return Landscape(Surface.unchanged(self.mesh))

    @cached_property
    def tips(self) -> Ints:
        """The tips of the limbs, longest first, and then farthest points if those are few."""
        limbs = len(self.landscape.limbs[0])
        return self.landscape.choose(STUBBY_TIPS if limbs < LEAST_LIMBS else min(limbs, MOST_TIPS))

    @cached_property
    def functions(self) -> Floats:
        """(n, k) the lowest eigenfunctions of the Laplacian, in order."""
        values, functions = eigenbasis(*cotangent_matrix(self.mesh), EIGENPAIRS)
        return np.ascontiguousarray(functions[:, np.argsort(values)], np.float32)

    @cached_property
    def _paths(self) -> csr_array:
        """Edges, and chords to the neighbours' neighbours, so that paths zigzag less."""
        edges = self.landscape.graph
        first, second = (edges @ edges).nonzero()
        chords = np.linalg.norm(self.mesh.vertices[first] - self.mesh.vertices[second], axis=1)
        return csr_array((chords, (first.astype(np.int32), second.astype(np.int32))))

    def distances_from(self, vertices: Ints) -> Floats:
        """(k, n) the distances along the surface from some vertices."""
        return dijkstra(self._paths, indices=vertices).astype(np.float32)

    @cached_property
    def sampling(self) -> Sampling:
        """Farthest-point samples, which begin at the first tip."""
        vertices = [int(self.tips[0])]
        rows = [self.distances_from(np.array(vertices))[0]]
        gaps = rows[0].copy()
        for _ in range(1, min(SAMPLES, len(gaps))):
            vertices.append(int(gaps.argmax()))
            rows.append(self.distances_from(np.array(vertices[-1:]))[0])
            np.minimum(gaps, rows[-1], out=gaps)
        distances = np.array(rows)
        cell = distances.argmin(axis=0)
        areas = sums(cell, self.mesh.vertex_areas, len(vertices)).astype(np.float32)
        return Sampling(np.array(vertices), cell, areas, distances[:, vertices])


@dataclass(frozen=True, eq=False, repr=False)
class Sampling:
    """s `vertices`, the nearest to each vertex (`cell`), the cells' `areas`, and (s, s) `distances`."""

    vertices: Ints
    cell: Ints
    areas: Floats
    distances: Floats


def vertex_normals(mesh: Mesh) -> Floats:
    """(n, 3) the unit mean of the normals about each vertex, by area."""
    at_corners = np.repeat(mesh.area_vectors, 3, axis=0)
    normals = np.column_stack([sums(mesh.tails, column, len(mesh.vertices)) for column in at_corners.T])
    return normals / (np.linalg.norm(normals, axis=1, keepdims=True) + TINY)


@njit(cache=True)
def _walk(vertices: Floats, offsets: Ints, neighbours: Ints, points: Floats, starts: Ints) -> Ints:
    found = starts.copy()
    for p in range(len(points)):
        least = _squared_distance(vertices, found[p], points, p)
        for _ in range(len(vertices)):
            here = found[p]
            for other in neighbours[offsets[here] : offsets[here + 1]]:
                squared = _squared_distance(vertices, other, points, p)
                if squared < least:
                    least = squared
                    found[p] = other
            if found[p] == here:
                break
    return found


@njit(cache=True, inline="always")
def _squared_distance(vertices: Floats, vertex: int, points: Floats, p: int) -> float:
    squared = 0.0
    for axis in range(3):
        squared += (vertices[vertex, axis] - points[p, axis]) ** 2
    return squared

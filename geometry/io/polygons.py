"""Polygons as a file holds them, and their triangles."""

from dataclasses import dataclass

import numpy as np

from geometry.arrays import Floats, Ints
from geometry.mesh import Mesh
from hurwitz.errors import InputError, TooLarge

MAX_COORDINATE = 1e30
"""Squared areas, and products of them, must fit a float64."""

MAX_CONCAVE = 10_000
"""Corners of one concave polygon, whose triangulation takes quadratic time."""


@dataclass(frozen=True, eq=False)
class Polygons:
    """Vertices (n, 3); each polygon's size; all their corners in one row; RGB colours, if any."""

    vertices: Floats
    sizes: Ints
    corners: Ints
    vertex_colours: np.ndarray | None = None
    face_colours: np.ndarray | None = None

    @classmethod
    def from_rows(cls, vertices: Floats, rows: np.ndarray | list, **colours: np.ndarray | None) -> "Polygons":
        """Polygons from a table with a row each, or from rows of different lengths."""
        if isinstance(rows, np.ndarray) and rows.ndim == 2:
            return cls(vertices, np.full(len(rows), rows.shape[1]), rows.ravel(), **colours)
        sizes = np.array([len(row) for row in rows], dtype=int)
        return cls(vertices, sizes, np.concatenate(list(rows)) if len(rows) else sizes, **colours)

    @classmethod
    def from_tables(cls, vertices: Floats, tables: list[Ints], **colours: np.ndarray | None) -> "Polygons":
        """Polygons from several tables, one after another."""
        sizes = np.repeat([table.shape[1] for table in tables], [len(table) for table in tables]).astype(int)
        corners = np.concatenate([sizes[:0], *(table.ravel().astype(int) for table in tables)])
        return cls(vertices, sizes, corners, **colours)

    def mesh(self) -> Mesh:
        """The checked mesh. A polygon of k corners gives k - 2 consecutive triangles.

        >>> dart = np.array([[0, 0, 0], [2, 1, 0], [4, 0, 0], [2, 3, 0]])
        >>> Polygons.from_rows(dart, [[0, 1, 2, 3]]).mesh().areas
        array([2., 2.])
        """
        vertices, corners = checked(self.vertices, self.corners, self.sizes)
        if (self.sizes == 3).all():
            return Mesh(vertices, corners.reshape(-1, 3))
        # A point or a line becomes a triangle with no area, so that later faces keep their numbers.
        counts = np.maximum(self.sizes - 2, 1)
        polygon = np.repeat(np.arange(len(counts)), counts)
        first_corner, first_face = np.cumsum(self.sizes) - self.sizes, np.cumsum(counts) - counts
        step = np.arange(len(polygon)) - first_face[polygon]
        fan = np.minimum(np.column_stack([0 * step, step + 1, step + 2]), self.sizes[polygon, None] - 1)
        faces = corners[first_corner[polygon, None] + fan]
        vectors = Mesh(vertices, faces).area_vectors
        normals = np.add.reduceat(vectors, first_face)
        along = np.einsum("ij,ij->i", vectors, normals[polygon])
        folded = along <= 1e-9 * np.einsum("ij,ij->i", normals, normals)[polygon]
        concave = np.logical_or.reduceat(folded, first_face) & (self.sizes > 3)
        if self.sizes[concave].max(initial=0) > MAX_CONCAVE:
            raise TooLarge(
                f"a concave polygon has over {MAX_CONCAVE:,} corners; export the mesh as triangles"
            )
        for size in np.unique(self.sizes[concave]):
            chosen = np.flatnonzero(concave & (self.sizes == size))
            rings = corners[first_corner[chosen, None] + np.arange(size)]
            faces[first_face[chosen, None] + np.arange(size - 2)] = clip_ears(
                vertices, rings, normals[chosen]
            )
        return Mesh(vertices, faces, polygon)


def clip_ears(vertices: Floats, rings: Ints, normals: Floats) -> Ints:
    """(p, k - 2, 3) triangles of p polygons (p, k), which may be concave or have corners in line."""
    rows, triangles = np.arange(len(rings)), []

    def turn(a: Floats, b: Floats, c: Floats) -> Floats:
        return np.einsum("pki,pi->pk", np.cross(b - a, c - a), normals)

    for size in range(rings.shape[1], 2, -1):
        ears = np.stack([np.roll(rings, 1, axis=1), rings, np.roll(rings, -1, axis=1)], axis=2)
        a, b, c = np.moveaxis(vertices[ears], 2, 0)
        shape = turn(a, b, c) / (((b - a) ** 2 + (c - b) ** 2 + (a - c) ** 2).sum(axis=2) + 1e-300)
        best = shape.argmax(axis=1)
        for _ in range(size):
            tip = shape.argmax(axis=1)
            x, y, z = (corner[rows, tip, None] for corner in (a, b, c))
            inside = np.minimum.reduce([turn(x, y, b), turn(y, z, b), turn(z, x, b)]) >= -1e-9 * turn(x, y, z)
            inside &= (b != x).any(axis=2) & (b != y).any(axis=2) & (b != z).any(axis=2)
            blocked = inside.any(axis=1) & (shape[rows, tip] > 0)
            if not blocked.any():
                break
            shape[rows[blocked], tip[blocked]] = -np.inf
        # A polygon that crosses itself may have no ear.
        tip = np.where(shape[rows, tip] > 0, tip, best)
        triangles.append(ears[rows, tip])
        rings = rings[np.arange(size) != tip[:, None]].reshape(len(rows), -1)
    return np.stack(triangles, axis=1)


def checked(vertices: Floats, corners: np.ndarray, sizes: Ints) -> tuple[Floats, Ints]:
    """Float64 vertices and int64 corners, or an InputError that names the first bad one."""
    if not len(sizes):
        found = f"{len(vertices):,} vertices but " if len(vertices) else ""
        raise InputError(f"the mesh has {found}no faces")
    if vertices.ndim != 2 or vertices.shape[1] != 3:
        raise InputError(f"vertices must have shape (n, 3), not {vertices.shape}")
    if sizes.min() < 1:
        raise InputError(f"face {sizes.argmin()} has no corners")
    with np.errstate(invalid="ignore"):
        vertices, indices = np.ascontiguousarray(vertices, np.float64), corners.astype(np.int64, copy=False)
    if not np.abs(vertices).max(initial=0) <= MAX_COORDINATE:
        row, column = np.argwhere(~(np.abs(vertices) <= MAX_COORDINATE))[0]
        raise InputError(
            f"vertex {row} has the coordinate {vertices[row, column]}; "
            f"coordinates must be finite and at most {MAX_COORDINATE:g}"
        )
    bad = (indices != corners) | (indices < 0) | (indices >= len(vertices))
    if bad.any():
        face = np.searchsorted(np.cumsum(sizes), bad.argmax(), side="right")
        raise InputError(
            f"face {face} has the vertex index {corners[bad.argmax()]}, which is out of range "
            f"for {len(vertices):,} vertices counted from 0"
        )
    return vertices, indices

"""Polygons as a file holds them, and their triangles."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from geometry.arrays import Floats, Ints
from geometry.mesh import Mesh
from hurwitz.errors import InputError, TooLarge

MAX_COORDINATE = 1e30
"""Squared areas, and products of them, must fit a float64."""

MAX_CONCAVE = 10_000
"""Corners of one concave polygon, whose triangulation takes quadratic time."""

COLOUR = "colour"
"""The name of the field that holds a file's RGB colours."""

_FLAT = 1e-9
"""A turn counts as none below this share of the polygon's own."""

_MOST_CORNERS_OF_FEW = 16
"""Three or four polygons with more corners than this are more likely a transposed array of faces."""

_MOST_AT_A_CORNER = 16
"""Where more polygons than this all start at vertex 3, or all at vertex 4, that number is their size."""

type Fields = dict[str, np.ndarray]


class PointCloudError(InputError):
    """The file holds points but no faces, and the job needs a surface.

    Examples:
        >>> from geometry.io import as_mesh
        >>> as_mesh(([[0, 0, 0], [1, 0, 0]], []))
        Traceback (most recent call last):
        geometry.io.polygons.PointCloudError: this is a point cloud, with 2 points and no faces; ...
    """


@dataclass(frozen=True, eq=False)
class Polygons:
    """A mesh as its file has it, not yet checked.

    Attributes:
        vertices: (n, 3) coordinates.
        sizes: (p,) the number of corners of each polygon.
        corners: The vertex at each corner, for one polygon after another.
        vertex_fields: Named values with a row for each vertex.
        face_fields: Named values with a row for each polygon.
    """

    vertices: Floats
    sizes: Ints
    corners: Ints
    vertex_fields: Fields = field(default_factory=dict)
    face_fields: Fields = field(default_factory=dict)

    @classmethod
    def from_rows(cls, vertices: Floats, rows: Any, vertex_fields: Fields | None = None) -> Polygons:
        """Polygons from a table with a row each, or from rows of different lengths."""
        if isinstance(rows, np.ndarray) and rows.ndim == 2:
            return cls(vertices, np.full(len(rows), rows.shape[1]), rows.ravel(), vertex_fields or {})
        sizes = np.array([len(row) for row in rows], dtype=int)
        corners = np.concatenate(list(rows)) if len(rows) else sizes
        return cls(vertices, sizes, corners, vertex_fields or {})

    @classmethod
    def from_tables(cls, vertices: Floats, tables: list[Ints]) -> Polygons:
        """Polygons from several tables, one after another."""
        sizes = np.repeat([table.shape[1] for table in tables], [len(table) for table in tables]).astype(int)
        corners = np.concatenate([sizes[:0], *(table.ravel().astype(int) for table in tables)])
        return cls(vertices, sizes, corners)

    @classmethod
    def from_arrays(cls, vertices: Any, faces: Any) -> Polygons:
        """Polygons from a user's arrays, which may have a column, not a row, for each vertex or face.

        >>> tetrahedron = [[0, 0, 0, 1], [1, 2, 3, 3], [2, 3, 1, 2]]
        >>> Polygons.from_arrays(np.eye(4)[:, :3], tetrahedron).sizes.tolist()
        [3, 3, 3, 3]
        """
        vertices = np.asarray(as_array(vertices), dtype=float)
        rows = as_array(faces) if hasattr(faces, "shape") else faces
        if isinstance(rows, np.ndarray):
            rows = _without_sizes(rows)
        if isinstance(rows, np.ndarray) and rows.ndim != 2 and rows.size and rows.dtype != object:
            raise InputError(f"faces must have shape (m, 3), not {rows.shape}")
        lying = vertices.ndim == 2 and len(vertices) == 3 and vertices.shape[1] > 3
        if len(rows) in (3, 4) and len(set(map(len, rows))) == 1 and len(rows[0]) > len(rows):
            table = np.asarray(rows)
            # No polygon visits a vertex twice, but a row of first corners nearly always does.
            if lying or any(len(np.unique(row)) < len(row) for row in table):
                rows = table.T
            elif table.shape[1] > _MOST_CORNERS_OF_FEW:
                raise InputError(
                    f"faces must have a row each, but their shape is {table.shape}; transpose them"
                )
        return cls.from_rows(vertices.T if lying else vertices, rows)

    def points(self) -> Floats:
        """(n, 3) float64 vertices, or an InputError that names the first bad one."""
        if self.vertices.ndim != 2 or self.vertices.shape[1] != 3:
            raise InputError(f"vertices must have shape (n, 3), not {self.vertices.shape}")
        if not len(self.vertices):
            raise InputError("there are no vertices and no faces" if not len(self.sizes) else "no vertices")
        with np.errstate(invalid="ignore"):
            vertices = np.ascontiguousarray(self.vertices, np.float64)
        if not np.abs(vertices).max() <= MAX_COORDINATE:
            row, column = np.argwhere(~(np.abs(vertices) <= MAX_COORDINATE))[0]
            raise InputError(
                f"vertex {row} has the coordinate {vertices[row, column]}; "
                f"coordinates must be finite and at most {MAX_COORDINATE:g}"
            )
        return vertices

    def indices(self) -> Ints:
        """The corners as int64, or an InputError that names the first bad face."""
        count = len(self.vertices)
        if not len(self.sizes):
            raise PointCloudError(
                f"this is a point cloud, with {count:,} points and no faces; give it to `covers raycast`, "
                "or first reconstruct a surface from it (with Poisson reconstruction in MeshLab, for example)"
            )
        if self.sizes.min() < 1:
            raise InputError(f"face {self.sizes.argmin()} has no corners")
        if self.corners.dtype.kind not in "iuf":
            raise InputError(f"faces must hold vertex indices, not {self.corners.dtype}")
        with np.errstate(invalid="ignore"):
            indices = self.corners.astype(np.int64, copy=False)
        bad = (indices != self.corners) | (indices < 0) | (indices >= count)
        if bad.any():
            face = np.searchsorted(np.cumsum(self.sizes), bad.argmax(), side="right")
            from_one = (self.corners.min(), self.corners.max()) == (1, count)
            hint = "; if the faces count from 1, as in MATLAB, subtract 1" if from_one else ""
            raise InputError(
                f"face {face} has the vertex index {self.corners[bad.argmax()]}, which is out of range "
                f"for {count:,} vertices counted from 0{hint}"
            )
        return indices

    def mesh(self) -> Mesh:
        """The checked mesh. A polygon of k corners gives k - 2 consecutive triangles.

        >>> dart = np.array([[0, 0, 0], [2, 1, 0], [4, 0, 0], [2, 3, 0]])
        >>> Polygons.from_rows(dart, [[0, 1, 2, 3]]).mesh().areas
        array([2., 2.])
        """
        vertices = self.points()
        corners = self.indices()
        if (self.sizes == 3).all():
            return Mesh(vertices, corners.reshape(-1, 3))
        # A point or a line becomes a triangle with no area, so that later faces keep their numbers.
        counts = np.maximum(self.sizes - 2, 1)
        polygon = np.repeat(np.arange(len(counts)), counts)
        first_corner = np.cumsum(self.sizes) - self.sizes
        first_face = np.cumsum(counts) - counts

        # Triangle t of a polygon's fan has its corners 0, t + 1 and t + 2.
        step = np.arange(len(polygon)) - first_face[polygon]
        fan = np.minimum(np.column_stack([0 * step, step + 1, step + 2]), self.sizes[polygon, None] - 1)
        faces = corners[first_corner[polygon, None] + fan]

        # A fan will not do where one of its triangles faces away from the polygon as a whole.
        vectors = Mesh(vertices, faces).area_vectors
        normals = np.add.reduceat(vectors, first_face)
        along = np.einsum("ij,ij->i", vectors, normals[polygon])
        folded = along <= _FLAT * np.einsum("ij,ij->i", normals, normals)[polygon]
        concave = np.logical_or.reduceat(folded, first_face) & (self.sizes > 3)
        if self.sizes[concave].max(initial=0) > MAX_CONCAVE:
            raise TooLarge(
                f"a concave polygon has over {MAX_CONCAVE:,} corners; export the mesh as triangles"
            )
        for size in np.unique(self.sizes[concave]):
            chosen = np.flatnonzero(concave & (self.sizes == size))
            rings = corners[first_corner[chosen, None] + np.arange(size)]
            slots = first_face[chosen, None] + np.arange(size - 2)
            faces[slots] = clip_ears(vertices, rings, normals[chosen])
        return Mesh(vertices, faces, polygon)


def as_array(values: Any) -> np.ndarray:
    """A NumPy array, also of a torch tensor that is on a GPU or has a gradient."""
    return np.asarray(values.detach().cpu() if hasattr(values, "detach") else values)


def clip_ears(vertices: Floats, rings: Ints, normals: Floats) -> Ints:
    """(p, k - 2, 3) triangles of p polygons (p, k), which may be concave or have corners in line.

    An ear is a corner whose triangle with its two neighbours turns the right way and holds no other
    corner. Each round cuts off every polygon's best-shaped ear.
    """
    rows = np.arange(len(rings))
    triangles = []

    def turn(a: Floats, b: Floats, c: Floats) -> Floats:
        return np.einsum("pki,pi->pk", np.cross(b - a, c - a), normals)

    for size in range(rings.shape[1], 2, -1):
        ears = np.stack([np.roll(rings, 1, axis=1), rings, np.roll(rings, -1, axis=1)], axis=2)
        before, corner, after = np.moveaxis(vertices[ears], 2, 0)
        squared_sides = ((corner - before) ** 2 + (after - corner) ** 2 + (before - after) ** 2).sum(axis=2)
        quality = turn(before, corner, after) / (squared_sides + 1e-300)
        best = quality.argmax(axis=1)
        for _ in range(size):
            tip = quality.argmax(axis=1)
            a, b, c = (points[rows, tip, None] for points in (before, corner, after))
            least_turn = np.minimum.reduce([turn(a, b, corner), turn(b, c, corner), turn(c, a, corner)])
            inside = least_turn >= -_FLAT * turn(a, b, c)
            for own in a, b, c:
                inside &= (corner != own).any(axis=2)
            blocked = inside.any(axis=1) & (quality[rows, tip] > 0)
            if not blocked.any():
                break
            quality[rows[blocked], tip[blocked]] = -np.inf
        # A polygon that crosses itself may have no ear.
        tip = np.where(quality[rows, tip] > 0, tip, best)
        triangles.append(ears[rows, tip])
        rings = rings[np.arange(size) != tip[:, None]].reshape(len(rows), -1)
    return np.stack(triangles, axis=1)


def strip_triangles(sizes: Ints, corners: Ints) -> tuple[Ints, Ints]:
    """The triangles (m, 3) of strips, and the strip of each. -1 restarts a strip; a repeat joins two.

    >>> strip_triangles(np.array([8]), np.array([0, 1, 2, 3, -1, 4, 5, 6]))[0].tolist()
    [[0, 1, 2], [2, 1, 3], [4, 5, 6]]
    """
    starts = np.cumsum(sizes) - sizes
    run = np.concatenate([[-1], np.insert(corners.astype(np.int64), starts, -1), [-1, -1]])
    strip = np.concatenate([[0], np.repeat(np.arange(len(sizes)), sizes + 1)])
    place = np.arange(len(run))
    since_restart = place - np.maximum.accumulate(np.where(run < 0, place, 0))
    flipped = since_restart[:-2, None] % 2 == 0
    faces = np.lib.stride_tricks.sliding_window_view(run, 3)
    faces = np.where(flipped, faces[:, [1, 0, 2]], faces)
    real = (faces >= 0).all(axis=1) & (faces != np.roll(faces, 1, axis=1)).all(axis=1)
    return faces[real], strip[real]


def _without_sizes(faces: np.ndarray) -> np.ndarray:
    """The corners alone, if each face starts with its size, as PyVista's do in a table or in one run."""
    for size in 3, 4:
        is_run = faces.ndim == 1 and faces.dtype != object and len(faces) % (size + 1) == 0
        table = faces.reshape(-1, size + 1) if is_run else faces
        if table.shape[1:] != (size + 1,) or not len(table) or (table[:, 0] != size).any():
            continue
        # No polygon visits a vertex twice.
        if len(table) > _MOST_AT_A_CORNER or (table[:, 1:] == size).any():
            return table[:, 1:]
    return faces

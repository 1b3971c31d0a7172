"""A triangle mesh with lazy topology.

Half-edge 3f+c runs from corner c of face f to corner c+1, with the face on its left.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from geometry.arrays import Floats, Ints, sums
from hurwitz.errors import InputError


@dataclass(frozen=True, eq=False, repr=False)
class Mesh:
    """A triangle mesh, in the order of the file that it came from.

    Attributes:
        vertices: (n, 3) float64 positions.
        faces: (m, 3) int64 corners of each triangle.
        polygon: (m,) the file's polygon of each triangle, or None if the file had only triangles.

    Raises:
        InputError: The arrays do not have three columns.

    Examples:
        >>> mesh = Mesh(np.array([[0.0, 0, 0], [2, 0, 0], [0, 1, 0]]), np.array([[0, 1, 2]]))
        >>> mesh
        <Mesh: 3 vertices, 1 faces>
        >>> mesh.areas
        array([1.])
    """

    vertices: Floats
    faces: Ints
    polygon: Ints | None = None

    def __post_init__(self) -> None:
        for name, shape in (("vertices", np.shape(self.vertices)), ("faces", np.shape(self.faces))):
            if shape[1:] != (3,):
                hint = "transpose them" if shape[:1] == (3,) else "geometry.io.as_mesh reads other layouts"
                raise InputError(f"a Mesh's {name} are rows of three, not of shape {shape}; {hint}")

    def __repr__(self) -> str:
        polygons = "" if self.polygon is None else f" in {self.polygon_count:,} polygons"
        return f"<Mesh: {len(self.vertices):,} vertices, {len(self.faces):,} faces{polygons}>"

    def _repr_png_(self) -> bytes | None:
        from geometry.figures import pictures

        return pictures.mesh_png(self)

    @property
    def polygon_of(self) -> Ints:
        """(m,) the file's polygon that each triangle is, or is part of."""
        return np.arange(len(self.faces)) if self.polygon is None else self.polygon

    @property
    def polygon_count(self) -> int:
        """The number of polygons in the file."""
        return len(self.faces) if self.polygon is None else int(self.polygon[-1]) + 1

    def edge_keys(self, first: Ints, second: Ints) -> Ints:
        """One number for each unordered pair of vertices.

        Args:
            first: (k,) one end of each pair.
            second: (k,) the other.

        Returns:
            (k,) numbers that are equal just where the pairs are.
        """
        return np.minimum(first, second).astype(np.int64) * len(self.vertices) + np.maximum(first, second)

    @property
    def centres(self) -> Floats:
        """(m, 3) the mean of each face's corners."""
        return self.vertices[self.faces].mean(axis=1)

    @cached_property
    def area_vectors(self) -> Floats:
        """(m, 3) face normals, each as long as its face's area."""
        a, b, c = (self.vertices.take(corner, axis=0) for corner in self.faces.T)
        return np.cross(b - a, c - a) / 2

    @cached_property
    def areas(self) -> Floats:
        """(m,) face areas."""
        return np.sqrt(np.einsum("ij,ij->i", self.area_vectors, self.area_vectors))

    @cached_property
    def vertex_areas(self) -> Floats:
        """(n,) a third of the area of the faces at each vertex."""
        return sums(self.tails, np.repeat(self.areas / 3, 3), len(self.vertices))

    @cached_property
    def tails(self) -> Ints:
        """(3m,) the vertex that each half-edge leaves."""
        return self.faces.ravel()

    @cached_property
    def heads(self) -> Ints:
        """(3m,) the vertex that each half-edge reaches."""
        return np.roll(self.faces, -1, axis=1).ravel()

    @cached_property
    def lengths(self) -> Floats:
        """(3m,) half-edge lengths."""
        sides = self.vertices.take(self.heads, axis=0) - self.vertices.take(self.tails, axis=0)
        return np.sqrt(np.einsum("ij,ij->i", sides, sides))

    @cached_property
    def twins(self) -> Ints:
        """(3m,) the opposite half-edge, or -1 unless the edge has just two, running opposite ways."""
        keys = self.edge_keys(self.tails, self.heads)
        order = np.argsort(keys)
        starts = np.flatnonzero(np.diff(keys[order], prepend=-1, append=-1))
        pairs = starts[:-1][np.diff(starts) == 2]
        first = order[pairs]
        second = order[pairs + 1]
        opposed = self.tails[first] != self.tails[second]
        twins = np.full(len(keys), -1)
        twins[first[opposed]] = second[opposed]
        twins[second[opposed]] = first[opposed]
        return twins


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class IntrinsicMesh(Mesh):
    """A mesh whose `lengths` and `areas` come from the `sides` (m, 3) of each face, not from its vertices.

    The faces that join a surface's pieces reach across space, but are to be flattened as thin strips.
    """

    sides: Floats

    @cached_property
    def lengths(self) -> Floats:
        return self.sides.ravel()

    @cached_property
    def areas(self) -> Floats:
        # Heron's formula, in Kahan's order, which is accurate for slivers.
        c, b, a = np.sort(self.sides, axis=1).T
        product = (a + (b + c)) * (c - (a - b)) * (c + (a - b)) * (a + (b - c))
        in_space = np.linalg.norm(self.area_vectors, axis=1)
        as_in_space = (self.lengths == Mesh(self.vertices, self.faces).lengths).reshape(-1, 3).all(axis=1)
        return np.where(as_in_space, in_space, np.sqrt(np.maximum(product, 0)) / 4)

"""A triangle mesh with lazy topology.

Half-edge 3f+c runs from corner c of face f to corner c+1, with the face on its left.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from geometry.arrays import Floats, Ints, sums


@dataclass(frozen=True, eq=False)
class Mesh:
    """Vertices (n, 3) float64 and triangles (m, 3) int64, in the order of the file they came from.

    `polygon` (m,) gives the file's polygon of each triangle, where the file had larger polygons.
    """

    vertices: Floats
    faces: Ints
    polygon: Ints | None = None

    @property
    def polygon_of(self) -> Ints:
        """(m,) the file's face that each triangle is, or is part of."""
        return np.arange(len(self.faces)) if self.polygon is None else self.polygon

    @property
    def polygon_count(self) -> int:
        """The number of faces in the file."""
        return len(self.faces) if self.polygon is None else int(self.polygon[-1]) + 1

    def edge_keys(self, first: Ints, second: Ints) -> Ints:
        """One number for each unordered pair of vertices."""
        return np.minimum(first, second) * len(self.vertices) + np.maximum(first, second)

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
        first, second = order[pairs], order[pairs + 1]
        opposed = self.tails[first] != self.tails[second]
        first, second = first[opposed], second[opposed]
        twins = np.full(len(keys), -1)
        twins[first], twins[second] = second, first
        return twins

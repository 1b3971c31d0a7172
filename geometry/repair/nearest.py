"""The nearest point of a surface. Most repairs ask for none, and then nothing compiled is loaded."""

import numpy as np
import scipy  # Its subpackages load on first use, and a clean mesh needs no k-d tree.

from geometry.arrays import Floats, Ints
from geometry.mesh import Mesh

SLACK = 0.1
"""A vertex may be farther than the nearest by this share. An exact search from inside a round shape
has to visit all of it."""

RAISE = 0.1
"""Faces are moved outwards by this share of an edge, which tells apart the two sides of a flat shape."""

TINY = 1e-300
"""Stands in for a divisor of zero."""

Pieces = tuple[Ints, Ints] | None
"""The piece of each thing that is searched among, and of each point. A point then stays on its own piece."""


def nearest_vertices(vertices: Floats, points: Floats, pieces: Pieces = None) -> Ints:
    """The vertex nearest to each point."""
    if pieces is not None:
        # A fourth coordinate sets the pieces farther apart than any two points are.
        apart = 4 * np.ptp(np.concatenate([vertices, points]), axis=0).max()
        vertices = np.column_stack([vertices, apart * pieces[0]])
        points = np.column_stack([points, apart * pieces[1]])
    # The plain sliding-midpoint tree is by far the fastest for points well off the surface.
    tree = scipy.spatial.KDTree(vertices, balanced_tree=False, compact_nodes=False)
    return tree.query(points, eps=SLACK)[1]


def nearest_points(mesh: Mesh, points: Floats, pieces: Pieces = None) -> tuple[Ints, Floats]:
    """The face nearest to each point, and the barycentric weights (p, 3) of the nearest point in it.

    >>> triangle = Mesh(np.array([[0.0, 0, 0], [4, 0, 0], [0, 4, 0]]), np.array([[0, 1, 2]]))
    >>> nearest_points(triangle, np.array([[1.0, 1, 5], [3, -2, 0]]))[1].tolist()
    [[0.5, 0.25, 0.25], [0.25, 0.75, 0.0]]
    """
    if not len(points):
        return np.zeros(0, int), np.zeros((0, 3))
    corners = mesh.vertices.take(mesh.faces, axis=0)
    faces = _nearest_faces(corners, points, pieces)
    return faces, nearest_in_faces(corners.take(faces, axis=0), points)[1]


def faces_under(old: Mesh, new: Mesh, pieces: Pieces = None) -> Ints:
    """The old face nearest to the centre of each new one."""
    height = RAISE * np.median(new.lengths)

    def raised(mesh: Mesh) -> Floats:
        return mesh.vertices[mesh.faces] + (height * mesh.area_vectors / mesh.areas[:, None])[:, None]

    return _nearest_faces(raised(old), raised(new).mean(axis=1), pieces)


def _nearest_faces(corners: Floats, points: Floats, pieces: Pieces) -> Ints:
    from geometry.closest import closest

    of_faces, of_points = pieces or (np.zeros(len(corners), int), np.zeros(len(points), int))
    return closest(corners.astype(float, copy=False), of_faces, points.astype(float, copy=False), of_points)


def nearest_in_faces(corners: Floats, points: Floats) -> tuple[Floats, Floats]:
    """The distance from each point to its own triangle (p, 3, 3), and the weights of the nearest point."""
    if not len(points):
        return np.zeros(0), np.zeros((0, 3))
    from geometry.closest import project

    return project(np.ascontiguousarray(corners, float), np.ascontiguousarray(points, float))

"""The nearest point of a surface."""

import numpy as np
import scipy  # Its subpackages load on first use, and a clean mesh needs no k-d tree.

from geometry.arrays import Floats, Ints
from geometry.mesh import Mesh

CANDIDATES = (4, 16, 64, 256)
"""How many faces of each size are tried for a point, round by round."""

SLACK = 0.1
"""A result may be farther than the nearest by this share. An exact search from inside a round shape
has to visit all of it."""

TOUCHING = 1e-9
"""A point within this share of a face's radius lies in it, and its search is over."""

BATCH = 20_000
"""Points are searched for so many at a time, which bounds the memory that their candidates take."""

RAISE = 0.1
"""Faces are moved outwards by this share of an edge, which tells apart the two sides of a flat shape."""

TINY = 1e-300
"""Stands in for a divisor of zero."""


def _tree(points: Floats) -> "scipy.spatial.KDTree":
    # The plain sliding-midpoint tree is by far the fastest for points well off the surface.
    return scipy.spatial.KDTree(points, balanced_tree=False, compact_nodes=False)


def _apart(vertices: Floats, points: Floats) -> float:
    """Pieces that are moved this far from each other are farther apart than any two points of one."""
    return 4 * float(np.ptp(np.concatenate([vertices, points]), axis=0).max())


def nearest_vertices(vertices: Floats, points: Floats, pieces: tuple[Ints, Ints] | None = None) -> Ints:
    """The vertex nearest to each point; with the `pieces` of both, the nearest in the point's own piece."""
    if pieces is not None:
        apart = _apart(vertices, points)
        vertices = np.column_stack([vertices, apart * pieces[0]])
        points = np.column_stack([points, apart * pieces[1]])
    return _tree(vertices).query(points, eps=SLACK)[1]


def nearest_points(
    mesh: Mesh, points: Floats, pieces: tuple[Ints, Ints] | None = None
) -> tuple[Ints, Floats]:
    """The face nearest to each point, and the barycentric weights (p, 3) of the nearest point in it.

    With the `pieces` of the faces and of the points, it is the nearest of the point's own piece.

    >>> triangle = Mesh(np.array([[0.0, 0, 0], [4, 0, 0], [0, 4, 0]]), np.array([[0, 1, 2]]))
    >>> nearest_points(triangle, np.array([[1.0, 1, 5], [3, -2, 0]]))[1].tolist()
    [[0.5, 0.25, 0.25], [0.25, 0.75, 0.0]]
    """
    face = np.zeros(len(points), int)
    weights = np.zeros((len(points), 3))
    if not len(points):
        return face, weights
    best = np.full(len(points), np.inf)
    corners = mesh.vertices[mesh.faces]
    if pieces is not None:
        apart = _apart(mesh.vertices, points) * np.array([1, 0, 0])
        corners = corners + apart * pieces[0][:, None, None]
        points = points + apart * pieces[1][:, None]
    centres = corners.mean(axis=1)
    radii = np.sqrt(((corners - centres[:, None]) ** 2).sum(axis=2).max(axis=1))

    def try_faces(rows: Ints, candidates: Ints, to_centres: Floats) -> None:
        hopeful = (to_centres - radii[candidates] < best[rows]) & (best[rows] > 0)
        rows = rows[hopeful]
        candidates = candidates[hopeful]
        gaps, shares = nearest_in_faces(corners[candidates], points[rows])
        gaps[gaps < TOUCHING * radii[candidates]] = 0
        better = gaps < best[rows]
        face[rows[better]] = candidates[better]
        weights[rows[better]] = shares[better]
        best[rows[better]] = gaps[better]

    # A large face can be nearest though its centre is far, so each size has its own tree.
    classes = np.ceil(np.log2(np.maximum(radii / (2 * np.median(radii) + TINY), 1)))
    for size in np.unique(classes):
        members = np.flatnonzero(classes == size)
        tree = _tree(centres[members])
        reach = radii[members].max()
        for asking in np.array_split(np.flatnonzero(best > 0), len(points) // BATCH + 1):
            for count in np.unique(np.minimum(CANDIDATES, len(members))):
                distances, found = tree.query(points[asking], k=range(1, count + 1), eps=SLACK)
                for rank in range(count):
                    try_faces(asking, members[found[:, rank]], distances[:, rank])
                asking = asking[np.maximum(distances[:, -1] - reach, 0) < (1 - SLACK) * best[asking]]
                if not len(asking):
                    break
    return face, weights


def faces_under(old: Mesh, new: Mesh, pieces: tuple[Ints, Ints] | None = None) -> Ints:
    """The old face nearest to the centre of each new one; `pieces` is as for `nearest_points`."""
    height = RAISE * np.median(new.lengths)

    def raised(mesh: Mesh) -> Floats:
        return mesh.vertices[mesh.faces] + (height * mesh.area_vectors / mesh.areas[:, None])[:, None]

    soup = Mesh(raised(old).reshape(-1, 3), np.arange(len(old.tails)).reshape(-1, 3))
    return nearest_points(soup, raised(new).mean(axis=1), pieces)[0]


def nearest_in_faces(corners: Floats, points: Floats) -> tuple[Floats, Floats]:
    """The distance from each point to its own triangle (p, 3, 3), and the weights of the nearest point."""

    def dot(a: Floats, b: Floats) -> Floats:
        return np.einsum("...i,...i->...", a, b)

    corners = corners - points[:, None]
    rows = np.arange(len(corners))
    sides = np.roll(corners, -1, axis=1) - corners

    # The nearest point of the boundary,
    along = np.clip(-dot(corners, sides) / np.maximum(dot(sides, sides), TINY), 0, 1)
    feet = corners + along[..., None] * sides
    side = dot(feet, feet).argmin(axis=1)
    weights = np.zeros((len(corners), 3))
    weights[rows, side] = 1 - along[rows, side]
    weights[rows, (side + 1) % 3] = along[rows, side]

    # unless the foot of the perpendicular is inside, where it makes a positive area with every side.
    normals = np.cross(sides[:, :1], sides[:, 1:2])
    areas = np.roll(dot(np.cross(corners, sides), normals), -1, axis=1)
    inside = (areas > 0).all(axis=1)
    weights[inside] = areas[inside] / areas[inside].sum(axis=1, keepdims=True)
    return np.linalg.norm(np.einsum("pc,pci->pi", weights, corners), axis=1), weights

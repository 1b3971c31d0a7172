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


def _tree(points: Floats) -> "scipy.spatial.KDTree":
    # The plain sliding-midpoint tree is by far the fastest for points well off the surface.
    return scipy.spatial.KDTree(points, balanced_tree=False, compact_nodes=False)


def nearest_vertices(vertices: Floats, points: Floats) -> Ints:
    """The vertex nearest to each point."""
    return _tree(vertices).query(points, eps=SLACK)[1]


def nearest_points(mesh: Mesh, points: Floats) -> tuple[Ints, Floats]:
    """The face nearest to each point, and the barycentric weights (p, 3) of the nearest point in it.

    >>> triangle = Mesh(np.array([[0.0, 0, 0], [4, 0, 0], [0, 4, 0]]), np.array([[0, 1, 2]]))
    >>> nearest_points(triangle, np.array([[1.0, 1, 5], [3, -2, 0]]))[1].tolist()
    [[0.5, 0.25, 0.25], [0.25, 0.75, 0.0]]
    """
    face, weights, best = np.zeros(len(points), int), np.zeros((len(points), 3)), np.full(len(points), np.inf)
    if not len(points):
        return face, weights
    corners = mesh.vertices[mesh.faces]
    centres = corners.mean(axis=1)
    radii = np.sqrt(((corners - centres[:, None]) ** 2).sum(axis=2).max(axis=1))
    # A large face can be nearest though its centre is far, so each size has its own tree.
    classes = np.ceil(np.log2(np.maximum(radii / (2 * np.median(radii) + 1e-300), 1)))
    for size in np.unique(classes):
        members = np.flatnonzero(classes == size)
        tree, reach = _tree(centres[members]), radii[members].max()
        for asking in np.array_split(np.flatnonzero(best > 0), len(points) // 20_000 + 1):
            for count in np.unique(np.minimum(CANDIDATES, len(members))):
                distances, found = tree.query(points[asking], k=range(1, count + 1), eps=SLACK)
                for distance, candidate in zip(distances.T, members[found].T, strict=True):
                    hopeful = (distance - radii[candidate] < best[asking]) & (best[asking] > 0)
                    rows, candidate = asking[hopeful], candidate[hopeful]
                    gap, shares = _project(corners[candidate] - points[rows, None])
                    gap[gap < 1e-9 * radii[candidate]] = 0
                    better = gap < best[rows]
                    rows = rows[better]
                    face[rows], weights[rows], best[rows] = candidate[better], shares[better], gap[better]
                asking = asking[(np.maximum(distances[:, -1] - reach, 0) < (1 - SLACK) * best[asking])]
                if not len(asking):
                    break
    return face, weights


def _project(corners: Floats) -> tuple[Floats, Floats]:
    """The distance from the origin to each triangle (p, 3, 3), and the weights of its nearest point."""

    def dot(a: Floats, b: Floats) -> Floats:
        return np.einsum("...i,...i->...", a, b)

    rows, sides = np.arange(len(corners)), np.roll(corners, -1, axis=1) - corners
    along = np.clip(-dot(corners, sides) / np.maximum(dot(sides, sides), 1e-300), 0, 1)
    feet = corners + along[..., None] * sides
    side, weights = dot(feet, feet).argmin(axis=1), np.zeros((len(corners), 3))
    weights[rows, side], weights[rows, (side + 1) % 3] = 1 - along[rows, side], along[rows, side]
    areas = np.roll(dot(np.cross(corners, sides), np.cross(sides[:, :1], sides[:, 1:2])), -1, axis=1)
    inside = (areas > 0).all(axis=1)
    weights[inside] = areas[inside] / areas[inside].sum(axis=1, keepdims=True)
    return np.linalg.norm(np.einsum("pc,pci->pi", weights, corners), axis=1), weights

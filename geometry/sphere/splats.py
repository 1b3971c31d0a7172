"""A surface for a point cloud, for rays to hit: a small triangle, or splat, at each point.

A splat lies in the plane that most of the point's neighbours share, so that edges stay sharp and the two
sides of a thin plate stay apart. With x_j the neighbours less the point, the plane's normal n maximises

    sum_j w_j,    w_j = 1 / (1 + (n . x_j / tolerance)^2),

among the planes through the point and two of its nearest neighbours. The splat is then stretched along
the two long principal axes of the neighbours, weighted by w_j.

The constants make the images of 1,024 random points closest to those of the meshes that they came from.
"""

import numba
import numpy as np
from scipy.spatial import KDTree

from geometry.arrays import Floats, Ints
from geometry.mesh import Mesh

_NEIGHBOURS = 24
"""The points that shape a splat, its own included."""

_SPANNING = 6
"""Pairs among this many nearest neighbours propose the planes."""

_TOLERANCE = 0.045
"""How far off a plane a neighbour counts half, as a share of the farthest neighbour's distance."""

_RADIUS = 2.15
"""From centre to corner, in standard deviations. Smaller splats leave holes; larger ones stick out."""

_PULL = 0.7
"""How far a splat moves from its point towards the neighbours' mean, which keeps it inside a border."""

_NARROWEST = 0.1
"""The least ratio of a splat's width to its length, so that a wire still has some width."""

_CHUNK = 100_000
"""Points at a time, to bound the memory for their neighbours."""

_CORNERS = np.array([[0, 1], [-np.sqrt(3) / 2, -1 / 2], [np.sqrt(3) / 2, -1 / 2]])
"""An equilateral triangle that points along the longest axis. Rectangles fit no better, and cost more."""


def splats(points: Floats) -> Mesh:
    """A triangle for each of (n, 3) distinct points: point i has vertices 3i to 3i + 2.

    Examples:
        >>> floor = np.random.default_rng(0).random((100, 3)) * [1, 1, 0]
        >>> soup = splats(floor)
        >>> len(soup.faces), bool(soup.vertices[:, 2].any())
        (100, False)
    """
    tree = KDTree(points)
    corners = []
    for start in range(0, len(points), _CHUNK):
        _, neighbours = tree.query(points[start : start + _CHUNK], min(_NEIGHBOURS, len(points)))
        centres, covariances = _moments(points, neighbours)
        variances, axes = np.linalg.eigh(covariances)
        variances = np.maximum(variances[:, 1:], _NARROWEST**2 * variances[:, 2:])
        # An axis comes with either sign. Pointing it away from the origin leaves no choice to rounding.
        axes *= np.where(np.einsum("pi,pia->pa", centres, axes) < 0, -1, 1)[:, None]
        radii = _RADIUS * np.sqrt(variances)[:, :, None] * axes[:, :, 1:].swapaxes(1, 2)
        corners.append(centres[:, None] + _CORNERS @ radii)
    faces = np.arange(3 * len(points))
    return Mesh(np.concatenate(corners).reshape(-1, 3), faces.reshape(-1, 3))


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _moments(points: Floats, neighbours: Ints) -> tuple[Floats, Floats]:
    """Each splat's centre (n, 3) and covariance (n, 3, 3). A row of neighbours starts with the point."""
    count, width = neighbours.shape
    centres = np.empty((count, 3))
    covariances = np.empty((count, 3, 3))
    offsets = np.empty((3, width))
    weights = np.empty(width)
    for splat in range(count):
        point = neighbours[splat, 0]
        for j in range(width):
            for axis in range(3):
                offsets[axis, j] = points[neighbours[splat, j], axis] - points[point, axis]
        total = _weigh(offsets, _best_plane(offsets, weights), weights)
        for axis in range(3):
            mean = 0.0
            for j in range(width):
                mean += weights[j] * offsets[axis, j] / total
            centres[splat, axis] = points[point, axis] + _PULL * mean
            for j in range(width):
                offsets[axis, j] -= mean
            for other in range(axis + 1):
                moment = 0.0
                for j in range(width):
                    moment += weights[j] * offsets[axis, j] * offsets[other, j]
                covariances[splat, axis, other] = moment / total
                covariances[splat, other, axis] = moment / total
    return centres, covariances


@numba.njit(inline="always", error_model="numpy")
def _best_plane(offsets: Floats, weights: Floats) -> tuple[float, float, float]:
    """The best plane's n / tolerance; zero if the nearest neighbours are in line. `weights` is scratch."""
    x = offsets[0]
    y = offsets[1]
    z = offsets[2]
    reach = np.sqrt(x[-1] ** 2 + y[-1] ** 2 + z[-1] ** 2)
    best = (0.0, 0.0, 0.0)
    most = 0.0
    for i in range(2, min(_SPANNING + 1, len(x))):
        for j in range(1, i):
            normal = y[i] * z[j] - z[i] * y[j], z[i] * x[j] - x[i] * z[j], x[i] * y[j] - y[i] * x[j]
            length = np.sqrt(normal[0] ** 2 + normal[1] ** 2 + normal[2] ** 2)
            if length < 1e-9 * reach**2:  # The three points are in line, up to rounding.
                continue
            scale = 1 / (length * _TOLERANCE * reach)
            plane = scale * normal[0], scale * normal[1], scale * normal[2]
            support = _weigh(offsets, plane, weights)
            if support > most:
                best = plane
                most = support
    return best


@numba.njit(inline="always", error_model="numpy")
def _weigh(offsets: Floats, plane: tuple[float, float, float], weights: Floats) -> float:
    """Fill in the w_j, and return their sum."""
    for j in range(len(weights)):
        height = plane[0] * offsets[0, j] + plane[1] * offsets[1, j] + plane[2] * offsets[2, j]
        weights[j] = 1 / (1 + height * height)
    return weights.sum()  # type: ignore[return-value]

"""The two unfoldings of the sphere that the paper compares with (Figure 6, Table 2).

Each shows the sphere once and has cuts, so neither is periodic. A point (u, v) lies in the unit square.
"""

from typing import TYPE_CHECKING

import numpy as np

from geometry.arrays import Floats
from geometry.mesh import Mesh
from hurwitz.errors import InputError

if TYPE_CHECKING:
    from geometry.surface_map import SurfaceMap

_ROUNDNESS = 0.95
"""The least ratio of two vertices' distances from the origin, for a mesh to count as a sphere."""

_AT_POLE = 1e-9
"""A unit vector nearer than this to the z axis has no longitude of its own."""


def equirectangular_uv(directions: Floats) -> Floats:
    """Where directions lie in a panorama: u = longitude / 2 pi + 1/2, v = (angle from +z) / pi.

    Args:
        directions: (..., 3) vectors of any length.

    Returns:
        (..., 2) points (u, v).

    Examples:
        >>> equirectangular_uv(np.array([0.0, 1, 0]))
        array([0.75, 0.5 ])
    """
    x, y, z = np.moveaxis(directions, -1, 0)
    longitude = np.arctan2(y, x)
    polar = np.arctan2(np.hypot(x, y), z)
    return np.stack([longitude / (2 * np.pi) + 0.5, polar / np.pi], axis=-1)


def equirectangular_directions(uv: Floats) -> Floats:
    """The inverse of `equirectangular_uv`.

    Args:
        uv: (..., 2) points of the unit square.

    Returns:
        (..., 3) unit vectors.

    Examples:
        >>> equirectangular_directions(np.array([0.75, 0.5])).round(6)
        array([0., 1., 0.])
    """
    longitude = 2 * np.pi * (uv[..., 0] - 0.5)
    polar = np.pi * uv[..., 1]
    radius = np.sin(polar)
    return np.stack([np.cos(longitude) * radius, np.sin(longitude) * radius, np.cos(polar)], axis=-1)


def octahedral_uv(directions: Floats, side: Floats | None = None) -> Floats:
    """Project on the octahedron and fold its lower half outwards: +z is the centre, -z the corners.

    On the octahedron |x| + |y| + |z| = 1, a point with z >= 0 goes to (x, y), and any other to
    (sign(x) (1 - |y|), sign(y) (1 - |x|)). That square is then scaled to the unit square.

    Args:
        directions: (..., 3) vectors of any length.
        side: (..., 3) vectors that choose the quadrant for points on a cut, or just past it.

    Returns:
        (..., 2) points (u, v).

    Examples:
        >>> octahedral_uv(np.array([[0.0, 0, 1], [1, 0, 0]]))
        array([[0.5, 0.5],
               [1. , 0.5]])
    """
    points = directions / np.abs(directions).sum(axis=-1, keepdims=True)
    quadrant = directions if side is None else side
    signs = np.where(quadrant[..., :2] < 0, -1, 1)
    folded = signs * (1 - (signs * points[..., :2])[..., ::-1])
    return (np.where(points[..., 2:] < 0, folded, points[..., :2]) + 1) / 2


def octahedral_directions(uv: Floats) -> Floats:
    """The inverse of `octahedral_uv`.

    Args:
        uv: (..., 2) points of the unit square.

    Returns:
        (..., 3) unit vectors.

    Examples:
        >>> octahedral_directions(np.array([1.0, 0.5]))
        array([1., 0., 0.])
    """
    flat = 2 * uv - 1
    z = 1 - np.abs(flat).sum(axis=-1, keepdims=True)
    unfolded = np.copysign(1 - np.abs(flat[..., ::-1]), flat)
    points = np.concatenate([np.where(z < 0, unfolded, flat), z], axis=-1)
    return points / np.linalg.norm(points, axis=-1, keepdims=True)


def equirectangular(mesh: Mesh) -> "SurfaceMap":
    """The equirectangular map of a mesh.

    Args:
        mesh: A mesh on a sphere about the origin.

    Returns:
        A map of one sheet, with the images, lifts and distortion of a toric map.

    Examples:
        >>> from geometry.shapes import sphere
        >>> equirectangular(sphere(2)).uv.shape
        (1, 320, 3, 2)
    """
    corners = _corners(mesh)
    uv = equirectangular_uv(corners)
    centre = equirectangular_uv(corners.mean(axis=1, keepdims=True))
    # A face on the cut stays in one piece, and a pole takes the longitude of each face at it.
    uv[..., 0] -= np.round(uv[..., 0] - centre[..., 0])
    pole = np.hypot(corners[..., 0], corners[..., 1]) < _AT_POLE
    uv[..., 0] = np.where(pole, centre[..., 0], uv[..., 0])
    return _map(mesh, uv)


def octahedral(mesh: Mesh) -> "SurfaceMap":
    """The octahedral unfolding of a mesh.

    Args:
        mesh: A mesh on a sphere about the origin.

    Returns:
        A map of one sheet, with the images, lifts and distortion of a toric map.

    Examples:
        >>> from geometry.shapes import sphere
        >>> octahedral(sphere(2)).periodic
        False
    """
    corners = _corners(mesh)
    return _map(mesh, octahedral_uv(corners, corners.mean(axis=1, keepdims=True)))


def _corners(mesh: Mesh) -> Floats:
    corners = mesh.vertices[mesh.faces]
    radii = np.linalg.norm(corners, axis=-1, keepdims=True)
    if not radii.min() > _ROUNDNESS * radii.max():
        raise InputError("the equirectangular and octahedral maps need a mesh on a sphere about the origin")
    return corners / radii


def _map(mesh: Mesh, uv: Floats) -> "SurfaceMap":
    from geometry.surface import Surface
    from geometry.surface_map import SurfaceMap

    return SurfaceMap(Surface.unchanged(mesh), uv[None], periodic=False)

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


def equirectangular_uv(directions: Floats) -> Floats:
    """Longitude from -180 degrees as u, and the angle from +z as v, of (..., 3) directions.

    >>> equirectangular_uv(np.array([0.0, 1, 0]))
    array([0.75, 0.5 ])
    """
    x, y, z = np.moveaxis(directions, -1, 0)
    return np.stack([np.arctan2(y, x) / (2 * np.pi) + 0.5, np.arctan2(np.hypot(x, y), z) / np.pi], axis=-1)


def equirectangular_directions(uv: Floats) -> Floats:
    """The inverse of `equirectangular_uv`."""
    longitude, polar = 2 * np.pi * (uv[..., 0] - 0.5), np.pi * uv[..., 1]
    return np.stack(
        [np.cos(longitude) * np.sin(polar), np.sin(longitude) * np.sin(polar), np.cos(polar)], axis=-1
    )


def octahedral_uv(directions: Floats, side: Floats | None = None) -> Floats:
    """Project on the octahedron and fold its lower half outwards: +z is the centre, -z the corners.

    On a cut, or just past it, a point is taken to the image of the quadrant that `side` lies in.

    >>> octahedral_uv(np.array([[0.0, 0, 1], [1, 0, 0]]))
    array([[0.5, 0.5],
           [1. , 0.5]])
    """
    points = directions / np.abs(directions).sum(axis=-1, keepdims=True)
    signs = np.where((directions if side is None else side)[..., :2] < 0, -1, 1)
    folded = signs * (1 - (signs * points[..., :2])[..., ::-1])
    return (np.where(points[..., 2:] < 0, folded, points[..., :2]) + 1) / 2


def octahedral_directions(uv: Floats) -> Floats:
    """The inverse of `octahedral_uv`."""
    flat = 2 * uv - 1
    z = 1 - np.abs(flat).sum(axis=-1, keepdims=True)
    points = np.concatenate(
        [np.where(z < 0, np.copysign(1 - np.abs(flat[..., ::-1]), flat), flat), z], axis=-1
    )
    return points / np.linalg.norm(points, axis=-1, keepdims=True)


def equirectangular(mesh: Mesh) -> "SurfaceMap":
    """The equirectangular map of a mesh on a sphere about the origin."""
    corners = _corners(mesh)
    uv, centre = equirectangular_uv(corners), equirectangular_uv(corners.mean(axis=1, keepdims=True))
    # A face on the cut stays in one piece, and a pole takes the longitude of each face at it.
    uv[..., 0] -= np.round(uv[..., 0] - centre[..., 0])
    pole = np.hypot(corners[..., 0], corners[..., 1]) < 1e-9
    uv[..., 0] = np.where(pole, centre[..., 0], uv[..., 0])
    return _map(mesh, uv)


def octahedral(mesh: Mesh) -> "SurfaceMap":
    """The octahedral unfolding of a mesh on a sphere about the origin."""
    corners = _corners(mesh)
    return _map(mesh, octahedral_uv(corners, corners.mean(axis=1, keepdims=True)))


def _corners(mesh: Mesh) -> Floats:
    corners = mesh.vertices[mesh.faces]
    radii = np.linalg.norm(corners, axis=-1, keepdims=True)
    if not radii.min() > 0.95 * radii.max():
        raise InputError("the equirectangular and octahedral maps need a mesh on a sphere about the origin")
    return corners / radii


def _map(mesh: Mesh, uv: Floats) -> "SurfaceMap":
    from geometry.surface import Surface
    from geometry.surface_map import SurfaceMap

    return SurfaceMap(Surface.unchanged(mesh), uv[None], periodic=False)

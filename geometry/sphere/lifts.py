"""From a grid's pixels back to directions, as sparse matrices whose rows sum to one."""

from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from geometry.arrays import Floats, Ints
from geometry.image import lift
from geometry.image.mixing import mixture
from geometry.sphere.rays import Rays
from geometry.sphere.sampling import equirectangular_stencil, octahedral_stencil
from hurwitz.errors import InputError, TooLarge

if TYPE_CHECKING:
    from geometry.sphere.grid import SphereGrid

WEIGHTINGS = (*lift.WEIGHTINGS, "pooled")

POOLED_SIZES = range(8, 2049)
"""Fewer pixels may not surround the centre, and more take gigabytes to triangulate."""

_STENCILS = {"equirectangular": equirectangular_stencil, "octahedral": octahedral_stencil}


def direction_lift(grid: "SphereGrid", units: Floats, size: int, weighting: str) -> csr_array:
    """(p, size * size): from an image of the grid's square, at any size, to (p, 3) unit vectors."""
    if weighting not in WEIGHTINGS:
        raise InputError(f"unknown weighting {weighting!r}: choose sharp, area or pooled")
    if weighting == "pooled":
        pixels, triangles = _pooled_pixels(grid, size)
        faces, shares = _locate(units, pixels, triangles)
        return mixture(triangles[faces], shares, size * size)
    if grid.toric is None:
        return mixture(*_STENCILS[grid.projection](units, size, size), size * size)
    faces, shares = _locate(units, grid.toric.mesh.vertices, grid.toric.mesh.faces)
    return lift.point_lift(grid.toric, faces, shares, size, weighting)


def unit_vectors(directions: ArrayLike) -> Floats:
    """(p, 3) from (..., 3) vectors of any length."""
    if isinstance(directions, str):
        raise InputError(f"a sphere has no {directions}: lift on directions, such as panorama_directions(H)")
    vectors = np.asarray(directions, float)
    if vectors.shape[-1:] != (3,):
        raise InputError(f"directions have shape (..., 3), not {vectors.shape}")
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    if not (np.isfinite(lengths) & (lengths > 0)).all():
        raise InputError("a direction must be finite and not zero")
    return (vectors / lengths).reshape(-1, 3)


@lru_cache(1)
def _pooled_pixels(grid: "SphereGrid", size: int) -> tuple[Floats, Ints]:
    """The directions of all copies' pixels, and their Delaunay triangles: on a sphere, the convex hull."""
    from scipy.spatial import ConvexHull

    if size not in POOLED_SIZES:
        error = TooLarge if size > POOLED_SIZES[-1] else InputError
        raise error(f"pooling takes {POOLED_SIZES[0]} to {POOLED_SIZES[-1]} pixels a side, not {size}")
    directions = grid.resized(size).rays.directions
    return directions, ConvexHull(directions).simplices


def _locate(units: Floats, vertices: Floats, triangles: Ints) -> tuple[Ints, Floats]:
    """The triangle (p,) of a convex mesh that each direction points at, and its shares (p, 3) there.

    The share of corner a, opposite b and c, is proportional to det(direction, b, c).
    """
    faces, _ = Rays(units).first_hits(vertices, triangles)
    corners = vertices[triangles[faces]]
    volumes = np.einsum("pk,pck->pc", units, np.cross(corners[:, [1, 2, 0]], corners[:, [2, 0, 1]]))
    # A direction on an edge may be outside its triangle by a rounding error.
    shares = np.abs(volumes)
    return faces, shares / shares.sum(axis=1, keepdims=True)

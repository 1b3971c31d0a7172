"""Where points of the input lie on its repaired surface."""

import numpy as np
from numpy.typing import ArrayLike

from geometry.arrays import Floats, Ints
from geometry.mesh import Mesh
from geometry.repair.nearest import nearest_in_faces, nearest_points
from geometry.surface import Surface
from hurwitz.errors import InputError

IN_FACE = 1e-6
"""A point within this share of the root of a face's area lies in it, as far as float32 can tell."""


def locate(surface: Surface, points: ArrayLike, faces: ArrayLike | None = None) -> tuple[Ints, Floats]:
    """The face (p,) of the surface nearest to each point (p, 3), and the point's barycentric place (p, 3).

    Added faces are never chosen. With each point's input triangle in `faces`, it stays on that one's piece.
    """
    points = np.asarray(points, float)
    if points.shape[1:] != (3,) or not np.isfinite(points).all():
        raise InputError(f"points are rows of three finite numbers; these have shape {points.shape}")
    mesh = surface.mesh
    real = np.flatnonzero(~surface.added)
    shown = Mesh(mesh.vertices, mesh.faces[real])
    if faces is None:
        nearest, shares = nearest_points(shown, points)
        return real[nearest], shares

    # Most input triangles are still one face. Only for the others is a search needed.
    found = surface.face_of[_checked_faces(faces, len(points), surface.count("faces"))]
    gaps, shares = nearest_in_faces(mesh.vertices[mesh.faces[found]], points)
    away = gaps > IN_FACE * np.sqrt(mesh.areas[found])
    pieces = (surface.face_piece[real], surface.face_piece[found[away]])
    nearest, shares[away] = nearest_points(shown, points[away], pieces)
    found[away] = real[nearest]
    return found, shares


def _checked_faces(faces: ArrayLike, points: int, count: int) -> Ints:
    faces = np.asarray(faces)
    if faces.shape != (points,) or faces.dtype.kind not in "iu" or ((faces < 0) | (faces >= count)).any():
        raise InputError(
            f"faces must name a triangle, from 0 to {count - 1}, for each of the {points} points"
        )
    return faces

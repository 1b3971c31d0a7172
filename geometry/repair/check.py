"""Whether a mesh needs repair at all."""

import numpy as np

from geometry.arrays import Bools, Ints, sums
from geometry.mesh import Mesh
from geometry.repair.graphs import face_components, leaders
from geometry.repair.slivers import degenerate

FLAT_VOLUME = 1e-9
"""A piece of unit area that encloses less than this is flat, and has no inside."""


def is_sphere(mesh: Mesh) -> bool:
    """Whether the mesh is a closed outward genus-0 manifold, with no spare vertex or degenerate face.

    On one closed piece, handles and pinched vertices both lower the Euler characteristic, so the
    value 2 rules out both.
    """
    return bool(
        len(mesh.faces) == 2 * len(mesh.vertices) - 4 >= 4
        and mesh.twins.min() >= 0
        and np.bincount(mesh.tails, minlength=len(mesh.vertices)).all()
        and not face_components(mesh.twins).any()
        and not degenerate(mesh).any()
        and not inside_out(mesh, np.zeros(len(mesh.faces), int)).any()
    )


def inside_out(mesh: Mesh, piece: Ints) -> Bools:
    """Whether each closed piece encloses a negative volume; `piece` (m,) is that of each face.

    The volume is the sum over faces of (corner - origin) . area vector / 3, for any origin.
    """
    corners = mesh.vertices.take(mesh.faces[:, 0], axis=0)
    origins = corners.take(leaders(piece), axis=0)
    volumes = sums(piece, np.einsum("ij,ij->i", corners - origins, mesh.area_vectors)) / 3
    return volumes < -FLAT_VOLUME * sums(piece, mesh.areas) ** 1.5

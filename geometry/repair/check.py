"""Whether a mesh needs repair at all."""

import numpy as np

from geometry.mesh import Mesh
from geometry.repair.graphs import face_components
from geometry.repair.slivers import degenerate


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
        and not is_inside_out(mesh)
    )


def is_inside_out(mesh: Mesh) -> bool:
    """Whether a closed surface encloses a negative volume, by more than rounding."""
    corners = mesh.vertices.take(mesh.faces[:, 0], axis=0)
    volume = np.einsum("ij,ij->", corners - corners[0], mesh.area_vectors) / 3
    return bool(volume < -1e-9 * mesh.areas.sum() ** 1.5)

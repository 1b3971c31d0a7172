"""Draw the borders between labels into the creases of a mesh, which an image is too coarse to show.

The probabilities p of the faces become the q that minimise

    sum over faces of |q_f - p_f|^2  +  strength * sum over edges of w_fg |q_f - q_g|^2,

where w is the edge's length over the mean length, times exp(-its concave angle / `_CREASE`). So a label
spreads freely over flat and convex places, and stops at a concave crease.
"""

import numpy as np
from scipy.sparse import csr_array, diags_array
from scipy.sparse.linalg import splu

from geometry.arrays import Floats
from geometry.mesh import Mesh
from geometry.repair.nearest import TINY

STRENGTHS = (1.5, 6.0, 24.0)
"""Those that a run tries on its validation meshes. A label spreads over about the root of so many faces."""

_CREASE = 0.3
"""In radians."""


def tidied(mesh: Mesh, probabilities: Floats, strength: float) -> Floats:
    """(m, classes) the faces' probabilities, evened out between creases. Rows still sum to one.

    >>> from geometry.shapes import sphere
    >>> speck = np.eye(2)[(np.arange(80) == 7).astype(int)]
    >>> tidied(sphere(1), speck, 1.5).argmax(axis=1).any().item()
    False
    """
    if not strength:
        return probabilities
    weights = strength * _affinities(_welded(mesh))
    system = (diags_array(1 + weights.sum(axis=1)) - weights).tocsc()
    factor = splu(system, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
    return factor.solve(probabilities.astype(float)).astype(probabilities.dtype)


def _welded(mesh: Mesh) -> Mesh:
    """The same faces, sharing the vertices that an STL file or a texture's seam keeps apart."""
    if (mesh.twins >= 0).all():
        return mesh
    vertices, numbers = np.unique(mesh.vertices, axis=0, return_inverse=True)
    return Mesh(vertices, numbers.reshape(-1)[mesh.faces])


def _affinities(mesh: Mesh) -> csr_array:
    """(m, m) the w between faces that share an edge."""
    edges = np.flatnonzero(mesh.twins > np.arange(len(mesh.twins)))
    left = edges // 3
    right = mesh.twins[edges] // 3
    normals = mesh.area_vectors / (np.linalg.norm(mesh.area_vectors, axis=1, keepdims=True) + TINY)
    lengths = mesh.lengths[edges]
    along = (mesh.vertices[mesh.heads[edges]] - mesh.vertices[mesh.tails[edges]]) / (lengths[:, None] + TINY)
    sines = np.einsum("ij,ij->i", np.cross(normals[left], normals[right]), along)
    bulges = np.arctan2(sines, np.einsum("ij,ij->i", normals[left], normals[right]))
    if np.vdot(mesh.centres - mesh.centres.mean(axis=0), mesh.area_vectors) < 0:  # It is wound inside out.
        bulges = -bulges
    weights = lengths / mesh.lengths.mean() * np.exp(np.minimum(bulges, 0) / _CREASE)
    one_way = csr_array((weights, (left.astype(np.int32), right.astype(np.int32))), (len(mesh.faces),) * 2)
    return one_way + one_way.T

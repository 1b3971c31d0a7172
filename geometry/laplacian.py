"""Cotangent weights (Pinkall and Polthier, 1993), and the eigenbasis that they give."""

import numpy as np
import scipy  # Its subpackages load on first use, and lifting needs no eigensolver.
from scipy.sparse import csr_array, diags_array

from geometry.arrays import Floats
from geometry.mesh import Mesh


def half_cotangents(mesh: Mesh) -> Floats:
    """(m, 3) half the cotangent of the angle that faces each half-edge."""
    squares = mesh.lengths.reshape(-1, 3) ** 2
    return ((squares @ np.ones(3))[:, None] - 2 * squares) / (8 * mesh.areas[:, None])


def cotangent_matrix(mesh: Mesh) -> tuple[csr_array, Floats]:
    """The (n, n) positive semidefinite stiffness matrix, and the (n,) area about each vertex."""
    count = len(mesh.vertices)
    weights = csr_array((half_cotangents(mesh).ravel(), (mesh.tails, mesh.heads)), shape=(count, count))
    weights += weights.T
    return csr_array(diags_array(weights.sum(axis=1)) - weights), mesh.vertex_areas


def eigenbasis(stiffness: csr_array, areas: Floats, count: int) -> tuple[Floats, Floats]:
    """The lowest eigenvalues (count,) and their functions (n, count), for a mesh of about unit area."""
    start = np.random.default_rng(0).random(len(areas))
    mass = diags_array(areas).tocsc()
    return scipy.sparse.linalg.eigsh(stiffness, count, mass, sigma=-1, v0=start, tol=1e-6)

"""How far a match is from the truth: distances along a mesh's edges, at unit area."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from geometry.arrays import Bools, Floats, Ints
from geometry.mesh import Mesh

FAR = 0.2
SWAPPED = 0.1
"""A pair is swapped if more than this share of its points are `FAR` from the truth."""

_DISTANCES_AT_ONCE = 10_000_000


def edge_graph(mesh: Mesh) -> csr_array:
    """(n, n) the length of each edge at unit area, in one direction or both."""
    _, first = np.unique(mesh.edge_keys(mesh.tails, mesh.heads), return_index=True)
    ends = (mesh.tails[first].astype(np.int32), mesh.heads[first].astype(np.int32))
    lengths = mesh.lengths[first] / np.sqrt(mesh.areas.sum())
    return csr_array((lengths, ends), (len(mesh.vertices), len(mesh.vertices)))


def distances_from(mesh: Mesh, vertices: Ints) -> Floats:
    """(k, n) float32 distances along the edges. Between pieces, which no path joins, they are straight.

    >>> from geometry.shapes import sphere
    >>> distances_from(sphere(1), np.array([3]))[0].argmin().item()
    3
    """
    distances = dijkstra(edge_graph(mesh), directed=False, indices=vertices).astype(np.float32)
    rows, columns = np.nonzero(np.isinf(distances))
    gaps = mesh.vertices[vertices[rows]] - mesh.vertices[columns]
    distances[rows, columns] = np.linalg.norm(gaps, axis=1) / np.sqrt(mesh.areas.sum())
    return distances


def errors_on(mesh: Mesh, truth: Ints, found: Ints) -> Floats:
    """(..., p) the distance from each true vertex (p,) to those that were `found` (..., p) for it."""
    errors = np.empty(found.shape, np.float32)
    step = max(_DISTANCES_AT_ONCE // len(mesh.vertices), 1)
    for start in range(0, len(truth), step):
        block = slice(start, start + step)
        distances = distances_from(mesh, truth[block])
        errors[..., block] = distances[np.arange(len(distances)), found[..., block]]
    return errors


def is_swapped(errors: Floats) -> Bools:
    """For errors (..., points), whether so many are far that whole limbs or sides must be exchanged."""
    return (errors > FAR).mean(axis=-1) > SWAPPED

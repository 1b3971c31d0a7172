"""The loops of the features that NumPy cannot express: paths along edges, and balls inside a surface."""

import heapq

import numpy as np
from numba import njit
from scipy.sparse import csr_array

from geometry.arrays import Floats, Ints


def farthest_distances(graph: csr_array, first: int, count: int) -> tuple[Floats, Ints]:
    """Distances from landmarks: the vertex `first`, and then each time the farthest from those so far.

    Returns:
        The distances (count, n), and for each landmark the vertices (count, n) from nearest to farthest.
    """
    size = graph.shape[0]
    distances = np.empty((min(count, size), size), np.float32)
    order = np.zeros(distances.shape, np.int32)
    _farthest(*_arrays(graph), first, distances, order)
    return distances, order


def swept_distances(graph: csr_array, order: Ints) -> Floats:
    """The same landmarks' distances (count, n) once the edges have changed their lengths a little.

    Each vertex, in its old `order`, takes its best way through a neighbour that came before it. That
    needs no heap, and is exact wherever the order still holds.
    """
    distances = np.full(order.shape, np.inf, np.float32)
    _sweep(*_arrays(graph), order, distances)
    return distances


def inner_curvatures(points: Floats, normals: Floats, wall: Ints, facing: float) -> Floats:
    """(n,) one over the radius of the largest ball that touches each point from inside.

    The ball at p with the outward normal u that passes through q has 1 / r = 2 (p - q).u / |p - q|^2.
    Only those `wall` vertices stop it whose normal's cosine with u is below `facing`.
    """
    return _inner_curvatures(np.hstack([points, normals]).T.copy(), wall, facing)


def _arrays(graph: csr_array) -> tuple[Ints, Ints, Floats]:
    return graph.indptr.astype(np.int32), graph.indices.astype(np.int32), graph.data.astype(float)


@njit(cache=True)
def _farthest(starts: Ints, heads: Ints, lengths: Floats, first: int, distances: Floats, order: Ints) -> None:
    """Dijkstra's algorithm from each landmark."""
    gaps = np.full(distances.shape[1], np.inf, np.float32)
    reach = np.empty(distances.shape[1])
    for row in range(len(distances)):
        landmark = int(gaps.argmax() if row else first)
        reach[:] = np.inf
        reach[landmark] = 0
        heap = [(0.0, landmark)]
        settled = 0
        while heap:
            distance, vertex = heapq.heappop(heap)
            if distance > reach[vertex]:
                continue
            order[row, settled] = vertex
            settled += 1
            for edge in range(starts[vertex], starts[vertex + 1]):
                through = distance + lengths[edge]
                if through < reach[heads[edge]]:
                    reach[heads[edge]] = through
                    heapq.heappush(heap, (through, int(np.int64(heads[edge]))))
        for vertex in range(len(reach)):
            distances[row, vertex] = reach[vertex]
            gaps[vertex] = min(gaps[vertex], distances[row, vertex])


@njit(cache=True)
def _sweep(starts: Ints, heads: Ints, lengths: Floats, order: Ints, distances: Floats) -> None:
    for row in range(len(order)):
        distances[row, order[row, 0]] = 0
        for vertex in order[row, 1:]:
            best = np.inf
            for edge in range(starts[vertex], starts[vertex + 1]):
                best = min(best, distances[row, heads[edge]] + lengths[edge])
            distances[row, vertex] = best


@njit(cache=True, fastmath=True, error_model="numpy")
def _inner_curvatures(columns: Floats, wall: Ints, facing: float) -> Floats:
    """`columns` (6, n) holds points over normals. The inner loop runs along them, in vector registers."""
    largest = np.zeros(columns.shape[1])
    for other in wall:
        qx, qy, qz, vx, vy, vz = columns[:, other]
        for vertex in range(columns.shape[1]):
            dx = columns[0, vertex] - qx
            dy = columns[1, vertex] - qy
            dz = columns[2, vertex] - qz
            depth = dx * columns[3, vertex] + dy * columns[4, vertex] + dz * columns[5, vertex]
            cosine = vx * columns[3, vertex] + vy * columns[4, vertex] + vz * columns[5, vertex]
            curvature = 2 * depth / (dx * dx + dy * dy + dz * dz + 1e-12)
            largest[vertex] = max(largest[vertex], curvature if cosine < facing else 0.0)
    return largest

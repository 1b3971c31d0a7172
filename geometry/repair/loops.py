"""Short loops round handles.

Each edge gets a random 64-bit signature such that the XOR round a loop is zero when the loop
separates the surface, and almost surely not otherwise. Dijkstra's search from a vertex then finds
the shortest non-separating loop through it: its front meets itself with two different signatures.
"""

import heapq

import numba
import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order

from geometry.arrays import Floats, Ints
from geometry.mesh import Mesh

SPACING = 0.2
"""No search starts within this share of another's radius, so a loop is at most 25% longer than the best."""


def short_loops(mesh: Mesh) -> list[Ints]:
    """Simple non-separating loops of half-edges on a closed connected surface. They may cross."""
    order = np.argsort(mesh.tails, kind="stable")
    starts = np.append(0, np.cumsum(np.bincount(mesh.tails, minlength=len(mesh.vertices))))
    marks = _signatures(mesh, order, starts)
    # Every loop that does not separate has a marked edge.
    sources = np.unique(mesh.tails[marks != 0])
    return _search(starts, order, mesh.tails, mesh.heads, mesh.twins, mesh.lengths, marks, sources)


def _signatures(mesh: Mesh, order: Ints, starts: Ints) -> Ints:
    """Zero on a spanning tree, random on the 2g edges outside it and its cotree, and closed on faces."""
    graph = csr_array((np.ones(len(order)), mesh.heads[order], starts), shape=(len(mesh.vertices),) * 2)
    parent = breadth_first_order(graph, mesh.tails[0])[1]
    in_tree = (parent[mesh.heads] == mesh.tails) | (parent[mesh.tails] == mesh.heads)
    own = np.arange(len(order)) // 3
    across = np.where(in_tree, own, mesh.twins // 3)
    dual = csr_array((np.ones(len(own)), across, np.arange(0, len(own) + 1, 3)), shape=(len(mesh.faces),) * 2)
    faces, parent = breadth_first_order(dual, 0)
    upward = parent[own] == across
    spare = np.flatnonzero(~in_tree & ~upward & ~upward[mesh.twins] & (mesh.tails < mesh.heads))
    marks = np.zeros(len(own), np.int64)
    marks[spare] = marks[mesh.twins[spare]] = np.random.default_rng(0).integers(1, 2**63, len(spare))
    _close(marks, (3 * faces + upward.reshape(-1, 3).argmax(axis=1)[faces])[:0:-1].copy(), mesh.twins)
    return marks


@numba.njit(cache=True)
def _close(marks: Ints, leaves_first: Ints, twins: Ints) -> None:
    for edge in leaves_first:
        first = edge - edge % 3
        marks[edge] = marks[twins[edge]] = marks[first] ^ marks[first + 1] ^ marks[first + 2]


@numba.njit(cache=True)
def _search(
    starts: Ints,
    order: Ints,
    tails: Ints,
    heads: Ints,
    twins: Ints,
    lengths: Floats,
    marks: Ints,
    sources: Ints,
) -> list[Ints]:
    count = len(starts) - 1
    distance, signature, arrival = np.zeros(count), np.zeros(count, np.int64), np.zeros(count, np.int64)
    reached, settled = np.zeros(count, np.int64), np.zeros(count, np.int64)  # Stamps of the last search.
    covered, trail = np.zeros(count, np.bool_), np.zeros(count + 1, np.int64)
    loops: list[Ints] = []
    for source in sources:
        if covered[source]:
            continue
        stamp, best, bridge, visited = source + 1, np.inf, -1, 0
        distance[source], signature[source], reached[source] = 0.0, 0, stamp
        heap = [(0.0, source)]
        while len(heap) and (bridge < 0 or 2 * heap[0][0] < best):
            here, vertex = heapq.heappop(heap)
            if settled[vertex] == stamp:
                continue
            settled[vertex], trail[visited] = stamp, vertex
            visited += 1
            for slot in range(starts[vertex], starts[vertex + 1]):
                edge = order[slot]
                other, there, mark = heads[edge], here + lengths[edge], signature[vertex] ^ marks[edge]
                if settled[other] == stamp:
                    if mark != signature[other] and there + distance[other] < best:
                        best, bridge = there + distance[other], edge
                elif reached[other] != stamp or there < distance[other]:
                    reached[other], distance[other], signature[other], arrival[other] = (
                        stamp,
                        there,
                        mark,
                        edge,
                    )
                    heapq.heappush(heap, (there, other))
        for rank in range(visited):
            vertex = trail[rank]
            covered[vertex] |= 2 * distance[vertex] <= SPACING * best
            settled[vertex] = -rank  # From here on, a parent has a higher value than its children.
        # Walk back from both ends of the bridge until the two paths join.
        left, right, size = tails[bridge], heads[bridge], 1
        trail[0] = bridge
        while left != right:
            if settled[left] < settled[right]:
                trail[size], left = arrival[left], tails[arrival[left]]
            else:
                trail[size], right = twins[arrival[right]], tails[arrival[right]]
            size += 1
        loops.append(trail[:size].copy())
    return loops

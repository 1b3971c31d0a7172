"""Short loops round handles.

Each edge gets a random 64-bit signature such that the XOR round a loop is zero when the loop
separates the surface, and almost surely not otherwise. Dijkstra's search from a vertex then finds
the shortest non-separating loop through it: its front meets itself with two different signatures.
"""

import heapq

import numba
import numpy as np

from geometry.arrays import Floats, Ints
from geometry.mesh import Mesh
from geometry.repair.graphs import breadth_first_forest, face_components

SPACING = 0.2
"""No search starts within this share of another's radius, so a loop is at most 25% longer than the best."""


def short_loops(mesh: Mesh) -> list[Ints]:
    """Simple non-separating loops of half-edges on closed surfaces. They may cross."""
    leaving = np.argsort(mesh.tails, kind="stable")
    starts = np.append(0, np.cumsum(np.bincount(mesh.tails, minlength=len(mesh.vertices))))
    marks = _signatures(mesh)
    # Every loop that does not separate has a marked edge.
    sources = np.unique(mesh.tails[marks != 0])
    return _search(starts, leaving, mesh.tails, mesh.heads, mesh.twins, mesh.lengths, marks, sources)


def _signatures(mesh: Mesh) -> Ints:
    """Zero on a spanning tree, random on the 2g edges outside it and its cotree, and closed on faces."""
    roots = np.unique(face_components(mesh.twins), return_index=True)[1]
    parent = breadth_first_forest(len(mesh.vertices), mesh.tails, mesh.heads, mesh.faces[roots, 0])[1]
    in_tree = (parent[mesh.heads] == mesh.tails) | (parent[mesh.tails] == mesh.heads)

    own = np.arange(len(mesh.tails)) // 3
    across = mesh.twins // 3
    faces, parent = breadth_first_forest(len(mesh.faces), own[~in_tree], across[~in_tree], roots)
    upward = (parent[own] == across) & ~in_tree

    spare = np.flatnonzero(~in_tree & ~upward & ~upward[mesh.twins] & (mesh.tails < mesh.heads))
    marks = np.zeros(len(own), np.int64)
    marks[spare] = marks[mesh.twins[spare]] = np.random.default_rng(0).integers(1, 2**63, len(spare))
    to_parents = 3 * faces + upward.reshape(-1, 3).argmax(axis=1)[faces]
    _close(marks, to_parents[::-1].copy(), mesh.twins)
    return marks


@numba.njit(cache=True)
def _close(marks: Ints, leaves_first: Ints, twins: Ints) -> None:
    """Mark each edge of the cotree so that the XOR round its face is zero."""
    for edge in leaves_first:
        first = edge - edge % 3
        marks[edge] = marks[twins[edge]] = marks[first] ^ marks[first + 1] ^ marks[first + 2]


@numba.njit(cache=True)
def _search(
    starts: Ints,
    leaving: Ints,
    tails: Ints,
    heads: Ints,
    twins: Ints,
    lengths: Floats,
    marks: Ints,
    sources: Ints,
) -> list[Ints]:
    """A loop near each source. The half-edges that leave vertex v are leaving[starts[v]:starts[v + 1]]."""
    count = len(starts) - 1
    distance = np.zeros(count)
    signature = np.zeros(count, np.int64)
    arrival = np.zeros(count, np.int64)  # The last half-edge of the shortest path to each vertex.
    # A search stamps the vertices with its own number, so that nothing needs clearing between searches.
    reached = np.zeros(count, np.int64)
    settled = np.zeros(count, np.int64)
    rank = np.zeros(count, np.int64)  # The order in which they were settled.
    covered = np.zeros(count, np.bool_)
    trail = np.zeros(count + 1, np.int64)
    loops: list[Ints] = []
    for source in sources:
        if covered[source]:
            continue
        stamp = source + 1
        shortest = np.inf
        bridge = -1  # The half-edge that closes the shortest loop so far.
        visited = 0
        distance[source] = 0.0
        signature[source] = 0
        reached[source] = stamp
        heap = [(0.0, source)]
        while len(heap) and 2 * heap[0][0] < shortest:
            here, vertex = heapq.heappop(heap)
            if settled[vertex] == stamp:
                continue
            settled[vertex] = stamp
            rank[vertex] = visited
            trail[visited] = vertex
            visited += 1
            for edge in leaving[starts[vertex] : starts[vertex + 1]]:
                other = heads[edge]
                there = here + lengths[edge]
                mark = signature[vertex] ^ marks[edge]
                if settled[other] == stamp:
                    if mark != signature[other] and there + distance[other] < shortest:
                        shortest = there + distance[other]
                        bridge = edge
                elif reached[other] != stamp or there < distance[other]:
                    reached[other] = stamp
                    distance[other] = there
                    signature[other] = mark
                    arrival[other] = edge
                    heapq.heappush(heap, (there, other))
        for vertex in trail[:visited]:
            covered[vertex] |= 2 * distance[vertex] <= SPACING * shortest
        loops.append(_loop_through(bridge, tails, heads, twins, arrival, rank, trail))
    return loops


@numba.njit(cache=True)
def _loop_through(
    bridge: int, tails: Ints, heads: Ints, twins: Ints, arrival: Ints, rank: Ints, scratch: Ints
) -> Ints:
    """Walk back from both ends of the bridge, the later settled first, until the two paths join."""
    left = tails[bridge]
    right = heads[bridge]
    scratch[0] = bridge
    size = 1
    while left != right:
        if rank[left] > rank[right]:
            scratch[size] = arrival[left]
            left = tails[arrival[left]]
        else:
            scratch[size] = twins[arrival[right]]
            right = tails[arrival[right]]
        size += 1
    return scratch[:size].copy()

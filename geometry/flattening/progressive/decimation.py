"""Which edges to collapse, and in what order.

The cost of moving vertex a onto its neighbour b is an area:

    cost = (|a - b|^2 (1 + TIP_WEIGHT sharpness^2) + AREA_WEIGHT |change in area|) / (SLIVER_GRACE + shape).

The sharpness of a is 0 in the middle of a flat patch and 1 on the point of a spike. The shape is that of
the worst new triangle, 1 if it is equilateral and 0 if it is flat. So a thin limb keeps its tip and its
girth, and stays in the mesh for as long as it is longer than the edges about it. Only the input's own
faces count towards area and shape.
"""

import numpy as np
from numba import njit

from geometry.arrays import Bools, Floats, Ints
from geometry.flattening.kernels import helper
from geometry.flattening.progressive.half_edges import (
    HalfEdges,
    collapse,
    following,
    heron,
    preceding,
    squared_distance,
)

TIP_WEIGHT = 8.0
AREA_WEIGHT = 10.0
SLIVER_GRACE = 0.3
"""A flat triangle only makes a collapse about four times dearer, for some meshes have nothing else."""

ADDED_DISCOUNT = 0.01
"""A vertex that only added faces meet shows nothing, so it goes early."""

MOST_VALENCE = 16
"""Pricing a vertex takes the square of its valence, so a hub waits until its neighbours have gone."""

MOST_HEAD_VALENCE = 48
"""Checking a collapse takes the valence of its head, so only a vertex of valence 3 moves onto a hub."""

LIMIT_GROWTH = 1.5
SLOW_PASS = 0.05
"""The limit on the cost grows after a pass that removes less than this share of the vertices."""

LAST_LIMIT = 1e30
"""Past any cost: what is left cannot be collapsed at all."""

MOST_PASSES = 5000


@njit(cache=True, error_model="numpy")
def decimate(
    mesh: HalfEdges, movable: Ints, branching: Bools, target: int, limit: float
) -> tuple[Ints, Ints, Floats]:
    """Collapse edges, in passes under a growing `limit` on their cost, until `target` vertices are left.

    Only the `movable` vertices go, and that list is used up. No two that are `branching` (n,) become
    adjacent. Returns, for each collapse, its half-edge, what `collapse` returned, and the limit at the time.
    """
    count = len(mesh.leaving)
    edges = np.zeros(count, np.int64)
    on_left = np.zeros(count, np.int64)
    limits = np.zeros(count, np.float64)
    known_cost = np.zeros(count, np.float64)
    disturbed_in = np.zeros(count, np.int64)
    neighbour_of = np.zeros(count, np.int64) - 1
    spokes = np.zeros(MOST_VALENCE, np.int64)
    ring = np.zeros(MOST_VALENCE + 1, np.int64)
    done = 0
    for number in range(1, MOST_PASSES):
        done_before = done
        kept = 0
        for vertex in movable:
            if mesh.leaving[vertex] < 0:
                continue
            movable[kept] = vertex
            kept += 1
            # A vertex beside a collapse waits for the next pass, so that no region runs ahead.
            waits = disturbed_in[vertex] == number or mesh.valence[vertex] > MOST_VALENCE
            if waits or known_cost[vertex] > limit or count - done <= target:
                continue
            edge, cost = _cheapest(mesh, vertex, branching, spokes, ring, neighbour_of)
            known_cost[vertex] = cost if edge >= 0 else 2 * limit
            if cost > limit:
                continue
            for neighbour in ring[: mesh.valence[vertex]]:
                known_cost[neighbour] = 0
                disturbed_in[neighbour] = number
            edges[done] = edge
            on_left[done] = collapse(mesh, edge)
            limits[done] = limit
            done += 1
        movable = movable[:kept]
        if count - done <= target or limit > LAST_LIMIT:
            break
        if done - done_before < SLOW_PASS * (count - done):
            limit *= LIMIT_GROWTH
    return edges[:done], on_left[:done], limits[:done]


@helper
def _cheapest(
    mesh: HalfEdges, vertex: int, branching: Bools, spokes: Ints, ring: Ints, neighbour_of: Ints
) -> tuple[int, float]:
    """The vertex's cheapest lawful half-edge and its cost, or -1 and infinity.

    Fills `spokes` with its half-edges, and `ring` with their heads, the first of them again at the end.
    """
    valence = mesh.valence[vertex]
    cut_edges = 0
    branch_points = 0
    edge = mesh.leaving[vertex]
    for i in range(valence):
        spokes[i] = edge
        ring[i] = mesh.tails[following(edge)]
        neighbour_of[ring[i]] = vertex
        cut_edges += _parts_slots(mesh, edge)
        branch_points += branching[ring[i]]
        edge = mesh.twins[preceding(edge)]
    ring[valence] = ring[0]
    area, _ = _fan(mesh, vertex, valence, spokes, ring)
    weight = 1 + TIP_WEIGHT * _sharpness(mesh.positions, vertex, valence, ring) ** 2
    if area == 0:
        weight *= ADDED_DISCOUNT

    best = -1
    least = np.inf
    for i in range(valence):
        head = ring[i]
        keeps_cut = cut_edges == 0 or (cut_edges == 2 and _parts_slots(mesh, spokes[i]))
        if not keeps_cut or (branching[head] and branch_points > 1):
            continue
        distance = weight * squared_distance(mesh.positions, vertex, head)
        if distance >= least * (SLIVER_GRACE + 1):
            continue
        new_area, shape = _fan(mesh, head, valence, spokes, ring)
        cost = (distance + AREA_WEIGHT * abs(new_area - area)) / (SLIVER_GRACE + shape)
        if cost < least and _keeps_manifold(mesh, vertex, head, neighbour_of):
            best = spokes[i]
            least = cost
    for i in range(valence):
        neighbour_of[ring[i]] = -1
    return best, least


@helper
def _parts_slots(mesh: HalfEdges, edge: int) -> bool:
    """Whether the half-edge's tail has different slots on its two sides, as it does along the cut."""
    return mesh.slots[edge] != mesh.slots[following(mesh.twins[edge])]


@helper
def _fan(mesh: HalfEdges, apex: int, valence: int, spokes: Ints, ring: Ints) -> tuple[float, float]:
    """The area and the worst shape of the input's faces within the ring, if they all meet at `apex`."""
    total = 0.0
    worst = 1.0
    for i in range(valence):
        if ring[i] == apex or ring[i + 1] == apex or mesh.added[spokes[i] // 3]:
            continue
        first = squared_distance(mesh.positions, apex, ring[i])
        second = squared_distance(mesh.positions, apex, ring[i + 1])
        third = squared_distance(mesh.positions, ring[i], ring[i + 1])
        area = heron(first, second, third)
        total += area
        worst = min(worst, 4 * np.sqrt(3) * area / (first + second + third) if area > 0 else 0.0)
    return total, worst


@helper
def _sharpness(positions: Floats, vertex: int, valence: int, ring: Ints) -> float:
    """The square of: the length of the sum of a vertex's edges, over the sum of their lengths."""
    lengths = 0.0
    for i in range(valence):
        lengths += np.sqrt(squared_distance(positions, vertex, ring[i]))
    resultant = 0.0
    for axis in range(3):
        component = 0.0
        for i in range(valence):
            component += positions[ring[i], axis] - positions[vertex, axis]
        resultant += component**2
    return resultant / lengths**2 if resultant > 0 else 0.0


@helper
def _keeps_manifold(mesh: HalfEdges, tail: int, head: int, neighbour_of: Ints) -> bool:
    """The link condition: the ends of the edge have no common neighbour but the two that face it."""
    if mesh.valence[tail] == 3:
        return mesh.valence[head] > 3
    if mesh.valence[head] > MOST_HEAD_VALENCE:
        return False
    common = 0
    spoke = mesh.leaving[head]
    for _ in range(mesh.valence[head]):
        common += neighbour_of[mesh.tails[following(spoke)]] == tail
        spoke = mesh.twins[preceding(spoke)]
    return common == 2

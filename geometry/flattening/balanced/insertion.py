"""How a split vertex joins the map without folding it (after Praun and Hoppe, 2003).

The new vertex starts on the vertex that it was collapsed onto. There its two new faces are flat and all
its others are open, so a short enough step that opens those two leaves the map a bijection.
"""

import numpy as np

from geometry.arrays import Ints
from geometry.flattening.balanced.descent import relax
from geometry.flattening.balanced.embedding import Embedding, cross, dot, move, shorten_steps
from geometry.flattening.balanced.energy import Detail
from geometry.flattening.kernels import helper, kernel
from geometry.flattening.progressive.half_edges import (
    HalfEdges,
    following,
    preceding,
    split,
    squared_distance,
)

LEAST_OPENING = 0.2
"""A step must open each new face by this share of what the step that opens them equally would."""

SHORTEST_STEP = 0.01
"""In lengths of the new faces' shorter side."""

SETTLED = 100.0
"""A new vertex is relaxed until it gains less than this for each unit of area,"""

MOST_RELAXATIONS = 10
"""or this many times."""


@kernel
def insert(mesh: HalfEdges, embedding: Embedding, edges: Ints, on_left: Ints, detail: Detail) -> None:
    """Make these splits in order, and give each new vertex its place."""
    points, importance, _, work, _ = embedding
    for i in range(len(edges)):
        edge = edges[i]
        twin = mesh.twins[edge]
        vertex = mesh.tails[edge]
        split(mesh, edge, on_left[i])
        for new, old in ((edge, following(edge)), (following(twin), twin)):
            for sheet in range(len(work)):
                points[mesh.slots[new], sheet] = points[mesh.slots[old], sheet]
                importance[mesh.slots[new], sheet] = importance[mesh.slots[old], sheet]
        _aim_at_neighbours(mesh, embedding, vertex, detail)
        _aim_between_new_faces(mesh, embedding, edge)
        shorten_steps(mesh, embedding, vertex)
        move(mesh, embedding, vertex)
        for _ in range(MOST_RELAXATIONS):
            gain, area = relax(mesh, embedding, vertex, detail)
            if gain < SETTLED * area:
                break


@helper
def _aim_at_neighbours(mesh: HalfEdges, embedding: Embedding, vertex: int, detail: Detail) -> None:
    """Step to the mean of the neighbours, weighted by the inverse squares of their distances in space."""
    points, _, nodes, work, _ = embedding
    for node in work:
        node.step = 0
    total = 0.0
    edge = mesh.leaving[vertex]
    for _ in range(mesh.valence[vertex]):
        own = mesh.slots[edge]
        ahead = mesh.slots[following(edge)]
        weight = 1 / (squared_distance(mesh.positions, vertex, mesh.tails[following(edge)]) + detail.blur)
        total += weight
        for sheet in range(len(work)):
            work[nodes[own, sheet]].step += weight * (points[ahead, sheet] - points[own, sheet])
        edge = mesh.twins[preceding(edge)]
    for node in work:
        node.step *= 1 / total


@helper
def _aim_between_new_faces(mesh: HalfEdges, embedding: Embedding, edge: int) -> None:
    """Where a step would not open both faces beside the split half-edge, turn it to open them equally."""
    points, _, nodes, work, _ = embedding
    twin = mesh.twins[edge]
    left = mesh.slots[edge]
    right = mesh.slots[following(twin)]
    for sheet in range(len(work)):
        work[nodes[left, sheet]].left = points[mesh.slots[preceding(edge)], sheet] - points[left, sheet]
        work[nodes[right, sheet]].right = points[mesh.slots[preceding(twin)], sheet] - points[right, sheet]
    for node in work:
        left_length = np.sqrt(dot(node.left, node.left))
        right_length = np.sqrt(dot(node.right, node.right))
        to_left = node.left * (1 / left_length)
        to_right = node.right * (1 / right_length)
        bisector = 1j * (to_left - to_right)
        spread = np.sqrt(dot(bisector, bisector))
        length = np.sqrt(dot(node.step, node.step))
        opening = min(cross(to_left, node.step), cross(node.step, to_right))
        shortest = SHORTEST_STEP * min(left_length, right_length)
        if length < shortest or not opening > LEAST_OPENING * length * spread / 2:
            node.step = bisector * (max(length, shortest) / spread) if spread > 0 else 0j

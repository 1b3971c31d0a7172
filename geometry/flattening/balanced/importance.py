"""Which copies count: those that already show their place best.

A node's sharpness is sqrt(2 / stretch), for the mean stretch of its faces; that is s where s1 = s2 = s,
and about 1.4 s2 where s1 is far larger. Its importance is

    t = (sharpness / sharpness of the vertex's best node)^focus  x  boost.

A focus of 1 leaves the copies their shares, and more moves area to the best. The sharpness is first
averaged with the neighbours', since a best copy is of no use among crushed ones. The boost is above 1
where even the best copy is below `ENOUGH`, so that a part is shown however little area it has.
"""

import numpy as np

from geometry.arrays import Floats, Ints
from geometry.flattening.balanced.embedding import Embedding, cross, dot
from geometry.flattening.balanced.energy import Detail, squared_sides
from geometry.flattening.kernels import helper, kernel
from geometry.flattening.progressive.half_edges import HalfEdges, following, heron, preceding

ENOUGH = 0.35
"""About the sharpness of a sphere's best copies."""

MOST_BOOST = 2.0
"""The energy goes as the sixth power of this; more would crush the neighbours and jam the descent."""

LEAST_IMPORTANCE = 0.03
"""The other copies take a thousandth of the best one's area, and stay far above rounding noise."""

LEAST_SHARPNESS = 1e-12
"""That of a node with a flat triangle, whose stretch is not a number."""

OWN_WEIGHT = 0.5
"""A node's own sharpness counts for this much, beside 1 for the mean of its neighbours'."""

ADDED_WEIGHT = 1e-9
"""Added faces decide only where there are no others."""


@kernel
def measure_sharpness(
    mesh: HalfEdges, embedding: Embedding, vertices: Ints, detail: Detail, sharpness: Floats
) -> None:
    """Fill `sharpness` (slots, d) at these vertices."""
    points, _, nodes, work, _ = embedding
    for vertex in vertices:
        for node in work:
            node.total = node.weight = 0.0
        edge = mesh.leaving[vertex]
        for _ in range(mesh.valence[vertex]):
            own = mesh.slots[edge]
            ahead = mesh.slots[following(edge)]
            behind = mesh.slots[preceding(edge)]
            ee, ff, facing = squared_sides(mesh, edge, detail)
            area = heron(ee, ff, facing) * (ADDED_WEIGHT if mesh.added[edge // 3] else 1.0)
            for sheet in range(len(work)):
                p = points[ahead, sheet] - points[own, sheet]
                q = points[behind, sheet] - points[own, sheet]
                node = work[nodes[own, sheet]]
                n = ee * dot(q, q) - (ee + ff - facing) * dot(p, q) + ff * dot(p, p)
                node.total += area * n / cross(p, q) ** 2
                node.weight += area
            edge = mesh.twins[preceding(edge)]
        for node in work:
            squared = 2 * node.weight / node.total
            node.total = np.sqrt(squared) if squared > LEAST_SHARPNESS**2 else LEAST_SHARPNESS
        _spread(mesh, embedding, vertex, sharpness)


@kernel
def set_importance(
    mesh: HalfEdges, embedding: Embedding, vertices: Ints, sharpness: Floats, focus: float
) -> None:
    """Set the importance of these vertices' nodes from their `sharpness` (slots, d)."""
    _, importance, nodes, work, _ = embedding
    for vertex in vertices:
        for node in work:
            node.total = node.weight = 0.0
        own_best = 0.0
        edge = mesh.leaving[vertex]
        for _ in range(mesh.valence[vertex]):
            own = mesh.slots[edge]
            ahead = mesh.slots[following(edge)]
            behind = mesh.slots[preceding(edge)]
            added = mesh.added[edge // 3]
            weight = ADDED_WEIGHT if added else 1.0
            for sheet in range(len(work)):
                node = work[nodes[own, sheet]]
                others = (sharpness[ahead, sheet] + sharpness[behind, sheet]) / 2
                node.total += weight * (others + OWN_WEIGHT * sharpness[own, sheet])
                node.weight += weight
                if not added:
                    own_best = max(own_best, sharpness[own, sheet])
            edge = mesh.twins[preceding(edge)]
        best = 0.0
        for node in work:
            # A branch point has fewer than d nodes.
            node.total = node.total / node.weight if node.weight > 0 else 0.0
            best = max(best, node.total)
        boost = min(max(ENOUGH / own_best, 1.0), MOST_BOOST) if own_best > 0 else 1.0
        for node in work:
            share = node.total / best
            node.total = max(boost * (share if focus == 1 else share**focus), LEAST_IMPORTANCE)
        _spread(mesh, embedding, vertex, importance)


@helper
def _spread(mesh: HalfEdges, embedding: Embedding, vertex: int, values: Floats) -> None:
    """Write each node's `total` to the entries of `values` (slots, d) that show it."""
    edge = mesh.leaving[vertex]
    written = -1
    for _ in range(mesh.valence[vertex]):
        slot = mesh.slots[edge]
        if slot != written:
            written = slot
            for sheet in range(len(embedding.work)):
                values[slot, sheet] = embedding.work[embedding.nodes[slot, sheet]].total
        edge = mesh.twins[preceding(edge)]

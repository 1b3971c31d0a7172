"""Descent of the energy, one vertex at a time: nonlinear Gauss-Seidel, with a Newton step at each node.

A thin triangle beside a node locks it, for no single vertex can move across. So each node also minimises
-mu sum(log D) over its triangles' areas D, as an interior-point method would, with mu a share of its own
energy. That keeps weak triangles open beside strong ones. The share grows where the map is jammed.
"""

import numpy as np

from geometry.arrays import Bools, Ints
from geometry.flattening.balanced.embedding import LANES, Embedding, move, shorten_steps
from geometry.flattening.balanced.energy import Detail, add_face
from geometry.flattening.kernels import helper, kernel
from geometry.flattening.progressive.half_edges import HalfEdges, following, preceding

JAMMED_CENTRING = 0.6
"""Mu is the mean energy of a node's triangles, times the level's centring plus up to this."""

JAMMED = 3e4
"""The energy for a unit of area at which half of that is added: about that of s2 = 0.08."""

OVER_RELAXATION = 1.5
"""As in successive over-relaxation, longer steps carry a change across the mesh in fewer sweeps."""

LONGEST_STEP = 5.0
"""In Newton steps. Against a barrier area^-4, this many double the area."""

DAMPING = 1e-13
"""Times its trace, added to a Hessian's diagonal, so that a sliver's can be inverted."""

SAFE_CHANGE = 0.25
"""Steps need no check while the squares of the triangles' relative changes in area sum to less."""

TOLERANCE_GROWTH = 1.15
"""With each sweep, so that the effort narrows to the worst places."""

FREE_AREA = 3.0
"""A tolerance counts so many mean vertices' areas beside the vertex's, lest tiny ones take all the time."""

MOST_SWEEPS = 200


@kernel
def descend(
    mesh: HalfEdges,
    embedding: Embedding,
    vertices: Ints,
    restless: Bools,
    detail: Detail,
    budget: int,
    tolerance: float,
) -> None:
    """Sweep over the `restless` (n,) vertices, until none is or about `budget` have been relaxed.

    A vertex that gains more than `tolerance` for each unit of area makes itself and its neighbours restless.
    """
    for _ in range(MOST_SWEEPS):
        relaxed = 0
        for vertex in vertices:
            if not restless[vertex]:
                continue
            gain, area = relax(mesh, embedding, vertex, detail)
            relaxed += 1
            restless[vertex] = gain > tolerance * (area + FREE_AREA / len(vertices))
            if restless[vertex]:
                edge = mesh.leaving[vertex]
                for _ in range(mesh.valence[vertex]):
                    restless[mesh.tails[following(edge)]] = True
                    edge = mesh.twins[preceding(edge)]
        budget -= relaxed
        if relaxed == 0 or budget <= 0:
            break
        tolerance *= TOLERANCE_GROWTH


@kernel
def relax(mesh: HalfEdges, embedding: Embedding, vertex: int, detail: Detail) -> tuple[float, float]:
    """Take a step at each of a vertex's nodes. Returns the expected gain, and the area about the vertex."""
    for node in embedding.work:
        node.total = node.du = node.dv = node.duu = node.duv = node.dvv = 0.0
        node.weight = node.bu = node.bv = node.buu = node.buv = node.bvv = 0.0
    area = 0.0
    faces = 0
    edge = mesh.leaving[vertex]
    for turn in range(mesh.valence[vertex]):
        slot = mesh.slots[edge]
        area += add_face(mesh, embedding, edge, detail)
        faces += 1
        edge = mesh.twins[preceding(edge)]
        if mesh.slots[edge] != slot or turn == mesh.valence[vertex] - 1:
            _collect(embedding, slot, faces)
            faces = 0
    gain, safe = _newton_steps(embedding, area, detail.centring)
    if not safe:
        shorten_steps(mesh, embedding, vertex)
    move(mesh, embedding, vertex)
    return gain, area


@helper
def _collect(embedding: Embedding, slot: int, faces: int) -> None:
    """Move each sheet's sums, over so many faces at one slot, to the sheet's node there."""
    for sheet in range(len(embedding.work)):
        node = embedding.work[embedding.nodes[slot, sheet]]
        sums = embedding.sheet_sums[sheet // LANES]
        lane = sheet % LANES
        node.weight += faces
        node.total += sums.total[lane]
        node.du += sums.du[lane]
        node.dv += sums.dv[lane]
        node.duu += sums.duu[lane]
        node.duv += sums.duv[lane]
        node.dvv += sums.dvv[lane]
        node.bu += sums.bu[lane]
        node.bv += sums.bv[lane]
        node.buu += sums.buu[lane]
        node.buv += sums.buv[lane]
        node.bvv += sums.bvv[lane]
    for sums in embedding.sheet_sums:
        for lane in range(LANES):
            sums.total[lane] = sums.du[lane] = sums.dv[lane] = 0.0
            sums.duu[lane] = sums.duv[lane] = sums.dvv[lane] = 0.0
            sums.bu[lane] = sums.bv[lane] = sums.buu[lane] = sums.buv[lane] = sums.bvv[lane] = 0.0


@helper
def _newton_steps(embedding: Embedding, area: float, centring: float) -> tuple[float, bool]:
    """Set each node's step. Returns the sum of the Newton decrements, and whether all the steps are safe."""
    gain = 0.0
    safe = True
    for node in embedding.work:
        jam = node.total / (node.total + JAMMED * area)
        mu = (centring + JAMMED_CENTRING * jam) * node.total / node.weight
        du = node.du - mu * node.bu
        dv = node.dv - mu * node.bv
        damping = DAMPING * (node.duu + node.dvv)
        duu = node.duu + mu * node.buu + damping
        duv = node.duv + mu * node.buv
        dvv = node.dvv + mu * node.bvv + damping
        determinant = duu * dvv - duv * duv
        u = (duv * dv - dvv * du) / determinant
        v = (duv * du - duu * dv) / determinant
        decrement = -(u * du + v * dv)
        node.step = 0
        if 0 < decrement < np.inf:
            # Newton's step for the energy's logarithm, which leaves a barrier far sooner.
            length = OVER_RELAXATION * node.total / max(node.total - decrement, node.total / LONGEST_STEP)
            node.step = complex(length * u, length * v)
            change = node.buu * u * u + 2 * node.buv * u * v + node.bvv * v * v
            rounding = DAMPING * (node.buu + node.bvv) * (u * u + v * v)
            safe &= length * length * (change + rounding) < SAFE_CHANGE
            gain += decrement
    return gain, safe

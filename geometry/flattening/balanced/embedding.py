"""The map while it is being made, and the one way in which it changes: a vertex moves without folding.

Points of the plane are complex numbers u + iv. A vertex has up to d nodes, which move independently, and
each node takes with it the slots that show it. So the two sides of a seam stay one lattice vector apart.
"""

from math import ceil
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from geometry.arrays import Complexes, Floats, Ints
from geometry.cover.glue import Cover
from geometry.flattening.kernels import helper
from geometry.flattening.progressive.half_edges import HalfEdges, following, preceding

SUMS = ("total", "du", "dv", "duu", "duv", "dvv", "bu", "bv", "buu", "buv", "bvv")
"""Over the faces at a vertex: the energy, its gradient and its Hessian; then b = D'/D, and b b."""

NODE_WORK = np.dtype(
    [(name, float) for name in (*SUMS, "weight", "shrinkage")]
    + [(name, complex) for name in ("step", "left", "right")]
)
"""Scratch space for one node of the vertex in hand."""

VECTOR = 8
LANES = 2 * VECTOR
SHEET_SUMS = np.dtype([(name, float, LANES) for name in SUMS])
"""The sums of a block of sheets. Laid out like this, they compile to vector instructions, which triples
the speed. For the same reason the sheets are padded to whole vectors; the padding is never read back."""

MOST_SHRINKAGE = 0.6
"""A step is shortened until no triangle loses more than this share of its area."""


class Embedding(NamedTuple):
    """Where every slot lies on every sheet.

    Attributes:
        points: (slots, d and padding) the positions.
        importance: (slots, d and padding) how large each copy should be, beside the vertex's best copy.
        nodes: (slots, d) which of its vertex's nodes each copy is, from 0.
        work: (d,) a `NODE_WORK` record for each of those.
        sheet_sums: A `SHEET_SUMS` record for each block of sheets.
    """

    points: Complexes
    importance: Floats
    nodes: Ints
    work: NDArray
    sheet_sums: NDArray

    @property
    def positions(self) -> Complexes:
        """(slots, d) a view of the points without the padding."""
        return self.points[:, : len(self.work)]


def empty_embedding(cover: Cover) -> Embedding:
    """An embedding of the cover in which no slot has a place yet."""
    disk = cover.disk
    degree = cover.gluing.degree
    padded = len(disk.vertex), VECTOR * ceil(degree / VECTOR)
    nodes = np.tile(np.arange(degree, dtype=np.int32), (len(disk.vertex), 1))
    # `glue` numbers the nodes of a vertex of the cut consecutively, and each of its slots shows them all.
    on_rim = cover.nodes[:, disk.inner :].T
    nodes[disk.inner :] = on_rim - on_rim.min(axis=1, keepdims=True)
    work = np.zeros(degree, NODE_WORK)
    sheet_sums = np.zeros(ceil(degree / LANES), SHEET_SUMS)
    return Embedding(np.zeros(padded, complex), np.ones(padded), nodes, work, sheet_sums)


@helper
def cross(first: complex, second: complex) -> float:
    """Twice the signed area of the triangle with these two sides."""
    return first.real * second.imag - first.imag * second.real


@helper
def dot(first: complex, second: complex) -> float:
    return first.real * second.real + first.imag * second.imag


@helper
def shorten_steps(mesh: HalfEdges, embedding: Embedding, vertex: int) -> None:
    """Cut each node's `step` to as much of it as keeps every triangle at the vertex open."""
    points, _, nodes, work, _ = embedding
    for node in work:
        node.shrinkage = MOST_SHRINKAGE
    edge = mesh.leaving[vertex]
    for _ in range(mesh.valence[vertex]):
        own = mesh.slots[edge]
        ahead = mesh.slots[following(edge)]
        behind = mesh.slots[preceding(edge)]
        for sheet in range(len(work)):
            node = work[nodes[own, sheet]]
            p = points[ahead, sheet] - points[own, sheet]
            q = points[behind, sheet] - points[own, sheet]
            loss = cross(node.step, q - p)
            area = max(cross(p, q), 0.0)
            if loss > node.shrinkage * area:
                node.shrinkage = loss / area
        edge = mesh.twins[preceding(edge)]
    for node in work:
        node.step *= MOST_SHRINKAGE / node.shrinkage


@helper
def move(mesh: HalfEdges, embedding: Embedding, vertex: int) -> None:
    """Move each of a vertex's nodes by its `step`."""
    points, _, nodes, work, _ = embedding
    edge = mesh.leaving[vertex]
    # A slot is moved as the turn about the vertex leaves it; a vertex with one slot never does.
    moved = False
    for turn in range(mesh.valence[vertex]):
        own = mesh.slots[edge]
        edge = mesh.twins[preceding(edge)]
        if mesh.slots[edge] != own or (turn == mesh.valence[vertex] - 1 and not moved):
            moved = True
            for sheet in range(len(work)):
                points[own, sheet] += work[nodes[own, sheet]].step

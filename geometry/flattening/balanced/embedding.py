"""The map while it is being made, and the one way in which it changes: a vertex moves without folding.

Points of the plane are complex numbers u + iv. A vertex has up to d nodes, which move independently, and
each node takes with it the slots that show it. So the two sides of a seam stay one lattice vector apart.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from geometry.arrays import Complexes, Floats, Ints
from geometry.cover.glue import Cover
from geometry.flattening.progressive.half_edges import HalfEdges, following, preceding

NODE_WORK = np.dtype(
    [
        ("step", complex),
        ("shrinkage", float),
        ("total", float),
        ("weight", float),
        *((name, float) for name in ("du", "dv", "duu", "duv", "dvv")),
        ("left", complex),
        ("right", complex),
    ]
)
"""Scratch space for one node of the vertex in hand."""

MOST_SHRINKAGE = 0.6
"""A step is shortened until no triangle loses more than this share of its area."""


class Embedding(NamedTuple):
    """Where every slot lies on every sheet.

    Attributes:
        points: (slots, d) the positions.
        importance: (slots, d) how large each copy should be, beside the vertex's best copy.
        nodes: (slots, d) which of its vertex's nodes each copy is, from 0.
        work: (d,) a `NODE_WORK` record for each of those.
    """

    points: Complexes
    importance: Floats
    nodes: Ints
    work: NDArray


def empty_embedding(cover: Cover) -> Embedding:
    """An embedding of the cover in which no slot has a place yet."""
    disk = cover.disk
    shape = len(disk.vertex), cover.gluing.degree
    nodes = np.tile(np.arange(cover.gluing.degree, dtype=np.int32), (len(disk.vertex), 1))
    # `glue` numbers the nodes of a vertex of the cut consecutively, and each of its slots shows them all.
    on_rim = cover.nodes[:, disk.inner :].T
    nodes[disk.inner :] = on_rim - on_rim.min(axis=1, keepdims=True)
    return Embedding(np.zeros(shape, complex), np.ones(shape), nodes, np.zeros(shape[1], NODE_WORK))


@njit(cache=True, _nrt=False)
def cross(first: complex, second: complex) -> float:
    """Twice the signed area of the triangle with these two sides."""
    return first.real * second.imag - first.imag * second.real


@njit(cache=True, _nrt=False)
def dot(first: complex, second: complex) -> float:
    return first.real * second.real + first.imag * second.imag


@njit(cache=True, _nrt=False, error_model="numpy")
def move(mesh: HalfEdges, embedding: Embedding, vertex: int) -> None:
    """Move each of a vertex's nodes by its `step`, or by as much of it as keeps every triangle open."""
    points, _, nodes, work = embedding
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

    # A slot is moved as the turn about the vertex leaves it; a vertex with one slot never does.
    moved = False
    for turn in range(mesh.valence[vertex]):
        own = mesh.slots[edge]
        edge = mesh.twins[preceding(edge)]
        if mesh.slots[edge] != own or (turn == mesh.valence[vertex] - 1 and not moved):
            moved = True
            for sheet in range(len(work)):
                points[own, sheet] += work[nodes[own, sheet]].step

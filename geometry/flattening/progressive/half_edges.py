"""A cut surface whose edges can be collapsed, and split again in the reverse order.

A collapse moves the tail of a half-edge onto its head, and so removes one vertex and two faces. Nothing
is renumbered: what is left keeps the vertices, faces and slots of the whole surface, so one gluing
describes the same cover at every level of detail. The two faces keep their old entries, which is all
that a split needs to put them back.
"""

from typing import NamedTuple

import numpy as np

from geometry.arrays import Bools, Floats, Ints
from geometry.flattening.kernels import helper


class HalfEdges(NamedTuple):
    """The changing mesh. Half-edge 3f + c leaves corner c of face f, as in `Mesh`.

    Attributes:
        positions: (n, 3) the vertices, on a surface whose input has unit area.
        added: (m,) whether each face was added by repair.
        tails: (3m,) the vertex that each half-edge leaves,
        slots: (3m,) and its slot in the `Disk`.
        twins: (3m,) the opposite half-edge.
        leaving: (n,) a half-edge that leaves each vertex, or -1 if the vertex is collapsed.
        valence: (n,) how many leave it.
    """

    positions: Floats
    added: Bools
    tails: Ints
    slots: Ints
    twins: Ints
    leaving: Ints
    valence: Ints

    def in_face_order(self, wanted: Bools) -> Ints:
        """The `wanted` (n,) vertices in the order of their faces, which suits the processor's cache."""
        return self.tails[np.sort(self.leaving[wanted])]

    def copy(self) -> HalfEdges:
        """The same mesh, to be changed by itself."""
        return HalfEdges._make(array.copy() for array in self)


def half_edges(positions: Floats, added: Bools, faces: Ints, slots: Ints, twins: Ints) -> HalfEdges:
    """A mesh with nothing collapsed. `faces` (m, 3) holds vertices, and `slots` (m, 3) their slots."""
    tails = faces.astype(np.int64).ravel()
    leaving = np.empty(len(positions), np.int64)
    leaving[tails] = np.arange(len(tails))
    return HalfEdges(
        positions=np.array(positions, float, order="C"),
        added=added.copy(),
        tails=tails,
        slots=slots.astype(np.int64).ravel(),
        twins=twins.astype(np.int64),
        leaving=leaving,
        valence=np.bincount(tails).astype(np.int64),
    )


@helper
def following(edge: int) -> int:
    """The next half-edge of the same face."""
    return edge + 1 if edge % 3 < 2 else edge - 2


@helper
def preceding(edge: int) -> int:
    """The previous half-edge of the same face. Its twin is the next to leave the vertex, anticlockwise."""
    return edge - 1 if edge % 3 > 0 else edge + 2


@helper
def squared_distance(positions: Floats, a: int, b: int) -> float:
    total = 0.0
    for axis in range(3):
        total += (positions[a, axis] - positions[b, axis]) ** 2
    return total


@helper
def heron(first: float, second: float, third: float) -> float:
    """The area of a triangle, from the squares of its sides."""
    return np.sqrt(max(4 * first * second - (first + second - third) ** 2, 0.0)) / 4


@helper
def collapse(mesh: HalfEdges, edge: int) -> int:
    """Move a half-edge's tail onto its head. A tail that lies on the cut must move along the cut.

    Such a tail has two slots. Returns how many of its remaining faces had the slot on the edge's left.
    """
    twin = mesh.twins[edge]
    tail = mesh.tails[edge]
    head = mesh.tails[twin]
    on_left = 0
    spoke = edge
    for _ in range(mesh.valence[tail] - 2):
        spoke = mesh.twins[preceding(spoke)]
        mesh.tails[spoke] = head
        if mesh.slots[spoke] == mesh.slots[edge]:
            mesh.slots[spoke] = mesh.slots[following(edge)]
            on_left += 1
        else:
            mesh.slots[spoke] = mesh.slots[twin]
    for side in (edge, twin):
        inward = mesh.twins[following(side)]
        outward = mesh.twins[preceding(side)]
        mesh.twins[inward] = outward
        mesh.twins[outward] = inward
        mesh.leaving[mesh.tails[inward]] = inward
        mesh.leaving[head] = outward
        mesh.valence[mesh.tails[inward]] -= 1
    mesh.valence[head] += mesh.valence[tail] - 4
    mesh.leaving[tail] = -1
    return on_left


@helper
def split(mesh: HalfEdges, edge: int, on_left: int) -> None:
    """Undo the latest collapse, given its half-edge and the number that it returned."""
    twin = mesh.twins[edge]
    tail = mesh.tails[edge]
    head = mesh.tails[twin]
    for side in (edge, twin):
        mesh.twins[mesh.twins[following(side)]] = following(side)
        mesh.twins[mesh.twins[preceding(side)]] = preceding(side)
        mesh.valence[mesh.tails[preceding(side)]] += 1
    mesh.leaving[tail] = edge
    mesh.leaving[head] = twin
    mesh.valence[head] -= mesh.valence[tail] - 4
    spoke = edge
    for turn in range(mesh.valence[tail] - 2):
        spoke = mesh.twins[preceding(spoke)]
        mesh.tails[spoke] = tail
        mesh.slots[spoke] = mesh.slots[edge if turn < on_left else following(twin)]

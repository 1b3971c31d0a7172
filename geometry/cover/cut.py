"""Step (i) of Section 4.1: cut the surface open along a tree through the branch points.

The paths from the base point may share edges, so no mesh needs subdividing.
"""

from dataclasses import dataclass

import numpy as np

from geometry.arrays import Bools, Complexes, Floats, Ints
from geometry.mesh import Mesh


@dataclass(frozen=True, eq=False)
class Disk:
    """A surface cut open. Its vertices are called slots: a vertex of the tree has one for each wedge.

    The inner slots come first, then the b slots of the rim, in the order of a walk round the tree.

    Attributes:
        faces: (m, 3) the surface's faces, as slots.
        vertex: (slots,) the surface vertex of each slot.
        passed: (b,) how many branch points the walk has met, on reaching each rim slot.
        rim_edges: (b,) the half-edge from each rim slot to the next.
        branch_points: (k,) vertices, in the order in which the walk meets them.
    """

    faces: Ints
    vertex: Ints
    passed: Ints
    rim_edges: Ints
    branch_points: Ints

    @property
    def inner(self) -> int:
        """The number of inner slots."""
        return len(self.vertex) - len(self.passed)

    @property
    def rim(self) -> Ints:
        """(b,) the surface vertex of each rim slot. The first is the base point."""
        return self.vertex[self.inner :]

    def ends(self, edges: Ints) -> tuple[Ints, Ints]:
        """The slots that these half-edges leave, and those that they reach."""
        return self.faces.ravel()[edges], np.roll(self.faces, -1, axis=1).ravel()[edges]

    def corners(self, points: Complexes) -> Floats:
        """(d, m, 3, 2) the corners of every copy of every face, from the slots' positions (d, slots)."""
        return points.take(self.faces, axis=1)[..., None].view(float)


def on_paths(points: Ints, parent: Ints) -> Bools:
    """(n,) whether each vertex lies on the path from one of the points to the tree's root."""
    marked = np.zeros(len(parent), bool)
    for vertex in points.tolist():
        while vertex >= 0 and not marked[vertex]:
            marked[vertex] = True
            vertex = parent[vertex]
    return marked


def cut(mesh: Mesh, points: Ints, parent: Ints) -> Disk:
    """Cut along the paths from `points` to the root of a spanning tree.

    `parent` (n,) is negative at the root, the base point, which must not be one of the points.
    """
    on_tree = on_paths(points, parent)
    descends = on_tree[mesh.heads] & (parent[mesh.heads] == mesh.tails)
    severed = descends | descends[mesh.twins]

    inner = np.flatnonzero(~on_tree)
    slots = (np.cumsum(~on_tree) - 1)[mesh.tails]
    unmet = set(points.tolist())
    met = []
    passed = []
    edges = []
    # The walk starts by arriving at the base point, along one of the tree's edges there.
    edge = mesh.twins[np.argmax(descends & (parent[mesh.tails] < 0))]
    for slot in range(len(inner), len(inner) + severed.sum()):
        vertex = int(mesh.heads[edge])
        if vertex in unmet:
            unmet.remove(vertex)
            met.append(vertex)
        passed.append(len(met))
        # Turn about the vertex as far as the next edge of the tree.
        for _ in range(len(slots)):
            edge += 1 if edge % 3 < 2 else -2
            slots[edge] = slot
            if severed[edge]:
                break
            edge = mesh.twins[edge]
        edges.append(edge)
    vertices = np.concatenate([inner, mesh.tails[edges]])
    return Disk(slots.reshape(-1, 3), vertices, np.array(passed), np.array(edges), np.array(met))

"""The coarse base of a cut surface, with the record of how to refine it."""

from dataclasses import dataclass

import numpy as np

from geometry.arrays import Bools, Floats, Ints
from geometry.cover.cut import Disk
from geometry.cover.cut_surface import CutSurface
from geometry.flattening.progressive.decimation import decimate
from geometry.flattening.progressive.half_edges import HalfEdges, half_edges
from geometry.mesh import Mesh

LEAST_LIMIT = 1e-14
"""The first limit on a collapse's cost, where many edges have no length."""


@dataclass(frozen=True, eq=False)
class Hierarchy:
    """A base that is cut as the surface is, and the s splits that restore the surface, coarsest first.

    Attributes:
        base: The coarse surface, numbered afresh, at the scale where the input has unit area.
        added: Whether each of the base's faces was added by repair.
        slots: The surface's slot for each of the base's.
        collapsed: The base, in the surface's numbers. Splitting changes it.
        edges: (s,) the half-edge of each split,
        on_left: (s,) its other argument,
        costs: (s,) and a bound on what its collapse cost: roughly the square of the detail that it restores.
    """

    base: CutSurface
    added: Bools
    slots: Ints
    collapsed: HalfEdges
    edges: Ints
    on_left: Ints
    costs: Floats


def build_hierarchy(surface: CutSurface, added: Bools, vertices: int) -> Hierarchy:
    """Decimate a cut surface to so many vertices, or as near as its cut allows.

    The branch points and the base point stay, and the cut keeps its homotopy class.
    """
    mesh = surface.mesh
    disk = surface.disk
    branching = np.zeros(len(mesh.vertices), bool)
    branching[disk.branch_points] = True
    fixed = branching.copy()
    fixed[disk.rim[0]] = True
    scale = np.sqrt(mesh.areas[~added].sum())
    positions = (mesh.vertices - mesh.vertices.mean(axis=0)) / scale
    collapsed = half_edges(positions, added, mesh.faces, disk.faces, mesh.twins)
    movable = collapsed.in_face_order(~fixed)
    edges, on_left, costs = decimate(collapsed, movable, branching, vertices, _first_limit(mesh, scale))

    left = _faces_left(collapsed)
    slots, faces = np.unique(collapsed.slots.reshape(-1, 3)[left], return_inverse=True)
    base = _restricted(positions, disk, slots, faces.reshape(-1, 3))
    return Hierarchy(
        base, added[left], slots, collapsed, edges[::-1].copy(), on_left[::-1].copy(), costs[::-1]
    )


def decimated(mesh: Mesh, vertices: int, fixed: Bools) -> tuple[Mesh, Ints]:
    """A mesh of closed pieces with about so many vertices, and the old number of each.

    The `fixed` (n,) vertices stay, and every piece keeps at least a tetrahedron.
    """
    none_added = np.zeros(len(mesh.faces), bool)
    scale = np.sqrt(mesh.areas.sum())
    collapsed = half_edges(mesh.vertices / scale, none_added, mesh.faces, mesh.faces, mesh.twins)
    decimate(
        collapsed, collapsed.in_face_order(~fixed), np.zeros_like(fixed), vertices, _first_limit(mesh, scale)
    )
    kept, faces = np.unique(collapsed.tails.reshape(-1, 3)[_faces_left(collapsed)], return_inverse=True)
    return Mesh(mesh.vertices[kept], faces.reshape(-1, 3)), kept


def _first_limit(mesh: Mesh, scale: float) -> float:
    """A cost that only the shortest edges are under."""
    return max(float(np.percentile(mesh.lengths, 5) / scale) ** 2, LEAST_LIMIT)


def _faces_left(mesh: HalfEdges) -> Bools:
    """(m,) a face that a collapse removed still names the vertex that went with it."""
    return mesh.leaving[mesh.tails].reshape(-1, 3).min(axis=1) >= 0


def _restricted(positions: Floats, disk: Disk, slots: Ints, faces: Ints) -> CutSurface:
    """The cut surface that has only these ascending `slots` of the disk; `faces` index them."""
    vertices, vertex_of_slot = np.unique(disk.vertex[slots], return_inverse=True)
    passed = disk.passed[slots[slots >= disk.inner] - disk.inner]
    place_on_rim = faces - (len(slots) - len(passed))
    tails = place_on_rim.ravel()
    heads = np.roll(place_on_rim, -1, axis=1).ravel()
    rim_edges = np.flatnonzero((tails >= 0) & (heads == (tails + 1) % len(passed)))
    rim_edges = rim_edges[np.argsort(tails[rim_edges])]
    branch_points = np.searchsorted(vertices, disk.branch_points)
    mesh = Mesh(positions[vertices], vertex_of_slot[faces])
    return CutSurface(mesh, Disk(faces, vertex_of_slot, passed, rim_edges, branch_points))

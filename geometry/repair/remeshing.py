"""New triangles for a poor mesh, finer towards the branch points, through Gmsh."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from geometry.arrays import Floats, Ints
from geometry.io.gmsh_jobs import edge_for
from geometry.io.solids import run_gmsh
from geometry.mesh import Mesh
from geometry.repair.draft import Draft
from geometry.repair.findings import Findings
from geometry.repair.index_maps import attach
from geometry.repair.nearest import nearest_points
from geometry.repair.pipeline import repair
from geometry.repair.slivers import longest_sides, mend_slivers
from geometry.surface import Surface
from hurwitz.errors import InputError

FINEST = 1 / 3
"""Edges at a branch point, as a share of those far from any."""

REACH = 0.15
"""How far from a branch point edges have their full length, as a share of the root of the area."""

MIN_VERTICES, MAX_VERTICES = 100, 500_000


def remesh(mesh: Mesh, surface: Surface, points: Ints, vertices: int | None = None) -> tuple[Surface, Ints]:
    """Replace a surface's triangles with well-shaped ones that shrink towards some of its vertices.

    Args:
        mesh: The input.
        surface: What `to_surface` made of it.
        points: Vertices of the surface, usually the branch points.
        vertices: Roughly how many vertices to make; by default as many as now, from 5,000 to 20,000.

    Returns:
        A surface that stands for the same input, and its vertices nearest to the points, no two adjacent.
    """
    old = surface.mesh
    vertices = min(max(len(old.vertices), 5000), 20_000) if vertices is None else vertices
    if not MIN_VERTICES <= vertices <= MAX_VERTICES:
        raise InputError(f"remeshing makes {MIN_VERTICES} to {MAX_VERTICES:,} vertices, not {vertices:,}")
    # Gmsh's tolerances are absolute, so it gets a surface of unit area round the origin.
    centre, scale = old.vertices.mean(axis=0), np.sqrt(old.areas.sum())
    unit = (old.vertices - centre) / scale
    # Finer triangles count for more area; this measures it on the old faces.
    distance = KDTree(unit[points]).query(unit[old.faces].mean(axis=1))[0]
    sizes = FINEST + (1 - FINEST) * np.minimum(distance / REACH, 1)
    far = edge_for(np.average(sizes**-2, weights=old.areas), vertices)
    fine = _shorten(Draft.of(Mesh(unit, old.faces)), 2 * far)
    made = run_gmsh(
        vertices=fine.vertices,
        faces=fine.faces,
        patch=_discs(fine),
        points=unit[points],
        near=FINEST * far,
        far=far,
        reach=REACH,
    ).mesh()
    # Gmsh orients each disc its own way, leaves thin triangles at borders, and may pinch a thin limb.
    draft = repair(Mesh(made.vertices * scale + centre, made.faces), Findings())
    draft = mend_slivers(draft.delaunay(), Findings())
    # Both are moved outwards a little, which tells apart the two sides of a flat shape.
    before, after = (_raised(each, far * scale / 10) for each in (old, draft))
    soup = Mesh(before.reshape(-1, 3), np.arange(len(old.tails)).reshape(-1, 3))
    under = nearest_points(soup, after.mean(axis=1))[0]
    draft = replace(draft, source=surface.source_face[under], origin=np.full(len(draft.vertices), -1))
    result = attach(mesh, draft, (*surface.repairs, f"remeshed to {len(draft.vertices):,} vertices"))
    moved, free = np.empty(len(points), np.int64), np.ones(len(draft.vertices), bool)
    for rank, point in enumerate(old.vertices[points]):
        moved[rank] = np.where(free, ((draft.vertices - point) ** 2).sum(axis=1), np.inf).argmin()
        free[draft.faces[(draft.faces == moved[rank]).any(axis=1)]] = False
    return result, moved


def _raised(mesh: Mesh, height: float) -> Floats:
    """(m, 3, 3) the corners of each face, moved along its normal."""
    return mesh.vertices[mesh.faces] + (height * mesh.area_vectors / mesh.areas[:, None])[:, None]


def _shorten(draft: Draft, limit: float) -> Draft:
    """The same shape with no edge over the limit, so that borders can run across large faces."""
    for _ in range(30):
        long = (draft.lengths > limit) & (draft.lengths == np.repeat(longest_sides(draft), 3))
        if not long.any():
            break
        draft = draft.bisect(long)
    return draft


def _discs(draft: Draft) -> Ints:
    """A patch number for each face of a unit-area surface, such that every patch is a shallow disc.

    Gmsh meshes each patch in a plane. Its own partition never ends on slivers or on very few faces.
    These are Voronoi cells in a metric where creases are wide, so that borders follow them.
    """
    own, across = np.arange(len(draft.tails)) // 3, draft.twins // 3
    centres, normals = draft.centres, draft.area_vectors / draft.areas[:, None]
    bends = ((normals[own] - normals[across]) ** 2).sum(axis=1)
    bends[bends > 3.9] = 100  # Gmsh cannot tell apart the two sides of a fold.
    graph = csr_array((np.linalg.norm(centres[own] - centres[across], axis=1) + bends / 20, (own, across)))
    seeds, n = np.array([0]), len(draft.vertices)
    for _ in range(len(draft.faces)):
        distance, _, nearest = dijkstra(graph, indices=seeds, min_only=True, return_predecessors=True)
        patch = np.searchsorted(seeds, nearest)
        border, faces = patch[own] != patch[across], np.bincount(patch)
        corners = np.bincount(np.unique(patch[own] * n + draft.tails) // n)
        euler = corners - (faces + np.bincount(patch[own], border)) / 2
        area = np.bincount(patch, draft.areas)
        shadow = np.linalg.norm([np.bincount(patch, axis) for axis in draft.area_vectors.T], axis=0)
        # A hemisphere's shadow is half its area. Detail too small to be meshed may stay deep.
        bad = ((euler != 1) | (area > 0.1) | ((shadow < 0.6 * area) & (area > 1e-3))) & (faces > 1)
        if not bad.any():
            break
        farthest = np.lexsort((distance, patch))[np.cumsum(faces) - 1]
        seeds = np.union1d(seeds, farthest[bad])
    return patch

"""New triangles for a poor mesh, finer towards the branch points, through Gmsh."""

from dataclasses import replace

import numpy as np
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from geometry.arrays import Floats, Ints
from geometry.io.gmsh_jobs import edge_for
from geometry.io.solids import run_gmsh
from geometry.mesh import Mesh
from geometry.repair.draft import Draft
from geometry.repair.findings import Findings
from geometry.repair.graphs import face_components, graph
from geometry.repair.index_maps import attach, input_pieces
from geometry.repair.nearest import faces_under
from geometry.repair.pieces.joins import join_pieces
from geometry.repair.pipeline import to_spheres
from geometry.repair.slivers import longest_sides, mend_slivers
from geometry.surface import Surface
from hurwitz.errors import InputError

FINEST = 1 / 3
"""Edges at a branch point, as a share of those far from any."""

REACH = 0.15
"""How far from a branch point edges have their full length, as a share of the root of the area."""

MIN_VERTICES = 100
MAX_VERTICES = 500_000

USUAL_VERTICES = (5000, 20_000)
"""Unless told otherwise, a surface keeps its number of vertices, within these bounds."""

BISECTIONS = 30
"""A bound on the rounds that shorten long edges. Each halves the longest."""

CREASE_WIDTH = 0.05
"""Crossing a crease counts as this distance, times the squared difference of the two unit normals."""

FOLD = 3.9
"""That squared difference is 4 where a surface folds back on itself. Gmsh cannot tell the sides apart."""

FOLD_WIDTH = 5.0
"""So crossing a fold counts as farther than a surface of unit area reaches."""

LARGEST_PATCH = 0.1
"""A patch has at most this area."""

LEAST_SHADOW = 0.6
"""A patch's shadow is at least this share of its area. A hemisphere's is half."""

DETAIL = 1e-3
"""A patch with less area is too small to be meshed, and may stay deep."""


def remesh(mesh: Mesh, surface: Surface, points: Ints, vertices: int | None = None) -> tuple[Surface, Ints]:
    """Replace a surface's triangles with well-shaped ones that shrink towards some of its vertices.

    Of several pieces, the largest is remeshed, and the others keep their triangles.

    Args:
        mesh: The input.
        surface: What `to_surface` made of it.
        points: Vertices of the surface, usually the branch points.
        vertices: Roughly how many vertices to make; by default as many as now, from 5,000 to 20,000.

    Returns:
        A surface that stands for the same input, and its vertices nearest to the points, no two adjacent.

    Examples:
        >>> from geometry.shapes import sphere
        >>> ball = sphere(2)
        >>> finer, points = remesh(ball, Surface.unchanged(ball), np.array([0, 3]))  # doctest: +SKIP
    """
    if vertices is None:
        vertices = int(np.clip(len(surface.mesh.vertices), *USUAL_VERTICES))
    if not MIN_VERTICES <= vertices <= MAX_VERTICES:
        raise InputError(f"remeshing makes {MIN_VERTICES} to {MAX_VERTICES:,} vertices, not {vertices:,}")
    places = surface.mesh.vertices[points]
    spheres = to_spheres(mesh, Findings())
    largest = _largest_piece(spheres)
    new = _remeshed(spheres.keep(largest).compact(), places, vertices)
    draft = spheres.keep(~largest).with_faces(new).compact()
    repairs = (*surface.repairs, f"remeshed to {len(draft.vertices):,} vertices")
    result = attach(mesh, *join_pieces(draft), repairs, input_pieces(mesh, spheres))
    return result, _nearest_apart(result.mesh, places)


def _largest_piece(draft: Draft) -> np.ndarray:
    """(m,) true for the faces of the piece with the most area."""
    piece = face_components(draft.twins)
    return piece == np.bincount(piece, draft.areas * (draft.source >= 0)).argmax()


def _remeshed(old: Draft, places: Floats, vertices: int) -> Draft:
    """One sphere with new triangles, each of which has the source of the old one under it."""
    # Gmsh's tolerances are absolute, so it gets a surface of unit area round the origin.
    centre = old.vertices.mean(axis=0)
    scale = np.sqrt(old.areas.sum())
    unit = Mesh((old.vertices - centre) / scale, old.faces)
    places = (places - centre) / scale
    # Finer triangles count for more area; this measures it on the old faces.
    distance = KDTree(places).query(unit.centres)[0]
    sizes = FINEST + (1 - FINEST) * np.minimum(distance / REACH, 1)
    far = edge_for(np.average(sizes**-2, weights=old.areas), vertices)
    fine = _shorten(Draft.of(unit), 2 * far)
    made = run_gmsh(
        vertices=fine.vertices,
        faces=fine.faces,
        patch=_discs(fine),
        points=places,
        near=FINEST * far,
        far=far,
        reach=REACH,
    ).mesh()
    # Gmsh orients each disc its own way, leaves thin triangles at borders, and may pinch a thin limb.
    draft = to_spheres(Mesh(made.vertices * scale + centre, made.faces), Findings())
    draft = draft.keep(_largest_piece(draft)).compact()
    draft = mend_slivers(draft.delaunay(), Findings())
    return replace(draft, source=old.source[faces_under(old, draft)], origin=np.full(len(draft.vertices), -1))


def _nearest_apart(mesh: Mesh, places: Floats) -> Ints:
    """The vertex nearest to each place that is not adjacent to an earlier one."""
    nearest = np.empty(len(places), np.int64)
    free = np.ones(len(mesh.vertices), bool)
    for rank, place in enumerate(places):
        nearest[rank] = np.where(free, ((mesh.vertices - place) ** 2).sum(axis=1), np.inf).argmin()
        free[mesh.faces[(mesh.faces == nearest[rank]).any(axis=1)]] = False
    return nearest


def _shorten(draft: Draft, limit: float) -> Draft:
    """The same shape with no edge over the limit, so that borders can run across large faces."""
    for _ in range(BISECTIONS):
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
    own = np.arange(len(draft.tails)) // 3
    across = draft.twins // 3
    centres = draft.centres
    normals = draft.area_vectors / draft.areas[:, None]
    bends = ((normals[own] - normals[across]) ** 2).sum(axis=1)
    widths = np.where(bends > FOLD, FOLD_WIDTH, CREASE_WIDTH * bends)
    links = graph(len(centres), own, across, np.linalg.norm(centres[own] - centres[across], axis=1) + widths)
    seeds = np.array([0])
    size = len(draft.vertices)
    for _ in range(len(draft.faces)):
        distance, _, nearest = dijkstra(links, indices=seeds, min_only=True, return_predecessors=True)
        patch = np.searchsorted(seeds, nearest)
        faces = np.bincount(patch)
        border_edges = np.bincount(patch[own], patch[own] != patch[across])
        vertices = np.bincount(np.unique(patch[own] * size + draft.tails) // size)
        euler = vertices - (faces + border_edges) / 2
        area = np.bincount(patch, draft.areas)
        shadow = np.linalg.norm([np.bincount(patch, axis) for axis in draft.area_vectors.T], axis=0)
        deep = (shadow < LEAST_SHADOW * area) & (area > DETAIL)
        bad = ((euler != 1) | (area > LARGEST_PATCH) | deep) & (faces > 1)
        if not bad.any():
            break
        farthest = np.lexsort((distance, patch))[np.cumsum(faces) - 1]
        seeds = np.union1d(seeds, farthest[bad])
    return patch

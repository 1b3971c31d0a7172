"""New triangles for a poor mesh, finer towards the branch points, through Gmsh."""

from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from geometry.arrays import Ints
from geometry.io.gmsh_jobs import edge_for
from geometry.io.solids import run_gmsh
from geometry.mesh import Mesh
from geometry.repair.findings import Findings
from geometry.repair.nearest import nearest_points
from geometry.repair.pipeline import repair
from geometry.repair.transfer import attach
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
        A surface that stands for the same input, and its vertices nearest to the points.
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
    made = run_gmsh(
        vertices=unit,
        faces=old.faces,
        points=unit[points],
        near=FINEST * far,
        far=far,
        reach=REACH,
        crease=CREASE,
    ).mesh()
    draft = repair(Mesh(made.vertices * scale + centre, made.faces), Findings())
    under = nearest_points(old, draft.vertices[draft.faces].mean(axis=1))[0]
    draft = replace(draft, source=surface.source_face[under], origin=np.full(len(draft.vertices), -1))
    result = attach(mesh, draft, (*surface.repairs, f"remeshed to {len(draft.vertices):,} vertices"))
    moved: list[int] = []
    for options in KDTree(draft.vertices).query(old.vertices[points], k=range(1, len(points) + 2))[1]:
        moved.append(next(vertex for vertex in options if vertex not in moved))
    return result, np.array(moved, dtype=np.int64)


CREASE = np.pi

"""From coarse to fine: map a base of a few dozen vertices, then split vertices and relax, level by level.

Whatever is large moves while the mesh is small, and each level has only to settle its own detail. No
linear system is solved beyond the base's, so time and memory are linear in the number of vertices.
"""

from collections.abc import Sequence

import numpy as np

from geometry.arrays import Bools, Complexes, Ints
from geometry.cover.cut_surface import CutSurface
from geometry.cover.glue import glue
from geometry.flattening.balanced.descent import descend
from geometry.flattening.balanced.embedding import Embedding, empty_embedding
from geometry.flattening.balanced.energy import Detail
from geometry.flattening.balanced.importance import measure_sharpness, set_importance
from geometry.flattening.balanced.insertion import insert
from geometry.flattening.balanced.start import start
from geometry.flattening.progressive.half_edges import HalfEdges
from geometry.flattening.progressive.hierarchy import Hierarchy, build_hierarchy
from hurwitz import Gluing
from hurwitz.errors import InputError

BASE_VERTICES_A_POINT = 6

LEVEL_GROWTH = 0.35
"""Each level has this share more vertices than the last."""

BLUR = 0.015
"""Times the cost of the next split."""

FINEST_BLUR = 1e-16

FOCUS = 1.5
FOCUSED_VERTICES_A_POINT = 30
"""Area moves to the best copies only at levels this coarse, where a whole limb chooses one copy. At finer
levels neighbouring vertices would choose different ones."""

SWEEPS = 12
TOLERANCE = 0.3
PIVOT = 1000
"""`SWEEPS` and `TOLERANCE` are those of a level with this many vertices. Coarser ones get more effort."""

WIDEST_GUTTER = 0.03
NARROWEST_GUTTER = 0.001
ADDED_SHARE = 0.06
"""The gutter narrows from level to level while added faces take more of the image than this."""


def balance(surface: CutSurface, added: Bools, gluings: Sequence[Gluing]) -> tuple[int, Complexes]:
    """Choose the gluing that maps the base best, and make its balanced map.

    Args:
        surface: The surface and its cut.
        added: (m,) the faces that need no resolution.
        gluings: The candidates, in the order of the cut.

    Returns:
        The index of the gluing, and the positions (d, slots).
    """
    hierarchy = build_hierarchy(surface, added, BASE_VERTICES_A_POINT * gluings[0].points)
    starts = [start(hierarchy, gluing, Detail(_blur(hierarchy, 0), WIDEST_GUTTER**2)) for gluing in gluings]
    chosen = int(np.argmin([candidate.cost for candidate in starts]))
    if not np.isfinite(starts[chosen].cost):
        raise InputError("this cover shrinks part of the surface to a point; choose fewer branch points")
    embedding = empty_embedding(glue(surface.mesh, surface.disk, gluings[chosen]))
    embedding.points[hierarchy.slots] = starts[chosen].embedding.points
    _refine(hierarchy, embedding, FOCUSED_VERTICES_A_POINT * gluings[0].points)
    return chosen, np.ascontiguousarray(embedding.positions.T)


def _refine(hierarchy: Hierarchy, embedding: Embedding, focused_vertices: int) -> None:
    """Relax the base and then each finer level, in place."""
    mesh = hierarchy.collapsed
    added_faces = np.flatnonzero(mesh.added)
    sharpness = np.empty(embedding.nodes.shape)
    gutter = WIDEST_GUTTER
    done = 0
    for end in _level_ends(hierarchy):
        detail = Detail(_blur(hierarchy, end), gutter**2)
        insert(mesh, embedding, hierarchy.edges[done:end], hierarchy.on_left[done:end], detail)
        done = end
        vertices = np.flatnonzero(mesh.leaving >= 0)
        measure_sharpness(mesh, embedding, vertices, detail, sharpness)
        set_importance(
            mesh, embedding, vertices, sharpness, FOCUS if len(vertices) < focused_vertices else 1.0
        )
        budget, tolerance = _effort(len(vertices))
        descend(mesh, embedding, vertices, np.ones(len(mesh.leaving), bool), detail, budget, tolerance)
        if share := _image_area(mesh, embedding, added_faces):
            gutter *= min(max(ADDED_SHARE / share, 1 / 3), 2)
            gutter = min(max(gutter, NARROWEST_GUTTER), WIDEST_GUTTER)


def _level_ends(hierarchy: Hierarchy) -> list[int]:
    """How many splits have been made at each level, from none to all."""
    base = len(hierarchy.base.mesh.vertices)
    whole = base + len(hierarchy.edges)
    steps = int(np.ceil(np.log(whole / base) / np.log1p(LEVEL_GROWTH)))
    return (np.rint(np.geomspace(base, whole, steps + 1)).astype(int) - base).tolist()


def _blur(hierarchy: Hierarchy, done: int) -> float:
    """The blur once so many splits have been made."""
    return BLUR * float(hierarchy.costs[done]) if done < len(hierarchy.costs) else FINEST_BLUR


def _effort(vertices: int) -> tuple[int, float]:
    """The budget and the tolerance of `descend`, at a level with so many vertices."""
    size = vertices / PIVOT
    return int(vertices * SWEEPS * max(size**-0.5, 1)), TOLERANCE * size


def _image_area(mesh: HalfEdges, embedding: Embedding, faces: Ints) -> float:
    """The area of all the copies of those of the faces that this level has."""
    present = faces[(mesh.leaving[mesh.tails.reshape(-1, 3)[faces]] >= 0).all(axis=1)]
    a, b, c = embedding.positions[mesh.slots.reshape(-1, 3)[present].T]
    return float(((b - a).conj() * (c - a)).imag.sum() / 2)

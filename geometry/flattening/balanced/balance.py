"""The balanced map, from the choice of a gluing on the base to further attempts at a hard shape."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from geometry.arrays import Bools, Complexes, Ints
from geometry.cover.candidates import Candidate
from geometry.cover.cut_surface import CutSurface
from geometry.cover.glue import Cover, glue
from geometry.distortion import image_areas
from geometry.flattening.balanced.embedding import empty_embedding
from geometry.flattening.balanced.levels import Diligence, Squeeze, refine
from geometry.flattening.balanced.start import LEAST_AREA, Start, coarseness, start
from geometry.flattening.frame import framed
from geometry.flattening.progressive.hierarchy import Hierarchy, build_hierarchy
from hurwitz import Gluing
from hurwitz.errors import InputError

BASE_VERTICES_A_POINT = (6, 0)
"""The first shows enough of the shape to choose a gluing. If a long tube of that base shrinks to rounding
noise under every gluing, the base is decimated as far as it will go."""

HANDICAP = 3.0
"""If the preferred gluing leaves a map blurred, it yields only to one whose base is this much less coarse."""

GREATER_EFFORTS = (Diligence(4, 0.2), Diligence(4, 1.0))
"""Of the later attempts. More centring frees a map that has jammed, at some cost in sharpness."""

WHOLE_EFFORTS = (Diligence(3, 0.3),) * 4
MOST_WHOLE_NODES = 500_000
"""The rounds of an attempt that starts from the harmonic map, and the most nodes that it is made for."""

BLURRED = 0.1
MOST_BLURRED_SHARE = 1e-3
"""A vertex is blurred if its best sharpness is below the first, which is an s2 of about 0.07."""

LOST = 0.05
"""Attempts are compared with no sharpness counted as less, so that one crushed spot does not decide."""


@dataclass(frozen=True, eq=False)
class Attempt:
    """The `positions` (d, slots) of one map, the index of its gluing, and how well it shows the input."""

    index: int
    positions: Complexes
    coarseness: float
    blurred_share: float


def balance(
    surface: CutSurface, added: Bools, candidates: Sequence[Candidate], *, prefer_first: bool
) -> tuple[int, Complexes]:
    """Choose a gluing, and make its balanced map, which does not depend on the other candidates.

    Args:
        surface: The surface and its cut.
        added: (m,) the faces that need no resolution.
        candidates: The covers to choose from.
        prefer_first: Keep the first unless its map is blurred. How gluings compare on the base comes and
            goes with noise on the vertices, and would give like meshes unlike images.

    Returns:
        The index of the candidate, and the positions (d, slots) in their frame.
    """
    walk = surface.disk.branch_points
    gluings = [candidate.in_walk_order(walk) for candidate in candidates]
    orders = [np.array(candidate.places(walk)) for candidate in candidates]
    attempts = []
    for attempt in _attempts(surface, added, gluings, orders, prefer_first):
        attempts.append(attempt)
        if attempt.blurred_share <= MOST_BLURRED_SHARE:
            break
    best = min(attempts, key=lambda attempt: attempt.coarseness)
    return best.index, framed(best.positions, surface, gluings[best.index], orders[best.index])


def _attempts(
    surface: CutSurface, added: Bools, gluings: Sequence[Gluing], orders: Sequence[Ints], prefer_first: bool
) -> Iterator[Attempt]:
    """Maps of the surface, the cheapest first. Nearly every shape takes the first."""

    @cache
    def cover(index: int) -> Cover:
        return glue(surface.mesh, surface.disk, gluings[index])

    def attempt(index: int, hierarchy: Hierarchy, positions: Complexes, *efforts: Diligence) -> Attempt:
        embedding = empty_embedding(cover(index))
        embedding.positions[hierarchy.slots] = positions
        for effort in efforts:
            sharpness = refine(hierarchy, embedding, effort)
        blurred = (sharpness.max(axis=1) < BLURRED)[surface.disk.faces[~added]].any(axis=1)
        return Attempt(
            index,
            np.ascontiguousarray(embedding.positions.T),
            coarseness(surface, added, sharpness.clip(min=LOST)),
            float(np.average(blurred, weights=surface.mesh.areas[~added])),
        )

    hierarchy, (first, first_start), later = _starts(surface, added, gluings, orders)
    preferred = first if prefer_first else None
    if prefer_first:
        yield attempt(first, hierarchy, first_start.positions, Diligence())
    starts = {first: first_start, **dict(later)}
    chosen = min(starts, key=lambda index: starts[index].coarseness / (HANDICAP if index == preferred else 1))
    if chosen != preferred:
        yield attempt(chosen, hierarchy, starts[chosen].positions, Diligence())

    # Hundreds of like pieces all vanish from a coarse mesh, which then keeps no room for them. The harmonic
    # map lays them side by side, so it is the better start wherever it has crushed nothing.
    if added.any() and cover(chosen).size <= MOST_WHOLE_NODES:
        harmonic = surface.system(gluings[chosen]).harmonic()
        if image_areas(surface.disk.corners(harmonic)).min() > LEAST_AREA:
            whole = build_hierarchy(surface, added, len(surface.mesh.vertices))
            yield attempt(chosen, whole, harmonic.T, *WHOLE_EFFORTS)

    for effort in GREATER_EFFORTS:
        yield attempt(chosen, hierarchy, starts[chosen].positions, effort)


def _starts(
    surface: CutSurface, added: Bools, gluings: Sequence[Gluing], orders: Sequence[Ints]
) -> tuple[Hierarchy, tuple[int, Start], Iterator[tuple[int, Start]]]:
    """A hierarchy, and (index, start) for the gluings that map its base: the first, and lazily the rest."""
    for vertices in BASE_VERTICES_A_POINT:
        hierarchy = build_hierarchy(surface, added, vertices * gluings[0].points)
        detail = Squeeze().detail(hierarchy, 0, Diligence())
        tried = (start(hierarchy, *cover, detail) for cover in zip(gluings, orders, strict=True))
        starts = ((index, found) for index, found in enumerate(tried) if found is not None)
        if first := next(starts, None):
            return hierarchy, first, starts
    raise InputError("this cover shrinks a long part of the surface to a point; choose fewer branch points")

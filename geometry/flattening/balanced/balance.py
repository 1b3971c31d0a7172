"""The balanced map, from the choice of a gluing on the base to further attempts at a hard shape."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from geometry.arrays import Bools, Complexes
from geometry.cover.cut_surface import CutSurface
from geometry.cover.glue import glue
from geometry.distortion import image_areas
from geometry.flattening.balanced.embedding import empty_embedding
from geometry.flattening.balanced.levels import Diligence, Squeeze, refine
from geometry.flattening.balanced.start import LEAST_AREA, Start, coarseness, start
from geometry.flattening.progressive.hierarchy import Hierarchy, build_hierarchy
from hurwitz import Gluing
from hurwitz.errors import InputError

BASE_VERTICES_A_POINT = (6, 0)
"""The first shows enough of the shape to choose a gluing. If a long tube of that base shrinks to rounding
noise under every gluing, the base is decimated as far as it will go."""

HANDICAP = 3.0
"""The first gluing is kept unless another is this much less coarse, which is a third sharper. Smaller
differences come and go with noise on the vertices, and would give like meshes unlike images."""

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
    """The `positions` (d, slots) of one map, and how well they show the input."""

    positions: Complexes
    coarseness: float
    blurred_share: float


def balance(
    surface: CutSurface, added: Bools, gluings: Sequence[Gluing], *, prefer_first: bool
) -> tuple[int, Complexes]:
    """Choose a gluing, and make its balanced map, which does not depend on the other candidates.

    Args:
        surface: The surface and its cut.
        added: (m,) the faces that need no resolution.
        gluings: The candidates, in the order of the cut.
        prefer_first: Keep the first unless another is clearly better.

    Returns:
        The index of the gluing, and the positions (d, slots).
    """
    hierarchy, starts = _starts(surface, added, gluings)
    handicap = HANDICAP if prefer_first else 1
    chosen = min(starts, key=lambda index: starts[index].coarseness * (handicap if index else 1))
    attempts = []
    for attempt in _attempts(surface, added, gluings[chosen], hierarchy, starts[chosen]):
        attempts.append(attempt)
        if attempt.blurred_share <= MOST_BLURRED_SHARE:
            break
    return chosen, min(attempts, key=lambda attempt: attempt.coarseness).positions


def _attempts(
    surface: CutSurface, added: Bools, gluing: Gluing, hierarchy: Hierarchy, first: Start
) -> Iterator[Attempt]:
    """Maps of one cover, the cheapest first. Nearly every shape takes the first."""
    cover = glue(surface.mesh, surface.disk, gluing)

    def attempt(hierarchy: Hierarchy, positions: Complexes, *efforts: Diligence) -> Attempt:
        embedding = empty_embedding(cover)
        embedding.positions[hierarchy.slots] = positions
        for effort in efforts:
            sharpness = refine(hierarchy, embedding, effort)
        blurred = (sharpness.max(axis=1) < BLURRED)[surface.disk.faces[~added]].any(axis=1)
        return Attempt(
            np.ascontiguousarray(embedding.positions.T),
            coarseness(surface, added, sharpness.clip(min=LOST)),
            float(np.average(blurred, weights=surface.mesh.areas[~added])),
        )

    yield attempt(hierarchy, first.positions, Diligence())

    # Hundreds of like pieces all vanish from a coarse mesh, which then keeps no room for them. The harmonic
    # map lays them side by side, so it is the better start wherever it has crushed nothing.
    if added.any() and cover.size <= MOST_WHOLE_NODES:
        harmonic = surface.system(gluing).harmonic()
        if image_areas(surface.disk.corners(harmonic)).min() > LEAST_AREA:
            whole = build_hierarchy(surface, added, len(surface.mesh.vertices))
            yield attempt(whole, harmonic.T, *WHOLE_EFFORTS)

    for effort in GREATER_EFFORTS:
        yield attempt(hierarchy, first.positions, effort)


def _starts(
    surface: CutSurface, added: Bools, gluings: Sequence[Gluing]
) -> tuple[Hierarchy, dict[int, Start]]:
    """A hierarchy, and the map of its base under each gluing that gives one, by index."""
    for vertices in BASE_VERTICES_A_POINT:
        hierarchy = build_hierarchy(surface, added, vertices * gluings[0].points)
        detail = Squeeze().detail(hierarchy, 0, Diligence())
        tried = [start(hierarchy, gluing, detail) for gluing in gluings]
        starts = {index: found for index, found in enumerate(tried) if found is not None}
        if starts:
            return hierarchy, starts
    raise InputError("this cover shrinks a long part of the surface to a point; choose fewer branch points")

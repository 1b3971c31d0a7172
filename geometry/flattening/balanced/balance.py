"""The balanced map, from the choice of a gluing on the base to further attempts at a hard shape."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from geometry.arrays import Bools, Complexes
from geometry.cover.cut_surface import CutSurface
from geometry.cover.glue import glue
from geometry.distortion import image_areas
from geometry.flattening.balanced.embedding import empty_embedding
from geometry.flattening.balanced.levels import Squeeze, refine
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

GREATER_EFFORTS = (4, 12)
"""Of the later attempts, each with the next best gluing."""

WHOLE_EFFORTS = (2, 2)
MOST_WHOLE_NODES = 500_000
"""The rounds of an attempt that starts from the harmonic map, and the largest cover that is worth one."""

BLURRED = 0.1
MOST_BLURRED_SHARE = 1e-3
"""A vertex is blurred if its best sharpness is below the first, which is an s2 of about 0.07."""

LOST = 0.05
"""Attempts are compared with no sharpness counted as less, so that one crushed spot does not decide."""


@dataclass(frozen=True, eq=False)
class Attempt:
    """The `positions` (d, slots) under the gluing at `index`, and how well they show the input."""

    index: int
    positions: Complexes
    coarseness: float
    blurred_share: float


def balance(surface: CutSurface, added: Bools, gluings: Sequence[Gluing]) -> tuple[int, Complexes]:
    """Choose a gluing, and make its balanced map.

    Args:
        surface: The surface and its cut.
        added: (m,) the faces that need no resolution.
        gluings: The candidates, in the order of the cut.

    Returns:
        The index of the gluing, and the positions (d, slots).
    """
    attempts = []
    for attempt in _attempts(surface, added, gluings):
        attempts.append(attempt)
        if attempt.blurred_share <= MOST_BLURRED_SHARE:
            break
    best = min(attempts, key=lambda attempt: attempt.coarseness)
    return best.index, best.positions


def _attempts(surface: CutSurface, added: Bools, gluings: Sequence[Gluing]) -> Iterator[Attempt]:
    """Maps, the cheapest first. Nearly every shape takes the first."""
    hierarchy, starts = _starts(surface, added, gluings)
    ranked = sorted(starts, key=lambda index: starts[index].coarseness * (HANDICAP if index else 1))

    def attempt(index: int, hierarchy: Hierarchy, positions: Complexes, efforts: Sequence[int]) -> Attempt:
        embedding = empty_embedding(glue(surface.mesh, surface.disk, gluings[index]))
        embedding.positions[hierarchy.slots] = positions
        for effort in efforts:
            sharpness = refine(hierarchy, embedding, effort)
        blurred = (sharpness.max(axis=1) < BLURRED)[surface.disk.faces[~added]].any(axis=1)
        share = float(np.average(blurred, weights=surface.mesh.areas[~added]))
        by_sheet = np.ascontiguousarray(embedding.positions.T)
        return Attempt(index, by_sheet, coarseness(surface, added, sharpness.clip(min=LOST)), share)

    first = ranked[0]
    yield attempt(first, hierarchy, starts[first].positions, [1])

    # Hundreds of like pieces all vanish from a coarse mesh, which then keeps no room for them. The harmonic
    # map lays them side by side, so it is the better start wherever it has crushed nothing.
    vertices = len(surface.mesh.vertices)
    if added.any() and vertices * gluings[first].degree <= MOST_WHOLE_NODES:
        harmonic = surface.system(gluings[first]).harmonic()
        if image_areas(surface.disk.corners(harmonic)).min() > LEAST_AREA:
            yield attempt(first, build_hierarchy(surface, added, vertices), harmonic.T, WHOLE_EFFORTS)

    for number, effort in enumerate(GREATER_EFFORTS, 1):
        index = ranked[number % len(ranked)]
        yield attempt(index, hierarchy, starts[index].positions, [effort])


def _starts(
    surface: CutSurface, added: Bools, gluings: Sequence[Gluing]
) -> tuple[Hierarchy, dict[int, Start]]:
    """A hierarchy, and the map of its base under each gluing that gives one, by index."""
    for vertices in BASE_VERTICES_A_POINT:
        hierarchy = build_hierarchy(surface, added, vertices * gluings[0].points)
        detail = Squeeze().detail(hierarchy, 0)
        tried = [start(hierarchy, gluing, detail) for gluing in gluings]
        starts = {index: found for index, found in enumerate(tried) if found is not None}
        if starts:
            return hierarchy, starts
    raise InputError("this cover shrinks a long part of the surface to a point; choose fewer branch points")

"""The balanced map, from the choice of a gluing on the base to a second attempt for a hard shape."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from geometry.arrays import Bools, Complexes
from geometry.cover.cut_surface import CutSurface
from geometry.cover.glue import glue
from geometry.flattening.balanced.embedding import empty_embedding
from geometry.flattening.balanced.levels import Squeeze, refine
from geometry.flattening.balanced.start import Start, coarseness, start
from geometry.flattening.progressive.hierarchy import Hierarchy, build_hierarchy
from hurwitz import Gluing
from hurwitz.errors import InputError

BASE_VERTICES_A_POINT = (6, 0)
"""The first shows enough of the shape to choose a gluing. If a long tube of that base shrinks to rounding
noise under every gluing, the base is decimated as far as it will go."""

HANDICAP = 3.0
"""The first gluing is kept unless another is this much less coarse, which is a third sharper. Smaller
differences come and go with noise on the vertices, and would give like meshes unlike images."""

EFFORTS = (1, 4, 12)
"""Of the attempts. Each takes the next best gluing, and is made only if the last left too much blurred."""

BLURRED = 0.1
MOST_BLURRED_SHARE = 1e-3
"""A vertex is blurred if its best sharpness is below the first, which is an s2 of about 0.07."""


class Collapsed(InputError):
    """Every gluing that was tried shrinks a part of the surface to rounding noise."""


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
    hierarchy, starts = _starts(surface, added, gluings)
    ranked = sorted(starts, key=lambda index: starts[index].coarseness * (HANDICAP if index else 1))
    attempts = []
    for number, effort in enumerate(EFFORTS):
        index = ranked[number % len(ranked)]
        embedding = empty_embedding(glue(surface.mesh, surface.disk, gluings[index]))
        embedding.positions[hierarchy.slots] = starts[index].positions
        sharpness = refine(hierarchy, embedding, effort)
        blurred = (sharpness.max(axis=1) < BLURRED)[surface.disk.faces[~added]].any(axis=1)
        share = float(np.average(blurred, weights=surface.mesh.areas[~added]))
        positions = np.ascontiguousarray(embedding.positions.T)
        attempts.append(Attempt(index, positions, coarseness(surface, added, sharpness), share))
        if share <= MOST_BLURRED_SHARE:
            break
    best = min(attempts, key=lambda attempt: (attempt.blurred_share, attempt.coarseness))
    return best.index, best.positions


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
    raise Collapsed("this cover shrinks a long part of the surface to a point; choose fewer branch points")

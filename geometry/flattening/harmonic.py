"""The paper's map, and the choice among gluings for it."""

from collections.abc import Sequence

import numpy as np

from geometry.arrays import Complexes
from geometry.cover.cut_surface import CutSurface
from geometry.distortion import measure
from geometry.flattening.progressive.hierarchy import build_hierarchy
from hurwitz import Gluing

COARSE_VERTICES_A_POINT = 25
"""So many rank gluings much as the whole mesh does."""


def harmonic(surface: CutSurface, gluings: Sequence[Gluing]) -> tuple[int, Complexes]:
    """The index of the best of some gluings, which are in the cut's order, and its positions (d, slots)."""
    chosen = int(np.argmax(merits(surface, gluings))) if len(gluings) > 1 else 0
    return chosen, surface.system(gluings[chosen]).harmonic()


def merits(surface: CutSurface, gluings: Sequence[Gluing]) -> list[float]:
    """Resolution over median condition number, for each gluing's harmonic map of a coarse copy."""
    none_added = np.zeros(len(surface.mesh.faces), bool)
    coarse = build_hierarchy(surface, none_added, COARSE_VERTICES_A_POINT * gluings[0].points).base
    found = []
    for gluing in gluings:
        system = coarse.system(gluing)
        # Decimation can leave a flat face, whose figures are not numbers but weigh nothing.
        with np.errstate(divide="ignore", invalid="ignore"):
            distortion = measure(coarse.mesh, coarse.disk.corners(system.harmonic()))
            found.append(distortion.resolution / distortion.median_condition)
    return np.nan_to_num(found).tolist()

"""Removing handles: cut round each one, and cap both sides of the cut."""

import numpy as np

from geometry.arrays import Ints
from geometry.repair.draft import Draft
from geometry.repair.graphs import face_components, heaviest_forest
from geometry.repair.holes import close_holes
from geometry.repair.manifold import split_fans


def genus(draft: Draft) -> int:
    """The number of handles of a closed connected manifold, from Euler's formula."""
    return (4 + len(draft.faces) - 2 * int(draft.used.sum())) // 4


def remove_handles(draft: Draft) -> Draft:
    """A closed connected surface with the same faces and no handles. Each round cuts many at once."""
    for _ in range(genus(draft)):
        draft = close_holes(split_fans(draft, _unglued(draft, _cuts(draft))))[0]
        if not genus(draft):
            break
    return draft


def _unglued(draft: Draft, loops: list[Ints]) -> Ints:
    partner, cut = draft.twins.copy(), np.concatenate(loops)
    partner[cut] = partner[draft.twins[cut]] = -1
    return partner


def _cuts(draft: Draft) -> list[Ints]:
    """Short loops that share no vertex, and that together leave the surface in one piece."""
    from geometry.repair.loops import short_loops  # Only meshes with handles pay for importing numba.

    taken, loops = np.zeros(len(draft.vertices), bool), []
    for loop in sorted(short_loops(draft), key=lambda loop: draft.lengths[loop].sum()):
        if not taken[draft.tails[loop]].any():
            taken[draft.tails[loop]] = True
            loops.append(loop)
    # Of the loops between the regions that all of them would leave, the longest stay uncut.
    region, edge = face_components(_unglued(draft, loops)), np.array([loop[0] for loop in loops])
    sides = region[edge // 3], region[draft.twins[edge] // 3]
    uncut = set(heaviest_forest(region.max() + 1, *sides, np.arange(len(loops))).tolist())
    return [loop for index, loop in enumerate(loops) if index not in uncut]

"""Removing handles: cut round each one, and cap both sides of the cut."""

import numpy as np

from geometry.arrays import Ints
from geometry.repair.draft import Draft
from geometry.repair.graphs import face_components, heaviest_forest
from geometry.repair.holes import close_holes
from geometry.repair.manifold import split_fans


def genus(draft: Draft, pieces: int) -> int:
    """The number of handles g of so many closed manifolds, from V - E + F = V - F / 2 = 2 pieces - 2 g."""
    return (4 * pieces + len(draft.faces) - 2 * int(draft.used.sum())) // 4


def remove_handles(draft: Draft, pieces: int) -> Draft:
    """As many closed pieces, with the same faces and no handles. Each round cuts many at once."""
    for _ in range(genus(draft, pieces)):
        draft = close_holes(split_fans(draft, _unglued(draft, _cuts(draft))))[0]
        if not genus(draft, pieces):
            break
    return draft


def _unglued(draft: Draft, loops: list[Ints]) -> Ints:
    """The twins, with -1 along the loops."""
    partner = draft.twins.copy()
    cut = np.concatenate(loops)
    partner[cut] = partner[draft.twins[cut]] = -1
    return partner


def _cuts(draft: Draft) -> list[Ints]:
    """Short loops that share no vertex, and that together leave each piece whole."""
    from geometry.repair.loops import short_loops  # Only meshes with handles pay for importing numba.

    taken = np.zeros(len(draft.vertices), bool)
    loops = []
    for loop in sorted(short_loops(draft), key=lambda loop: draft.lengths[loop].sum()):
        if not taken[draft.tails[loop]].any():
            taken[draft.tails[loop]] = True
            loops.append(loop)
    # Of the loops between the regions that all of them would leave, the longest stay uncut.
    region = face_components(_unglued(draft, loops))
    edge = np.array([loop[0] for loop in loops])
    left = region[edge // 3]
    right = region[draft.twins[edge] // 3]
    uncut = set(heaviest_forest(region.max() + 1, left, right, np.arange(len(loops))).tolist())
    return [loop for index, loop in enumerate(loops) if index not in uncut]

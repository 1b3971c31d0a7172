"""An elimination order for the cover's Laplacian: nested dissection, built from the leaves up.

Patches of faces merge in pairs, shortest perimeter first, and a node is eliminated by the merge that
encloses it. The small patches are grown once, on the disk, and serve every sheet. The larger ones are
grown on the cover, because the preimage of a short cut of the surface is far longer than a torus needs.
"""

import numpy as np
from numba import njit

from geometry.arrays import Ints
from geometry.cover.cut import Disk
from geometry.cover.glue import Cover
from geometry.mesh import Mesh

LEAF_PERIMETER = 24
GROWTH = 1.15


def leaf_patches(mesh: Mesh, disk: Disk) -> Ints:
    """(m,) a small patch for each face. No patch crosses the cut."""
    twins = mesh.twins.astype(np.int32)
    twins[disk.rim_edges] = -1
    faces = np.arange(len(twins), dtype=np.int32) // 3
    return np.unique(_merge(faces, twins, 4, LEAF_PERIMETER)[0], return_inverse=True)[1].astype(np.int32)


def elimination_blocks(cover: Cover, leaves: Ints) -> Ints:
    """(nodes,) the step at which to eliminate each node; those of one step make a dense block."""
    count, sheets = int(leaves.max()) + 1, np.arange(cover.gluing.degree, dtype=np.int32)[:, None]
    patch = np.repeat(leaves, 3)
    border = patch != patch[cover.mesh.twins]
    border[cover.disk.rim_edges] = True
    sides = np.flatnonzero(border)
    sheet, twin = np.divmod(cover.twins[:, sides], len(border))
    twins = sheet * len(sides) + (np.cumsum(border, dtype=np.int32) - 1)[twin]
    steps = _merge((sheets * count + patch[sides]).ravel(), twins.ravel(), LEAF_PERIMETER, twins.size)[1]

    patch_of_slot = np.empty(len(cover.disk.vertex), np.int32)
    patch_of_slot[cover.disk.faces.ravel()] = patch
    blocks = np.empty(cover.size, np.int32)
    blocks[cover.nodes] = sheets * count + patch_of_slot
    tails = cover.nodes[:, cover.disk.faces.flat[sides]]
    np.maximum.at(blocks, tails.ravel(), steps + len(sheets) * count)
    return blocks


@njit(cache=True)
def _merge(patch: Ints, twins: Ints, first_limit: int, last_limit: int) -> tuple[Ints, Ints]:
    """Merge patches, given the patch and twin (or -1) of each of their sides, under a growing perimeter.

    Returns each patch's representative, and the merge that enclosed each side.
    """
    count = patch.max() + 1
    patch, steps = patch.copy(), np.zeros(len(patch), np.int32)
    into, perimeter = np.arange(count), np.zeros(count, np.int32)
    shared, busy = np.zeros(count, np.int32), np.zeros(count, np.int32)
    first, following = np.full(count, -1, np.int32), np.empty(len(patch), np.int32)
    for side in range(len(patch)):
        following[side], first[patch[side]] = first[patch[side]], side
        perimeter[patch[side]] += 1

    merged, limit = np.empty(count, np.int32), first_limit
    step = 0
    while limit <= 2 * last_limit and step < count - 1:
        bound = min(limit, last_limit)
        for a in range(count):
            if into[a] != a or busy[a] == limit or perimeter[a] > bound + bound // 2:
                continue
            # A patch waits for the neighbour with which it shares the most.
            side, b, best, joint = first[a], -1, 0.0, 0
            while side >= 0:
                if twins[side] >= 0 and patch[twins[side]] != a:
                    other = patch[twins[side]]
                    shared[other] += 1
                    total = perimeter[a] + perimeter[other]
                    if shared[other] > best * total:
                        b, best, joint = other, shared[other] / total, total - 2 * shared[other]
                side = following[side]
            side = first[a]
            while side >= 0:
                if twins[side] >= 0:
                    shared[patch[twins[side]]] = 0
                side = following[side]
            if b < 0 or busy[b] == limit or joint > bound:
                continue
            kept, perimeter[a] = -1, 0
            for side in (first[a], first[b]):
                while side >= 0:
                    after, patch[side] = following[side], a
                    if twins[side] >= 0 and (patch[twins[side]] == a or patch[twins[side]] == b):
                        steps[side] = step
                    else:
                        following[side], kept = kept, side
                        perimeter[a] += 1
                    side = after
            first[a], into[b], busy[a], merged[step] = kept, a, limit, b
            step += 1
        limit = max(limit + 1, int(limit * GROWTH))
    for b in merged[:step][::-1]:
        into[b] = into[into[b]]
    return into, steps

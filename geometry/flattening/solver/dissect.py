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
from geometry.flattening.kernels import helper
from geometry.mesh import Mesh

PAIR_PERIMETER = 4
LEAF_PERIMETER = 24
"""In edges. The leaves grow from pairs of faces to this, and each then holds about a dozen vertices."""

GROWTH = 1.15
"""Of the limit on the perimeter. It is slow, so that patches of like size merge with each other."""


def leaf_patches(mesh: Mesh, disk: Disk) -> Ints:
    """(m,) a small patch for each face. No patch crosses the cut."""
    twins = mesh.twins.astype(np.int32)
    twins[disk.rim_edges] = -1
    faces = np.arange(len(twins), dtype=np.int32) // 3
    representatives, _ = _merge(faces, twins, PAIR_PERIMETER, LEAF_PERIMETER)
    return np.unique(representatives, return_inverse=True)[1].astype(np.int32)


def elimination_blocks(cover: Cover, leaves: Ints) -> Ints:
    """(nodes,) the step at which to eliminate each node; those of one step make a dense block."""
    count = int(leaves.max()) + 1
    sheets = np.arange(cover.gluing.degree, dtype=np.int32)[:, None]
    patch = np.repeat(leaves, 3)
    border = patch != patch[cover.mesh.twins]
    border[cover.disk.rim_edges] = True
    sides = np.flatnonzero(border)
    sheet, twin = np.divmod(cover.twins[:, sides], len(border))
    twins = sheet * len(sides) + (np.cumsum(border, dtype=np.int32) - 1)[twin]
    _, steps = _merge((sheets * count + patch[sides]).ravel(), twins.ravel(), LEAF_PERIMETER, twins.size)

    # The nodes inside the leaves go first; one on a border goes with the last merge that touches it.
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

    Returns each patch's representative, and the merge that enclosed each side. A patch's sides are a
    linked list that ends in -1.
    """
    count = patch.max() + 1
    patch = patch.copy()
    perimeter = np.zeros(count, np.int32)
    first_side = np.full(count, -1, np.int32)
    next_side = np.empty(len(patch), np.int32)
    for side in range(len(patch)):
        next_side[side] = first_side[patch[side]]
        first_side[patch[side]] = side
        perimeter[patch[side]] += 1

    enclosed_by = np.zeros(len(patch), np.int32)
    into = np.arange(count)
    merged_under = np.zeros(count, np.int32)
    absorbed = np.empty(count, np.int32)
    shared = np.zeros(count, np.int32)
    limit = first_limit
    merges = 0
    # A patch merges once under each limit; the rounds past the last let the stragglers in.
    while limit <= 2 * last_limit and merges < count - 1:
        bound = min(limit, last_limit)
        for a in range(count):
            if into[a] != a or merged_under[a] == limit or perimeter[a] > bound + bound // 2:
                continue
            b, joint_perimeter = _closest(a, patch, twins, perimeter, first_side, next_side, shared)
            # A patch waits for its closest neighbour, and takes no other.
            if b < 0 or merged_under[b] == limit or joint_perimeter > bound:
                continue
            kept = -1
            perimeter[a] = 0
            for side in (first_side[a], first_side[b]):
                while side >= 0:
                    after = next_side[side]
                    patch[side] = a
                    if twins[side] >= 0 and (patch[twins[side]] == a or patch[twins[side]] == b):
                        enclosed_by[side] = merges
                    else:
                        next_side[side] = kept
                        kept = side
                        perimeter[a] += 1
                    side = after
            first_side[a] = kept
            into[b] = a
            merged_under[a] = limit
            absorbed[merges] = b
            merges += 1
        limit = max(limit + 1, int(limit * GROWTH))
    for b in absorbed[:merges][::-1]:
        into[b] = into[into[b]]
    return into, enclosed_by


@helper
def _closest(
    a: int, patch: Ints, twins: Ints, perimeter: Ints, first_side: Ints, next_side: Ints, shared: Ints
) -> tuple[int, int]:
    """The neighbour that shares the most of their two perimeters, or -1, and the perimeter of their union.

    `shared` is zero before and after.
    """
    closest = -1
    best_share = 0.0
    joint_perimeter = 0
    side = first_side[a]
    while side >= 0:
        if twins[side] >= 0 and patch[twins[side]] != a:
            other = patch[twins[side]]
            shared[other] += 1
            both = perimeter[a] + perimeter[other]
            if shared[other] > best_share * both:
                closest = other
                best_share = shared[other] / both
                joint_perimeter = both - 2 * shared[other]
        side = next_side[side]
    side = first_side[a]
    while side >= 0:
        if twins[side] >= 0:
            shared[patch[twins[side]]] = 0
        side = next_side[side]
    return closest, joint_perimeter

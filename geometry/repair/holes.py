"""Closing holes: a triangulation of least area (Barequet and Sharir, 1995), refined to suit its rim."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import scipy  # Its subpackages load on first use, and a clean mesh needs no k-d tree.

from geometry.arrays import Floats, Ints
from geometry.repair.draft import Draft
from geometry.repair.slivers import longest_sides

EXACT = 96
"""The best triangulation takes cubic time, so longer rims are first cut down to this many vertices."""

GRADING = 0.3
"""How fast the edges of a cap grow with distance from its rim."""


def close_holes(draft: Draft) -> tuple[Draft, int, int]:
    """Cap every rim of an oriented manifold.

    Returns the closed surface, the number of holes, and the number of split vertices joined again.
    """
    if draft.twins.min() >= 0:
        return draft, 0, 0
    if len(draft.faces) == 1:  # Its cap would be the same face again. Joining opens others anyway.
        draft = draft.bisect(np.ones(3, bool))
    rims, target = _rims(draft)
    draft = replace(draft, faces=target[draft.faces])
    # Rims of like length need as many rounds of refinement, so they are capped together.
    batches = defaultdict(list)
    for ring in rims:
        batches[len(ring).bit_length() // 2].append(ring)
    edges = draft.edge_keys(draft.tails, draft.heads)
    size = len(draft.vertices)
    for batch in batches.values():
        faces = _triangulate(draft.vertices, batch)
        rim, faces = np.unique(faces, return_inverse=True)
        faces = faces.reshape(-1, 3)
        cap = _refine(Draft(draft.vertices[rim], faces, source=np.full(len(faces), -1), origin=rim))
        # A chord of the cap may already be an edge of the surface.
        low, high = np.sort(cap.origin[np.stack([cap.tails, cap.heads])], axis=0)
        chords = (cap.twins >= 0) & (low >= 0)
        chords[chords] = np.isin(low[chords] * size + high[chords], edges[np.isin(edges // size, rim)])
        cap = cap.bisect(chords)
        number = np.append(rim, len(draft.vertices) + np.arange(len(cap.vertices) - len(rim)))
        draft = replace(
            draft.with_points(cap.vertices[len(rim) :]),
            faces=np.concatenate([draft.faces, number[cap.faces]]),
            source=np.append(draft.source, cap.source),
        )
    return draft, len(rims), int((target != np.arange(size)).sum())


def _rims(draft: Draft) -> tuple[list[list[int]], Ints]:
    """The vertices round each hole, in its cap's direction, and the vertex that each vertex becomes.

    Holes that touched at a vertex became one when it was split. Where a rim meets two copies of a
    vertex they are joined again, unless that would bring back a non-manifold edge.
    """
    opened = draft.twins < 0
    onward = dict(zip(draft.heads[opened].tolist(), draft.tails[opened].tolist(), strict=True))
    own = len(draft.origin) + draft.origin.max() + np.arange(len(draft.origin))
    name = np.where(draft.origin < 0, own, draft.origin)
    around = draft.keep(np.isin(name, name[draft.heads[opened]])[draft.faces].sum(axis=1) > 0)
    tails, heads = name[around.tails], name[around.heads]
    _, edge, count = np.unique(tails * (own[-1] + 1) + heads, return_inverse=True, return_counts=True)
    doubled = count[edge] > 1
    names = np.where(np.isin(name, np.append(tails[doubled], heads[doubled])), own, name).tolist()

    rims, target = [], np.arange(len(names))
    for vertex in list(onward):
        path: list[int] = []
        place: dict[int, int] = {}
        while vertex in onward:
            if (start := place.get(names[vertex])) is None:
                place[names[vertex]] = len(path)
                path.append(vertex)
            else:
                target[vertex] = path[start]
                rims.append(path[start:])
                for passed in path[start + 1 :]:
                    del place[names[passed]]
                del path[start + 1 :]
            vertex = onward.pop(vertex)
        rims.append(path)
    return [rim for rim in rims if len(rim) > 2], target


def _cost(a: Floats, b: Floats, c: Floats) -> Floats:
    """A triangle's area from its squared sides, and a little more for long sides."""
    return np.sqrt(np.maximum(4 * a * b - (a + b - c) ** 2, 0)) / 4 + (a + b + c) / 50


def _triangulate(vertices: Floats, rims: list[list[int]]) -> Ints:
    faces, by_size = [], defaultdict(list)
    random = np.random.default_rng(0)
    for rim in rims:
        ring: Ints | list[int] = rim
        while len(ring) > EXACT:
            # Clip some of the cheapest ears, no two of them neighbours.
            ears = np.column_stack([np.roll(ring, 1), ring, np.roll(ring, -1)])
            cost = _cost(*((vertices[ears] - vertices[np.roll(ears, 1, axis=1)]) ** 2).sum(axis=2).T)
            lot = np.where(cost <= np.quantile(cost, 0.3), random.permutation(len(ring)), -1)
            clipped = (lot > np.roll(lot, 1)) & (lot > np.roll(lot, -1))
            faces.append(ears[clipped])
            ring = ears[~clipped, 1]
        by_size[len(ring)].append(ring)
    return np.concatenate(faces + [_cheapest(vertices, np.array(rings)) for rings in by_size.values()])


def _cheapest(vertices: Floats, rings: Ints) -> Ints:
    """The triangles of least total cost in each of p rings (p, k), by dynamic programming."""
    count, size = rings.shape
    squares = ((vertices[rings][:, :, None] - vertices[rings][:, None]) ** 2).sum(axis=3)
    best, apex = np.zeros((count, size, size)), np.zeros((count, size, size), np.int16)
    for span in range(2, size):
        i = np.arange(size - span)[:, None]
        m, j = i + np.arange(1, span), i + span
        total = best[:, i, m] + best[:, m, j] + _cost(squares[:, i, m], squares[:, m, j], squares[:, i, j])
        best[:, i, j] = total.min(axis=2, keepdims=True)
        apex[:, i, j] = i + 1 + total.argmin(axis=2, keepdims=True)
    faces, ring, i, j = [], np.arange(count), np.zeros(count, int), np.full(count, size - 1)
    while len(ring):
        m = apex[ring, i, j]
        faces.append(rings[ring[:, None], np.column_stack([i, m, j])])
        ring, i, j = np.append(ring, ring), np.append(i, m), np.append(m, j)
        ring, i, j = ring[j - i > 1], i[j - i > 1], j[j - i > 1]
    return np.concatenate(faces)


def _refine(cap: Draft) -> Draft:
    """Split, flip and smooth, until edges match the rim's near it and grow slowly away from it."""
    rim, opened = len(cap.vertices), cap.twins < 0
    ends = np.append(cap.tails[opened], cap.heads[opened])
    spacing = np.bincount(ends, np.tile(cap.lengths[opened], 2)) / np.bincount(ends)
    tree = scipy.spatial.KDTree(cap.vertices)
    for _ in range(20):
        cap = cap.delaunay()
        long = (cap.twins >= 0) & (cap.lengths == np.repeat(longest_sides(cap), 3))
        distance, nearest = tree.query((cap.vertices[cap.tails[long]] + cap.vertices[cap.heads[long]]) / 2)
        long[long] = cap.lengths[long] > 2 * (spacing[nearest] + GRADING * distance)
        if not long.any() or len(cap.vertices) > 10 * rim:
            break
        cap = cap.bisect(long)
        sums = np.column_stack([np.bincount(cap.tails, axis) for axis in cap.vertices[cap.heads].T])
        inner = (cap.vertices[rim:] + sums[rim:] / np.bincount(cap.tails)[rim:, None]) / 2
        cap = replace(cap, vertices=np.concatenate([cap.vertices[:rim], inner]))
    return cap

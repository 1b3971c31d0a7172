"""Closing holes: a triangulation of least area (Barequet and Sharir, 1995), refined to suit its rim."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import scipy  # Its subpackages load on first use, and a clean mesh needs no k-d tree.

from geometry.arrays import Floats, Ints, sums
from geometry.repair.draft import Draft
from geometry.repair.graphs import face_components
from geometry.repair.slivers import longest_sides

EXACT = 96
"""The best triangulation takes cubic time, so longer rims are first cut down to this many vertices."""

CHEAP_EARS = 0.3
"""Each round of cutting down chooses among this share of the ears, the cheapest."""

SIDE_COST = 0.02
"""Times a triangle's squared sides. A flat hole has one area however it is filled, and then this decides."""

FINEST = 2.0
GRADING = 0.6
"""A cap's edge is split if longer than FINEST rim edges, plus GRADING times its distance from the rim."""

LONG_RIM = 256
"""A cap shows nothing, so that of a longer rim is made no finer than if the rim had this many edges."""

ROUGH_SEARCH = 0.05
"""In the cap of a long rim, the distance to it may be too large by this share."""

REFINEMENTS = 20
"""A bound on the rounds of splitting. Each halves the longest edges."""

GROWTH = 10
"""Splitting stops once a cap has this many vertices for each on its rim."""


def close_holes(draft: Draft) -> tuple[Draft, int, int]:
    """Cap every rim of an oriented manifold.

    Returns the closed surface, the number of holes, and the number of split vertices joined again.
    """
    if draft.twins.min() >= 0:
        return draft, 0, 0
    if len(draft.faces) == 1:  # Its cap would be the same face again. Among others, it is opened anyway.
        draft = draft.bisect(np.ones(3, bool))
    rims, target = _rims(draft)
    rejoined = int((target != np.arange(len(target))).sum())
    draft = replace(draft, faces=target[draft.faces])
    # Rims of like length need as many rounds of refinement, so they are capped together.
    batches = defaultdict(list)
    for ring in rims:
        batches[len(ring).bit_length() // 2].append(ring)
    # Good triangles serve the harmonic map of one piece. Among several, the largest caps are taken off again.
    graded = not face_components(draft.twins).any()
    for batch in batches.values():
        draft = _with_caps(draft, batch, graded)
    return draft, len(rims), rejoined


def _with_caps(draft: Draft, rims: list[list[int]], graded: bool) -> Draft:
    """The draft with these holes closed. The caps are first a mesh apart, whose `origin` is the rim."""
    rim, faces = np.unique(_triangulate(draft.vertices, rims), return_inverse=True)
    faces = faces.reshape(-1, 3)
    cap = Draft(draft.vertices[rim], faces, source=np.full(len(faces), -1), origin=rim)
    if graded:
        cap = _refine(cap, max(1, len(rim) / len(rims) / LONG_RIM))

    # A chord of the cap may already be an edge of the surface. A new vertex on it tells them apart.
    tails = cap.origin[cap.tails]
    heads = cap.origin[cap.heads]
    chords = (cap.twins >= 0) & (tails >= 0) & (heads >= 0)
    at_rim = np.isin(draft.tails, rim, kind="table")
    edges = draft.edge_keys(draft.tails[at_rim], draft.heads[at_rim])
    chords[chords] = np.isin(draft.edge_keys(tails[chords], heads[chords]), edges)
    cap = cap.bisect(chords)

    inner = cap.vertices[len(rim) :]
    number = np.append(rim, len(draft.vertices) + np.arange(len(inner)))
    return replace(
        draft.with_points(inner),
        faces=np.concatenate([draft.faces, number[cap.faces]]),
        source=np.append(draft.source, cap.source),
    )


def _rims(draft: Draft) -> tuple[list[list[int]], Ints]:
    """The vertices round each hole, in its cap's direction, and the vertex that each vertex becomes.

    Holes that touched at a vertex became one when it was split. Where a rim meets two copies of a
    vertex they are joined again, and the loop between them is a hole of its own.
    """
    opened = draft.twins < 0
    onward = dict(zip(draft.heads[opened].tolist(), draft.tails[opened].tolist(), strict=True))
    names = _names(draft).tolist()
    rims = []
    target = np.arange(len(names))
    for vertex in list(onward):
        path: list[int] = []
        place: dict[int, int] = {}
        while vertex in onward:
            start = place.get(names[vertex])
            if start is None:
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


def _names(draft: Draft) -> Ints:
    """(n,) equal for the copies of one vertex, unless joining them would bring back a non-manifold edge."""
    unique = len(draft.origin) + draft.origin.max() + np.arange(len(draft.origin))
    name = np.where(draft.origin < 0, unique, draft.origin)
    on_a_rim = np.isin(name, name[draft.heads[draft.twins < 0]])
    around = draft.keep(on_a_rim[draft.faces].sum(axis=1) > 0)
    tails = name[around.tails]
    heads = name[around.heads]
    _, edge, count = np.unique(tails * (unique[-1] + 1) + heads, return_inverse=True, return_counts=True)
    doubled = count[edge] > 1
    return np.where(np.isin(name, np.append(tails[doubled], heads[doubled])), unique, name)


def _cost(a: Floats, b: Floats, c: Floats) -> Floats:
    """A triangle's area by Heron's formula from its squared sides, and a little more for long sides."""
    return np.sqrt(np.maximum(4 * a * b - (a + b - c) ** 2, 0)) / 4 + SIDE_COST * (a + b + c)


def _triangulate(vertices: Floats, rims: list[list[int]]) -> Ints:
    """Faces that fill the rims, with no new vertex."""
    faces = []
    by_size = defaultdict(list)
    random = np.random.default_rng(0)
    for rim in rims:
        ring: Ints | list[int] = rim
        while len(ring) > EXACT:
            # Clip some of the cheapest ears, no two of them neighbours.
            ears = np.column_stack([np.roll(ring, 1), ring, np.roll(ring, -1)])
            cost = _cost(*((vertices[ears] - vertices[np.roll(ears, 1, axis=1)]) ** 2).sum(axis=2).T)
            lot = np.where(cost <= np.quantile(cost, CHEAP_EARS), random.permutation(len(ring)), -1)
            clipped = (lot > np.roll(lot, 1)) & (lot > np.roll(lot, -1))
            faces.append(ears[clipped])
            ring = ears[~clipped, 1]
        by_size[len(ring)].append(ring)
    return np.concatenate(faces + [_cheapest(vertices, np.array(rings)) for rings in by_size.values()])


def _cheapest(vertices: Floats, rings: Ints) -> Ints:
    """The triangles of least total cost in each of p rings (p, k), by dynamic programming:

    best(i, j) = the least, over i < m < j, of best(i, m) + best(m, j) + cost(i, m, j).
    """
    count, size = rings.shape
    squares = ((vertices[rings][:, :, None] - vertices[rings][:, None]) ** 2).sum(axis=3)
    best = np.zeros((count, size, size))
    apex = np.zeros((count, size, size), np.int16)
    for span in range(2, size):
        i = np.arange(size - span)[:, None]
        m = i + np.arange(1, span)
        j = i + span
        total = best[:, i, m] + best[:, m, j] + _cost(squares[:, i, m], squares[:, m, j], squares[:, i, j])
        best[:, i, j] = total.min(axis=2, keepdims=True)
        apex[:, i, j] = i + 1 + total.argmin(axis=2, keepdims=True)

    # Each chord from i to j has its triangle, whose other two sides are the next chords.
    faces = []
    ring = np.arange(count)
    i = np.zeros(count, int)
    j = np.full(count, size - 1)
    while len(ring):
        m = apex[ring, i, j]
        faces.append(rings[ring[:, None], np.column_stack([i, m, j])])
        chords = np.hstack([[ring, i, m], [ring, m, j]])
        ring, i, j = chords[:, chords[2] - chords[1] > 1]
    return np.concatenate(faces)


def _refine(cap: Draft, coarsening: float) -> Draft:
    """Split, flip and smooth, until edges are FINEST x `coarsening` rim edges long near it, and grow from it.

    A coarsened cap may keep a few long edges. Its slivers yield a few more in each round, for ever.
    """
    finest = FINEST * coarsening
    spared = int(coarsening) - 1
    # From the middle of a round hole the whole rim is about as near, and an exact search visits all of it.
    slack = ROUGH_SEARCH if spared else 0
    rim = len(cap.vertices)
    opened = cap.twins < 0
    ends = np.append(cap.tails[opened], cap.heads[opened])
    spacing = sums(ends, np.tile(cap.lengths[opened], 2)) / np.bincount(ends)
    tree = scipy.spatial.KDTree(cap.vertices)
    for _ in range(REFINEMENTS):
        cap = cap.delaunay()
        long = (cap.twins >= 0) & (cap.lengths == np.repeat(longest_sides(cap), 3))
        middles = (cap.vertices[cap.tails[long]] + cap.vertices[cap.heads[long]]) / 2
        distance, nearest = tree.query(middles, eps=slack)
        long[long] = cap.lengths[long] > finest * spacing[nearest] + GRADING * distance
        if long.sum() <= spared or len(cap.vertices) > GROWTH * rim:
            break
        cap = cap.bisect(long)
        # Each inner vertex moves halfway to the mean of its neighbours.
        totals = np.column_stack([sums(cap.tails, axis) for axis in cap.vertices[cap.heads].T])
        inner = (cap.vertices[rim:] + totals[rim:] / np.bincount(cap.tails)[rim:, None]) / 2
        cap = replace(cap, vertices=np.concatenate([cap.vertices[:rim], inner]))
    return cap

"""Joining what a file stores apart: triangle soups, seams and T-junctions.

Only vertices on open edges are joined, so a closed surface that touches itself stays as it is.
"""

from dataclasses import replace

import numpy as np
import scipy  # Its subpackages load on first use, and a clean mesh needs no k-d tree.

from geometry.arrays import Bools, Ints
from geometry.repair.draft import Draft, following
from geometry.repair.findings import Findings
from geometry.repair.graphs import components, first_equal, leaders
from geometry.repair.nearest import TINY
from geometry.repair.slivers import FLATNESS, degenerate, longest_sides
from hurwitz.errors import InputError

GAP = 0.1
"""Open vertices are one if they are closer than this share of the thinnest face at either."""

SEAM_NEIGHBOURS = 8
"""How many near vertices are tried for each open one, itself included. A soup has about six at a place."""

NOISE_MARGIN = 3
"""In a mesh that is mostly seams, gaps of up to this many times their median are noise too."""

JUNCTION_NEIGHBOURS = 6
"""How many vertices near the middle of an open edge are tried for lying on it."""

JUNCTION_ROUNDS = 8
"""Each round breaks an edge at one vertex, so this many mend edges with up to 255."""

END_MARGIN = 1e-5
"""A vertex nearer than this share of an edge to its end does not break it."""


def weld(draft: Draft, found: Findings) -> Draft:
    """Join seams, collapse edges of no length, and drop the faces that repeat a vertex or a face."""
    place = first_equal(draft.vertices + 0.0)  # Adding zero makes -0.0 equal to 0.0.
    draft = _distinct(_merge(draft, np.arange(len(place)), found), place, found)
    rim = _open_vertices(draft)
    if len(rim):
        target = np.arange(len(place))
        target[rim] = rim[leaders(place[rim])]
        welded = _merge(draft, target, found)
        welded = _merge(welded, _near_seams(welded), found)
        found.add("welded", draft.used.sum() - welded.used.sum())
        draft = welded
    short = draft.lengths <= FLATNESS * np.repeat(longest_sides(draft), 3)
    if short.any():
        draft = _merge(draft, leaders(components(len(place), draft.tails[short], draft.heads[short])), found)
    return _distinct(_stitch_junctions(draft, found), place, found) if len(rim) or short.any() else draft


def _merge(draft: Draft, target: Ints, found: Findings) -> Draft:
    """Rename each vertex to its target, and drop the faces that are left with a vertex twice."""
    if (target[draft.faces] != draft.faces).any():
        draft = replace(draft, faces=target[draft.faces])
    a, b, c = draft.faces.T
    proper = (a != b) & (b != c) & (c != a)
    found.add("degenerate", (~proper).sum())
    draft = draft.keep(proper)
    if degenerate(draft).all():
        raise InputError("the mesh has no area: the corners of every face coincide or lie in line")
    return draft


def _distinct(draft: Draft, place: Ints, found: Findings) -> Draft:
    """Keep the first of the faces whose corners are in the same places, in any order."""
    every = np.arange(len(draft.faces))
    kept = first_equal(np.sort(place[draft.faces], axis=1)) == every
    if not kept.all():
        kept |= _in_own_solid(draft, kept) & (
            first_equal(np.sort(draft.faces, axis=1).astype(np.int64)) == every
        )
    found.add("duplicates", (~kept).sum())
    return draft.keep(kept)


def _in_own_solid(draft: Draft, first: Bools) -> Bools:
    """(m,) true in the closed pieces that have some `first` face. Two solids that touch both stay whole."""
    piece = components(len(draft.vertices), draft.tails, draft.heads)[draft.faces[:, 0]]
    closed = np.bincount(np.repeat(piece, 3), draft.twins < 0) == 0
    return (closed & (np.bincount(piece, first) > 0))[piece]


def _open_vertices(draft: Draft) -> Ints:
    alone = draft.sharing == 1
    return np.flatnonzero(np.bincount(np.concatenate([draft.tails[alone], draft.heads[alone]])))


def _near_seams(draft: Draft) -> Ints:
    """The vertex that each one becomes, where rounding has left the two sides of a seam apart."""
    rim = _open_vertices(draft)
    target = np.arange(len(draft.vertices))
    if len(rim) < 2:
        return target
    thinnest = np.full(len(target), np.inf)
    heights = 2 * draft.areas / np.maximum(longest_sides(draft), TINY)
    np.minimum.at(thinnest, draft.tails, np.repeat(heights, 3))
    reach = GAP * thinnest[rim]
    points = draft.vertices[rim]
    distance, other = scipy.spatial.KDTree(points).query(
        points, k=range(2, min(len(rim), SEAM_NEIGHBOURS) + 1)
    )
    close = distance <= np.minimum(reach[:, None], reach[other])
    if close[:, 0].mean() > 0.5:
        # Most gaps are seams, so they measure the noise, which the corners of slivers have too.
        close |= distance <= NOISE_MARGIN * np.median(distance[close])
    target[rim] = rim[leaders(components(len(rim), np.nonzero(close)[0], other[close]))]
    return target


def _stitch_junctions(draft: Draft, found: Findings) -> Draft:
    """Break open edges at the open vertices that lie on them."""
    for _ in range(JUNCTION_ROUNDS):
        vertex = _junctions(draft)
        if (vertex < 0).all():
            break
        found.add("junctions", (vertex >= 0).sum())
        draft = draft.insert(vertex)
    return draft


def _junctions(draft: Draft) -> Ints:
    """(3m,) an open vertex that lies on each open half-edge, or -1."""
    vertex = np.full(len(draft.tails), -1)
    rim = _open_vertices(draft)
    if len(rim) < 4:
        return vertex
    alone = np.flatnonzero(draft.sharing == 1)
    start = draft.vertices[draft.tails[alone]]
    side = draft.vertices[draft.heads[alone]] - start
    length = draft.lengths[alone, None]
    tree = scipy.spatial.KDTree(draft.vertices[rim])
    near = rim[tree.query(start + side / 2, k=min(len(rim), JUNCTION_NEIGHBOURS))[1]]

    offset = draft.vertices[near] - start[:, None]
    along = np.einsum("ekj,ej->ek", offset, side) / np.maximum(length**2, TINY)
    aside = np.linalg.norm(offset - along[..., None] * side[:, None], axis=2)
    # The gap must be small beside the face, and beside both parts of the edge.
    height = 2 * draft.areas[alone // 3, None] / np.maximum(length, TINY)
    room = np.minimum(np.minimum(along, 1 - along) * length, height)
    on_edge = (aside < GAP * room) & (room > END_MARGIN * length)
    on_edge &= near != draft.heads[following(alone), None]
    hit = np.flatnonzero(on_edge.any(axis=1))
    vertex[alone[hit]] = near[hit, on_edge[hit].argmax(axis=1)]
    return vertex

"""Opening each closed piece to a disc, along whose rim it can be joined to the others.

A narrow opening would be a neck, and whatever lies beyond a neck shrinks in the image. So an opening is
about as long as its piece: the longest hole that the piece had, lengthened where need be by slits along
edges. No area of the input is removed. The largest piece, the host, is opened only as far as the others need.
"""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from geometry.arrays import Bools, Floats, Ints, sums
from geometry.repair.draft import Draft
from geometry.repair.graphs import best_of, face_components, graph
from geometry.repair.manifold import split_fans

DEPTH = 0.3
"""A slit runs to a vertex that is farther from the rim than this share of the rim's length. The pole of
a hemisphere, at 0.25, needs none."""

SLITS = 3
"""The most slits in a piece. More would make a branching rim, which does not lie flat beside another."""

HOST_HOLE = 1.25
"""The host offers a hole of its own if that is within this factor of the length that is needed."""

LONGEST_EDGE = 0.05
"""Longer edges of a rim are halved, on a mesh of unit area. A straight edge could not follow a finer rim
that it is joined to, and would pull that rim together."""

MOST_NEW_VERTICES = 4000
"""Roughly; rims that are longer in all are halved less."""


def open_pieces(draft: Draft, piece: Ints, host: int, needed: float) -> tuple[Draft, Ints]:
    """Turn spheres into discs.

    Args:
        draft: Closed pieces of genus 0, with no unused vertex.
        piece: (m,) the piece of each face.
        host: The piece that the others will be set into.
        needed: The length of rim that the host should have.

    Returns:
        The discs, and the piece of each of their faces.
    """
    kept = ~_best_caps(draft, piece, host, needed)
    draft = draft.keep(kept).compact()
    piece = piece[kept]
    slit = _slits(draft, piece, host, needed)
    opened = split_fans(draft, np.where(slit, -1, draft.twins))
    # The banks of a slit of one edge have the same ends. A new vertex on each tells them apart.
    opened, piece = _halved(opened, piece, slit & (opened.twins >= 0))

    rim_length = opened.lengths[opened.twins < 0].sum()
    limit = max(LONGEST_EDGE * np.sqrt(opened.areas.sum()), rim_length / MOST_NEW_VERTICES)
    for _ in range(MOST_NEW_VERTICES.bit_length()):
        long = (opened.twins < 0) & (opened.lengths > limit)
        if not long.any():
            break
        opened, piece = _halved(opened, piece, long)
    return opened, piece


def _halved(draft: Draft, piece: Ints, half_edges: Bools) -> tuple[Draft, Ints]:
    """The draft with a vertex of its own in the middle of each of those half-edges, and its faces' pieces."""
    finer = draft.bisect(half_edges, np.full(len(half_edges), -1))
    vertex_piece = np.full(len(finer.vertices), -1)
    vertex_piece[draft.faces] = piece[:, None]
    return finer, vertex_piece[finer.faces].max(axis=1)


def _best_caps(draft: Draft, piece: Ints, host: int, needed: float) -> Bools:
    """(m,) the faces of the cap that each piece gives up, if it has one to give."""
    added = np.repeat(draft.source < 0, 3)
    inner = added & added[draft.twins]
    cap = face_components(np.where(inner, draft.twins, -1))
    count = cap.max() + 1
    owner = np.repeat(cap, 3)
    rim = added & ~inner
    lengths = sums(owner[rim], draft.lengths[rim], count)

    # Caps merge where a handle was cut through one. Only a disc, with V - E + F = 1, leaves a simple rim.
    size = len(draft.vertices)
    vertices = np.bincount(np.unique(owner[added] * size + draft.tails[added]) // size, minlength=count)
    edges = sums(owner, inner / 2 + rim, count)
    usable = vertices - edges + np.bincount(cap) == 1
    usable &= lengths > 0

    cap_piece = np.empty(count, int)
    cap_piece[cap] = piece
    usable &= (cap_piece != host) | ((lengths < HOST_HOLE * needed) & (lengths > needed / HOST_HOLE))
    return np.isin(cap, best_of(np.where(usable, cap_piece, -1), lengths, piece.max() + 1))


def _slits(draft: Draft, piece: Ints, host: int, needed: float) -> Bools:
    """(3m,) the half-edges to cut: shortest paths from each piece's rim to its farthest vertices."""
    count = piece.max() + 1
    size = len(draft.vertices)
    vertex_piece = np.empty(size, int)
    vertex_piece[draft.faces] = piece[:, None]
    links = graph(size, draft.tails, draft.heads, draft.lengths)
    rim = draft.twins < 0
    rim_lengths = sums(vertex_piece[draft.tails[rim]], draft.lengths[rim], count)
    reached = np.zeros(size, bool)
    reached[draft.tails[rim]] = True
    reached[_starts(links, vertex_piece, host)[rim_lengths == 0]] = True

    towards_rim = np.full(size, -1)
    for _ in range(SLITS):
        distance, previous, _ = dijkstra(
            links, directed=False, indices=np.flatnonzero(reached), min_only=True, return_predecessors=True
        )
        tips = best_of(vertex_piece, distance, count)
        wanted = distance[tips] > DEPTH * rim_lengths
        wanted[host] &= rim_lengths[host] < needed / HOST_HOLE
        if not wanted.any():
            break
        # A slit adds twice its length to the rim.
        room = (needed - rim_lengths[host]) / 2
        while not reached[tips[host]] and distance[previous[tips[host]]] > room:
            tips[host] = previous[tips[host]]
        rim_lengths += 2 * distance[tips] * wanted
        walkers = tips[wanted]
        while len(walkers):
            reached[walkers] = True
            towards_rim[walkers] = previous[walkers]
            walkers = previous[walkers]
            walkers = walkers[~reached[walkers]]
    return (towards_rim[draft.tails] == draft.heads) | (towards_rim[draft.heads] == draft.tails)


def _starts(links: csr_array, vertex_piece: Ints, host: int) -> Ints:
    """Where each piece's first slit starts: at one of its ends, or for the host in its middle.

    The host's ends are the tips of its limbs, where the image has the least room for other pieces.
    """
    count = vertex_piece.max() + 1

    def distances(sources: Ints) -> Floats:
        return dijkstra(links, directed=False, indices=sources, min_only=True)

    anywhere = np.unique(vertex_piece, return_index=True)[1]
    ends = best_of(vertex_piece, distances(anywhere), count)
    from_end = distances(ends)
    from_other_end = distances(best_of(vertex_piece, from_end, count))
    ends[host] = best_of(vertex_piece, -np.maximum(from_end, from_other_end), count)[host]
    return ends

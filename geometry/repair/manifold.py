"""From welded faces to oriented manifolds, which may have holes and handles.

Each step works on `partner`: the half-edge that each half-edge is glued to, or -1.
"""

from dataclasses import replace

import numpy as np

from geometry.arrays import Bools, Ints
from geometry.repair.draft import Draft, following
from geometry.repair.findings import Findings
from geometry.repair.graphs import components, face_components, heaviest_forest, leaders
from geometry.repair.slivers import degenerate


def to_manifold(draft: Draft, found: Findings) -> Draft:
    """Oriented pieces, with one fan at each vertex and at most two faces at each edge."""
    partner = _pair(draft)
    found.add("non_manifold", (np.bincount(draft.edges) > 2).sum())
    draft, partner = _orient(draft, partner, found)
    draft, partner = _pieces_with_area(draft, partner, found)
    split = split_fans(draft, partner)
    found.add("pinched", split.used.sum() - draft.used.sum())
    # Two edges may still join the same two vertices. A new vertex on each tells them apart.
    return split.bisect((partner >= 0) & (split.twins < 0), partner)


def _pair(draft: Draft) -> Ints:
    """Glue the faces at each edge in pairs.

    Where more than two meet, two of one patch stay together, and the rest pair off from the largest
    patch down. So fins and inner walls come loose, and solids that share an edge part.
    """
    partner = np.full(len(draft.edges), -1)

    def glue(pairs: Ints) -> None:
        partner[pairs[::2]] = pairs[1::2]
        partner[pairs[1::2]] = pairs[::2]

    plain = np.flatnonzero(draft.sharing == 2)
    glue(plain[np.argsort(draft.edges[plain])])
    crowded = np.flatnonzero(draft.sharing > 2)
    if len(crowded):
        patch = face_components(partner)
        rank = np.argsort(np.argsort(-np.bincount(patch, draft.areas)))[patch]
        keys = draft.edges[crowded] * len(rank) + rank[crowded // 3]
        crowded = crowded[np.argsort(keys)]
        together = np.unique(keys, return_counts=True)[1]
        glue(crowded[np.repeat(together == 2, together)])
        singles = crowded[np.repeat(together == 1, together)]
        at_edge = np.unique(draft.edges[singles], return_counts=True)[1]
        odd_ones_out = np.cumsum(at_edge)[at_edge % 2 == 1] - 1
        glue(np.delete(singles, odd_ones_out))
    return partner


def _clashing(draft: Draft, partner: Ints) -> Bools:
    """(3m,) true where a half-edge runs the same way as its partner."""
    return (partner >= 0) & (draft.tails == draft.tails[partner])


def _orient(draft: Draft, partner: Ints, found: Findings) -> tuple[Draft, Ints]:
    """Turn faces to agree with their neighbours, and unglue those that cannot."""
    clash = _clashing(draft, partner)
    if not clash.any():
        return draft, partner
    patch = face_components(np.where(clash, -1, partner))
    count = patch.max() + 1
    # Neighbouring patches disagree. Honouring the longest borders leaves a short seam, if any.
    borders = patch[np.flatnonzero(clash) // 3] * count + patch[partner[clash] // 3]
    borders, lengths = np.unique(borders, return_counts=True)
    first, second = np.divmod(borders[heaviest_forest(count, *np.divmod(borders, count), lengths)], count)
    # Node p is patch p as it is, and node p + count the same turned over. The smaller area is turned.
    side = components(2 * count, np.append(first, first + count), np.append(second + count, second))
    kept = side[patch]
    turned = side[patch + count]
    area = np.bincount(kept, draft.areas, minlength=side.max() + 1)
    turn = (area[kept] < area[turned]) | ((area[kept] == area[turned]) & (kept > turned))

    half_edges = np.arange(len(partner)).reshape(-1, 3)
    moved = np.where(turn[:, None], half_edges[:, ::-1], half_edges).ravel()
    draft = draft.reversed(turn)
    partner = np.where(partner < 0, -1, moved[partner])[moved]
    clash = _clashing(draft, partner)
    found.add("twisted", clash.sum() // 2)
    return draft, np.where(clash, -1, partner)


def _pieces_with_area(draft: Draft, partner: Ints, found: Findings) -> tuple[Draft, Ints]:
    """Without the pieces whose every face is degenerate: they are lines, with nothing to show."""
    piece = face_components(partner)
    faces = (np.bincount(piece, ~degenerate(draft)) > 0)[piece]
    found.add("degenerate", (~faces).sum())
    kept = np.repeat(faces, 3)
    renumbered = np.cumsum(kept) - 1
    return draft.keep(faces), np.where(partner < 0, -1, renumbered[partner])[kept]


def split_fans(draft: Draft, partner: Ints) -> Draft:
    """Give each fan of glued faces its own vertex. The first fan at a vertex keeps its number."""
    glued = np.flatnonzero(partner >= 0)
    fan = components(len(partner), glued, following(partner[glued]))
    vertex = np.empty(fan.max() + 1, np.int64)
    vertex[fan] = draft.tails
    extra = np.flatnonzero(leaders(vertex) != np.arange(len(vertex)))
    if not len(extra):
        return draft
    copied = np.append(np.arange(len(draft.vertices)), vertex[extra])
    vertex[extra] = len(draft.vertices) + np.arange(len(extra))
    faces = vertex[fan].reshape(-1, 3)
    return replace(draft, vertices=draft.vertices[copied], faces=faces, origin=draft.origin[copied])

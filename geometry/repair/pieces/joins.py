"""Joining the pieces of a mesh into one sphere, like a patchwork.

Each piece is opened to a disc, and thought of as a rectangle with the disc's area and perimeter. The two
shortest are zipped together along their long sides, again and again, and the one patch that results is
zipped into the opening of the largest piece. No piece lies inside another, so none shrinks with its depth.

A zip is a strip of added faces, the joins. In space they reach from one piece to the next, however far that
is. So distances and the harmonic map use their sides in the patchwork, where the strip is thin.
"""

import heapq
from dataclasses import dataclass, replace

import numpy as np

from geometry.arrays import Complexes, Floats, Ints, sums
from geometry.repair.draft import Draft
from geometry.repair.graphs import face_components
from geometry.repair.pieces.openings import open_pieces
from geometry.repair.slivers import degenerate, move_aside

LEAST_PIECE = 4e-4
"""A smaller piece is laid out as if it had this share of the area: some 25 pixels of a 256 x 256 image."""

SMALL_PIECES = 0.1
"""But together, the small pieces are given no more than this share."""

STRIP_WIDTH = 0.03
"""The width of a strip, as a share of the narrower patch beside it."""

EVENNESS = 1e-3
"""No edge of a rim counts as shorter than this share of their mean, or its join would be too thin."""


@dataclass(frozen=True, eq=False)
class Patch:
    """A disc, made of one piece or of many.

    Attributes:
        rim: (k,) its boundary vertices, with the disc on their left.
        lengths: (k,) the length of the edge from each to the next, in the patchwork.
        area: Its area in the patchwork.
        middle: How far along the rim the middle of one of its long sides is.
    """

    rim: Ints
    lengths: Floats
    area: float
    middle: float

    @property
    def height(self) -> float:
        """The longer side h of the rectangle with 2 (h + w) = perimeter and h w = area, or of a square."""
        quarter = float(self.lengths.sum()) / 4
        return float(quarter + np.sqrt(max(quarter**2 - self.area, 0)))

    @property
    def width(self) -> float:
        return min(self.area / self.height, self.height)

    def arc(self, length: float) -> tuple[Ints, Floats, int]:
        """The rim and its lengths, turned to start with about that much of a long side, and its edges."""
        perimeter = self.lengths.sum()
        places = np.cumsum(self.lengths) - self.lengths
        offsets = (places - self.middle + length / 2 + perimeter / 2) % perimeter - perimeter / 2
        start = np.abs(offsets).argmin()
        lengths = np.roll(self.lengths, -start)
        ends = offsets[start] + np.cumsum(lengths[:-1])
        return np.roll(self.rim, -start), lengths, int(np.abs(ends - length).argmin()) + 1


@dataclass(frozen=True, eq=False)
class Strip:
    """Joins (k, 3), and the places (k, 3) of their corners in the patchwork, as complex numbers."""

    faces: Ints
    corners: Complexes


def join_pieces(draft: Draft) -> tuple[Draft, Floats]:
    """One sphere from several with no unused vertex, and the sides (k, 3) of its last faces, the joins."""
    piece = face_components(draft.twins)
    count = piece.max() + 1
    if count == 1:
        return draft, np.empty((0, 3))
    areas = sums(piece, draft.areas * (draft.source >= 0))
    areas = np.maximum(areas, areas.sum() * min(LEAST_PIECE, SMALL_PIECES / count))
    host = int(areas.argmax())
    draft, piece = open_pieces(draft, piece, host, needed=4 * np.sqrt(areas.sum() - areas[host]))

    patches = [_patch(draft, rim, area) for rim, area in zip(_rims(draft, piece), areas, strict=True)]
    frame = patches.pop(host)
    queue = [(patch.height, number, patch) for number, patch in enumerate(patches)]
    heapq.heapify(queue)
    strips = []
    while len(queue) > 1:
        shorter = heapq.heappop(queue)[2]
        _, number, taller = heapq.heappop(queue)
        patch, strip = _side_by_side(taller, shorter)
        strips.append(strip)
        heapq.heappush(queue, (patch.height, number, patch))
    strips.append(_set_into(frame, queue[0][2]))
    return _with_joins(draft, strips)


def _rims(draft: Draft, piece: Ints) -> list[Ints]:
    """The boundary of each disc, in order."""
    edges = np.flatnonzero(draft.twins < 0)
    onward = dict(zip(draft.tails[edges].tolist(), draft.heads[edges].tolist(), strict=True))
    _, firsts, sizes = np.unique(piece[edges // 3], return_index=True, return_counts=True)
    rims = []
    for start, size in zip(draft.tails[edges[firsts]].tolist(), sizes.tolist(), strict=True):
        rim = [start]
        for _ in range(size - 1):
            rim.append(onward[rim[-1]])
        rims.append(np.array(rim))
    return rims


def _patch(draft: Draft, rim: Ints, area: float) -> Patch:
    """One piece as a patch. Flattening is blind to scale, so a rim too short to hold the area is enlarged."""
    points = draft.vertices[rim]
    lengths = np.linalg.norm(np.roll(points, -1, axis=0) - points, axis=1)
    lengths += EVENNESS * lengths.mean()
    lengths *= max(1, 4 * np.sqrt(area) / lengths.sum())
    end = np.square(points - points.mean(axis=0)).sum(axis=1).argmax()
    return Patch(rim, lengths, area, middle=lengths[:end].sum() + lengths.sum() / 4)


def _side_by_side(first: Patch, second: Patch) -> tuple[Patch, Strip]:
    """Zip a long side of the second patch, the shorter one, to the middle of a long side of the first."""
    gap = STRIP_WIDTH * min(first.width, second.width)
    rim_a, lengths_a, edges_a = first.arc(second.height)
    rim_b, lengths_b, edges_b = second.arc(second.height)
    places_a = _centred(lengths_a[:edges_a])
    places_b = _centred(lengths_b[:edges_b][::-1])
    strip = _zip(rim_a[: edges_a + 1], places_a, rim_b[edges_b::-1], places_b, gap)

    # The new rim runs round the rest of the first patch, across the strip, round the second and back.
    rung = [np.hypot(places_a[0] - places_b[0], gap)]
    rim = np.concatenate([rim_a[edges_a:], rim_a[:1], rim_b[edges_b:], rim_b[:1]])
    lengths = np.concatenate([lengths_a[edges_a:], rung, lengths_b[edges_b:], rung])
    rest = float(lengths_a[edges_a:].sum())
    still_tall = first.height > first.width + second.width
    return Patch(rim, lengths, first.area + second.area, middle=rest / 2 if still_tall else rest), strip


def _set_into(frame: Patch, patch: Patch) -> Strip:
    """Zip the whole rim of a patch to the whole rim of the frame, long side to long side."""
    perimeter = float(patch.lengths.sum())
    outer, outer_lengths, _ = frame.arc(float(frame.lengths.sum()) / 2)
    inner, inner_lengths, _ = patch.arc(perimeter / 2)
    outer_places = _centred(outer_lengths * perimeter / outer_lengths.sum())
    inner_places = _centred(inner_lengths[::-1])
    outer = np.append(outer, outer[0])
    inner = np.append(inner, inner[0])[::-1]
    return _zip(outer, outer_places, inner, inner_places, STRIP_WIDTH * patch.width)


def _centred(lengths: Floats) -> Floats:
    """The places of the vertices of a path with these edges, measured from its middle."""
    return np.append(0, np.cumsum(lengths)) - lengths.sum() / 2


def _zip(upper: Ints, upper_places: Floats, lower: Ints, lower_places: Floats, gap: float) -> Strip:
    """A join on each edge of two paths that run side by side, in the order of the edges' midpoints."""
    midpoints = [places[:-1] + places[1:] for places in (upper_places, lower_places)]
    on_upper = np.argsort(np.concatenate(midpoints), kind="stable") < len(upper) - 1
    above: Ints = np.cumsum(on_upper) - on_upper
    below = len(upper) + np.cumsum(~on_upper) - ~on_upper
    corners = np.column_stack([above, below, np.where(on_upper, above, below) + 1])
    places = np.append(upper_places + 1j * gap, lower_places)
    return Strip(np.append(upper, lower)[corners], places[corners])


def _with_joins(draft: Draft, strips: list[Strip]) -> tuple[Draft, Floats]:
    """The draft with the strips added, and their faces' sides."""
    faces = np.concatenate([strip.faces for strip in strips])
    corners = np.concatenate([strip.corners for strip in strips])
    joins = Draft(draft.vertices, faces, source=np.arange(len(faces)), origin=draft.origin)

    # Where pieces touch, a join has no area in space. Its inner edges get vertices that can move aside.
    flat = np.repeat(degenerate(joins), 3)
    halved = (flat | flat[joins.twins]) & (joins.twins >= 0) & (joins.twins < np.arange(len(flat)))
    mended = joins.bisect(halved)
    corners = _split_corners(joins, mended, np.flatnonzero(halved), corners)
    mended = move_aside(mended, movable=np.arange(len(mended.vertices)) >= len(draft.vertices))

    # Negative cotangent weights would be raised to zero, and pull a fine rim together. So the longest
    # side of an obtuse join is shortened, until its angle is a right one.
    squares = np.abs(np.roll(corners, -1, axis=1) - corners) ** 2
    others = np.roll(squares, 1, axis=1) + np.roll(squares, 2, axis=1)
    sides = np.sqrt(np.minimum(squares, others))
    source = np.append(draft.source, np.full(len(sides), -1))
    return replace(mended, faces=np.concatenate([draft.faces, mended.faces]), source=source), sides


def _split_corners(joins: Draft, parts: Draft, halved: Ints, corners: Complexes) -> Complexes:
    """The corners in the patchwork of the parts that are left when those half-edges are halved."""
    old = np.arange(len(joins.vertices))
    ends = np.column_stack([np.append(old, joins.tails[halved]), np.append(old, joins.heads[halved])])
    # Axes: the part, its corner, the two vertices that the corner lies between, the parent's corner.
    matches = ends[parts.faces][..., None] == joins.faces[parts.source, None, None]
    return (matches * corners[parts.source, None, None]).sum(axis=(2, 3)) / 2

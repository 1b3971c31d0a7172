"""From pixels back to the surface: sample the image at every copy of a point, and take a weighted mean.

    value(p) = sum over copies c of w_c image(c) / sum of w_c

Appendix D.1 takes for w_c the copy's area. A copy that is large but thin then counts much, though its
pixels blur a long stretch of the surface. The sharp weighting asks instead how far from p the four pixels
q round the copy really are, on an input of unit area. With their bilinear shares b_q,

    spread_c = sum of b_q |q - p|^2,    w_c = spread_c^-3.

The root of the spread bounds the copy's error for every signal that changes no faster than position does.

Under either weighting, a point takes its value only from pixels that show its own piece.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csr_array

from geometry.arrays import Floats, Ints, sums
from geometry.distortion import image_areas, singular_values
from geometry.image.mixing import averaging, mixture
from geometry.image.raster import spreads
from geometry.laplacian import half_cotangents
from geometry.repair.graphs import face_components
from geometry.repair.nearest import nearest_vertices
from geometry.surface import CoarseSurface, Surface
from hurwitz.errors import InputError

if TYPE_CHECKING:
    from geometry.surface_map import SurfaceMap

WEIGHTINGS = ("sharp", "area")

SHARPNESS = 3
"""The power of the spread. A copy that is twice as coarse counts a 64th as much; like ones are averaged."""

LEAST_SPREAD = 1.0
"""Added to each spread, in squared pixels of an isometry, so that no copy wins by chancing on a pixel."""

CONTENDER = 0.25
"""To save time, the sharp weighting leaves out a copy with less than this share of the best one's s2."""

NEGLIGIBLE = 1e-4
"""It also leaves out a copy with less than this share of the weight, which keeps the matrix sparse."""

ADDED_TRUST = 1e-3
"""Under the sharp weighting, a pixel on a cap or a join counts this much beside one on the input."""

SMALL_CAP = 0.01
"""But a cap with under this share of the area, as at a handle, is near its rim all over, and counts."""

LEAST_AREA = 1e-100
"""A copy with less area is rounding noise, but still comes before one that has no pixel of its piece."""


@dataclass(frozen=True, eq=False)
class Copies:
    """The k copies of p points of a surface.

    Attributes:
        point: (k,) the point that each is a copy of.
        places: (k, 2) where they lie in the square.
        areas: (k,) their weights by Appendix D.1, or None for the sharp weighting.
        positions: (p, 3) where the points lie in space.
        pieces: (p,) the piece of each point.
    """

    point: Ints
    places: Floats
    areas: Floats | None
    positions: Floats
    pieces: Ints


def input_lift(layout: "SurfaceMap", on: str, size: int, weighting: str) -> csr_array:
    """(the input's vertices, faces or polygons, pixels)."""
    surface = layout.surface
    count = surface.count(on)
    if on == "vertices" and isinstance(surface, CoarseSurface):
        return point_lift(layout, surface.vertex_faces, surface.vertex_shares, size, weighting)
    if on == "vertices":
        return _vertex_lift(layout, size, weighting)[surface.vertex_of]
    lift = _face_lift(layout, size, weighting)
    return lift if on == "faces" else averaging(surface.polygon, surface.input_areas, count) @ lift


def _face_lift(layout: "SurfaceMap", size: int, weighting: str) -> csr_array:
    """An input triangle is the mean of its parts, at their centres. One without parts has a stand-in."""
    surface = layout.surface
    if isinstance(surface, CoarseSurface):
        return point_lift(layout, surface.face_of, surface.centre_shares, size, weighting)
    parts = np.flatnonzero(~surface.added)
    orphans = np.flatnonzero(surface.input_areas == 0)
    faces = np.append(parts, surface.face_of[orphans])
    centres = point_lift(layout, faces, np.full((len(faces), 3), 1 / 3), size, weighting)
    owners = np.append(surface.source_face[parts], orphans)
    return averaging(owners, surface.mesh.areas[faces], surface.count("faces")) @ centres


def with_own_pixels(layout: "SurfaceMap", lift: csr_array, on: str, size: int) -> csr_array:
    """Votes for the labels of "faces" or "polygons": one for each pixel that shows it, and half for the lift.

    A sliver's centre lies among its neighbours' pixels, but any pixel of its own has its true label.
    """
    surface = layout.surface
    if isinstance(surface, CoarseSurface):
        return lift
    source = surface.source_face[layout.raster(size).face.ravel()]
    pixels = np.flatnonzero(source >= 0)
    owners = source[pixels] if on == "faces" else surface.polygon[source[pixels]]
    return csr_array((np.ones(len(pixels)), (owners, pixels)), shape=lift.shape) + lift / 2


def point_lift(layout: "SurfaceMap", faces: Ints, shares: Floats, size: int, weighting: str) -> csr_array:
    """(p, pixels): lifts to the points with the barycentric `shares` (p, 3) in `faces` (p,) of the mesh."""
    if _is_sharp(weighting):
        s2 = copy_sharpness(layout)
        sheet, point = np.nonzero((s2 >= CONTENDER * s2.max(axis=0))[:, faces])
        areas = None
    else:
        sheet, point = np.indices((len(layout.uv), len(faces))).reshape(2, -1)
        areas = np.abs(image_areas(layout.uv))[:, faces].ravel()
    return _sample(layout, _copies(layout, faces, shares, sheet, point, areas), size)


def copy_lift(layout: "SurfaceMap", sheets: Ints, faces: Ints, shares: Floats, size: int) -> csr_array:
    """(p, pixels): the same, but each point takes only its copy on one of `sheets` (p,)."""
    return _sample(layout, _copies(layout, faces, shares, sheets, np.arange(len(faces)), None), size)


def copy_sharpness(layout: "SurfaceMap") -> Floats:
    """(d, m) the smaller singular value s2 of every copy, on an input of unit area."""
    mesh = layout.mesh
    areas = mesh.areas / layout.surface.input_areas.sum()
    return singular_values(layout.uv, half_cotangents(mesh), areas)[1]


def _is_sharp(weighting: str) -> bool:
    if weighting not in WEIGHTINGS:
        raise InputError(f"unknown weighting {weighting!r}: choose sharp or area")
    return weighting == "sharp"


def _copies(
    layout: "SurfaceMap", faces: Ints, shares: Floats, sheet: Ints, point: Ints, areas: Floats | None
) -> Copies:
    """The k copies that show `point` (k,) on `sheet` (k,), of points with `shares` in `faces`."""
    mesh = layout.mesh
    corners = layout.uv.reshape(-1, 3, 2).take(sheet * len(mesh.faces) + faces[point], axis=0)
    return Copies(
        point,
        places=(shares.take(point, axis=0)[:, None] @ corners)[:, 0],
        areas=areas,
        positions=(shares[:, None] @ mesh.vertices.take(mesh.faces[faces], axis=0))[:, 0],
        pieces=layout.surface.face_piece[faces],
    )


def _vertex_lift(layout: "SurfaceMap", size: int, weighting: str) -> csr_array:
    """(n, pixels): lifts to the mesh's vertices. A copy's area is that of the faces round it."""
    mesh = layout.mesh
    sheets = len(layout.uv)
    corners = np.ascontiguousarray(layout.uv).view(complex).reshape(sheets, -1)
    # Off the cut, the corners at a vertex coincide on each sheet, and one sample serves them all.
    every = np.arange(len(mesh.tails))
    leader = np.empty(len(mesh.vertices), int)
    leader[mesh.tails] = every
    leader = leader[mesh.tails]
    agrees = (corners == corners[:, leader]).all(axis=0)
    kept, sample = np.unique(np.where(agrees, leader, every), return_inverse=True)

    areas = None
    if not _is_sharp(weighting):
        areas = np.concatenate(
            [sums(sample, np.repeat(sheet, 3)) for sheet in np.abs(image_areas(layout.uv))]
        )
    places = corners[:, kept].ravel().view(float).reshape(-1, 2)
    point = np.tile(mesh.tails[kept], sheets)
    return _sample(layout, Copies(point, places, areas, mesh.vertices, layout.surface.vertex_piece), size)


def _sample(layout: "SurfaceMap", copies: Copies, size: int) -> csr_array:
    """(p, pixels): the weighted mean of the image at each point's copies."""
    surface = layout.surface
    pixels, shares = bilinear(copies.places, size, layout.periodic)
    if copies.areas is None and surface.added.any():
        shares *= _trust(surface)[layout.raster(size).face.ravel()[pixels]]
    if surface.face_piece.any():
        pixels, shares = _within_pieces(layout, copies, pixels, shares, size)
    trust = shares @ np.ones(4)
    shares /= np.where(trust > 0, trust, 1)[:, None]

    point = copies.point
    if copies.areas is None:
        corners = surface.positions[surface.blended_corners]
        spread = spreads(layout.raster(size), corners, pixels, shares, copies.positions[point])
        weights = trust / (spread * size**2 / surface.input_areas.sum() + LEAST_SPREAD) ** SHARPNESS
        point = np.where(weights >= NEGLIGIBLE * sums(point, weights)[point], point, -1)
    else:
        weights = trust * np.maximum(copies.areas, LEAST_AREA)
    return averaging(point, weights, len(copies.positions)) @ mixture(pixels, shares, size * size)


def _trust(surface: Surface) -> Floats:
    """(m,) how much a pixel on each face counts under the sharp weighting."""
    mesh = surface.mesh
    added = np.repeat(surface.added, 3)
    patch = face_components(np.where(added & added[mesh.twins], mesh.twins, -1))
    large = sums(patch, mesh.areas) > SMALL_CAP * surface.input_areas.sum()
    return np.where(surface.joins | (surface.added & large[patch]), ADDED_TRUST, 1)


def _within_pieces(
    layout: "SurfaceMap", copies: Copies, pixels: Ints, shares: Floats, size: int
) -> tuple[Ints, Floats]:
    """The pixels (k, 4) and their shares, without those that show another piece than the point's.

    A point that is left with none takes the pixel of its piece that shows the nearest place. If the whole
    piece has no pixel, nothing better is known, and its points keep what they had.
    """
    raster = layout.raster(size)
    pixel_piece = layout.surface.face_piece[raster.face.ravel()]
    pieces = copies.pieces[copies.point]
    own = np.where(pixel_piece[pixels] == pieces[:, None], shares, 0)
    stranded = (sums(copies.point, own.sum(axis=1)) == 0)[copies.point]
    drawn = np.isin(pieces, pixel_piece, kind="table")
    own[~drawn] = shares[~drawn]
    stranded &= drawn
    if stranded.any():
        candidates = np.flatnonzero(np.isin(pixel_piece, pieces[stranded], kind="table"))
        corners = layout.mesh.vertices[layout.surface.blended_corners[raster.face.ravel()[candidates]]]
        shown = np.einsum("pc,pci->pi", raster.weights.reshape(-1, 3)[candidates], corners)
        wanted = copies.positions[copies.point[stranded]]
        pixels = pixels.copy()
        pixels[stranded, 0] = candidates[
            nearest_vertices(shown, wanted, (pixel_piece[candidates], pieces[stranded]))
        ]
        own[stranded, 0] = 1
    return pixels, own


def bilinear(points: Floats, size: int, periodic: bool) -> tuple[Ints, Floats]:
    """The four pixels (p, 4) round points (p, 2) and their shares, wrapping round the square or clamping."""
    whole, (x, y) = np.divmod(points.T * size - 0.5, 1)
    cells = whole.astype(np.int32) + np.array([0, 1], np.int32)[:, None, None]
    (left, low), (right, high) = cells % size if periodic else cells.clip(0, size - 1)
    pixels = [low * size + left, low * size + right, high * size + left, high * size + right]
    shares = [(1 - x) * (1 - y), x * (1 - y), (1 - x) * y, x * y]
    return np.stack(pixels, axis=1), np.stack(shares, axis=1)

"""From pixels back to the surface: sample the image at every copy of a point, and take a weighted mean.

    value(p) = sum over copies c of w_c image(c) / sum of w_c

Appendix D.1 takes for w_c the copy's area. A copy that is large but thin then counts much, though its
pixels blur a long stretch of the surface. The sharp weighting takes w_c = s2^6 instead, where s2 is the
copy's smaller singular value, so the copies that show a point best decide its value.

Under either, a point takes its value only from pixels that show its own piece.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csr_array

from geometry.arrays import Floats, Ints, sums
from geometry.distortion import image_areas, singular_values
from geometry.image.mixing import averaging, mixture
from geometry.laplacian import half_cotangents
from geometry.repair.nearest import nearest_vertices
from geometry.surface import CoarseSurface
from hurwitz.errors import InputError

if TYPE_CHECKING:
    from geometry.surface_map import SurfaceMap

WEIGHTINGS = ("sharp", "area")

SHARPNESS = 6
"""The power of s2. A copy with half the best s2 counts a 64th as much, and equally good ones are averaged."""

NEGLIGIBLE = 2e-3
"""The sharp weighting leaves out a copy with less than this share of the best weight, to save time."""

ADDED_TRUST = 1e-3
"""Under the sharp weighting, a pixel on a cap or a join counts this much beside one on the input."""


@dataclass(frozen=True, eq=False)
class Copies:
    """The k copies of p points of a surface.

    Attributes:
        point: (k,) the point that each is a copy of.
        places: (k, 2) where they lie in the square.
        weights: (k,) how much each counts.
        positions: (p, 3) where the points lie in space.
        pieces: (p,) the piece of each point.
    """

    point: Ints
    places: Floats
    weights: Floats
    positions: Floats
    pieces: Ints


def input_lift(layout: "SurfaceMap", on: str, size: int, weighting: str) -> csr_array:
    """(the input's vertices, faces or polygons, pixels)."""
    surface = layout.surface
    count = surface.count(on)
    if on == "vertices" and isinstance(surface, CoarseSurface):
        return point_lift(layout, surface.vertex_faces, surface.vertex_shares, size, weighting)
    if on == "vertices":
        return vertex_lift(layout, size, weighting)[surface.vertex_of]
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


def point_lift(layout: "SurfaceMap", faces: Ints, shares: Floats, size: int, weighting: str) -> csr_array:
    """(p, pixels): lifts to the points with the barycentric `shares` (p, 3) in `faces` (p,) of the mesh."""
    weights = _copy_weights(layout, weighting)[:, faces]
    least = NEGLIGIBLE * weights.max(axis=0, initial=0) if weighting == "sharp" else 0
    sheet, point = np.nonzero(weights >= least)
    return _sample(
        layout, _copies(layout, faces, shares, sheet, point, weights[sheet, point]), size, weighting
    )


def copy_lift(layout: "SurfaceMap", sheets: Ints, faces: Ints, shares: Floats, size: int) -> csr_array:
    """(p, pixels): the same, but each point takes only its copy on one of `sheets` (p,)."""
    every = np.arange(len(faces))
    return _sample(layout, _copies(layout, faces, shares, sheets, every, np.ones(len(every))), size, "sharp")


def _copies(
    layout: "SurfaceMap", faces: Ints, shares: Floats, sheet: Ints, point: Ints, weights: Floats
) -> Copies:
    """The k copies that show `point` (k,) on `sheet` (k,), of points with `shares` in `faces`."""
    mesh = layout.mesh
    return Copies(
        point,
        places=np.einsum("kc,kci->ki", shares[point], layout.uv[sheet, faces[point]]),
        weights=weights,
        positions=np.einsum("pc,pci->pi", shares, mesh.vertices[mesh.faces[faces]]),
        pieces=layout.surface.face_piece[faces],
    )


def vertex_lift(layout: "SurfaceMap", size: int, weighting: str) -> csr_array:
    """(n, pixels): lifts to the mesh's vertices. A copy weighs as much as the faces round it."""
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

    by_face = _copy_weights(layout, weighting)
    if weighting == "sharp":
        by_face = by_face * np.where(layout.surface.added, 0, mesh.areas / mesh.areas.sum())
    weights = np.concatenate([sums(sample, np.repeat(sheet, 3)) for sheet in by_face])
    point = np.tile(mesh.tails[kept], sheets)
    places = corners[:, kept].ravel().view(float).reshape(-1, 2)
    useful = weights >= (NEGLIGIBLE * sums(point, weights)[point] if weighting == "sharp" else 0)
    copies = Copies(
        point[useful], places[useful], weights[useful], mesh.vertices, layout.surface.vertex_piece
    )
    return _sample(layout, copies, size, weighting)


def _copy_weights(layout: "SurfaceMap", weighting: str) -> Floats:
    """(d, m) the weight of each copy of each face."""
    if weighting not in WEIGHTINGS:
        raise InputError(f"unknown weighting {weighting!r}: choose sharp or area")
    if weighting == "area":
        return np.abs(image_areas(layout.uv))
    mesh = layout.mesh
    _, s2 = singular_values(layout.uv, half_cotangents(mesh), mesh.areas / mesh.areas.sum())
    return s2**SHARPNESS


def _sample(layout: "SurfaceMap", copies: Copies, size: int, weighting: str) -> csr_array:
    """(p, pixels): the weighted mean of the image at each point's copies."""
    surface = layout.surface
    count = len(copies.positions)
    pixels, shares = bilinear(copies.places, size, layout.periodic)
    weights = copies.weights
    if surface.added.any():
        face = layout.raster(size).face.ravel()[pixels]
        if weighting == "sharp":
            shares = shares * np.where(surface.added[face], ADDED_TRUST, 1)
        if surface.face_piece.any():
            pixels, shares = _within_pieces(layout, copies, pixels, shares, size)
        trust = shares.sum(axis=1)
        shares = shares / np.where(trust > 0, trust, 1)[:, None]
        weights = np.maximum(weights, 1e-100) * trust
    return averaging(copies.point, weights, count) @ mixture(pixels, shares, size * size)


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

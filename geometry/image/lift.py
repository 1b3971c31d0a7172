"""From pixels back to the surface (Appendix D.1): sample every copy, and weight it by its area."""

import numpy as np
from scipy.sparse import csr_array

from geometry.arrays import Floats, sums
from geometry.distortion import image_areas, singular_values
from geometry.image.mixing import averaging, mixture
from geometry.laplacian import half_cotangents
from geometry.surface import Surface

WEIGHTINGS = ("sharp", "area")


def _merits(surface: Surface, uv: Floats, weighting: str) -> Floats:
    """(d, m) the weight of each copy."""
    if weighting == "area":
        return np.abs(image_areas(uv))
    areas = surface.mesh.areas / surface.mesh.areas.sum()
    return areas * singular_values(uv, half_cotangents(surface.mesh), areas)[1] ** 6


def face_lift(surface: Surface, uv: Floats, size: int, periodic: bool, weighting: str) -> csr_array:
    """(input triangles, pixels): samples at the centres of the copies."""
    centres = (uv[:, :, 0] + uv[:, :, 1] + uv[:, :, 2]).reshape(-1, 2) / 3
    faces = np.tile(np.arange(uv.shape[1]), len(uv))
    lift = averaging(faces, _merits(surface, uv, weighting).ravel(), uv.shape[1]) @ bilinear(
        centres, size, periodic
    )
    parts = averaging(surface.source_face, surface.mesh.areas, len(surface.face_of))
    orphans = np.diff(parts.indptr) == 0
    return (parts + mixture(surface.face_of[:, None], orphans.astype(float), uv.shape[1])) @ lift


def vertex_lift(surface: Surface, uv: Floats, size: int, periodic: bool, weighting: str) -> csr_array:
    """(input vertices, pixels): samples at the copies, each weighted by the area of the faces round it."""
    count, tails = len(surface.mesh.vertices), surface.mesh.tails
    corners = np.ascontiguousarray(uv).view(complex).reshape(len(uv), -1)
    areas = np.repeat(_merits(surface, uv, weighting), 3, axis=1)
    # Off the cut, the corners at a vertex coincide on each sheet, and one sample serves them all.
    leader = np.empty(count, int)
    leader[tails] = np.arange(len(tails))
    agrees = (corners == corners[:, leader[tails]]).all(axis=0)
    kept, sample = np.unique(np.where(agrees, leader[tails], np.arange(len(tails))), return_inverse=True)
    weights = np.concatenate([sums(sample, sheet) for sheet in areas])
    points = corners[:, kept].ravel().view(float).reshape(-1, 2)
    lift = averaging(np.tile(tails[kept], len(uv)), weights, count) @ bilinear(points, size, periodic)
    return lift[surface.vertex_of]


def bilinear(points: Floats, size: int, periodic: bool) -> csr_array:
    """(points, pixels): interpolation at points (p, 2), wrapping round the square or clamping to it."""
    whole, (x, y) = np.divmod(points.T * size - 0.5, 1)
    cells = whole.astype(np.int32) + np.array([0, 1], np.int32)[:, None, None]
    (left, low), (right, high) = cells % size if periodic else cells.clip(0, size - 1)
    pixels = [low * size + left, low * size + right, high * size + left, high * size + right]
    weights = [(1 - x) * (1 - y), x * (1 - y), (1 - x) * y, x * y]
    return mixture(np.stack(pixels, axis=1), np.stack(weights, axis=1), size * size)

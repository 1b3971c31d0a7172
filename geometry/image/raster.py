"""Which point of the surface each pixel shows."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from geometry.arrays import Floats, Ints
from geometry.limits import check_size
from hurwitz.errors import InputError

SLACK = 1e-7
"""In pixels: how far outside a triangle a centre may lie, so that rounding leaves no crack."""

NARROW = 8
"""In a bounding box no wider than this, trying every pixel is faster than finding where each row ends."""


@dataclass(frozen=True, eq=False, repr=False)
class Raster:
    """Pixel [i, j] is the point with barycentric `weights` (N, N, 3) in face `face` (N, N).

    It samples u = (j + 0.5) / N, v = (i + 0.5) / N.
    """

    face: Ints
    weights: Floats

    def __repr__(self) -> str:
        return f"<Raster: {len(self.face)} x {len(self.face)} pixels>"


def rasterise(uv: Floats, size: int, periodic: bool) -> Raster:
    """Sample triangles (d, m, 3, 2) that tile the unit square, modulo whole numbers.

    An unfolding that is not periodic may leave gaps along its cuts; they copy the nearest pixel.
    """
    check_size(size)
    face = np.full((size, size), -1, np.int32)
    weights = np.empty((size, size, 3), np.float32)
    _scan(np.ascontiguousarray(uv, dtype=float), periodic, face, weights)
    if face.min() >= 0:
        return Raster(face, weights)
    if periodic:
        raise InputError("the map's triangles do not fill the image")
    from scipy.ndimage import distance_transform_edt

    nearest = tuple(distance_transform_edt(face < 0, return_distances=False, return_indices=True))
    return Raster(face[nearest], weights[nearest])


@njit(cache=True, error_model="numpy")
def _scan(uv: Floats, periodic: bool, face: Ints, weights: Floats) -> None:
    """Try the pixels of each triangle's bounding box. Here pixel centres lie at whole x and y.

    Pixel p has the weights b = (p - A) x (C - A) / D and c = (B - A) x (p - A) / D in the triangle A B C,
    where D = (B - A) x (C - A).
    """
    size = len(face)
    for sheet in range(uv.shape[0]):
        for f in range(uv.shape[1]):
            xa = uv[sheet, f, 0, 0] * size - 0.5
            xb = uv[sheet, f, 1, 0] * size - 0.5
            xc = uv[sheet, f, 2, 0] * size - 0.5
            ya = uv[sheet, f, 0, 1] * size - 0.5
            yb = uv[sheet, f, 1, 1] * size - 0.5
            yc = uv[sheet, f, 2, 1] * size - 0.5
            left, right = _span(xa, xb, xc, size, periodic)
            low, high = _span(ya, yb, yc, size, periodic)
            determinant = (xb - xa) * (yc - ya) - (yb - ya) * (xc - xa)
            if left > right or low > high or abs(determinant) < SLACK**3:
                continue
            scale = 1 / determinant
            slack = SLACK * abs(scale) * (abs(xb - xa) + abs(yb - ya) + abs(xc - xa) + abs(yc - ya))
            first_column = left % size
            for y in range(low, high + 1):
                i = y % size
                j = first_column
                first = left
                last = right
                if right - left > NARROW:
                    # Along a row each weight is linear in x, and only where none is negative can a pixel be.
                    b = -(y - ya) * (xc - xa) * scale
                    c = (y - ya) * (xb - xa) * scale
                    b_slope = (yc - ya) * scale
                    c_slope = (ya - yb) * scale
                    first, last = _clip(first, last, xa, b + slack, b_slope)
                    first, last = _clip(first, last, xa, c + slack, c_slope)
                    first, last = _clip(first, last, xa, 1 - b - c + slack, -b_slope - c_slope)
                    j = first % size
                for x in range(first, last + 1):
                    b = ((x - xa) * (yc - ya) - (y - ya) * (xc - xa)) * scale
                    c = ((y - ya) * (xb - xa) - (x - xa) * (yb - ya)) * scale
                    least = min(1 - b - c, b, c)
                    if least >= 0 or (least >= -slack and face[i, j] < 0):
                        a = max(1 - b - c, 0.0)
                        b = max(b, 0.0)
                        c = max(c, 0.0)
                        share = 1 / (a + b + c)
                        face[i, j] = f
                        weights[i, j, 0] = a * share
                        weights[i, j, 1] = b * share
                        weights[i, j, 2] = c * share
                    j = j + 1 if j + 1 < size else 0


@njit(cache=True, inline="always")
def _span(a: float, b: float, c: float, size: int, periodic: bool) -> tuple[int, int]:
    """The first and the last pixel between three coordinates."""
    first = int(np.ceil(min(a, b, c) - SLACK))
    last = int(np.floor(max(a, b, c) + SLACK))
    return (first, last) if periodic else (max(first, 0), min(last, size - 1))


@njit(cache=True, inline="always", error_model="numpy")
def _clip(first: int, last: int, origin: float, value: float, slope: float) -> tuple[int, int]:
    """The part of a row where value + slope (x - origin) >= 0, and up to a pixel more."""
    if slope == 0:
        return first, last
    crossing = min(max(origin - value / slope, first), last)
    return (int(np.floor(crossing)), last) if slope > 0 else (first, int(np.ceil(crossing)))


def spreads(raster: Raster, corners: Floats, pixels: Ints, shares: Floats, points: Floats) -> Floats:
    """(k,) the mean squared distance from each point (k, 3) to the places that its pixels show.

    `pixels` (k, 4) count row by row, and have the `shares` (k, 4). The faces' `corners` are (m, 3, 3).
    """
    return _spreads(raster.face.ravel(), raster.weights.reshape(-1, 3), corners, pixels, shares, points)


@njit(cache=True)
def _spreads(
    face: Ints, weights: Floats, corners: Floats, pixels: Ints, shares: Floats, points: Floats
) -> Floats:
    result = np.zeros(len(points))
    for k in range(len(points)):
        for tap in range(pixels.shape[1]):
            pixel = pixels[k, tap]
            for axis in range(3):
                offset = 0.0
                for corner in range(3):
                    offset += weights[pixel, corner] * (corners[face[pixel], corner, axis] - points[k, axis])
                result[k] += shares[k, tap] * offset**2
    return result

"""Reading panoramas, octahedral images and HEALPix maps in any direction, across their cuts."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from geometry.arrays import Floats, Ints
from geometry.sphere import unfold
from hurwitz.errors import InputError, TooLarge, require

MAX_DIRECTIONS = 2**27
"""The pixels of a panorama of 16,384 x 8,192, whose directions alone take three gigabytes."""

_STEPS = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
"""From the pixel before a point to the four around it, in u and v."""


class Stencil(NamedTuple):
    """For each of p points, four `pixels` (p, 4) in a flattened image and their `weights` (p, 4)."""

    pixels: Ints
    weights: Floats

    def read(self, values: NDArray) -> NDArray:
        """(p, ...) blends of values (pixels, ...). Labels take the nearest, with all of its channels."""
        if not np.issubdtype(values.dtype, np.inexact):
            return values[self.pixels[np.arange(len(self.pixels)), self.weights.argmax(axis=1)]]
        return np.einsum("pk,pk...->p...", self.weights, values[self.pixels]).astype(values.dtype)


def panorama_directions(height: int) -> Floats:
    """The direction of each pixel of an equirectangular panorama, twice as wide as high.

    Args:
        height: Rows, from +z at the top. Columns run east from longitude -180 degrees.

    Returns:
        (height, 2 height, 3) unit vectors.

    Examples:
        >>> panorama_directions(1).round(6)
        array([[[ 0., -1.,  0.],
                [ 0.,  1.,  0.]]])
    """
    if height < 1:
        raise InputError(f"a panorama needs at least one row, not {height}")
    _check_count(2 * height**2)
    return unfold.equirectangular_directions(pixel_centres(height, 2 * height))


def healpix_directions(nside: int, *, nested: bool = False) -> Floats:
    """The direction of each pixel of a HEALPix map. This needs the `healpix` extra.

    Args:
        nside: A power of two.
        nested: The nested order of the pixels, in place of the ring order.

    Returns:
        (12 nside^2, 3) unit vectors.

    Examples:
        >>> healpix_directions(2).shape  # doctest: +SKIP
        (48, 3)
    """
    _check_count(12 * nside**2)
    pixels = _healpix(nside, nested)
    return np.stack(pixels.healpix_to_xyz(np.arange(pixels.npix)), axis=-1)


def pixel_centres(height: int, width: int) -> Floats:
    """(height, width, 2) each pixel's (u, v) in the unit square."""
    u = (np.arange(width) + 0.5) / width
    v = (np.arange(height) + 0.5) / height
    return np.stack(np.meshgrid(u, v), axis=-1)


def equirectangular_stencil(directions: Floats, height: int, width: int) -> Stencil:
    """Bilinear interpolation in a panorama. Longitude wraps round, and past a pole it jumps by a half."""

    def stitch(rows: Ints, columns: Ints) -> Ints:
        inside = rows.clip(0, height - 1)
        return inside * width + (columns + (rows != inside) * (width // 2)) % width

    return _bilinear(unfold.equirectangular_uv(directions), height, width, stitch)


def octahedral_stencil(directions: Floats, height: int, width: int) -> Stencil:
    """Bilinear interpolation in an octahedral image. Each side of the square is folded at its middle."""

    def stitch(rows: Ints, columns: Ints) -> Ints:
        row = rows.clip(0, height - 1)
        column = columns.clip(0, width - 1)
        folded_row = np.where(column == columns, row, height - 1 - row)
        return folded_row * width + np.where(row == rows, column, width - 1 - column)

    return _bilinear(unfold.octahedral_uv(directions), height, width, stitch)


def healpix_stencil(directions: Floats, count: int, nested: bool) -> Stencil:
    """Bilinear interpolation in a HEALPix map of `count` pixels."""
    nside = round((count / 12) ** 0.5)
    if count != 12 * nside**2:
        raise InputError(f"a HEALPix map has 12 nside^2 rows, not {count}")
    healpix = _healpix(nside, nested)
    radian = require("astropy.units", "healpix").rad
    x, y, z = directions.T
    longitude = np.arctan2(y, x) % (2 * np.pi)
    latitude = np.arctan2(z, np.hypot(x, y))
    pixels, weights = healpix.bilinear_interpolation_weights(longitude * radian, latitude * radian)
    return Stencil(pixels.T, weights.T)


def _bilinear(uv: Floats, height: int, width: int, stitch: Callable[[Ints, Ints], Ints]) -> Stencil:
    """`stitch` takes rows and columns, up to one step outside the image, to the pixels that they show."""
    before, fraction = np.divmod(uv[:, None] * (width, height) - 0.5, 1)
    cells = before.astype(int) + _STEPS
    shares = np.where(_STEPS, fraction, 1 - fraction)
    return Stencil(stitch(cells[..., 1], cells[..., 0]), shares[..., 0] * shares[..., 1])


def _healpix(nside: int, nested: bool) -> Any:
    if nside < 1 or nside & (nside - 1):
        raise InputError(f"nside must be a power of two, not {nside}")
    return require("astropy_healpix", "healpix").HEALPix(nside, "nested" if nested else "ring")


def _check_count(directions: int) -> None:
    if directions > MAX_DIRECTIONS:
        raise TooLarge(f"{directions:,} pixels are past the limit of {MAX_DIRECTIONS:,}")

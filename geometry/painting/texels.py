"""The texels of a texture that each triangle uses.

Here the centre of the texel in row i and column j lies at x = j, y = i, and a texture repeats.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from geometry.arrays import Floats, Ints
from hurwitz.errors import TooLarge

BATCH = 500_000
"""About so many rows, or texels, are handled at a time, which bounds the memory."""

MAX_TEXELS = 2**29
"""Eight times a texture of 8,192 texels a side. Only one that is tiled many times over comes near it."""


@dataclass(frozen=True, eq=False)
class Texels:
    """k texels: the `triangle` that uses each, its flat `index`, and its `place` (k, 2)."""

    triangle: Ints
    index: Ints
    place: Floats


def to_texel_space(uv: Floats, shape: tuple[int, ...]) -> Floats:
    """Texture coordinates (..., 2), whose v counts from the bottom, as x and y in a texture of that shape."""
    return np.stack([uv[..., 0] * shape[1], (1 - uv[..., 1]) * shape[0]], axis=-1) - 0.5


def sample(texture: NDArray[np.uint8], uv: Floats) -> Floats:
    """(p, 3) the colours from 0 to 1 of a texture (H, W, 3 or 4) at uv (p, 2), interpolated bilinearly."""
    from scipy.ndimage import map_coordinates

    rows_and_columns = to_texel_space(uv, texture.shape).T[::-1]
    channels = [
        map_coordinates(texture[..., channel], rows_and_columns, float, order=1, mode="grid-wrap")
        for channel in range(3)
    ]
    return np.stack(channels, axis=1) / 255


def texels_of(corners: Floats, shape: tuple[int, ...], margin: float) -> Iterator[Texels]:
    """The texels within `margin` of triangles (t, 3, 2) in texel space, along both axes, batch by batch."""
    first_rows = np.ceil(corners[..., 1].min(axis=1) - margin)
    heights = np.floor(corners[..., 1].max(axis=1) + margin) - first_rows + 1
    total = heights.sum()
    _check_count(total)
    for triangle, y in _runs(first_rows, heights):
        left, right = _extent(corners[triangle], y - margin, y + margin)
        first_columns = np.ceil(left - margin)
        widths = np.maximum(np.floor(right + margin) - first_columns + 1, 0)
        total += widths.sum()
        _check_count(total)
        for row, x in _runs(first_columns, widths):
            index = y[row] % shape[0] * shape[1] + x % shape[1]
            yield Texels(triangle[row], index, np.column_stack([x, y[row]]).astype(float))


def _check_count(texels: float) -> None:
    if texels > MAX_TEXELS:
        raise TooLarge(
            f"the faces cover over {MAX_TEXELS:,} texels, so the texture must be tiled; paint the vertices"
        )


def _runs(firsts: Floats, lengths: Floats) -> Iterator[tuple[Ints, Ints]]:
    """Runs of whole numbers, in batches: which run each number is in, and the number."""
    counts = lengths.astype(int)
    ends = np.cumsum(counts)
    for start in range(0, int(counts.sum()), BATCH):
        place = np.arange(start, min(start + BATCH, ends[-1]))
        run = np.searchsorted(ends, place, side="right")
        yield run, firsts[run].astype(int) + place - (ends - counts)[run]


def _extent(corners: Floats, low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """The least and the greatest x of each triangle (k, 3, 2) between two heights. Its sides bound it."""
    x = corners[..., 0]
    y = corners[..., 1]
    run = np.roll(x, -1, axis=1) - x
    rise = np.roll(y, -1, axis=1) - y
    meets = (np.minimum(y, y + rise) <= high[:, None]) & (np.maximum(y, y + rise) >= low[:, None])
    level = rise == 0
    rise = np.where(level, 1, rise)
    enters = x + run * np.where(level, 0, np.clip((low[:, None] - y) / rise, 0, 1))
    leaves = x + run * np.where(level, 1, np.clip((high[:, None] - y) / rise, 0, 1))
    left = np.where(meets, np.minimum(enters, leaves), np.inf).min(axis=1)
    right = np.where(meets, np.maximum(enters, leaves), -np.inf).max(axis=1)
    return left, right

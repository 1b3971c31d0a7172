"""A pixel for every piece. One that falls between the pixels' centres would else lose its values."""

import numpy as np
import scipy  # Its subpackages load on first use, and most maps need no k-d tree.

from geometry.arrays import Floats
from geometry.distortion import image_areas
from geometry.image.raster import Raster
from geometry.repair.graphs import best_of
from geometry.surface import Surface

CANDIDATES = 64
"""How many of the nearest pixels are tried for a piece."""


def with_every_piece(raster: Raster, surface: Surface, uv: Floats) -> Raster:
    """The raster, in which each piece with no pixel has taken the nearest that shows a cap or a join.

    That pixel now shows one of the piece's own joins. So the pixels of the input, and the mask, stay.
    """
    piece = surface.face_piece
    if not piece.any():
        return raster
    face = raster.face.flatten()
    pixel_counts = np.bincount(piece[face], minlength=piece.max() + 1)
    spare = np.flatnonzero(surface.added[face])
    if pixel_counts.all() or not len(spare):
        return raster

    areas = np.abs(image_areas(uv))
    joins = best_of(np.where(surface.added, piece, -1), areas.max(axis=0), len(pixel_counts))
    joins = joins[(pixel_counts == 0) & (joins >= 0)]
    size = len(raster.face)
    places = uv[areas[:, joins].argmax(axis=0), joins].mean(axis=1) % 1 * size - 0.5
    tree = scipy.spatial.KDTree(np.column_stack([spare % size, spare // size]))
    nearest = spare[tree.query(places, k=range(1, min(CANDIDATES, len(spare)) + 1))[1]]
    for join, candidates in zip(joins, nearest, strict=True):
        free = candidates[pixel_counts[piece[face[candidates]]] > 1]
        if len(free):
            pixel_counts[piece[face[free[0]]]] -= 1
            pixel_counts[piece[join]] = 1
            face[free[0]] = join
    return Raster(face.reshape(size, size), raster.weights)

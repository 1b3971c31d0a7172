"""From the surface to pixels: each pixel takes the value at the point that it shows."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from geometry.arrays import Ints
from geometry.image.mixing import mixture, selection
from geometry.image.raster import Raster
from geometry.surface import Surface


def from_input(surface: Surface, on: str) -> csr_array:
    """(the surface's vertices or faces, the input's): carries values to the repaired mesh."""
    if on == "vertices":
        return mixture(surface.donor_vertices, surface.donor_weights, surface.count(on))
    return selection(face_donors(surface, on), surface.count(on))


def face_donors(surface: Surface, on: str) -> Ints:
    """(m,) which of the input's "faces" or "polygons" gives each face its value."""
    return surface.donor_face if on == "faces" else surface.polygon[surface.donor_face]


def from_corners(raster: Raster, corners: Ints, count: int, antialias: int) -> csr_array:
    """(pixels, count): interpolates values on vertices between the `corners` (m, 3) of each face."""
    indices = _by_pixel(corners.astype(np.int32).take(raster.face, axis=0), antialias)
    weights = _by_pixel(raster.weights.astype(float), antialias)
    # Normalising in double precision keeps a mesh that is far from the origin accurate.
    weights /= (weights @ np.ones(weights.shape[1]))[:, None]
    return mixture(indices, weights, count)


def from_faces(raster: Raster, count: int, antialias: int) -> csr_array:
    """(pixels, count): the mean of the values on the faces that a pixel's samples show."""
    indices = _by_pixel(raster.face, antialias)
    return mixture(indices, np.full(indices.shape, 1 / antialias**2), count)


def _by_pixel(samples: NDArray, antialias: int) -> NDArray:
    """A row for each pixel, holding all of its samples."""
    size = len(samples) // antialias
    return samples.reshape(size, antialias, size, -1).swapaxes(1, 2).reshape(size * size, -1)

"""Writing an edit into a mesh's own texture."""

import numpy as np
from numpy.typing import NDArray

from geometry.arrays import Floats, Ints
from geometry.image.locate import locate
from geometry.mesh import Mesh
from geometry.painting.edits import Edit
from geometry.painting.texels import texels_of, to_texel_space
from geometry.repair.graphs import best_of
from geometry.repair.nearest import nearest_in_faces

MARGIN = 2.0
"""Unused texels this near a face follow it too. A renderer blends them in at the face's border."""

INSIDE = 1e-6
"""A texel whose centre is this near a face, in texels, is in it."""


def bake(edit: Edit, mesh: Mesh, faces: Ints, uv: Floats, texture: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """The texture (H, W, 3 or 4) after an edit. It is worn by `faces` (t,) of the input, with uv (t, 3, 2).

    A texel that several faces use follows the one that changes it most. Alpha stays as it is.
    """
    corners = to_texel_space(uv, texture.shape)
    old = texture.reshape(-1, texture.shape[2])
    new = old.copy()
    used = np.zeros(len(old), bool)
    touched = edit.touched_faces()[faces]
    if touched.any():
        for texels in texels_of(corners, texture.shape, INSIDE):
            used[texels.index] = True

    faces = faces[touched]
    corners = corners[touched]
    most_change = np.zeros(len(old), np.int16)
    for texels in texels_of(corners, texture.shape, MARGIN):
        gaps, shares = nearest_in_faces(_in_space(corners[texels.triangle]), _in_space(texels.place))
        allowed = (gaps <= 2 * INSIDE) | ~used[texels.index]
        index = texels.index[allowed]
        face = faces[texels.triangle[allowed]]
        points = np.einsum("pc,pci->pi", shares[allowed], mesh.vertices[mesh.faces[face]])
        colours = to_bytes(edit.apply(old[index, :3] / 255, *locate(edit.layout.surface, points, face)))

        change = np.abs(colours.astype(np.int16) - old[index, :3]).max(axis=1)
        targets, rivals = np.unique(index, return_inverse=True)
        best = best_of(rivals, change, len(targets))
        best = best[change[best] > most_change[targets]]
        new[index[best], :3] = colours[best]
        most_change[index[best]] = change[best]
    return new.reshape(texture.shape)


def to_bytes(colours: Floats) -> NDArray[np.uint8]:
    """Colours from 0 to 1, as the nearest of 256 levels."""
    return np.rint(255 * colours.clip(0, 1)).astype(np.uint8)


def _in_space(points: Floats) -> Floats:
    """Points (..., 2) of the plane, with a third coordinate of zero."""
    return np.concatenate([points, np.zeros((*points.shape[:-1], 1))], axis=-1)

"""Bringing the edits of a picture back to the surface.

A picture shows each point d times, and a brush touches one of those copies. A mean over the copies would
dilute the stroke, so a point follows the copy that changed most. Each pixel of that copy gives

    new = after + (1 - strength) (old - before),    strength = min(|after - before| / OPAQUE, 1).

So what was not touched keeps its old value exactly, a faint change keeps the detail that was too fine for
the picture, and a stroke hides it.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from geometry.arrays import Bools, Floats, Ints
from geometry.distortion import STARVED_BELOW
from geometry.image.lift import copy_lift, copy_sharpness
from geometry.image.locate import locate
from geometry.surface_map import SurfaceMap, as_pixels
from hurwitz.errors import InputError

OPAQUE = 0.125
"""A change of this much in a channel, 32 of its 255 levels, hides what was there."""

RIVAL = 0.95
"""A copy gives way to one that shows the point better if that has changed this share as much."""

BEST_SHARE = 0.5
"""A starved copy is ignored, as one dab there would colour a whole limb, unless it has this share of the
best copy's s2."""


@dataclass(frozen=True, eq=False)
class Edit:
    """A map's picture `before` and `after` editing, both (size * size, channels)."""

    layout: SurfaceMap
    before: Floats
    after: Floats
    size: int

    @classmethod
    def of(cls, layout: SurfaceMap, before: ArrayLike, after: ArrayLike) -> Edit:
        """From two images (N, N, ...) of floats."""
        if np.shape(before) != np.shape(after):
            raise InputError(f"the picture had shape {np.shape(before)}, but now has {np.shape(after)}")
        old, size = as_pixels(before)
        new, _ = as_pixels(after)
        return cls(
            layout, old.reshape(size**2, -1).astype(float), new.reshape(size**2, -1).astype(float), size
        )

    @cached_property
    def _change(self) -> Floats:
        return np.abs(self.after - self.before).max(axis=1)

    @cached_property
    def _strength(self) -> Floats:
        return np.minimum(self._change / OPAQUE, 1)[:, None]

    @cached_property
    def _paint(self) -> Floats:
        """The terms of the new value that do not depend on the old one."""
        return self.after - (1 - self._strength) * self.before

    @cached_property
    def _near_change(self) -> Bools:
        """(size, size) true at each changed pixel and its eight neighbours."""
        near = (self._change > 0).reshape(self.size, self.size)
        for axis in (0, 1):
            near = near | np.roll(near, 1, axis) | np.roll(near, -1, axis)
        return near

    def _is_near_change(self, places: Floats) -> Bools:
        pixels = np.floor(places * self.size).astype(int) % self.size
        return self._near_change[pixels[..., 1], pixels[..., 0]]

    @cached_property
    def _sharpness(self) -> Floats:
        """(d, m) the s2 of each copy, or zero if it is to be ignored."""
        s2 = copy_sharpness(self.layout)
        return np.where(s2 >= np.minimum(STARVED_BELOW, BEST_SHARE * s2.max(axis=0)), s2, 0)

    def touched_faces(self) -> Bools:
        """(M,) the input triangles that the edit may reach. The others need not be looked at."""
        surface = self.layout.surface
        touched = np.count_nonzero(self._is_near_change(self.layout.uv), axis=(0, 2)) > 0
        touched[self.layout.raster(self.size).face[self._near_change]] = True
        # A face thinner than a pixel may own none, but then a face that shares a corner with it does.
        touched = np.isin(surface.mesh.faces, surface.mesh.faces[touched]).sum(axis=1) > 0
        return touched[surface.face_of] | np.isin(
            np.arange(surface.count("faces")), surface.source_face[touched]
        )

    def apply(self, values: Floats, faces: Ints, shares: Floats) -> Floats:
        """The new values (p, channels) of the points with barycentric `shares` in `faces` of the map."""
        result = values.astype(float)
        taken = np.zeros(len(values))
        every = np.arange(len(values))
        # The copies take turns, from each point's best to its worst.
        for sheets in np.argsort(-self._sharpness, axis=0):
            points = every[self._sharpness[sheets[faces], faces] > 0]
            places = np.einsum(
                "pc,pci->pi", shares[points], self.layout.uv[sheets[faces[points]], faces[points]]
            )
            points = points[self._is_near_change(places)]
            if not len(points):
                continue
            matrix = copy_lift(self.layout, sheets[faces[points]], faces[points], shares[points], self.size)
            change = matrix @ self._change
            new = matrix @ self._paint + (1 - matrix @ self._strength) * values[points]
            wins = RIVAL * change > taken[points]
            result[points[wins]] = new[wins]
            taken[points[wins]] = change[wins]
        return result


def lift_edit(
    layout: SurfaceMap,
    before: ArrayLike,
    after: ArrayLike,
    points: ArrayLike,
    values: ArrayLike,
    faces: ArrayLike | None = None,
) -> Floats:
    """Carry the edits of an image to points of the surface, each from the copy that changed most.

    Args:
        layout: The map that the image was drawn with.
        before: (N, N, ...) the image as it was, with values from about 0 to 1.
        after: The same, edited.
        points: (p, 3) positions on the surface.
        values: (p, ...) their values so far.
        faces: (p,) the input triangle that each point lies in, if known.

    Returns:
        (p, ...) the new values. Where nothing was edited they are the old ones.

    Examples:
        >>> import geometry
        >>> ball = geometry.shapes.sphere(2)
        >>> toric = geometry.flatten(ball)
        >>> blank = np.zeros((64, 64))
        >>> stroke = blank.copy()
        >>> stroke[20:30] = 1
        >>> new = lift_edit(toric, blank, stroke, ball.vertices, np.zeros(162))
        >>> round(float(new.max()), 6), float(new.min())
        (1.0, 0.0)
    """
    edit = Edit.of(layout, before, after)
    found, shares = locate(layout.surface, points, faces)
    values = np.asarray(values, float)
    wanted = (len(found), *np.shape(before)[2:])
    if values.shape != wanted:
        raise InputError(f"the points' values should have shape {wanted}, not {values.shape}")
    return edit.apply(values.reshape(len(found), edit.before.shape[1]), found, shares).reshape(wanted)

"""Rays that start on the unit sphere and run through its centre.

Such rays all meet in one point, so they need no bounding-volume hierarchy. They are sorted once, and
each triangle of each shape then visits only the rays near it.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from geometry.arrays import Floats, Ints
from geometry.sphere.sweep import COLUMNS, PACKET, PACKET_RECORD, sweep
from hurwitz.errors import InputError

_TALLNESS = 3
"""A packet's height over its width. Starting a band costs more than testing a packet, so bands are few."""


class Packets(NamedTuple):
    """Rays sorted by square, band and u, in the terms of `geometry.sphere.sweep`.

    Attributes:
        blank: (p,) each packet's record before any hit. Spare slots hold NaN.
        first: (3, bands, COLUMNS) the first packet with a ray in that column or to its right.
        stop: (3, bands, COLUMNS) one past the last packet with a ray in that column or to its left.
        slot: (r,) each ray's place among all the packets' slots.
    """

    blank: np.ndarray
    first: Ints
    stop: Ints
    slot: Ints


@dataclass(frozen=True, eq=False, repr=False)
class Rays:
    """The rays from unit vectors through the origin, and on.

    Attributes:
        directions: (r, 3) the unit vector at which each ray starts.

    Examples:
        >>> Rays(np.eye(3))
        <Rays: 3 towards the origin>
    """

    directions: Floats

    def __repr__(self) -> str:
        return f"<Rays: {len(self.directions):,} towards the origin>"

    def first_hits(self, vertices: Floats, faces: Ints) -> tuple[Ints, Floats]:
        """Find the triangle that each ray meets first.

        Args:
            vertices: (n, 3) points in the unit ball.
            faces: (m, 3) the corners of each triangle.

        Returns:
            (r,) each ray's first face, or -1; and (r,) the distance to it, or 1.

        Examples:
            >>> floor = np.array([[-0.5, -0.5, 0.25], [0.5, -0.5, 0.25], [0, 0.5, 0.25]])
            >>> rays = Rays(np.array([[0, 0, 1.0], [0, 0, -1], [1, 0, 0]]))
            >>> rays.first_hits(floor, np.array([[0, 1, 2]]))
            (array([ 0,  0, -1], dtype=int32), array([0.75, 1.25, 1.  ], dtype=float32))
        """
        vertices = np.ascontiguousarray(vertices, float)
        faces = np.ascontiguousarray(faces, np.int32)
        if vertices.shape[1:] != (3,) or faces.shape[1:] != (3,):
            raise InputError(
                f"expected (n, 3) vertices and (m, 3) faces, not {vertices.shape}, {faces.shape}"
            )
        # Read without their sign, negative indices are too large as well.
        if faces.size and faces.view(np.uint32).max() >= len(vertices):
            raise InputError(f"a face names a vertex that is not among the {len(vertices)}")
        return sweep(vertices, faces, *self._packets)

    @cached_property
    def components(self) -> Floats:
        """(3, r) the directions in single precision, a row for each axis."""
        return np.ascontiguousarray(self.directions.T, np.float32)

    @cached_property
    def _packets(self) -> Packets:
        lengths = np.einsum("...i,...i", self.directions, self.directions)
        if self.directions.shape[1:] != (3,) or not (np.abs(lengths - 1) < 1e-3).all():
            raise InputError("the directions of rays must be an (r, 3) array of unit vectors")
        bands = max(1, round(np.sqrt(len(self.directions) / (3 * PACKET * _TALLNESS))))
        axis = np.abs(self.directions).argmax(axis=1)
        x, y, w = np.take_along_axis(self.directions, (axis[:, None] + np.arange(1, 4)) % 3, axis=1).T
        chart = np.column_stack([x / w, y / w, 1 / w]).astype(np.float32)
        band = axis * bands + _steps(chart[:, 1], bands)
        cell = band * COLUMNS + _steps(chart[:, 0], COLUMNS)
        order = np.argsort(cell, kind="stable")

        # Each band starts a new packet.
        spare = -np.bincount(band, minlength=3 * bands) % PACKET
        sorted_slot = np.arange(len(order)) + (np.cumsum(spare) - spare)[band[order]]
        slot = np.empty(len(order), np.int32)
        slot[order] = sorted_slot
        slots = np.full((len(order) + spare.sum(), 3), np.nan, np.float32)
        slots[slot] = chart

        cells = np.arange(3 * bands * COLUMNS).reshape(3, bands, COLUMNS)
        packet = sorted_slot // PACKET
        first = np.append(packet, len(slots) // PACKET)[np.searchsorted(cell[order], cells, "left")]
        stop = np.append(0, packet + 1)[np.searchsorted(cell[order], cells, "right")]
        blank = np.empty(len(slots) // PACKET, PACKET_RECORD)
        blank["u"], blank["v"], blank["inverse_w"] = slots.T.reshape(3, -1, PACKET)
        blank["height"] = -np.inf
        blank["face"] = -1
        return Packets(blank, first.astype(np.int32), stop.astype(np.int32), slot)


def _steps(coordinates: Floats, steps: int) -> Ints:
    """Which of equal steps from -1 to 1 holds each coordinate."""
    return np.minimum(((coordinates.astype(float) + 1) * (steps / 2)).astype(int), steps - 1)

"""Overlapping discs that cover the sphere, each with at most one branch point, at its centre.

On each, a harmonic function of the cover is a series in a root of the disc's own coordinate, zeta.
The series converges out to the nearest other branch point; that distance is the disc's reach.
"""

from dataclasses import dataclass

import numpy as np

from geometry.arrays import Complexes, Floats, Ints
from hurwitz.errors import TooLarge

CORE = 0.6
"""Every point lies within this share of some disc's reach, so terms to order n leave an error of CORE^n."""

RADIUS = CORE**0.5
"""The share of its reach that a disc fills. This makes the error of aliasing equal to that of truncation."""

MAX_DISCS = 3000

_TESTED = np.exp(2j * np.pi * np.arange(64) / 64)
"""Where a rim is tested for lying in other discs' cores."""

_STEP_OUT = 0.2
"""How far past an uncovered point the next centre lies, in distances to the nearest branch point.
Up to CORE / (1 + CORE), the point is sure to be in the new core."""

_TILT = np.exp(1j)
"""The direction of zeta = 1. At one radian, no symmetry of the points puts a path through a centre."""


@dataclass(frozen=True, eq=False)
class Discs:
    """Disc i is the points z = centre + scale * zeta^power with |zeta| < 1.

    The first k discs belong to the branch points. The last of those has power -1: it is the outside of a
    circle, with infinity at zeta = 0.

    Attributes:
        centres, scales: (n,) complex.
        powers: (n,) 1 or -1.
    """

    centres: Complexes
    scales: Complexes
    powers: Ints

    def __len__(self) -> int:
        return len(self.centres)

    def points(self, discs: Ints, logs: Complexes) -> Complexes:
        """The points at which log(zeta) has these values, in these discs."""
        return self.centres[discs] + self.scales[discs] * np.exp(self.powers[discs] * logs)

    def deepest(self, points: Complexes) -> tuple[Ints, Complexes]:
        """For each point, the disc in which |zeta| is least, and the principal value of log(zeta) there."""
        discs = self.depths(points).argmin(axis=1)
        ratios = (points - self.centres[discs]) / self.scales[discs]
        ratios[ratios == 0] = np.finfo(float).eps
        return discs, np.multiply(self.powers[discs], np.log(ratios))

    def depths(self, points: Complexes) -> Floats:
        """(points, n) |zeta| of each point in each disc."""
        ratios = abs(points[:, None] - self.centres) / abs(self.scales)
        outside = self.powers < 0
        ratios[:, outside] = 1 / np.maximum(ratios[:, outside], np.finfo(float).tiny)
        return ratios

    def with_disc(self, centre: complex, reach: float) -> Discs:
        return Discs(
            np.append(self.centres, centre),
            np.append(self.scales, _TILT * RADIUS * reach),
            np.append(self.powers, 1),
        )


def covering_discs(points: Complexes) -> Discs:
    """Start from a disc at each branch point, and add more until every rim lies in the others' cores."""
    discs = _branch_discs(points)
    for disc in range(MAX_DISCS):
        if disc == len(discs):
            return discs
        outwards = _TESTED * discs.powers[disc]
        rim = discs.centres[disc] + abs(discs.scales[disc]) * _TESTED
        clearances = abs(rim[:, None] - points).min(axis=1)
        candidates = rim + _STEP_OUT * clearances * outwards
        for _ in rim:
            depths = discs.depths(rim).min(axis=1)
            if depths.max() <= CORE / RADIUS:
                break
            centre = candidates[depths.argmax()]
            discs = discs.with_disc(centre, abs(centre - points).min())
    raise TooLarge(f"the branch points need more than {MAX_DISCS:,} discs: they are too many or too crowded")


def _branch_discs(points: Complexes) -> Discs:
    distances = abs(points[:, None] - points)
    np.fill_diagonal(distances, np.inf)
    middle = complex(points.real.min() + points.real.max(), points.imag.min() + points.imag.max()) / 2
    radii = np.append(RADIUS * distances.min(axis=1), abs(points - middle).max() / RADIUS)
    return Discs(np.append(points, middle), _TILT * radii, np.append(np.ones(len(points), int), -1))

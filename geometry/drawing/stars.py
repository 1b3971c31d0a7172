"""Where the edges of a constellation run.

Join a base point to every branch point but the last. Over this star lie d stars, one on each sheet, and
the ends of their rays meet in the cycles of the permutations, anticlockwise. That graph is the
constellation; its faces are the cycles of the last permutation. With three branch points a star is one
edge, and the graph is the dessin d'enfant.
"""

from dataclasses import dataclass

import numpy as np

from geometry.arrays import Complexes
from geometry.modulus.points import normalised, read_points
from geometry.modulus.uniformisation import cover_charts, uniformise
from hurwitz import Gluing
from hurwitz import permutations as perm

_SAMPLES = 64
"""On each rim of the conformal map, whose error then stays below a pixel where it is magnified."""

_ALONG = np.concatenate([np.linspace(0, 0.9, 28), 1 - np.geomspace(0.075, 1e-8, 28)])
"""Where a ray is sampled. Near a branch point it moves as a root, so the steps shrink."""


@dataclass(frozen=True, eq=False)
class Stars:
    """A constellation in the plane.

    Attributes:
        rays: (k - 1, d, n) points from each sheet's centre to its vertex over each branch point.
        periods: The two translations that repeat a torus; else empty.
        faces: The centre of each face that has one in the picture.
        numbered_at: How far along its edge a dessin's sheet has its centre.
    """

    rays: Complexes
    periods: tuple[complex, ...]
    faces: Complexes
    numbered_at: float = 0.5

    def vertices(self, gluing: Gluing) -> list[Complexes]:
        """For each branch point but the last, the place of each cycle of its permutation."""
        return [
            rays[[cycle[0] for cycle in perm.cycles(permutation)], -1]
            for rays, permutation in zip(self.rays, gluing.permutations[:-1], strict=True)
        ]

    def centres(self) -> Complexes:
        """(d,) the centre of each star, or in a dessin a point along each edge."""
        if len(self.rays) > 2:
            return self.rays[0, :, 0]
        places = []
        for black, white in zip(*self.rays, strict=True):
            edge = np.concatenate([black[::-1], white])
            lengths = np.append(0, abs(np.diff(edge)).cumsum())
            places.append(np.interp(self.numbered_at * lengths[-1], lengths, edge))
        return np.array(places)


def conformal_stars(gluing: Gluing) -> Stars:
    """The true shape of a cover of genus 0 or 1, branched over the roots of unity."""
    points = normalised(read_points(None, gluing.points))
    charts = cover_charts(gluing, points)
    conformal = uniformise(charts, _SAMPLES)
    paths = _star(points)
    inner = conformal(paths.ravel()).reshape(*paths.shape, -1).transpose(0, 2, 1)
    vertices = conformal.over_branch_points()
    rays = np.concatenate([inner, vertices[:-1, :, None]], axis=2)
    faces = _face_centres(gluing, vertices[-1], charts.pole)
    if not gluing.genus:
        return Stars(rays, (), faces)
    first, second = conformal.periods
    return Stars(rays / first, (1, second / first), faces / first)


def _face_centres(gluing: Gluing, at_infinity: Complexes, pole: list[int]) -> Complexes:
    cycles = perm.cycles(gluing.permutations[-1])
    return at_infinity[[cycle[0] for cycle in cycles if cycle[0] not in pole]]


def _star(points: Complexes) -> Complexes:
    """(k - 1, n) the base point's paths, which lie in the upper half plane and so cross no slit."""
    count = len(points) + 1
    if count == 3:
        return np.asarray(0.5 + (points[:, None] - 0.5) * _ALONG, complex)
    roots = np.array(read_points(None, count))
    radii = roots[:-1, None] * _ALONG
    return (radii - roots[0]) / (radii - roots[-1]) * (roots[1] - roots[-1]) / (roots[1] - roots[0])

"""Magnifying the crowded places of a constellation, without letting edges cross.

Each mark p (a vertex, a sheet's centre or a face's) whose nearest neighbour is at a distance delta below the
wanted spacing pushes the plane away from itself:

    z -> z + RATE (z - p) delta^2 / (delta^2 + |z - p|^2) window(|z - p|).

A step this small is one to one, and the marks part by the same factor in each step, however close they are.
"""

import numpy as np

from geometry.arrays import Complexes
from geometry.drawing.stars import Stars
from hurwitz import Gluing

_RATE = 0.3
_MAX_STEPS = 120

_SPACING = 0.6
"""The wanted distance between marks, beside that of an even grid of them."""

_WINDOW = 4
"""How many spacings away a push fades to nothing."""

_WIDEST_WINDOW = 0.43
"""On a torus with periods 1 and tau, no point has two translates this near to another."""

_MOST_PAIRS = 150_000_000
"""Points times pushing marks, over all steps: a few seconds."""


def spread(stars: Stars, gluing: Gluing) -> Stars:
    """The same constellation on the same surface, with its marks further apart."""
    marks = np.concatenate([*stars.vertices(gluing), stars.centres(), stars.faces])
    points = np.concatenate([marks, stars.faces, stars.rays.ravel()])
    area = stars.periods[1].imag if stars.periods else (np.ptp(points.real) * np.ptp(points.imag))
    if not stars.periods:
        area = max(area, abs(points - points.mean()).max() ** 2)
    spacing = _SPACING * (area / len(marks)) ** 0.5
    reach = min(_WINDOW * spacing, _WIDEST_WINDOW) if stars.periods else _WINDOW * spacing

    pairs = 0
    for _ in range(_MAX_STEPS):
        marks = points[: len(marks)]
        distances = abs(_differences(marks, marks, stars.periods))
        np.fill_diagonal(distances, np.inf)
        nearest = distances.min(axis=1)
        crowded = nearest < 0.9 * spacing
        pairs += crowded.sum() * len(points)
        if not crowded.any() or pairs > _MOST_PAIRS:
            break
        away = _differences(points, marks[crowded], stars.periods)
        squares = away.real**2 + away.imag**2
        window = np.maximum(1 - squares / reach**2, 0) ** 2
        strengths = _RATE * nearest[crowded] ** 2 * (1 - nearest[crowded] / spacing)
        points = points + (away * (window / (nearest[crowded] ** 2 + squares))) @ strengths
    _, faces, rays = np.split(points, [len(marks), len(marks) + len(stars.faces)])
    return Stars(rays.reshape(stars.rays.shape), stars.periods, faces)


def _differences(points: Complexes, marks: Complexes, periods: tuple[complex, ...]) -> Complexes:
    """(points, marks) each point less the nearest translate of each mark."""
    differences = points[:, None] - marks
    if periods:
        tau = periods[1]
        differences -= (differences.imag / tau.imag).round() * tau
        differences -= differences.real.round()
    return differences

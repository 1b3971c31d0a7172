"""Magnifying the crowded places of a constellation, without letting edges cross.

The marks are the vertices, and the centres of the sheets and the faces. A mark p whose nearest neighbour is
closer than the wanted spacing pushes the plane away from itself, over a width w of a few times that distance:

    z -> z + RATE (z - p) w^2 / (w^2 + |z - p|^2) window(|z - p|).

A step this small is one to one, and the marks part by the same factor in each step, however close they are.
"""

import numpy as np

from geometry.arrays import Complexes, Floats
from geometry.drawing.stars import Stars
from hurwitz import Gluing

_RATE = 0.08

_WIDTH = 3
"""Of a push, in distances to the nearest mark. Narrow ones wrinkle the edges between the marks."""

_MAX_STEPS = 200

_SPACING = 0.5
"""The wanted distance between marks, beside that of an even grid of them."""

_NEAR_ENOUGH = 0.9
"""Of the spacing. The push weakens on the way to it, so the whole is never reached."""

_WINDOW = 8
"""How many spacings away a push fades to nothing."""

_WIDEST_WINDOW = 0.43
"""On a torus with periods 1 and tau, no point has two translates this near to another."""

_MOST_PAIRS = 100_000_000
"""Points times pushing marks, over all steps: a second or two."""

_PAIRS_AT_ONCE = 6000
"""So many stay in the processor's cache."""


def spread(stars: Stars, gluing: Gluing) -> Stars:
    """The same constellation on the same surface, with its marks further apart."""
    marks = np.concatenate([stars.centres(), *stars.vertices(gluing), stars.faces])
    points = np.concatenate([marks, stars.faces, stars.rays.ravel()])
    spacing = _SPACING * (_area(stars) / len(marks)) ** 0.5
    reach = min(_WINDOW * spacing, _WIDEST_WINDOW) if stars.periods else _WINDOW * spacing

    pairs = 0
    for _ in range(_MAX_STEPS):
        marks = points[: len(marks)]
        distances = abs(_differences(marks, marks, stars.periods))
        np.fill_diagonal(distances, np.inf)
        nearest = distances.min(axis=1)
        crowded = nearest < _NEAR_ENOUGH * spacing
        pairs += crowded.sum() * len(points)
        if not crowded.any() or pairs > _MOST_PAIRS:
            break
        widths = _WIDTH * nearest[crowded]
        rates = _RATE * (1 - nearest[crowded] / spacing)
        blocks = np.array_split(points, 1 + len(points) * len(widths) // _PAIRS_AT_ONCE)
        pushes = [_pushes(block, marks[crowded], widths, reach, stars.periods) @ rates for block in blocks]
        points = points + np.concatenate(pushes)
    _, faces, rays = np.split(points, [len(marks), len(marks) + len(stars.faces)])
    return Stars(rays.reshape(stars.rays.shape), stars.periods, faces)


def _pushes(
    points: Complexes, marks: Complexes, widths: Floats, reach: float, periods: tuple[complex, ...]
) -> Complexes:
    """(points, marks) how far each mark would push each point at a rate of one."""
    away = _differences(points, marks, periods)
    squares = away.real**2 + away.imag**2
    kernel = widths**2 / (widths**2 + squares)
    window = np.maximum(1 - squares / reach**2, 0) ** 2
    return away * (kernel * window)


def _area(stars: Stars) -> float:
    """That of the torus, or of the box round a plane graph, which a graph along a line is still given."""
    if stars.periods:
        return stars.periods[1].imag
    points = stars.rays.ravel()
    return float(max(np.ptp(points.real) * np.ptp(points.imag), abs(points - points.mean()).max() ** 2))


def _differences(points: Complexes, marks: Complexes, periods: tuple[complex, ...]) -> Complexes:
    """(points, marks) each point less the nearest translate of each mark."""
    differences = points[:, None] - marks
    if periods:
        tau = periods[1]
        differences -= (differences.imag / tau.imag).round() * tau
        differences -= differences.real.round()
    return differences

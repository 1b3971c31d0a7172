"""Drawing a braid orbit as a graph: a node for each class, and a coloured arrow for each generator."""

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patches import Circle, FancyArrowPatch
from scipy.sparse import csr_array
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import cdist

import hurwitz
from geometry.arrays import Floats, Ints
from geometry.drawing.picture import Drawing, add_legend, blank_drawing
from hurwitz.coercion import GluingLike
from hurwitz.errors import InputError, TooLarge
from hurwitz.groups.words import generating_pairs

MAX_CLASSES = 3000
"""The layout takes time and memory as the square of this."""

_MOST_NUMBERED = 100
"""Larger graphs get plain lines, and neither numbers, arrows nor loops."""

_MOST_STEPS = 1000
_MOST_PAIRS = 500_000_000
"""Of classes, over all the steps of a layout: a few seconds."""

_BEND = 0.08
"""How much more each generator's arrows curve than those of the one before, so that none hides another."""

_LOOP_RADIUS = 0.13
"""Beside the length of an edge."""


def draw_orbit(orbit: GluingLike | hurwitz.BraidOrbits) -> Drawing:
    """Draw the graph of the braid group's action on classes.

    Each colour is one generator: a half twist of two points that may be exchanged, or a whole twist of two
    that may not. A line without an arrow is a pair that it swaps, and a loop a class that it fixes.

    Args:
        orbit: A valid tuple, whose full orbit is drawn with the tuple as class 0; or a `BraidOrbits`.

    Returns:
        A picture, which a notebook shows and whose `save` writes SVG, PNG or PDF.

    Examples:
        >>> draw_orbit("(1,2,3),(2,3,4),(1,2,4),(1,2,3)")
        Drawing('[[1,3]^4]: 6 classes')
    """
    orbits = orbit if isinstance(orbit, hurwitz.BraidOrbits) else hurwitz.braid_orbit(orbit, most=MAX_CLASSES)
    count = len(orbits.classes)
    if not count:
        raise InputError(f"{orbits.type} has no classes to draw")
    if count > MAX_CLASSES:
        raise TooLarge(f"there are {count:,} classes, and at most {MAX_CLASSES:,} are drawn")
    every_move = orbits.moves(pure=False)
    moves = {pair: every_move[pair] for pair in generating_pairs(orbits.colours)}
    places = _layout(count, list(moves.values()))

    drawing, axes = blank_drawing(f"{orbits.type}: {count} class{'es' * (count != 1)}")
    for number, ((i, j), images) in enumerate(moves.items()):
        colour = matplotlib.colormaps["tab10"](number % 10)
        twist = "half" if orbits.colours[i] == orbits.colours[j] else "whole"
        axes.plot([], [], color=colour, label=f"{twist} twist {i + 1}, {j + 1}")
        if count <= _MOST_NUMBERED:
            _draw_arrows(axes, places, images, colour, number / len(moves), _BEND * (number + 1))
        else:
            lines = np.stack([places, places[images]], axis=1)
            axes.add_collection(LineCollection(list(lines), colors=colour, linewidths=0.4, alpha=0.6))
    _draw_classes(axes, places)
    if moves:
        add_legend(axes, columns=3)
    return drawing


def _layout(count: int, moves: list[Ints]) -> Floats:
    """(n, 2) places at distances near those along the graph, by stress majorisation.

    With the weights w = 1 / d^2, each step takes every node halfway to
    x_i = sum of w_ij (x_j + d_ij (x_i - x_j) / |x_i - x_j|), over the sum of w_ij.
    """
    if count == 1:
        return np.zeros((1, 2))
    graph = csr_array((count, count))
    for images in moves:
        ends = np.array([np.arange(count), images], np.int32)
        graph += csr_array((np.ones(count), tuple(ends)), graph.shape)
    wanted = shortest_path(graph, directed=False, unweighted=True)
    apart = np.isinf(wanted)
    wanted[apart] = wanted[~apart].max() + 2
    weights = 1 / np.where(wanted > 0, wanted, np.inf) ** 2
    pulls = weights * wanted
    places = np.random.default_rng(0).normal(size=(count, 2))
    for _ in range(min(_MOST_STEPS, _MOST_PAIRS // count**2)):
        pushes = pulls / np.maximum(cdist(places, places), 1e-9)
        moved = (weights - pushes) @ places + pushes.sum(axis=1)[:, None] * places
        places = (places + moved / weights.sum(axis=1)[:, None]) / 2
    return places


def _draw_arrows(axes: Axes, places: Floats, images: Ints, colour: tuple, turn: float, bend: float) -> None:
    outwards = np.array([np.cos(2 * np.pi * turn), np.sin(2 * np.pi * turn)])
    for start, end in enumerate(images.tolist()):
        is_swap = images[end] == start
        if start == end:
            axes.add_patch(
                Circle(places[start] + _LOOP_RADIUS * outwards, _LOOP_RADIUS, fill=False, color=colour)
            )
        elif start < end or not is_swap:
            axes.add_patch(
                FancyArrowPatch(
                    places[start],
                    places[end],
                    arrowstyle="-" if is_swap else "-|>",
                    connectionstyle=f"arc3,rad={bend}",
                    mutation_scale=10,
                    shrinkB=0 if is_swap else 7,
                    color=colour,
                )
            )


def _draw_classes(axes: Axes, places: Floats) -> None:
    is_numbered = len(places) <= _MOST_NUMBERED
    size = 170 if is_numbered else 4
    axes.scatter(
        places[:, 0],
        places[:, 1],
        size,
        color="white" if is_numbered else "0.15",
        edgecolors="0.15",
        zorder=3,
    )
    for number, (x, y) in enumerate(places if is_numbered else []):
        axes.text(x, y, str(number), size=7, ha="center", va="center_baseline", zorder=4)
    low = places.min(axis=0) - 3 * _LOOP_RADIUS
    high = places.max(axis=0) + 3 * _LOOP_RADIUS
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))

"""Drawing a gluing as a dessin d'enfant or a constellation."""

from itertools import product

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patches import Polygon

from geometry.arrays import Complexes, Floats
from geometry.drawing.picture import Drawing, add_legend, blank_drawing
from geometry.drawing.ribbons import ribbon_stars
from geometry.drawing.spreading import spread
from geometry.drawing.stars import Stars, conformal_stars
from geometry.modulus.invariants import on_right_edge
from hurwitz import Gluing
from hurwitz.coercion import GluingLike, to_valid_gluing
from hurwitz.errors import TooLarge

MAX_POINTS = 21
"""One more than there are colours."""

MAX_RAYS = 600
"""Sheets times branch points. A picture is crowded long before."""

_MOST_NUMBERED = 60
"""Past this degree, the sheets' numbers would hide the graph."""

_MARGIN = 0.12
"""Round the picture, beside the square root of its area. A torus goes on into it."""

_TAU_ROUNDING = 5e-4
"""Half of the last digit of the title's τ."""

_EDGE_COLOUR = "0.15"
_FACE_COLOUR = "0.55"
_TORUS_COLOUR = "#fdf3d7"


def draw_dessin(gluing: GluingLike, *, true_shape: bool = False) -> Drawing:
    """Draw a triple's dessin d'enfant, or the constellation of a longer tuple.

    A vertex is a cycle of one of the permutations but the last, whose sheets lie round it anticlockwise.
    The faces are the cycles of the last. A cover of genus 1 is drawn on its own torus, and one of genus 0
    in the plane, both without crossings. In higher genus the edges have to cross.

    Args:
        gluing: A valid tuple, or its text. A pair is completed to a triple.
        true_shape: In genus 0 and 1, keep the conformal shape. Loops and leaves can be too small to see
            in it, so by default crowded places are magnified.

    Returns:
        A picture, which a notebook shows and whose `save` writes SVG, PNG or PDF.

    Examples:
        >>> draw_dessin("(1,2,3),(1,2,3)")
        Drawing('[[3]^3], genus 1, τ = 0.500 + 0.866i')
    """
    gluing = to_valid_gluing(gluing)
    if gluing.points > MAX_POINTS or gluing.points * gluing.degree > MAX_RAYS:
        raise TooLarge(f"a drawing has at most {MAX_POINTS} points, and {MAX_RAYS:,} points times sheets")
    while gluing.points < 3:  # The dessin of z^d has a white end on each edge.
        gluing = Gluing([*gluing.permutations[:1], range(gluing.degree), *gluing.permutations[1:]])
    title = f"{gluing.type}, genus {gluing.genus}"
    if gluing.genus not in (0, 1):
        stars = ribbon_stars(gluing)
    elif true_shape:
        stars = conformal_stars(gluing)
    else:
        stars = spread(conformal_stars(gluing), gluing)
    if stars.periods:
        tau = on_right_edge(stars.periods[1], _TAU_ROUNDING)
        title += f", τ = {tau.real:z.3f} + {tau.imag:.3f}i"
    drawing, axes = blank_drawing(title)
    window = _frame(axes, stars)
    _draw_rays(axes, stars, window)
    _draw_vertices(axes, gluing, stars, window)
    if gluing.degree <= _MOST_NUMBERED:
        _number_sheets(axes, stars, window)
    add_legend(axes)
    return drawing


def _frame(axes: Axes, stars: Stars) -> Floats:
    """Shade a torus's parallelogram, and set the limits: (2, 2) the lower left and upper right corners."""
    shown = np.concatenate([stars.rays.ravel(), stars.faces])
    if stars.periods:
        first, second = stars.periods
        shown = _emptiest_corner(stars) + np.array([0, first, first + second, second])
        axes.add_patch(Polygon(_xy(shown), facecolor=_TORUS_COLOUR, edgecolor="0.6", linestyle="--"))
    low = _xy(shown).min(axis=0)
    high = _xy(shown).max(axis=0)
    margin = _MARGIN * (stars.periods[1].imag ** 0.5 if stars.periods else (high - low).max() / 2)
    window = np.array([low - margin, high + margin])
    axes.set(xlim=window[:, 0], ylim=window[:, 1])
    return window


def _emptiest_corner(stars: Stars) -> complex:
    """A corner for the parallelogram, which puts its sides through the widest gaps between the rays' ends."""
    periods = np.array(stars.periods)
    coordinates = np.sort(_xy(stars.rays[:, :, [0, -1]].ravel()) @ np.linalg.inv(_xy(periods)) % 1, axis=0)
    gaps = np.diff(coordinates, axis=0, append=coordinates[:1] + 1)
    middles = coordinates + gaps / 2
    return complex(middles[gaps.argmax(axis=0), [0, 1]] @ periods)


def _repeated(curves: Complexes, stars: Stars, window: Floats) -> Complexes:
    """Of curves (m, n), the translates by periods that meet the window."""
    if not stars.periods or not len(curves):
        return curves
    basis = _xy(np.array(stars.periods))
    offsets = (window.mean(axis=0) - _xy(curves[:, 0])) @ np.linalg.inv(basis)
    near = curves + (offsets.round() @ np.array(stars.periods))[:, None]
    reach = 2 + int(abs(curves - curves[:, :1]).max())
    steps = np.array(list(product(range(-reach, reach + 1), repeat=2))) @ np.array(stars.periods)
    copies = (near + steps[:, None, None]).reshape(-1, curves.shape[1])
    inside = (_xy(copies) > window[0]) & (_xy(copies) < window[1])
    return copies[inside.all(axis=2).any(axis=1)]


def _colours(count: int) -> list:
    """The colour of the vertices over each branch point but the last."""
    if count == 2:
        return ["black", "white"]
    pairs = matplotlib.colormaps["tab20"](np.arange(20))
    return [*pairs[::2], *pairs[1::2]][:count]


def _draw_rays(axes: Axes, stars: Stars, window: Floats) -> None:
    is_dessin = len(stars.rays) == 2
    for rays, colour in zip(stars.rays, _colours(len(stars.rays)), strict=True):
        lines = list(_xy(_repeated(rays, stars, window)))
        axes.add_collection(LineCollection(lines, colors=_EDGE_COLOUR if is_dessin else colour, zorder=2))


def _draw_vertices(axes: Axes, gluing: Gluing, stars: Stars, window: Floats) -> None:
    size = float(np.clip(1500 / (gluing.degree * len(stars.rays)), 8, 60))
    colours = _colours(len(stars.rays))
    for point, (vertices, colour) in enumerate(zip(stars.vertices(gluing), colours, strict=True)):
        places = _repeated(vertices[:, None], stars, window).ravel()
        label = rf"$\sigma_{{{point + 1}}}$"
        axes.scatter(
            places.real, places.imag, size, color=colour, edgecolors=_EDGE_COLOUR, zorder=4, label=label
        )
    if len(stars.faces):
        places = _repeated(stars.faces[:, None], stars, window).ravel()
        label = rf"$\sigma_{{{gluing.points}}}$ (faces)"
        axes.scatter(
            places.real, places.imag, size / 2, color=_FACE_COLOUR, marker="x", zorder=1, label=label
        )


def _number_sheets(axes: Axes, stars: Stars, window: Floats) -> None:
    box = {"boxstyle": "round,pad=0.15", "facecolor": "white", "edgecolor": "0.7", "linewidth": 0.5}
    for sheet, centre in enumerate(stars.centres(), 1):
        for place in _repeated(np.array([[centre]]), stars, window).ravel().tolist():
            axes.text(
                place.real, place.imag, str(sheet), size=8, ha="center", va="center", bbox=box, zorder=3
            )


def _xy(points: Complexes) -> Floats:
    return np.stack([points.real, points.imag], axis=-1)

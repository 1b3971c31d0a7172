"""Toric maps of the round sphere: which cover, and where its branch points lie (Section 5.1)."""

import json
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from geometry.cover.gluings import is_auto
from hurwitz.errors import InputError
from hurwitz.files import TABLES

if TYPE_CHECKING:
    from collections.abc import Sequence

    from geometry.arrays import Ints
    from geometry.surface import Surface
    from geometry.surface_map import ToricMap
    from hurwitz import Gluing, Ramification

type SphereCover = Gluing | Ramification | str | Sequence[Sequence[int]] | None

SPHERE_TYPE = "[[1,2]^6]"
"""The cover of Sections 5.2 and 5.3: k = 6, d = 3."""

SEARCHED = TABLES / "sphere.json"
"""The cover and branch points that "auto" stands for. `benchmarks/sphere_grids.py` writes it."""

# Networks are trained on the grids that these constants give, so none of them may change.
_LEVEL = 4
"""Subdivisions of the icosahedron that stands for the sphere: 5,120 faces."""

_AXES = np.array([[0, 0, 1], [1, 0, 0], [-1, 0, 0], [0, 0, -1], [0, 1, 0], [0, -1, 0]])

_SHEETS_TRIED = 400
"""Orders tried, times the degree: a second or two of solving."""

_NEARLY_CONFORMAL = 1.2
"""A median condition number that ends the trials, since little is left to gain."""

_CLEARLY_BETTER = 1.01
"""Symmetric orders tie; this margin keeps rounding from choosing among them."""


def sphere_map(gluing: SphereCover = None, *, type: SphereCover = None) -> "ToricMap":
    """The harmonic map of a cover of the round sphere.

    Six branch points lie on the axes; other numbers are farthest points. Their order matters (for the
    paper's cover, resolution runs from 0.30 to 0.49), so the best of a few orders is taken.

    Args:
        gluing: A genus-1 gluing or ramification type, or its text. The default is the paper's
            `[[1,2]^6]`. "auto" is the cover, with its own branch points, that a search found to lose
            least on the way to the image and back.
        type: The same; give one of the two.

    Returns:
        The toric map of an icosphere of radius one.

    Examples:
        >>> sphere_map(type="[[2]^4]").uv.shape
        (2, 5120, 3, 2)
    """
    from geometry import as_gluing

    if gluing is not None and type is not None:
        raise InputError("give a gluing or a type, not both")
    cover = type if gluing is None else gluing
    if is_auto(cover):
        return _searched()[0]
    return _best_order(as_gluing(SPHERE_TYPE if cover is None else cover))


def grid_map(size: int, gluing: SphereCover, type: SphereCover) -> "ToricMap":
    """`sphere_map` for a grid. The searched one is shifted so that its copies' pixels interleave."""
    toric = sphere_map(gluing, type=type)
    return shifted(toric, _searched()[1], size) if is_auto(gluing) or is_auto(type) else toric


@lru_cache(4)
def shifted(toric: "ToricMap", offset: tuple[float, float], size: int) -> "ToricMap":
    """The map with a copy of its first branch point at `offset`, in pixels, from the image's corner."""
    copy = toric.uv[0][toric.mesh.faces == toric.branch_points[0]][0]
    return replace(toric, uv=toric.uv + (np.array(offset) / size - copy))


def harmonic_map(gluing: "Gluing", branch_points: "Ints | str") -> "ToricMap":
    """The paper's map of the `icosphere`, branched at those vertices or by that rule."""
    from geometry import flatten

    return flatten(icosphere(), gluing, method="harmonic", branch_points=branch_points)


@lru_cache(1)
def icosphere() -> "Surface":
    """The mesh that stands for the sphere."""
    from geometry.shapes import sphere
    from geometry.surface import Surface

    return Surface.unchanged(sphere(_LEVEL))


@lru_cache(1)
def _searched() -> tuple["ToricMap", tuple[float, float]]:
    """The map that the search chose, and its offset."""
    from geometry import as_gluing

    best = json.loads(SEARCHED.read_bytes())
    toric = harmonic_map(as_gluing(best["gluing"]), np.array(best["branch_points"]))
    return toric, tuple(best["offset"])


@lru_cache(4)
def _best_order(gluing: "Gluing") -> "ToricMap":
    if gluing.points == len(_AXES):
        points = (icosphere().mesh.vertices @ _AXES.T).argmax(axis=0)
    else:
        points = harmonic_map(gluing, "farthest").branch_points
    generator = np.random.default_rng(0)
    best = None
    best_resolution = -np.inf
    for _ in range(max(_SHEETS_TRIED // gluing.degree, 1)):
        toric = harmonic_map(gluing, points)
        distortion = toric.distortion()
        if distortion.median_condition < _NEARLY_CONFORMAL:
            return toric
        if distortion.resolution > _CLEARLY_BETTER * best_resolution:
            best = toric
            best_resolution = distortion.resolution
        points = generator.permutation(points)
    return best or toric

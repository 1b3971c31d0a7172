"""From the caller's wishes to a type and its branch points, on a surface that is fine enough for them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from geometry import repair
from geometry.arrays import Ints
from geometry.cover.branch_points import Landscape
from geometry.cover.gluings import LEAST_AUTO_POINTS, MANY_LIMBS, type_for_limbs
from geometry.limits import MAX_NODES, check_nodes
from geometry.surface import Surface
from hurwitz import Gluing, Ramification
from hurwitz.errors import InputError

RULES = ("extremities", "farthest")

BranchPoints = str | Sequence[int] | Ints | None
"""One of the `RULES`, None for the first, or vertices of the input."""

VERTICES_A_POINT = 4
"""A mesh with fewer is refined at once."""

MANY_CUTS_VERTICES = 1000
"""Cutting many handles leaves many thin limbs. Faces cannot bend, so those need so many vertices."""

MOST_REFINEMENTS = 4
"""Each later one quarters every face, to make room for points of which no two are adjacent."""


@dataclass(frozen=True, eq=False)
class Branching:
    """The type or gluing that is `wanted`, and its `points` (k,) on the `landscape`'s surface."""

    wanted: Gluing | Ramification
    landscape: Landscape
    points: Ints


def is_rule(branch_points: BranchPoints) -> bool:
    """Whether the points are left to be chosen."""
    if isinstance(branch_points, str) and branch_points not in RULES:
        raise InputError(
            f"unknown branch points {branch_points!r}: choose extremities, farthest or vertex indices"
        )
    return branch_points is None or isinstance(branch_points, str)


def given_points(branch_points: BranchPoints, vertex_of: Ints) -> Ints:
    """The surface's vertices for a list of the input's, checked; `vertex_of` maps the one to the other."""
    given = np.asarray(branch_points)
    if given.ndim != 1 or not np.issubdtype(given.dtype, np.integer):
        raise InputError(f"branch points are a list of vertex indices, not {given.tolist()}")
    if given.min() < 0 or given.max() >= len(vertex_of):
        raise InputError(
            f"branch points {given.tolist()} are not all among vertices 0 to {len(vertex_of) - 1}"
        )
    if len(np.unique(vertex_of[given])) < len(given):
        raise InputError(f"branch points {given.tolist()} name one point twice")
    return vertex_of[given]


def branch(
    surface: Surface,
    wanted: Gluing | Ramification | None,
    given: Ints | None,
    *,
    extremities: bool = True,
    strict: bool = False,
) -> Branching:
    """Place the branch points, and refine the surface if it cannot hold them.

    Args:
        surface: What is to be covered.
        wanted: The type or gluing; None takes the type from the number of limbs, or of given points.
        given: (k,) vertices of the surface, or None to have them chosen.
        extremities: Whether to choose the limbs' tips before the farthest points.
        strict: Refuse instead of refining.
    """
    least = VERTICES_A_POINT * (LEAST_AUTO_POINTS if wanted is None else wanted.points)
    capped = surface.added.any() and not surface.joins.any()
    for _ in range(1 if strict else MOST_REFINEMENTS):
        landscape = Landscape(surface if strict else repair.refine(surface, least))
        vertices = len(landscape.surface.mesh.vertices)
        chosen = _type_for(landscape, given) if wanted is None else wanted
        check_nodes(vertices, chosen.degree)
        if given is not None and len(given) != chosen.points:
            raise InputError(f"the cover {chosen} needs {chosen.points} vertex indices, not {len(given)}")
        points = landscape.choose(chosen.points, extremities=extremities) if given is None else given
        many_cuts = wanted is None and chosen.points >= MANY_LIMBS and capped
        if many_cuts and vertices < MANY_CUTS_VERTICES and not strict:
            least = MANY_CUTS_VERTICES
            continue
        if len(points) == chosen.points < vertices and landscape.apart(points):
            return Branching(chosen, landscape, points)
        least = vertices + 1
    raise InputError(
        f"the mesh is too coarse to hold these {chosen.points} branch points with no two adjacent"
    )


def _type_for(landscape: Landscape, given: Ints | None) -> Ramification:
    """The type for the given points, or else for as many limbs as the limit on nodes allows."""
    if given is not None:
        return type_for_limbs(len(given))
    most_sheets = MAX_NODES // len(landscape.surface.mesh.vertices)
    types = [type_for_limbs(limbs) for limbs in range(len(landscape.limbs[0]), -1, -1)]
    return next((ramification for ramification in types if ramification.degree <= most_sheets), types[-1])

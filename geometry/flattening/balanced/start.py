"""The first map of a hierarchy's base: a Tutte embedding, relaxed until it can be judged."""

from dataclasses import dataclass

import numpy as np

from geometry.arrays import Bools, Complexes, Floats, Ints
from geometry.cover.cut_surface import CutSurface
from geometry.cover.glue import glue
from geometry.distortion import image_areas
from geometry.flattening.balanced.descent import descend
from geometry.flattening.balanced.embedding import empty_embedding
from geometry.flattening.balanced.energy import Detail
from geometry.flattening.balanced.importance import measure_sharpness, set_importance
from geometry.flattening.frame import skeleton, unsheared
from geometry.flattening.progressive.half_edges import half_edges
from geometry.flattening.progressive.hierarchy import Hierarchy
from geometry.flattening.tutte import TutteSystem, tutte_system
from geometry.mesh import Mesh
from hurwitz import Gluing

ROUNDS = 2
SWEEPS_A_ROUND = 10
"""Enough to tell a good gluing from a bad one. Each round sets the importance afresh."""

LEAST_WEIGHT = 0.05
"""Tutte's theorem needs positive weights, and a tiny one would crush what lies behind it."""

LEAST_AREA = 1e-20
"""Positions are good to 1e-16, so a triangle of this area still has a shape."""

SHORT_EDGE = 1e-3
MOST_SOFTENING = 1e-2
MOST_SOLVES = 4
"""A long tube shrinks by a fixed ratio with each ring. Edges that come out short are softened, by the
root of their shortfall but no more than this at a time, and the system is solved again."""


@dataclass(frozen=True, eq=False)
class Start:
    """The base's `positions` (slots, d) under one gluing, and their `coarseness`."""

    positions: Complexes
    coarseness: float


def start(hierarchy: Hierarchy, gluing: Gluing, order: Ints, detail: Detail) -> Start | None:
    """Map the base by a gluing that is in the order of the cut; None if it shrinks a part to nothing.

    `order` (k,) is as in `skeleton`.
    """
    base = hierarchy.base
    system = tutte_system(glue(base.mesh, base.disk, gluing))
    if (solved := _open_embedding(system)) is None:
        return None
    points, gram = solved
    points = unsheared(points, gram, skeleton(points, base.disk, gluing, order).spokes)
    embedding = empty_embedding(system.cover)
    embedding.positions[:] = points.T

    mesh = half_edges(base.mesh.vertices, hierarchy.added, base.mesh.faces, base.disk.faces, base.mesh.twins)
    vertices = np.arange(len(mesh.leaving))
    sharpness = np.empty(embedding.nodes.shape)
    measure_sharpness(mesh, embedding, vertices, detail, sharpness)
    for _ in range(ROUNDS):
        set_importance(mesh, embedding, vertices, sharpness, 1.0)
        restless = np.ones(len(vertices), bool)
        descend(mesh, embedding, vertices, restless, detail, SWEEPS_A_ROUND * len(vertices), 0.0)
        measure_sharpness(mesh, embedding, vertices, detail, sharpness)
    return Start(embedding.positions, coarseness(base, hierarchy.added, sharpness))


def coarseness(surface: CutSurface, added: Bools, sharpness: Floats) -> float:
    """The integral of 1 / s^4 over the input, where s is the best of a slot's `sharpness` (slots, d)."""
    at_corners = sharpness.max(axis=1)[surface.disk.faces[~added]] ** -4
    return float(at_corners.mean(axis=1) @ surface.mesh.areas[~added])


def _open_embedding(system: TutteSystem) -> tuple[Complexes, Floats] | None:
    """A Tutte embedding (d, slots) with no triangle shrunk to rounding noise, and its Dirichlet form."""
    tails, heads = system.cover.disk.ends(system.sides)
    halves = _gentle_half_cotangents(system.cover.mesh).ravel()
    weights = np.maximum(halves[system.sides] + halves[system.cover.mesh.twins[system.sides]], LEAST_WEIGHT)
    for _ in range(MOST_SOLVES):
        points = system.solve(weights)
        edges = points[:, heads] - points[:, tails]
        if image_areas(system.cover.disk.corners(points)).min() > LEAST_AREA:
            parts = np.array([edges.real, edges.imag])
            return points, np.einsum("ise,jse->ij", weights * parts, parts)
        shortfall = np.abs(edges) / SHORT_EDGE
        weights = weights * np.sqrt(shortfall).clip(MOST_SOFTENING, 1)
    return None


def _gentle_half_cotangents(mesh: Mesh) -> Floats:
    """(m, 3) `half_cotangents`, after each squared side has gained its face's mean and a little more."""
    squares = mesh.lengths.reshape(-1, 3) ** 2
    squares = squares + squares.mean(axis=1, keepdims=True) + squares.mean() / 10
    total = squares.sum(axis=1, keepdims=True)
    areas = np.sqrt(total**2 - 2 * (squares**2).sum(axis=1, keepdims=True)) / 4
    return (total - 2 * squares) / (8 * areas)

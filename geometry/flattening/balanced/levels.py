"""From coarse to fine: split vertices and relax, level by level.

Whatever is large moves while the mesh is small, and each level has only to settle its own detail. No
linear system is solved, so time and memory are linear in the number of vertices.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from geometry.arrays import Floats, Ints
from geometry.flattening.balanced.descent import descend
from geometry.flattening.balanced.embedding import Embedding
from geometry.flattening.balanced.energy import DIRICHLET, Detail
from geometry.flattening.balanced.importance import measure_sharpness, set_importance
from geometry.flattening.balanced.insertion import insert
from geometry.flattening.progressive.half_edges import HalfEdges
from geometry.flattening.progressive.hierarchy import Hierarchy

LEVEL_GROWTH = 0.35
"""Each level has this share more vertices than the last."""

BLUR = 0.015
"""Times the cost of the next split."""

FINEST_BLUR = 1e-16

FOCUS = 1.4
FOCUSED_VERTICES_A_POINT = 60
"""Area moves to the best copies only at levels this coarse, where a whole limb chooses one copy. At finer
levels neighbouring vertices would choose different ones."""

TIP_FOCUS = 0.8
TIP_RADIUS = 0.06
"""So near a branch point the copies are evened out instead. They meet there, and share its pixels."""

MOST_JUDGED_VERTICES = 30_000
"""Finer detail is about a pixel wide, and is made in one last level. There a new vertex just keeps the
importance of the one that it was split from."""

PIVOT = 1000
MOST_SWEEPS = 30
TOLERANCE = 0.6
"""These two hold for a level with `PIVOT` vertices; finer levels get less effort for each vertex. An easy
shape stops on the tolerance, and only a hard one uses all its sweeps."""

EFFORT_DECAY = 0.7
LEAST_SWEEPS = 3

WIDEST_GUTTER = 0.03
NARROWEST_GUTTER = 0.001

LOWEST_PRICE = 5 * DIRICHLET
FIRST_PRICE = 16 * DIRICHLET
HIGHEST_PRICE = 4096 * DIRICHLET
"""The input's own faces pay at least 2 DIRICHLET for a unit of the image."""

WANTED_ADDED_SHARE = 0.06
MOST_ADDED_SHARE = 0.085
"""While added faces take more than the first share, the gutter narrows; past the second, the price rises."""

MOST_SQUEEZES = 8
"""Extra rounds at the finest level, while added faces still take too much."""


@dataclass(frozen=True)
class Diligence:
    """`sweeps` multiplies a level's budget and divides its tolerance; `centring` is as in `Detail`."""

    sweeps: int = 1
    centring: float = 0.05


@dataclass(frozen=True)
class Squeeze:
    """How hard the added faces are pressed: the `gutter`'s width, and the `price` of their area."""

    gutter: float = WIDEST_GUTTER
    price: float = FIRST_PRICE

    def adjusted(self, share: float) -> Squeeze:
        """The squeeze for the next level, when added faces take this share of the image."""
        factor = 2.0 if 2 * share < WANTED_ADDED_SHARE else max(WANTED_ADDED_SHARE / share, 1 / 3)
        price = self.price
        if share > MOST_ADDED_SHARE:
            price *= 2
        elif share < WANTED_ADDED_SHARE:
            price /= 2
        return Squeeze(
            min(max(factor * self.gutter, NARROWEST_GUTTER), WIDEST_GUTTER),
            min(max(price, LOWEST_PRICE), HIGHEST_PRICE),
        )

    def detail(self, hierarchy: Hierarchy, splits: int, effort: Diligence) -> Detail:
        """The settings once so many splits have been made."""
        blur = BLUR * float(hierarchy.costs[splits]) if splits < len(hierarchy.costs) else FINEST_BLUR
        return Detail(blur, self.gutter**2, self.price, effort.centring)


def refine(hierarchy: Hierarchy, embedding: Embedding, effort: Diligence) -> Floats:
    """Take an embedding of the base to the whole surface, in place. Returns its sharpness (slots, d)."""
    mesh = hierarchy.collapsed.copy()
    added_faces = np.flatnonzero(mesh.added)
    tips = hierarchy.base.mesh.vertices[hierarchy.base.disk.branch_points]
    near_tip = cdist(mesh.positions, tips).min(axis=1) < TIP_RADIUS
    focused_vertices = FOCUSED_VERTICES_A_POINT * len(tips)
    sharpness = np.empty(embedding.nodes.shape)
    squeeze = Squeeze()
    whole = len(hierarchy.edges)
    done = 0
    for splits in _levels(hierarchy) + [whole] * MOST_SQUEEZES:
        detail = squeeze.detail(hierarchy, splits, effort)
        insert(mesh, embedding, hierarchy.edges[done:splits], hierarchy.on_left[done:splits], detail)
        done = splits
        vertices = mesh.in_face_order(mesh.leaving >= 0)
        if len(vertices) <= MOST_JUDGED_VERTICES:
            measure_sharpness(mesh, embedding, vertices, detail, sharpness)
            focus = FOCUS if len(vertices) < focused_vertices else 1.0
            set_importance(mesh, embedding, vertices[~near_tip[vertices]], sharpness, focus)
            set_importance(mesh, embedding, vertices[near_tip[vertices]], sharpness, TIP_FOCUS)

        size = len(vertices) / PIVOT
        budget = int(len(vertices) * max(effort.sweeps * MOST_SWEEPS * size**-EFFORT_DECAY, LEAST_SWEEPS))
        restless = np.ones(len(mesh.leaving), bool)
        descend(mesh, embedding, vertices, restless, detail, budget, TOLERANCE * size / effort.sweeps)

        share = _image_area(mesh, embedding, added_faces)
        if done == whole and share <= MOST_ADDED_SHARE:
            break
        squeeze = squeeze.adjusted(share)
    measure_sharpness(mesh, embedding, vertices, detail, sharpness)
    return sharpness


def _levels(hierarchy: Hierarchy) -> list[int]:
    """How many splits have been made at each level, from none to all."""
    base = len(hierarchy.base.mesh.vertices)
    whole = base + len(hierarchy.edges)
    steps = int(np.ceil(np.log(whole / base) / np.log1p(LEVEL_GROWTH)))
    sizes = np.rint(np.geomspace(base, whole, steps + 1)).astype(int).tolist()
    return [size - base for size in sizes if size <= MOST_JUDGED_VERTICES or size == whole]


def _image_area(mesh: HalfEdges, embedding: Embedding, faces: Ints) -> float:
    """The area of all the copies of those of the faces that this level has."""
    present = faces[(mesh.leaving[mesh.tails.reshape(-1, 3)[faces]] >= 0).all(axis=1)]
    a, b, c = embedding.positions[mesh.slots.reshape(-1, 3)[present].T]
    return float(((b - a).conj() * (c - a)).imag.sum() / 2)

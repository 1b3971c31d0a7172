"""The energy of the balanced map, and its descent one vertex at a time.

A copy of a face of area A has singular values s1 and s2, and an importance t. Its energy is

    A t^6 (1/s1^2 + 1/s2^2)^2  +  A DIRICHLET (s1^2 + s2^2).

The second term alone gives the harmonic map, and keeps the image smooth. The first is the square of the
stretch of Sander, Snyder, Gortler and Hoppe (2001). It grows as 1/s2^4 where a face is too thin to be
sampled, and makes a copy's scale proportional to t. It is also a barrier, so no triangle folds.

A face that repair added shows nothing. It is given sides no longer than a narrow gutter, next to no
Dirichlet energy, and a price on its area in the image.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from geometry.arrays import Bools, Ints
from geometry.flattening.balanced.embedding import Embedding, cross, dot, move
from geometry.flattening.progressive.half_edges import (
    HalfEdges,
    following,
    heron,
    preceding,
    squared_distance,
)

DIRICHLET = 300.0
"""The two terms are then equal where s1 = s2 = 0.43. More keeps angles better, and limbs worse."""

ADDED_DIRICHLET = 0.03 * DIRICHLET
ADDED_PRICE = 16 * DIRICHLET
"""For a unit of the image. The Dirichlet energy of the input's own faces is at least 2 DIRICHLET a unit."""

SLIVER_AREA = 0.02
"""Times the sum of the squared sides: a thinner face has weaker springs, or they would lock it."""

ADDED_FATTENING = 0.1
FLAT_FATTENING = 1e-7
"""Times the sum of the squared sides, added to each of them, so that no face is flat."""

OVER_RELAXATION = 1.5
LONGEST_STEP = 5.0
"""In Newton steps. Against a barrier area^-4, this many double the area."""

DAMPING = 1e-13
"""Times its trace, added to a Hessian's diagonal, so that a sliver's can be inverted."""

TOLERANCE_GROWTH = 1.15
"""With each sweep, so that the effort narrows to the worst places."""

FREE_AREA = 3.0
"""A tolerance counts so many mean vertices' areas beside the vertex's, lest tiny ones take all the time."""

MOST_SWEEPS = 200


class Detail(NamedTuple):
    """How faces are measured at one level of detail. Both are squared lengths.

    Attributes:
        blur: Added to every squared side. A coarse face stands for finer ones, and is never quite thin.
        gutter: The most that a squared side of an added face can be.
    """

    blur: float
    gutter: float


@njit(cache=True, _nrt=False, error_model="numpy")
def squared_sides(mesh: HalfEdges, edge: int, detail: Detail) -> tuple[float, float, float]:
    """Of a half-edge's face: the half-edge, the other side at its tail, and the side that faces its tail."""
    own = mesh.tails[edge]
    ahead = mesh.tails[following(edge)]
    behind = mesh.tails[preceding(edge)]
    first = squared_distance(mesh.positions, own, ahead)
    second = squared_distance(mesh.positions, own, behind)
    facing = squared_distance(mesh.positions, ahead, behind)
    if not mesh.added[edge // 3]:
        padding = detail.blur + FLAT_FATTENING * (first + second + facing)
        return first + padding, second + padding, facing + padding
    padding = detail.blur + ADDED_FATTENING * (first + second + facing + ADDED_FATTENING * detail.gutter)
    # The harmonic sum is a concave function of a squared length, so the triangle inequality survives it.
    first = 1 / (1 / (first + padding) + 1 / detail.gutter)
    second = 1 / (1 / (second + padding) + 1 / detail.gutter)
    facing = 1 / (1 / (facing + padding) + 1 / detail.gutter)
    return first, second, facing


@njit(cache=True, _nrt=False, error_model="numpy", fastmath={"contract", "reassoc", "arcp", "nsz"})
def relax(mesh: HalfEdges, embedding: Embedding, vertex: int, detail: Detail) -> tuple[float, float]:
    """Take a Newton step at each of a vertex's nodes. Returns the expected gain, and the area about it.

    Let a face have sides e and f at the vertex, with images p and q. With

        N = |e|^2 |q|^2 - 2 (e . f)(p . q) + |f|^2 |p|^2    and    D = p x q,

    its stretch 1/s1^2 + 1/s2^2 is N / D^2, and A (s1^2 + s2^2) is N / 4A. As the vertex moves, D is linear
    and N has the Hessian 2 |e - f|^2. So the first term, E, has the gradient E g with g = 2 N'/N - 4 D'/D,
    and its Hessian, less one negative term, is E (g g + 4 D'D'/D^2 + 4 |e - f|^2 / N).
    """
    points, importance, nodes, work = embedding
    for node in work:
        node.total = node.du = node.dv = node.duu = node.duv = node.dvv = 0.0
    star_area = 0.0
    edge = mesh.leaving[vertex]
    for _ in range(mesh.valence[vertex]):
        own = mesh.slots[edge]
        ahead = mesh.slots[following(edge)]
        behind = mesh.slots[preceding(edge)]
        ee, ff, facing = squared_sides(mesh, edge, detail)
        ef = (ee + ff - facing) / 2
        area = heron(ee, ff, facing)
        star_area += area
        added = mesh.added[edge // 3]
        spring = (ADDED_DIRICHLET if added else DIRICHLET) / (2 * max(area, SLIVER_AREA * (ee + ff + facing)))
        price = ADDED_PRICE / 2 if added else 0.0
        for sheet in range(len(work)):
            p = points[ahead, sheet] - points[own, sheet]
            q = points[behind, sheet] - points[own, sheet]
            n = ee * dot(q, q) - 2 * ef * dot(p, q) + ff * dot(p, p)
            d = cross(p, q)
            over_both = 1 / (n * d)
            over_n = over_both * d
            over_d = over_both * n
            t_cubed = importance[own, sheet] * importance[ahead, sheet] * importance[behind, sheet]
            energy = area * (t_cubed * n * over_d * over_d) ** 2

            half_n_u = (ef - ee) * q.real + (ef - ff) * p.real
            half_n_v = (ef - ee) * q.imag + (ef - ff) * p.imag
            d_u = p.imag - q.imag
            d_v = q.real - p.real
            g_u = 4 * (half_n_u * over_n - d_u * over_d)
            g_v = 4 * (half_n_v * over_n - d_v * over_d)
            barrier = 4 * energy * over_d * over_d
            diagonal = facing * (4 * energy * over_n + spring)

            node = work[nodes[own, sheet]]
            node.total += energy + spring * n / 2 + price * d
            node.du += energy * g_u + spring * half_n_u + price * d_u
            node.dv += energy * g_v + spring * half_n_v + price * d_v
            node.duu += energy * g_u * g_u + barrier * d_u * d_u + diagonal
            node.duv += energy * g_u * g_v + barrier * d_u * d_v
            node.dvv += energy * g_v * g_v + barrier * d_v * d_v + diagonal
        edge = mesh.twins[preceding(edge)]
    gain = _newton_steps(embedding)
    move(mesh, embedding, vertex)
    return gain, star_area


@njit(cache=True, _nrt=False, error_model="numpy")
def _newton_steps(embedding: Embedding) -> float:
    """Set each node's step from its energy's derivatives, and return the sum of the Newton decrements."""
    gain = 0.0
    for node in embedding.work:
        damping = DAMPING * (node.duu + node.dvv)
        duu = node.duu + damping
        dvv = node.dvv + damping
        determinant = duu * dvv - node.duv**2
        step_u = (node.duv * node.dv - dvv * node.du) / determinant
        step_v = (node.duv * node.du - duu * node.dv) / determinant
        decrement = -(step_u * node.du + step_v * node.dv)
        node.step = 0
        if 0 < decrement < np.inf:
            # Newton's step for the energy's logarithm, which leaves a barrier far sooner.
            length = OVER_RELAXATION / max(1 - decrement / node.total, 1 / LONGEST_STEP)
            node.step = complex(length * step_u, length * step_v)
            gain += decrement
    return gain


@njit(cache=True, _nrt=False, error_model="numpy")
def descend(
    mesh: HalfEdges,
    embedding: Embedding,
    vertices: Ints,
    restless: Bools,
    detail: Detail,
    budget: int,
    tolerance: float,
) -> None:
    """Sweep over the `restless` (n,) vertices, until none is or about `budget` have been relaxed.

    A vertex that gains more than `tolerance` for each unit of area makes itself and its neighbours restless.
    """
    for _ in range(MOST_SWEEPS):
        relaxed = 0
        for vertex in vertices:
            if not restless[vertex]:
                continue
            gain, area = relax(mesh, embedding, vertex, detail)
            relaxed += 1
            restless[vertex] = gain > tolerance * (area + FREE_AREA / len(vertices))
            if restless[vertex]:
                edge = mesh.leaving[vertex]
                for _ in range(mesh.valence[vertex]):
                    restless[mesh.tails[following(edge)]] = True
                    edge = mesh.twins[preceding(edge)]
        budget -= relaxed
        if relaxed == 0 or budget <= 0:
            break
        tolerance *= TOLERANCE_GROWTH

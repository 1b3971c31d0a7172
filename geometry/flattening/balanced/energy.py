"""The energy of the balanced map, and its derivatives at one vertex.

A copy of a face of area A has singular values s1 and s2, and an importance t. Its energy is

    A t^6 (1/s1^2 + 1/s2^2)^2  +  A DIRICHLET (s1^2 + s2^2).

The second term alone gives the harmonic map, and keeps the image smooth. The first is the square of the
stretch of Sander, Snyder, Gortler and Hoppe (2001). It grows as 1/s2^4 where a face is too thin to be
sampled, and makes a copy's scale proportional to t. It is also a barrier, so no triangle folds.

A face that repair added shows nothing. It is given sides no longer than a narrow gutter, next to no
Dirichlet energy, and a price on its area in the image.
"""

from typing import NamedTuple

from geometry.flattening.balanced.embedding import LANES, Embedding, cross, dot
from geometry.flattening.kernels import helper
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

SLIVER_AREA = 0.02
"""Times the sum of the squared sides: a thinner face has weaker springs, or they would lock it."""

ADDED_FATTENING = 0.1
FLAT_FATTENING = 1e-7
"""Times the sum of the squared sides, added to each of them, so that no face is flat."""


class Detail(NamedTuple):
    """The settings of one level of detail.

    Attributes:
        blur: Added to every squared side. A coarse face stands for finer ones, and is never quite thin.
        gutter: The most that a squared side of an added face can be.
        price: The energy of a unit of the image that added faces take.
        centring: How strongly the descent holds weak triangles open.
    """

    blur: float
    gutter: float
    price: float
    centring: float


@helper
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


@helper
def add_face(mesh: HalfEdges, embedding: Embedding, edge: int, detail: Detail) -> float:
    """Add the energy of a half-edge's face, and its derivatives at the tail, to each sheet's sums.

    Returns the face's area. Let it have sides e and f at the tail, with images p and q. With

        N = |e|^2 |q|^2 - 2 (e . f)(p . q) + |f|^2 |p|^2    and    D = p x q,

    its stretch 1/s1^2 + 1/s2^2 is N / D^2, and A (s1^2 + s2^2) is N / 4A. As the tail moves, D is linear
    and N has the Hessian 2 |e - f|^2. So the first term, E, has the gradient E g with g = 2 N'/N - 4 D'/D,
    and its Hessian, less one negative term, is E (g g + 4 b b + 4 |e - f|^2 / N) with b = D'/D.
    """
    own = mesh.slots[edge]
    ahead = mesh.slots[following(edge)]
    behind = mesh.slots[preceding(edge)]
    ee, ff, facing = squared_sides(mesh, edge, detail)
    ef = (ee + ff - facing) / 2
    area = heron(ee, ff, facing)
    added = mesh.added[edge // 3]
    spring = (ADDED_DIRICHLET if added else DIRICHLET) / (2 * max(area, SLIVER_AREA * (ee + ff + facing)))
    price = detail.price / 2 if added else 0.0
    points = embedding.points
    importance = embedding.importance
    for block in range(len(embedding.sheet_sums)):
        sums = embedding.sheet_sums[block]
        for lane in range(min(LANES, points.shape[1] - block * LANES)):
            sheet = block * LANES + lane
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
            b_u = (p.imag - q.imag) * over_d
            b_v = (q.real - p.real) * over_d
            g_u = 4 * (half_n_u * over_n - b_u)
            g_v = 4 * (half_n_v * over_n - b_v)
            diagonal = facing * (4 * energy * over_n + spring)

            sums.total[lane] += energy + spring * n / 2 + price * d
            sums.du[lane] += energy * g_u + spring * half_n_u + price * d * b_u
            sums.dv[lane] += energy * g_v + spring * half_n_v + price * d * b_v
            sums.duu[lane] += energy * (g_u * g_u + 4 * b_u * b_u) + diagonal
            sums.duv[lane] += energy * (g_u * g_v + 4 * b_u * b_v)
            sums.dvv[lane] += energy * (g_v * g_v + 4 * b_v * b_v) + diagonal
            sums.bu[lane] += b_u
            sums.bv[lane] += b_v
            sums.buu[lane] += b_u * b_u
            sums.buv[lane] += b_u * b_v
            sums.bvv[lane] += b_v * b_v
    return area

"""First hits of rays that start on the unit sphere and run through its centre.

Such rays all meet in one point, so they need no bounding-volume hierarchy: they are sorted once into
the cells of a cube map, and each triangle visits the cells that it covers. On a typical shape that is
quicker than building Embree's hierarchy, which is the other engine.
"""

from dataclasses import dataclass
from functools import cached_property

import numba
import numpy as np

from geometry.arrays import Floats, Ints
from hurwitz.errors import InputError, require

_GRAZING = 1e-12
"""Below this product of a triangle's area and its cosine to a ray, a hit is rounding noise."""


@dataclass(frozen=True, eq=False)
class Rays:
    """The rays from each of the unit vectors `directions` (r, 3) through the origin, and on."""

    directions: Floats

    def first_hits(self, vertices: Floats, faces: Ints, engine: str = "sweep") -> tuple[Ints, Floats]:
        """Each ray's first face, or -1, and the distance to it, or 1. The triangles lie in the unit ball.

        >>> floor = np.array([[-0.5, -0.5, 0.25], [0.5, -0.5, 0.25], [0, 0.5, 0.25]])
        >>> Rays(np.array([[0, 0, 1.0], [0, 0, -1], [1, 0, 0]])).first_hits(floor, np.array([[0, 1, 2]]))
        (array([ 0,  0, -1], dtype=int32), array([0.75, 1.25, 1.  ], dtype=float32))
        """
        if engine == "sweep":
            return _sweep(
                np.ascontiguousarray(vertices, float), faces.astype(np.int32, "C", copy=False), *self._cells
            )
        if engine != "embree":
            raise InputError(f"unknown engine {engine!r}; choose sweep or embree")
        scene = require("embreex.rtcore_scene", "embree").EmbreeScene(robust=True)
        attach = require("embreex.mesh_construction", "embree").TriangleMesh
        attach(scene, vertices.astype(np.float32), faces.astype(np.int32))
        origins = self.directions.astype(np.float32)
        hits = scene.run(origins, -origins, output=True)
        return hits["primID"], np.where(hits["primID"] < 0, np.float32(1), hits["tfar"])

    @cached_property
    def _cells(self) -> tuple[int, Ints, Ints, Floats]:
        """Cells a side; where each cell's rays start; the rays in cell order; their (x, y, 1/w).

        A line through the origin meets one of three squares, w = 1 with w the largest coordinate.
        """
        side = max(1, int(np.sqrt(len(self.directions) / 6)))
        axis = np.abs(self.directions).argmax(axis=1)
        x, y, w = np.take_along_axis(self.directions, (axis[:, None] + [1, 2, 0]) % 3, axis=1).T.astype(float)
        chart = np.stack([x / w, y / w, 1 / w], axis=1)
        column, row = np.minimum(((chart[:, :2] + 1) * (side / 2)).astype(int), side - 1).T
        cell = (axis * side + row) * side + column
        order = np.argsort(cell, kind="stable")
        return side, np.searchsorted(cell[order], np.arange(3 * side * side + 1)), order, chart[order]


@numba.njit(cache=True, inline="always")
def _cell(coordinate: float, side: int) -> int:
    return min(int((min(max(coordinate, -1.0), 1.0) + 1) * (side / 2)), side - 1)


@numba.njit(cache=True, inline="always")
def _cross(p: tuple, q: tuple, sign: float) -> tuple[float, float, float]:
    return (
        sign * (p[1] * q[2] - p[2] * q[1]),
        sign * (p[2] * q[0] - p[0] * q[2]),
        sign * (p[0] * q[1] - p[1] * q[0]),
    )


@numba.njit(cache=True, inline="always")
def _bounds(edge: tuple, step: float) -> tuple[float, float, float, float]:
    """Slope and offset in y of a lower, then an upper, bound on the x of a row from y to y + step.

    The bounds hold wherever `edge . (x, y, 1) >= 0`.
    """
    slope, offset = -edge[1] / edge[0], -(max(edge[1] * step, 0.0) + edge[2] + 1e-14) / edge[0]
    below, above = edge[0] > 0, edge[0] < 0
    return (
        slope if below else 0.0,
        offset if below else -1.0,
        slope if above else 0.0,
        offset if above else 1.0,
    )


@numba.njit(cache=True)
def _outside(vertices: Floats) -> Ints:
    """For each vertex and each face of the cube, four bits: the walls of its pyramid that it is beyond."""
    codes = np.zeros(len(vertices), np.int32)
    for v in range(len(vertices)):
        for pyramid in range(6):
            axis = pyramid // 2
            x, y = vertices[v, (axis + 1) % 3], vertices[v, (axis + 2) % 3]
            w = vertices[v, axis] * (1 - 2 * (pyramid % 2)) + 1e-12
            codes[v] |= ((x > w) | (-x > w) << 1 | (y > w) << 2 | (-y > w) << 3) << 4 * pyramid
    return codes


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _sweep(
    vertices: Floats, faces: Ints, side: int, starts: Ints, order: Ints, chart: Floats
) -> tuple[Ints, Floats]:
    height = np.full(len(order), -np.inf)  # The best hit so far is height * direction.
    nearest = np.full(len(order), -1, np.int32)
    codes, step = _outside(vertices), 2 / side
    for f in range(len(faces)):
        i, j, k = faces[f, 0], faces[f, 1], faces[f, 2]
        code = codes[i] & codes[j] & codes[k]
        for pyramid in range(6):
            if code >> 4 * pyramid & 15:
                continue
            w, sign = pyramid // 2, 1.0 - 2 * (pyramid % 2)
            x, y = (w + 1) % 3, (w + 2) % 3
            a = vertices[i, x], vertices[i, y], vertices[i, w]
            b = vertices[j, x], vertices[j, y], vertices[j, w]
            c = vertices[k, x], vertices[k, y], vertices[k, w]
            first, last, low, high = 0, side - 1, -1.0, 1.0
            if min(sign * a[2], sign * b[2], sign * c[2]) > 0:
                xs, ys = (a[0] / a[2], b[0] / b[2], c[0] / c[2]), (a[1] / a[2], b[1] / b[2], c[1] / c[2])
                first, last = _cell(min(ys) - 1e-9, side), _cell(max(ys) + 1e-9, side)
                low, high = min(xs) - 1e-9, max(xs) + 1e-9
            # The planes through the origin and each edge, turned so that the triangle is on their
            # positive side. Neighbours compute the same plane up to sign, so no ray slips between.
            plane = _cross(b, c, 1.0)
            volume = a[0] * plane[0] + a[1] * plane[1] + a[2] * plane[2]
            turn = sign if volume >= 0 else -sign
            p, q, r = _cross(b, c, turn), _cross(c, a, turn), _cross(a, b, turn)
            bp, bq, br = _bounds(p, step), _bounds(q, step), _bounds(r, step)
            for row in range(first, last + 1):
                bottom = row * step - 1
                left = max(low, bp[0] * bottom + bp[1], bq[0] * bottom + bq[1], br[0] * bottom + br[1])
                right = min(high, bp[2] * bottom + bp[3], bq[2] * bottom + bq[3], br[2] * bottom + br[3])
                if left > right:
                    continue
                cell = (w * side + row) * side
                for signed in range(starts[cell + _cell(left, side)], starts[cell + _cell(right, side) + 1]):
                    ray = np.uint64(signed)
                    u, v = chart[ray, 0], chart[ray, 1]
                    e0, e1, e2 = (
                        p[0] * u + p[1] * v + p[2],
                        q[0] * u + q[1] * v + q[2],
                        r[0] * u + r[1] * v + r[2],
                    )
                    if min(e0, e1, e2) >= -1e-17 and e0 + e1 + e2 > _GRAZING:
                        t = turn * volume * chart[ray, 2] / (e0 + e1 + e2)
                        nearest[ray] = f if t > height[ray] else nearest[ray]
                        height[ray] = max(t, height[ray])
    face, distance = np.empty(len(order), np.int32), np.empty(len(order), np.float32)
    for n in range(len(order)):
        face[order[n]], distance[order[n]] = nearest[n], 1 - height[n] if nearest[n] >= 0 else 1
    return face, distance

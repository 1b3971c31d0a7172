"""Compiled searches for the closest point of a triangle, and of many in a tree of boxes.

The triangles are sorted along a Z-order curve. Node 1 of the tree bounds them all, and nodes 2k and 2k + 1
bound the two halves of node k, so the tree needs no pointers.
"""

import numpy as np
from numba import njit

from geometry.arrays import Floats, Ints

CURVE_BITS = 10
"""Bits of each coordinate that place a triangle on the curve."""

SLACK = 0.005
"""A result may be farther than the closest by this share. An exact search from inside a round shape has to
visit all of it."""

TOUCHING = 1e-12
"""A point within this share of the mesh's size lies on it, and its search is over."""


def closest(corners: Floats, pieces: Ints, points: Floats, own_pieces: Ints) -> Ints:
    """The closest of triangles (m, 3, 3) to each point, among those of its piece or, if none are, all."""
    order = np.argsort((pieces.astype(np.int64) << 3 * CURVE_BITS) | _z_order(corners.mean(axis=1)))
    corners = corners[order]
    first = np.searchsorted(pieces[order], own_pieces, side="left")
    last = np.searchsorted(pieces[order], own_pieces, side="right")
    ranges = np.where((first < last)[:, None], np.column_stack([first, last]), [0, len(order)])
    return order[_search(corners, _boxes(corners), np.ascontiguousarray(points), ranges)]


def _z_order(points: Floats) -> Ints:
    """The bits of the points' three coordinates, interleaved."""
    offsets = points - points.min(axis=0)
    cells = (offsets * ((2**CURVE_BITS - 1) / (offsets.max() or 1))).astype(np.int64)
    numbers = np.arange(2**CURVE_BITS)
    spread_out = sum((numbers >> bit & 1) << 3 * bit for bit in range(CURVE_BITS))
    return np.asarray(spread_out)[cells] @ np.array([1, 2, 4])


@njit(cache=True)
def _boxes(corners: Floats) -> Floats:
    """(nodes, 2, 3) the low and the high corner of each node's box. A node with no triangle has none."""
    leaves = 1
    while leaves < len(corners):
        leaves *= 2
    boxes = np.empty((2 * leaves, 2, 3))
    boxes[:, 0] = np.inf
    boxes[:, 1] = -np.inf
    for axis in range(3):
        for face in range(len(corners)):
            a, b, c = corners[face, :, axis]
            boxes[leaves + face, 0, axis] = min(a, b, c)
            boxes[leaves + face, 1, axis] = max(a, b, c)
        for node in range(leaves - 1, 0, -1):
            boxes[node, 0, axis] = min(boxes[2 * node, 0, axis], boxes[2 * node + 1, 0, axis])
            boxes[node, 1, axis] = max(boxes[2 * node, 1, axis], boxes[2 * node + 1, 1, axis])
    return boxes


@njit(cache=True)
def _search(corners: Floats, boxes: Floats, points: Floats, ranges: Ints) -> Ints:
    """Descend to the nearer child first, and skip the boxes that are farther than the best so far."""
    leaves = len(boxes) // 2
    touching = (TOUCHING * (boxes[1, 1] - boxes[1, 0]).max()) ** 2
    found = ranges[:, 0].copy()
    stack = np.empty(256, np.int64)
    for p in range(len(points)):
        # Points often come in order, and then the last one's triangle is a good first guess.
        if p > 0 and ranges[p, 0] <= found[p - 1] < ranges[p, 1]:
            found[p] = found[p - 1]
        best = _in_triangle(corners, found[p], points, p)[0]
        depth = _covering_nodes(leaves + ranges[p, 0], leaves + ranges[p, 1], stack)
        while depth > 0 and best > touching:
            depth -= 1
            node = stack[depth]
            if _to_box(boxes, node, points, p) >= best * (1 - SLACK) ** 2:
                continue
            if node >= leaves:
                squared = _in_triangle(corners, node - leaves, points, p)[0]
                if squared < best:
                    best = squared
                    found[p] = node - leaves
                continue
            nearer = 2 * node
            if _to_box(boxes, nearer + 1, points, p) < _to_box(boxes, nearer, points, p):
                nearer += 1
            stack[depth] = nearer ^ 1
            stack[depth + 1] = nearer
            depth += 2
    return found


@njit(cache=True, inline="always")
def _covering_nodes(first: int, last: int, nodes: Ints) -> int:
    """List the fewest nodes that hold just the leaves from `first` to before `last`, and count them."""
    count = 0
    while first < last:
        if first % 2:
            nodes[count] = first
            count += 1
        if last % 2:
            nodes[count] = last - 1
            count += 1
        first = (first + 1) // 2
        last //= 2
    return count


@njit(cache=True, inline="always")
def _to_box(boxes: Floats, node: int, points: Floats, p: int) -> float:
    """The squared distance from point p to a node's box."""
    squared = 0.0
    for axis in range(3):
        x = points[p, axis]
        squared += max(boxes[node, 0, axis] - x, x - boxes[node, 1, axis], 0.0) ** 2
    return squared


@njit(cache=True)
def project(corners: Floats, points: Floats) -> tuple[Floats, Floats]:
    """The distance from each point to its own triangle (p, 3, 3), and the weights of the closest point."""
    distances = np.empty(len(points))
    weights = np.empty((len(points), 3))
    for p in range(len(points)):
        squared, b, c = _in_triangle(corners, p, points, p)
        distances[p] = np.sqrt(squared)
        weights[p, 0] = max(1 - b - c, 0.0)
        weights[p, 1] = b
        weights[p, 2] = c
    return distances, weights


Vector = tuple[float, float, float]


@njit(cache=True)
def _in_triangle(corners: Floats, face: int, points: Floats, p: int) -> Vector:
    """The squared distance from point p to a triangle A B C, and the weights of B and C in its closest point.

    With n = AB x AC, the foot of the perpendicular has the weights (AP x AC) . n / |n|^2 and
    (AB x AP) . n / |n|^2. If that is outside, the closest point is on a side.
    """
    a = (corners[face, 0, 0], corners[face, 0, 1], corners[face, 0, 2])
    ab = _minus((corners[face, 1, 0], corners[face, 1, 1], corners[face, 1, 2]), a)
    ac = _minus((corners[face, 2, 0], corners[face, 2, 1], corners[face, 2, 2]), a)
    ap = _minus((points[p, 0], points[p, 1], points[p, 2]), a)
    normal = _cross(ab, ac)
    size = _dot(normal, normal)
    b = _dot(_cross(ap, ac), normal)
    c = _dot(_cross(ab, ap), normal)
    if b > 0 and c > 0 and b + c < size:
        return _dot(ap, normal) ** 2 / size, b / size, c / size
    to_ab, along_ab = _on_side(ap, ab)
    to_ac, along_ac = _on_side(ap, ac)
    to_bc, along_bc = _on_side(_minus(ap, ab), _minus(ac, ab))
    if to_ab <= min(to_ac, to_bc):
        return to_ab, along_ab, 0.0
    if to_ac <= to_bc:
        return to_ac, 0.0, along_ac
    return to_bc, 1 - along_bc, along_bc


@njit(cache=True)
def _on_side(point: Vector, side: Vector) -> tuple[float, float]:
    """The squared distance to a side that starts at the origin, and how far along it the closest point is."""
    length = _dot(side, side)
    along = min(max(_dot(point, side) / length, 0.0), 1.0) if length > 0 else 0.0
    gap = _minus(point, (along * side[0], along * side[1], along * side[2]))
    return _dot(gap, gap), along


@njit(cache=True)
def _minus(u: Vector, v: Vector) -> Vector:
    return u[0] - v[0], u[1] - v[1], u[2] - v[2]


@njit(cache=True)
def _dot(u: Vector, v: Vector) -> float:
    return u[0] * v[0] + u[1] * v[1] + u[2] * v[2]


@njit(cache=True)
def _cross(u: Vector, v: Vector) -> Vector:
    return u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]

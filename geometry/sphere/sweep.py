"""The compiled loops that find each ray's first triangle.

A line through the origin meets one of three squares: w = 1, where w is its largest coordinate. There
a ray is a point (u, v), and a triangle with corners a, b, c is the region where its edge functions

    e_a = (b x c) . (u, v, 1),    e_b = (c x a) . (u, v, 1),    e_c = (a x b) . (u, v, 1)

have one sign. The ray from the unit vector d meets it at h d, where the height h is

    h = det(a, b, c) / (d_w (e_a + e_b + e_c)),

and the first hit is the highest. This is rasterisation in homogeneous coordinates (Olano and Greer,
1997), at scattered points. Each square is cut into horizontal bands, and a band's rays are sorted from
left to right into packets, which the processor's vector unit tests at once.
"""

import numba
import numpy as np

from geometry.arrays import Floats, Ints

PACKET = 16
"""Rays in a packet: as many single-precision numbers as the widest vector registers hold."""

PACKET_RECORD = np.dtype(
    [(name, np.float32, PACKET) for name in ("u", "v", "inverse_w", "height")] + [("face", np.int32, PACKET)],
    align=True,
)
"""A packet's rays, with the best hit of each so far. In one record, the fields provably do not overlap."""

_RECORD_BYTES = PACKET_RECORD.itemsize

_CACHE_LINE = 64
"""In bytes. A vector that straddles two lines is stored several times slower."""

COLUMNS = 256
"""A table finds a band's packets from u, at this many steps across a square."""

_ROUNDING = 3e-7
"""The relative error of an edge function in single precision. Edges move out by it, to leave no crack."""

_NOISE = 1e-16
"""The absolute error of a cross product of points in the unit ball, in double precision."""

_LEAST_AREA = 1e-12
"""Below this product of a triangle's area and its cosine to a ray, a hit is rounding noise."""

_MARGIN = 1e-6
"""Bounding boxes grow by this much, which is more than the rays' own rounding."""

_LARGE_BOX = 250
"""In bands times columns: from this size, it pays to clip each band to the triangle's edges."""

Vector = tuple[float, float, float]

_inlined = numba.njit(inline="always", error_model="numpy")
# An unsigned index spares numba its test for negative ones, which would prevent vector code.
_index = np.uint64


@numba.njit(cache=True, nogil=True, error_model="numpy")
def sweep(
    vertices: Floats, faces: Ints, blank: np.ndarray, first: Ints, stop: Ints, slot: Ints
) -> tuple[Ints, Floats]:
    """Each ray's first face, or -1, and the distance to it, or 1. `rays.Packets` describes the tables."""
    bands = first.shape[1]
    packets = _aligned_copy(blank)
    for visit in _visits(vertices, faces):
        face = visit >> 3
        axis = visit >> 1 & 3
        side = 1.0 - 2 * (visit & 1)
        a = _corner(vertices, faces[_index(face), 0], axis)
        b = _corner(vertices, faces[_index(face), 1], axis)
        c = _corner(vertices, faces[_index(face), 2], axis)
        edges, plane = _equations(a, b, c, side)
        left, right, bottom, top = _box(a, b, c, side)
        low = _step(bottom, bands)
        high = _step(top, bands)
        start = _step(left, COLUMNS)
        end = _step(right, COLUMNS)
        large = (high - low) * (end - start) > _LARGE_BOX
        if large:
            limits = _limits(edges[0], bands), _limits(edges[1], bands), _limits(edges[2], bands)
        for band in range(low, high + 1):
            if large:
                least, most = _clip(limits, band * (2 / bands) - 1, left, right)
                if least > most:
                    continue
                start = _step(least, COLUMNS)
                end = _step(most, COLUMNS)
            row = _index(axis), _index(band)
            for packet in range(first[(*row, _index(start))], stop[(*row, _index(end))]):
                _test(packets[_index(packet)], edges, plane, face)
    return _in_order(slot, packets)


@_inlined
def _test(packet: np.void, edges: tuple, plane: tuple, face: int) -> None:
    """Give the face to each ray of a packet that meets it higher than any face so far."""
    normal, volume, least_sum = plane
    for lane in range(PACKET):
        u = packet["u"][lane]
        v = packet["v"][lane]
        inside = (_at(edges[0], u, v) >= 0) & (_at(edges[1], u, v) >= 0) & (_at(edges[2], u, v) >= 0)
        edge_sum = _at(normal, u, v)
        height = volume * packet["inverse_w"][lane] / edge_sum
        height = height if inside & (edge_sum > least_sum) else np.float32(-np.inf)
        # Faces come in rising order, so a maximum updates both. Storing only hits is slow without AVX-512.
        winner = np.int32(face) if height > packet["height"][lane] else np.int32(-1)
        packet["face"][lane] = max(packet["face"][lane], winner)
        packet["height"][lane] = np.maximum(packet["height"][lane], height)


@numba.njit(cache=True, nogil=True)
def _aligned_copy(packets: np.ndarray) -> np.ndarray:
    size = len(packets) * _RECORD_BYTES
    memory = np.empty(size + _CACHE_LINE, np.uint8)
    start = _CACHE_LINE - np.int64(memory.ctypes.data % _CACHE_LINE)
    copy = memory[start : start + size].view(PACKET_RECORD)
    for packet in range(len(packets)):
        copy[packet] = packets[packet]
    return copy


@_inlined
def _equations(a: Vector, b: Vector, c: Vector, side: float) -> tuple[tuple, tuple]:
    """The edge functions, positive inside; then their sum, det(a, b, c), and the least sum to trust.

    Differences cancel, so all this is computed in double precision and only then rounded.
    """
    p = _cross(b, c)
    q = _cross(c, a)
    r = _cross(a, b)
    volume = a[0] * p[0] + a[1] * p[1] + a[2] * p[2]
    sign = side if volume >= 0 else -side
    edges = _single(p, sign, _error(p)), _single(q, sign, _error(q)), _single(r, sign, _error(r))
    normal = _single((p[0] + q[0] + r[0], p[1] + q[1] + r[1], p[2] + q[2] + r[2]), sign, 0.0)
    least_sum = _error(p) + _error(q) + _error(r) + _LEAST_AREA
    return edges, (normal, np.float32(sign * volume), np.float32(least_sum))


@_inlined
def _box(a: Vector, b: Vector, c: Vector, side: float) -> tuple[float, float, float, float]:
    """Left, right, bottom and top of a triangle in the square. One that crosses w = 0 has no bounds."""
    if min(side * a[2], side * b[2], side * c[2]) <= 0:
        return -1.0, 1.0, -1.0, 1.0
    inverse = 1 / a[2], 1 / b[2], 1 / c[2]
    us = a[0] * inverse[0], b[0] * inverse[1], c[0] * inverse[2]
    vs = a[1] * inverse[0], b[1] * inverse[1], c[1] * inverse[2]
    return min(us) - _MARGIN, max(us) + _MARGIN, min(vs) - _MARGIN, max(vs) + _MARGIN


@_inlined
def _limits(edge: Vector, bands: int) -> tuple[float, float, float, float]:
    """Slope and offset, in a band's least v, of a lower and then an upper limit on u inside an edge."""
    scale = -1 / np.float64(edge[0])
    slope = scale * edge[1]
    offset = scale * (max(edge[1] * (2 / bands), 0.0) + edge[2])
    is_lower = edge[0] > 0
    is_upper = edge[0] < 0
    return (
        slope if is_lower else 0.0,
        offset if is_lower else -1.0,
        slope if is_upper else 0.0,
        offset if is_upper else 1.0,
    )


@_inlined
def _clip(limits: tuple, v: float, left: float, right: float) -> tuple[float, float]:
    """The part of the interval from `left` to `right` that a triangle can cover in the band from v."""
    p, q, r = limits
    least = max(left, p[0] * v + p[1], q[0] * v + q[1], r[0] * v + r[1])
    most = min(right, p[2] * v + p[3], q[2] * v + q[3], r[2] * v + r[3])
    return least, most


@numba.njit(cache=True, nogil=True)
def _visits(vertices: Floats, faces: Ints) -> Ints:
    """8 face + 2 axis + (1 if w < 0), for each pyramid over a face of the cube that a face may enter.

    It stays out if its three corners are beyond the same wall (Cohen and Sutherland's outcodes).
    """
    beyond = np.empty(len(vertices), np.int32)
    for vertex in range(len(vertices)):
        code = 0
        for pyramid in range(6):
            u, v, w = _corner(vertices, vertex, pyramid // 2)
            reach = (1 - 2 * (pyramid % 2)) * w * (1 + _MARGIN) + _LEAST_AREA
            walls = (u > reach) | (-u > reach) << 1 | (v > reach) << 2 | (-v > reach) << 3
            code |= walls << 4 * pyramid
        beyond[vertex] = code
    visits = np.empty(6 * len(faces) + 1, np.int64)
    count = 0
    for face in range(len(faces)):
        code = beyond[_index(faces[face, 0])] & beyond[_index(faces[face, 1])]
        code &= beyond[_index(faces[face, 2])]
        for pyramid in range(6):
            # Writing always, and counting only sometimes, leaves no branch to mispredict.
            visits[_index(count)] = 8 * face + pyramid
            count += code >> 4 * pyramid & 15 == 0
    return visits[:count]


@numba.njit(cache=True, nogil=True)
def _in_order(slot: Ints, packets: np.ndarray) -> tuple[Ints, Floats]:
    """Each ray's face and distance. At a miss the height is still minus infinity."""
    face = np.empty(len(slot), np.int32)
    distance = np.empty(len(slot), np.float32)
    for ray in range(len(slot)):
        packet = packets[_index(slot[ray]) // _index(PACKET)]
        lane = _index(slot[ray]) % _index(PACKET)
        face[ray] = packet["face"][lane]
        distance[ray] = np.float32(1) - packet["height"][lane]
    for ray in range(len(slot)):
        distance[ray] = distance[ray] if face[ray] >= 0 else np.float32(1)
    return face, distance


@_inlined
def _corner(vertices: Floats, vertex: int, axis: int) -> Vector:
    """A vertex's coordinates, rotated so that `axis` comes last."""
    second = 0 if axis == 2 else axis + 1
    row = _index(vertex)
    return (
        vertices[row, _index(second)],
        vertices[row, _index(3 - axis - second)],
        vertices[row, _index(axis)],
    )


@_inlined
def _step(coordinate: float, steps: int) -> int:
    """Which of equal steps from -1 to 1 holds a coordinate, or is nearest to it. NaN is in the first."""
    clipped = min(coordinate, 1.0) if coordinate > -1 else -1.0
    return min(int((clipped + 1) * (steps / 2)), steps - 1)


@_inlined
def _cross(p: Vector, q: Vector) -> Vector:
    return p[1] * q[2] - p[2] * q[1], p[2] * q[0] - p[0] * q[2], p[0] * q[1] - p[1] * q[0]


@_inlined
def _error(edge: Vector) -> float:
    return _ROUNDING * (abs(edge[0]) + abs(edge[1]) + abs(edge[2])) + _NOISE


@_inlined
def _single(edge: Vector, sign: float, slack: float) -> tuple:
    return np.float32(sign * edge[0]), np.float32(sign * edge[1]), np.float32(sign * edge[2] + slack)


@_inlined
def _at(edge: Vector, u: float, v: float) -> float:
    return edge[0] * u + edge[1] * v + edge[2]

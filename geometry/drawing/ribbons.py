"""A constellation of any genus in the plane. Its rays leave each vertex in the right order, and may cross."""

from itertools import combinations

import networkx
import numpy as np

from geometry.arrays import Complexes
from geometry.drawing.stars import Stars
from hurwitz import Gluing
from hurwitz import permutations as perm

_HANDLE = 0.45
"""How far a ray keeps its direction, beside the mean distance between neighbouring vertices."""

_FAN = 0.55
"""The share of the circle that a vertex leaves empty if all its rays go one way."""

_NUMBERED_AT = 0.25
"""Edges cross most in their middles."""

_SAMPLES = 30


def ribbon_stars(gluing: Gluing) -> Stars:
    """Lay out the vertices by springs, fan each one's rays out, and join them at the sheets' centres."""
    cycles = [perm.cycles(permutation) for permutation in gluing.permutations[:-1]]
    vertices = _vertex_places(cycles, gluing.degree)
    towards = vertices.mean(axis=0) - vertices
    handle = 2 * _HANDLE * abs(towards).mean()
    outer = vertices.copy()
    for point, own_cycles in enumerate(cycles):
        for cycle in own_cycles:
            outer[point, cycle] += handle * _fan(towards[point, cycle])

    # The centres of sheets that join the same vertices would coincide, but for a step along this spiral.
    centres = outer.mean(axis=0) + handle / 4 * _spiral(gluing.degree)
    inner = np.empty_like(outer)
    for sheet, centre in enumerate(centres):
        wanted = outer[:, sheet] - centre
        inner[:, sheet] = centre + _fan(wanted, widest_gap=0) * max(abs(wanted).mean(), handle) / 2
    rays = _bezier(np.broadcast_to(centres, inner.shape), inner, outer, vertices)
    return Stars(rays, (), np.empty(0, complex), _NUMBERED_AT)


def _vertex_places(cycles: list[list[list[int]]], degree: int) -> Complexes:
    """(k - 1, d) the place of the vertex that each sheet meets over each branch point."""
    names = [[(0, 0)] * degree for _ in cycles]
    for point, own_cycles in enumerate(cycles):
        for cycle in own_cycles:
            for sheet in cycle:
                names[point][sheet] = (point, cycle[0])
    graph = networkx.Graph(pair for star in zip(*names, strict=True) for pair in combinations(star, 2))
    layout = networkx.kamada_kawai_layout(graph)
    return np.array([[complex(*layout[name]) for name in row] for row in names])


def _fan(wanted: Complexes, widest_gap: float = _FAN) -> Complexes:
    """Unit vectors in anticlockwise order, turned to agree best with the wanted directions."""
    count = len(wanted)
    one_sided = abs(np.exp(1j * np.angle(wanted)).mean())
    spokes = np.exp(2j * np.pi * (1 - widest_gap * one_sided) * np.arange(count) / count)
    fans = np.array([np.roll(spokes, first) for first in range(count)])
    agreements = fans.conj() @ wanted
    best = abs(agreements).argmax()
    return fans[best] * np.exp(1j * np.angle(agreements[best]))


def _spiral(count: int) -> Complexes:
    """Points that fill the unit disc evenly, at turns of the golden angle."""
    steps = np.arange(count)
    return np.sqrt((steps + 0.5) / count) * np.exp(1j * np.pi * (3 - 5**0.5) * steps)


def _bezier(*controls: Complexes) -> Complexes:
    along = np.linspace(0, 1, _SAMPLES)
    back = 1 - along
    return np.stack(controls, axis=-1) @ [back**3, 3 * back**2 * along, 3 * back * along**2, along**3]

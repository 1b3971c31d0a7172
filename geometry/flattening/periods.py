"""The translations of Equation 13: where each sheet's rim lies, relative to its nodes.

Shrinking the tree to a star leaves a small map on the torus. It has a vertex for each copy of the tree
and for each node over a branch point, an edge (g, t) from copy t to its node over branch point g, and a
face for each sheet. Tree-cotree on that map gives two closed integer one-forms, whatever the mesh.
"""

from functools import lru_cache

import numpy as np

from geometry.arrays import Complexes
from geometry.cover.glue import Cover, attachments, meetings
from hurwitz import Gluing

Edges = dict[tuple[int, int], tuple[int, int]]


def sheet_shifts(gluing: Gluing) -> Complexes:
    """(k + 1, d) the lattice vector u + iv of each sheet, once the walk has passed g branch points."""
    form = _one_form(gluing)
    copies = attachments(gluing)
    steps = np.take_along_axis(form, copies[:-1], 1) - np.take_along_axis(form, copies[1:], 1)
    return np.vstack([np.zeros_like(steps[0]), np.cumsum(steps, axis=0)])


def rim_shifts(cover: Cover) -> Complexes:
    """(d, b) the lattice vector to add to the node of each rim slot, on each sheet."""
    disk = cover.disk
    copies = attachments(cover.gluing)
    shifts = sheet_shifts(cover.gluing)[disk.passed]
    for values, vertex in zip(_one_form(cover.gluing), disk.branch_points, strict=True):
        wedges = disk.rim == vertex
        shifts[wedges] += values[copies[disk.passed[wedges]]]
    return shifts.T


@lru_cache(maxsize=256)
def _one_form(gluing: Gluing) -> Complexes:
    """(k, d) both forms as one complex number an edge. They sum to zero round each sheet."""
    degree = gluing.degree
    leaders = meetings(attachments(gluing)).tolist()
    sheets = np.argsort(attachments(gluing), axis=1).tolist()
    edges = [(g, t) for g in range(gluing.points) for t in range(degree)]
    tree = _spanning_tree({(g, t): (t, (g + 1) * degree + leaders[g][t]) for g, t in edges})
    sides = {(g, t): (sheets[g][t], sheets[g + 1][t]) for g, t in edges if (g, t) not in tree}
    cotree = _spanning_tree(sides)

    # Two edges are in neither tree. They get the periods, and the cotree's edges then close each sheet.
    form = np.zeros((gluing.points, degree), complex)
    excess = [0j] * degree

    def assign(edge: tuple[int, int], value: complex) -> None:
        form[edge] = value
        excess[sides[edge][0]] += value
        excess[sides[edge][1]] -= value

    for edge, period in zip([edge for edge in sides if edge not in cotree], (1, 1j), strict=True):
        assign(edge, period)
    for edge, leaf in reversed(cotree.items()):
        assign(edge, -excess[leaf] if sides[edge][0] == leaf else excess[leaf])
    return form


def _spanning_tree(edges: Edges) -> dict[tuple[int, int], int]:
    """The edges of a breadth-first tree from vertex 0, each with the vertex that it discovers."""
    incident: dict[int, list[tuple[tuple[int, int], int]]] = {}
    for edge, (first, second) in edges.items():
        incident.setdefault(first, []).append((edge, second))
        incident.setdefault(second, []).append((edge, first))
    tree = {}
    queue = [0]
    seen = {0}
    for vertex in queue:
        for edge, other in incident[vertex]:
            if other not in seen:
                seen.add(other)
                queue.append(other)
                tree[edge] = other
    return tree

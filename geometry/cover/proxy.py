"""A coarse copy of a cut surface, on which gluings are cheap to compare."""

import numpy as np
from numba import njit

from geometry.arrays import Bools, Floats, Ints
from geometry.cover.cut import on_paths
from geometry.mesh import Mesh


def coarsen(mesh: Mesh, points: Ints, parent: Ints, target: int) -> tuple[Mesh, Ints, Ints]:
    """Collapse short edges until about `target` vertices remain.

    Returns the coarse mesh, and `points` and the tree `parent` on it. The paths to the points keep their
    homotopy classes, so one gluing describes the same cover of both meshes.
    """
    fixed, on_tree = parent < 0, on_paths(points, parent)
    fixed[points] = True
    coarse, kept, parent = collapse(mesh, fixed, np.where(on_tree, parent, -1), target)
    return coarse, np.searchsorted(kept, points), parent


def collapse(mesh: Mesh, fixed: Bools, parent: Ints, target: int) -> tuple[Mesh, Ints, Ints]:
    """The coarse mesh, the old number of each of its vertices, and the forest `parent` on it."""
    tails, twins, parent = mesh.tails.copy(), mesh.twins.copy(), parent.astype(int)
    _collapse(mesh.vertices, tails, twins, parent, fixed, float(np.median(mesh.lengths[::7])), target)
    kept, faces = np.unique(tails[twins >= 0], return_inverse=True)
    parent = np.where(parent[kept] < 0, -1, np.searchsorted(kept, parent[kept]))
    return Mesh(mesh.vertices[kept], faces.reshape(-1, 3)), kept, parent


@njit(cache=True)
def _following(edge: int) -> int:
    return edge + 1 if edge % 3 < 2 else edge - 2


@njit(cache=True)
def _squared(x: Floats, a: int, b: int) -> float:
    return (x[a, 0] - x[b, 0]) ** 2 + (x[a, 1] - x[b, 1]) ** 2 + (x[a, 2] - x[b, 2]) ** 2


@njit(cache=True)
def _collapse(
    x: Floats, tails: Ints, twins: Ints, parent: Ints, fixed: Bools, length: float, target: int
) -> None:
    """Move the tails of short half-edges onto their heads, in place. A dead half-edge has twin -1.

    A vertex of the tree may move only onto its parent. A collapse must keep the mesh a manifold, and
    leave no edge much longer than the current `length` and no triangle flat.
    """
    remaining, seen, visit = len(x), np.zeros(len(x), np.int64), 0
    live, count = np.arange(len(tails)), len(tails)
    for _ in range(60):
        candidates, count = count, 0
        for edge in live[:candidates]:
            if twins[edge] < 0:
                continue
            live[count] = edge
            count += 1
            a, b = tails[edge], tails[twins[edge]]
            if remaining <= target or fixed[a] or 0 <= parent[a] != b or _squared(x, a, b) > length**2:
                continue
            visit += 1
            spoke = _following(twins[twins[edge]])
            while spoke != twins[edge]:
                seen[tails[twins[spoke]]] = visit
                spoke = _following(twins[spoke])
            common, spoke, previous, sound = 0, _following(twins[edge]), -1, True
            while spoke != edge and sound:
                c = tails[twins[spoke]]
                common += seen[c] == visit
                sound = seen[c] == visit or _squared(x, b, c) < 4 * length**2
                if previous >= 0:
                    p, q, r = _squared(x, b, c), _squared(x, b, previous), _squared(x, c, previous)
                    sound &= (p + q + r) ** 2 > 2.05 * (p * p + q * q + r * r)
                previous, spoke = c, _following(twins[spoke])
            if common != 2 or not sound:
                continue
            spoke = _following(twins[edge])
            while spoke != edge:
                if parent[tails[twins[spoke]]] == a:
                    parent[tails[twins[spoke]]] = b
                tails[spoke] = b
                spoke = _following(twins[spoke])
            for side in (edge, twins[edge]):
                second, third = _following(side), _following(_following(side))
                twins[twins[second]], twins[twins[third]] = twins[third], twins[second]
                twins[side] = twins[second] = twins[third] = -1
            remaining -= 1
        if remaining <= target:
            break
        length *= 1.25

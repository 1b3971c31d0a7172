"""The balanced map: a bijection under which every face has one copy that is large enough.

Think of the image as a rubber sheet. Its own cotangent weights hold it at rest, so a step starts from
those, and softens the faces whose best copy is too thin; the rest of the sheet then pulls them open.
The copies that are not a face's best are stiffened a little, so that they give way.

Raising the negative weights to zero would make each step a Tutte map, but would also stiffen obtuse
triangles against the very stretch that is wanted. So they stay, the rare folded triangle is pushed open,
and only a step that this cannot mend is taken again with positive weights.
"""

import numpy as np
from numba import njit

from geometry.arrays import Complexes, Floats, Ints, sums
from geometry.distortion import Distortion, measure
from geometry.flattening.tutte import LARGEST_WEIGHT, NEGATIVE_WEIGHT, TutteSystem
from geometry.mesh import Mesh

STEPS, WANTED = 3, 0.25
"""One more step follows if the resolution is below the wanted one, and still rising."""
ENOUGH = 0.365
"""A face whose best copy has this s2, or more, is not softened."""
SOFTENING = 1.8
"""Stiffness goes as this power of s2. Above 2, the steps overshoot."""
LEAST_SHARE = 0.4
"""A copy with a share x of its face's best area is stiffened by max(x, LEAST_SHARE) ** -0.25."""
MINOR_SHARE = 0.02
"""A copy with less than this share is not worth a fold, and always has positive weights."""
NOISE = 1e-24
"""An area below this is rounding noise, and its sign means nothing."""


def balance(system: TutteSystem, points: Complexes) -> Complexes:
    """Improve the slots' positions (d, slots). The result's resolution is never below theirs."""
    cover, faces = system.cover, system.cover.disk.faces
    edges, numbers = (
        np.empty(cover.twins.shape, np.int32),
        np.arange(len(system.tails)).reshape(len(points), -1),
    )
    edges[:, system.sides] = edges.flat[cover.twins[:, system.sides]] = numbers
    distortion = measure(cover.mesh, system.corners(points))
    best, resolution, positive = points, distortion.resolution, False
    for step in range(1, STEPS + 2):
        stiffness, best_area = _stiffness(cover.mesh, distortion), distortion.area_scale * distortion.area
        weights = _weights(points, faces, edges, stiffness, best_area).reshape(2, *numbers.shape)
        if not positive:
            points = system.solve(weights[0])
            moves = np.zeros(cover.size, complex)
            positive = not _unfold(points, faces, cover.nodes, moves)
            points += moves.take(cover.nodes)
        if positive:
            points = system.solve(weights[1])
        distortion = measure(cover.mesh, system.corners(points))
        gain = distortion.resolution / resolution
        if gain > 1:
            best, resolution = points, distortion.resolution
        if step >= STEPS and (resolution >= WANTED or gain < 1.1 or positive):
            break
    return best


def _stiffness(mesh: Mesh, distortion: Distortion) -> Floats:
    # Faces far below the resolution, such as fingers, cannot be saved, and would disturb the rest.
    least = np.clip(distortion.resolution, 1e-3 * ENOUGH, 0.3 * ENOUGH)
    enough = max(ENOUGH, 1.4 * distortion.resolution)
    deficit = np.log(distortion.s2.clip(least, enough) / enough)
    smooth = sums(mesh.tails, np.repeat(deficit * mesh.areas / 3, 3)) / mesh.vertex_areas
    return np.exp(smooth[mesh.faces] @ np.full(3, SOFTENING / 3))


@njit(cache=True, error_model="numpy")
def _weights(points: Complexes, faces: Ints, edges: Ints, stiffness: Floats, best_area: Floats) -> Floats:
    """(2, edges) the stiffened cotangent weights of the image's triangles, and the same made positive."""
    weights, major = np.zeros((2, edges.size // 2)), np.zeros(edges.size // 2, np.uint8)
    for sheet in range(len(points)):
        for f in range(len(faces)):
            a, b, c = points[sheet, faces[f, 0]], points[sheet, faces[f, 1]], points[sheet, faces[f, 2]]
            turns = (
                (c - b).conjugate() * (c - a),
                (a - c).conjugate() * (a - b),
                (b - a).conjugate() * (b - c),
            )
            area = abs(turns[0].imag) / 2
            scale = stiffness[f] / np.sqrt(np.sqrt(max(area / best_area[f], LEAST_SHARE)))
            # A copy that has shrunk to rounding noise has no shape; it is taken as equilateral.
            sound = area > NOISE and area * LARGEST_WEIGHT > turns[0].real + turns[1].real + turns[2].real
            for side in range(3):
                edge = edges[sheet, 3 * f + side]
                weights[0, edge] += scale * (turns[side].real / (4 * area) if sound else 0.29)
                weights[1, edge] += scale * NEGATIVE_WEIGHT
                major[edge] += area > MINOR_SHARE * best_area[f] + np.sqrt(NOISE)
    for edge in range(len(major)):
        weights[1, edge] = max(weights[0, edge], weights[1, edge])
        if major[edge] == 0:
            weights[0, edge] = weights[1, edge]
    return weights


@njit(cache=True, error_model="numpy")
def _unfold(points: Complexes, faces: Ints, nodes: Ints, moves: Complexes) -> bool:
    """Find `moves` (nodes,) that push each folded triangle open along its area's gradient; say if all are."""
    for _ in range(40):
        folded = 0
        for sheet in range(len(points)):
            for f in range(len(faces)):
                i, j, k = nodes[sheet, faces[f, 0]], nodes[sheet, faces[f, 1]], nodes[sheet, faces[f, 2]]
                a = points[sheet, faces[f, 0]] + moves[i]
                b = points[sheet, faces[f, 1]] + moves[j]
                c = points[sheet, faces[f, 2]] + moves[k]
                area = ((b - a).conjugate() * (c - a)).imag / 2
                if not area > -NOISE:
                    push = 2j * (0.002 - 1.5 * area / (abs(c - b) ** 2 + abs(a - c) ** 2 + abs(b - a) ** 2))
                    moves[i] += push * (c - b)
                    moves[j] += push * (a - c)
                    moves[k] += push * (b - a)
                    folded += 1
        if folded == 0:
            return True
    return False

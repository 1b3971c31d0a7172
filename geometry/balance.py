"""The balanced map: Tutte weights under which every face has one copy that is large enough.

Think of the image as a rubber sheet. Its own cotangent weights hold it at rest, so a step starts from
those, and softens the faces whose best copy is too thin; the rest of the sheet then pulls them open.
The copies that are not a face's best are stiffened a little, so that they give way. All the weights are
kept positive, which makes every step a bijection. The constants were chosen on humans and animals.
"""

import numpy as np
from numba import njit

from geometry.arrays import Complexes, Floats, Ints, sums
from geometry.distortion import Distortion, measure
from geometry.mesh import Mesh
from geometry.tutte import LARGEST_WEIGHT, TutteSystem

STEPS, WANTED = 3, 0.26
"""One more step follows if the resolution is below the wanted one, and still rising."""
ENOUGH = 0.44
"""A face whose best copy has this s2, or more, is not softened."""
SOFTENING = 1.8
"""Stiffness goes as this power of s2. Above 2, the steps overshoot."""
LEAST_SHARE = 0.4
"""A copy with a share x of its face's best area is stiffened by max(x, LEAST_SHARE) ** -0.25."""
LEAST_WEIGHT = 0.01


def balance(system: TutteSystem, points: Complexes) -> Complexes:
    """Improve the slots' positions (d, slots). The result's resolution is never below theirs."""
    cover = system.cover
    edges = np.empty(cover.twins.shape, np.int32)
    edges[:, system.sides] = edges.flat[cover.twins[:, system.sides]] = np.arange(len(system.tails)).reshape(
        len(edges), -1
    )
    distortion = measure(cover.mesh, system.corners(points))
    best, resolution = points, distortion.resolution
    for step in range(1, STEPS + 2):
        stiffness = _stiffness(cover.mesh, distortion)
        weights = _weights(
            points, cover.disk.faces, edges, stiffness, distortion.area_scale * distortion.area
        )
        points = system.solve(weights.reshape(len(edges), -1))
        distortion = measure(cover.mesh, system.corners(points))
        gain = distortion.resolution / resolution
        if gain > 1:
            best, resolution = points, distortion.resolution
        if step >= STEPS and (resolution >= WANTED or gain < 1.1):
            break
    return best


def _stiffness(mesh: Mesh, distortion: Distortion) -> Floats:
    # Faces far below the resolution, such as fingers, cannot be saved, and would disturb the rest.
    least = np.clip(distortion.resolution, 1e-3 * ENOUGH, 0.27 * ENOUGH)
    enough = max(ENOUGH, 1.3 * distortion.resolution)
    deficit = np.log(distortion.s2.clip(least, enough) / enough)
    smooth = sums(mesh.tails, np.repeat(deficit * mesh.areas / 3, 3)) / mesh.vertex_areas
    return np.exp(smooth[mesh.faces] @ np.full(3, SOFTENING / 3))


@njit(cache=True, error_model="numpy")
def _weights(points: Complexes, faces: Ints, edges: Ints, stiffness: Floats, best_area: Floats) -> Floats:
    """For each edge of the cover, the stiffened cotangent weight of its two image triangles."""
    weights, floors = np.zeros(edges.size // 2), np.zeros(edges.size // 2)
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
            sound = area > 1e-26 and area * LARGEST_WEIGHT > turns[0].real + turns[1].real + turns[2].real
            for side in range(3):
                edge = edges[sheet, 3 * f + side]
                weights[edge] += scale * (turns[side].real / (4 * area) if sound else 0.29)
                floors[edge] += scale * LEAST_WEIGHT
    return np.maximum(weights, floors)

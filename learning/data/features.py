"""Descriptions of the surface at each vertex, to be drawn into toric images.

All are taken on the mesh centred and scaled to unit area. Those that are not `VECTORS` ignore
rotations; heat, waves, geodesics, tips and girth also ignore bending, and so the pose.
"""

import typing
from functools import partial
from typing import Literal

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra
from scipy.special import softmax

from geometry.arrays import Floats, sums
from geometry.laplacian import cotangent_matrix, eigenbasis
from geometry.mesh import Mesh

FEATURE_VERSION = 1
"""Part of the cache's key and of a run's card. A changed feature needs a new name instead."""

Feature = Literal[
    "coordinates",
    "normals",
    "radius",
    "heat",
    "waves",
    "geodesics",
    "curvature",
    "thickness",
    "tips",
    "girth",
]
FEATURES: tuple[Feature, ...] = typing.get_args(Feature)
VECTORS = ("coordinates", "normals")

_EIGENPAIRS = 64
_LANDMARKS = 128
_TIPS = 5
_WALL_POINTS = 1024


def vertex_features(mesh: Mesh, names: typing.Sequence[Feature] = FEATURES) -> dict[str, Floats]:
    """Every feature of a closed connected mesh, each (n, channels) float32."""
    unit = _unit(mesh)
    stiffness, areas = cotangent_matrix(unit)
    values, vectors = eigenbasis(stiffness, areas, min(_EIGENPAIRS, len(areas) - 2))
    normals = _normals(unit)
    graph = csr_array((unit.lengths, (unit.tails, unit.heads)), shape=(len(areas), len(areas)))
    from_tips = _from_tips(unit.vertices, graph)
    features = {
        "coordinates": unit.vertices,
        "normals": normals,
        "radius": np.linalg.norm(unit.vertices, axis=1, keepdims=True),
        "heat": _heat(values, vectors),
        "waves": _waves(values, vectors),
        "geodesics": _geodesics(unit.vertices, graph, areas),
        "curvature": _curvature(unit.vertices, normals, areas, values, vectors),
        "thickness": _thickness(unit.vertices, normals, areas, values, vectors),
        "tips": np.column_stack(
            [*np.sort(from_tips, axis=0) / from_tips.max(), np.log(from_tips.min(axis=0) + 0.02)]
        ),
        "girth": _girth(unit, from_tips),
    }
    return {name: np.ascontiguousarray(features[name], np.float32) for name in names}


def reshaped(mesh: Mesh, seed: int) -> Mesh:
    """The mesh with other proportions: stretched, smoothly warped, and swollen or thinned in places."""
    generator, unit = np.random.default_rng(seed), _unit(mesh)
    waves = generator.normal(0, 4, (3, 12))
    phases = np.sin(unit.vertices @ waves + generator.uniform(0, 2 * np.pi, 12))
    swelling = generator.uniform(-0.002, 0.006) + phases @ generator.normal(0, 0.0015, 12)
    warp = phases / np.linalg.norm(waves, axis=0) @ generator.normal(0, 0.09, (12, 3))
    points = unit.vertices + swelling[:, None] * _normals(unit) + warp
    return Mesh(points @ (np.eye(3) + generator.normal(0, 0.1, (3, 3))), mesh.faces)


def _unit(mesh: Mesh) -> Mesh:
    centre = np.average(mesh.centres, axis=0, weights=mesh.areas)
    return Mesh((mesh.vertices - centre) / np.sqrt(mesh.areas.sum()), mesh.faces)


def _normals(mesh: Mesh) -> Floats:
    sums = np.zeros_like(mesh.vertices)
    np.add.at(sums, mesh.faces, mesh.area_vectors[:, None])
    return sums / (np.linalg.norm(sums, axis=1, keepdims=True) + 1e-30)


def _heat(values: Floats, vectors: Floats) -> Floats:
    """The logarithm of the heat kernel signature (Sun, Ovsjanikov and Guibas, 2009)."""
    return np.log(vectors**2 @ np.exp(-np.outer(values, np.geomspace(0.003, 0.3, 6))))


def _waves(values: Floats, vectors: Floats) -> Floats:
    """The logarithm of the wave kernel signature (Aubry, Schlickewei and Cremers, 2011), in fixed bands."""
    bands = np.exp(-(np.log(np.outer(np.maximum(values, 1e-9), 1 / np.geomspace(5, 500, 8))) ** 2) / 0.4)
    return np.log(vectors**2 @ bands / (bands.sum(axis=0) + 1e-9) + 0.05)


def _farthest(graph: csr_array, gaps: Floats, count: int) -> Floats:
    """(count, n) distances from landmarks: the vertex of the largest gap, then each farthest from those."""
    distances = np.empty((min(count, len(gaps)), len(gaps)), np.float32)
    for number, row in enumerate(distances):
        row[:] = dijkstra(graph, indices=gaps.argmax())
        gaps = np.minimum(gaps, row) if number else row
    return distances


def _geodesics(points: Floats, graph: csr_array, areas: Floats) -> Floats:
    """The mean, spread and maximum of the distance to other points, and the area within three reaches."""
    distances = _farthest(graph, np.linalg.norm(points, axis=1), _LANDMARKS)
    shares = np.bincount(distances.argmin(axis=0), areas, len(distances)).astype(np.float32)
    mean = shares @ distances
    spread = np.sqrt(shares @ (distances - mean) ** 2)
    nearby = [np.log(shares @ np.exp(-distances / reach) + 1e-6) for reach in (0.06, 0.12, 0.24)]
    rank = (mean - mean.min()) / (np.ptp(mean) + 1e-9)
    return np.column_stack([mean, rank, spread, distances.max(axis=0), *nearby])


def _curvature(points: Floats, normals: Floats, areas: Floats, values: Floats, vectors: Floats) -> Floats:
    """How far heat flow moves each point along its normal, and across it, in three times."""
    spectrum = vectors.T @ (areas[:, None] * points)
    columns = []
    for time in (0.001, 0.004, 0.016):
        move = points - vectors @ (np.exp(-time * values)[:, None] * spectrum)
        along = np.einsum("ij,ij->i", move, normals)
        columns += [along, np.linalg.norm(move - along[:, None] * normals, axis=1)]
    return np.column_stack(columns)


def _thickness(points: Floats, normals: Floats, areas: Floats, values: Floats, vectors: Floats) -> Floats:
    """The log radius of the largest ball that fits inside at each point, and that after two heat flows."""
    wall = np.random.default_rng(0).permutation(len(points))[:_WALL_POINTS]
    others, facing, bends = points[wall].T, normals[wall].T, []
    for start in range(0, len(points), 1024):
        here, outward = points[start : start + 1024], normals[start : start + 1024]
        depths = (here * outward).sum(axis=1, keepdims=True) - outward @ others
        squares = (here**2).sum(axis=1, keepdims=True) - 2 * here @ others + (others**2).sum(axis=0)
        # Only the opposite wall stops the ball, or every wrinkle would.
        bends.append((2 * depths / (squares + 1e-12) * (outward @ facing < 0.3)).max(axis=1))
    radii = -np.log(np.concatenate(bends).clip(5, 500))
    spectrum = vectors.T @ (areas * radii)
    return np.column_stack(
        [radii, vectors @ (np.exp(-np.outer(values, (0.0005, 0.003))) * spectrum[:, None])]
    )


def _from_tips(points: Floats, graph: csr_array) -> Floats:
    """(tips, n) distances from far-apart vertices. Chords across two edges straighten the paths."""
    tails, heads = (graph @ graph).nonzero()
    chords = csr_array((np.linalg.norm(points[tails] - points[heads], axis=1), (tails, heads)))
    return _farthest(chords, dijkstra(chords, indices=np.linalg.norm(points, axis=1).argmax()), _TIPS)


def _girth(mesh: Mesh, from_tips: Floats) -> Floats:
    """Logs of a limb's circumference at five levels about each point, and of the area up to its tip.

    The circumference is the length of a level set of the distance from the nearest tips.
    """
    shares, step = softmax(-from_tips / 0.03, axis=0), 0.002
    total = np.zeros((len(mesh.vertices), 6))
    for distance, share in zip(from_tips, shares, strict=True):
        bands = sums(np.rint(distance[mesh.faces].mean(axis=1) / step).astype(int), mesh.areas)
        lengths = gaussian_filter1d(np.pad(bands, (0, 50)) / step, 0.015 / step, mode="constant")
        at = partial(np.interp, xp=step * np.arange(len(lengths)))
        around = at(distance[:, None] + [-0.08, -0.03, 0, 0.03, 0.08], fp=np.log(lengths + 0.03))
        within = at(distance, fp=np.log(step * lengths.cumsum() + 0.005))
        total += share[:, None] * np.column_stack([around, within])
    return total

"""Descriptions of the surface at each vertex, to be drawn into toric images.

All are taken on the mesh centred and scaled to unit area. Those that are not `VECTORS` ignore
rotations; heat, waves and geodesics also ignore bending, and so the pose.
"""

import typing
from typing import Literal

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from geometry.arrays import Floats
from geometry.laplacian import cotangent_matrix, eigenbasis
from geometry.mesh import Mesh

FEATURE_VERSION = 1
"""Part of the cache's key and of a run's card. A changed feature needs a new name instead."""

Feature = Literal["coordinates", "normals", "radius", "heat", "waves", "geodesics", "curvature"]
FEATURES: tuple[Feature, ...] = typing.get_args(Feature)
VECTORS = ("coordinates", "normals")

_EIGENPAIRS = 64
_LANDMARKS = 128


def vertex_features(mesh: Mesh) -> dict[str, Floats]:
    """Every feature of a closed connected mesh, each (n, channels) float32."""
    unit = _unit(mesh)
    stiffness, areas = cotangent_matrix(unit)
    values, vectors = eigenbasis(stiffness, areas, min(_EIGENPAIRS, len(areas) - 2))
    normals = _normals(unit)
    features = {
        "coordinates": unit.vertices,
        "normals": normals,
        "radius": np.linalg.norm(unit.vertices, axis=1, keepdims=True),
        "heat": _heat(values, vectors),
        "waves": _waves(values, vectors),
        "geodesics": _geodesics(unit, areas),
        "curvature": _curvature(unit.vertices, normals, areas, values, vectors),
    }
    return {name: np.ascontiguousarray(feature, np.float32) for name, feature in features.items()}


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
    centre = np.average(mesh.vertices[mesh.faces].mean(axis=1), axis=0, weights=mesh.areas)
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


def _geodesics(mesh: Mesh, areas: Floats) -> Floats:
    """The mean, spread and maximum of the distance to other points, and the area within three reaches."""
    graph = csr_array((mesh.lengths, (mesh.tails, mesh.heads)), shape=(len(areas), len(areas)))
    distances = np.empty((min(_LANDMARKS, len(areas)), len(areas)), np.float32)
    gaps = np.linalg.norm(mesh.vertices, axis=1)
    for count, row in enumerate(distances):  # farthest-point sampling
        row[:] = dijkstra(graph, indices=gaps.argmax())
        gaps = np.minimum(gaps, row) if count else row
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

"""Where a point lies among the rest of a shape, measured through space and not along the surface.

On an assembly of pieces, the paths along the surface run through joins that repair chose, and say little.
These measures ignore rotations, but not bending. Trained networks depend on every constant here.
"""

import numpy as np

from geometry.arrays import Floats
from geometry.repair.nearest import TINY
from learning.data.forms import Form

_SAMPLES = 768
_RADII = (0.06, 0.15)
"""On a chair, about the gap between two bars and half the seat."""
_VERTICES_AT_ONCE = 2048

_SLIGHT_SKEW = 0.05
"""A shape that is less lopsided than this has no clear direction, and its vector fades."""
_LEAST_WEIGHT = 1e-3


def surroundings(form: Form) -> Floats:
    """(n, 17) each vertex's place in the whole shape, and what is near it."""
    mesh = form.mesh
    shares = mesh.areas * ~form.joins
    shares /= shares.sum()
    size = float(np.sqrt(shares @ _dots(mesh.centres, mesh.centres)))
    outward = mesh.vertices / size
    columns = _in_the_whole(form, shares, outward, size)
    samples = _sampled(form, shares)
    for radius in _RADII:
        weights, offsets = _nearby(mesh.vertices / radius, samples / radius)
        columns += [
            np.log(weights),
            np.linalg.norm(offsets, axis=1),
            _dots(offsets, form.normals),
            _dots(offsets, outward),
        ]
    return np.column_stack(columns)


def _in_the_whole(form: Form, shares: Floats, points: Floats, size: float) -> list[Floats]:
    """Products of each point x and its normal n with three moments of the surface.

    They are the means of x x', of n n' and of |x|^2 x. Unlike principal axes, they never jump or flip.
    """
    mesh = form.mesh
    normals = form.normals
    centres = mesh.centres / size
    face_normals = mesh.area_vectors / (np.linalg.norm(mesh.area_vectors, axis=1, keepdims=True) + TINY)
    spread = (centres.T * shares) @ centres
    facing = (face_normals.T * shares) @ face_normals
    skew = (shares * _dots(centres, centres)) @ centres
    skew /= np.linalg.norm(skew) + _SLIGHT_SKEW
    columns = [points @ skew, normals @ skew, _dots(points, normals)]
    for moment in (spread, facing):
        extent = np.sqrt(np.abs(_dots(points @ moment, points)))
        columns += [points @ moment @ skew, extent, _dots(normals @ moment, normals)]
    return columns


def _sampled(form: Form, shares: Floats) -> Floats:
    """(_SAMPLES, 3) points of the surface, even by area. Vertices would miss the middle of a long face."""
    faces = np.searchsorted(shares.cumsum(), (np.arange(_SAMPLES) + 0.5) / _SAMPLES)
    places = np.random.default_rng(0).dirichlet([1, 1, 1], _SAMPLES)
    return np.einsum("pc,pci->pi", places, form.mesh.vertices[form.mesh.faces[faces]])


def _nearby(points: Floats, samples: Floats) -> tuple[Floats, Floats]:
    """Under a unit Gaussian about each point: the samples' total weight (n,) and mean offset (n, 3)."""
    totals = []
    offsets = []
    for start in range(0, len(points), _VERTICES_AT_ONCE):
        block = points[start : start + _VERTICES_AT_ONCE]
        squares = _dots(block, block)[:, None] + _dots(samples, samples) - 2 * block @ samples.T
        weights = np.exp(-squares / 2)
        totals.append(weights.sum(axis=1) + _LEAST_WEIGHT)
        offsets.append((weights @ samples - weights.sum(axis=1)[:, None] * block) / totals[-1][:, None])
    return np.concatenate(totals), np.concatenate(offsets)


def _dots(first: Floats, second: Floats) -> Floats:
    return np.einsum("ij,ij->i", first, second)

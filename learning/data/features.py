"""Descriptions of the surface at each vertex, to be drawn into toric images.

All are taken on the mesh centred and scaled to unit area. Those that are not `VECTORS` ignore
rotations; heat, waves, geodesics, tips and girth also ignore bending, and so the pose.
Trained networks depend on every constant here.
"""

import typing
from collections.abc import Callable, Sequence
from functools import partial
from typing import Literal

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.special import softmax

from geometry.arrays import Floats, sums
from learning.data.feature_loops import inner_curvatures
from learning.data.forms import Form
from learning.data.surroundings import surroundings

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
    "surroundings",
]
FEATURES: tuple[Feature, ...] = tuple(name for name in typing.get_args(Feature) if name != "surroundings")
"""The default ones. Only data in pieces gets the surroundings too."""

VECTORS = ("coordinates", "normals")

_HEAT_TIMES = np.geomspace(0.003, 0.3, 6)
"""From the shortest that 64 eigenpairs resolve, to one by which heat has crossed a body."""
_WAVE_ENERGIES = np.geomspace(5, 500, 8)
_WAVE_WIDTH = 0.4
"""Twice the variance of a band in log energy, so that neighbouring bands overlap."""
_REACHES = (0.06, 0.12, 0.24)
"""On a human, about a hand, a forearm and an arm."""
_FLOW_TIMES = (0.001, 0.004, 0.016)

_WALL_POINTS = 1024
_OPPOSITE = 0.3
"""Only a wall whose normal has a cosine below this stops a ball, or every wrinkle would."""
_BALL_CURVATURES = (5, 500)
_THICKNESS_TIMES = (0.0005, 0.003)

_BAND = 0.002
"""The width of the bands between level sets of the distance from a tip."""
_BAND_BLUR = 0.015
_BANDS_PAST_THE_END = 50
_LEVELS = np.array([-0.08, -0.03, 0, 0.03, 0.08])
"""Where the circumference is taken, along the limb from a point."""
_TIP_SOFTNESS = 0.03
"""Tips that are nearest to within about this distance share a point."""

# What is added before a logarithm, so that a value near zero does not stand out.
_WAVE_FLOOR = 0.05
_NEARBY_FLOOR = 1e-6
_TIP_FLOOR = 0.02
_GIRTH_FLOOR = 0.03
_AREA_FLOOR = 0.005


def vertex_features(form: Form, names: Sequence[Feature] = FEATURES) -> dict[str, Floats]:
    """The named features of a form, each (n, channels) float32.

    >>> from geometry import Surface, shapes
    >>> ball = Form.of(Surface.unchanged(shapes.sphere(2)))
    >>> {name: values.shape for name, values in vertex_features(ball, ["radius", "heat"]).items()}
    {'radius': (162, 1), 'heat': (162, 6)}
    """
    return {name: np.ascontiguousarray(_MEASURES[name](form), np.float32) for name in names}


def _heat(form: Form) -> Floats:
    """The log of the heat kernel signature, sum of exp(-t lambda_k) x_k^2 (Sun et al., 2009)."""
    values, functions = form.spectrum
    return np.log(functions**2 @ np.exp(-np.outer(values, _HEAT_TIMES)))


def _waves(form: Form) -> Floats:
    """The log of the wave kernel signature (Aubry et al., 2011), in fixed bands.

    It is the mean of x_k^2 with the weights exp(-(log lambda_k - log energy)^2 / width).
    """
    values, functions = form.spectrum
    offsets = np.log(np.outer(np.maximum(values, 1e-9), 1 / _WAVE_ENERGIES))
    bands = np.exp(-(offsets**2) / _WAVE_WIDTH)
    return np.log(functions**2 @ bands / (bands.sum(axis=0) + 1e-9) + _WAVE_FLOOR)


def _geodesics(form: Form) -> Floats:
    """The mean, spread and maximum of the distance to other points, and the area within three reaches.

    Each landmark stands for the area that is nearest to it.
    """
    distances = form.from_landmarks
    shares = sums(distances.argmin(axis=0), form.mesh.vertex_areas, len(distances)).astype(np.float32)
    mean = shares @ distances
    rescaled = (mean - mean.min()) / (np.ptp(mean) + 1e-9)
    spread = np.sqrt(shares @ (distances - mean) ** 2)
    nearby = [np.log(shares @ np.exp(-distances / reach) + _NEARBY_FLOOR) for reach in _REACHES]
    return np.column_stack([mean, rescaled, spread, distances.max(axis=0), *nearby])


def _curvature(form: Form) -> Floats:
    """How far heat flow moves each point along its normal, and across it, in three times."""
    points = form.mesh.vertices
    columns = []
    for time in _FLOW_TIMES:
        move = points - form.smoothed(points, time)
        along = np.einsum("ij,ij->i", move, form.normals)
        across = np.linalg.norm(move - along[:, None] * form.normals, axis=1)
        columns += [along, across]
    return np.column_stack(columns)


def _thickness(form: Form) -> Floats:
    """The log radius of the largest ball that fits inside at each point, and that after two heat flows."""
    points = form.mesh.vertices
    wall = np.random.default_rng(0).permutation(len(points))[:_WALL_POINTS]
    curvatures = inner_curvatures(points, form.normals, wall, _OPPOSITE)
    radii = -np.log(curvatures.clip(*_BALL_CURVATURES))[:, None]
    return np.hstack([radii, *(form.smoothed(radii, time) for time in _THICKNESS_TIMES)])


def _tips(form: Form) -> Floats:
    """The distances to the tips, in rising order, and the log of the least."""
    distances = np.sort(form.from_tips, axis=0)
    return np.column_stack([*distances / distances.max(), np.log(distances[0] + _TIP_FLOOR)])


def _girth(form: Form) -> Floats:
    """Logs of a limb's circumference at five levels about each point, and of the area up to its tip.

    By the coarea formula, a level set of the distance from a tip has the length area / width of its band.
    """
    mesh = form.mesh
    shares = softmax(-form.from_tips / _TIP_SOFTNESS, axis=0)
    total = np.zeros((len(mesh.vertices), len(_LEVELS) + 1))
    for distance, share in zip(form.from_tips, shares, strict=True):
        band = np.rint(distance[mesh.faces].mean(axis=1) / _BAND).astype(int)
        areas = np.pad(sums(band, mesh.areas), (0, _BANDS_PAST_THE_END))
        lengths = gaussian_filter1d(areas / _BAND, _BAND_BLUR / _BAND, mode="constant")
        at = partial(np.interp, xp=_BAND * np.arange(len(lengths)))
        around = at(distance[:, None] + _LEVELS, fp=np.log(lengths + _GIRTH_FLOOR))
        within = at(distance, fp=np.log(_BAND * lengths.cumsum() + _AREA_FLOOR))
        total += share[:, None] * np.column_stack([around, within])
    return total


_MEASURES: dict[str, Callable[[Form], Floats]] = {
    "coordinates": lambda form: form.mesh.vertices,
    "normals": lambda form: form.normals,
    "radius": lambda form: np.linalg.norm(form.mesh.vertices, axis=1, keepdims=True),
    "heat": _heat,
    "waves": _waves,
    "geodesics": _geodesics,
    "curvature": _curvature,
    "thickness": _thickness,
    "tips": _tips,
    "girth": _girth,
    "surroundings": surroundings,
}

"""Overlapping patches that are the same on every mesh of a set in correspondence.

The centres c_k of the patches are spread over the corresponding points. With d the distance along the
surface, averaged over the meshes, point i belongs to patch k by the share

    exp(-d(i, c_k)^2 / (2 width^2)),  over the sum of that for all k.

These shares change smoothly, so they tell where a point is far more finely than its nearest centre does.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy.sparse.csgraph import dijkstra
from scipy.special import softmax

from geometry.arrays import Floats, Ints
from geometry.matching.errors import distances_from, edge_graph
from learning.data.samples import Sample

_MESHES_AVERAGED = 12
_WIDTH = 0.3
"""Of a patch, over the side of a square of its area."""


def patch_shares(samples: Sequence[Sample], patches: int) -> Floats:
    """(points, patches) each point's shares, for samples whose points have been read."""
    centres = _spread_points(samples[0], patches)
    averaged = samples[:: math.ceil(len(samples) / _MESHES_AVERAGED)]
    total = np.zeros((len(samples[0].target.vertices), patches), np.float32)
    for sample in averaged:
        vertices = sample.target.vertices
        total += distances_from(sample.mesh, vertices[centres])[:, vertices].T
    width = _WIDTH / math.sqrt(patches)
    return softmax(-((total / len(averaged) / width) ** 2) / 2, axis=1)


def _spread_points(sample: Sample, count: int) -> Ints:
    """Farthest points: each is the farthest from those before."""
    graph = edge_graph(sample.mesh)
    vertices = sample.target.vertices
    gaps = np.full(len(vertices), np.inf)
    chosen = []
    for _ in range(count):
        chosen.append(int(gaps.argmax()))
        distances = dijkstra(graph, directed=False, indices=vertices[chosen[-1]], limit=gaps.max())
        gaps = np.minimum(gaps, distances[vertices])
    return np.array(chosen)

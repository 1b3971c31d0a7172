"""From descriptors of the vertices, such as a network gives, to warps between two bodies.

Nearest descriptors err in one way and nearest eigenfunctions in another, so both together link the
vertices. A short, soft bending then evens the links out. A longer one would slide away from them.
"""

import numpy as np

from geometry.arrays import Floats, Ints
from geometry.matching.body import Body
from geometry.matching.registration import Warp
from geometry.matching.search import both_ways
from geometry.matching.spectral import Links, linked_covariance, nearest_links

SPECTRAL_WEIGHT = 3.0
"""The length of a vertex's row of eigenfunctions, beside its unit descriptor, if the bodies agree on all."""

STIFFNESSES = (1e-3, 1e-4)


def described_warps(
    source: Body, target: Body, descriptors: tuple[Floats, Floats], landmarks: Ints
) -> tuple[Warp, Warp]:
    """The warps there and back, from a unit row for each vertex of either body."""
    ours, theirs = descriptors
    our_functions, their_functions = _aligned_functions(source, target, nearest_links(ours, theirs))
    links = nearest_links(np.hstack([ours, our_functions]), np.hstack([theirs, their_functions]))
    return both_ways(source, target, links, landmarks, STIFFNESSES)


def _aligned_functions(source: Body, target: Body, links: Links) -> tuple[Floats, Floats]:
    """Mixtures of each body's eigenfunctions that agree at linked vertices.

    Each counts by the square of its correlation, so shapes that are no bendings of each other are left
    mostly to their descriptors.
    """
    functions = (source.functions, target.functions)
    areas = (source.mesh.vertex_areas, target.mesh.vertex_areas)
    left, correlations, right = np.linalg.svd(linked_covariance(functions, areas, links) / 2)
    weights = SPECTRAL_WEIGHT * correlations**2 / np.sqrt(len(correlations))
    return source.functions @ (left * weights), target.functions @ (right.T * weights)

"""A shape with no symmetry, and a way to pose it."""

import numpy as np

from geometry.shapes import creature


def lopsided():
    limbs = np.array(
        [[0.2, 1.3, 0.3], [-2.6, 1, 0.6], [1.9, 0.8, -0.5], [-1.9, -2.8, -0.4], [1.5, -2.0, 0.9]]
    )
    return creature(limbs, np.array([0.4, 0.25, 0.3, 0.36, 0.3]), 3)


def bent(points, rate):
    """The points, twisted about the y axis by `rate` radians for each unit from the centre."""
    angles = rate * np.linalg.norm(points, axis=1) * np.tanh(points[:, 1])
    turned = (points[:, 0] + 1j * points[:, 2]) * np.exp(1j * angles)
    return np.column_stack([turned.real, points[:, 1], turned.imag])

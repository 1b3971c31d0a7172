"""Importance sampling of weighted cycles, Equations (5)-(9)."""

import numpy as np

from geometry.arrays import Bools, Floats, Ints
from hurwitz.errors import InputError


def sampling_probabilities(weights: Floats, count: float, certain: Bools | None = None) -> Floats:
    """The chance of keeping each cycle.

    It is (w / w_max)^a, with the largest a <= 1 that reaches the count, scaled down where a = 1 would
    already pass it.

    Args:
        weights: (N,) the cycles' weights.
        count: The expected size of the sample.
        certain: (N,) the cycles whose chance is 1; normally C_min.

    Returns:
        (N,) chances. They sum to `count`, as (6) needs, if so many cycles have weight.

    Examples:
        >>> sampling_probabilities([1, 0.25, 0.25], 2).round(3)
        array([1. , 0.5, 0.5])
    """
    from scipy.optimize import brentq

    weights = np.asarray(weights, dtype=float)
    certain = np.zeros(len(weights), bool) if certain is None else certain
    chances = certain.astype(float)
    drawn = np.flatnonzero(~certain & (weights > 0))
    wanted = count - certain.sum()
    if wanted < 0:
        raise InputError(f"a sample that keeps {certain.sum()} cycles for certain cannot have {count}")
    ratios = weights[drawn] / weights[drawn].max(initial=0)
    if wanted >= len(drawn):
        chances[drawn] = 1
    elif wanted <= ratios.sum():
        chances[drawn] = ratios * (wanted / ratios.sum())
    else:
        chances[drawn] = ratios ** brentq(lambda exponent: (ratios**exponent).sum() - wanted, 0, 1)
    return chances


def importance_sample(
    weights: Floats, chances: Floats, seed: int | np.random.Generator = 0
) -> tuple[Ints, Floats]:
    """Draw cycles independently, and weight them so that H keeps its expectation, as (7) needs.

    Args:
        weights: (N,) the cycles' weights.
        chances: (N,) the chance of keeping each.
        seed: Of the draws.

    Returns:
        The indices of the kept cycles, and their weights over their chances.

    Examples:
        >>> importance_sample(np.array([1, 0.25, 0.25]), np.array([1, 0.5, 0]))
        (array([0, 1]), array([1. , 0.5]))
    """
    kept = np.flatnonzero(np.random.default_rng(seed).random(len(chances)) < chances)
    return kept, weights[kept] / chances[kept]

"""Importance sampling of weighted cycles, Equations (5)-(9)."""

import numpy as np

from geometry.arrays import Bools, Floats, Ints
from hurwitz.errors import InputError


def sampling_probabilities(weights: Floats, count: float, certain: Bools | None = None) -> Floats:
    """The chance of keeping each cycle; they sum to `count`, as (6) needs, if so many have weight.

    The `certain` cycles, normally C_min, get 1. The others get (w / w_max)^a with the largest a <= 1
    that reaches the count, scaled down where a = 1 would already pass it.
    """
    from scipy.optimize import brentq

    weights = np.asarray(weights, dtype=float)
    certain = np.zeros(len(weights), bool) if certain is None else certain
    chances, drawn = certain.astype(float), np.flatnonzero(~certain & (weights > 0))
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
    """The indices of cycles drawn independently, and their weights over their chances, which gives (7)."""
    kept = np.flatnonzero(np.random.default_rng(seed).random(len(chances)) < chances)
    return kept, weights[kept] / chances[kept]

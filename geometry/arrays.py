"""Array type names, and sums by group."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Ints = NDArray[np.integer]
Bools = NDArray[np.bool_]
Complexes = NDArray[np.complexfloating]


def sums(groups: Ints, values: Floats, count: int = 0) -> Floats:
    """The sum of the values in each group, for at least `count` groups."""
    return np.bincount(groups, values, count).astype(float, copy=False)

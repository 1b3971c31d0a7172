"""The branch points: reading them, and moving the first, the second and the last to 0, 1 and infinity."""

import cmath
import re
from collections.abc import Iterable
from fractions import Fraction

import numpy as np

from geometry.arrays import Complexes
from hurwitz.errors import InputError, TooLarge

PointsLike = str | Iterable[complex | str] | None

LEAST_SEPARATION = 1e-9
"""Of two points, over the greatest distance. Closer ones keep too few digits in their difference."""

_ROUNDING = 1e-13
"""An imaginary part that is this small beside its number is taken for the rounding of a real one."""

_INFINITIES = {"inf", "infty", "infinity", "oo", "∞"}
_EXAMPLE = "write the branch points as 0,1,inf,0.4+0.9j"


def read_points(at: PointsLike, count: int) -> list[complex]:
    """The branch points as numbers. By default they are 0, 1 and infinity, or else the roots of unity.

    >>> read_points("0, 1/2, oo, 2-i", 4)
    [0j, (0.5+0j), (inf+0j), (2-1j)]
    """
    if at is None:
        if count == 3:
            return [0j, 1 + 0j, complex("inf")]
        return [cmath.rect(1, 2 * cmath.pi * place / count) for place in range(count)]
    if isinstance(at, str):
        inside = at.strip().strip("[]{}")
        at = re.split("[,;]", inside) if re.search("[,;]", inside) else inside.split()
    points = [_number(point) for point in at]
    if len(points) != count:
        raise InputError(f"the gluing has {count} permutations, and {len(points)} branch points were given")
    if len(set(points)) < count:
        raise InputError("two of the branch points are the same")
    return points


def _number(point: complex | str) -> complex:
    try:
        number = _from_text(point) if isinstance(point, str) else complex(point)
    except ArithmeticError, TypeError, ValueError:
        raise InputError(f"cannot read the branch point {point!r}: {_EXAMPLE}") from None
    if cmath.isnan(number):
        raise InputError(f"a branch point is not a number: {_EXAMPLE}")
    return complex("inf") if cmath.isinf(number) else number


def _from_text(text: str) -> complex:
    word = re.sub(r"[\s()\\]", "", text.lower()).replace("\u2212", "-")
    if word.lstrip("+-") in _INFINITIES:
        return complex("inf")
    word = re.sub(r"\d+/\d+", lambda ratio: repr(float(Fraction(ratio[0]))), word)
    return complex(re.sub(r"\*?i$", "j", word))


def normalised(points: list[complex]) -> Complexes:
    """(k - 1,) the points after z -> (z - a)(b - c) / ((z - c)(b - a)), without the last, now infinite.

    Here a, b and c are the first, the second and the last point.

    >>> normalised([1, 1j, -1, -1j]).real.round(12).tolist()
    [0.0, 1.0, 2.0]
    """
    first, second, *others, last = points

    def gap(z: complex, w: complex) -> complex:
        """z - w. Each point occurs above and below the line, so the factors of an infinite one cancel."""
        return 1 if cmath.isinf(z) or cmath.isinf(w) else z - w

    scale = gap(second, last) / gap(second, first)
    finite = np.array([0, 1, *(scale * gap(z, first) / gap(z, last) for z in others)], complex)
    if not np.isfinite(finite).all() or not separation(finite) >= LEAST_SEPARATION:
        raise TooLarge(f"two branch points are closer than the limit, {LEAST_SEPARATION:g} of their spread")
    finite.imag[abs(finite.imag) < _ROUNDING * abs(finite)] = 0
    return finite


def separation(points: Complexes) -> float:
    """The least distance between two points, over the greatest."""
    distances = abs(points[:, None] - points)[np.triu_indices(len(points), 1)]
    return float(distances.min() / distances.max())

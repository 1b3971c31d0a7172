"""tau and the j-invariant of a cover of genus 1, with their errors."""

import cmath
import math
import sys
from dataclasses import dataclass

from geometry.modulus.charts import Charts
from geometry.modulus.invariants import j_invariant, on_right_edge
from geometry.modulus.points import PointsLike, normalised, read_points, separation
from geometry.modulus.schwarz import check_unknowns
from geometry.modulus.uniformisation import cover_charts, uniformise
from hurwitz.coercion import GluingLike, to_valid_gluing
from hurwitz.errors import InputError
from hurwitz.gluing import Gluing

_SAMPLES = (24, 40, 56, 72, 88)
"""On each rim, for the successive solves. Each divides the error by about 60."""

_ROUNDING = 1e-10
"""The relative error that is left in tau however many samples there are."""

_ROUGH_ERROR = 5e-4
"""Half of the tables' last digit. The first solve's error at the roots of unity is several times less."""

_J_OF_SQUARE = 1728
_MOST_DECIMALS = 10


@dataclass(frozen=True, repr=False)
class Modulus:
    """The shape of the torus C / (Z + tau Z).

    Attributes:
        tau: In the fundamental domain. It is i for a square torus, and far up for a long, thin one.
        tau_error: An estimate of the distance to the true tau.
        j: The j-invariant, 1728 at i. It is infinite where it is past 1e305.
        j_error: The most that j changes within `tau_error` of `tau`.
        points: (k,) the branch points.

    Examples:
        >>> round(torus_modulus("(1,2),(1,2),(1,2),(1,2)").tau.imag, 4)
        1.0
    """

    tau: complex
    tau_error: float
    j: complex
    j_error: float
    points: tuple[complex, ...]

    @property
    def tau_text(self) -> str:
        """tau, to the digit of its error."""
        return _with_error(self.tau, self.tau_error)

    @property
    def j_text(self) -> str:
        """j, to the digit of its error."""
        return "past 1e305" if cmath.isinf(self.j) else _with_error(self.j, self.j_error)

    def __repr__(self) -> str:
        return f"<Modulus tau = {self.tau_text}, j = {self.j_text}>"


def _with_error(value: complex, error: float) -> str:
    decimals = min(-math.floor(math.log10(error)), _MOST_DECIMALS)
    real = round(value.real, decimals)
    imaginary = round(value.imag, decimals)
    return f"{real:z.15g} {'-' if imaginary < 0 else '+'} {abs(imaginary):.15g}i ± {error:.1e}"


def torus_modulus(gluing: GluingLike, at: PointsLike = None, *, tolerance: float = 1e-3) -> Modulus:
    """The conformal modulus of a cover of genus 1, from its harmonic map.

    The map is solved with more and more terms. The error estimate is the change in tau since the solve
    before, which is usually tens of times the true error.

    Args:
        gluing: A valid tuple of genus 1, or its text. A pair is completed to a triple.
        at: One branch point for each permutation, as numbers or as text such as `"0,1,inf,0.4+0.9j"`.
            By default, the roots of unity in anticlockwise order; three points need none.
        tolerance: Terms are added until `j_error` is below this share of the larger of |j| and 1728,
            or until rounding is all that is left.

    Returns:
        tau and j, with their errors.

    Raises:
        InputError: The tuple is not a cover of genus 1, or the points are not k different ones.

    Examples:
        >>> modulus = torus_modulus("(1,2,3,4),(1,2,4,3)")
        >>> round(modulus.j.real, 2), round(207646 / 6561, 2)
        (31.65, 31.65)
    """
    gluing = to_valid_gluing(gluing)
    if gluing.genus != 1:
        raise InputError(f"the cover has genus {gluing.genus}; only a torus, of genus 1, has a modulus tau")
    if not tolerance > 0:
        raise InputError("the tolerance must be positive")
    points = read_points(at, gluing.points)
    finite = normalised(points)
    charts = cover_charts(gluing, finite)
    rounding = _ROUNDING + sys.float_info.epsilon / separation(finite)

    check_unknowns(charts, _SAMPLES[1])
    previous = _tau(charts, _SAMPLES[0])
    for samples in _SAMPLES[1:]:
        tau = _tau(charts, samples)
        error = _distance(tau, previous) + rounding * abs(tau)
        modulus = _with_j(on_right_edge(tau, min(error, _ROUGH_ERROR)), error, points)
        if _relative_error(modulus) <= tolerance:
            break
        previous = tau
    return modulus


def _relative_error(modulus: Modulus) -> float:
    if cmath.isinf(modulus.j):
        return 2 * math.pi * modulus.tau_error  # Far up, j is exp(-2 pi i tau).
    return modulus.j_error / max(abs(modulus.j), _J_OF_SQUARE)


def rough_tau(gluing: Gluing) -> complex:
    """tau at the default points from one solve, for the tables, which print three decimals."""
    charts = cover_charts(gluing, normalised(read_points(None, gluing.points)))
    return on_right_edge(_tau(charts, _SAMPLES[0]), _ROUGH_ERROR)


def _tau(charts: Charts, samples: int) -> complex:
    first, second = uniformise(charts, samples).periods
    return second / first


def _distance(tau: complex, other: complex) -> float:
    """The distance between two values that may have been reduced to opposite edges of the domain."""
    return min(abs(tau - image - step) for image in (other, -1 / other) for step in (-1, 0, 1))


def _with_j(tau: complex, error: float, points: list[complex]) -> Modulus:
    j = j_invariant(tau)
    if cmath.isinf(j):
        return Modulus(tau, error, j, float("inf"), tuple(points))
    j_error = max(abs(j_invariant(tau + error * direction) - j) for direction in (1, 1j, -1, -1j))
    return Modulus(tau, error, j, j_error + _ROUNDING * max(abs(j), 1), tuple(points))

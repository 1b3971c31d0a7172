"""The invariants of a lattice: tau in the fundamental domain, and Klein's j."""

import cmath
import math
import sys

_TERMS = 12
"""Of the q-series. In the fundamental domain |q| < 0.0044, so the next is below rounding."""

_MAX_HEIGHT = math.log(sys.float_info.max) / (2 * math.pi) - 1
"""Past this imaginary part of tau, j is too large for a float."""

_MAX_STEPS = 200
_ROUNDING = 1e-12


def reduced_periods(first: complex, second: complex) -> tuple[complex, complex]:
    """The basis of the same lattice whose ratio tau has Im > 0, |Re| <= 1/2 and |tau| >= 1 (Gauss).

    >>> reduced_periods(1, 3 - 2j)
    (1, 2j)
    """
    if (second / first).imag < 0:
        second = -second
    for _ in range(_MAX_STEPS):
        second -= round((second / first).real) * first
        if abs(second) >= abs(first) * (1 - _ROUNDING):
            break
        first, second = second, -first
    return first, second


def on_right_edge(tau: complex, error: float) -> complex:
    """Of the two equivalent points on the fundamental domain's edge, the one with Re >= 0.

    >>> on_right_edge(-0.5 + 2j, 1e-9)
    (0.5+2j)
    """
    if tau.real < -0.5 + error:
        return tau + 1
    if tau.real < 0 and abs(tau) < 1 + error:
        return -1 / tau
    return tau


def j_invariant(tau: complex) -> complex:
    """j = E4^3 / Delta, for tau in or near the fundamental domain; infinite where it would overflow.

    With q = exp(2 pi i tau), E4 = 1 + 240 sum n^3 q^n / (1 - q^n) and Delta = q prod (1 - q^n)^24.

    >>> round(j_invariant(1j).real, 6)
    1728.0
    """
    if tau.imag > _MAX_HEIGHT:
        return complex("inf")
    q = cmath.exp(2j * cmath.pi * tau)
    eisenstein = 1 + 240 * sum(n**3 * q**n / (1 - q**n) for n in range(1, _TERMS))
    discriminant = q * math.prod((1 - q**n) ** 24 for n in range(1, _TERMS))
    return eisenstein**3 / discriminant

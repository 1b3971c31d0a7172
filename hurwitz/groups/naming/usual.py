"""The usual name of a transitive group, such as D7, M23 or PSL(2,17).

Past degree 15 a name follows from the degree, the order and a few cycle types, by the classification of the
2-transitive groups. The tests check the names against GAP's library of primitive groups.
"""

import random
from collections.abc import Iterator
from math import gcd

from hurwitz.enumeration import stacks
from hurwitz.groups.finite.alternating import is_prime
from hurwitz.groups.finite.group import Group
from hurwitz.groups.naming.linear import general_linear_order, prime_power, projective_special_order
from hurwitz.groups.naming.simple import MATHIEU_ORDERS

NAMED_LABELS = {
    "4T2": "V4",
    "6T2": "S3",
    "6T4": "A4",
    "8T2": "C4xC2",
    "8T3": "C2^3",
    "8T4": "D4",
    "8T5": "Q8",
    "8T36": "AGammaL(1,8)",
    "9T2": "C3^2",
    "9T14": "M9",
    "9T19": "AGammaL(1,9)",
    "10T2": "D5",
    "10T7": "A5",
    "10T13": "S5",
    "10T31": "M10",
    "11T5": "PSL(2,11)",
    "12T2": "C6xC2",
    "12T3": "D6",
    "12T4": "A4",
    "12T272": "M11",
    "14T2": "D7",
    "15T20": "A6",
    "15T28": "S6",
    "15T47": "A7",
}
"""Names that no family below gives: small regular groups, which deck groups are, and exceptional actions."""

_MATHIEU = {(int(name[1:]), order): name for name, order in MATHIEU_ORDERS.items()}
"""By degree and order. Each is the only primitive group with the two."""

_CYCLE_SAMPLES = 400
"""Each long cycle that is sought is common in its group. A miss gives a vaguer name, which is still true."""


def usual_name(group: Group, primitive: bool) -> str | None:
    """The name of a transitive group that is the natural action of a group in one of the families."""
    degree = group.degree
    if group.holds_alternating:
        return f"A{degree}" if group.is_even and degree > 1 else f"S{degree}"
    if group.order == degree and _has_cycle(group, degree):
        return f"C{degree}"
    if group.order == 2 * degree and _is_dihedral(group):
        return f"D{degree}"
    if not primitive:
        return None
    return _MATHIEU.get((degree, group.order)) or _affine_name(group) or _projective_name(group)


def _has_cycle(group: Group, length: int) -> bool:
    elements = group.random_elements(_CYCLE_SAMPLES, random.Random(0))
    return bool((stacks.cycle_places(elements)[2] == length).any())


def _is_dihedral(group: Group) -> bool:
    """Whether a group of order 2d has a d-cycle that the stabiliser of a sheet inverts."""
    elements = group.random_elements(_CYCLE_SAMPLES, random.Random(0))
    rotations = elements[stacks.cycle_places(elements)[2][:, 0] == group.degree]
    if not len(rotations):
        return False
    rotation = rotations[0]
    reflection = group.chain[1].generators[0]
    return bool((rotation[reflection[rotation]] == reflection).all())


def _affine_name(group: Group) -> str | None:
    degree = group.degree
    stabiliser_order = group.order // degree
    if not (factors := prime_power(degree)):
        return None
    prime, exponent = factors
    if stabiliser_order == general_linear_order(exponent, prime):
        return f"AGL({exponent},{prime})"
    if is_prime(degree) and (degree - 1) % stabiliser_order == 0:
        return f"{degree}:{stabiliser_order}"
    # The groups of near-fields have the same order, and no such cycle.
    if stabiliser_order == degree - 1 and _has_cycle(group, degree - 1):
        return f"AGL(1,{degree})"
    return None


def _projective_name(group: Group) -> str | None:
    """For a group between PSL(n,q) and PGammaL(n,q), on the points of projective space."""
    orbit_lengths = [len(level.orbit) for level in group.chain]
    if orbit_lengths[:2] != [group.degree, group.degree - 1]:
        return None
    for n, q, automorphisms in _projective_spaces(group.degree):
        diagonals = gcd(n, q - 1)
        index, remainder = divmod(group.order, projective_special_order(n, q))
        if remainder or (diagonals * automorphisms) % index:
            continue
        if index == 1:
            return f"PSL({n},{q})"
        # PGL(n,q) is the least of these groups with a Singer cycle, which runs through all the points.
        if index == diagonals and (automorphisms == 1 or _has_cycle(group, group.degree)):
            return f"PGL({n},{q})"
        if index == diagonals * automorphisms:
            return f"PGammaL({n},{q})"
        is_only_one = gcd(diagonals, automorphisms) == 1
        keeps_squares = n == 2 and orbit_lengths[2] < group.degree - 2
        if index == automorphisms and (is_only_one or keeps_squares):
            return f"PSigmaL({n},{q})"
        return f"PSL({n},{q}).{index}"
    return None


def _projective_spaces(points: int) -> Iterator[tuple[int, int, int]]:
    """Each (n, q, f) with 1 + q + ... + q^(n-1) points, where q is the f-th power of a prime."""
    for q in range(2, points):
        n = 1
        size = 1
        while size < points:
            size = size * q + 1
            n += 1
        if size == points and (factors := prime_power(q)):
            yield n, q, factors[1]

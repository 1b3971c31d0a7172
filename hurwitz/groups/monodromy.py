"""The monodromy group and the deck group of a gluing. SymPy also multiplies left to right."""

import random
from dataclasses import dataclass
from math import factorial
from typing import TYPE_CHECKING

from hurwitz import canonical
from hurwitz import permutations as perm
from hurwitz.errors import InputError
from hurwitz.gluing import Gluing

if TYPE_CHECKING:
    from sympy.combinatorics import PermutationGroup


@dataclass(frozen=True)
class Monodromy:
    """What is said of a monodromy group without naming it. Groups that are not conjugate may agree in all."""

    degree: int
    order: int
    primitive: bool

    @property
    def name(self) -> str:
        """Such as "S5", "A5" or "primitive of order 20"."""
        index = factorial(self.degree) // self.order
        if index == 1 or (index == 2 and self.primitive):
            return f"{'SA'[index - 1]}{self.degree}"
        return f"{'primitive' if self.primitive else 'imprimitive'} of order {self.order}"


def monodromy_group(gluing: Gluing) -> "PermutationGroup":
    """The group that the permutations generate."""
    return _sympy_group(list(gluing.permutations))


def deck_group(gluing: Gluing) -> "PermutationGroup":
    """The permutations that commute with a transitive tuple: the cover's automorphisms.

    >>> deck_group(Gluing.parse("(1,2,3),(1,2,3),(1,2,3)")).order()
    3
    """
    if not gluing.is_transitive:
        raise InputError("the tuple is not transitive, so it is not one cover with a deck group")
    return _sympy_group(canonical.pieces(gluing.permutations)[0].symmetries or [tuple(range(gluing.degree))])


def monodromy(gluing: Gluing) -> Monodromy:
    """The order and primitivity of the monodromy group.

    >>> monodromy(Gluing.parse("(1,2,3),(2,3,4),(1,2,4),(1,2,3)")).name
    'A4'
    """
    degree, transitive = gluing.degree, gluing.is_transitive
    if transitive and _has_jordan_cycle(gluing):
        even = all((degree - len(partition)) % 2 == 0 for partition in gluing.type.partitions)
        return Monodromy(degree, factorial(degree) // (1 + even), primitive=True)
    group = monodromy_group(gluing)
    primitive = transitive and (degree < 3 or group.is_primitive(randomized=False))
    return Monodromy(degree, int(group.order()), primitive)


def _has_jordan_cycle(gluing: Gluing) -> bool:
    """Look for a cycle of prime length p, d/2 < p < d - 2: by Jordan's theorem the group then holds A_d."""
    degree, rng = gluing.degree, random.Random(0)
    primes = {p for p in range(degree // 2 + 1, degree - 2) if all(p % q for q in range(2, int(p**0.5) + 1))}
    elements = [*gluing.permutations, *gluing.permutations]
    for _ in range(100 + 20 * gluing.points if primes else 0):
        a, b = rng.sample(range(len(elements)), 2)
        elements[a] = perm.product([elements[a], elements[b]])
        if perm.cycle_type(elements[a])[0] in primes:
            return True
    return False


def _sympy_group(generators: list[perm.Permutation]) -> "PermutationGroup":
    from sympy.combinatorics import Permutation, PermutationGroup

    return PermutationGroup([Permutation(list(generator)) for generator in generators])

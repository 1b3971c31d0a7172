"""The linear, affine and projective groups over a finite field, as permutation groups."""

from collections.abc import Iterator
from itertools import product
from math import gcd, prod

import numpy as np

from hurwitz.enumeration.stacks import Array
from hurwitz.groups.finite.group import Group


def prime_power(number: int) -> tuple[int, int] | None:
    """(p, f) if the number is p^f for a prime p, and otherwise None."""
    prime = next((divisor for divisor in range(2, number + 1) if number % divisor == 0), None)
    if prime is None:
        return None
    exponent = next(exponent for exponent in range(1, number + 1) if prime**exponent >= number)
    return (prime, exponent) if prime**exponent == number else None


def general_linear_order(n: int, q: int) -> int:
    """|GL(n,q)| = (q^n - 1)(q^n - q) ... (q^n - q^(n-1))."""
    return prod(q**n - q**i for i in range(n))


def projective_special_order(n: int, q: int) -> int:
    """|PSL(n,q)| = |GL(n,q)| / ((q - 1) gcd(n, q - 1))."""
    return general_linear_order(n, q) // ((q - 1) * gcd(n, q - 1))


def linear_degree(space: str, n: int, q: int) -> int:
    """The number of projective points ("P"), of vectors ("A"), or of nonzero vectors ("")."""
    return {"P": (q**n - 1) // (q - 1), "A": q**n, "": q**n - 1}[space]


class _Field:
    """GF(p^f). An element is the number whose base-p digits are its coefficients as a polynomial in x."""

    def __init__(self, prime: int, exponent: int) -> None:
        self.prime = prime
        self.size = prime**exponent
        self.place_values = prime ** np.arange(exponent)
        self.digits = np.arange(self.size)[:, None] // self.place_values % prime
        self.powers = next(powers for powers in self._powers_of_x() if len(powers) == self.size - 1)
        self.logarithms = np.zeros(self.size, np.intp)
        self.logarithms[self.powers] = np.arange(self.size - 1)

    def _powers_of_x(self) -> Iterator[Array]:
        """1, x, x^2, ... under each rule x^f = a polynomial. Where they are p^f - 1, the ring is a field."""
        shifted = np.pad(self.digits[:, :-1], ((0, 0), (1, 0)))
        for rule in self.digits[self.digits[:, 0] > 0]:
            times_x = ((shifted + self.digits[:, -1:] * rule) % self.prime @ self.place_values).tolist()
            powers = [1]
            while times_x[powers[-1]] != 1:
                powers.append(times_x[powers[-1]])
            yield np.array(powers)

    def add(self, a: Array, b: Array | int) -> Array:
        return (self.digits[a] + self.digits[b]) % self.prime @ self.place_values

    def negative(self, a: Array) -> Array:
        return -self.digits[a] % self.prime @ self.place_values

    def scale(self, a: Array, exponent: Array | int) -> Array:
        """a x^exponent."""
        return np.where(a > 0, self.powers[(self.logarithms[a] + exponent) % (self.size - 1)], 0)

    def frobenius(self, a: Array) -> Array:
        """a^p."""
        return self.scale(a, (self.prime - 1) * self.logarithms[a])


def linear_group(space: str, family: str, n: int, prime: int, exponent: int) -> Group:
    """A group such as PSL(n,q), AGL(n,q) or SL(n,q), where q = prime^exponent.

    Args:
        space: "P" to act on projective points, "A" on vectors with translations, "" on nonzero vectors.
        family: "S" for determinant one, "G" for any; "Sigma" and "Gamma" add the field's automorphisms.
        n: The dimension.
        prime: The field's characteristic.
        exponent: The field's degree.
    """
    field = _Field(prime, exponent)
    if space == "P":
        rests = (product(range(field.size), repeat=n - 1 - zeros) for zeros in range(n))
        points = np.array([(0,) * zeros + (1, *rest) for zeros, some in enumerate(rests) for rest in some])
    else:
        points = np.array(list(product(range(field.size), repeat=n))[space != "A" :])
    place_values = field.size ** np.arange(n)
    codes = points @ place_values
    order = codes.argsort()

    generators = []
    for images in _generating_maps(field, points, space, family):
        if space == "P":
            leading = images[np.arange(len(images)), (images > 0).argmax(axis=1)]
            images = field.scale(images, -field.logarithms[leading, None])
        generators.append(order[np.searchsorted(codes[order], images @ place_values)])
    return Group(generators or [np.arange(len(points))])


def _generating_maps(field: _Field, vectors: Array, space: str, family: str) -> Iterator[Array]:
    """The images of (m, n) vectors under each generator."""
    first, *others = vectors.T
    if others:
        # The conjugates of one transvection by a diagonal matrix and by a shift generate SL(n,q).
        second, *rest = others
        yield np.column_stack([field.add(first, second), *others])
        yield np.column_stack([field.scale(first, 1), field.scale(second, -1), *rest])
        yield np.column_stack([*others, field.negative(first) if len(others) % 2 else first])
    if family in ("G", "Gamma"):
        yield np.column_stack([field.scale(first, 1), *others])
    if family in ("Sigma", "Gamma"):
        yield field.frobenius(vectors)
    if space == "A":
        for step in field.place_values.tolist():
            yield np.column_stack([field.add(first, step), *others])

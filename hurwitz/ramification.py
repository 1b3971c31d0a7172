"""Ramification types, and the Riemann-Hurwitz formula (Equations 5 to 9)."""

import operator
from collections.abc import Iterable
from dataclasses import dataclass

from hurwitz.errors import InputError, NoCover
from hurwitz.notation import check_size, format_powers, parse_partitions
from hurwitz.permutations import Partition


@dataclass(frozen=True, init=False, repr=False)
class Ramification:
    """One partition of the degree for each branch point, in order.

    A type need not have a cover, nor even satisfy Riemann-Hurwitz.

    >>> kind = Ramification.parse("[[1^5,5]^5]")
    >>> kind.points, kind.degree, kind.genus
    (5, 10, 1)
    """

    partitions: tuple[Partition, ...]

    def __init__(self, partitions: Iterable[Iterable[int]]) -> None:
        try:
            parts = tuple(tuple(sorted(map(operator.index, p), reverse=True)) for p in partitions)
        except TypeError:
            raise InputError("a type is a list of lists of whole numbers; parse() reads text") from None
        if not parts or not all(p and p[-1] > 0 for p in parts):
            raise InputError("a type needs one or more partitions, each of positive numbers")
        if len(sums := sorted({sum(p) for p in parts})) > 1:
            raise InputError(
                f"the partitions have different sums ({', '.join(map(str, sums))}): "
                "write out the fixed points, or give the degree"
            )
        check_size(len(parts), sums[0])
        object.__setattr__(self, "partitions", parts)

    @classmethod
    def parse(cls, text: str, degree: int | None = None) -> "Ramification":
        """Read the paper's notation or plain lists. Given the degree, fixed points may be left out.

        >>> Ramification.parse("[[3],[2,2],[4]]", degree=4)
        Ramification.parse('[[1,3],[2^2],[4]]')
        """
        partitions = parse_partitions(text)
        if degree is not None:
            check_size(len(partitions), degree)
            if (largest := max(map(sum, partitions), default=0)) > degree:
                raise InputError(f"a partition sums to {largest}, past the degree, {degree}")
            partitions = [parts + [1] * (degree - sum(parts)) for parts in partitions]
        return cls(partitions)

    @classmethod
    def uniform(cls, k: int, d: int, r: int) -> "Ramification":
        """The type [[1^(d-r),r]^k]: one r-cycle at each of k points, in degree d."""
        if not 1 <= r <= d:
            raise InputError(f"a cycle of length {r} does not fit in degree {d}")
        check_size(k, d)
        return cls([(r,) + (1,) * (d - r)] * k)

    @property
    def degree(self) -> int:
        return sum(self.partitions[0])

    @property
    def points(self) -> int:
        return len(self.partitions)

    @property
    def branching(self) -> int:
        """The sum of r - 1 over all cycle lengths r."""
        return self.points * self.degree - sum(map(len, self.partitions))

    @property
    def euler_characteristic(self) -> int:
        """That of any cover of this type, connected or not."""
        return 2 * self.degree - self.branching

    @property
    def genus(self) -> int | None:
        """The genus that Riemann-Hurwitz gives, or None where that is negative or not whole."""
        twice = 2 - self.euler_characteristic
        return twice // 2 if twice >= 0 and twice % 2 == 0 else None

    def check(self) -> None:
        """Raise NoCover if the type fails Riemann-Hurwitz."""
        if self.genus is None:
            need = "even" if self.branching % 2 else f"at least 2d - 2 = {2 * self.degree - 2}"
            raise NoCover(
                f"no cover of type {self} exists: its total branching is {self.branching}, "
                f"and Riemann-Hurwitz needs that to be {need}"
            )

    def __str__(self) -> str:
        return format_powers(format_powers(reversed(partition)) for partition in self.partitions)

    def __repr__(self) -> str:
        return f"Ramification.parse({str(self)!r})"


TypeLike = Ramification | str | Iterable[Iterable[int]]


def as_ramification(kind: TypeLike) -> Ramification:
    if isinstance(kind, Ramification):
        return kind
    return Ramification.parse(kind) if isinstance(kind, str) else Ramification(kind)

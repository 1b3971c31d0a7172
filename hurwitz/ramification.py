"""Ramification types, and the Riemann-Hurwitz formula (Equations 5 to 9).

A cover of the sphere of degree d and genus g satisfies 2 - 2g = 2d - b. The total branching b is the sum of
r - 1 over the lengths r of all cycles, at all branch points.
"""

import operator
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from hurwitz.errors import InputError, NoCover
from hurwitz.notation import format_powers, parse_partitions
from hurwitz.notation.text import check_size
from hurwitz.permutations import Partition


@dataclass(frozen=True, init=False, repr=False)
class Ramification:
    """A type: one partition of the degree for each branch point, in order.

    A type need not have a cover, nor even satisfy Riemann-Hurwitz.

    Args:
        partitions: The cycle lengths at each branch point, fixed points included.

    Attributes:
        partitions: The same, each in descending order.

    Examples:
        >>> ramification = Ramification.parse("[[1^5,5]^5]")
        >>> ramification.points, ramification.degree, ramification.genus
        (5, 10, 1)
    """

    partitions: tuple[Partition, ...]

    def __init__(self, partitions: Iterable[Iterable[int]]) -> None:
        ordered: list[Partition] = []
        distinct: set[Partition] = set()
        try:
            for parts, run in groupby(map(tuple, partitions)):
                partition = tuple(sorted(map(operator.index, parts), reverse=True))
                ordered += [partition] * sum(1 for _ in run)
                distinct.add(partition)
        except TypeError:
            raise InputError("a type is a list of lists of whole numbers; parse() reads text") from None
        if not distinct or not all(partition and partition[-1] > 0 for partition in distinct):
            raise InputError("a type needs one or more partitions, each of positive numbers")
        sums = sorted(set(map(sum, distinct)))
        if len(sums) > 1:
            raise InputError(
                f"the partitions have different sums ({', '.join(map(str, sums))}): "
                "write out the fixed points, or give the degree"
            )
        check_size(len(ordered), sums[0])
        object.__setattr__(self, "partitions", tuple(ordered))

    @classmethod
    def parse(cls, text: str, degree: int | None = None) -> Ramification:
        """Read the paper's notation, plain lists, a passport or an LMFDB label.

        Args:
            text: The partitions. `to_type` also tells a tuple from a type.
            degree: The number of sheets. If it is given, fixed points may be left out.

        Returns:
            The type.

        Examples:
            >>> Ramification.parse("[[3],[2,2],[4]]", degree=4)
            Ramification.parse('[[1,3],[2^2],[4]]')
        """
        return cls.padded(parse_partitions(text), degree)

    @classmethod
    def padded(cls, partitions: Iterable[Iterable[int]], degree: int | None) -> Ramification:
        """Add fixed points to each partition.

        Args:
            partitions: The cycle lengths at each branch point.
            degree: What each is to sum to. None adds nothing.

        Returns:
            The type.

        Examples:
            >>> print(Ramification.padded([[3], [2], [4]], 4))
            [[1,3],[1^2,2],[4]]
        """
        if degree is None:
            return cls(partitions)
        rows = list(map(tuple, partitions))
        check_size(len(rows), degree)
        largest = max(map(sum, rows), default=0)
        if largest > degree:
            raise InputError(f"a partition sums to {largest}, past the degree, {degree}")
        return cls(parts + (1,) * (degree - sum(parts)) for parts in rows)

    @classmethod
    def uniform(cls, k: int, d: int, r: int) -> Ramification:
        """The type `[[1^(d-r),r]^k]` of the paper's Table 4.

        Args:
            k: The number of branch points.
            d: The degree.
            r: The length of the one cycle at each point.

        Returns:
            The type.

        Examples:
            >>> print(Ramification.uniform(5, 10, 5))
            [[1^5,5]^5]
        """
        if not 1 <= r <= d:
            raise InputError(f"a cycle of length {r} does not fit in degree {d}")
        check_size(k, d)
        return cls([(r,) + (1,) * (d - r)] * k)

    def with_genus(self, genus: int) -> Ramification:
        """Append the simple branch points, each one transposition, that bring the genus to this.

        Args:
            genus: The genus wanted.

        Returns:
            The longer type.

        Examples:
            >>> print(Ramification([[3]]).with_genus(1))
            [[3],[1,2]^4]
        """
        if genus < 0:
            raise InputError("the genus cannot be negative")
        missing = self.euler_characteristic - (2 - 2 * genus)
        if missing < 0:
            least = (3 - self.euler_characteristic) // 2
            raise InputError(f"{self} has too much branching for genus {genus}; the least is {least}")
        if missing and self.degree == 1:
            raise InputError("a cover of degree 1 has genus 0")
        check_size(self.points + missing, self.degree)
        simple = (2,) + (1,) * (self.degree - 2)
        return Ramification(self.partitions + (simple,) * missing)

    @property
    def degree(self) -> int:
        """The number of sheets, d."""
        return sum(self.partitions[0])

    @property
    def points(self) -> int:
        """The number of branch points, k."""
        return len(self.partitions)

    @cached_property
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
        """Test Riemann-Hurwitz.

        Raises:
            NoCover: The type fails it. The message says how.

        Examples:
            >>> Ramification.parse("[[2]^4]").check()
        """
        if self.genus is None:
            need = "even" if self.branching % 2 else f"at least 2d - 2 = {2 * self.degree - 2}"
            raise NoCover(
                f"no cover of type {self} exists: its total branching is {self.branching}, "
                f"and Riemann-Hurwitz needs that to be {need}"
            )

    def __str__(self) -> str:
        texts = {partition: format_powers(reversed(partition)) for partition in set(self.partitions)}
        return format_powers(map(texts.get, self.partitions))

    def __repr__(self) -> str:
        return f"Ramification.parse({str(self)!r})"

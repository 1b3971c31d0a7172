"""Characters of the symmetric groups, and Frobenius's count of the tuples whose product is one.

A Young diagram is an integer whose binary digits trace its rim: a 1 (a bead) for each row and a 0 for each
column. To add or remove a rim hook of length r is to move one bead r places.
"""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from math import factorial, prod

from hurwitz.effort import Effort
from hurwitz.permutations import Partition

Classes = tuple[Partition, ...]
"""A type in sorted order, on which alone its counts depend."""


def centraliser_order(partition: Partition) -> int:
    """The number of permutations that commute with one of this cycle type."""
    return prod(length**times * factorial(times) for length, times in Counter(partition).items())


def class_size(partition: Partition) -> int:
    """The number of permutations of this cycle type."""
    return factorial(sum(partition)) // centraliser_order(partition)


def partitions(degree: int, largest: int | None = None) -> Iterator[Partition]:
    """Every partition of the degree, in reverse lexicographic order.

    >>> list(partitions(4))
    [(4,), (3, 1), (2, 2), (2, 1, 1), (1, 1, 1, 1)]
    """
    if degree == 0 or largest == 1:
        yield (1,) * degree
        return
    for first in range(min(degree, largest or degree), 0, -1):
        for rest in partitions(degree - first, first):
            yield (first, *rest)


@cache
def branching_order(degree: int) -> list[Partition]:
    """Every partition of the degree, from the fewest cycles to the identity's."""
    return sorted(partitions(degree), key=len)


def partition_count(degree: int) -> int:
    """The number of partitions of the degree."""
    ways = [1] + [0] * degree
    for part in range(1, degree + 1):
        for total in range(part, degree + 1):
            ways[total] += ways[total - part]
    return ways[degree]


def _beads(bits: int) -> Iterator[int]:
    """Each binary digit that is set, as a power of two."""
    while bits:
        lowest = bits & -bits
        yield lowest
        bits ^= lowest


def _trimmed(shape: int) -> int:
    """The diagram without empty rows."""
    first_gap = ~shape & (shape + 1)
    return shape >> (first_gap.bit_length() - 1)


def _dimension(shape: int, degree: int) -> int:
    """The hook length formula: d! over the product of the distances from each bead to the gaps below it."""
    hooks = 1
    columns: list[int] = []
    for place in range(shape.bit_length()):
        if shape >> place & 1:
            hooks *= prod([place - column for column in columns])
        else:
            columns.append(place)
    return factorial(degree) // hooks


class Characters:
    """The character values worked out so far.

    Each method spends its effort in steps of about half a microsecond; the divisors there convert its own
    operations, such as those on long integers, to that unit.
    """

    def __init__(self, effort: float) -> None:
        self.effort = Effort(effort, "the type is too large to count: its character sums have too many terms")
        self.spend = self.effort.spend
        self.shapes = cache(self._shapes)
        self.value = cache(self._value)
        self.tuples = cache(self._tuples)
        self.spectrum = cache(self._spectrum)

    def _shapes(self, partition: Partition) -> set[int]:
        """The diagrams made of rim hooks of these lengths. Every other character is zero on the class."""
        if not partition:
            return {0}
        length = partition[0]
        found = set()
        for smaller in self.shapes(partition[1:]):
            shape = ((smaller + 1) << length) - 1  # With as many empty rows as the hook could fill.
            movable = shape & ~(shape >> length)
            self.spend(movable.bit_count())
            found.update([_trimmed(shape ^ bead ^ (bead << length)) for bead in _beads(movable)])
        return found

    def _value(self, shape: int, partition: Partition) -> int:
        """The Murnaghan-Nakayama rule, over the rim hooks h as long as the first cycle:

        chi_shape(partition) = sum of (-1)^(rows of h - 1) chi_(shape - h)(the other cycles).
        """
        if not partition or partition[0] == 1:
            self.spend(1 + len(partition) // 4 + len(partition) ** 2 // 2000)
            return _dimension(shape, len(partition))
        length = partition[0]
        rest = partition[1:]
        holes = ~shape & (shape >> length)
        self.spend(1 + holes.bit_count())
        total = 0
        for hole in _beads(holes):
            bead = hole << length
            term = self.value(_trimmed(shape ^ bead ^ hole), rest)
            jumped = shape & (bead - hole)
            total += -term if jumped.bit_count() % 2 else term
        return total

    def _spectrum(self, classes: Classes) -> Counter[tuple[int, ...]]:
        """The scalars |C| chi(C) / chi(1) by which these class sums act, weighted by chi(1)^2."""
        sparsest = min(classes, key=len)
        identity = (1,) * sum(sparsest)
        sized = [(partition, class_size(partition)) for partition in classes]
        self.spend(len(self.shapes(sparsest)) * len(classes) // 2)
        found: Counter[tuple[int, ...]] = Counter()
        for shape in self.shapes(sparsest):
            dimension = self.value(shape, identity)
            scalars = []
            for partition, size in sized:
                value = self.value(shape, partition)
                if not value:
                    break
                scalars.append(size * value // dimension)
            else:
                found[tuple(scalars)] += dimension**2
        return found

    def _tuples(self, classes: Classes) -> int:
        """Frobenius's count of the tuples from these classes whose product is one, transitive or not:

        1 / d! times the sum over chi of chi(1)^2 times the product over C of |C| chi(C) / chi(1).
        """
        repeats = Counter(partition for partition in classes if partition[0] > 1)
        if not repeats:
            return 1
        spectrum = self.spectrum(tuple(repeats))
        self.spend(len(spectrum) * (1 + len(classes) // 16))
        total = sum(
            weight * prod(map(pow, scalars, repeats.values(), strict=True))
            for scalars, weight in spectrum.items()
        )
        return total // factorial(sum(classes[0]))

"""Characters of the symmetric groups, and Frobenius's count of the tuples whose product is one.

A Young diagram is an integer whose binary digits trace its rim: a 1 (a bead) for each row and a 0 for each
column. To add or remove a rim hook of length r is to move one bead r places.
"""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from math import factorial, prod

from hurwitz.errors import TooLarge
from hurwitz.permutations import Partition


def centraliser_order(partition: Partition) -> int:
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


def partition_count(degree: int) -> int:
    ways = [1] + [0] * degree
    for part in range(1, degree + 1):
        for total in range(part, degree + 1):
            ways[total] += ways[total - part]
    return ways[degree]


def _beads(bits: int) -> Iterator[int]:
    while bits:
        yield (lowest := bits & -bits)
        bits ^= lowest


def _trimmed(shape: int) -> int:
    """The diagram without empty rows."""
    return shape >> (~shape & (shape + 1)).bit_length() - 1


def _dimension(shape: int, degree: int) -> int:
    """The hook length formula."""
    hooks = 1
    columns: list[int] = []
    for place in range(shape.bit_length()):
        if shape >> place & 1:
            hooks *= prod([place - column for column in columns])
        else:
            columns.append(place)
    return factorial(degree) // hooks


class Characters:
    """The character values worked out so far. It gives up with TooLarge after `effort` steps."""

    def __init__(self, effort: float) -> None:
        self.effort = effort
        self.shapes = cache(self._shapes)
        self.value = cache(self._value)
        self.tuples = cache(self._tuples)
        self.spectrum = cache(self._spectrum)

    def spend(self, steps: int) -> None:
        self.effort -= steps
        if self.effort < 0:
            raise TooLarge("the type is too large to count: its character sums have too many terms")

    def _shapes(self, partition: Partition) -> set[int]:
        """The diagrams made of rim hooks of these lengths. Every other character is zero on the class."""
        if not partition:
            return {0}
        length = partition[0]
        found = set()
        for smaller in self.shapes(partition[1:]):
            shape = (smaller + 1 << length) - 1
            movable = shape & ~(shape >> length)
            self.spend(movable.bit_count())
            found.update([_trimmed(shape ^ bead ^ bead << length) for bead in _beads(movable)])
        return found

    def _value(self, shape: int, partition: Partition) -> int:
        """The Murnaghan-Nakayama rule."""
        if not partition or partition[0] == 1:
            self.spend(1 + len(partition) // 4 + len(partition) ** 2 // 2000)
            return _dimension(shape, len(partition))
        length, rest = partition[0], partition[1:]
        movable = ~shape & shape >> length
        self.spend(1 + movable.bit_count())
        total = 0
        for hole in _beads(movable):
            bead = hole << length
            term = self.value(_trimmed(shape ^ bead ^ hole), rest)
            total += -term if (shape & bead - hole).bit_count() % 2 else term
        return total

    def _spectrum(self, classes: tuple[Partition, ...]) -> Counter[tuple[int, ...]]:
        """The scalars by which these class sums act on a representation, and its dimension squared."""
        sparsest, identity = min(classes, key=len), (1,) * sum(classes[0])
        sized = [(partition, class_size(partition)) for partition in classes]
        self.spend(len(self.shapes(sparsest)) * len(classes) // 2)
        found: Counter[tuple[int, ...]] = Counter()
        for shape in self.shapes(sparsest):
            dimension, scalars = self.value(shape, identity), []
            for partition, size in sized:
                if not (value := self.value(shape, partition)):
                    break
                scalars.append(size * value // dimension)
            else:
                found[tuple(scalars)] += dimension**2
        return found

    def _tuples(self, classes: tuple[Partition, ...]) -> int:
        """The number of tuples from these classes whose product is one, transitive or not."""
        if not (repeats := Counter(partition for partition in classes if partition[0] > 1)):
            return 1
        spectrum = self.spectrum(tuple(repeats))
        self.spend(len(spectrum) * (1 + len(classes) // 16))
        total = sum(
            weight * prod(map(pow, scalars, repeats.values())) for scalars, weight in spectrum.items()
        )
        return total // factorial(sum(classes[0]))

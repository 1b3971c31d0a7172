"""Lists of the types that satisfy Riemann-Hurwitz."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain
from math import comb, inf

from hurwitz.counting.census import Census
from hurwitz.counting.characters import branching_order
from hurwitz.errors import InputError, TooLarge
from hurwitz.permutations import Partition
from hurwitz.ramification import Ramification

MAX_DEGREE = 40
MAX_POINTS = 500

MAX_TESTED = 1_000_000
"""The most types that `exceptional_types` counts one by one."""

MAX_TRIPLE_DEGREE = 20
"""Triples are sieved all at once. Time and memory grow as the cube of the number of partitions."""


def types(degree: int, genus: int | None = None, points: int | None = None) -> Iterator[Ramification]:
    """Each type of a degree that satisfies Riemann-Hurwitz. Give a genus, a number of points, or both.

    The order of the points is ignored, and no partition is the identity's.

    Args:
        degree: The number of sheets.
        genus: That of the covers.
        points: The number of branch points.

    Returns:
        The types, lazily.

    Examples:
        >>> [str(ramification) for ramification in types(3, genus=1, points=4)]
        ['[[3]^2,[1,2]^2]']
    """
    least = _least_branching(degree, genus, points)
    choices = branching_order(degree)[:-1]

    def extend(chosen: tuple[Partition, ...], start: int, left: int, room: int) -> Iterator[Ramification]:
        """Add `room` partitions from `choices[start:]`, which must have `left` more branching."""
        if not room:
            if left == 0 or (genus is None and left % 2 == 0):
                yield Ramification(chosen)
            return
        for index in range(start, len(choices)):
            branching = degree - len(choices[index])
            if branching * room < left:
                break
            if genus is None or branching + room - 1 <= left:
                yield from extend((*chosen, choices[index]), index, left - branching, room - 1)

    sizes = [points] if points else range(2, least + 1)
    return chain.from_iterable(extend((), 0, least, size) for size in sizes)


def exceptional_types(
    degree: int, genus: int | None = None, points: int | None = None
) -> Iterator[Ramification]:
    """Those of `types` that no cover has. Each is proved so by an exact count.

    Args:
        degree: The number of sheets.
        genus: The genus that Riemann-Hurwitz gives.
        points: The number of branch points.

    Returns:
        The types, in the order of `types`.

    Raises:
        TooLarge: There are too many types to test.

    Examples:
        >>> [str(ramification) for ramification in exceptional_types(4, points=3)]
        ['[[1,3],[2^2]^2]']
    """
    candidates = types(degree, genus, points)
    if points == 3 and degree <= MAX_TRIPLE_DEGREE:
        from hurwitz.counting.triples import TripleSieve

        doubtful = map(Ramification, TripleSieve().doubtful(degree))
        candidates = (triple for triple in doubtful if genus in (None, triple.genus))
    elif _has_too_many(degree, genus, points):
        raise TooLarge(_refusal(degree, genus, points))
    census = Census(effort=inf)
    return (candidate for candidate in candidates if not census.hurwitz_number(candidate))


def uniform_types(max_points: int, max_degree: int) -> list[Ramification]:
    """The types `[[1^(d-r),r]^k]` of genus 1, for which k (r - 1) = 2 d (Equation 6).

    Args:
        max_points: The greatest k.
        max_degree: The greatest d.

    Returns:
        The types, by k and then d.

    Examples:
        >>> [str(ramification) for ramification in uniform_types(4, 4)]
        ['[[3]^3]', '[[2]^4]', '[[1,3]^4]']
    """
    return [
        Ramification.uniform(k, d, 2 * d // k + 1)
        for k in range(3, min(max_points, 2 * max_degree) + 1)
        for d in range(2, max_degree + 1)
        if 2 * d % k == 0 and 2 * d // k < d
    ]


def _least_branching(degree: int, genus: int | None, points: int | None) -> int:
    """The total branching 2 (d - 1 + g) of the least genus that is asked for."""
    if genus is None and points is None:
        raise InputError("there is no end to the types of a degree: give a genus or a number of points")
    if degree < 1 or (genus or 0) < 0 or (points is not None and points < 1):
        raise InputError("the degree and the number of points must be positive, and the genus not negative")
    least = 2 * (degree - 1 + (genus or 0))
    if degree > MAX_DEGREE or (points or least) > MAX_POINTS:
        raise TooLarge(f"types are listed up to degree {MAX_DEGREE} and {MAX_POINTS} branch points")
    return least


def _has_too_many(degree: int, genus: int | None, points: int | None) -> bool:
    """Whether `types` would list more than MAX_TESTED. They are counted by how many have each branching."""
    least = _least_branching(degree, genus, points)
    choices = Counter(degree - len(partition) for partition in branching_order(degree)[:-1])

    def listed(branching: int, left: int, room: int) -> Iterator[int]:
        """The sizes of the families of types that take `room` more partitions of at most this branching."""
        if not room:
            yield int(left == 0 or (genus is None and left < 0 and left % 2 == 0))
        elif branching and branching * room >= left and (genus is None or room <= left):
            for taken in range(room + 1):
                ways = comb(choices[branching] + taken - 1, taken)
                yield from (
                    ways * size for size in listed(branching - 1, left - taken * branching, room - taken)
                )

    total = 0
    for size in [points] if points else range(2, least + 1):
        for family in listed(degree - 1, least, size):
            total += family
            if total > MAX_TESTED:
                return True
    return False


def _refusal(degree: int, genus: int | None, points: int | None) -> str:
    message = f"there are more than {MAX_TESTED:,} such types of degree {degree}, which is too many to test"
    if points == 3:
        return f"{message}; triples are tested up to degree {MAX_TRIPLE_DEGREE}"
    if points is None:
        return f"{message}; a number of points gives fewer"
    return message if genus is not None else f"{message}; a genus gives fewer"

"""Lists of the types that satisfy Riemann-Hurwitz."""

from collections.abc import Iterator
from itertools import islice

from hurwitz.counting.characters import partitions
from hurwitz.counting.counts import Census
from hurwitz.errors import InputError, TooLarge
from hurwitz.permutations import Partition
from hurwitz.ramification import Ramification

MAX_DEGREE = 40
MAX_POINTS = 500
MAX_TESTED = 1_000_000


def types(degree: int, genus: int | None = None, points: int | None = None) -> Iterator[Ramification]:
    """Each type of this degree with a given genus, number of branch points, or both.

    The order of the points is ignored, and no partition is the identity's.

    >>> [str(kind) for kind in types(3, genus=1, points=4)]
    ['[[3]^2,[1,2]^2]']
    """
    if genus is None and points is None:
        raise InputError("there is no end to the types of a degree: give a genus or a number of points")
    if degree < 1 or (genus or 0) < 0 or (points is not None and points < 1):
        raise InputError("the degree and the number of points must be positive, and the genus not negative")
    least = 2 * (degree - 1 + (genus or 0))
    if degree > MAX_DEGREE or (points or least) > MAX_POINTS:
        raise TooLarge(f"types are listed up to degree {MAX_DEGREE} and {MAX_POINTS} branch points")
    choices = sorted(partitions(degree), key=len)[:-1]

    def extend(chosen: tuple[Partition, ...], start: int, left: int, room: int) -> Iterator[Ramification]:
        if not room:
            if chosen and (left == 0 or (genus is None and left % 2 == 0)):
                yield Ramification(chosen)
            return
        for index in range(start, len(choices)):
            branching = degree - len(choices[index])
            if branching * room < left:
                break
            if genus is None or branching + room - 1 <= left:
                yield from extend((*chosen, choices[index]), index, left - branching, room - 1)

    return (kind for k in ([points] if points else range(2, least + 1)) for kind in extend((), 0, least, k))


def exceptional_types(
    degree: int, genus: int | None = None, points: int | None = None
) -> Iterator[Ramification]:
    """Those of `types` that no cover has.

    >>> [str(kind) for kind in exceptional_types(4, points=3)]
    ['[[1,3],[2^2]^2]']
    """
    if next(islice(types(degree, genus, points), MAX_TESTED, None), None):
        raise TooLarge(f"there are more than {MAX_TESTED:,} types to test; fix both the genus and the points")
    census = Census(effort=float("inf"))
    return (kind for kind in types(degree, genus, points) if not census.hurwitz_number(kind))


def uniform_types(max_points: int, max_degree: int) -> list[Ramification]:
    """The types [[1^(d-r),r]^k] of genus 1, for which k (r - 1) = 2 d (Equation 6), by k and then d."""
    return [
        Ramification.uniform(k, d, 2 * d // k + 1)
        for k in range(3, min(max_points, 2 * max_degree) + 1)
        for d in range(2, max_degree + 1)
        if 2 * d % k == 0 and 2 * d // k < d
    ]

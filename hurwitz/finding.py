"""One gluing of a type, or the certainty that there is none."""

import random

from hurwitz.coercion import TypeLike, to_type
from hurwitz.construction import single_cycles
from hurwitz.counting.counts import count_if_quick
from hurwitz.errors import NoCover, TooLarge
from hurwitz.gluing import Gluing
from hurwitz.ramification import Ramification

EFFORT = 1_000_000_000
"""Array entries that the search may visit before it gives up: about ten seconds."""

_WIDTHS = (16, 128, 1024, 4096, 16384, 65536)


def find(kind: TypeLike, seed: int = 0) -> Gluing:
    """One gluing of a type; another seed may give another, though not uniformly.

    Raises NoCover only where none exists, and TooLarge where the question was not settled.

    >>> find("[[1^490,10]^112]").degree
    500
    >>> find("[[2,2],[2,2],[3,1]]")
    Traceback (most recent call last):
    hurwitz.errors.NoCover: no cover of type [[2^2]^2,[1,3]] exists, though it satisfies Riemann-Hurwitz
    """
    kind = to_type(kind)
    kind.check()
    if all(len(partition) == 1 or partition[1] == 1 for partition in kind.partitions):
        return single_cycles(
            [partition[0] for partition in kind.partitions], kind.degree, random.Random(seed)
        )

    from hurwitz.enumeration.beam import beam_search

    widths = [width for width in _WIDTHS if width * kind.points * kind.degree**2 <= EFFORT]
    counted = None
    for width in widths:
        gluing, exhaustive = beam_search(kind, width, seed)
        if gluing:
            return gluing
        if not exhaustive and width == widths[:3][-1]:
            counted = count_if_quick(kind)
        if exhaustive or (counted and not counted.classes):
            raise exceptional(kind)
    if counted:
        raise TooLarge(f"{kind} has {counted.classes} classes of covers, but is too large to find one in")
    raise TooLarge(f"{kind} is too large to decide: no cover was found, and one may yet exist")


def exceptional(kind: Ramification) -> NoCover:
    return NoCover(f"no cover of type {kind} exists, though it satisfies Riemann-Hurwitz")

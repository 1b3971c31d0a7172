"""One gluing of a type, or the certainty that there is none."""

import random
from typing import TYPE_CHECKING

from hurwitz.coercion import TypeLike, to_type_and_group
from hurwitz.construction import single_cycles
from hurwitz.counting.counts import classes_text, count_if_quick
from hurwitz.errors import NoCover, TooLarge
from hurwitz.gluing import Gluing
from hurwitz.ramification import Ramification

if TYPE_CHECKING:
    from hurwitz.groups.naming.reading import GroupLike

MAX_POINTS = 200_000
"""For single cycles, each of which takes about ten microseconds to write down."""

EFFORT = 1_000_000_000
"""Array entries that the search may visit before it gives up: about ten seconds."""

_QUICK_WIDTHS = (16, 128, 1024)
"""These beams take less time than the other methods."""

_SLOW_WIDTHS = (4096, 16384, 65536)


def find(type: TypeLike, seed: int = 0, *, group: "GroupLike | None" = None) -> Gluing:
    """One gluing of a type.

    Args:
        type: A type, its text, or lists of cycle lengths.
        seed: Another may give another gluing, though not uniformly.
        group: The monodromy group that the cover must have, such as `"8T37"` or `"PSL(2,7)"`.

    Returns:
        A valid gluing.

    Raises:
        NoCover: None exists.
        TooLarge: The question was not settled.

    Examples:
        >>> find("[[1^490,10]^112]").degree
        500
        >>> find("[[2,2],[2,2],[3,1]]")
        Traceback (most recent call last):
        hurwitz.errors.NoCover: no cover of type [[2^2]^2,[1,3]] exists, though it satisfies Riemann-Hurwitz
    """
    ramification, group = to_type_and_group(type, group)
    ramification.check()
    if ramification.points > MAX_POINTS:
        raise TooLarge(f"a gluing is found for at most {MAX_POINTS:,} branch points")
    if group is not None:
        from hurwitz.groups.selection import find_with_group

        return find_with_group(ramification, group, seed)
    if all(len(partition) == 1 or partition[1] == 1 for partition in ramification.partitions):
        lengths = [partition[0] for partition in ramification.partitions]
        return single_cycles(lengths, ramification.degree, random.Random(seed))
    return _by_search(ramification, seed)


def _by_search(ramification: Ramification, seed: int) -> Gluing:
    """Try narrow beams, then chance, then the characters' verdict, then wide beams."""
    from hurwitz.enumeration.chance import lucky_gluing

    gluing = _by_beams(ramification, _QUICK_WIDTHS, seed) or lucky_gluing(ramification, seed)
    if gluing:
        return gluing
    counted = count_if_quick(ramification)
    if counted and not counted.classes:
        raise exceptional(ramification)
    if gluing := _by_beams(ramification, _SLOW_WIDTHS, seed):
        return gluing
    if counted:
        raise TooLarge(
            f"{ramification} has {classes_text(counted)} of covers, but is too large to find one in"
        )
    raise TooLarge(f"{ramification} is too large to decide: no cover was found, and one may yet exist")


def _by_beams(ramification: Ramification, widths: tuple[int, ...], seed: int) -> Gluing | None:
    from hurwitz.enumeration.beam import beam_search
    from hurwitz.enumeration.plan import is_searchable

    for width in widths:
        if not is_searchable(ramification) or width * ramification.points * ramification.degree**2 > EFFORT:
            break
        gluing, exhaustive = beam_search(ramification, width, seed)
        if gluing:
            return gluing
        if exhaustive:
            raise exceptional(ramification)
    return None


def exceptional(ramification: Ramification) -> NoCover:
    """The error for a type that has been proved to have no cover."""
    return NoCover(f"no cover of type {ramification} exists, though it satisfies Riemann-Hurwitz")

"""Exact counts of covers: from characters, or by enumerating where that is the shorter way."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from math import lgamma, log, log10
from typing import TYPE_CHECKING

from hurwitz.coercion import TypeLike, to_type_and_group
from hurwitz.counting.census import Census
from hurwitz.counting.characters import class_size
from hurwitz.effort import Effort
from hurwitz.errors import TooLarge
from hurwitz.ramification import Ramification

if TYPE_CHECKING:
    from collections.abc import Iterable

    from hurwitz.enumeration.automaton import Block
    from hurwitz.groups.naming.reading import GroupLike

EFFORT = 20_000_000
"""Steps of character arithmetic before a count is refused: about ten seconds."""

_QUICK_SHARE = 1 / 20
"""Of the effort, what is tried first."""

_SEARCH_STEPS = 30
"""How many steps of the search take as long as one of character arithmetic."""

_FEW_CLASSES = 10_000_000
"""A type is counted by enumerating only if it is expected to have fewer classes than this."""

_MOST_SORTED = 10_000_000
"""Classes whose groups are tested one by one: about a minute."""

_MOST_DIGITS = 30
"""Of a count in a message."""


@dataclass(frozen=True)
class Count:
    """The two counts of a type's covers.

    Attributes:
        classes: Gluings up to simultaneous conjugation: the covers, up to isomorphism.
        hurwitz_number: The sum of 1 / automorphisms over the classes, which is the number of gluings over d!.

    Examples:
        >>> count("[[3]^3]")
        Count(classes=1, hurwitz_number=Fraction(1, 3))
    """

    classes: int
    hurwitz_number: Fraction


def count(type: TypeLike, *, group: "GroupLike | None" = None, effort: float = EFFORT) -> Count:
    """Count the covers of a type, exactly.

    Characters count most types at once. One of high degree with few covers is enumerated instead.

    Args:
        type: A type, its text, or lists of cycle lengths.
        group: Only the covers with this monodromy group, such as `"8T37"`. These are enumerated.
        effort: The steps that either method may take. The default is about ten seconds.

    Returns:
        The number of classes, and the Hurwitz number.

    Raises:
        TooLarge: Neither method finished.

    Examples:
        >>> count("[[1^4,6]^4]")
        Count(classes=4425, hurwitz_number=Fraction(8841, 2))
    """
    ramification, group = to_type_and_group(type, group)
    if group is not None:
        from hurwitz.enumeration.classes import blocks, count_within, is_common_group

        if is_common_group(ramification, group):
            count_within(ramification, _MOST_SORTED, "told apart by their group")
        return _tallied(blocks(ramification, group=group))
    return _count(ramification, effort)


def count_if_quick(ramification: Ramification) -> Count | None:
    """The count from characters, if they give it within about half a second."""
    return _if_within(ramification, EFFORT * _QUICK_SHARE)


def classes_text(counted: Count) -> str:
    """The number of classes, for a message."""
    if counted.classes < 10**_MOST_DIGITS:
        return f"{counted.classes} classes"
    return f"about 10^{log10(counted.classes):.0f} classes"


@lru_cache(maxsize=64)
def _count(ramification: Ramification, effort: float) -> Count:
    if counted := _if_within(ramification, effort * _QUICK_SHARE):
        return counted
    if not _may_have_few_classes(ramification):
        return _by_characters(ramification, effort)
    with suppress(TooLarge):
        return _by_search(ramification, 2 * effort * _QUICK_SHARE)
    with suppress(TooLarge):
        return _by_characters(ramification, effort)
    return _by_search(ramification, effort)


@lru_cache(maxsize=64)
def _if_within(ramification: Ramification, effort: float) -> Count | None:
    try:
        return _by_characters(ramification, effort)
    except TooLarge:
        return None


def _by_characters(ramification: Ramification, effort: float) -> Count:
    census = Census(effort)
    return Count(census.classes(ramification), census.hurwitz_number(ramification))


def _may_have_few_classes(ramification: Ramification) -> bool:
    """Were products random, the Hurwitz number would be 2 / d!^2 times the product of the classes' sizes."""
    from hurwitz.enumeration.plan import is_searchable

    if not is_searchable(ramification):
        return False
    sizes = sum(log(class_size(parts)) * times for parts, times in Counter(ramification.partitions).items())
    return log(2) + sizes - 2 * lgamma(ramification.degree + 1) < log(_FEW_CLASSES)


def _by_search(ramification: Ramification, effort: float) -> Count:
    from hurwitz.enumeration.classes import Enumeration

    steps = Effort(effort * _SEARCH_STEPS, "the type is too large to count, by characters or by enumerating")
    return _tallied(Enumeration(ramification, None, steps).checked())


def _tallied(blocks: "Iterable[Block]") -> Count:
    from hurwitz.enumeration.classes import count_of, tally_of

    return count_of(sum(map(tally_of, blocks), Counter[int]()))

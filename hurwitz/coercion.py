"""Types and gluings from whatever the caller has: the objects, their text, or lists.

Both are written as bracketed numbers, so `(1,2),(1,2),(1,2),(1,2)` could be four transpositions of two sheets
or four partitions of three. Cycles start from their least sheet and name every sheet, while partitions are
sorted. What that does not settle is refused.
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from hurwitz.errors import InputError, NoCover, TooLarge
from hurwitz.gluing import Gluing
from hurwitz.notation import parse_label, parse_tuples
from hurwitz.notation.text import excerpt
from hurwitz.ramification import Ramification

GluingLike = Gluing | str | Iterable[Iterable[int]]
"""A gluing, its text, or k lists of images."""

TypeLike = Ramification | GluingLike
"""A type, its text, or k lists of cycle lengths. A gluing stands for its type."""


_MAX_PASSPORT = 10_000
"""The most covers that a label may stand for."""


def to_gluing(gluing: GluingLike, degree: int | None = None) -> Gluing:
    """A tuple of permutations, valid or not.

    Args:
        gluing: A `Gluing`, its text, (k, d) images that start at 0 or at 1, or the LMFDB label of a
            passport that has just one cover.
        degree: The number of sheets, if a text does not name the last.

    Returns:
        The tuple.

    Examples:
        >>> to_gluing("(1,2),(1,2)") == to_gluing([[1, 0], [1, 0]]) == to_gluing([[2, 1], [2, 1]])
        True
    """
    if isinstance(gluing, Gluing):
        return gluing
    if isinstance(gluing, Ramification):
        raise _not_a_gluing(gluing)
    if isinstance(gluing, str):
        first, *others = to_gluings(gluing, degree)
        if others:
            raise InputError(f"{excerpt(gluing)} stands for {1 + len(others)} tuples, where one is needed")
        return first
    rows = _rows(gluing)
    first_sheet = 0 if any(0 in row for row in rows) else 1
    return Gluing([image - first_sheet for image in row] for row in rows)


def to_gluings(text: str, degree: int | None = None) -> list[Gluing]:
    """Every tuple in a text, such as a file that `save` wrote in any text format.

    Args:
        text: One tuple, a list of tuples, a tuple on each line, or an LMFDB label, which stands for
            every cover of its passport.
        degree: The number of sheets, if the text does not name the last.

    Returns:
        One or more tuples, valid or not.

    Examples:
        >>> len(to_gluings("gluings := [[(1,2),(1,2)], [(1,2,3),(1,3,2)]];"))
        2
    """
    if group_of(text):
        return _covers_of_passport(text)
    try:
        return list(map(Gluing, parse_tuples(text, degree)))
    except InputError:
        ramification = _as_type(text, degree)
        if isinstance(ramification, Ramification) and ramification.genus is not None and "(" not in text:
            raise _not_a_gluing(ramification) from None
        raise


def _covers_of_passport(label: str) -> list[Gluing]:
    from hurwitz.enumeration.classes import gluings

    found = list(gluings(label, _MAX_PASSPORT + 1))
    if not found:
        raise NoCover(f"the passport {excerpt(label)} has no cover")
    if len(found) > _MAX_PASSPORT:
        raise TooLarge(f"the passport {excerpt(label)} has more than {_MAX_PASSPORT:,} covers")
    return found


def _not_a_gluing(ramification: Ramification) -> InputError:
    return InputError(f"{ramification} is a type, and a tuple of permutations is needed; `find` gives one")


def to_valid_gluing(gluing: GluingLike, degree: int | None = None) -> Gluing:
    """A tuple that describes a connected cover. A pair, which is how a dessin is given, gains its third.

    Args:
        gluing: As for `to_gluing`.
        degree: The number of sheets, if a text does not name the last.

    Returns:
        A transitive tuple whose product is one.

    Raises:
        InputError: The tuple fails Theorem 1. The message names the condition.

    Examples:
        >>> print(to_valid_gluing("(1,2,3),(1,2)"))
        (1,2,3),(1,2),(2,3)
    """
    gluing = to_gluing(gluing, degree)
    if gluing.points == 2:
        gluing = gluing.completed()
    if not gluing.is_product_one:
        message = "the gluing fails Theorem 1: the product of its permutations is not the identity"
        if gluing.from_right_to_left().is_product_one:
            message += (
                "; it is in the other order, which --right-to-left or Gluing.from_right_to_left converts"
            )
        raise InputError(message)
    if not gluing.is_transitive:
        raise InputError("the gluing fails Theorem 1: it is not transitive, so the cover would fall apart")
    return gluing


def to_type(type: TypeLike, degree: int | None = None, genus: int | None = None) -> Ramification:
    """A ramification type.

    Args:
        type: A type, its text, lists of cycle lengths, an LMFDB label, or a gluing that has the type.
        degree: The number of sheets. If it is given, fixed points may be left out.
        genus: If it is given, simple branch points are appended to reach it.

    Returns:
        The type.

    Raises:
        InputError: The value cannot be read, or could be either a type or a tuple.

    Examples:
        >>> print(to_type("[4 2 1, 3^2 1, 3^2 1]"), to_type("(1,2,3),(1,2,3),(1,2,3)"))
        [[1,2,4],[1,3^2]^2] [[3]^3]
    """
    if isinstance(type, Ramification):
        ramification = type
    elif isinstance(type, Gluing):
        ramification = type.type
    else:
        ramification = _readings(type, degree).only_type()
    return ramification if genus is None else ramification.with_genus(genus)


def to_gluing_or_type(value: TypeLike, degree: int | None = None) -> Gluing | Ramification:
    """Whichever of the two a value is, for the options that take either.

    Args:
        value: Anything that `to_gluing` or `to_type` takes.
        degree: The number of sheets.

    Returns:
        A tuple, which may not be valid, or a type.

    Examples:
        >>> to_gluing_or_type("(1,2),(1,2),(1,2),(1,2)"), to_gluing_or_type([[2]] * 4)
        (Gluing.parse('(1,2),(1,2),(1,2),(1,2)'), Ramification.parse('[[2]^4]'))
    """
    if isinstance(value, Gluing | Ramification):
        return value
    return _readings(value, degree).likelier()


def group_of(value: object) -> str | None:
    """The monodromy group that an LMFDB label names beside its type.

    Args:
        value: Anything that `to_type` takes.

    Returns:
        The group's nTk label, or None if the value is not an LMFDB label.

    Examples:
        >>> group_of("4T5-4_4_3.1-a"), group_of("[[4]^2,[1,3]]")
        ('4T5', None)
    """
    label = parse_label(value) if isinstance(value, str) else None
    return label.group if label else None


def to_type_and_group[Group](
    type: TypeLike, group: Group | None, degree: int | None = None, genus: int | None = None
) -> tuple[Ramification, Group | str | None]:
    """A type, and the group that is asked for, either by itself or in the type's label."""
    labelled = group_of(type)
    if labelled and group not in (None, labelled):
        raise InputError(f"the label names the group {labelled} already; give its type alone, or no group")
    return to_type(type, degree, genus), labelled or group


class _Readings(NamedTuple):
    """One text, read in both ways. A reading that failed is its error."""

    text: str
    type: Ramification | InputError
    gluing: Gluing | InputError

    def likelier(self) -> Gluing | Ramification:
        if isinstance(self.gluing, InputError):
            if isinstance(self.type, Ramification):
                return self.type
            raise self.gluing if _has_tuple_marks(self.text) else self.type
        if isinstance(self.type, InputError) or _looks_like_tuple(self.text, self.gluing):
            return self.gluing
        return self.gluing if self.gluing.is_valid and self.type.genus is None else self.type

    def only_type(self) -> Ramification:
        if isinstance(self.type, InputError):
            if isinstance(self.gluing, Gluing) and self.gluing.is_valid:
                return self.gluing.type
            if isinstance(self.gluing, Gluing) and _looks_like_tuple(self.text, self.gluing):
                raise InputError(f"{excerpt(self.text)} is a tuple of permutations, and a type is needed")
            raise self.type
        likelier = self.likelier()
        if isinstance(likelier, Ramification):
            return likelier
        if likelier.is_valid and self.type.genus is None and _looks_like_tuple(self.text, likelier):
            return likelier.type
        raise InputError(
            f"{excerpt(self.text)} may be a tuple of permutations, of type {likelier.type}, "
            f"or the type {self.type}: write the one that you mean in that form"
        )


def _readings(value: str | Iterable[Iterable[int]], degree: int | None) -> _Readings:
    text = value if isinstance(value, str) else str(_rows(value))
    ramification = _as_type(text, degree)
    if isinstance(ramification, TooLarge):
        raise ramification
    gluing: Gluing | InputError = InputError("the value is not a tuple")
    if isinstance(ramification, InputError) or _may_be_tuple(text, ramification):
        try:
            gluing = Gluing.parse(text, degree)
        except InputError as error:
            gluing = error
    return _Readings(text, ramification, gluing)


def _as_type(text: str, degree: int | None) -> Ramification | InputError:
    try:
        return Ramification.parse(text, degree)
    except InputError as error:
        return error


def _may_be_tuple(text: str, ramification: Ramification) -> bool:
    """Whether a text that reads as a type has round brackets, or else lists that are not sorted."""
    if "^" in text or ramification.points < 2:
        return False
    return "(" in text or any(row not in (sorted(row), sorted(row)[::-1]) for row in _written_rows(text))


def _looks_like_tuple(text: str, gluing: Gluing) -> bool:
    """Whether every sheet is named, and some bracket is not in the descending order of a partition."""
    rows = _written_rows(text)
    named = {number for row in rows for number in row}
    unsorted = any(row != sorted(row, reverse=True) for row in rows)
    run_together = max(named, default=0) > gluing.degree  # As in (123),(123),(123).
    return run_together or (len(named) == gluing.degree and unsorted)


def _has_tuple_marks(text: str) -> bool:
    """Which error to give where neither reading works: only a tuple has several cycles or a sheet 0."""
    return "^" not in text and bool(re.search(r"\).*\(|\b0\b", text, re.DOTALL))


def _written_rows(text: str) -> list[list[int]]:
    brackets = re.findall(r"[\[({]([^\[\](){}]*)[\])}]", text)
    return [[int(word) for word in re.findall(r"\d+", inside)] for inside in brackets]


def _rows(value: Iterable[Iterable[int]]) -> list[list[int]]:
    with suppress(TypeError, AttributeError):
        return [[number.__index__() for number in row] for row in value]
    raise InputError("a type or a gluing is its text, or a list of lists of whole numbers")

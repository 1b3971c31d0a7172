"""Finding the character between a table's cells."""

import re
from collections.abc import Sequence
from itertools import takewhile

from hurwitz.delimited.cells import SPACES, WHOLE_LINE, split
from hurwitz.delimited.lines import Lines
from hurwitz.delimited.numerals import is_missing, is_number
from hurwitz.errors import InputError

SAMPLE = 200
"""Rows that are examined to choose the separator and to tell columns of numbers from those of words."""

MOST_TITLES = 50
"""Lines that may lie above a table."""

_ONE_OR_TWO = re.compile(r"[-+]?\d+(,\d+([eE][-+]?\d+)?)?|[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
"""A row that may be one number with a comma in it."""

_SPACED_THOUSANDS = re.compile(r"[-+]?\d{1,3}( \d{3})*([.,]\d+)?")
"""A row that may be one number with spaces in it, which a group such as 005 betrays."""


def sample(texts: Sequence[str]) -> Sequence[str]:
    """Rows from the lower half, where there are no titles."""
    lower = texts[min(len(texts) // 2, MOST_TITLES) :]
    return lower[:: max(1, len(lower) // SAMPLE)]


def find_separator(lines: Lines, least: int) -> str:
    """The separator that most rows have, in a table of at least `least` columns.

    Semicolons, bars and tabs come first, as commas and spaces also occur inside cells.
    """
    rows = [re.sub(r'"[^"]*"', "0", text) for text in sample(lines.texts)]

    def usual(mark: str) -> bool:
        return 2 * sum(mark in row for row in rows) > len(rows)

    for mark in ";|":
        if usual(mark):
            return mark
    spaced = [row.split() for row in rows]
    several = 2 * sum(len(words) > 1 for words in spaced) > len(rows)
    only_numbers = all(is_number(word) or is_missing(word) for words in spaced for word in words)
    comma_then_space = any(re.search(r",\s", row) for row in rows)
    if usual("\t") and not any(",\t" in row for row in rows):
        mixed = only_numbers and any(re.search(r"\S +\S", row) for row in rows)
        return SPACES if mixed else "\t"
    if several and only_numbers and not comma_then_space:
        grouped = all(map(_SPACED_THOUSANDS.fullmatch, rows)) and any(re.search(r" 0", row) for row in rows)
        return WHOLE_LINE if grouped and least < 2 else SPACES
    if least < 2 and all(_ONE_OR_TWO.fullmatch(row.strip()) or is_missing(row.strip()) for row in rows):
        return _comma_or_none(lines)
    if usual(","):
        return ","
    return SPACES if several or least > 1 else WHOLE_LINE


def _comma_or_none(lines: Lines) -> str:
    """Rows such as 1,5 are one column with decimal commas, or two columns of whole numbers."""
    if not any("," in text for text in lines.texts):
        return WHOLE_LINE
    above = list(takewhile(_is_no_value, lines.texts[:MOST_TITLES]))
    rows = [text.strip() for text in lines.texts[len(above) :]]
    if not all("," in re.sub(r'"[^"]*"', "", row) or is_missing(row) for row in rows):
        return WHOLE_LINE
    heading = next(iter(split(above[-1:] or [lines.comment], ",")))
    if len(heading) > 1 and heading[1]:
        return ","
    if any(re.search(r",0\d|^-0,|[eE.]", row) for row in rows):
        return WHOLE_LINE
    # A lone word may be a title, and then first cells that all differ are the rows' numbers.
    counted = len(rows) > 3 and len({row.partition(",")[0] for row in rows}) == len(rows)
    if above and not counted:
        return WHOLE_LINE
    raise InputError(
        f"line {lines.numbers[len(above)]}: {rows[0]!r} may be one number or two; "
        "use a decimal point, or add a line that names the columns"
    )


def _is_no_value(text: str) -> bool:
    cell = text.strip('" \t')
    return cell.startswith(",") or not (_ONE_OR_TWO.fullmatch(cell) or is_number(cell) or is_missing(cell))

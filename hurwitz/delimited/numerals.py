"""Numbers as people write them: with either decimal mark, in groups of thousands, or missing."""

import re
from collections.abc import Iterable

MISSING = frozenset({"", "nan", "-nan", "+nan", "na", "n/a", "#n/a", "<na>", "null", "none"})
"""How NumPy, R, pandas and spreadsheets write a value that is not known, in lower case."""

_TRUTHS = {"false": "0", "true": "1"}
_NUMERAL = re.compile(
    r"""[-+]? (?: (?: \d+ [.,]? \d* | [.,] \d+ ) (?: [ed] [-+]? \d+ )?
                | [1-9] \d{0,2} (?P<group> [.,'\u2019] ) \d{3} (?: (?P=group) \d{3} )*
                  (?: (?!(?P=group)) [.,] \d* )?
                | inf (?:inity)? )
        | true | false""",
    re.IGNORECASE | re.VERBOSE,
)
_EITHER = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
"""1,851 and 1.851: the mark may be decimal, or may group thousands."""


def is_number(cell: str) -> bool:
    """Whether a cell is a number under some convention."""
    return _NUMERAL.fullmatch(cell) is not None


def is_missing(cell: str) -> bool:
    """Whether a cell says that its value is not known."""
    return cell.lower() in MISSING


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """The marks that some of these cells prove to be decimal.

    >>> decimal_marks(["1,851", "149"]), decimal_marks(["1,851", "0,5"]), decimal_marks(["1,851,000"])
    (set(), {','}, {'.'})
    """
    return {mark for cell in cells if ("," in cell or "." in cell) and (mark := _own_mark(cell))}


def to_float(cell: str, marks: set[str]) -> float:
    """The value of a cell in a table whose `decimal_marks` are `marks`; NaN if it is missing.

    Raises:
        ValueError: With what is wrong, to follow the cell in a message.

    >>> to_float("1,851", {"."}), to_float("1,851", {","}), to_float("1.234,5", set())
    (1851.0, 1.851, 1234.5)
    """
    if is_missing(cell):
        return float("nan")
    if not is_number(cell):
        raise ValueError("is not a number")
    decimal = _own_mark(cell) or "."
    if _EITHER.fullmatch(cell):
        written = cell[-4]
        if written in marks or (written == "." and not marks):
            decimal = written
        elif written == "," and marks:
            decimal = "."
        else:
            raise ValueError(doubt(cell))
    digits = re.sub(r"[.,'\u2019]", lambda mark: "." if mark[0] == decimal else "", cell.lower())
    return float(_TRUTHS.get(digits, digits.replace("d", "e")))  # Fortran writes 1.0D+00.


def doubt(cell: str) -> str:
    """What to say after a cell such as 1,851, whose mark may be decimal or may group thousands."""
    return (
        f"may be {cell.replace(cell[-4], '')} or {cell.replace(',', '.')}; "
        "save the numbers with decimal points and without thousands separators"
    )


def _own_mark(cell: str) -> str | None:
    """The decimal mark, if the cell alone shows which it is."""
    numeral = _NUMERAL.fullmatch(cell)
    if numeral is None or _EITHER.fullmatch(cell):
        return None
    if numeral["group"] in (",", "."):
        return "." if numeral["group"] == "," else ","
    return next((mark for mark in ",." if mark in cell), None)

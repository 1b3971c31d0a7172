"""Columns of numbers, from text as programs and spreadsheets save it."""

import csv
import re
import unicodedata
from itertools import zip_longest

import numpy as np

from geometry.arrays import Floats
from hurwitz.errors import InputError

_NUMBER = re.compile(r"(?<![^\s,;|\"])[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|nan|inf)(?![^\s,;|\"])", re.I)


def parse_columns(text: str) -> Floats:
    """(rows, columns) numbers, without titles, comments, blank rows, columns of words and a row counter.

    >>> parse_columns("height;width\\n1,5;2\\n\\n3;4,25").tolist()
    [[1.5, 2.0], [3.0, 4.25]]
    """
    text = unicodedata.normalize("NFKC", text).replace("\u2212", "-").lstrip("\ufeff")
    lines = [re.sub(r"(^|\s)#.*", "", line) if "#" in line else line for line in text.splitlines()]
    filled = [index for index, line in enumerate(lines) if line.strip(' \t,;|"\x1a')]
    rows = [lines[index].strip(" ") for index in filled]
    first = _first_row(rows)
    names, rows = rows[first - 1] if first else "", rows[first:]
    separator = _separator(names, rows)
    table = map(str.split, rows) if separator == " " else csv.reader(rows, delimiter=separator)
    cells = np.array([list(map(_number, column)) for column in zip_longest(*table, fillvalue="")]).T
    known = cells != np.array(None)
    numeric = known.any(axis=0)
    if not numeric.any() or not known[:, numeric].all():
        row = (~known[:, numeric]).any(axis=1).argmax()
        wanted = f"{numeric.sum()} numbers" if numeric.sum() > 1 else "a number"
        raise InputError(f"line {filled[first + row] + 1} should hold {wanted}: {rows[row][:60]!r}")
    values = cells[:, numeric].astype(float)
    counts = values[0, 0] in (0, 1) and len(values) > 3 and (np.diff(values[:, 0]) == 1).all()
    return values[:, 1:] if names and counts and values.shape[1] > 1 else values


def _number(cell: str) -> float | None:
    try:
        return float(cell.strip(' "').replace(",", "."))
    except ValueError:
        return None


def _first_row(rows: list[str]) -> int:
    """Where the numbers start: at the first row that has some, and has words only if a typical row does."""

    def wordy(row: str) -> bool:
        return bool(re.search(r"\w", _NUMBER.sub("", row)))

    typical = bool(rows) and wordy(rows[len(rows) // 2]) and wordy(rows[-1])
    for index, row in enumerate(rows):
        # Pandas names unnamed columns ",0,1,...".
        if _NUMBER.search(row) and wordy(row) <= typical and not re.fullmatch(r",0(,1(,\d+)*)?", row):
            return index
    raise InputError("no rows of numbers; labels must be numbers, not names")


def _separator(names: str, rows: list[str]) -> str:
    """The character between columns. Where it is not the comma, a comma is a decimal mark."""
    body = "\n".join(row.strip() for row in rows)
    if found := re.search(r"[;|]", body):
        return found[0]
    if "," not in body or re.search(r"[\d\"][ \t]+[-+\d\"]", body):
        return " "
    if re.fullmatch(r"(?:[-+]?\d+(?:,\d+(?:[eE][-+]?\d+)?)?(?:\n|$))++", body) and len(rows) > 1:
        # One column with decimal commas, or two columns of whole numbers.
        if names.strip(",").count(",") == 1 or names.startswith(","):
            return ","
        if names or body.count(",") < len(rows):
            return " "
        raise InputError(
            f"{rows[0]!r} may be one number or two; use a decimal point, or add a line that names the columns"
        )
    return ","

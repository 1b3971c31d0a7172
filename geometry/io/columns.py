"""Columns of numbers, from text as programs and spreadsheets save it."""

import csv
import re

import numpy as np

from geometry.arrays import Floats
from hurwitz.errors import InputError

_NUMERIC_LINE = re.compile(r"""[\s"',;|]*[-+]?(\.?\d|(nan|inf)\b)(?!.*[a-z]{4})""", re.IGNORECASE)


def parse_columns(text: str) -> Floats:
    """(rows, columns) numbers. Titles, column names, comments, blank rows and a row counter are skipped.

    >>> parse_columns("height;width\\n1,5;2\\n\\n3;4,25").tolist()
    [[1.5, 2.0], [3.0, 4.25]]
    """
    text = re.sub(r"[\u00a0\u202f]", " ", text.replace("\u2212", "-").lstrip("\ufeff"))
    lines = [line.partition("#")[0].strip(" ") for line in text.splitlines()]
    filled = [index for index, line in enumerate(lines) if line.strip(' \t,;|"\x1a')]
    first = next((rank for rank, index in enumerate(filled) if _NUMERIC_LINE.match(lines[index])), None)
    if first is None:
        raise InputError("no rows of numbers; labels must be numbers, not names")
    names, numbers = lines[filled[first - 1]] if first else "", filled[first:]
    rows = [lines[index] for index in numbers]
    separator = _separator(names, rows)
    table = [row.split() for row in rows] if separator == " " else list(csv.reader(rows, delimiter=separator))
    width = max(index for row in table for index, cell in enumerate(row, 1) if cell.strip())
    start = min(index for row in table for index, cell in enumerate(row) if cell.strip())
    values = np.empty((len(table), width - start))
    for index, row in enumerate(table):
        try:
            cells = [float(cell.strip(" \"'").replace(",", ".")) for cell in row[start:width]]
            values[index] = np.reshape(cells, width - start) if len(cells) != width - start else cells
        except ValueError:
            wanted = "a number" if width - start == 1 else f"{width - start} numbers"
            raise InputError(
                f"line {numbers[index] + 1} should hold {wanted}: {rows[index][:60]!r}"
            ) from None
    counts = values[0, 0] in (0, 1) and len(values) > 3 and (np.diff(values[:, 0]) == 1).all()
    return values[:, 1:] if names and counts and values.shape[1] > 1 else values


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

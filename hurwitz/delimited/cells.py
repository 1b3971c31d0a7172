"""A table's cells, as text and as numbers."""

import csv
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, zip_longest
from typing import TYPE_CHECKING

from hurwitz.delimited import numerals
from hurwitz.delimited.lines import Lines
from hurwitz.errors import InputError

if TYPE_CHECKING:
    import numpy as np

SPACES = " "
"""The separator that stands for any run of spaces and tabs."""

WHOLE_LINE = "\n"
"""The separator of a table with one column."""

LARGEST_EXACT = 2**53
"""Past this, a float64 no longer holds every whole number."""


@dataclass(frozen=True, repr=False)
class Table:
    """The rows below the titles and the heading. Every column is kept, and they count from 0.

    Attributes:
        lines: The rows as text, with their line numbers.
        separator: The character between cells.
        names: The heading of each column; empty if the table has none.
        places: Each column's place in a row. Columns that are wholly empty and unnamed have none.
        titles: The lines above the heading, which were passed over.
        above: The line just above the rows, if it has a digit and so may be a damaged row.

    Examples:
        >>> from hurwitz.delimited import parse_table
        >>> table = parse_table("Parts of a chair\\n\\nPart name;Depth\\nleg;0,5\\nseat;NA\\n")
        >>> table.names, table.rows
        (('Part name', 'Depth'), [('leg', '0,5'), ('seat', 'NA')])
        >>> table.numbers(table.find("depth")).tolist()
        [0.5, nan]
    """

    lines: Lines
    separator: str
    names: tuple[str, ...]
    places: tuple[int, ...]
    titles: tuple[str, ...] = ()
    above: str = ""

    def __len__(self) -> int:
        return len(self.lines)

    def __repr__(self) -> str:
        return f"Table({len(self):,} rows, columns {list(self.names) or self.width})"

    @property
    def width(self) -> int:
        """The number of columns."""
        return len(self.places)

    @cached_property
    def columns(self) -> list[Sequence[str]]:
        """The cells of each column, without quotes or the spaces around them."""
        cells = list(zip_longest(*split(self.lines.texts, self.separator), fillvalue=""))
        return [cells[place] if place < len(cells) else [""] * len(self) for place in self.places]

    @property
    def rows(self) -> list[tuple[str, ...]]:
        """The cells of each row."""
        return list(zip(*self.columns, strict=True))

    def find(self, *names: str) -> int | None:
        """The column with the first of these `names` that any has, whatever its case and punctuation."""
        keys = [name_key(name) for name in self.names]
        for name in names:
            if self.names.count(name) == 1:
                return self.names.index(name)
            if keys.count(name_key(name)) > 1:
                raise self.error(f"several columns are named {name!r}")
            if name_key(name) in keys:
                return keys.index(name_key(name))
        return None

    def is_numeric(self, column: int) -> bool:
        """Whether a `column` holds numbers, not words or nothing. One stray cell does not decide it."""
        if self._plain is not None:
            return True
        known = [cell for cell in self.columns[column] if not numerals.is_missing(cell)]
        return 2 * sum(map(numerals.is_number, known)) >= len(known) > 0

    def numbers(self, column: int) -> "np.ndarray":
        """(rows,) float64 values of a `column`, with NaN where one is missing.

        Raises:
            InputError: A cell is no number, or may be either of two, as 1,851 may.
        """
        values = self._parsed(column) if self._plain is None else self._plain[:, self.places[column]]
        self._refuse_grouping_points(column, values)
        return values

    def _refuse_grouping_points(self, column: int, values: "np.ndarray") -> None:
        """1.851 beside 149 is in doubt as 1,851 is, unless some cell of the table shows its decimal mark."""
        sizes = abs(values)
        whole = sizes.round() == sizes
        if whole.all() or (~whole & (sizes < 1)).any() or not (whole & (sizes >= 100) & (sizes < 1000)).any():
            return
        cells = self.columns[column]
        if any(re.fullmatch(r"-?\d{3}", cell) for cell in cells) and not self._proven_marks:
            for row, cell in enumerate(cells):
                if "." in cell:
                    raise self.error(f"{cell!r} {numerals.doubt(cell)}", row)

    def _parsed(self, column: int) -> "np.ndarray":
        import numpy as np

        cells = self.columns[column]
        has_commas = any("," in text for text in self.lines.texts)
        marks = self._proven_marks if has_commas else {"."}
        # Spreadsheets separate by semicolons just where the comma is the decimal mark.
        all_commas = all("," in cell or numerals.is_missing(cell) for cell in cells)
        if not marks and self.separator == ";" and all_commas:
            marks = {","}
        values = {}
        for cell in dict.fromkeys(cells):
            try:
                values[cell] = numerals.to_float(cell, marks)
            except ValueError as error:
                raise self.error(f"{cell[:40]!r} {error}", cells.index(cell)) from None
        return np.array([values[cell] for cell in cells])

    def integers(self, column: int) -> "np.ndarray":
        """(rows,) int64 values of a `column`, however they are written; anything else is refused."""
        import numpy as np

        values = self.numbers(column)
        whole = (np.abs(values) < LARGEST_EXACT) & (values == np.floor(values))
        if not whole.all():
            row = int(whole.argmin())
            raise self.error(f"{self.columns[column][row]!r} is not a whole number", row)
        return values.astype(np.int64)

    def error(self, message: str, row: int | None = None) -> InputError:
        """An error to raise: the `message`, led by the file and by the line of that `row`."""
        line = "" if row is None else f"line {self.lines.numbers[row]}"
        return InputError(": ".join(filter(None, [self.lines.source, line, message])))

    @cached_property
    def _proven_marks(self) -> set[str]:
        return numerals.decimal_marks(set(chain.from_iterable(self.columns)))

    @cached_property
    def _plain(self) -> "np.ndarray | None":
        """All cells at once, if they are numbers as programs write them. Large files are."""
        import numpy as np

        if not len(self):
            return None
        delimiter = None if self.separator in (SPACES, WHOLE_LINE) else self.separator
        try:
            values = np.loadtxt(self.lines.texts, delimiter=delimiter, comments=None, ndmin=2)
        except ValueError:
            return None
        return values if values.shape[1] == self.width else None


def split(texts: Sequence[str], separator: str) -> Iterable[list[str]]:
    """The cells of each line. A quote that is left open ends with its line."""
    for text in texts:
        if separator == WHOLE_LINE:
            yield [text.strip().strip('"').strip()]
        elif '"' in text:
            spaced = text.replace("\t", " ").strip() if separator == SPACES else text
            cells = next(csv.reader([spaced], delimiter=separator, skipinitialspace=True))
            yield [cell.strip() for cell in cells]
        elif separator == SPACES:
            yield text.split()
        else:
            yield [cell.strip() for cell in text.split(separator)]


def name_key(name: str) -> str:
    """A heading without its letter case, spaces and punctuation.

    >>> name_key("Face ID") == name_key("face_id")
    True
    """
    return re.sub(r"[\W_]", "", name.casefold())

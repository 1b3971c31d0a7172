"""Finding a table's separator, its heading and its first row."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import takewhile

from hurwitz.delimited.cells import SPACES, WHOLE_LINE, Table, name_key, split
from hurwitz.delimited.lines import Lines, read_lines
from hurwitz.delimited.numerals import is_missing, is_number
from hurwitz.errors import InputError
from hurwitz.files import PathLike

_SAMPLE = 200
"""Rows that are examined to choose the separator and to tell columns of numbers from those of words."""

_MOST_TITLES = 50
"""Lines that may lie above a table."""

_ONE_OR_TWO = re.compile(r"[-+]?\d+(,\d+([eE][-+]?\d+)?)?|[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
"""A row that may be one number with a comma in it."""

_SPACED_THOUSANDS = re.compile(r"[-+]?\d{1,3}( \d{3})*([.,]\d+)?")
"""A row that may be one number with spaces in it, which a group such as 005 betrays."""


def read_table(
    path: PathLike, *, headings: Iterable[str] = (), least: int = 1, ragged: bool = False
) -> Table:
    """Read a table whose cells are separated by commas, semicolons, bars, tabs or spaces.

    Comments, blank rows and titles are passed over. Words above a column of numbers are its heading.

    Args:
        path: A text file in UTF-8, UTF-16 or Windows-1252.
        headings: Names that mark a row as the heading, in any letter case. A table that holds only
            words has a heading only if its first rows have one of these.
        least: The fewest columns that make sense. With 2, the row `1,5` is two numbers.
        ragged: Let rows differ in length. The cells that a row lacks are empty.

    Returns:
        The table, which may have no rows.

    Raises:
        InputError: A row has too many or too few cells, or the separator cannot be told.

    Examples:
        >>> from pathlib import Path
        >>> from tempfile import TemporaryDirectory
        >>> with TemporaryDirectory() as folder:
        ...     _ = Path(folder, "edges.csv").write_text("From,To\\ncat,dog\\n")
        ...     read_table(Path(folder, "edges.csv"), headings=["from", "to"]).rows
        [('cat', 'dog')]
    """
    return parse_table(read_lines(path), headings=headings, least=least, ragged=ragged)


def parse_table(
    text: str | Lines, *, headings: Iterable[str] = (), least: int = 1, ragged: bool = False
) -> Table:
    """`read_table`, on text or on lines that have been read already.

    Args:
        text: The table.
        headings: As for `read_table`.
        least: As for `read_table`.
        ragged: As for `read_table`.

    Returns:
        The table, which may have no rows.

    Examples:
        >>> parse_table(",u,v\\n0,4,5\\n1,5,6").names
        ('', 'u', 'v')
    """
    lines = Lines.of(text) if isinstance(text, str) else text
    if not lines:
        return Table(lines, WHOLE_LINE, (), ())
    try:
        return _parse(lines, {name_key(name) for name in headings}, least, ragged)
    except (InputError, csv.Error) as error:
        raise InputError(f"{lines.source}: {error}" if lines.source else str(error)) from None


def _parse(lines: Lines, headings: set[str], least: int, ragged: bool) -> Table:
    separator = _separator(lines, least)
    typical = list(split(_sample(lines.texts), separator))
    width = Counter(map(len, typical)).most_common(1)[0][0]
    top = list(split(lines.texts[:_MOST_TITLES], separator))
    first = _first_row(top, typical, headings, least)
    if first < len(top) and top[first] == [str(len(lines) - first - 1)] and width > 1:
        first += 1  # Lists of points often start with their number.
    body = replace(lines, texts=lines.texts[first:], numbers=lines.numbers[first:])
    places = _filled_places(body, separator, width, ragged)
    heading, names = _heading(list(lines.texts[:first]) or [lines.comment], body, separator, places, headings)
    # Commas inside numbers make more cells than the heading has.
    if first and not names and separator == "," and not ragged and 1 < len(top[first - 1]) < len(places):
        raise InputError(
            f"line {lines.numbers[first - 1]} names {len(top[first - 1])} columns, but the rows have "
            f"{len(places)}; if their numbers have commas in them, save them with decimal points"
        )
    titles = tuple(line for line in lines.texts[:first] if line != heading)
    if len(names) > max(places, default=0):
        places = sorted({*places, *(place for place, name in enumerate(names) if name and place < width)})
    named = tuple(names[place] if place < len(names) else "" for place in places) if names else ()
    return Table(body, separator, named, tuple(places), titles)


def _sample(texts: Sequence[str]) -> Sequence[str]:
    """Rows from the lower half, where there are no titles."""
    lower = texts[min(len(texts) // 2, _MOST_TITLES) :]
    return lower[:: max(1, len(lower) // _SAMPLE)]


def _separator(lines: Lines, least: int) -> str:
    rows = [re.sub(r'"[^"]*"', "0", text) for text in _sample(lines.texts)]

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
    above = list(takewhile(_is_no_value, lines.texts[:_MOST_TITLES]))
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


def _first_row(top: list[list[str]], typical: list[list[str]], headings: set[str], least: int) -> int:
    """How many of the top rows are titles or headings."""
    numeric = _numeric_places(typical)
    start = 0
    headed = False
    for index, cells in enumerate(top):
        under_numbers = [cells[place] for place in numeric if place < len(cells)]
        has_number = any(map(is_number, under_numbers))
        aligned = len(cells) == len(typical[-1])
        words = [cell for cell in cells if _is_word(cell)]
        if headings & set(map(name_key, words)) and not has_number:
            return index + 1
        if not numeric:
            if index == start and sum(map(bool, cells)) < least:
                start += 1
        elif headed and aligned and has_number:
            break  # Any word in this row is damage, to be reported.
        elif _is_pandas_heading(cells, typical[-1]) or (words and not _fits(cells, numeric, typical)):
            start = index + 1
            headed = aligned and not has_number and all(under_numbers[1:])
        elif not all(map(is_missing, under_numbers)):
            break
    return start


def _is_word(cell: str) -> bool:
    """Whether a cell could be part of a title or a heading. Numbers and a spreadsheet's #REF! could not."""
    return not (all(map(is_number, cell.split())) or is_missing(cell) or re.fullmatch(r"#[A-Z/0]+[!?]", cell))


def _numeric_places(typical: list[list[str]]) -> list[int]:
    places = []
    for place in range(min(max(map(len, typical)), _SAMPLE)):
        known = [cells[place] for cells in typical if place < len(cells) and not is_missing(cells[place])]
        if 2 * sum(map(is_number, known)) > len(known):
            places.append(place)
    return places


def _fits(cells: list[str], numeric: list[int], typical: list[list[str]]) -> bool:
    """Whether a row that has words has them only where typical rows do."""
    if not min(map(len, typical)) <= len(cells) <= max(map(len, typical)):
        return False
    return all(is_number(cells[place]) or is_missing(cells[place]) for place in numeric if place < len(cells))


def _is_pandas_heading(cells: list[str], last: list[str]) -> bool:
    """Pandas numbers the columns that have no names, and leaves the corner above its index empty."""
    return bool(last[0]) and len(cells) > 1 and cells == ["", *map(str, range(len(cells) - 1))]


def _filled_places(body: Lines, separator: str, width: int, ragged: bool) -> list[int]:
    """The places in a row that are ever filled, once every row is known to have them all."""
    if separator == WHOLE_LINE:
        return [0]
    if _is_regular(body.texts, separator, width):
        return list(range(width))
    rows = list(split(body.texts, separator))
    places = sorted({place for cells in rows for place, cell in enumerate(cells) if cell})
    needed = max((place + 1 for place in places if place < width), default=0)
    for (number, text), cells in zip(body, rows, strict=True):
        if not ragged and (len(cells) < needed or any(cells[width:])):
            raise InputError(f"line {number} should hold {needed} cells, as the others do: {text[:60]!r}")
    return places


def _is_regular(texts: Sequence[str], separator: str, width: int) -> bool:
    """A quick test that passes for tables that programs write."""
    if not texts or not all(next(iter(split(texts[:1], separator)))) or any('"' in text for text in texts):
        return False
    if separator == SPACES:
        return set(map(len, map(str.split, texts))) == {width}
    return {text.count(separator) for text in texts} == {width - 1}


def _heading(
    above: list[str], body: Lines, separator: str, places: list[int], headings: set[str]
) -> tuple[str | None, list[str]]:
    """The line above the rows that names each of their columns, and its cells."""
    width = max(places, default=-1) + 1
    found: tuple[str | None, list[str]] = None, []
    for text, cells in zip(above, split(above, separator), strict=True):
        if text.startswith('"') and len(cells) == width - 1 and body.texts and body.texts[0].startswith('"'):
            cells = ["", *cells]  # R gives its column of row names no heading.
        if headings & set(map(name_key, cells)):
            return text, cells
        aligned = len(cells) == width or (len(cells) > width and separator != SPACES)
        units = found[0] is not None and all(re.fullmatch(r"|[\[(].*[\])]", cell) for cell in cells)
        if aligned and any(cells) and all(cells[place] for place in places[1:]) and not units:
            found = text, cells
    return found

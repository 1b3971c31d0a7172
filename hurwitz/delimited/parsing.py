"""Finding a table's heading, its first row and its columns."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from hurwitz.delimited.cells import SPACES, WHOLE_LINE, Table, name_key, split
from hurwitz.delimited.lines import Lines, read_lines
from hurwitz.delimited.numerals import is_missing, is_number
from hurwitz.delimited.separators import MOST_TITLES, SAMPLE, find_separator, sample
from hurwitz.errors import InputError
from hurwitz.files import PathLike

_UNIT = r"([kcmnuµμ]?m|in|ft|m?s|min|[kmg]?pa|mmhg|k?n|k?g|m?l|m?v|k?hz|k|°[cf]?|deg|rad|px)(\^?-?\d|[²³])?"
_UNITS = re.compile(rf"[-#%]?|[\[(].*[\])]|({_UNIT}|1)([/*·]{_UNIT})*", re.IGNORECASE)
"""A cell of the row of units that may follow a heading."""

_DECIMAL = re.compile(r"\d[.,]\d")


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
    separator = find_separator(lines, least)
    typical = list(split(sample(lines.texts), separator))
    width = Counter(map(len, typical)).most_common(1)[0][0]
    top = list(split(lines.texts[:MOST_TITLES], separator))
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
    if len(names) > max(places, default=0):  # A column that has a name counts, even if it is empty.
        places = sorted({*places, *(place for place, name in enumerate(names) if name and place < width)})
    named = tuple(names[place] if place < len(names) else "" for place in places) if names else ()
    above = lines.texts[first - 1] if first and re.search(r"\d", lines.texts[first - 1]) else ""
    return Table(body, separator, named, tuple(places), titles, above)


def _first_row(top: list[list[str]], typical: list[list[str]], headings: set[str], least: int) -> int:
    """How many of the top rows are titles or headings."""
    numeric = _numeric_places(typical)
    start = 0
    headed = False
    for index, cells in enumerate(top):
        under_numbers = [cells[place] for place in numeric if place < len(cells)]
        has_number = any(map(is_number, under_numbers))
        has_dirty_number = len(cells) > 1 and any(map(_DECIMAL.search, under_numbers))
        aligned = len(cells) == len(typical[-1])
        words = [cell for cell in cells if _is_word(cell)]
        if headings & set(map(name_key, words)) and not has_number:
            return index + 1
        if not numeric:
            if index == start and sum(map(bool, cells)) < least:
                start += 1
        elif headed and aligned and (has_number or has_dirty_number):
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
    """The places in a row that usually hold a number, or all of them if no value is known."""
    if all(is_missing(cell) for cells in typical for cell in cells):
        return list(range(len(typical[0])))
    places = []
    for place in range(min(max(map(len, typical)), SAMPLE)):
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
        units = found[0] is not None and all(map(_UNITS.fullmatch, cells))
        if aligned and any(cells) and all(cells[place] for place in places[1:]) and not units:
            found = text, cells
    return found

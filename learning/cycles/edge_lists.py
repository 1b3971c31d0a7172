"""Which cells of a table are the two ends of each edge. What could be read in two ways is refused."""

import re
from collections import Counter
from collections.abc import Collection, Hashable, Sequence
from dataclasses import replace
from itertools import permutations

from hurwitz.delimited import Lines, Table, parse_table
from hurwitz.delimited.cells import name_key, split
from hurwitz.delimited.numerals import is_number
from hurwitz.errors import InputError

HEADINGS = [
    ("source", "target"),
    ("source", "destination"),
    ("origin", "destination"),
    ("from", "to"),
    ("src", "dst"),
    ("src", "tgt"),
    ("start", "end"),
    ("tail", "head"),
    ("u", "v"),
    ("i", "j"),
]
ENDINGS = [*HEADINGS, ("a", "b"), ("1", "2"), ("0", "1")]
"""Two headings that are the same but for these also name the ends, as shape_a and shape_b do."""
NOT_VERTICES = {"", "unnamed0", "id", "index", "row", "edge", "edgeid", "weight", "length", "cost"}
"""Headings of the other columns that commonly stand first."""
TOP_ROWS = 10
"""Rows that may be titles or the heading."""
MOSTLY = 0.8
"""If more than this part of the vertices are numbers, the others are mistakes."""
ADVICE = "head the two columns of vertices 'source' and 'target'"

ARROW = re.compile(r"\s*(?:<?-+>|=>|\s--?\s|[→↔])\s*")
OPEN_QUOTE = re.compile(r'(^|[\s,;|])"[^"]*$')
CELL_ERROR = re.compile(r"#N/A|#NAME\?|#(DIV/0|REF|VALUE|NUM|NULL)!")


def edge_list(lines: Lines, known: Collection[str] = ()) -> list[tuple[Hashable, Hashable]]:
    """The (source, target) of each row: integers if all are, and else text. `known` names are vertices."""
    for number, text in lines:
        if text.count('"') % 2 and OPEN_QUOTE.search(text):
            raise InputError(f"{lines.source}: line {number}: a quote is left open")
    lines = _without_notation(lines)
    table = _with_odd_rows(parse_table(lines, least=2, ragged=True), lines)
    table = _below_heading(table, known)
    if not len(table):
        return []
    if table.width < 2:
        raise table.error("an edge needs two vertices, a source and a target", 0)
    columns = _named_ends(table.names) or _unnamed_ends(table)
    return list(zip(*_vertices(table, columns), strict=True))


def _without_notation(lines: Lines) -> Lines:
    """The lines without NetworkX's attributes in braces, and with a separator for each arrow."""
    texts = [text.partition("{")[0] for text in lines.texts]
    sides = [ARROW.split(text.rstrip("; ")) for text in texts]
    is_arrow = [len(parts) > 1 and not re.search(r'[,;|\t"]', parts[0].strip('"')) for parts in sides]
    if 2 * sum(is_arrow) <= len(texts):
        return replace(lines, texts=texts)
    separator = "\t" if any(" " in parts[0] for parts in sides if len(parts) > 1) else " "
    return replace(lines, texts=[separator.join(parts) for parts in sides])


def _named_ends(names: Sequence[str]) -> tuple[int, int] | None:
    """The columns that a heading calls the source and the target, if it does."""
    keys = [re.sub(r"(?<=\w\w)(id|node)$", "", name_key(name)) for name in names]
    for source, target in HEADINGS:
        if source in keys and target in keys:
            return keys.index(source), keys.index(target)
    for (first, one), (second, other) in permutations(enumerate(keys[:TOP_ROWS]), 2):
        for source, target in ENDINGS:
            stem = one.removeprefix(source) if one.startswith(source) else one.removesuffix(source)
            if stem.isalpha() and stem != one and other in (stem + target, target + stem):
                return first, second
    return None


def _with_odd_rows(table: Table, lines: Lines) -> Table:
    """Take back first rows that passed for titles because of one odd cell, but that have a vertex in use."""
    if table.width < 2 or not len(table):
        return table
    ends = _named_ends(table.names) or (0, 1)
    used = {cell for column in ends for cell in table.columns[column]}
    names: tuple[str, ...] = ()
    for index, cells in enumerate(split(lines.texts[: len(lines) - len(table)], table.separator)):
        if len(cells) != table.places[-1] + 1:
            continue
        row = tuple(cells[place] for place in table.places)
        if row[0] and not _named_ends(row) and used & {row[column] for column in ends}:
            return replace(table, lines=_from(lines, index), names=names)
        names = row
    return table


def _from(lines: Lines, first: int) -> Lines:
    return replace(lines, texts=lines.texts[first:], numbers=lines.numbers[first:])


def _below_heading(table: Table, known: Collection[str]) -> Table:
    """A table without the titles and heading above named vertices, which only their being unused shows."""
    if table.names or not len(table):
        return table
    rows = table.rows
    uses = Counter(cell for row in rows for cell in set(row))
    uses.update(known)
    widths = [sum(map(bool, row)) for row in rows]
    usual_width = Counter(widths).most_common(1)[0][0]

    def is_stray(row: Sequence[str]) -> bool:
        words = [cell for cell in row if cell and not is_number(cell)]
        return bool(words) and all(uses[cell] == 1 for cell in row[:2] if cell)

    def below(count: int, names: tuple[str, ...] = ()) -> Table:
        return replace(table, lines=_from(table.lines, count), names=names)

    for index, row in enumerate(rows[:TOP_ROWS]):
        if not is_stray(row):
            return below(index)
        if _named_ends(row) and not _is_like_the_rest(row, rows[index + 1 :]):
            return below(index + 1, row)
        if widths[index] == usual_width:
            if len(rows) > index + 1 and not any(map(is_stray, rows[index + 1 :])):
                cause = f"{row[0]!r} and {row[1]!r} are in no other edge, so this may be a heading"
                raise table.error(f"{cause}; remove it, or {ADVICE}", index)
            return below(index)
    return table


def _is_like_the_rest(row: Sequence[str], rest: Sequence[Sequence[str]]) -> bool:
    """Whether other vertices differ from this row's first only in their number, as node7 does from node1."""
    stem = row[0].rstrip("0123456789")
    return stem != row[0] and any(other[0].rstrip("0123456789") == stem for other in rest)


def _unnamed_ends(table: Table) -> tuple[int, int]:
    """The first two columns, unless something suggests that the vertices are elsewhere."""
    columns = list(range(table.width))
    if table.names:
        likely = [column for column in columns if name_key(table.names[column]) not in NOT_VERTICES]
        columns = likely if len(likely) >= 2 else columns
    first, second, *others = (table.columns[column] for column in columns)
    if others and len(table) > 2:
        doubt = _doubt(first, second, others)
        if doubt:
            raise table.error(doubt)
    return columns[0], columns[1]


def _doubt(first: Sequence[str], second: Sequence[str], others: list[Sequence[str]]) -> str | None:
    """Why the first two of several columns may not be the ends of the edges, if they may not."""
    third = others[0]
    further = {cell for column in others for cell in column}
    if len(others) + 2 == len(first) and all(map(is_number, {*first, *second, *further})):
        rows = list(zip(first, second, *others, strict=True))
        if {*first, *second, *further} <= {"0", "1"} or rows == [
            tuple(each) for each in (first, second, *others)
        ]:
            return "this is an adjacency matrix; give one edge a line, as two vertices"
    if further - {""} and further - {""} <= {*first, *second}:
        if "" in further:
            return f"the longer rows may be paths or neighbours; give one edge a line, or {ADVICE}"
        if not any(map(is_number, third)):
            return f"three columns hold vertices; give one edge a line, or {ADVICE}"
    if _are_whole(second) and _are_whole(third) and len(set(third)) > 1:
        start = int(first[0] == "1")
        if list(first) == [str(start + row) for row in range(len(first))]:
            return f"the first column may only number the rows; {ADVICE}"
        if not _are_whole(first):
            return f"the first column may not hold vertices; {ADVICE}"
    if not set(second) & set(first) and set(third) & set(first) and not any(map(is_number, second)):
        return f"the second column may not hold vertices; {ADVICE}"
    if not set(first) & set(second) and set(third) & set(second) and not any(map(is_number, third)):
        return f"the first column may not hold vertices; {ADVICE}"
    return None


def _are_whole(cells: Sequence[str]) -> bool:
    return sum(map(str.isdecimal, cells)) > MOSTLY * len(cells)


def _vertices(table: Table, columns: tuple[int, int]) -> list[Sequence[Hashable]]:
    """The names in these two columns."""
    ends = [table.columns[column] for column in columns]
    pairs = list(zip(*ends, strict=True))
    numbered = [is_number(source) and is_number(target) for source, target in pairs]
    mostly_numbered = sum(numbered) > MOSTLY * len(pairs)
    for row, pair in enumerate(pairs):
        if not all(pair):
            raise table.error("an edge needs two vertices, a source and a target", row)
        for name in filter(CELL_ERROR.fullmatch, pair):
            raise table.error(f"{name} is a spreadsheet's error, not a vertex", row)
        if mostly_numbered and not numbered[row]:
            raise table.error(f"the other vertices are whole numbers, but not {' and '.join(pair)}", row)
    if not mostly_numbered:
        return list(ends)
    if all(cell.isdecimal() for cells in ends for cell in cells):  # Exact, however many digits they have.
        return [list(map(int, cells)) for cells in ends]
    return [table.integers(column).tolist() for column in columns]

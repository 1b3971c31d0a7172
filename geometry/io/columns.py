"""Which columns of a table are its signal, and which row of the mesh each line is for."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from geometry.arrays import Floats, Ints
from hurwitz.delimited import Table
from hurwitz.delimited.cells import name_key

Place = Literal["vertices", "faces", "polygons"]
Reading = Literal["labels", "values"]

_FEWEST_COUNTED = 4
"""In fewer rows than this, a column of values may well look like the rows' numbers."""

_FEWEST_MIXED = 8
"""In fewer rows than this, a measurement may well happen to be whole throughout."""

_MOST_LISTED = 12
"""Columns that a message names one by one."""

_NUMBERING = r"(id|ids|index|idx|ind|no|nr|num|number)"
_VERTEX_COUNTER = re.compile(rf"(vertex|vertices|vert|vtx|node|point|vtkoriginalpoint){_NUMBERING}?|vid")
_FACE_COUNTER = re.compile(rf"(face|faces|triangle|tri|polygon|element|vtkoriginalcell){_NUMBERING}?|fid")
_COUNTER = re.compile(rf"(row|cell)?{_NUMBERING}|row")
_INDEX = re.compile(r"|unnamed\d+")
"""What pandas and R call their own index, which an explicit column of ids overrules."""

_LABEL = re.compile(r"label|class|categor|segment|^seg|^part|region|instance|^roi|parcel")
_CHANNEL = re.compile(r"n?[xyz]|[rgbauv]|red|green|blue|alpha")


class Found(NamedTuple):
    """Values as a file holds them.

    Attributes:
        values: (n,) or (n, channels) numbers.
        on: Where they belong, if the file says.
        notes: What was chosen, reordered or passed over.
        typed: Whether the file tells integers from floats. Text does not.
    """

    values: np.ndarray
    on: Place | None = None
    notes: tuple[str, ...] = ()
    typed: bool = True


def agree(first: Place | None, second: Place | None) -> bool:
    """Whether two statements of where values lie can both hold. Files call their polygons faces."""
    return first is None or second is None or (first == "vertices") == (second == "vertices")


def row_numbers(values: Floats) -> Ints | None:
    """The values counted from 0, if they name each row once, counting from 0 or from 1."""
    if len(values) < _FEWEST_COUNTED or values.min() not in (0, 1):
        return None
    numbers = values - values.min()
    if numbers.max() != len(values) - 1 or not np.array_equal(np.sort(numbers), np.arange(len(values))):
        return None
    return numbers.astype(np.int64)


def table_values(table: Table, field: str | None, read_as: Reading | None) -> Found:
    """The chosen columns, or else all that hold numbers, in the order that a column of ids gives."""
    numeric = [column for column in range(table.width) if table.is_numeric(column)]
    if not len(table) or not numeric:
        raise table.error("no rows of numbers; labels must be numbers, not names")
    if len(table) == 1 and not table.names and field is None:
        return Found(np.array([table.numbers(column)[0] for column in range(table.width)]), typed=False)
    chosen = _chosen(table, field) if field is not None else []
    others = [column for column in numeric if column not in chosen]
    counters = _counters(table, others) if table.width > 1 else []
    notes = []
    if not chosen:
        chosen = [column for column in others if column not in counters]
        words = [column for column in range(table.width) if column not in numeric]
        if not chosen and words:
            raise table.error(f"{_titles(table, words)}: labels must be numbers, not names")
        chosen = chosen or [counters.pop()]
        _refuse_doubtful(table, chosen, read_as)
        if words:
            notes.append(f"passing over {_titles(table, words)}, with no numbers")
    values = np.column_stack([table.numbers(column) for column in chosen])
    if table.width > 1:
        notes.insert(0, f"from {_titles(table, chosen)}")
    if not counters:
        return Found(values, None, tuple(notes), typed=False)
    notes.append(f"rows numbered by {_titles(table, counters[:1])}")
    order = np.argsort(table.numbers(counters[0]))
    return Found(values[order], _place(_key(table, counters[0])), tuple(notes), typed=False)


def _chosen(table: Table, field: str) -> list[int]:
    """The columns that `--field` names, by heading or by number from 1, with commas between them."""
    columns = []
    for name in [field] if field in table.names else field.split(","):
        column = table.find(name.strip())
        if column is None and name.strip().isdecimal() and 1 <= int(name) <= table.width:
            column = int(name) - 1
        if column is None:
            raise table.error(f"no field {name!r}; --field takes {_titles(table, range(table.width))}")
        if not table.is_numeric(column):
            raise table.error(
                f"{_titles(table, [column])} holds no numbers; labels must be numbers, not names"
            )
        columns.append(column)
    return columns


def _counters(table: Table, columns: list[int]) -> list[int]:
    """The columns that number the rows. The first decides their order."""

    def is_complete(column: int) -> bool:
        return row_numbers(table.numbers(column)) is not None

    def rises(column: int) -> bool:
        return bool((np.diff(table.numbers(column)) > 0).all())

    named = [column for column in columns if _place(_key(table, column))]
    named += [column for column in columns if _COUNTER.fullmatch(_key(table, column))]
    counters = [column for column in named if is_complete(column) or rises(column)]
    if named and not counters:
        raise table.error(
            f"{_titles(table, named[:1])} should number the rows, but has gaps or repeats; give each "
            "vertex or face one row, or choose that column itself with --field"
        )
    if 0 in columns and 0 not in counters:
        index = bool(table.names) and _INDEX.fullmatch(_key(table, 0)) is not None
        signs = [is_complete(0), rises(0)]
        if all(signs) or (index and any(signs)):
            counters.append(0)
    shuffled = [column for column in columns if column not in counters and is_complete(column)]
    shuffled = [column for column in shuffled if not rises(column)]
    if shuffled and not counters:
        raise table.error(
            f"{_titles(table, shuffled[:1])} may say which vertex or face each row is for; if so, give it "
            "the heading id, and if it is the signal, choose it with --field"
        )
    return counters


def _refuse_doubtful(table: Table, columns: list[int], read_as: Reading | None) -> None:
    """Several columns are the channels of one signal, unless some look like labels or ids."""
    if len(columns) < 2 or read_as is not None:
        return
    whole = [column for column in columns if not (np.nan_to_num(table.numbers(column)) % 1).any()]
    for column in whole:
        key = _key(table, column)
        values = table.numbers(column)
        mixed = len(whole) < len(columns) and len(table) >= _FEWEST_MIXED and np.ptp(values) > 0
        odd_one_out = mixed and not _CHANNEL.fullmatch(key) and "." not in table.columns[column][0]
        if _LABEL.search(key) or odd_one_out or row_numbers(values) is not None:
            raise table.error(
                f"{_titles(table, [column])} looks like labels or ids; choose among "
                f"{_titles(table, columns)} with --field, or blend them all as channels with --as values"
            )


def _key(table: Table, column: int) -> str:
    return name_key(table.names[column]) if table.names else ""


def _place(key: str) -> Place | None:
    if _VERTEX_COUNTER.fullmatch(key):
        return "vertices"
    return "faces" if _FACE_COUNTER.fullmatch(key) else None


def _titles(table: Table, columns: Sequence[int]) -> str:
    """Columns as `--field` names them."""
    titles = [repr(table.names[c]) if table.names and table.names[c] else str(c + 1) for c in columns]
    shown = ", ".join(titles) if len(titles) <= _MOST_LISTED else f"{titles[0]} to {titles[-1]}"
    return f"column {shown}" if len(titles) == 1 else f"columns {shown}"

"""Which columns of a table are its signal, and which row of the mesh each line is for."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from geometry.arrays import Floats
from geometry.io.values.ids import INDEX_RANK, Place, id_place, id_rank, numbers_in_words, rises, row_numbers
from hurwitz.delimited import Table
from hurwitz.delimited.cells import name_key

Reading = Literal["labels", "values"]

_FEWEST_MIXED = 8
"""In fewer rows than this, a measurement may well happen to be whole throughout."""

_MOST_LISTED = 12
"""Columns that a message names one by one."""

_MOSTLY = 0.9
"""A column of whole numbers that goes up by one in this share of its rows is a faulty count of them."""

_LABEL = re.compile(r"label|class|categor|segment|^seg|^part|region|instance|^roi|parcel")
_CHANNEL = re.compile(r"n?[xyz]|[rgbauv]|red|green|blue|alpha")


class StoredValues(NamedTuple):
    """Values as a file holds them.

    Attributes:
        values: (n,) or (n, channels) numbers.
        on: Where they belong, if the file says.
        notes: What was chosen, reordered or passed over.
        typed: Whether the file tells integers from floats. Text does not.
        above: The line that was taken for a heading or a title, if it may have been a damaged row.
    """

    values: np.ndarray
    on: Place | None = None
    notes: tuple[str, ...] = ()
    typed: bool = True
    above: str = ""


def agree(first: Place | None, second: Place | None) -> bool:
    """Whether two statements of where values lie can both hold. Files call their polygons faces."""
    return first is None or second is None or (first == "vertices") == (second == "vertices")


def table_values(table: Table, field: str | None, read_as: Reading | None) -> StoredValues:
    """The chosen columns, or else all that hold numbers, in the order that a column of ids gives."""
    numeric = [column for column in range(table.width) if table.is_numeric(column)]
    if not len(table):
        raise table.error("no rows of numbers; labels must be numbers, not names")
    if not numeric:
        last = table.lines.texts[-1][:40]
        raise table.error(f"no rows of numbers, but such as {last!r}; labels must be numbers, not names")
    if len(table) == 1 and not table.names and field is None:
        return StoredValues(
            np.array([table.numbers(column)[0] for column in range(table.width)]), typed=False
        )

    chosen = _chosen(table, field) if field is not None else []
    ids = _ids(table, _possible_ids(table, numeric, chosen)) if table.width > 1 else {}
    notes = []
    if not chosen:
        chosen = [column for column in numeric if column not in ids]
        words = [column for column in range(table.width) if column not in numeric and column not in ids]
        if not chosen and words:
            raise table.error(f"{_titles(table, words)}: labels must be numbers, not names")
        if not chosen:  # Every column counts the rows, so the least likely id is the signal.
            chosen = [column for column in ids if column in numeric][-1:]
            del ids[chosen[0]]
        _refuse_doubtful(table, chosen, read_as)
        if words:
            notes.append(f"passing over {_titles(table, words)}, with no numbers")
    values = np.column_stack([table.numbers(column) for column in chosen])
    if table.width > 1:
        notes.insert(0, f"from {_titles(table, chosen)}")

    on = None
    if ids:
        column, numbers = next(iter(ids.items()))
        notes.append(f"rows numbered by {_titles(table, [column])}")
        values = values[np.argsort(numbers)]
        on = id_place(_name(table, column))
    return StoredValues(values, on, tuple(notes), typed=False, above=table.above)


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


def _possible_ids(table: Table, numeric: list[int], chosen: list[int]) -> dict[int, Floats]:
    """The numbers of each column that is not the signal, including those that are written within words."""
    possible = {}
    for column in range(table.width):
        if column not in chosen:
            numbers = table.numbers(column) if column in numeric else numbers_in_words(table.columns[column])
            if numbers is not None:
                possible[column] = numbers
    return possible


def _ids(table: Table, possible: dict[int, Floats]) -> dict[int, Floats]:
    """Those of the columns that number the rows, the surest first. It decides their order."""
    ranks = {}
    faulty = []
    shuffled = []
    for column, numbers in possible.items():
        rank = id_rank(table.names[column]) if table.names else None
        complete = row_numbers(numbers) is not None
        # The index of pandas may be a time, but any other ids are whole.
        increasing = rises(numbers) and (column == 0 or not (numbers % 1).any())
        if rank is not None and (complete or increasing):
            ranks[column] = rank
        elif rank is not None and rank < INDEX_RANK:
            faulty.append(column)
        elif complete and increasing and column == 0:
            ranks[column] = INDEX_RANK
        elif complete and not increasing:
            shuffled.append(column)
    if faulty and min(ranks.values(), default=INDEX_RANK) >= INDEX_RANK:
        raise table.error(
            f"{_titles(table, faulty[:1])} should number the rows, but has gaps or repeats; give each "
            "vertex or face one row, or choose that column itself with --field"
        )
    if shuffled and not ranks:
        raise table.error(
            f"{_titles(table, shuffled[:1])} may say which vertex or face each row is for; if so, give it "
            "the heading id, and if it is the signal, choose it with --field"
        )
    return {column: possible[column] for column in sorted(ranks, key=ranks.__getitem__)}


def _refuse_doubtful(table: Table, columns: list[int], read_as: Reading | None) -> None:
    """Several columns are the channels of one signal, unless some look like labels or ids."""
    if len(columns) < 2 or read_as is not None:
        return
    whole = {column: table.numbers(column) for column in columns}
    whole = {column: values for column, values in whole.items() if not (np.nan_to_num(values) % 1).any()}
    if len(whole) == len(columns) and _is_one_hot(np.column_stack(list(whole.values()))):
        return
    many_rows = len(table) >= _FEWEST_MIXED
    for column, values in whole.items():
        key = name_key(_name(table, column))
        mixed = len(whole) < len(columns) and many_rows and np.ptp(values) > 0
        odd_one_out = mixed and not _CHANNEL.fullmatch(key) and "." not in table.columns[column][0]
        counts = row_numbers(values) is not None or (many_rows and np.mean(np.diff(values) == 1) > _MOSTLY)
        if _LABEL.search(key) or odd_one_out or counts:
            raise table.error(
                f"{_titles(table, [column])} looks like labels or ids; choose among "
                f"{_titles(table, columns)} with --field, or blend them all as channels with --as values"
            )


def _is_one_hot(rows: Floats) -> bool:
    return bool((rows >= 0).all() and (rows.sum(axis=1) == 1).all())


def _name(table: Table, column: int) -> str:
    return table.names[column] if table.names else ""


def _titles(table: Table, columns: Sequence[int]) -> str:
    """Columns as `--field` names them."""
    titles = [repr(name) if (name := _name(table, column)) else str(column + 1) for column in columns]
    shown = ", ".join(titles) if len(titles) <= _MOST_LISTED else f"{titles[0]} to {titles[-1]}"
    return f"column {shown}" if len(titles) == 1 else f"columns {shown}"

"""Ids: the column or array that says which vertex or face each row of a signal is for."""

import re
from collections.abc import Sequence
from typing import Literal

import numpy as np

from geometry.arrays import Floats, Ints
from hurwitz.delimited.cells import name_key

Place = Literal["vertices", "faces", "polygons"]

_FEWEST_COUNTED = 4
"""In fewer rows than this, a column of values may well look like the rows' numbers."""

_NUMBERING = r"(id|ids|index|indices|idx|ind|no|nr|num|number)"
_VERTEX_ID = rf"(vertex|vertices|vert|vtx|node|point|vtkoriginalpoint){_NUMBERING}?|vid"
_FACE_ID = rf"(face|faces|triangle|tri|polygon|element|vtkoriginalcell){_NUMBERING}?|fid"

_NAMES_BY_RANK = (
    rf"{_VERTEX_ID}|{_FACE_ID}",
    rf"cell{_NUMBERING}|id|ids",
    rf"(row)?{_NUMBERING}|row",
    r"unnamed\d+|level0",
    r"",
)
"""The names of ids, the most telling first. Sorting a table in pandas or R leaves several that disagree."""

INDEX_RANK = 3
"""From this rank on, the name is one that pandas or R gave to its own index."""


def id_rank(name: str) -> int | None:
    """How surely a name means ids, from 0 for the surest; None if it does not.

    >>> id_rank("Face ID"), id_rank("index"), id_rank("depth")
    (0, 2, None)
    """
    key = name_key(name)
    return next((rank for rank, names in enumerate(_NAMES_BY_RANK) if re.fullmatch(names, key)), None)


def id_place(name: str) -> Place | None:
    """What the ids of that name count, if the name says."""
    if re.fullmatch(_VERTEX_ID, name_key(name)):
        return "vertices"
    return "faces" if re.fullmatch(_FACE_ID, name_key(name)) else None


def row_numbers(values: Floats) -> Ints | None:
    """The values counted from 0, if they name each row once, counting from 0 or from 1."""
    if len(values) < _FEWEST_COUNTED or values.min() not in (0, 1):
        return None
    numbers = values - values.min()
    if numbers.max() != len(values) - 1 or not np.array_equal(np.sort(numbers), np.arange(len(values))):
        return None
    return numbers.astype(np.int64)


def rises(values: Floats) -> bool:
    """Whether each value is larger than the last, as ids with gaps must be."""
    return bool((values[1:] > values[:-1]).all())


def numbers_in_words(cells: Sequence[str]) -> Floats | None:
    """The numbers in cells such as `face_12` or `12:`, if all have the same words and name each row once."""
    first = re.fullmatch(r"(\D*)\d+(\D*)", cells[0])
    if first is None:
        return None
    digits = [cell.removeprefix(first[1]).removesuffix(first[2]) for cell in cells]
    if not all(map(str.isdecimal, digits)):
        return None
    numbers = np.array(digits, float)
    return None if row_numbers(numbers) is None else numbers

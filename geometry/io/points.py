"""Point clouds in .npy arrays and in tables of text."""

from pathlib import Path

import numpy as np

from geometry.io.polygons import Polygons
from geometry.io.values.ids import row_numbers
from hurwitz.delimited import read_table
from hurwitz.errors import InputError

MOST_COLUMNS = 16
"""Coordinates come first; normals, colours and labels may follow. A wider array is something else."""


def holds_points(path: Path) -> bool:
    """Whether an .npy file has the shape of a point cloud. A damaged one may, and is reported when read."""
    try:
        shape = np.lib.format.open_memmap(path, "r").shape
    except ValueError, OSError:
        return True
    return _is_cloud_shape(shape)


def _is_cloud_shape(shape: tuple[int, ...]) -> bool:
    return len(shape) == 2 and (shape[0] == 3 or 3 <= shape[1] <= MOST_COLUMNS)


def read_npy_points(path: Path) -> Polygons:
    """The points of an .npy file."""
    return array_points(np.load(path, allow_pickle=False))


def array_points(array: np.ndarray) -> Polygons:
    """An array (n, 3) or (3, n), or the first three columns of one that is a little wider."""
    if array.dtype.kind not in "iuf" or not _is_cloud_shape(array.shape):
        raise InputError(f"a point cloud is an array (n, 3) of numbers, not {array.dtype} {array.shape}")
    lying = len(array) == 3 and array.shape[1] > 6
    return Polygons.from_rows(array.T if lying else array[:, :3], [])


def read_text_points(path: Path) -> Polygons:
    """The columns named x, y and z, or else the first three that hold numbers and do not count the rows."""
    table = read_table(path, least=3)
    named = [table.find(axis) for axis in "xyz"]
    columns = [column for column in named if column is not None]
    if len(columns) < 3:
        columns = [column for column in range(table.width) if table.is_numeric(column)]
        if len(columns) > 3 and row_numbers(table.numbers(columns[0])) is not None:
            columns = columns[1:]
    if len(columns) < 3:
        raise InputError(f"a point needs three coordinates, but the rows have {len(columns)} numbers")
    return Polygons.from_rows(np.column_stack([table.numbers(column) for column in columns[:3]]), [])

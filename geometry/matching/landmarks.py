"""Pairs of vertices that the user knows to correspond."""

import os

import numpy as np
from numpy.typing import ArrayLike

from geometry.arrays import Ints
from geometry.mesh import Mesh
from hurwitz.delimited import read_table
from hurwitz.errors import InputError
from hurwitz.files import PathLike

LandmarksLike = ArrayLike | PathLike | None

NO_LANDMARKS = np.zeros((0, 2), int)

HEADINGS = (("source", "target"), ("src", "dst"), ("from", "to"), ("a", "b"), ("first", "second"))
"""Names of the two meshes' columns, which may then come in either order."""

MOST_LANDMARKS = 1000
"""Each costs a search of the whole surface."""


def as_landmarks(given: LandmarksLike, source: Mesh, target: Mesh) -> Ints:
    """(k, 2) distinct pairs of 0-based vertices, from rows of two or from a file of them."""
    if given is None:
        return NO_LANDMARKS
    is_file = isinstance(given, str | os.PathLike)
    where = f"{given}: " if is_file else ""
    pairs = _read(given) if isinstance(given, str | os.PathLike) else _as_pairs(given)
    if len(pairs) > MOST_LANDMARKS:
        raise InputError(f"{where}{len(pairs):,} landmarks are past the limit of {MOST_LANDMARKS:,}")
    pairs = pairs[np.sort(np.unique(pairs, axis=0, return_index=True)[1])]
    for column, mesh, which in zip(pairs.T, (source, target), ("first", "second"), strict=True):
        outside = column[(column < 0) | (column >= len(mesh.vertices))]
        if len(outside):
            raise InputError(
                f"{where}the {which} mesh has no vertex {outside[0]}: they count from 0 "
                f"to {len(mesh.vertices) - 1}"
            )
        vertices, uses = np.unique(column, return_counts=True)
        if (uses > 1).any():
            raise InputError(f"{where}vertex {vertices[uses.argmax()]} of the {which} mesh has two partners")
    return pairs


def _as_pairs(given: ArrayLike) -> Ints:
    try:
        pairs = np.asarray(given, float)
    except (TypeError, ValueError) as error:
        raise InputError("landmarks are rows of two vertex numbers") from error
    if not pairs.size:
        return NO_LANDMARKS
    if pairs.shape[1:] != (2,) or not (np.isfinite(pairs) & (pairs == np.floor(pairs))).all():
        raise InputError(f"landmarks are rows of two whole vertex numbers; these have shape {pairs.shape}")
    return pairs.astype(int)


def _read(path: PathLike) -> Ints:
    """A table's two columns of numbers. A column of names, or one that numbers the rows, is passed over."""
    table = read_table(path, least=2)
    if not len(table):
        raise InputError(f"{path}: there are no landmarks in it")
    for names in HEADINGS:
        source, target = map(table.find, names)
        if source is not None and target is not None:
            return np.column_stack([table.integers(source), table.integers(target)])
    numeric = [column for column in range(table.width) if table.width == 2 or table.is_numeric(column)]
    columns = [table.integers(column) for column in numeric]
    if len(columns) == 3 and columns[0][0] in (0, 1) and (np.diff(columns[0]) == 1).all():
        columns.pop(0)
    if len(columns) != 2:
        raise InputError(
            f"{path}: a landmark is a vertex of the first mesh and one of the second, "
            f"but there are {len(columns)} columns of numbers"
        )
    return np.column_stack(columns)

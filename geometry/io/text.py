"""OFF and OBJ, which are tables of numbers that NumPy reads.

The mesh libraries reorder or drop their vertices, lose their polygons, or accept a damaged file.
"""

import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from geometry.arrays import Ints
from geometry.io.polygons import Polygons
from hurwitz.errors import InputError


def read_off(path: Path) -> Polygons:
    text = _uncommented(path)
    header = re.match(r"\s*(?:(?:ST)?(C?N?C?)OFF)?\s*(\d+)[ \t]+(\d+).*", text, re.IGNORECASE)
    if not header:
        raise InputError("no OFF header with the counts of vertices and faces")
    kind, n, m = (header[1] or "").upper(), int(header[2]), int(header[3])
    lines = list(filter(str.strip, text[header.end() :].split("\n")))
    promise = f"the header promises {n:,} vertices and {m:,} faces"
    if len(lines) < n + m:
        raise InputError(f"the file is truncated: {promise}, but only {len(lines):,} lines follow")
    if m and len(lines) > n + m and re.match(r"\s*\d+(\s+\d+){3}", lines[n + m]):
        raise InputError(f"{promise}, but more faces follow")
    rows = lines[n : n + m]
    vertices, sizes = _table(lines[:n], float, range(3), "vertex"), _table(rows, int, [0], "face")[:, 0]
    if m and not 0 < sizes.min() <= sizes.max() < max(map(len, rows)):
        raise InputError("a face has an impossible number of corners")
    colours = _colours(lines[:n], 6 if "N" in kind else 3) if "C" in kind else None
    face_colours = _colours(rows, sizes[0] + 1) if m and np.ptp(sizes) == 0 else None
    return Polygons(vertices, sizes, _corners(rows, sizes, 1), colours, face_colours)


def read_obj(path: Path) -> Polygons:
    text = "\n" + _uncommented(path).replace("\\\n", " ")
    points = re.findall(r"\n[ \t]*v[ \t](.*)", text)
    block = "\n".join(re.findall(r"\n[ \t]*f[ \t](.*)", text))
    rows = re.sub(r"/\S*", "", block).split("\n") if block else []
    sizes = np.fromiter(map(len, map(str.split, rows)), int, len(rows))
    if rows and sizes.min() < 3:
        raise InputError(f"face {sizes.argmin()} has fewer than three corners; is the file truncated?")
    corners = _corners(rows, sizes, 0) - 1
    if (corners < -1).any():
        # A negative index counts back from the last vertex that comes before its face.
        is_vertex = np.array(re.findall(r"\n[ \t]*([vf])[ \t]", text)) == "v"
        before = np.repeat(np.cumsum(is_vertex)[~is_vertex], sizes)
        corners = np.where(corners < -1, corners + 1 + before, corners)
    return Polygons(_table(points, float, range(3), "vertex"), sizes, corners, _colours(points, 3))


def _uncommented(path: Path) -> str:
    # Keywords and numbers are ASCII, so the encoding of names and comments does not matter.
    with path.open("rb") as file:
        encoding = "utf-16" if file.read(2) in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
    # Neither format has commas, but some exporters follow their locale's decimal mark.
    return re.sub(r"#.*", "", path.read_text(encoding, errors="replace")).replace(",", ".")


def _table(rows: list[str], dtype: type, columns: Iterable[int], what: str) -> np.ndarray:
    columns = list(columns)
    if not rows:
        return np.empty((0, len(columns)), dtype)
    try:
        return np.loadtxt(rows, dtype, usecols=columns, ndmin=2)
    except ValueError as error:
        place = re.search(r"at row (\d+)(,?)", str(error))
        # NumPy counts a row with a bad number from 0, and a short row from 1.
        line = repr(rows[int(place[1]) - (not place[2])].strip()[:60]) if place else error
        raise InputError(f"a {what} has a bad or missing number: {line}") from error


def _corners(rows: list[str], sizes: Ints, skip: int) -> Ints:
    corners, first = np.empty(sizes.sum(), int), np.cumsum(sizes) - sizes
    for size in np.unique(sizes):
        chosen = np.flatnonzero(sizes == size)
        group = rows if len(chosen) == len(rows) else [rows[i] for i in chosen]
        corners[first[chosen, None] + np.arange(size)] = _table(group, int, range(skip, skip + size), "face")
    return corners


def _colours(rows: list[str], column: int) -> np.ndarray | None:
    """The three numbers from that column on, if every row has them."""
    if not rows or any(len(row.split()) < column + 3 for row in rows):
        return None
    return _table(rows, float, range(column, column + 3), "colour")

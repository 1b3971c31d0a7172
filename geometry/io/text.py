"""OFF and OBJ, which are tables of numbers that NumPy reads.

The mesh libraries reorder or drop their vertices, lose their polygons, or accept a damaged file.
"""

import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from geometry.arrays import Ints
from geometry.io.polygons import COLOUR, Fields, Polygons
from hurwitz.errors import InputError
from hurwitz.files import read_text


def read_off(path: Path) -> Polygons:
    """An OFF file in text, with its colours if it has any."""
    text = _uncommented(path)
    header = re.match(r"\s*(?:(?:ST)?(C?N?C?)OFF)?\s*(\d+)[ \t]+(\d+).*", text, re.IGNORECASE)
    if not header:
        raise InputError("no OFF header with the counts of vertices and faces")
    variant = (header[1] or "").upper()
    vertex_count = int(header[2])
    face_count = int(header[3])
    body = text[header.end() :]
    lines = list(filter(str.strip, body.split("\n")))
    promised = vertex_count + face_count
    if len(lines) != promised and (wrapped := _wrapped_off(body.split(), vertex_count, face_count)):
        return wrapped
    promise = f"the header promises {vertex_count:,} vertices and {face_count:,} faces"
    if len(lines) < promised:
        raise InputError(f"the file is truncated: {promise}, but only {len(lines):,} lines follow")
    if face_count and len(lines) > promised and re.match(r"\s*\d+(\s+\d+){3}", lines[promised]):
        raise InputError(f"{promise}, but more faces follow")

    points = lines[:vertex_count]
    rows = lines[vertex_count:promised]
    vertices = _table(points, float, range(3), "vertex")
    sizes = _table(rows, int, [0], "face")[:, 0]
    if rows and not 0 < sizes.min() <= sizes.max() < max(map(len, rows)):
        raise InputError("a face has an impossible number of corners")
    first_colour = 6 if "N" in variant else 3
    vertex_fields = _colours(points, np.full(len(points), first_colour)) if "C" in variant else {}
    return Polygons(vertices, sizes, _corners(rows, sizes, 1), vertex_fields, _colours(rows, sizes + 1))


def _wrapped_off(words: list[str], vertex_count: int, face_count: int) -> Polygons | None:
    """The mesh, if the words are just its numbers. The format lets lines break anywhere between them."""
    place = 3 * vertex_count
    faces = []
    try:
        for _ in range(face_count):
            end = place + 1 + max(int(words[place]), 0)
            faces.append([int(word) for word in words[place + 1 : end]])
            place = end
        if place != len(words):
            return None
        return Polygons.from_rows(np.array(words[: 3 * vertex_count], float).reshape(-1, 3), faces)
    except ValueError, IndexError:
        return None


def read_obj(path: Path) -> Polygons:
    """The `v` and `f` lines of an OBJ file, with its vertex colours if it has any."""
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
    vertices = _table(points, float, range(3), "vertex")
    return Polygons(vertices, sizes, corners, _colours(points, np.full(len(points), 3)))


def _uncommented(path: Path) -> str:
    text = read_text(path).replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")
    # Neither format has commas, but some exporters follow their locale's decimal mark.
    return re.sub(r"#.*", "", text).replace(",", ".").rstrip("\x1a")


def _table(rows: list[str], dtype: type, columns: Iterable[int], what: str) -> np.ndarray:
    columns = list(columns)
    if not rows:
        return np.empty((0, len(columns)), dtype)
    try:
        return np.loadtxt(rows, dtype, usecols=columns, ndmin=2)
    except ValueError as error:
        place = re.search(r"at row (\d+)(,?)", str(error))
        if not place:
            raise InputError(f"a {what} has a bad or missing number: {error}") from error
        # NumPy counts a row with a bad number from 0, and a short row from 1.
        row = int(place[1]) if place[2] else int(place[1]) - 1
        raise InputError(f"a {what} has a bad or missing number: {rows[row].strip()[:60]!r}") from error


def _groups(rows: list[str], keys: Ints) -> Iterable[tuple[int, Ints, list[str]]]:
    """Each distinct key, with the numbers and the text of the rows that have it."""
    for key in np.unique(keys):
        chosen = np.flatnonzero(keys == key)
        yield key, chosen, rows if len(chosen) == len(rows) else [rows[i] for i in chosen]


def _corners(rows: list[str], sizes: Ints, skip: int) -> Ints:
    corners = np.empty(sizes.sum(), int)
    first = np.cumsum(sizes) - sizes
    for size, chosen, group in _groups(rows, sizes):
        corners[first[chosen, None] + np.arange(size)] = _table(group, int, range(skip, skip + size), "face")
    return corners


def _colours(rows: list[str], columns: Ints) -> Fields:
    """The three numbers from each row's given column on, if every row has them."""
    if not rows or any(len(row.split()) < column + 3 for row, column in zip(rows, columns, strict=True)):
        return {}
    colours = np.empty((len(rows), 3))
    for column, chosen, group in _groups(rows, columns):
        colours[chosen] = _table(group, float, range(column, column + 3), "colour")
    return {COLOUR: colours}

"""PLY, whose elements are records that NumPy reads.

The mesh libraries refuse or misread polygons of mixed sizes that have further properties.
"""

import re
import struct
import warnings
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from geometry.io.polygons import Fields, Polygons, strip_triangles
from hurwitz.errors import InputError

_TYPES = {
    "char": "i1",
    "uchar": "u1",
    "short": "i2",
    "ushort": "u2",
    "int": "i4",
    "uint": "u4",
    "float": "f4",
    "double": "f8",
}
_BYTE_ORDERS: dict[str, Literal["=", "<", ">"]] = {
    "ascii": "=",
    "binary_little_endian": "<",
    "binary_big_endian": ">",
}

_STRAY_BYTES = 16
"""Bytes after the last element that are taken for an exporter's padding, whatever they are."""


class _Property(NamedTuple):
    """`declared` is the header's type; `stored` and a list's `length` are as the body holds them."""

    name: str
    declared: np.dtype
    stored: np.dtype
    length: np.dtype | None


class _Element(NamedTuple):
    name: str
    rows: int
    properties: list[_Property]


class _Columns(NamedTuple):
    """An element's single values, and its lists as pairs (lengths, all their items in one row)."""

    scalars: Fields
    lists: dict[str, tuple[np.ndarray, np.ndarray]]


def read_ply(path: Path) -> Polygons:
    """Vertices, polygons or strips, and every other single-valued property as a field."""
    elements, body = _split(path.read_bytes())
    columns = {}
    offset = 0
    for element in elements:
        columns[element.name], offset = _read_element(element, body, offset)
    if len(body) - offset > _STRAY_BYTES and body[offset:].strip(b"\0\r\n "):
        raise InputError("the file holds more than its header promises")
    nothing = _Columns({}, {})
    fields = columns.get("vertex", nothing).scalars
    if not {"x", "y", "z"} <= fields.keys():
        raise InputError("the header has no vertices with x, y and z")
    vertices = np.column_stack([fields.pop(axis) for axis in "xyz"])
    faces = columns.get("face", nothing)
    sizes, corners = _indices(faces)
    if len(sizes):
        return Polygons(vertices, sizes, corners, fields, faces.scalars)
    sizes, corners = _indices(columns.get("tristrips", nothing))
    return Polygons.from_rows(vertices, strip_triangles(sizes, corners)[0], fields)


def _indices(columns: _Columns) -> tuple[np.ndarray, np.ndarray]:
    for name in ("vertex_indices", "vertex_index"):
        if name in columns.lists:
            return columns.lists[name]
    return np.empty(0, int), np.empty(0, int)


def _split(data: bytes) -> tuple[list[_Element], bytes]:
    """The header's elements, and the body. A body of text becomes a binary one of float64 numbers."""
    if not re.match(rb"\W*ply\s", data, re.IGNORECASE):
        raise InputError("not a PLY file: it does not start with 'ply'")
    # After a binary header that ends in a bare line feed, a carriage return is data.
    end = re.search(rb"(\r\n|\r|\n)[ \t]*end_header[ \t]*(?:\1|\r?\n)", data)
    if not end:
        raise InputError("the file is truncated in its header")
    form = "ascii"
    elements: list[_Element] = []
    for keyword, *words in filter(None, map(str.split, data[: end.start()].decode("latin-1").splitlines())):
        if keyword == "format":
            form = words[0]
        elif keyword == "element":
            elements.append(_Element(words[0], int(words[1]), []))
        elif keyword == "property":
            elements[-1].properties.append(_property(words, form))
    body = data[end.end() :]
    return elements, _numbers(body).tobytes() if form == "ascii" else body


def _numbers(text: bytes) -> np.ndarray:
    # The format has no commas, but some exporters follow their locale's decimal mark.
    plain = text.replace(b",", b".").rstrip(b"\0\x1a \t\r\n")
    try:
        with warnings.catch_warnings(action="error"):  # Before version 2.3, NumPy only warns.
            return np.fromstring(plain, sep=" ")
    except (ValueError, DeprecationWarning) as error:
        word = re.search(rb"\S*[^-+.\deE\s]\S*", plain)
        raise InputError(
            f"{word[0][:40].decode('latin-1')!r} is not a number" if word else "a number is damaged"
        ) from error


def _property(words: list[str], form: str) -> _Property:
    def declared(name: str) -> np.dtype:
        return np.dtype(_TYPES.get(name, name))

    def stored(name: str) -> np.dtype:
        return np.dtype(float) if form == "ascii" else declared(name).newbyteorder(_BYTE_ORDERS[form])

    if words[0] == "list":
        return _Property(words[3], declared(words[2]), stored(words[2]), stored(words[1]))
    return _Property(" ".join(words[1:]), declared(words[0]), stored(words[0]), None)


def _read_element(element: _Element, body: bytes, offset: int) -> tuple[_Columns, int]:
    """The element that starts at an offset, and the offset of the next."""
    if element.rows <= 0 or not element.properties:
        scalars = {p.name: np.empty(0, p.declared) for p in element.properties if p.length is None}
        return _Columns(scalars, {}), offset
    starts, lengths, end = _walk(element._replace(rows=1), body, offset)
    step = end - offset
    if offset + step * element.rows <= len(body):
        # Most files have lists of one length, so that each property is a strided view.
        def view(start: int, dtype: np.dtype, count: int) -> np.ndarray:
            return np.ndarray((element.rows, count), dtype, body, start, (step, dtype.itemsize))

        layout = list(zip(element.properties, starts[0].tolist(), lengths[0].tolist(), strict=True))
        if all(
            p.length is None or (view(start - p.length.itemsize, p.length, 1) == length).all()
            for p, start, length in layout
        ):
            items = [view(start, p.stored, length) for p, start, length in layout]
            every_length = np.broadcast_to(lengths, (element.rows, len(layout)))
            return _columns(element, items, every_length), offset + step * element.rows
    starts, lengths, end = _walk(element, body, offset)
    items = [_gather(body, p.stored, starts[:, i], lengths[:, i]) for i, p in enumerate(element.properties)]
    return _columns(element, items, lengths), end


def _counter(length: np.dtype | None) -> struct.Struct | None:
    """What reads the length of a list; None for a single value."""
    return None if length is None else struct.Struct(length.byteorder.replace("|", "=") + length.char)


def _walk(element: _Element, body: bytes, offset: int) -> tuple[np.ndarray, np.ndarray, int]:
    """Where each property's items start in each row (rows, properties), how many it has, and the end."""
    steps = [(p.stored.itemsize, _counter(p.length)) for p in element.properties]
    starts = []
    lengths = []
    for row in range(element.rows):
        for size, counter in steps:
            length = 1
            if counter is not None:
                if offset + counter.size <= len(body):
                    length = int(counter.unpack_from(body, offset)[0])
                offset += counter.size
            starts.append(offset)
            lengths.append(length)
            offset += size * length
            if length < 0 or offset > len(body):
                raise InputError(f"the file is truncated or damaged at {element.name} {row:,}")
    return np.reshape(starts, (element.rows, -1)), np.reshape(lengths, (element.rows, -1)), offset


def _gather(body: bytes, dtype: np.dtype, starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Runs of items, which start at any byte, in one row."""
    at_every_byte: np.ndarray = np.ndarray(len(body) - dtype.itemsize + 1, dtype, body, 0, (1,))
    place_in_run = np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths)
    return at_every_byte[np.repeat(starts, lengths) + place_in_run * dtype.itemsize]


def _columns(element: _Element, items: list[np.ndarray], lengths: np.ndarray) -> _Columns:
    columns = _Columns({}, {})
    for p, values, counts in zip(element.properties, items, lengths.T, strict=True):
        cast = values.astype(p.declared).ravel()
        if p.stored.kind != p.declared.kind and not np.array_equal(cast, values.ravel()):
            cast = values.ravel()  # The text does not fit the type that its header declares.
        if p.length is None:
            columns.scalars[p.name] = cast
        else:
            columns.lists[p.name] = np.array(counts), cast
    return columns

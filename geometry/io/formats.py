"""STL, FreeSurfer, GIfTI and NumPy files, each through the library call that keeps the file's order."""

import io
from pathlib import Path
from typing import Any

import numpy as np

from geometry.io.polygons import Polygons
from hurwitz.errors import InputError
from hurwitz.guard import VERTEX_KEYS

FACE_KEYS = ("faces", "triangles", "tris", "f", "face", "cells", "polygons")
"""What people call the faces in an .npz mesh, in lower case."""

_STL_TITLE = 80
_STL_HEADER = 84
_STL_TRIANGLE = 50
"""Bytes of a binary STL file's title, of that with its count, and of each triangle."""


def read_stl(path: Path) -> Polygons:
    """Three vertices for each triangle, as the file has them."""
    from trimesh.exchange.stl import load_stl

    loaded = load_stl(io.BytesIO(_without_padding(path.read_bytes())))
    solids = [solid["vertices"] for solid in loaded.get("geometry", {"": loaded}).values()]
    if not solids:
        raise InputError("no complete solid: the file is truncated, or is not STL")
    vertices = np.concatenate(solids)
    return Polygons.from_rows(vertices, np.arange(len(vertices)).reshape(-1, 3))


def _without_padding(data: bytes) -> bytes:
    """A binary STL file up to its last triangle. Text, read as a count, is larger than any such file."""
    count = int.from_bytes(data[_STL_TITLE:_STL_HEADER], "little")
    end = _STL_HEADER + _STL_TRIANGLE * count
    if end > len(data):
        return data.replace(b"\r", b"\n") if data.isascii() else data  # Trimesh misses bare carriage returns.
    more, odd_bytes = divmod(len(data[end:]), _STL_TRIANGLE)
    if more and not odd_bytes and not count:
        # A program that streams its triangles cannot go back to count them.
        return data[:_STL_TITLE] + more.to_bytes(4, "little") + data[_STL_HEADER:]
    if more and not odd_bytes and len(set(data[end:])) > 1 and not data[end:].isascii():
        raise InputError(f"the header promises {count:,} triangles, but the file holds {count + more:,}")
    return data[:end]


def read_freesurfer(path: Path) -> Polygons:
    """A FreeSurfer surface."""
    import nibabel.freesurfer

    return Polygons.from_rows(*nibabel.freesurfer.read_geometry(path))


def load_gifti(path: Path) -> Any:
    """Nibabel's image of a GIfTI file, whatever the case of its name."""
    from nibabel.gifti import GiftiImage

    return GiftiImage.from_file_map(GiftiImage.make_file_map({"image": str(path)}))


def read_gifti(path: Path) -> Polygons:
    """The first surface of a GIfTI file."""
    image = load_gifti(path)
    points = image.get_arrays_from_intent("pointset")
    triangles = image.get_arrays_from_intent("triangle")
    if not points:
        raise InputError("this GIfTI file holds values but no surface; give it as a signal")
    return Polygons.from_rows(points[0].data, triangles[0].data if triangles else [])


def load_arrays(path: Path) -> dict[str, np.ndarray]:
    """The arrays of an .npz archive. Those that would need unpickling are empty arrays of objects."""
    arrays = {}
    with path.open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
        for name in archive.files:
            try:
                arrays[name] = np.asarray(archive[name])
            except ValueError as error:
                if "allow_pickle" not in str(error):
                    raise
                arrays[name] = np.empty(0, object)
    return arrays


def read_npz(path: Path) -> Polygons:
    """Vertices and faces under their usual names; other arrays with a row for each are fields."""
    arrays = load_arrays(path)
    names = {name.lower(): name for name in arrays}
    vertex_key = next((names[key] for key in VERTEX_KEYS if key in names), None)
    face_key = next((names[key] for key in FACE_KEYS if key in names), None)
    if vertex_key is None:
        raise InputError(f"a mesh needs arrays named vertices and faces; this has {', '.join(arrays)}")
    vertices = arrays.pop(vertex_key)
    faces = np.empty((0, 3), int) if face_key is None else arrays.pop(face_key)
    if object in (vertices.dtype, faces.dtype):
        raise InputError("the vertices or faces are pickled objects, which are never loaded")
    polygons = Polygons.from_arrays(vertices, faces)
    for name, values in arrays.items():
        if values.shape[:1] == (len(polygons.vertices),):
            polygons.vertex_fields[name] = values
        if values.shape[:1] == (len(polygons.sizes),) and values.size:
            polygons.face_fields[name] = values
    return polygons

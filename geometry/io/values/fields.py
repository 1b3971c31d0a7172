"""The named arrays of mesh files, JSON, NumPy archives, GIfTI and FreeSurfer files."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from geometry.io.formats import load_arrays, load_gifti
from geometry.io.meshes import MESH_READERS, read_polygons
from geometry.io.opening import first_bytes, suffix_of
from geometry.io.polygons import COLOUR, Fields
from geometry.io.values.columns import StoredValues
from geometry.io.values.ids import Place
from geometry.io.values.named import RGB_PROPERTIES, Field, placed_by_ids
from hurwitz import authorship, guard
from hurwitz.errors import InputError
from hurwitz.files import read_text

_RGB_ARRAYS = (COLOUR, "color", "colours", "colors", "rgb", "rgba", "vertex_colors", "face_colors")

_NPY_START = b"\x93NUMPY"
_CURVATURE_START = b"\xff\xff\xff"


def read_fields(path: Path, vertex_count: int | None = None) -> list[Field] | None:
    """The fields of an unpacked file, or None if it is a table in text.

    A GIfTI file may list only some vertices. With their total, the others are missing values.
    """
    suffix = suffix_of(path)
    start = first_bytes(path)
    if suffix == ".npy" or start.startswith(_NPY_START):
        array = np.load(path, allow_pickle=False)
        if array.dtype.names is None:
            return [Field("", StoredValues(array))]
        return placed_by_ids([Field(name, StoredValues(array[name])) for name in array.dtype.names])
    if suffix == ".gii":
        return _gifti_fields(path, vertex_count)
    if suffix in (".annot", ".mgh", ".mgz") or start.startswith(_CURVATURE_START):
        return [Field("", StoredValues(_freesurfer_values(path, suffix, vertex_count), "vertices"))]
    if suffix == ".json":
        return placed_by_ids(list(_json_fields(json.loads(read_text(path)), "")))
    if suffix == ".npz" and "format_version" in authorship.array_names(path):
        raise InputError("this is a map or an image, not a signal; `covers lift` puts its values on the mesh")
    if suffix == ".npz":
        arrays = {name: values for name, values in load_arrays(path).items() if values.ndim}
        if not any(name.lower() in guard.VERTEX_KEYS and values.ndim == 2 for name, values in arrays.items()):
            return placed_by_ids([Field(name, StoredValues(values)) for name, values in arrays.items()])
    if suffix in MESH_READERS:
        polygons = read_polygons(path)
        return _mesh_fields(polygons.vertex_fields, "vertices") + _mesh_fields(polygons.face_fields, "faces")
    return None


def _mesh_fields(arrays: Fields, on: Place) -> list[Field]:
    fields = [Field(name, StoredValues(values, on)) for name, values in arrays.items() if name != COLOUR]
    colours = _colours(arrays)
    return fields if colours is None else [Field(COLOUR, StoredValues(colours, on)), *fields]


def _colours(arrays: Fields) -> np.ndarray | None:
    """RGB from 0 to 1, since integers would be taken for labels."""
    options = []
    for properties in RGB_PROPERTIES:
        if set(properties) <= arrays.keys():
            options.append(np.column_stack([arrays[name] for name in properties]))
    for name, values in arrays.items():
        if name.lower() in _RGB_ARRAYS and values.shape[1:] in ((3,), (4,)):
            options.append(values[:, :3])
    if not options or not options[0].size:
        return None
    colours = options[0]
    if colours.dtype in (np.uint8, np.uint16):
        return colours / np.iinfo(colours.dtype).max
    return colours / (255.0 if np.nanmax(colours) > 1 else 1.0)


def _json_fields(content: Any, name: str) -> Iterator[Field]:
    """Each list of numbers, under the keys that lead to it with dots between them."""
    if isinstance(content, dict) and content and all(key.isdecimal() for key in content):
        # Pandas writes a column as an object whose keys number the rows.
        keys = sorted(content, key=int)
        if int(keys[0]) in (0, 1) and int(keys[-1]) - int(keys[0]) == len(keys) - 1:
            content = [content[key] for key in keys]
    if isinstance(content, list) and content and all(isinstance(row, dict) for row in content):
        # Records hold a list for each of their keys.
        names = dict.fromkeys(key for row in content for key in row)
        content = {key: [row.get(key) for row in content] for key in names}
    if isinstance(content, dict):
        for key, value in content.items():
            yield from _json_fields(value, f"{name}.{key}" if name else key)
    elif isinstance(content, list) and content:
        try:
            values = np.array(content, float)
        except ValueError, TypeError:
            if all(isinstance(item, str | None) for item in content):
                return
            values = np.empty(len(content), object)  # It is listed, and refused if it is chosen.
        yield Field(name, StoredValues(values, typed=False))


def _gifti_fields(path: Path, vertex_count: int | None) -> list[Field]:
    """All data arrays as the channels of one unnamed field, and each under its own name or number."""
    from nibabel.nifti1 import intent_codes

    image = load_gifti(path)
    structure = {intent_codes.code[name] for name in ("pointset", "triangle", "node index")}
    arrays = [array for array in image.darrays if array.intent not in structure]
    if not arrays:
        raise InputError("this GIfTI file holds a surface but no values")
    indices = image.get_arrays_from_intent("node index")

    # Some programs store labels as floats.
    typed = any(array.intent != intent_codes.code["label"] for array in arrays)

    def placed(values: np.ndarray) -> StoredValues:
        found = _scattered(values, indices[0].data.ravel(), vertex_count) if indices else StoredValues(values)
        return found._replace(typed=typed and found.typed)

    fields = [Field("", placed(np.column_stack([array.data for array in arrays])))]
    if len(arrays) > 1 or arrays[0].meta.get("Name"):
        for number, array in enumerate(arrays, 1):
            fields.append(Field(array.meta.get("Name") or str(number), placed(array.data)))
    return fields


def _scattered(values: np.ndarray, vertices: np.ndarray, vertex_count: int | None) -> StoredValues:
    """Each value at the vertex that the index array names."""
    count = int(vertices.max()) + 1 if vertex_count is None else vertex_count
    if len(np.unique(vertices)) != len(values) or vertices.min() < 0 or vertices.max() >= count:
        raise InputError(f"its node indices do not name {len(values):,} distinct vertices among {count:,}")
    labels = values.dtype.kind != "f"
    if len(values) == count:
        return StoredValues(values[np.argsort(vertices)], "vertices", ("placed by its node indices",))
    full = np.full((count, *values.shape[1:]), np.nan)
    full[vertices] = values
    return StoredValues(full, "vertices", ("placed by its node indices",), typed=not labels)


def _freesurfer_values(path: Path, suffix: str, vertex_count: int | None) -> np.ndarray:
    from nibabel import freesurfer

    if suffix == ".annot":
        return freesurfer.read_annot(path)[0]
    if suffix in (".mgh", ".mgz"):
        volume = np.asarray(freesurfer.MGHImage.from_filename(path).dataobj)
        if np.prod(volume.shape[:3]) == vertex_count:  # FreeSurfer may fold a long row into a few slices.
            volume = volume.reshape(-1, *volume.shape[3:], order="F")
        return np.squeeze(volume)
    return freesurfer.read_morph_data(path)

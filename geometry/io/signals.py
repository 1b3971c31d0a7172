"""Values on a mesh's vertices or faces, from and to files."""

from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from geometry.io.columns import parse_columns
from geometry.io.formats import load_gifti
from geometry.io.meshes import read_polygons, reading, suffix_of
from geometry.mesh import Mesh
from hurwitz.errors import InputError
from hurwitz.files import PathLike, atomic, read_text

Place = Literal["vertices", "faces"]

_DELIMITERS = {".txt": " ", ".csv": ",", ".tsv": "\t"}
SIGNAL_SUFFIXES = (".npy", *_DELIMITERS, ".gii", ".gii.gz")
"""The endings that `write_signal` knows."""


class Signal(NamedTuple):
    """One value, or one row of values, for each vertex or face of an input mesh. Integers are labels."""

    values: np.ndarray
    on: Place


def read_signal(path: PathLike, mesh: Mesh, on: Place | None = None) -> Signal:
    """Read values for a mesh. Their number says whether they are on its vertices or its faces.

    Where the mesh has polygons there may be a value for each polygon, or for each triangle.

    Raises:
        InputError: The file is damaged, or the number of values fits neither or, without `on`, both.
    """
    values, held_on = _read(Path(path), on)
    polygons = mesh.polygon_count
    counts: dict[Place, set[int]] = {"vertices": {len(mesh.vertices)}, "faces": {polygons, len(mesh.faces)}}
    allowed = [place for place in counts if place == (held_on or on or place)]
    fitting = [place for place in allowed if len(values) in counts[place]]
    if not fitting:
        raise InputError(
            f"{path}: {len(values)} values{f' for the {allowed[0]}' if len(allowed) == 1 else ''}, "
            f"but the mesh has {len(mesh.vertices)} vertices and {polygons} faces"
        )
    if len(fitting) > 1:
        raise InputError(
            f"{path}: the mesh has {len(values)} vertices and as many faces; add --on vertices or --on faces"
        )
    return Signal(values, fitting[0])


def read_values(path: PathLike) -> np.ndarray:
    """The finite values (n,) or (n, channels) of a signal file, whatever mesh they belong to."""
    return _read(Path(path), None)[0]


def _read(path: Path, on: Place | None) -> tuple[np.ndarray, Place | None]:
    """The values, and where they are if the format says so."""
    suffix = suffix_of(path)
    held_on: Place | None = None
    with reading(path) as start:
        if start.startswith(b"\x93NUMPY") or suffix == ".npy":
            values = np.load(path, allow_pickle=False)
        elif suffix in (".gii", ".gii.gz"):
            values = _read_gifti(path)
        elif suffix in (".annot", ".mgh", ".mgz") or start.startswith(b"\xff\xff\xff"):
            values, held_on = _read_freesurfer(path, suffix), "vertices"
        elif suffix in (".ply", ".off", ".obj", ".gltf", ".glb"):
            values, held_on = _read_colours(path, start, on)
        else:
            values = parse_columns(read_text(path))
            # Labels often come as 3.0e+00, and must not be blended.
            whole = 1 in values.shape and (np.abs(values) < 2**53).all() and not (values % 1).any()
            values = values.astype(np.int64) if whole else values
        values = values.ravel() if 1 in values.shape[:2] and values.ndim == 2 else values
        if values.dtype.kind not in "biuf" or values.ndim not in (1, 2) or not values.size:
            raise InputError(
                f"expected numbers of shape (n,) or (n, channels), not {values.dtype} {values.shape}"
            )
        if not np.isfinite(values).all():
            place = np.argwhere(~np.isfinite(values))[0]
            raise InputError(
                f"value {place[0]} (counted from 0) is {values[tuple(place)]}; it must be finite"
            )
    return values.astype(values.dtype.newbyteorder("="), copy=False), held_on


def _read_gifti(path: Path) -> np.ndarray:
    from nibabel.nifti1 import intent_codes

    structure = {intent_codes.code[name] for name in ("pointset", "triangle", "node index")}
    arrays = [array.data for array in load_gifti(path).darrays if array.intent not in structure]
    if not arrays:
        raise InputError("this GIfTI file holds a surface but no values")
    return np.column_stack(arrays)


def _read_freesurfer(path: Path, suffix: str) -> np.ndarray:
    from nibabel import freesurfer

    if suffix == ".annot":
        return freesurfer.read_annot(path)[0]
    if suffix in (".mgh", ".mgz"):
        return np.squeeze(freesurfer.MGHImage.from_filename(path).dataobj)
    return freesurfer.read_morph_data(path)


def _read_colours(path: Path, start: bytes, on: Place | None) -> tuple[np.ndarray, Place]:
    """RGB from 0 to 1, since integers would be taken for labels."""
    polygons = read_polygons(path, start)
    on = on or ("faces" if polygons.vertex_colours is None else "vertices")
    colours = polygons.vertex_colours if on == "vertices" else polygons.face_colours
    if colours is None:
        raise InputError("the mesh has no vertex or face colours to use as a signal")
    if colours.dtype in (np.uint8, np.uint16):
        return colours / np.iinfo(colours.dtype).max, on
    return colours / (255.0 if colours.max() > 1 else 1.0), on


def write_signal(path: PathLike, values: np.ndarray) -> None:
    """Write values (n,) or (n, channels) as NPY, text, CSV, TSV or GIfTI. Only GIfTI rounds, to 32 bits."""
    suffix, values = suffix_of(Path(path)), np.asarray(values)
    if suffix not in SIGNAL_SUFFIXES:
        raise InputError(f"{path}: values can be written as {', '.join(SIGNAL_SUFFIXES)}")
    table, labels = values.reshape(len(values), -1), values.dtype.kind in "biu"
    with atomic(path) as partial:
        if suffix in _DELIMITERS:
            np.savetxt(partial, table, "%d" if labels else "%s", _DELIMITERS[suffix])
        elif suffix == ".npy":
            with partial.open("wb") as file:
                np.save(file, values, allow_pickle=False)
        else:
            from nibabel import gifti

            names = gifti.GiftiLabelTable()
            for key in np.unique(table).tolist() if labels else []:
                names.labels.append(gifti.GiftiLabel(int(key)))
                names.labels[-1].label = str(key)
            dtype, intent = (np.int32, "label") if labels else (np.float32, "none")
            arrays = [gifti.GiftiDataArray(column.astype(dtype), intent) for column in table.T]
            gifti.GiftiImage(darrays=arrays, labeltable=names).to_filename(partial)

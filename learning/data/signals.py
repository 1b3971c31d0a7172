"""A sample's mesh, targets and input signals, read and checked against each other."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from geometry.arrays import Floats, Ints
from geometry.image.mixing import averaging
from geometry.io import as_mesh, field_names, read_signal, read_values
from geometry.mesh import Mesh
from hurwitz.errors import InputError
from hurwitz.files import stem_of
from learning.data.cache import digest, mesh_key
from learning.data.samples import Sample, SignalFile

Place = Literal["faces", "vertices"]

TEXTURE = "texture"
"""The name of the signal that a textured mesh has without any file of its own."""

UNLABELLED = -1
"""The label of a place that counts in neither loss nor score. Among floats, NaN says the same."""


class MeshValues(NamedTuple):
    """A value, or a row of them, for each vertex or each triangle of a mesh."""

    values: np.ndarray
    on: Place


def with_mesh(sample: Sample) -> Sample:
    """The sample with its mesh in memory."""
    path = Path(sample.mesh) if isinstance(sample.mesh, str | os.PathLike) else sample.path
    return replace(sample, mesh=as_mesh(sample.mesh), path=path)


def loaded(sample: Sample) -> Sample:
    """The sample with its mesh in memory, and each input signal as float32 `MeshValues` (count, C)."""
    sample = with_mesh(sample)
    inputs = {name: read_floats(sample, source, name) for name, source in sample.inputs.items()}
    return replace(sample, inputs=inputs)


def identity(sample: Sample) -> str:
    """A key that two samples share if a network would see them as the same."""
    mesh = sample.mesh
    if not isinstance(mesh, Mesh):
        return mesh_key(mesh)
    # In single precision, which is all that many formats keep.
    signals = (signal.values for signal in sample.inputs.values())
    return digest(mesh.vertices.astype(np.float32), mesh.faces, *signals)


def read_floats(sample: Sample, source: Any, name: str) -> MeshValues:
    """A signal of a sample whose mesh is in memory, as float32 (count, C). NaN marks what is missing."""
    values, on = _read(sample, source, name, "values")
    values = values.astype(np.float32, copy=False).reshape(len(values), -1)
    if np.isinf(values).any():
        raise InputError(f"{_origin(sample, source, name)} has infinite values; mark missing ones as NaN")
    return MeshValues(values, on)


def read_label_values(sample: Sample) -> MeshValues:
    """The labels of a sample whose mesh is in memory, on the places that its file gives them for."""
    source = sample.target
    if isinstance(source, SignalFile) and source.path.suffix.lower() == ".eseg":
        return _read_edge_labels(sample, source.path)
    values, on = _read(sample, source, "labels", None)
    return MeshValues(_whole(values, _origin(sample, source, "labels")), on)


def read_labels(sample: Sample, on: Place = "faces") -> Ints:
    """A sample's label at each triangle or each vertex, by majority if its file has them elsewhere."""
    sample = with_mesh(sample)
    return labels_on(on, read_label_values(sample), sample.mesh)


def labels_on(place: Place, labels: MeshValues, mesh: Mesh) -> Ints:
    """Labels moved to the faces by the majority of their corners, or to the vertices by area."""
    if labels.on == place:
        return labels.values
    if place == "faces":
        return _majority(labels.values[mesh.faces])
    names, codes = np.unique(labels.values, return_inverse=True)
    votes = np.zeros((len(mesh.vertices), len(names)))
    np.add.at(votes, (mesh.faces, codes[:, None]), mesh.areas[:, None])
    return np.where(votes.any(axis=1), names[votes.argmax(axis=1)], UNLABELLED)


def floats_on(place: Place, signal: MeshValues, mesh: Mesh) -> Floats:
    """Values (count, C) moved to the faces as their corners' mean, or to the vertices by area.

    A vertex of no face takes the mean of all.
    """
    values = signal.values
    if signal.on == place:
        return values
    if place == "faces":
        return sum(values.take(corner, axis=0) for corner in mesh.faces.T) / 3  # type: ignore[return-value]
    corners = averaging(mesh.tails, np.repeat(mesh.areas, 3), len(mesh.vertices))
    corners.indices //= 3
    moved = corners[:, : len(values)].astype(values.dtype) @ values
    moved[np.diff(corners.indptr) == 0] = values.mean(axis=0)
    return moved


def _read(sample: Sample, source: Any, name: str, read_as: Literal["values"] | None) -> MeshValues:
    """A signal from a file or an array. One value a polygon becomes one a triangle."""
    mesh = sample.mesh
    if isinstance(source, MeshValues):
        return source
    if isinstance(source, str | os.PathLike):
        source = SignalFile(Path(source))
    if isinstance(source, SignalFile):
        values, on = _read_file(source, mesh, read_as)
    else:
        values = np.asarray(source.detach().cpu() if hasattr(source, "detach") else source)
        on = _place_of(values, mesh, _origin(sample, source, name))
    if on == "vertices":
        return MeshValues(values, "vertices")
    return MeshValues(values if len(values) == len(mesh.faces) else values[mesh.polygon_of], "faces")


def _read_file(source: SignalFile, mesh: Mesh, read_as: Literal["values"] | None) -> Any:
    path, field = source
    if field == TEXTURE and field not in field_names(path):
        return _read_texture(path), "faces"
    try:
        signal = read_signal(path, mesh, field=field, read_as=read_as)
    except InputError as error:
        if field is None:
            raise
        raise InputError(f"no file named {stem_of(path)}.{field}.*, nor that field of {error}") from error
    if signal.values.dtype.kind == "i" and signal.missing.any():
        # Where the file has the label -1 too, a missing one was given a lower number, which is no class.
        signal.values[signal.missing] = UNLABELLED
    return signal


def _read_texture(path: Path) -> Floats:
    from geometry.painting import read_textured

    model = read_textured(path)
    if not model.textures:
        raise InputError(f"{path} has no texture; the colours of its vertices or faces are the signal colour")
    return model.colours("faces")


def _place_of(values: np.ndarray, mesh: Mesh, origin: str) -> Place:
    if values.dtype.kind not in "biuf" or values.ndim not in (1, 2):
        raise InputError(f"{origin}: expected numbers (count,) or (count, channels), not {values.shape}")
    on_vertices = len(values) == len(mesh.vertices)
    on_faces = len(values) in (len(mesh.faces), mesh.polygon_count)
    if on_vertices and on_faces:
        raise InputError(f"{origin}: the mesh has as many vertices as faces; pass MeshValues(values, on)")
    if not (on_vertices or on_faces):
        raise InputError(
            f"{origin}: {len(values)} values, but the mesh has {len(mesh.vertices)} vertices "
            f"and {mesh.polygon_count} faces"
        )
    return "vertices" if on_vertices else "faces"


def _origin(sample: Sample, source: Any, name: str) -> str:
    return str(source.path) if isinstance(source, SignalFile) else f"{sample.source}, {name}"


def _whole(values: np.ndarray, origin: str) -> Ints:
    values = np.nan_to_num(values, nan=UNLABELLED) if values.dtype.kind == "f" else values
    if values.size != len(values) or (values % 1 != 0).any():
        raise InputError(
            f"{origin}: labels must be one column of whole numbers; for other values use --task regression"
        )
    return values.ravel().astype(np.int64, copy=False)


def _majority(triples: Ints) -> Ints:
    """The value that occurs twice in each row (m, 3), or else its first."""
    first, second, third = triples.T
    return np.where(second == third, second, first)


def _read_edge_labels(sample: Sample, path: Path) -> MeshValues:
    """MeshCNN's .eseg has a label for each edge, and PD-MeshNet's one for each face."""
    mesh = sample.mesh
    labels = _whole(read_values(path), str(path))
    if len(labels) == len(mesh.faces):
        return MeshValues(labels, "faces")
    edges = _edge_numbers(mesh)
    if len(labels) != edges.max() + 1:
        raise InputError(
            f"{path}: {len(labels)} labels, but {sample.source} has {edges.max() + 1} edges "
            f"and {len(mesh.faces)} faces"
        )
    return MeshValues(_majority(labels[edges]), "faces")


def _edge_numbers(mesh: Mesh) -> Ints:
    """(m, 3) the edge of each side of each face, with edges numbered as they are first met."""
    keys = mesh.edge_keys(mesh.tails, mesh.heads)
    _, first, edge = np.unique(keys, return_index=True, return_inverse=True)
    return first.argsort().argsort()[edge].reshape(-1, 3)

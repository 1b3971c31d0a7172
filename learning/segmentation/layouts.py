"""Folders of labelled meshes: the official human benchmark's, MeshCNN's, and a user's own."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from geometry.arrays import Floats, Ints
from geometry.io import MESH_SUFFIXES, read_mesh, read_signal, read_values
from geometry.mesh import Mesh
from hurwitz.errors import InputError
from hurwitz.files import files_under, read_text
from learning.data.splits import place_of
from learning.training import runs

LABEL_SUFFIXES = (".eseg", ".seg", ".txt", ".csv", ".tsv", ".npy", ".labels", ".annot")
MAX_CLASSES = 1000


@dataclass(frozen=True)
class Item:
    """A mesh file and its label file. `name` is the mesh's path within the data folder.

    A training mesh is drawn `repeats` times as often as others, if the recipe asks for balance.
    """

    name: str
    mesh: Path
    labels: Path
    split: str
    repeats: int = 1


@dataclass(frozen=True)
class Truth:
    """The label (M,), area (M,) and polygon (M,) of each triangle of a mesh file."""

    labels: Ints
    areas: Floats
    polygon: Ints


def find_items(folder: Path) -> list[Item]:
    """Pair each mesh under a folder with its labels, by name."""
    for root in (folder, folder / "sig17_seg_benchmark"):
        if (root / "meshes" / "train").is_dir() and (root / "segs").is_dir() and (items := _official(root)):
            return items
    meshes = _files(folder, MESH_SUFFIXES)
    if not meshes:
        raise InputError(
            f"{folder} holds no meshes; expected mesh files with a label file of the same stem each"
        )
    labels = _label_files(folder)
    return [_item(folder, mesh, _nearest(mesh, labels[mesh.stem.casefold()])) for mesh in meshes]


def has_classes(folder: Path) -> bool:
    """Whether a folder's meshes are sorted into subfolders by class, and have no label files."""
    meshes, labels = _files(folder, MESH_SUFFIXES), _label_files(folder)
    groups = {place_of(mesh)[1] for mesh in meshes}
    return len(groups) > 1 and 2 * sum(mesh.stem.casefold() in labels for mesh in meshes) < len(meshes)


def _files(folder: Path, suffixes: Sequence[str]) -> list[Path]:
    """Visible files, apart from predictions and those in run folders."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder")
    checkpoints = (runs.MODEL, runs.STATE)
    files = files_under(folder, (*suffixes, *checkpoints))
    trained = {path.parent for path in files if path.name in checkpoints} - {folder}
    return [
        path
        for path in files
        if path.name.lower().endswith(tuple(suffixes))
        and ".predicted." not in path.name
        and trained.isdisjoint(path.parents)
    ]


def _label_files(folder: Path) -> dict[str, list[Path]]:
    by_stem = defaultdict(list)
    for path in _files(folder, LABEL_SUFFIXES):
        by_stem[path.stem.casefold()].append(path)
    return by_stem


def _nearest(mesh: Path, candidates: list[Path]) -> Path:
    """Of the label files with a mesh's stem, the one whose path has most in common with the mesh's."""
    if not candidates:
        raise InputError(
            f"{mesh}: no label file named {mesh.stem} with an ending of {', '.join(LABEL_SUFFIXES)}"
        )
    likeness = [len(set(mesh.parent.parts) & set(path.parent.parts)) for path in candidates]
    best = [path for path, shared in zip(candidates, likeness, strict=True) if shared == max(likeness)]
    if len(best) > 1:
        raise InputError(f"{mesh}: both {best[0]} and {best[1]} could be its labels; remove one")
    return best[0]


def _item(root: Path, mesh: Path, labels: Path) -> Item:
    place = mesh.relative_to(root)
    return Item(place.as_posix(), mesh, labels, place_of(place)[0])


def _official(root: Path) -> list[Item]:
    """The layout of sig17_seg_benchmark, where registered meshes share a label file; else nothing."""
    rules = {
        r"train/adobe/(.+)": r"train/adobe/\1.txt",
        r"train/(faust|scape)/.+": r"train/\1/\1_corrected.txt",
        r"train/MIT_animation/meshes_([^/]+)/meshes/.+": r"train/mit/mit_\1_corrected.txt",
        r"test/shrec/(\d+)(?:_fix_orientation)?": r"test/shrec/shrec_\1_full.txt",
    }
    items = []
    for mesh in _files(root / "meshes", (".off", ".obj", ".ply")):
        place = mesh.relative_to(root / "meshes").with_suffix("").as_posix()
        superseded = mesh.with_stem(f"{mesh.stem}_fix_orientation").exists()
        if superseded or place in ("test/shrec/16", "test/shrec/18"):
            continue
        for pattern, template in rules.items():
            if match := re.fullmatch(pattern, place):
                items.append(_item(root, mesh, root / "segs" / match.expand(template)))
    for item in items:
        if not item.labels.is_file():
            raise InputError(f"{item.mesh}: its labels, {item.labels}, are missing")
    return items


def read_truth(item: Item) -> Truth:
    """Read labels on faces, on vertices or, from MeshCNN's .eseg, on edges. A face takes the majority."""
    mesh = read_mesh(item.mesh)
    polygon = mesh.polygon_of
    if item.labels.suffix.lower() == ".eseg":
        values, sides = read_values(item.labels), _edge_numbers(mesh)
        if len(values) != sides.max() + 1:
            raise InputError(
                f"{item.labels}: {len(values)} labels, but {item.mesh} has {sides.max() + 1} edges"
            )
    else:
        values, place = read_signal(item.labels, mesh)
        per_face = polygon if len(values) != len(polygon) else np.arange(len(polygon))
        sides = mesh.faces if place == "vertices" else np.repeat(per_face[:, None], 3, axis=1)
    if values.ndim != 1 or (values % 1 != 0).any():
        raise InputError(f"{item.labels}: labels must be one column of whole numbers")
    first, second, third = values.astype(np.int64)[sides].T
    return Truth(np.where(second == third, second, first), mesh.areas, polygon)


def _edge_numbers(mesh: Mesh) -> Ints:
    """(m, 3) the edge of each side of each face, with edges numbered as they are first met."""
    keys = mesh.edge_keys(mesh.tails, mesh.heads)
    _, first, edge = np.unique(keys, return_index=True, return_inverse=True)
    return first.argsort().argsort()[edge].reshape(-1, 3)


def class_names(folder: Path, labels: Sequence[int]) -> list[str]:
    """The lines of classes.txt, if it has one for each label in rising order; else the labels as text."""
    path = folder / "classes.txt"
    lines = [line.strip() for line in read_text(path).splitlines() if line.strip()] if path.is_file() else []
    return lines if len(lines) == len(labels) else [str(label) for label in labels]

"""Aneurysm segmentation on IntrA (Yang, Xia, Kin and Igarashi, CVPR 2020), over its five official folds."""

from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

from geometry.io import read_mesh
from hurwitz.delimited import read_lines, read_table
from hurwitz.errors import InputError
from learning.data.samples import Collection, Sample
from learning.data.signals import MeshValues
from learning.tasks.segmentation import PRESETS, Segmentation
from learning.training.folds import run_folds
from learning.training.report import Report
from learning.training.request import Request

CLASSES = ("vessel", "aneurysm")
FOLDS = 5

_LABEL_COLUMN = 6
"""A row of an .ad file holds a vertex's position, its normal and its label."""


def reproduce(data: Path, request: Request) -> Report:
    """Train a network for each fold. The IoU of a class is by vertex, as a mean over a fold's test meshes."""
    root = data / "IntrA" if (data / "IntrA").is_dir() else data
    tested = [_fold_names(root, fold) for fold in range(FOLDS)]
    names = sorted({name for fold in tested for name in fold})
    if len(names) < sum(map(len, tested)):
        raise InputError(f"{root / 'fileSplit'} lists a segment twice")
    samples = [_sample(root, name) for name in names]
    folds = [[replace(s, split="test") if s.name in fold else s for s in samples] for fold in tested]
    # A vessel has no left and right.
    recipe = request.recipe(PRESETS, mirror=True).for_samples(folds[0], request.settings)
    collection = Collection(str(data), samples, CLASSES, published=True)
    return run_folds(Segmentation, recipe, collection, folds, request, _ious)


def _ious(metrics: dict[str, Any]) -> dict[str, float]:
    return {f"{name}_iou": metrics["mesh_iou"][name] for name in reversed(CLASSES)}


def _fold_names(root: Path, fold: int) -> list[str]:
    """The test segments of a fold, such as AN117, from lines such as annotated/ad/AN117-_norm.ad."""
    path = root / "fileSplit" / "seg" / f"annSplit_{fold}.txt"
    if not path.is_file():
        raise InputError(f"{path} is missing; expected IntrA's folder, with annotated/ and fileSplit/")
    lines = read_lines(path).texts
    return [PurePosixPath(line.strip().replace("\\", "/")).name.removesuffix("-_norm.ad") for line in lines]


def _sample(root: Path, name: str) -> Sample:
    """The label 0 is vessel. Both 1 and 2, which marks the border, count as aneurysm."""
    path = root / "annotated" / "obj" / f"{name}_full.obj"
    annotation = root / "annotated" / "ad" / f"{name}-_norm.ad"
    mesh = read_mesh(path)
    table = read_table(annotation)
    if (len(table), table.width) != (len(mesh.vertices), _LABEL_COLUMN + 1):
        raise InputError(
            f"{annotation}: expected 7 columns for each of the {len(mesh.vertices)} vertices of {path}"
        )
    labels = (table.integers(_LABEL_COLUMN) > 0).astype(int)
    return Sample(name, mesh, target=MeshValues(labels, "vertices"), path=path)

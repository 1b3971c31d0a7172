"""The human segmentation benchmark of Maron et al. (Section 5.4, Table 3)."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from hurwitz.errors import InputError
from learning.data.samples import Collection, Sample, SignalFile, in_split
from learning.data.scanning import data_files, labelled_samples
from learning.data.signals import read_labels
from learning.tasks.segmentation import PRESETS, Segmentation
from learning.training import runner
from learning.training.report import Report
from learning.training.request import Request
from learning.training.runs import RunFolder

PARTS = ("head", "hand", "forearm", "upper arm", "torso", "thigh", "shin", "foot")

TABLE_3 = (
    ("Toric CNN", "WKS, AGD, curvature", "88.00%"),
    ("Geodesic Conv", "3D coordinates", "76.49%"),
    ("PointNet++", "3D coordinates", "90.77%"),
    ("Dynamic graph CNN", "3D coordinates", "89.72%"),
    ("Multi-directional Conv", "3D coordinates", "88.61%"),
    ("Learning Gims", "3D coordinates", "84.53%"),
    ("General covers (the paper)", "3D coordinates", "91.31%"),
)

_LABEL_FILES = {
    r"train/adobe/(.+)": r"train/adobe/\1.txt",
    r"train/(faust|scape)/.+": r"train/\1/\1_corrected.txt",
    r"train/MIT_animation/meshes_([^/]+)/meshes/.+": r"train/mit/mit_\1_corrected.txt",
    r"test/shrec/(\d+)(?:_fix_orientation)?": r"test/shrec/shrec_\1_full.txt",
}
"""From a mesh under meshes/, without its ending, to its labels under segs/."""
_LEFT_OUT = ("test/shrec/16", "test/shrec/18")


def reproduce(data: Path, request: Request) -> Report:
    """Run the benchmark from its official folder or MeshCNN's, and write Table 3 with our row."""
    samples = official_samples(data) or labelled_samples(data)
    if not in_split(samples, "test"):
        raise InputError(f"{data} has no test meshes; expected meshes/ and segs/, or train/, test/ and seg/")
    # The parts do not tell left from right, so a reflected body has the same labels.
    recipe = request.recipe(PRESETS, mirror=True).for_samples(samples, request.settings)
    _require_parts(in_split(samples, "test"))
    collection = Collection(str(data), balanced(samples), PARTS, published=True)
    experiment = runner.run(Segmentation, recipe, collection, request)
    simplified = samples[0].target.path.suffix.lower() == ".eseg"
    _write_table(experiment.folder, experiment.metrics, simplified)
    return experiment.folder.write_metrics(experiment.metrics)


def official_samples(data: Path) -> list[Sample]:
    """The meshes of sig17_seg_benchmark, where registered ones share a label file; else none."""
    root = data / "sig17_seg_benchmark" if (data / "sig17_seg_benchmark").is_dir() else data
    if not ((root / "meshes" / "train").is_dir() and (root / "segs").is_dir()):
        return []
    samples = []
    for mesh in data_files(root / "meshes"):
        place = mesh.relative_to(root / "meshes").with_suffix("").as_posix()
        superseded = mesh.with_stem(f"{mesh.stem}_fix_orientation").exists()
        if superseded or place in _LEFT_OUT or mesh.suffix.lower() not in (".off", ".obj", ".ply"):
            continue
        for pattern, template in _LABEL_FILES.items():
            if match := re.fullmatch(pattern, place):
                labels = root / "segs" / match.expand(template)
                if not labels.is_file():
                    raise InputError(f"{mesh}: its labels, {labels}, are missing")
                name = mesh.relative_to(root).as_posix()
                split: Any = place.partition("/")[0]
                samples.append(Sample(name, mesh, split, target=SignalFile(labels)))
    return samples


def balanced(samples: Sequence[Sample]) -> list[Sample]:
    """Repeat the meshes of small collections. The largest shows three people; the smallest, 41."""
    sizes = Counter(map(_collection_of, in_split(samples, "train")))
    largest = max(sizes.values(), default=1)
    return [replace(s, repeats=round(largest / (sizes[_collection_of(s)] or largest))) for s in samples]


def _collection_of(sample: Sample) -> str:
    match = re.search("adobe|faust|scape|mit_animation", sample.name.lower())
    return match[0] if match else ""


def _require_parts(samples: Sequence[Sample]) -> None:
    """Another data set's folder is refused here by its labels."""
    for sample in samples:
        strange = np.setdiff1d(read_labels(sample), np.arange(1, len(PARTS) + 1))
        if len(strange):
            raise InputError(f"{sample.target.path}: has the label {strange[0]}; expected 1 to {len(PARTS)}")


def _write_table(folder: RunFolder, metrics: dict[str, Any], simplified: bool) -> None:
    ours = (
        f"**This run** ({metrics['preset']}{', simplified meshes' if simplified else ''})",
        ", ".join(metrics["recipe"]["features"]),
        *(f"**{metrics[kind]:.2%}**" for kind in ("area_accuracy", "face_accuracy")),
    )
    note = (
        "The other rows are reported in the paper's Table 3, for the 18 full-resolution test meshes. "
        f"This run scored {metrics['counts']['test']} test meshes."
    )
    if simplified:
        note += " They are MeshCNN's simplified copies, so its row is a different measurement."
    rows = [*((*row, "") for row in TABLE_3), ours]
    folder.write_table(("Method", "Inputs", "Accuracy by area", "Accuracy by face"), rows, note)

"""The human segmentation benchmark of Maron et al. (Section 5.4, Table 3)."""

import re
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

from hurwitz.errors import InputError
from learning.segmentation import experiment
from learning.segmentation.layouts import Item, find_items
from learning.training import runs
from learning.training.processes import accelerator

PARTS = ("head", "hand", "forearm", "upper arm", "torso", "thigh", "shin", "foot")

_TABLE_3 = (
    ("Toric CNN", "WKS, AGD, curvature", "88.00%"),
    ("Geodesic Conv", "3D coordinates", "76.49%"),
    ("PointNet++", "3D coordinates", "90.77%"),
    ("Dynamic graph CNN", "3D coordinates", "89.72%"),
    ("Multi-directional Conv", "3D coordinates", "88.61%"),
    ("Learning Gims", "3D coordinates", "84.53%"),
    ("General covers (the paper)", "3D coordinates", "91.31%"),
)


def reproduce(data: Path, preset: str, out: Path, **options: Any) -> dict[str, Any]:
    """Run the benchmark from its official folder or MeshCNN's, and write Table 3 with our row."""
    items = find_items(data)
    if not any(item.split == "test" for item in items):
        raise InputError(f"{data} has no test meshes; expected meshes/ and segs/, or train/, test/ and seg/")
    # The parts do not tell left from right, so a reflected body has the same labels.
    options = {"mirror": True} | options
    metrics = experiment.run(data, balanced(items), preset, out, PARTS, **options)
    if accelerator().is_main_process:
        _write_table(out / "table.md", metrics, simplified=items[0].labels.suffix.lower() == ".eseg")
    return metrics


def source_of(item: Item) -> str:
    """The collection that a training mesh comes from."""
    match = re.search("adobe|faust|scape|mit_animation", item.name.lower())
    return match[0] if match else ""


def balanced(items: list[Item]) -> list[Item]:
    """Repeat the meshes of small collections. The largest shows three people; the smallest, 41."""
    sizes = Counter(source_of(item) for item in items if item.split == "train")
    largest = max(sizes.values(), default=1)
    return [replace(item, repeats=round(largest / (sizes[source_of(item)] or largest))) for item in items]


def _write_table(path: Path, metrics: dict[str, Any], simplified: bool) -> None:
    ours = (
        f"**This run** ({metrics['preset']}{', simplified meshes' * simplified})",
        ", ".join(metrics["recipe"]["features"]),
        *(f"**{metrics[kind]:.2%}**" for kind in ("area_accuracy", "face_accuracy")),
    )
    note = (
        "The other rows are reported in the paper's Table 3, for the 18 full-resolution test meshes. "
        f"This run scored {metrics['counts']['test']} test meshes."
        + " They are MeshCNN's simplified copies, so its row is a different measurement."
        * simplified
    )
    rows = [*((*row, "") for row in _TABLE_3), ours]
    runs.write_table(path, ("Method", "Inputs", "Accuracy by area", "Accuracy by face"), rows, note)

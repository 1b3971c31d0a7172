"""SHREC17 retrieval of randomly rotated shapes (Section 5.2, Table 1).

A folder of classes, such as ModelNet40, runs through the same code as a named stand-in.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from hurwitz.errors import InputError
from learning.benchmarks import modelnet, retrieval
from learning.benchmarks.layouts import benchmark_folders
from learning.data.samples import Collection, Sample, in_split
from learning.tasks.classification import Classification, ClassifierRecipe
from learning.training import runner
from learning.training.report import Report
from learning.training.request import Request
from learning.training.runs import is_first_process
from learning.training.settings import choose


def _rotated(preset: str, **changes: Any) -> ClassifierRecipe:
    return choose(modelnet.PRESETS, preset, rotation="any", votes=5, balance=False, **changes)


PRESETS = {
    "quick": _rotated("quick"),
    "cpu": _rotated("cpu", mixup=0.0),
    "paper": _rotated("paper", batch=32, rate=0.05, epochs=100),
}

_QUERIES = 10_265
"""The shapes of the official test split."""

TABLE_1 = [
    ("FURUYA_DLAN", "0.814", "0.683", "0.706", "0.656", "0.754"),
    ("Tatsuma_ReVGG", "0.705", "0.769", "0.719", "0.696", "0.783"),
    ("SHREC16-Bai_GIFT", "0.678", "0.667", "0.661", "0.607", "0.735"),
    ("Deng_CM-VGG-6DB", "0.412", "0.706", "0.472", "0.524", "0.642"),
    ("Spherical CNN", "0.701", "0.711", "0.699", "0.676", "0.756"),
    ("SO(3) equivariant CNNs", "0.717", "0.737", "-", "0.685", "-"),
    ("The paper", "0.749", "0.741", "0.734", "0.709", "0.794"),
]


def reproduce(data: Path, request: Request) -> Report:
    """Train, write the test split's ranked lists to `out`/covers/test_perturbed/, and score them."""
    recipe = request.recipe(PRESETS)
    preset = request.preset
    listed = retrieval.shrec17_samples(data)
    official = bool(listed)
    if official:
        _require_meshes(listed, data)
    collection = Collection(str(data), listed, published=True) if official else benchmark_folders(data)
    if preset == "paper":
        recipe = recipe.by_epochs(collection.samples, recipe.schedule.epochs, 1, request.settings)
    experiment = runner.run(Classification, recipe, collection, request)
    folder = experiment.folder
    # A list's file is named for its query, so the stand-in's paths lose their slashes.
    ids = {sample: sample.name.replace("/", "+") for sample in experiment.scored}
    logits = np.array([prediction.logits for prediction in experiment.predictions.values()])
    # An unreadable mesh has no list, as an empty file would make the official scores NaN.
    rankings = list(retrieval.rank([ids[sample] for sample in experiment.predictions], logits))
    if is_first_process():
        with folder.writing():
            retrieval.write_lists(folder.path / "covers" / "test_perturbed", rankings)
    scores = retrieval.evaluate([replace(sample, name=name) for sample, name in ids.items()], rankings)
    facts = _describe(collection.samples, data, official)
    rows: list[tuple[str, ...]] = [(*row, f"SHREC17, {_QUERIES:,} queries") for row in TABLE_1]
    for mean, figures in scores.items():
        cells = [f"{figure:.3f}" for figure in figures.values()]
        rows.append((f"This run ({preset}, {mean})", *cells, facts["data_description"]))
    note = "Other rows are the paper's Table 1, apparently micro means. Only rows with the same data compare."
    folder.write_table(("Method", *retrieval.MEASURES, "Data"), rows, note)
    return folder.write_metrics(facts | {"preset": preset} | scores["micro"] | scores | experiment.metrics)


def _describe(samples: Sequence[Sample], data: Path, official: bool) -> dict[str, Any]:
    """The data's name, and whether it is the paper's."""
    queries = len(in_split(samples, "test"))
    name = "SHREC17" if official else f"stand-in for SHREC17: {data.resolve().name}, randomly rotated"
    shapes = "" if official else f", as {modelnet.describe(samples)['input']}"
    return {
        "benchmark": name,
        "stand_in": not official,
        "paper_data": official and queries == _QUERIES,
        "data_description": f"{name}, {queries:,} queries{shapes}",
    }


def _require_meshes(samples: list[Sample], data: Path) -> None:
    """A few missing meshes are counted like corrupt ones; half a split is the wrong folder."""
    for split in ("train", "test"):
        paths = [sample.mesh for sample in in_split(samples, split)]
        if not paths:
            raise InputError(f"{data}: the tables list no {split} shapes")
        if 2 * (present := sum(path.exists() for path in paths)) < len(paths):
            raise InputError(
                f"{paths[0].parent} has {present} of the {len(paths)} meshes that the tables list"
            )

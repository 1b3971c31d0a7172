"""SHREC17 retrieval of randomly rotated shapes (Section 5.2, Table 1).

A folder of classes, such as ModelNet10, runs through the same code as a named stand-in.
"""

from dataclasses import replace
from pathlib import Path
from typing import Any

from hurwitz.errors import InputError
from learning.classification import experiment, modelnet, retrieval
from learning.classification.layouts import Item, benchmark_folders, shrec17_items
from learning.classification.recipes import RayRecipe
from learning.training.processes import accelerator
from learning.training.settings import choose


def _rotated(preset: str, **changes: Any) -> RayRecipe:
    return choose(modelnet.PRESETS, preset, rotation="any", votes=5, balance=False, **changes)


PRESETS = {
    "quick": _rotated("quick"),
    "cpu": _rotated("cpu", steps=1600, batch=64, optimiser="muon", rate=1e-3, epochs=4, mixup=0.0),
    "paper": _rotated("paper", batch=32, rate=0.05, epochs=100),
}

TABLE_1 = [
    ("FURUYA_DLAN", "0.814", "0.683", "0.706", "0.656", "0.754"),
    ("Tatsuma_ReVGG", "0.705", "0.769", "0.719", "0.696", "0.783"),
    ("SHREC16-Bai_GIFT", "0.678", "0.667", "0.661", "0.607", "0.735"),
    ("Deng_CM-VGG-6DB", "0.412", "0.706", "0.472", "0.524", "0.642"),
    ("Spherical CNN", "0.701", "0.711", "0.699", "0.676", "0.756"),
    ("SO(3) equivariant CNNs", "0.717", "0.737", "-", "0.685", "-"),
    ("The paper", "0.749", "0.741", "0.734", "0.709", "0.794"),
]


def reproduce(data: Path, preset: str, out: Path, **options: Any) -> dict[str, Any]:
    """Train, write the test split's ranked lists to `out`/covers/test_perturbed/, and score them."""
    settings, running = experiment.split_options(options)
    recipe, items = choose(PRESETS, preset, **settings), shrec17_items(data)
    official = bool(items)
    if official:
        _require_meshes(items, data)
    else:
        items = benchmark_folders(data)
    if preset == "paper":
        recipe = experiment.by_epochs(recipe, items, recipe.schedule.epochs, 1, settings)
    result = experiment.run(items, recipe, out, **running)
    # A list's file is named for its query, so the stand-in's paths lose their slashes.
    ids = {item: item.name.replace("/", "+") for item in result.test}
    rankings = dict.fromkeys(ids.values(), ()) | dict(
        retrieval.rank([ids[i] for i in result.readable], result.logits)
    )
    if accelerator().is_main_process:
        retrieval.write_lists(out / "covers" / "test_perturbed", rankings.items())
    scores = retrieval.evaluate([replace(item, name=name) for item, name in ids.items()], rankings.items())
    name = "SHREC17" if official else f"stand-in for SHREC17: {data.resolve().name}, randomly rotated"
    rows: list[tuple[str, ...]] = [(*row, "SHREC17, 10265 queries") for row in TABLE_1]
    for mean, figures in scores.items():
        cells = [f"{figure:.3f}" for figure in figures.values()]
        rows.append((f"This run ({preset}, {mean})", *cells, f"{name}, {len(ids)} queries"))
    note = "Other rows are the paper's Table 1, apparently micro means. Only rows with the same data compare."
    metrics = {"benchmark": name, "stand_in": not official, "preset": preset} | scores["micro"] | scores
    return experiment.finish(
        out, metrics | result.metrics, ("Method", *retrieval.MEASURES, "Data"), rows, note
    )


def _require_meshes(items: list[Item], data: Path) -> None:
    """A few missing meshes are counted like corrupt ones; half a split is the wrong folder."""
    for split in ("train", "test"):
        paths = [item.path for item in items if item.split == split]
        if not paths:
            raise InputError(f"{data}: the tables list no {split} shapes")
        if 2 * (present := sum(path.exists() for path in paths)) < len(paths):
            raise InputError(
                f"{paths[0].parent} has {present} of the {len(paths)} meshes that the tables list"
            )

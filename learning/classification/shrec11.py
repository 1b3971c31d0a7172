"""SHREC11 classification of deforming shapes, from toric images of the surfaces themselves."""

from pathlib import Path
from typing import Any

from learning.classification import experiment, modelnet
from learning.classification.drawing import Drawing
from learning.classification.layouts import benchmark_folders
from learning.classification.recipes import SurfaceRecipe
from learning.data.cache import Cover
from learning.data.features import Feature
from learning.data.inputs import Augmentation
from learning.training.settings import Schedule, choose

_INTRINSIC: tuple[Feature, ...] = ("heat", "waves", "geodesics", "curvature")

PRESETS = {
    "quick": SurfaceRecipe(
        schedule=Schedule(500, batch=32, rate=2e-3, epochs=2),
        network="resnet18.a1_in1k",
        signal=Drawing(Cover(size=64), Augmentation(mirror=True, jitter=0.05), _INTRINSIC, maps=2),
        votes=2,
        validation=0.07,
    ),
    "cpu": SurfaceRecipe(
        schedule=Schedule(1000, batch=32, rate=2e-3, epochs=2),
        network="resnet18.a1_in1k",
        signal=Drawing(Cover(size=64), Augmentation(mirror=True, jitter=0.05), _INTRINSIC, maps=8),
        votes=8,
        validation=0.07,
    ),
    # The paper has no SHREC11 experiment. This is its network and optimiser, on its images of surfaces.
    "paper": SurfaceRecipe(
        schedule=modelnet.PRESETS["paper"].schedule,
        network="inception_v3",
        signal=Drawing(
            Cover(method="harmonic", size=128, variation="orders"), Augmentation(), ("coordinates",), 10
        ),
        votes=10,
        smoothing=0,
        validation=0.07,
    ),
}

REPORTED = [("MeshCNN", "98.6%"), ("DiffusionNet", "99.7%"), ("SubdivNet", "100%")]


def reproduce(data: Path, preset: str, out: Path, **options: Any) -> dict[str, Any]:
    """Run on CLASS/{train,test}/, as in MeshCNN's split of 16 and 4 shapes a class."""
    settings, running = experiment.split_options(options)
    recipe = choose(PRESETS, preset, **settings)
    items = benchmark_folders(data)
    if preset == "paper":
        recipe = experiment.by_epochs(recipe, items, recipe.schedule.epochs, 1, settings)
    metrics = experiment.run(items, recipe, out, **running).metrics
    rows = [(f"{method} (reported)", accuracy, "120") for method, accuracy in REPORTED]
    rows.append((f"This run ({preset})", f"{metrics['accuracy']:.1%}", str(metrics["test_shapes"])))
    note = "The paper has no SHREC11 figure. The other rows are as reported for the 16/4 split."
    metrics = {"benchmark": "SHREC11", "preset": preset} | metrics
    return experiment.finish(out, metrics, ("Method", "Accuracy", "Test shapes"), rows, note)

"""SHREC11 classification of deforming shapes, from toric images of the surfaces themselves."""

from pathlib import Path

from geometry.cover.gluings import PAPER_TYPE
from learning.benchmarks.layouts import benchmark_folders
from learning.data.augmentation import Augmentation
from learning.data.features import Feature
from learning.data.maps import MapSettings
from learning.data.surface_images import SurfaceDrawing
from learning.tasks.classification import Classification, ClassifierRecipe
from learning.training import runner
from learning.training.report import Report
from learning.training.request import Request
from learning.training.settings import Schedule, changed

_INTRINSIC: tuple[Feature, ...] = ("heat", "waves", "geodesics", "curvature")

_QUICK = ClassifierRecipe(
    schedule=Schedule(500, batch=32, rate=2e-3, epochs=2),
    network="resnet18.a1_in1k",
    signal=SurfaceDrawing(
        MapSettings(detail=1.0), Augmentation(mirror=True, jitter=0.05), _INTRINSIC, maps=2
    ),
    votes=2,
    validation=0.07,
)

PRESETS = {
    "quick": _QUICK,
    "cpu": changed(_QUICK, {"steps": 1000, "maps": 8, "votes": 8}),
    # The paper has no SHREC11 experiment. This is its network and optimiser, on its images of surfaces.
    "paper": ClassifierRecipe(
        schedule=Schedule(1, batch=16, optimiser="adam", rate=5e-4, weight_decay=0, decay=0.995, epochs=300),
        network="inception_v3",
        signal=SurfaceDrawing(
            MapSettings(PAPER_TYPE, method="harmonic", size=128, variation="orders", weighting="area"),
            Augmentation(),
            ("coordinates",),
            maps=10,
        ),
        votes=10,
        smoothing=0,
        validation=0.07,
    ),
}

REPORTED = [("MeshCNN", "98.6%"), ("DiffusionNet", "99.7%"), ("SubdivNet", "100%")]


def reproduce(data: Path, request: Request) -> Report:
    """Run on CLASS/{train,test}/, as in MeshCNN's split of 16 and 4 shapes a class."""
    recipe = request.recipe(PRESETS)
    collection = benchmark_folders(data)
    if request.preset == "paper":
        recipe = recipe.by_epochs(collection.samples, recipe.schedule.epochs, 1, request.settings)
    experiment = runner.run(Classification, recipe, collection, request)
    metrics = experiment.metrics
    rows = [(f"{method} (reported)", accuracy, "120") for method, accuracy in REPORTED]
    rows.append((f"This run ({request.preset})", f"{metrics['accuracy']:.1%}", str(metrics["test_shapes"])))
    note = "The paper has no SHREC11 figure. The other rows are as reported for the 16/4 split."
    experiment.folder.write_table(("Method", "Accuracy", "Test shapes"), rows, note)
    return experiment.folder.write_metrics({"benchmark": "SHREC11"} | metrics)

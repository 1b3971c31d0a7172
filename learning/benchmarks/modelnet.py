"""ModelNet40 and ModelNet10 classification (Section 5.3, Table 2)."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from geometry.io import as_geometry
from geometry.mesh import Mesh
from hurwitz.errors import InputError
from learning.benchmarks.layouts import benchmark_folders
from learning.data.casting import Casting
from learning.data.samples import Sample, in_split
from learning.tasks.classification import Classification, ClassifierRecipe
from learning.training import runner
from learning.training.report import Report
from learning.training.request import Request
from learning.training.settings import Schedule

_RICH = Casting(type="auto", size=96, normals=True, relief=True, points=True, stretch=0.15, mirror=True)

PRESETS = {
    "quick": ClassifierRecipe(
        schedule=Schedule(1300, batch=64, optimiser="muon", rate=1e-3, epochs=2),
        network="convnext_atto.d2_in1k",
        signal=_RICH,
        votes=4,
        validation=0.05,
    ),
    "cpu": ClassifierRecipe(
        schedule=Schedule(4500, batch=64, optimiser="muon", rate=1e-3, epochs=4),
        network="convnext_atto.d2_in1k",
        signal=_RICH,
        votes=12,
        balance=False,
        mixup=0.2,
        drop_path=0.1,
        validation=0.05,
    ),
    "paper": ClassifierRecipe(
        schedule=Schedule(1, batch=16, optimiser="adam", rate=5e-4, weight_decay=0, decay=0.995, epochs=300),
        network="inception_v3",
        signal=Casting(),
        smoothing=0,
        balance=False,
    ),
}

_PAPER_ALIGNED = (300, 1)
_PAPER_ROTATED = (100, 10)
"""The paper's epochs, and the poses of each shape in one."""

_PAPER_DATA = (40, 12_311, 2_468, "meshes")
"""Classes, shapes, test shapes, and what they are."""

_ROTATION_WORDS = {"none": "", "z": ", rot z", "any": ", any rotation"}

TABLE_2 = [
    ("Learning Gims", "mesh", "83.9%"),
    ("3DShapeNets", "voxels", "84.7%"),
    ("VoxNet", "voxels", "85.9%"),
    ("PointNet", "points", "89.2%"),
    ("PointNet++", "points", "91.9%"),
    ("Dynamic graph CNN", "points", "92.2%"),
    ("PCNN", "points", "92.3%"),
    ("Spherical CNN", "spherical", "85.0%"),
    ("SO(3) equivariant CNNs", "spherical", "88.9%"),
    ("Spherical on unstructured grid", "spherical", "90.5%"),
    ("Octahedron unfolding (rot z)", "spherical", "90.2%"),
    ("Equirectangular projection (rot z)", "spherical", "90.1%"),
    ("The paper", "spherical", "91.6%"),
    ("The paper (rot z)", "spherical", "91.0%"),
]


def reproduce(data: Path, request: Request) -> Report:
    """Run on CLASS/{train,test}/. The settings `rotation="z"` and `projection` give Table 2's other rows."""
    recipe = request.recipe(PRESETS, projection=_best_projection(request))
    preset = request.preset
    collection = benchmark_folders(data)
    casting = recipe.signal
    assert isinstance(casting, Casting)
    if preset == "paper":
        epochs, copies = _PAPER_ALIGNED if casting.rotation == "none" else _PAPER_ROTATED
        epochs = request.settings.get("epochs", epochs)
        recipe = recipe.by_epochs(collection.samples, epochs, copies, request.settings)
    experiment = runner.run(Classification, recipe, collection, request)
    facts = describe(collection.samples)
    title = f"This run ({preset}, {casting.projection}{_ROTATION_WORDS[casting.rotation]})"
    rows = [(*row, "ModelNet40, 2,468 test shapes") for row in TABLE_2]
    rows.append((title, "spherical", f"{experiment.metrics['accuracy']:.1%}", facts["data_description"]))
    note = (
        "The other rows are the paper's Table 2, where its own are the peak over epochs on the test set. "
        "This run's checkpoint was chosen on validation shapes. Only rows with the same data compare."
    )
    if facts["input"] != "meshes":
        note += f" Its input is {facts['input']}, where the paper's rays met meshes."
    experiment.folder.write_table(("Method", "Inputs", "Accuracy", "Data"), rows, note)
    return experiment.folder.write_metrics(facts | experiment.metrics)


def _best_projection(request: Request) -> str:
    """The grid that benchmarks/projections.py favours, unless the preset or a `type` asks for a torus.

    Upright shapes suit the panorama, in which a turn about z is a shift. Under any rotation the grids tie.
    """
    is_upright = request.settings.get("rotation") != "any"
    wants_torus = request.preset == "paper" or "type" in request.settings
    return "equirectangular" if is_upright and not wants_torus else "toric"


def describe(samples: Sequence[Sample]) -> dict[str, Any]:
    """Which ModelNet this is, what its shapes are, and whether it is the paper's data."""
    classes = len({sample.label for sample in samples})
    test = in_split(samples, "test")
    shapes = _input_of(test)
    return {
        "benchmark": f"ModelNet{classes}",
        "input": shapes,
        "paper_data": (classes, len(samples), len(test), shapes) == _PAPER_DATA,
        "data_description": f"ModelNet{classes}, {len(test):,} test shapes, as {shapes}",
    }


def _input_of(samples: Sequence[Sample]) -> str:
    """Meshes, or so many points, judged by the first shape that can be read."""
    for sample in samples:
        with suppress(InputError, OSError):
            shape = as_geometry(sample.mesh)
            return "meshes" if isinstance(shape, Mesh) else f"{len(shape):,} points"
    return "unreadable files"

"""Supervised matching of the remeshed FAUST (Bogo et al., 2014; Ren et al., 2018)."""

from pathlib import Path

from hurwitz.errors import InputError
from learning.data.samples import Collection, Sample, SignalFile
from learning.tasks.correspondence import PRESETS, Correspondence
from learning.training import runner
from learning.training.report import Report
from learning.training.request import Request

SHAPES = 100
FIRST_TEST_SHAPE = 80
"""The last 20 shapes are two people whom training never sees."""

REPORTED = (
    ("ZoomOut", "none", "6.1"),
    ("Smooth Shells", "none", "2.5"),
    ("GeomFMaps", "supervised", "2.6"),
    ("ULRSSM", "unsupervised", "1.6"),
    ("Cao et al.", "unsupervised", "1.5"),
)


def reproduce(data: Path, request: Request) -> Report:
    """Train on shapes 0-79, of which a few are held out, and score all 380 ordered pairs of the rest."""
    recipe = request.recipe(PRESETS)
    folder = _folder_of_meshes(data)
    samples = [_sample(folder, number) for number in range(SHAPES)]
    experiment = runner.run(Correspondence, recipe, Collection(str(data), samples, published=True), request)
    ours = (f"**This run** ({request.preset})", "supervised", f"**{experiment.metrics['error']:.2f}**")
    note = (
        "The error is the mean geodesic distance, times 100, at unit area; ours is measured along edges. "
        "The other rows are reported. This run learned from true correspondences, which most of them did not."
    )
    experiment.folder.write_table(("Method", "Training", "Error"), [*REPORTED, ours], note)
    return experiment.folder.write_metrics(experiment.metrics)


def _folder_of_meshes(data: Path) -> Path:
    for folder in (data, data / "vtx_5k", data / "FAUST" / "vtx_5k"):
        if (folder / "tr_reg_000.off").is_file():
            return folder
    raise InputError(f"{data} has no vtx_5k/tr_reg_000.off; expected the remeshed FAUST's folder")


def _sample(folder: Path, number: int) -> Sample:
    name = f"tr_reg_{number:03}"
    points = SignalFile(folder / "corres" / f"{name}.vts")
    return Sample(
        name, folder / f"{name}.off", "train" if number < FIRST_TEST_SHAPE else "test", target=points
    )

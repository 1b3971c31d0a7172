"""Training on a user's data, reproducing a benchmark, and scoring a run on other data.

Torch is imported only when one of these is called.
"""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from geometry.flattening.pipeline import ALLOWED_LOSS
from hurwitz.errors import InputError
from hurwitz.files import PathLike
from learning.data.cache import Cache
from learning.extra import require_extra
from learning.training.report import Report
from learning.training.request import Request


def train(
    data: PathLike | Sequence[Any],
    preset: str = "quick",
    out: PathLike | None = None,
    *,
    task: str | None = None,
    inputs: str | Sequence[str] = (),
    target: str | None = None,
    folds: int | None = None,
    seed: int = 0,
    allow_loss: float = ALLOWED_LOSS,
    cache: PathLike | None = None,
    workers: int = 0,
    scheduler: str | None = None,
    **settings: Any,
) -> Report:
    """Train on your own meshes, and score the test split. Calling it again resumes the run.

    Args:
        data: A folder of meshes, or a list of `Sample`s or of pairs (mesh, target or class).
        preset: "quick", "cpu" or "paper".
        out: The run folder. It is required.
        task: "segmentation", "regression", "classification" or "correspondence". By default it is
            correspondence if the meshes have `.vts` files, classification if they are sorted into subfolders
            and there is no label file, regression if `target` names values that are not whole numbers, and
            else segmentation.
        inputs: Names of the signals that the network sees. Signal A of `STEM.obj` is the file `STEM.A.*`,
            or the mesh file's own field A.
        target: The name of the signal to learn. By default, the label file with the mesh's stem.
        folds: Cross-validate the training meshes in so many runs, under `out/fold-K`.
        seed: Of every random draw in training.
        allow_loss: The largest share of a mesh that the default map may starve.
        cache: The folder of prepared data.
        workers: Local processes that prepare it; 0 is one a core.
        scheduler: The address of a Dask scheduler that prepares it instead.
        **settings: Fields of the preset to change, such as `steps=500` or `features=()`.

    Returns:
        What `out/metrics.json` then holds.

    Raises:
        InputError: The data or a setting is wrong, or `out` holds something else.

    Examples:
        >>> report = train("cortices", out="run", inputs=["curv"], target="thickness")  # doctest: +SKIP
        >>> report.correlation  # doctest: +SKIP
    """
    if out is None:
        raise InputError("give the run folder as out=")
    require_extra()
    from learning.own_data import train_on

    request = Request(Path(out), preset, settings, seed, Cache.at(cache), workers, scheduler, allow_loss)
    names = [name.strip() for name in inputs.split(",")] if isinstance(inputs, str) else list(inputs)
    return train_on(_as_data(data), request, task, tuple(filter(None, names)), target or "", folds)


def reproduce(
    name: str,
    data: PathLike | None = None,
    preset: str = "quick",
    out: PathLike | None = None,
    *,
    seed: int = 0,
    cache: PathLike | None = None,
    workers: int = 0,
    scheduler: str | None = None,
    **settings: Any,
) -> Report:
    """Prepare, train and score a benchmark. Calling it again resumes the run.

    A benchmark's meshes are what they are, so a starved one is reported and never refused.

    Args:
        name: The benchmark, such as "humans", "intra", "faust", "modelnet", "shrec11" or "shrec17".
        data: Its folder. By default it is downloaded into the cache, if its makers allow that.
        preset: "quick", "cpu" or "paper".
        out: The run folder. It is required.
        seed: Of every random draw in training.
        cache: The folder of prepared data.
        workers: Local processes that prepare it; 0 is one a core.
        scheduler: The address of a Dask scheduler that prepares it instead.
        **settings: Fields of the preset to change, such as `steps=500`.

    Returns:
        What `out/metrics.json` then holds.

    Examples:
        >>> reproduce("humans", "human_seg", "quick", "runs/humans").face_accuracy  # doctest: +SKIP
    """
    if out is None:
        raise InputError("give the run folder as out=")
    require_extra()
    from learning.benchmarks.registry import run_benchmark

    request = Request(Path(out), preset, settings, seed, Cache.at(cache), workers, scheduler, allow_loss=1)
    return run_benchmark(name, None if data is None else Path(data), request)


def evaluate(
    run: PathLike,
    data: PathLike | Sequence[Any],
    out: PathLike | None = None,
    *,
    split: str | None = None,
    allow_loss: float = ALLOWED_LOSS,
    cache: PathLike | None = None,
    workers: int = 0,
    scheduler: str | None = None,
) -> Report:
    """Score a trained run on labelled meshes. The run is not changed.

    Args:
        run: A run folder, or its `model.safetensors`.
        data: A folder laid out as for `train`, or a list of `Sample`s.
        out: A folder for `metrics.json`, the predictions and their pictures. By default nothing is written.
        split: "train", "validation", "test" or "all". By default the test split, or all if there is none.
        allow_loss: The largest share of a mesh that the default map may starve.
        cache: The folder of prepared data.
        workers: Local processes that prepare it; 0 is one a core.
        scheduler: The address of a Dask scheduler that prepares it instead.

    Returns:
        The scores that the run's own report has, for these meshes.

    Examples:
        >>> evaluate("runs/mine", "other_meshes").iou  # doctest: +SKIP
    """
    require_extra()
    from learning.own_data import evaluate_on

    request = Request(Path(out or ""), "", {}, 0, Cache.at(cache), workers, scheduler, allow_loss)
    return evaluate_on(Path(run), _as_data(data), request, split, write=out is not None)


def _as_data(data: PathLike | Sequence[Any]) -> Path | list[Any]:
    return Path(data) if isinstance(data, str | os.PathLike) else list(data)

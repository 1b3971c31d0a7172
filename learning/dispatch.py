"""Finding the code for a benchmark's name, a user's folder or a trained run."""

import importlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from hurwitz.errors import InputError, require
from hurwitz.files import PathLike

BENCHMARKS = {
    "humans": "learning.segmentation.humans",
    "modelnet": "learning.classification.modelnet",
    "shrec17": "learning.classification.shrec17",
    "shrec11": "learning.classification.shrec11",
    "correspondence": "learning.cycles.experiments.correspondence",
    "views": "learning.cycles.experiments.views",
}
TASKS = {"segmentation": "learning.segmentation.folder", "classification": "learning.classification.folder"}
_EXTRA = ("torch", "timm", "accelerate", "safetensors")


def _load(module: str, function: str) -> Any:
    try:
        return getattr(importlib.import_module(module), function)
    except ModuleNotFoundError as error:
        if error.name in _EXTRA:
            require(error.name, "learning")
        raise


def _call(module: str, function: str, /, *arguments: Any, **options: Any) -> Any:
    import inspect

    target = _load(module, function)
    try:
        inspect.signature(target).bind(*arguments, **options)
    except TypeError as error:
        raise InputError(f"{module}.{function}: {error}") from error
    return target(*arguments, **options)


def reproduce(name: str, data: PathLike, preset: str, out: PathLike, **options: Any) -> dict[str, Any]:
    """Prepare, train and evaluate a benchmark; return what `out`/metrics.json then holds."""
    if name not in BENCHMARKS:
        raise InputError(f"no benchmark {name!r}; choose from {', '.join(BENCHMARKS)}")
    return _call(BENCHMARKS[name], "reproduce", Path(data), preset, Path(out), **options)


def train(data: PathLike, preset: str, out: PathLike, **options: Any) -> dict[str, Any]:
    """Train on a user's folder: segmentation if its meshes have label files, else a class a subfolder."""
    from learning.segmentation.layouts import has_classes

    task = "classification" if has_classes(Path(data)) else "segmentation"
    return _call(TASKS[task], "train", Path(data), preset, Path(out), **options)


def predict(
    run: PathLike, meshes: Sequence[PathLike], out: PathLike | None = None, **options: Any
) -> Iterator[Any]:
    """Apply a trained run; yield a `hurwitz.batch.Outcome` a mesh, whose value is a line for the user."""
    task = _load("learning.training.runs", "read_card")(run)["task"]
    if task not in TASKS:
        raise InputError(f"{run}: a {task} run does not label meshes")
    folder = Path(out or (Path(run) if Path(run).is_dir() else Path(run).parent) / "predictions")
    return _call(TASKS[task], "predict", Path(run), [Path(mesh) for mesh in meshes], folder, **options)

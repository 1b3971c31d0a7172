"""Applying a trained run: to a mesh in memory, to files, and as a search for like shapes.

Torch is imported only when one of these is called.
"""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import geometry
from geometry.flattening.pipeline import ALLOWED_LOSS
from geometry.io import write_mesh, write_signal
from hurwitz import authorship, guard
from hurwitz.batch import Outcome
from hurwitz.batch_files import convert
from hurwitz.errors import InputError
from hurwitz.files import PathLike, write_file
from learning.data.cache import Cache
from learning.data.samples import Preparation, Sample
from learning.data.scanning import unlabelled_samples
from learning.extra import require_extra
from learning.tasks.index import Neighbour, nearest
from learning.training.checkpoints import checkpoint_of
from learning.training.runs import INDEX

if TYPE_CHECKING:
    from learning.training.model import Model

_PROBABILITIES = "classes.json"


@dataclass(frozen=True)
class Predicted(Outcome[Path]):
    """What became of one mesh file.

    Attributes:
        job: The mesh file.
        value: The text for a user: the files that were written or, from a classifier, the path, the class
            and its probability, with tabs between.
        error: The one line that says why there is no prediction.
        files: The files that were written for it.
        label: A classifier's class.
        repairs: What repair changed, a short phrase each.
        starved_share: The share of its area that the network was hardly shown.

    Examples:
        >>> Predicted(Path("new.obj"), error="new.obj: the file is empty").files
        ()
    """

    files: tuple[Path, ...] = ()
    label: str | None = None
    repairs: tuple[str, ...] = ()
    starved_share: float | None = None


def load(run: PathLike) -> "Model":
    """Load a trained run of any task.

    Args:
        run: A run folder, or its `model.safetensors`.

    Returns:
        The model, with its `network` and its method `predict`.

    Raises:
        InputError: The checkpoint is damaged, or is from a later release.

    Examples:
        >>> load("runs/mine").predict((vertices, faces)).vertices  # doctest: +SKIP
    """
    require_extra()
    from learning.tasks.registry import load_model

    return load_model(run)


def predict(
    run: PathLike,
    meshes: PathLike | Sequence[PathLike],
    out: PathLike | None = None,
    *,
    on: str = "polygons",
    confidence: bool = False,
    picture: bool = False,
    allow_loss: float = ALLOWED_LOSS,
    workers: int = 1,
    cache: PathLike | None = None,
    scheduler: str | None = None,
) -> list[Predicted]:
    """Apply a trained run to mesh files, and write its answers. A bad mesh does not stop the rest.

    A segmentation or a regression writes `STEM.predicted.txt` and a coloured `STEM.predicted.ply` for each
    mesh. A classifier writes every class's probability to `classes.json`.

    Args:
        run: A run folder, or its `model.safetensors`.
        meshes: A file or a folder, or several. The run's input signals are looked for as in training.
        out: The folder to write in. By default, `predictions` in the run folder.
        on: Write a value for each of the file's "polygons", its "faces" (triangles) or its "vertices".
        confidence: Also write each label's probability to `STEM.predicted.confidence.txt`.
        picture: Also draw `STEM.predicted.png`.
        allow_loss: The largest share of a mesh that the default map may starve.
        workers: Local processes; 0 is one a core.
        cache: The folder in which a classifier prepares its shapes.
        scheduler: The address of a Dask scheduler that does the work instead.

    Returns:
        What became of each mesh, in order.

    Examples:
        >>> [done.error for done in predict("runs/mine", "new_meshes", "labelled")]  # doctest: +SKIP
    """
    if on not in ("polygons", "faces", "vertices"):
        raise InputError(f"on must be vertices, faces or polygons, not {on!r}")
    paths = [meshes] if isinstance(meshes, str | os.PathLike) else list(meshes)
    if not all(isinstance(path, str | os.PathLike) for path in paths):
        raise InputError("predict takes files; for a mesh in memory use learning.load(run).predict(mesh)")
    checkpoint = checkpoint_of(run)
    key = authorship.content_key(checkpoint)
    model = _model_for_files(checkpoint.absolute(), key)
    folder = Path(out or checkpoint.parent / "predictions")
    classifies = model.task.name == "classification"
    samples = unlabelled_samples(list(map(Path, paths)), model.inputs, points=classifies)
    if classifies:
        if picture or on != "polygons":
            raise InputError("a classifier names whole shapes, so --on and --picture do not apply")
        return _classify(model, samples, folder, Preparation(Cache.at(cache), workers, scheduler), allow_loss)
    if confidence and model.task.name == "regression":
        raise InputError("a regression has no confidence to write")

    beside = [".ply"] + [".confidence.txt"] * confidence + [".png"] * picture
    inputs = {sample.mesh.absolute(): sample.inputs for sample in samples}
    signals = [source.path for sample in samples for source in sample.inputs.values() if source.field is None]
    keys = [key, *map(authorship.content_key, signals)]
    converted = convert(
        partial(_write_prediction, checkpoint.absolute(), key, inputs, on, beside, allow_loss),
        list(inputs),
        folder,
        ".predicted.txt",
        (keys, on, allow_loss, geometry.MAP_VERSION),
        beside=beside,
        inputs=signals,
        workers=workers,
        scheduler=scheduler,
        label="predicting",
    )
    results = []
    for done in converted:
        if done.error:
            results.append(Predicted(done.source, error=done.error))
            continue
        files = (done.target, *map(done.target.with_suffix, beside))
        repairs, starved_share = done.value
        text = "\n".join(map(str, files))
        results.append(
            Predicted(done.source, text, files=files, repairs=tuple(repairs), starved_share=starved_share)
        )
    return results


def retrieve(run: PathLike, mesh: Any, count: int = 10) -> list[Neighbour]:
    """Find the shapes of a classification run's data set that are most like a mesh.

    Args:
        run: The run folder, with its `index.npz`.
        mesh: A path, or a mesh in memory.
        count: How many to return.

    Returns:
        The shapes, nearest first.

    Examples:
        >>> retrieve("runs/mine", "new.obj", count=1)[0].label  # doctest: +SKIP
    """
    model = load(run)
    if model.task.name != "classification":
        raise InputError(f"{run}: a {model.task.name} run does not classify shapes")
    embedding: Any = model.predict(mesh, votes=1, allow_loss=1).embedding
    return nearest(checkpoint_of(run).parent / INDEX, embedding, count)


@lru_cache(1)
def _model_for_files(checkpoint: Path, key: str) -> "Model":
    """Each process loads a checkpoint, known by the `key` of its content, once for all its meshes."""
    return load(checkpoint)


def _write_prediction(
    checkpoint: Path,
    key: str,
    inputs: Mapping[Path, Mapping[str, Any]],
    on: str,
    beside: Sequence[str],
    allow_loss: float,
    source: Path,
    target: Path,
) -> tuple[tuple[str, ...], float | None]:
    from geometry.figures.pictures import save
    from learning.training.pictures import colours_of

    prediction = _model_for_files(checkpoint, key).predict(source, inputs[source], allow_loss=allow_loss)
    assert prediction.mesh is not None
    if on == "vertices":
        write_mesh(target.with_suffix(".ply"), prediction.mesh, vertex_colours=colours_of(prediction, on))
    else:
        write_mesh(target.with_suffix(".ply"), prediction.mesh, face_colours=colours_of(prediction))
    if ".confidence.txt" in beside:
        write_signal(target.with_suffix(".confidence.txt"), prediction.confidence(on))
    if ".png" in beside:
        save(prediction.figure(), target.with_suffix(".png"))
    write_signal(target, prediction.values(on))
    return prediction.repairs, prediction.starved_share


def _classify(
    model: "Model", samples: Sequence[Sample], folder: Path, preparation: Preparation, allow_loss: float
) -> list[Predicted]:
    from learning.training.preparing import prepare_shapes, read_samples, starved_errors
    from learning.training.runner import predict_samples

    task: Any = model.task
    path = folder / _PROBABILITIES
    if _holds_probabilities(path, task.classes):
        authorship.sign(path, path, folder)  # Version 0.1 signed nothing.
    with guard.guarded(path):
        read, errors = read_samples(type(task), task.recipe, samples)
        with preparation.cache.in_use():
            usable = [sample for sample in read if sample not in errors]
            shapes, unprepared = prepare_shapes(task, usable, False, preparation)
            errors |= unprepared | starved_errors(task, shapes, allow_loss)
            predictions: Any = predict_samples(model, [s for s in read if s not in errors], shapes)
        chances = {
            sample.source: dict(zip(task.classes, prediction.probabilities.tolist(), strict=True))
            for sample, prediction in predictions.items()
        }
        if chances:
            write_file(path, json.dumps(chances, indent=1) + "\n")
    results = []
    for sample in read:
        source = Path(sample.source)
        if sample in errors:
            results.append(Predicted(source, error=errors[sample]))
            continue
        found = predictions[sample]
        text = f"{source}\t{found.label}\t{found.confidence():.3f}"
        results.append(
            Predicted(source, text, None, (path,), found.label, found.repairs, found.starved_share)
        )
    return results


def _holds_probabilities(path: Path, classes: Sequence[str]) -> bool:
    """Whether a file is exactly what a classifier of these classes writes."""
    try:
        rows = json.loads(path.read_bytes())
        is_laid_out = path.read_text("utf-8") == json.dumps(rows, indent=1) + "\n"
        return is_laid_out and all(list(row) == list(classes) for row in rows.values())
    except OSError, ValueError, TypeError, AttributeError:
        return False

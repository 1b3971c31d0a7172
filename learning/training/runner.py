"""The one runner: read, check, prepare, train, and only then score.

Whatever can be refused is refused before any shape is prepared. Nothing about a test sample reaches
the checkpoint.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

from torch import nn

from hurwitz.errors import InputError
from learning.data.cache import digest
from learning.data.samples import Collection, Sample, in_split
from learning.data.signals import identity
from learning.data.splits import refuse_leaks, with_validation
from learning.training import released
from learning.training.checkpoints import MODEL, STATE, Card, read_card, read_weights, save_checkpoint
from learning.training.model import Model, build_network
from learning.training.preparing import leave_out, losses, prepare_shapes, read_samples, refuse_loss
from learning.training.processes import accelerator
from learning.training.request import Request
from learning.training.runs import RunFolder, is_first_process, stored_identity
from learning.training.settings import changed, settings_of
from learning.training.task import Images, Predictions, Recipe, Shapes, Task
from learning.training.trainer import Objective, fit, read_state


@dataclass(frozen=True)
class Experiment:
    """A trained and scored run, whose metrics a benchmark may add to before it writes them.

    Attributes:
        folder: The run folder. `folder.write_metrics(metrics)` completes it.
        metrics: The scores, and the facts of the run.
        model: The network that validated best.
        scored: The test samples or, if there are none, those of validation.
        predictions: For each of them that could be read.
    """

    folder: RunFolder
    metrics: dict[str, Any]
    model: Model
    scored: list[Sample]
    predictions: Predictions


class ReadCollection(NamedTuple):
    """A collection that has been read.

    Attributes:
        task: The task that its training and validation samples define.
        scanned: Every sample, with some held out for validation,
        samples: and the same ones as they were read.
        identities: A key for each of those that could be read,
        unread: and the error of each that could not.
    """

    task: Task
    scanned: list[Sample]
    samples: list[Sample]
    identities: dict[Sample, str]
    unread: dict[Sample, str]


def run(task_type: type[Task], recipe: Recipe, collection: Collection, request: Request) -> Experiment:
    """Train in the request's folder, or resume there, and score the test split."""
    start = time.perf_counter()
    stored = stored_identity(request.out) or {}
    is_released = stored.get("format_version") == 1
    card: Card = {"task": task_type.name, "signal": recipe.signal.name, "seed": request.seed}
    if (is_released or "begun_in_format" in stored) and stored.get("task") == task_type.name:
        kept = released.kept_settings(stored["recipe"], settings_of(recipe), request.settings)
        recipe = changed(recipe, kept)
        card["begun_in_format"] = 1
    card["recipe"] = settings_of(recipe)
    RunFolder.claim(request.out, card)

    task, scanned, samples, identities, unread = read_collection(task_type, recipe, collection)
    task.check_network()
    usable = list(identities)
    card["data"] = _data_digest(identities)
    if is_released:
        used = [old for old, new in zip(scanned, samples, strict=True) if new in identities]
        RunFolder.claim(request.out, {"data": released.data_digest(stored, used)})
        folder = RunFolder(request.out, card)
    else:
        folder = RunFolder.claim(request.out, card)

    with request.cache.in_use():
        shapes, errors = _prepare(task, usable, request)
        errors = [*unread.values(), *errors]
        leave_out(task_type, errors)
        refuse_loss(task, shapes, request.allow_loss)
        prepared = time.perf_counter()
        model, training = _train(task, shapes, folder, stored)

        held = in_split(samples, "validation")
        test = in_split(samples, "test")
        model, validated = _calibrated(model, held, shapes, folder)
        task = model.task
        predictions = predict_samples(model, test, shapes) if test else validated
        scored_on = "test" if test else "validation"
        task.write_predictions(folder, scored_on, predictions)
        task.finish(folder, model.network, model.images, shapes)

    headline = task.headline[0]
    metrics = {
        "scored_on": scored_on,
        **task.score(test or held, predictions),
        f"validation_{headline}": task.score(list(validated), validated)[headline],
        **losses(shapes),
        "task": task.name,
        "preset": request.preset,
        "seed": request.seed,
        "counts": {split: len(in_split(shapes, split)) for split in ("train", "validation")}
        | {"test": len(test)},
        **({"unreadable": len(errors), "errors": errors} if task.forgiving else {}),
        "training": training,
        "recipe": card["recipe"],
        "preparation_seconds": prepared - start,
        "seconds": time.perf_counter() - start,
    }
    return Experiment(folder, task.with_summary(metrics), model, test or held, predictions)


def predict_samples(
    model: Model, samples: Sequence[Sample], shapes: Shapes, votes: int | None = None
) -> Predictions:
    """A prediction for each of the samples that has a shape."""
    prepared = [sample for sample in samples if sample in shapes]
    predictions = model.predict_shapes([shapes[sample] for sample in prepared], votes)
    return dict(zip(prepared, predictions, strict=True))


def read_collection(task_type: type[Task], recipe: Recipe, collection: Collection) -> ReadCollection:
    """Hold out validation samples, read and check every sample, and find the task that they define."""
    scanned = with_validation(collection.samples, recipe.validation)
    samples, unread = read_samples(task_type, recipe, scanned)
    identities = {sample: identity(sample) for sample in samples if sample not in unread}
    if not collection.published:
        # Only the splits that the user made count, not the samples that we held out.
        pairs = zip(collection.samples, samples, strict=True)
        refuse_leaks({given: identities[read] for given, read in pairs if read in identities})
    task = _measure(task_type, recipe, replace(collection, samples=list(identities)))
    return ReadCollection(task, scanned, samples, identities, unread)


def refuse_repeats(task_type: type[Task], recipe: Recipe, samples: Sequence[Sample]) -> None:
    """Refuse a mesh that is there twice, as cross-validation would train on one copy and score the other."""
    read, unread = read_samples(task_type, recipe, [sample for sample in samples if sample.split != "test"])
    first: dict[str, Sample] = {}
    for sample in read:
        if sample not in unread and (other := first.setdefault(identity(sample), sample)) is not sample:
            raise InputError(f"{sample.source} is the same mesh as {other.source}; folds need one of each")


def _calibrated(
    model: Model, held: Sequence[Sample], shapes: Shapes, folder: RunFolder
) -> tuple[Model, Predictions]:
    """The model with its task calibrated, as the checkpoint then is; and its predictions of these samples."""
    validated = predict_samples(model, held, shapes)
    task = model.task.calibrated(validated)
    if task is model.task:
        return model, validated
    if is_first_process():
        save_checkpoint(folder.path / MODEL, read_weights(folder.path), read_card(folder.path) | task.facts())
    model = replace(model, task=task)
    return model, predict_samples(model, held, shapes)


def _measure(task_type: type[Task], recipe: Recipe, collection: Collection) -> Task:
    """The task that the training and validation samples define, with every sample checked against it."""
    seen = [sample for sample in collection.samples if sample.split != "test"]
    if not (in_split(seen, "train") and in_split(seen, "validation")):
        raise InputError(f"{collection.source}: {task_type.too_few}; found {len(seen)}")
    task = task_type.measure(recipe, replace(collection, samples=seen))
    for sample in collection.samples:
        task.check(sample)
    if test := in_split(collection.samples, "test"):
        task.check_split(test)
    for split in ("train", "validation"):
        samples = in_split(seen, split)
        if not any(map(task.has_target, samples)):
            raise InputError(f"no {split} mesh, such as {samples[0].source}, has a target anywhere")
    return task


def _data_digest(identities: dict[Sample, str]) -> str:
    """It changes if anything that is trained or validated on does."""
    keys = []
    for sample, key in identities.items():
        if sample.split != "test":
            keys.append(digest(sample.split, sample.label, key, *(sample.target or ())))
    return digest(keys)


def _prepare(task: Task, samples: Sequence[Sample], request: Request) -> tuple[Shapes, list[str]]:
    """The shapes, in the samples' order, and the errors of the samples that have none."""
    others = [sample for sample in samples if sample.split != "train"]
    with accelerator().main_process_first():
        shapes, errors = prepare_shapes(task, in_split(samples, "train"), True, request.preparation)
        other_shapes, other_errors = prepare_shapes(task, others, False, request.preparation)
    shapes |= other_shapes
    return {sample: shapes[sample] for sample in samples if sample in shapes}, [
        *errors.values(),
        *other_errors.values(),
    ]


def _train(task: Task, shapes: Shapes, folder: RunFolder, stored: Card) -> tuple[Model, dict[str, Any]]:
    training = {sample: shapes[sample] for sample in in_split(shapes, "train")}
    held = in_split(shapes, "validation")
    if not (training and held):
        raise InputError(f"{task.too_few}, that can be read")
    signal = task.recipe.signal
    is_resumed = (folder.path / STATE).exists()
    images: Images
    if is_resumed:
        images = signal.restore(stored["inputs"], read_state(folder)["model"])
    else:
        images = signal.measure(list(training.values()))

    def validate(network: nn.Module) -> float:
        predictions = predict_samples(Model(network, task, images), held, shapes, votes=1)
        return task.merit(task.score(held, predictions))

    examples = task.examples(images, training, folder.identity["seed"])
    objective = Objective(examples, task.loss, validate, task.noise(len(held)))
    build = partial(build_network, task, images, pretrained=not is_resumed)
    facts = task.facts() | {"inputs": images.state()[0]}
    network, figures = fit(build, objective, task.recipe.schedule, folder, facts)
    return Model(network, task, images), figures

"""A user's own data: which task it poses, which recipe suits it, and scoring a run on it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from geometry.arrays import sums
from geometry.io import as_geometry, as_mesh
from geometry.mesh import Mesh
from geometry.repair.draft import Draft
from geometry.repair.findings import Findings
from geometry.repair.graphs import components
from geometry.repair.weld import weld
from hurwitz import batch
from hurwitz.authorship import content_key
from hurwitz.errors import InputError
from learning.benchmarks import humans, shrec11, shrec17
from learning.data import scanning
from learning.data.cache import digest
from learning.data.samples import Collection, Sample, checked_samples, in_split
from learning.data.signals import identity, read_floats, with_mesh
from learning.data.splits import cross_validation
from learning.tasks import correspondence, regression, segmentation
from learning.tasks.classification import ClassifierRecipe
from learning.tasks.registry import TASKS, load_model
from learning.training import runner
from learning.training.checkpoints import checkpoint_of
from learning.training.folds import run_folds
from learning.training.preparing import leave_out, losses, prepare_shapes, read_samples, refuse_loss
from learning.training.report import Report
from learning.training.request import Request
from learning.training.runs import RunFolder, plain_report
from learning.training.settings import changed
from learning.training.task import Recipe

Data = Path | Sequence[Sample]

DENSE_PRESETS = {"segmentation": segmentation.PRESETS, "regression": regression.PRESETS}
_CLASSIFIER_PRESETS = {"rays": shrec17.PRESETS, "surface": shrec11.PRESETS}

_PASSES = {"quick": 60, "cpu": 300, "paper": 100}
"""A small folder of classes gets no more steps than show each of its shapes this often,"""
_FEWEST_STEPS = 100
"""but at least this many."""

_SHAPES_INSPECTED = 40
_ASSEMBLIES_INSPECTED = 12
_NEARLY_ALL = 0.9
_MANY = 0.25


def train_on(
    data: Data, request: Request, task: str | None, inputs: tuple[str, ...], target: str, folds: int | None
) -> Report:
    """The work of `learning.train`."""
    if task not in (None, *TASKS):
        raise InputError(f"no task {task!r}; choose from {', '.join(TASKS)}")
    if task == "classification" and target:
        raise InputError("a classifier learns the names of the subfolders, so it takes no target")
    if task == "correspondence" and target:
        raise InputError(
            "a correspondence learns from STEM.vts or from shared triangles, and takes no target"
        )
    if not isinstance(data, Path):
        data = checked_samples(data)
        inputs = inputs or tuple(data[0].inputs)
    elif task is None and not target and scanning.holds_points(data):
        task = "correspondence"
    if task is None and not target and _holds_classes(data, inputs):
        task = "classification"
    collection = collect(data, task, target, inputs)
    if task is None:
        task = _dense_task(collection.samples, named=bool(target) or not isinstance(data, Path))
    recipe: Recipe
    if task == "classification":
        recipe = _classifier_recipe(collection.samples, request, inputs)
    elif task == "correspondence":
        recipe = _correspondence_recipe(collection.samples, request, inputs)
    else:
        dense = request.recipe(DENSE_PRESETS[task], inputs=inputs, target=target)
        if (
            "features" not in request.settings
            and request.preset != "paper"
            and _are_assemblies(collection.samples)
        ):
            dense = changed(dense, {"features": (*dense.signal.features, "surroundings")})
        recipe = dense.for_samples(collection.samples, request.settings)
    if folds is not None:
        return run_folds(
            TASKS[task], recipe, collection, cross_validation(collection.samples, folds), request
        )
    experiment = runner.run(TASKS[task], recipe, collection, request)
    return experiment.folder.write_metrics(experiment.metrics)


def evaluate_on(run: Path, data: Data, request: Request, split: str | None, write: bool) -> Report:
    """The work of `learning.evaluate`."""
    model = load_model(run)
    task = model.task
    target = getattr(task.recipe, "target", "")
    collection = collect(data, task.name, target, model.inputs, least_classes=1)
    split = split or ("test" if in_split(collection.samples, "test") else "all")
    chosen = collection.samples if split == "all" else in_split(collection.samples, split)
    if not chosen:
        raise InputError(f"{collection.source} has no {split} meshes")
    samples, unread = read_samples(type(task), task.recipe, chosen)
    usable = [sample for sample in samples if sample not in unread]
    for sample in samples:
        task.check(sample)
    task.check_split(samples)
    card = {"task": task.name, "evaluated": content_key(checkpoint_of(run))}
    card["data"] = digest([identity(sample) for sample in usable])
    folder = RunFolder.claim(request.out, card) if write else None

    with request.cache.in_use():
        shapes, unprepared = prepare_shapes(task, usable, False, request.preparation)
        errors = [*unread.values(), *unprepared.values()]
        leave_out(type(task), errors)
        refuse_loss(task, shapes, request.allow_loss)
        predictions = runner.predict_samples(model, samples, shapes)
    metrics = {"scored_on": split, **task.score(samples, predictions), **losses(shapes), "task": task.name}
    metrics |= {"counts": {split: len(samples)}} | ({"unreadable": len(errors)} if task.forgiving else {})
    if folder is None:
        return plain_report(metrics)
    task.write_predictions(folder, split, predictions)
    return folder.write_metrics(metrics)


def collect(
    data: Data, task: str | None, target: str, inputs: Sequence[str], least_classes: int = 2
) -> Collection:
    """The samples of a folder or of a list, each with what the task learns."""
    classes = task == "classification"
    if task == "correspondence":
        if isinstance(data, Path):
            return Collection(str(data), scanning.corresponding_samples(data, inputs))
        return Collection("the samples", checked_samples(data))
    if not isinstance(data, Path):
        samples = checked_samples(data)
        for sample in samples:
            if (not sample.label) if classes else sample.target is None:
                raise InputError(f"{sample.name} has no {'label' if classes else 'target'}")
        return Collection("the samples", samples)
    if classes:
        return Collection(str(data), scanning.classified_samples(data, inputs, least_classes))
    official = [] if target or inputs else humans.official_samples(data)
    samples = official or scanning.labelled_samples(data, target, inputs)
    training = in_split(samples, "train")
    names = scanning.label_names(training[0].target) if training else {}
    return Collection(str(data), samples, scanning.class_names(data), label_names=names)


def _holds_classes(data: Data, inputs: Sequence[str]) -> bool:
    if not isinstance(data, Path):
        return all(sample.target is None for sample in data)
    return not humans.official_samples(data) and scanning.holds_classes(data, inputs)


def _dense_task(samples: Sequence[Sample], named: bool) -> str:
    """Label files must hold labels. A signal that the user named is what its training values are."""
    for sample in in_split(samples, "train")[:_SHAPES_INSPECTED] if named else ():
        values = read_floats(with_mesh(sample), sample.target, "target").values
        if values.shape[1] > 1 or (values % 1 > 0).any():
            return "regression"
    return "segmentation"


def _correspondence_recipe(samples: Sequence[Sample], request: Request, inputs: tuple[str, ...]) -> Recipe:
    """The preset, with a share held out that is at least a pair of meshes."""
    recipe = request.recipe(correspondence.PRESETS, inputs=inputs)
    two_meshes = min(2.5 / max(len(in_split(samples, "train")), 1), _NEARLY_ALL)
    return replace(recipe, validation=max(recipe.validation, two_meshes))


def _classifier_recipe(
    samples: Sequence[Sample], request: Request, inputs: tuple[str, ...]
) -> ClassifierRecipe:
    """SHREC11's recipe for surfaces or SHREC17's for rays, neither of which needs aligned shapes."""
    settings = dict(request.settings)
    signal = settings.pop("signal", "auto")
    if signal not in ("auto", *_CLASSIFIER_PRESETS):
        raise InputError(f"signal cannot be {signal!r}; choose from auto, {', '.join(_CLASSIFIER_PRESETS)}")
    if inputs and signal == "rays":
        raise InputError("rays see only the geometry; inputs need signal=surface")
    seen = [sample for sample in samples if sample.split != "test"]
    if signal == "auto":
        signal = (
            "surface" if inputs or _share_that(_is_closed, seen, _SHAPES_INSPECTED) >= _NEARLY_ALL else "rays"
        )
    request = replace(request, settings=settings)
    presets = _CLASSIFIER_PRESETS[signal]
    schedule = request.recipe(presets, **({"inputs": inputs} if inputs else {})).schedule
    steps = max(math.ceil(_PASSES[request.preset] * len(seen) / schedule.batch), _FEWEST_STEPS)
    if request.preset != "paper":
        steps = min(steps, schedule.steps)
    return request.recipe(presets, steps=steps, balance=True, **({"inputs": inputs} if inputs else {}))


def _share_that(is_so: Callable[[Sample], bool], samples: Sequence[Sample], most: int) -> float:
    """The share of which something holds, among at `most` so many of the shapes that are not for testing."""
    seen = [sample for sample in samples if sample.split != "test"]
    inspected = seen[:: max(math.ceil(len(seen) / most), 1)]
    answers = [outcome.value for outcome in batch.run(is_so, inspected) if not outcome.error]
    return sum(answers) / max(len(answers), 1)


def _are_assemblies(samples: Sequence[Sample]) -> bool:
    return _share_that(_is_assembly, samples, _ASSEMBLIES_INSPECTED) >= _MANY


def _is_assembly(sample: Sample) -> bool:
    """Whether much of the mesh lies outside its largest piece. A head with loose eyes is no assembly."""
    mesh = weld(Draft.of(as_mesh(sample.mesh)), Findings())
    piece = components(len(mesh.vertices), mesh.tails, mesh.heads)[mesh.faces[:, 0]]
    return bool(sums(piece, mesh.areas).max() < _NEARLY_ALL * mesh.areas.sum())


def _is_closed(sample: Sample) -> bool:
    given = as_geometry(sample.mesh)
    if not isinstance(given, Mesh):
        return False
    mesh = weld(Draft.of(given), Findings())  # An STL file stores every triangle apart.
    if (mesh.twins < 0).any():
        return False
    # V - E + F is 2 for one sphere. More pieces raise it, and each handle lowers it by 2.
    euler_characteristic = len(set(mesh.tails.tolist())) - len(mesh.faces) // 2
    return 0 <= euler_characteristic <= 2

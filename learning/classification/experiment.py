"""Prepare, train and score: the path that every classification benchmark takes."""

import hashlib
import math
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from geometry.arrays import Floats, Ints
from hurwitz.errors import InputError
from hurwitz.files import PathLike
from learning.classification import search
from learning.classification.classifier import Classifier, Images, build_network
from learning.classification.layouts import Item, with_validation
from learning.classification.recipes import RayRecipe, Recipe, SurfaceRecipe
from learning.data.inputs import stack
from learning.training import runs
from learning.training.processes import accelerator
from learning.training.settings import settings_of
from learning.training.trainer import Task, fit

AnyRecipe = TypeVar("AnyRecipe", RayRecipe, SurfaceRecipe)


@dataclass(frozen=True)
class Result:
    """The metrics so far, and the logits of those test shapes that could be read."""

    metrics: dict[str, Any]
    test: list[Item]
    readable: list[Item]
    logits: Floats


def run(
    items: list[Item],
    recipe: Recipe,
    out: Path,
    seed: int = 0,
    cache: PathLike | None = None,
    workers: int = 0,
    scheduler: str | None = None,
) -> Result:
    """Train in `out`, or resume there; then score the test split, and index every shape for retrieval.

    A mesh that cannot be read is named and counted, and is wrong if it is a test shape.
    """
    start = time.perf_counter()
    if isinstance(recipe, SurfaceRecipe):
        recipe = replace(recipe, signal=replace(recipe.signal, cover=recipe.signal.cover.resolved()))
    signal = "surface" if isinstance(recipe, SurfaceRecipe) else "rays"
    card: runs.Card = {"task": "classification", "signal": signal, "recipe": settings_of(recipe)}
    runs.check_folder(out, card | {"seed": seed})
    items = with_validation(items, recipe.validation)
    with accelerator().main_process_first():
        paths = [item.path for item in items]
        outcomes = list(recipe.signal.prepare(paths, cache=cache, workers=workers, scheduler=scheduler))
    shapes = {item: outcome.value for item, outcome in zip(items, outcomes, strict=True) if not outcome.error}
    errors = [outcome.error for outcome in outcomes if outcome.error]
    for error in errors if accelerator().is_main_process else ():
        print(f"left out: {error}", file=sys.stderr)
    train, validation, readable = (
        [item for item in shapes if item.split == s] for s in ("train", "validation", "test")
    )
    classes = sorted({item.label for item in train})
    if len(classes) < 2 or not validation:
        raise InputError("training needs two classes with readable shapes, and two such shapes in one class")
    prepared = time.perf_counter()

    images = recipe.signal.measure([shapes[item] for item in train])
    card |= {"classes": classes, "inputs": images.state()[0], "data": _digest(train + validation, shapes)}
    labels = _labels(train, classes)
    drawn = _evenly(labels) if recipe.balance else np.arange(len(train))

    def validate(model: nn.Module) -> float:
        logits = Classifier(model, recipe, images, classes).logits([shapes[item] for item in validation], 1)
        scores = accuracies(validation, logits.argmax(axis=1) == _labels(validation, classes))
        return scores["class_accuracy" if recipe.balance else "accuracy"]

    noise = 0.25 / math.sqrt(len(validation))  # the standard error of an accuracy of 93%
    example = partial(_example, images, [shapes[train[n]] for n in drawn], labels[drawn])
    task = Task(len(drawn), example, partial(_loss, recipe), validate, _collate, noise)
    build = partial(build_network, recipe, images, len(classes), pretrained=not (out / runs.STATE).exists())
    model, training = fit(build, task, recipe.schedule, out, card, seed)

    classifier, metrics = Classifier(model, recipe, images, classes), {}
    test = [item for item in items if item.split == "test"]
    logits = (
        classifier.logits([shapes[item] for item in readable]) if readable else np.empty((0, len(classes)))
    )
    if test:
        predicted = {item.name: classes[n] for item, n in zip(readable, logits.argmax(axis=1), strict=True)}
        metrics = accuracies(test, [predicted.get(item.name) == item.label for item in test])
        metrics["mistakes"] = {
            i.name: predicted.get(i.name) for i in test if predicted.get(i.name) != i.label
        }
    search.write_index(out, classifier, shapes)
    metrics |= {"train_shapes": len(train), "validation_shapes": len(validation), "test_shapes": len(test)}
    metrics |= {
        "unreadable": len(errors),
        "errors": errors,
        **training,
        "seed": seed,
        "recipe": card["recipe"],
    }
    metrics |= {"preparation_seconds": prepared - start, "seconds": time.perf_counter() - start}
    return Result(metrics, test, readable, logits)


def split_options(options: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The options that are settings of a recipe, and those that are for `run`."""
    running = {name: options[name] for name in options.keys() & {"seed", "cache", "workers", "scheduler"}}
    return {name: value for name, value in options.items() if name not in running}, running


def accuracies(items: Sequence[Item], correct: Any) -> dict[str, Any]:
    """The share of shapes that are right, the mean of each class's share, and those shares."""
    names, label = np.unique([item.label for item in items], return_inverse=True)
    shares = np.bincount(label, correct) / np.bincount(label)
    return {
        "accuracy": float(np.mean(correct)),
        "class_accuracy": float(shares.mean()),
        "per_class": dict(zip(names.tolist(), shares.tolist(), strict=True)),
    }


def by_epochs(
    recipe: AnyRecipe, items: list[Item], epochs: int, copies: int, settings: dict[str, Any]
) -> AnyRecipe:
    """The paper counts epochs, each showing every training shape `copies` times. Given steps prevail."""
    count = sum(item.split == "train" for item in with_validation(items, recipe.validation))
    steps = settings.get("steps", epochs * math.ceil(copies * count / recipe.schedule.batch))
    # A run cut short by its steps is not validated after every one of them.
    whole = max(steps * recipe.schedule.batch // max(copies * count, 1), 1)
    return replace(recipe, schedule=replace(recipe.schedule, steps=steps, epochs=min(epochs, whole)))


def finish(out: Path, metrics: dict[str, Any], *table: Any) -> dict[str, Any]:
    """Write metrics.json, and table.md from a header, rows and a note if they are given."""
    if accelerator().is_main_process:
        if table:
            runs.write_table(out / "table.md", *table)
        runs.write_json(out / "metrics.json", metrics)
    return metrics


def _labels(items: Sequence[Item], classes: Sequence[str]) -> Ints:
    number = {name: n for n, name in enumerate(classes)}
    return np.array([number.get(item.label, -1) for item in items])


def _digest(items: Sequence[Item], shapes: dict[Item, Any]) -> str:
    """A digest of the shapes' splits, classes and contents, for which their cache entries are named."""
    keys = [(item.split, item.label, getattr(shapes[item], "folder", shapes[item]).name) for item in items]
    return hashlib.sha256(repr(keys).encode()).hexdigest()[:32]


def _evenly(labels: Ints) -> Ints:
    """Indices that repeat the members of each class until it is as large as the largest."""
    counts = np.bincount(labels)
    return np.concatenate([np.resize(np.flatnonzero(labels == n), counts.max()) for n in range(len(counts))])


def _example(
    images: Images, shapes: Sequence[Any], labels: Ints, index: int, generator: np.random.Generator
) -> tuple[Tensor, int]:
    return images.example(shapes[index], generator), int(labels[index])


def _collate(examples: list[tuple[Tensor, int]]) -> tuple[Tensor, Tensor]:
    images, labels = zip(*examples, strict=True)
    return stack(images), torch.tensor(labels)


def _loss(recipe: Recipe, model: nn.Module, batch: Sequence[Tensor]) -> Tensor:
    images, labels = batch
    entropy = partial(nn.functional.cross_entropy, label_smoothing=recipe.smoothing)
    if not recipe.mixup:
        return entropy(model(images), labels)
    share = torch.distributions.Beta(recipe.mixup, recipe.mixup).sample().item()
    logits = model(images.flip(0).lerp_(images, share))
    return share * entropy(logits, labels) + (1 - share) * entropy(logits, labels.flip(0))

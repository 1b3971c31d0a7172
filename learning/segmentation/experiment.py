"""Prepare, train, and only then score."""

import time
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from geometry.arrays import Ints
from hurwitz.errors import InputError
from learning.data.features import FEATURE_VERSION
from learning.data.inputs import Inputs, stack
from learning.nn.lifting import product
from learning.segmentation import pictures
from learning.segmentation.data import Collection, Example, Examples, shapes_of
from learning.segmentation.layouts import Item, Truth
from learning.segmentation.recipes import PRESETS, Recipe
from learning.segmentation.segmenter import Segmenter, build_network
from learning.training import runs, trainer
from learning.training.processes import accelerator, spread
from learning.training.settings import choose, settings_of


def run(
    folder: Path,
    items: Sequence[Item],
    preset: str,
    out: Path,
    parts: Sequence[str] = (),
    /,
    *,
    seed: int = 0,
    cache: Path | None = None,
    workers: int = 0,
    scheduler: str | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """Train on items, and write the scores and a picture of their test split, or else of validation.

    A benchmark gives `parts`, the names of its labels 1, 2 and so on.
    """
    start = time.perf_counter()
    recipe = choose(PRESETS, preset, **settings)
    collection = Collection.read(folder, items, recipe.validation)
    if parts:
        collection = collection.of_parts(parts)
    train, held, test = map(collection.split, ("train", "validation", "test"))
    schedule, classes = recipe.schedule, len(collection.labels)
    if recipe.images and "steps" not in settings:
        schedule = replace(schedule, steps=-(-schedule.epochs * recipe.images * len(train) // schedule.batch))
    recipe = replace(recipe, schedule=schedule, cover=recipe.cover.resolved())
    card: runs.Card = {
        "task": "segmentation",
        "recipe": settings_of(recipe),
        "seed": seed,
        "data": collection.digest(),
        "labels": collection.labels,
    }
    if schedule.batch % (shares := recipe.members * accelerator().num_processes):
        raise InputError(
            f"a batch of {schedule.batch} cannot be split into {shares}, a part for each member and process"
        )
    runs.check_folder(out, card)
    build_network(replace(recipe, pretrained=False), 3, classes)  # A bad name or size is refused at once.

    batch = {"cache": cache, "workers": workers, "scheduler": scheduler}
    with accelerator().main_process_first():
        training_shapes = shapes_of(
            train, recipe, recipe.maps, recipe.maps * recipe.lifts, recipe.forms, **batch
        )
        scored_shapes = shapes_of(held + test, recipe, recipe.votes, recipe.votes, **batch)
    shapes = dict(zip(train + held + test, training_shapes + scored_shapes, strict=True))
    inputs = Inputs.measure(training_shapes, recipe.features)
    drawn = [item for item in train for _ in range(item.repeats if recipe.balance else 1)]
    examples = Examples(
        [shapes[item] for item in drawn], [collection.classes(item) for item in drawn], inputs, recipe, seed
    )
    weights = _class_weights(examples, classes) if recipe.loss == "weighted" else None
    prepared = time.perf_counter()

    def predict(network: nn.Module, split: list[Item], votes: int) -> dict[Item, Ints]:
        segmenter = Segmenter(network, inputs, recipe, collection.labels)
        labels = spread(
            lambda item: segmenter.label(shapes[item], collection.truths[item].polygon, votes), split
        )
        return dict(zip(split, labels, strict=True))

    def validate(network: nn.Module) -> float:
        return _scores(predict(network, held, 1), collection.truths)["face_accuracy"]

    task = trainer.Task(len(examples), examples, partial(_loss, recipe, weights), validate, _collate)
    card |= {"feature_version": FEATURE_VERSION, "inputs": asdict(inputs), "classes": collection.names}
    build = partial(build_network, recipe, inputs.channels, classes)
    network, training = trainer.fit(build, task, schedule, out, card, seed)

    validated = predict(network, held, recipe.votes)
    predicted = predict(network, test, recipe.votes) if test else validated
    metrics = {
        "scored_on": "test" if test else "validation",
        **_scores(predicted, collection.truths),
        "validation_face_accuracy": _scores(validated, collection.truths)["face_accuracy"],
        "preset": preset,
        "seed": seed,
        "counts": {"train": len(train), "validation": len(held), "test": len(test)},
        "training": training,
        "recipe": card["recipe"],
        "preparation_seconds": prepared - start,
    }
    if accelerator().is_main_process:
        pictures.compare(
            out / "segmentations.png", predicted, collection.truths, collection.labels, card["classes"]
        )
        metrics["seconds"] = time.perf_counter() - start
        runs.write_json(out / "metrics.json", metrics)
    return metrics


def _scores(predicted: dict[Item, Ints], truths: dict[Item, Truth]) -> dict[str, Any]:
    """Each mesh's share of right faces, by number and by area, and the means over meshes."""
    meshes = {}
    for item, labels in predicted.items():
        right = labels == truths[item].labels
        by_area = np.average(right, weights=truths[item].areas)
        meshes[item.name] = {"face_accuracy": float(right.mean()), "area_accuracy": float(by_area)}
    kinds = "face_accuracy", "area_accuracy"
    return {kind: float(np.mean([row[kind] for row in meshes.values()])) for kind in kinds} | {
        "meshes": meshes
    }


def _class_weights(examples: Examples, classes: int) -> Tensor:
    """1 / (classes x a class's share of the pixels), so that the weights have mean one."""
    counts = np.ones(classes)
    for shape, labels in zip(examples.shapes, examples.classes, strict=True):
        counts += np.bincount(labels[examples.inputs.view(shape).triangle].ravel(), minlength=classes)
    return torch.tensor(counts.sum() / (classes * counts), dtype=torch.float32, device=accelerator().device)


def _collate(examples: list[Example]) -> dict[str, Any]:
    views, pixels, classes = zip(*examples, strict=True)
    batch = {"image": stack([view.image for view in views]), "pixels": torch.from_numpy(np.stack(pixels))}
    if views[0].lift is None:
        return batch
    shares = np.concatenate([np.full(len(labels), 1 / len(labels), np.float32) for labels in classes])
    return batch | {
        "lift": _diagonal([view.lift for view in views]),
        "faces": torch.from_numpy(np.concatenate(classes)),
        "shares": torch.from_numpy(shares / len(views)),
    }


def _diagonal(blocks: list[csr_array]) -> csr_array:
    """SciPy's block_diag for blocks of one width, without its detour through coordinates."""
    width, counts = blocks[0].shape[1], np.concatenate([[0], *(np.diff(block.indptr) for block in blocks)])
    weights = np.concatenate([block.data for block in blocks])
    columns = np.concatenate([block.indices + width * place for place, block in enumerate(blocks)])
    return csr_array(
        (weights, columns, counts.cumsum(dtype=np.int32)), (len(counts) - 1, width * len(blocks))
    )


def _loss(recipe: Recipe, weights: Tensor | None, network: nn.Module, batch: dict[str, Any]) -> Tensor:
    logits, terms = network(batch["image"]).float(), []
    entropy = partial(cross_entropy, reduction="none", label_smoothing=recipe.smoothing)
    if recipe.loss != "surface":
        terms.append(entropy(logits, batch["pixels"], weights).mean())
    if recipe.lifts:
        lifted = product(batch["lift"], logits.permute(0, 2, 3, 1).flatten(0, 2))
        terms.append((entropy(lifted.T[None], batch["faces"][None]) * batch["shares"]).sum())
    return torch.stack(terms).mean()

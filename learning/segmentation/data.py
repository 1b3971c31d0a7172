"""Labelled toric images: the trainer's examples, and a Dataset for a user's own loop."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from geometry.arrays import Ints
from hurwitz.batch_files import content_key
from hurwitz.errors import InputError, TooLarge
from hurwitz.files import PathLike
from learning.data.cache import Shape, all_shapes, prepare
from learning.data.inputs import EVERY_FACE, Inputs, View
from learning.segmentation.layouts import MAX_CLASSES, Item, Truth, class_names, find_items, read_truth
from learning.segmentation.recipes import PRESETS, Recipe
from learning.training.settings import choose

_LOSS_FACES = 2048
"""The loss on a finer mesh is taken on a sample of its faces, so that a step costs about the same."""


@dataclass(frozen=True)
class Collection:
    """A folder's meshes, each in a split, with their labels read and checked.

    Attributes:
        labels: The label values of the training and validation meshes, in rising order. Class c is labels[c].
        names: The name of each class.
    """

    truths: dict[Item, Truth]
    labels: list[int]
    names: list[str]

    @classmethod
    def read(cls, folder: Path, items: Sequence[Item], validation: float) -> "Collection":
        truths = {item: read_truth(item) for item in _with_validation(folder, items, validation)}
        seen = [np.unique(truth.labels) for item, truth in truths.items() if item.split != "test"]
        labels = np.unique(np.concatenate(seen)).tolist()
        if len(labels) < 2:
            raise InputError(f"{folder}: every training face has the label {labels[0]}")
        if len(labels) > MAX_CLASSES:
            raise TooLarge(f"{folder}: {len(labels)} different labels; the limit is {MAX_CLASSES}")
        return cls(truths, labels, class_names(folder, labels))

    def of_parts(self, parts: Sequence[str]) -> "Collection":
        """With the labels 1, 2 and so on named as a benchmark names them, if they are that benchmark's."""
        labels = list(range(1, len(parts) + 1))
        for item, truth in self.truths.items():
            if len(strange := np.setdiff1d(truth.labels, labels)):
                raise InputError(f"{item.labels}: has the label {strange[0]}; expected 1 to {len(parts)}")
        if missing := np.setdiff1d(labels, self.labels).tolist():
            raise InputError(
                f"no training mesh has label {missing[0]} ({parts[missing[0] - 1]}); a wrong folder?"
            )
        return replace(self, names=list(parts))

    def split(self, name: str) -> list[Item]:
        return [item for item in self.truths if item.split == name]

    def classes(self, item: Item) -> Ints:
        """Each triangle's class; -100, which torch's losses ignore, for a label unseen in training."""
        labels = self.truths[item].labels
        return np.where(np.isin(labels, self.labels), np.searchsorted(self.labels, labels), -100)

    def digest(self) -> str:
        """It changes if anything that is trained or validated on does."""
        used = [item for item in self.truths if item.split != "test"]
        keys = [content_key(item.labels, [item.split, content_key(item.mesh)]) for item in used]
        return hashlib.sha256("".join(keys).encode()).hexdigest()[:32]


def _with_validation(folder: Path, items: Sequence[Item], share: float) -> list[Item]:
    """Hold out some training meshes, the same for every seed, unless the folder has its own."""
    train = [item for item in items if item.split == "train"]
    given = any(item.split == "validation" for item in items)
    if len(train) < 2 - given:
        raise InputError(f"{folder}: training needs two labelled meshes outside test; found {len(train)}")
    count = 0 if given else max(int(share * len(train)), 1)
    held = {train[index] for index in np.random.default_rng(0).permutation(len(train))[:count]}
    return [replace(item, split="validation") if item in held else item for item in items]


def shapes_of(items: Sequence[Item], recipe: Recipe, *counts: int, **batch: Any) -> list[Shape]:
    return all_shapes(prepare([item.mesh for item in items], recipe.cover, *counts, **batch))


class Example(NamedTuple):
    """A view, the class of each of its pixels, and the class of each face that it lifts to."""

    view: View
    pixels: Ints
    faces: Ints


@dataclass(frozen=True)
class Examples:
    """Augmented views of shapes, each with the class of every input triangle."""

    shapes: Sequence[Shape]
    classes: Sequence[Ints]
    inputs: Inputs
    recipe: Recipe
    seed: int = 0

    def __len__(self) -> int:
        return len(self.shapes) * (self.recipe.images or 1)

    def __call__(self, index: int, generator: np.random.Generator) -> Example:
        recipe, (image, mesh) = self.recipe, divmod(index, len(self.shapes))
        if recipe.images:
            number, generator = image % recipe.maps, np.random.default_rng((self.seed, index, 2))
        else:
            number = int(generator.integers(recipe.maps))
        form, classes = int(generator.integers(recipe.forms)), self.classes[mesh]
        faces = (
            EVERY_FACE if len(classes) <= _LOSS_FACES else generator.integers(len(classes), size=_LOSS_FACES)
        )
        lift = faces if recipe.lifts else None
        view = self.inputs.view(self.shapes[mesh], number, recipe.augmentation, generator, lift, form)
        return Example(view, classes.take(view.triangle), classes[faces])


class SegmentationDataset(Dataset[tuple[Tensor, Tensor]]):
    """A folder of labelled meshes as pairs of a toric image (C, N, N) and each pixel's class (N, N).

    `split` is "train", "validation" or "test", and `settings` change the preset as `--set` does.
    Training images are augmented afresh at each access, from torch's random state.

    Attributes:
        channels: C.
        labels: The label files' value for each class.
        names: The name of each class.
    """

    def __init__(
        self,
        folder: PathLike,
        split: str = "train",
        preset: str = "quick",
        *,
        cache: PathLike | None = None,
        workers: int = 0,
        **settings: Any,
    ) -> None:
        recipe = replace(choose(PRESETS, preset, **settings), loss="pixels", images=0)
        collection = Collection.read(Path(folder), find_items(Path(folder)), recipe.validation)
        self.items, self._training = collection.split(split), split == "train"
        if not self.items:
            raise InputError(f"{folder} has no {split} meshes")
        batch = {"cache": cache, "workers": workers}
        counts = (recipe.maps, 0, recipe.forms) if self._training else ()
        train = shapes_of(collection.split("train"), recipe, *counts, **batch)
        shapes = train if self._training else shapes_of(self.items, recipe, 1, 1, **batch)
        inputs = Inputs.measure(train, recipe.features)
        self._examples = Examples(shapes, [collection.classes(item) for item in self.items], inputs, recipe)
        self.channels, self.labels, self.names = inputs.channels, collection.labels, collection.names

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, index: int) -> tuple[Tensor, Tensor]:
        examples, index = self._examples, range(len(self))[index]
        if self._training:
            view = examples(index, np.random.default_rng(int(torch.randint(2**62, ())))).view
        else:
            view = examples.inputs.view(examples.shapes[index])
        return view.image, torch.from_numpy(examples.classes[index][view.triangle])

    def surface(self, index: int) -> tuple[Any, Tensor]:
        """For a validation or test image: its matrix for `learning.lift`, and each triangle's class."""
        if self._training:
            raise InputError("training images change at each access; only the other splits can be lifted")
        return self._examples.shapes[index].lift(0), torch.from_numpy(self._examples.classes[index])

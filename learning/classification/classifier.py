"""A trained classifier, and the shapes that it has seen."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn
from tqdm import tqdm

from geometry.arrays import Floats
from hurwitz.errors import InputError
from hurwitz.files import PathLike
from learning.classification import networks
from learning.classification.casting import CastImages, Casting
from learning.classification.drawing import Drawing, DrawnImages
from learning.classification.recipes import RayRecipe, Recipe, SurfaceRecipe
from learning.data.cache import Cover
from learning.data.inputs import Augmentation, stack
from learning.training import runs
from learning.training.processes import accelerator, autocast, spread
from learning.training.settings import Schedule, choose
from learning.training.trainer import on_device

Images = CastImages | DrawnImages

_BATCH = 32
_BLANKS: dict[str, Recipe] = {
    "rays": RayRecipe(schedule=Schedule(1), network="", signal=Casting()),
    "surface": SurfaceRecipe(
        schedule=Schedule(1), network="", signal=Drawing(Cover(), Augmentation(), (), 1)
    ),
}


def build_network(recipe: Recipe, images: Images, classes: int, pretrained: bool) -> nn.Module:
    """The recipe's network, carrying whatever tensors its images need."""
    model = networks.classifier(
        recipe.network,
        images.channels,
        classes,
        periodic=recipe.signal.periodic,
        pretrained=pretrained,
        drop_path=recipe.drop_path,
    )
    for name, tensor in images.state()[1].items():
        model.register_buffer(name, tensor)
    return model


@dataclass(frozen=True)
class Classifier:
    """A network with all that is needed to make its input."""

    model: Any
    recipe: Recipe
    images: Images
    classes: Sequence[str]

    @classmethod
    def load(cls, run: PathLike) -> "Classifier":
        card = runs.read_card(run)
        if card["task"] != "classification":
            raise InputError(f"{run}: a {card['task']} run does not classify shapes")
        recipe, weights = choose(_BLANKS, card["signal"], **card["recipe"]), runs.read_weights(run)
        images = recipe.signal.restore(card["inputs"], weights)
        model = build_network(recipe, images, len(card["classes"]), pretrained=False)
        model.load_state_dict(weights)
        return cls(on_device(model).eval(), recipe, images, card["classes"])

    def prepare(self, meshes: Sequence[Path], **options: Any) -> list[Any]:
        """A `hurwitz.batch.Outcome` for each file, whose value is a shape for the methods below."""
        return list(self.recipe.signal.prepare(meshes, **options))

    def logits(self, shapes: Sequence[Any], votes: int | None = None) -> Floats:
        """(shapes, classes) the mean of the votes' logits."""
        return np.mean([self._apply(shapes, n, False) for n in range(votes or self.recipe.votes)], axis=0)

    def descriptors(self, shapes: Sequence[Any]) -> Floats:
        """(shapes, width) the last layer's input for the first vote, as float16 unit vectors."""
        return self._apply(shapes, 0, True)

    def _apply(self, shapes: Sequence[Any], vote: int, describe: bool) -> Floats:
        def outputs(start: int) -> Floats:
            with autocast("fp32"):  # The trainer validates in mixed precision, which is not for inputs.
                images = stack([self.images.vote(shape, vote) for shape in shapes[start : start + _BATCH]])
            with torch.no_grad(), autocast(self.recipe.schedule.precision):
                features = self.model.forward_features(images.to(accelerator().device))
                values = self.model.forward_head(features, pre_logits=describe).float()
            bar.update(len(images) * accelerator().num_processes)
            return (nn.functional.normalize(values).half() if describe else values).cpu().numpy()

        with tqdm(desc="applying", total=len(shapes), leave=False, delay=1, disable=None) as bar:
            return np.concatenate(spread(outputs, range(0, len(shapes), _BATCH)))

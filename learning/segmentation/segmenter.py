"""A network with all that it needs to label a mesh."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch
from torch import nn

from geometry.arrays import Floats, Ints
from hurwitz.errors import InputError
from hurwitz.files import PathLike
from learning.data.cache import Shape
from learning.data.inputs import EVERY_FACE, Inputs, stack
from learning.nn.lifting import lift
from learning.nn.periodic import make_periodic
from learning.segmentation import networks
from learning.segmentation.recipes import PRESETS, Recipe
from learning.training import runs
from learning.training.processes import accelerator, autocast
from learning.training.settings import choose
from learning.training.trainer import on_device


def build_network(recipe: Recipe, channels: int, classes: int) -> nn.Module:
    build = partial(networks.build, recipe.network, recipe.widths, channels, classes, recipe.pretrained)
    network, stride = build()
    if recipe.cover.size % stride:
        raise InputError(
            f"size must be a multiple of the network's stride, {stride}, not {recipe.cover.size}"
        )
    if recipe.members > 1:
        network = networks.Ensemble([network, *(build()[0] for _ in range(recipe.members - 1))])
    return make_periodic(network) if recipe.periodic else network


@dataclass(frozen=True)
class Segmenter:
    """`labels` holds the label files' value for each of the network's outputs."""

    network: nn.Module
    inputs: Inputs
    recipe: Recipe
    labels: Sequence[int]

    @classmethod
    def load(cls, run: PathLike) -> "Segmenter":
        card = runs.read_card(run)
        recipe, inputs = choose(PRESETS, "quick", **card["recipe"]), Inputs(**card["inputs"])
        network = build_network(replace(recipe, pretrained=False), inputs.channels, len(card["labels"]))
        network.load_state_dict(runs.read_weights(run))
        return cls(on_device(network).eval(), inputs, recipe, card["labels"])

    def scores(self, shape: Shape, votes: int) -> Floats:
        """(input triangles, classes) the share of the votes of the shape's first maps."""
        steady = replace(self.recipe.augmentation, jitter=0.0, drop=0.0)
        generator, total = np.random.default_rng(0), torch.zeros(())
        for number in range(votes):
            view = self.inputs.view(shape, number, steady, generator, lift=EVERY_FACE)
            with torch.no_grad(), autocast(self.recipe.schedule.precision):
                logits = self.network(stack([view.image]).to(accelerator().device))
            shares = lift(logits[0].cpu(), view.lift).softmax(dim=1)
            if self.recipe.voting == "majority":  # The probabilities only break ties.
                shares = nn.functional.one_hot(shares.argmax(dim=1), len(self.labels)) + shares / (2 * votes)
            total = total + shares
        return (total / total.sum(dim=1, keepdim=True)).numpy()

    def label(self, shape: Shape, polygon: Ints, votes: int | None = None) -> Ints:
        """The label of each input triangle. The triangles of one polygon get the same."""
        pooled = np.zeros((polygon.max() + 1, len(self.labels)), np.float32)
        np.add.at(pooled, polygon, self.scores(shape, votes or self.recipe.votes))
        return np.take(self.labels, pooled.argmax(axis=1))[polygon]

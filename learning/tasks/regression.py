"""Regression: one float or several for each face or vertex."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import PurePosixPath
from typing import Any, ClassVar, Self

import numpy as np
from torch import Tensor
from torch.nn import functional

from geometry.arrays import Bools, Floats
from geometry.mesh import Mesh
from hurwitz.errors import InputError
from learning.data.samples import Collection, Sample, in_split
from learning.data.signals import MeshValues, floats_on, read_floats
from learning.data.surface_images import signal_moments
from learning.tasks import segmentation
from learning.tasks.dense import DenseTask, polygon_means
from learning.tasks.dense_recipe import DenseRecipe
from learning.tasks.metrics import defined_mean, value_scores
from learning.training.checkpoints import Card
from learning.training.prediction import Prediction
from learning.training.runs import RunFolder
from learning.training.settings import changed
from learning.training.task import Predictions

_UNDISTORTED = {"forms": 1, "scale": 0.0, "jitter": 0.0, "drop": 0.0, "smoothing": 0.0, "voting": "mean"}
"""A part keeps its label when a shape is warped, but a measurement of the shape does not keep its value."""

PRESETS = {name: changed(recipe, _UNDISTORTED) for name, recipe in segmentation.PRESETS.items()}
PRESETS["paper"] = changed(PRESETS["paper"], {"loss": "pixels"})

_HUBER_KNEE = 1.0
"""In deviations of the target. A larger error counts linearly, so that outliers do not rule the loss."""


@dataclass(frozen=True)
class Regression(DenseTask):
    """The network's outputs are the targets, less their `mean` and over their `deviation` in training."""

    mean: tuple[float, ...]
    deviation: tuple[float, ...]

    name: ClassVar[str] = "regression"
    headline: ClassVar[tuple[str, ...]] = ("rmse", "mae", "correlation", "r2")

    @classmethod
    def read_target(cls, sample: Sample) -> Sample:
        return replace(sample, target=read_floats(sample, sample.target, "target"))

    @classmethod
    def measure(cls, recipe: DenseRecipe, collection: Collection) -> Self:
        if recipe.loss == "weighted" or recipe.voting == "majority":
            raise InputError("loss=weighted and voting=majority need classes, which a regression has not")
        targets = [sample.target for sample in in_split(collection.samples, "train")]
        moments = signal_moments(recipe.target or "the target", targets)
        on = cls.place_of(recipe, collection.samples)
        return cls(recipe, on, tuple(moments["mean"]), tuple(moments["deviation"]))

    def check(self, sample: Sample) -> None:
        channels = sample.target.values.shape[1]
        if channels != self.outputs:
            raise InputError(f"{sample.source} has {channels} target values a place, not {self.outputs}")

    def facts(self) -> Card:
        return {"on": self.on, "mean": self.mean, "deviation": self.deviation}

    @classmethod
    def restore(cls, recipe: DenseRecipe, card: Card) -> Self:
        mean, deviation = np.array([card["mean"], card["deviation"]], float).tolist()
        return cls(recipe, card["on"], tuple(mean), tuple(deviation))

    @property
    def outputs(self) -> int:
        return len(self.mean)

    def encoded(self, sample: Sample) -> Floats:
        values = floats_on(self.on, sample.target, sample.mesh)
        return ((values - self.mean) / self.deviation).astype(np.float32)

    def known(self, encoded: Floats) -> Bools:
        return np.isfinite(encoded).sum(axis=1) > 0

    def point_losses(self, outputs: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        """Huber's loss, as a mean over the channels."""
        targets = targets.movedim(-1, 1)
        known = targets.isfinite()
        losses = functional.huber_loss(outputs, targets.nan_to_num(), reduction="none", delta=_HUBER_KNEE)
        return (losses * known).mean(dim=1), known.any(dim=1)

    def decoded(self, mean: Floats, mesh: Mesh) -> Prediction:
        signal = MeshValues(mean * np.array(self.deviation) + self.mean, self.on)
        on_faces = floats_on("faces", signal, mesh)
        channels = 0 if self.outputs == 1 else slice(None)
        return Prediction(
            faces=on_faces[:, channels],
            vertices=floats_on("vertices", signal, mesh)[:, channels],
            polygons=polygon_means(on_faces, mesh)[:, channels],
        )

    def score(self, samples: Sequence[Sample], predictions: Predictions) -> dict[str, Any]:
        """Each channel's scores over all places together, their means over the channels, and each mesh's."""
        pairs = {sample.name: self._pair(sample, predictions[sample]) for sample in samples}
        true, predicted = map(np.concatenate, zip(*pairs.values(), strict=True))
        channels = _by_channel(true, predicted)
        meshes = {name: _mean_scores(_by_channel(*pair)) for name, pair in pairs.items()}
        return _mean_scores(channels) | {"channels": channels, "on": self.on, "meshes": meshes}

    def merit(self, scores: Mapping[str, Any]) -> float:
        """Minus the mean error, in deviations of each channel."""
        errors = [channel["rmse"] for channel in scores["channels"]]
        return -defined_mean(np.divide(errors, self.deviation))

    def draw(self, run: RunFolder, predictions: Predictions) -> None:
        from learning.training import pictures

        pairs = []
        for sample, prediction in islice(predictions.items(), pictures.PAIRS_SHOWN):
            score = f"RMSE {self.score([sample], predictions)['rmse']:.3g}"
            true = floats_on("faces", sample.target, sample.mesh)
            pairs.append(
                pictures.Pair(PurePosixPath(sample.name).stem, score, sample.mesh, prediction.values(), true)
            )
        run.write_figure("values.png", pictures.draw_pairs(pairs))

    def _pair(self, sample: Sample, prediction: Prediction) -> tuple[Floats, Floats]:
        true = floats_on(self.on, sample.target, sample.mesh)
        return true, prediction.values(self.on).reshape(true.shape)


def _by_channel(true: Floats, predicted: Floats) -> list[dict[str, float]]:
    return [value_scores(*columns) for columns in zip(true.T, predicted.T, strict=True)]


def _mean_scores(channels: Sequence[Mapping[str, float]]) -> dict[str, Any]:
    return {name: defined_mean(channel[name] for channel in channels) for name in channels[0]}

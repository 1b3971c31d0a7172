"""Classification: one class for each shape (Sections 5.2 and 5.3)."""

import csv
import io
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
import torch
from scipy.special import softmax
from torch import Tensor, nn
from tqdm import tqdm

from geometry.arrays import Floats, Ints
from hurwitz.errors import InputError
from learning.data.augmentation import Augmentation
from learning.data.casting import Casting
from learning.data.maps import MapSettings, Needs
from learning.data.samples import Collection, Sample, in_split
from learning.data.splits import with_validation
from learning.data.surface_images import SurfaceDrawing, stack
from learning.nn.checking import check_network
from learning.nn.classifiers import classifier
from learning.tasks.index import write_index
from learning.tasks.metrics import class_scores, confusion_matrix
from learning.training.checkpoints import Card
from learning.training.prediction import Prediction
from learning.training.processes import accelerator, autocast, spread
from learning.training.runs import RunFolder
from learning.training.settings import Schedule
from learning.training.task import Images, Predictions, Recipe, Shapes, Task
from learning.training.trainer import Examples

_BATCH = 32
_ACCURACY_DEVIATION = 0.25
"""That of one shape being right, at an accuracy of 93%."""


@dataclass(frozen=True, kw_only=True)
class ClassifierRecipe(Recipe):
    """The settings of classification, for soups seen by rays and for surfaces drawn whole.

    Attributes:
        network: A timm model. With a tag, as in resnet18.a1_in1k, it starts from those weights.
        mixup: Blend pairs of images and their labels, by a share drawn from Beta(mixup, mixup).
        drop_path: The chance that a residual block is skipped, at the deepest one.
    """

    mixup: float = 0.0
    drop_path: float = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.drop_path >= 1:
            raise InputError("drop_path must be below 1")

    def by_epochs(
        self, samples: Sequence[Sample], epochs: int, copies: int, given: Mapping[str, Any]
    ) -> Self:
        """The paper counts epochs, that show each training shape `copies` times. `given` steps prevail."""
        batch = self.schedule.batch
        images = copies * len(in_split(with_validation(samples, self.validation), "train"))
        steps = given.get("steps", epochs * math.ceil(images / batch))
        # A run cut short by its steps is not validated after every one of them.
        whole_epochs = max(steps * batch // max(images, 1), 1)
        return replace(self, schedule=replace(self.schedule, steps=steps, epochs=min(epochs, whole_epochs)))


@dataclass(frozen=True)
class Classification(Task[ClassifierRecipe]):
    """`classes` names each of the network's outputs. A test shape that cannot be read counts as wrong."""

    classes: tuple[str, ...]

    name: ClassVar[str] = "classification"
    headline: ClassVar[tuple[str, ...]] = ("accuracy", "class_accuracy", "mean_iou")
    forgiving: ClassVar[bool] = True
    too_few: ClassVar[str] = (
        "training needs two classes with readable shapes, and two such shapes in one class"
    )

    @classmethod
    def measure(cls, recipe: ClassifierRecipe, collection: Collection) -> Self:
        classes = sorted({sample.label for sample in in_split(collection.samples, "train")})
        if len(classes) < 2:
            raise InputError(f"{collection.source}: {cls.too_few}")
        return cls(recipe, tuple(classes))

    def check(self, sample: Sample) -> None:
        if sample.label not in self.classes:
            raise InputError(f"{sample.source} is in the class {sample.label!r}, which no training shape is")

    def facts(self) -> Card:
        return {"classes": self.classes}

    @classmethod
    def restore(cls, recipe: ClassifierRecipe, card: Card) -> Self:
        return cls(recipe, tuple(card["classes"]))

    @classmethod
    def blank_recipe(cls, signal: str) -> ClassifierRecipe:
        signals: dict[str, Any] = {
            "rays": Casting(),
            "surface": SurfaceDrawing(MapSettings(), Augmentation()),
        }
        return ClassifierRecipe(schedule=Schedule(1), signal=signals[signal], network="")

    def needs(self, sample: Sample, training: bool) -> Needs:
        signal = self.recipe.signal
        if not isinstance(signal, SurfaceDrawing):
            return Needs()
        return Needs(signal.maps, forms=signal.forms if training else 1)

    def build_network(self, channels: int, pretrained: bool) -> nn.Module:
        recipe = self.recipe
        return classifier(
            recipe.network,
            channels,
            len(self.classes),
            periodic=recipe.signal.periodic,
            pretrained=pretrained,
            drop_path=recipe.drop_path,
        )

    def check_network(self) -> None:
        signal = self.recipe.signal
        network = self.build_network(channels=3, pretrained=False)
        check_network(network, self.recipe.network, 3, signal.size, periodic=signal.periodic)

    def examples(self, images: Images, shapes: Shapes, seed: int) -> Examples:
        labels = self._numbers([sample.label for sample in shapes])
        drawn = _evenly(labels) if self.recipe.balance else np.arange(len(labels))
        prepared = list(shapes.values())
        example = partial(_example, images, [prepared[index] for index in drawn], labels[drawn])
        return Examples(len(drawn), example, _collate)

    def loss(self, network: nn.Module, batch: Sequence[Tensor]) -> Tensor:
        """Cross-entropy. With mixup each image is blended with the one opposite it in the batch."""
        images, labels = batch
        mixup = self.recipe.mixup
        entropy = partial(nn.functional.cross_entropy, label_smoothing=self.recipe.smoothing)
        if not mixup:
            return entropy(network(images), labels)
        share = torch.distributions.Beta(mixup, mixup).sample().item()
        logits = network(images.flip(0).lerp_(images, share))
        return share * entropy(logits, labels) + (1 - share) * entropy(logits, labels.flip(0))

    def predict(
        self, network: nn.Module, images: Images, shapes: Sequence[Any], votes: int, embed: bool = False
    ) -> list[Prediction]:
        """The logits are the mean over the votes, and the embedding is the first vote's."""
        if not shapes:
            return []
        with tqdm(desc="applying", total=len(shapes), leave=False, delay=1, disable=None) as bar:

            def apply(start: int) -> tuple[Floats, Floats]:
                batch = shapes[start : start + _BATCH]
                outputs = [self._apply(network, images, batch, vote) for vote in range(votes)]
                bar.update(len(batch) * accelerator().num_processes)
                return np.mean([logits for logits, _ in outputs], axis=0), outputs[0][1]

            batches = spread(apply, range(0, len(shapes), _BATCH))
        all_logits, embeddings = map(np.concatenate, zip(*batches, strict=True))
        return [
            Prediction(
                label=self.classes[logits.argmax()],
                probabilities=softmax(logits),
                logits=logits,
                embedding=embedding,
                classes=self.classes,
                repairs=shape.repairs,
                starved_share=shape.starved_share,
            )
            for shape, logits, embedding in zip(shapes, all_logits, embeddings, strict=True)
        ]

    @torch.no_grad()
    def _apply(self, network: Any, images: Any, shapes: Sequence[Any], vote: int) -> tuple[Floats, Floats]:
        with autocast("fp32"):  # The trainer validates in mixed precision, which is not for inputs.
            batch = stack((images.vote(shape, vote) for shape in shapes), len(shapes))
        with autocast(self.recipe.schedule.precision):
            features = network.forward_features(batch.to(accelerator().device))
            logits = network.forward_head(features).float()
            embeddings = network.forward_head(features, pre_logits=True).float()
        return logits.cpu().numpy(), nn.functional.normalize(embeddings).cpu().numpy()

    def score(self, samples: Sequence[Sample], predictions: Predictions) -> dict[str, Any]:
        """`class_accuracy` is the mean of `per_class`: each class's share of shapes that are right."""
        answers = [predictions[sample].label if sample in predictions else None for sample in samples]
        true = self._numbers([sample.label for sample in samples])
        predicted = self._numbers(answers)
        right = (true == predicted) & (predicted >= 0)
        per_class = {self.classes[n]: float(right[true == n].mean()) for n in np.unique(true[true >= 0])}
        wrong = np.flatnonzero(~right).tolist()
        return {
            "accuracy": float(right.mean()),
            "class_accuracy": float(np.mean(list(per_class.values()))),
            "per_class": per_class,
            **class_scores(confusion_matrix(true, predicted, len(self.classes)), self.classes),
            "mistakes": {samples[index].name: answers[index] for index in wrong},
        }

    def merit(self, scores: Mapping[str, Any]) -> float:
        return scores["class_accuracy" if self.recipe.balance else "accuracy"]

    def noise(self, count: int) -> float:
        """One standard error."""
        return _ACCURACY_DEVIATION / math.sqrt(count)

    def with_summary(self, metrics: dict[str, Any]) -> dict[str, Any]:
        counts = {f"{split}_shapes": count for split, count in metrics["counts"].items()}
        return metrics | counts | metrics["training"]

    def write_predictions(self, run: RunFolder, split: str, predictions: Predictions) -> None:
        from learning.training.pictures import draw_confusion

        table = io.StringIO()
        writer = csv.writer(table, lineterminator="\n")
        writer.writerow(["name", "true", "predicted", "probability"])
        for sample, prediction in predictions.items():
            cells = map(_as_text, (sample.name, sample.label, str(prediction.label)))
            writer.writerow([*cells, f"{prediction.confidence():.6f}"])
        run.write(f"{split}_predictions/classes.csv", table.getvalue())
        if predictions:
            confusion = np.array(self.score(list(predictions), predictions)["confusion"])
            run.write_figure("confusion.png", draw_confusion(confusion, self.classes))

    def finish(self, run: RunFolder, network: nn.Module, images: Images, shapes: Shapes) -> None:
        predictions = self.predict(network, images, list(shapes.values()), votes=1)
        write_index(run, list(shapes), np.array([prediction.embedding for prediction in predictions]))

    def _numbers(self, labels: Sequence[str | None]) -> Ints:
        """The number of each class, or -1 for none."""
        numbers: dict[str | None, int] = {name: number for number, name in enumerate(self.classes)}
        return np.array([numbers.get(label, -1) for label in labels])


def _as_text(cell: str) -> str:
    """A cell that a spreadsheet will not take for a formula."""
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@")) else cell


def _evenly(labels: Ints) -> Ints:
    """Indices that repeat the members of each class until it is as large as the largest."""
    largest = np.bincount(labels).max()
    return np.concatenate([np.resize(np.flatnonzero(labels == n), largest) for n in np.unique(labels)])


def _example(
    images: Any, shapes: Sequence[Any], labels: Ints, index: int, generator: np.random.Generator
) -> tuple[Callable[[], Tensor], int]:
    """The image is made only when its batch is ready for it."""
    return partial(images.example, shapes[index], generator), int(labels[index])


def _collate(examples: list[tuple[Callable[[], Tensor], int]]) -> tuple[Tensor, Tensor]:
    makers, labels = zip(*examples, strict=True)
    return stack((make() for make in makers), len(makers)), torch.tensor(labels)

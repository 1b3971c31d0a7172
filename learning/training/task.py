"""What a task gives the runner: its targets, its network and loss, and its metrics."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from torch import Tensor, nn

from hurwitz.errors import InputError
from learning.data.casting import CastImages, Casting
from learning.data.maps import Needs
from learning.data.samples import Collection, Sample
from learning.data.surface_images import DrawnImages, SurfaceDrawing
from learning.training.checkpoints import Card
from learning.training.prediction import Prediction
from learning.training.runs import RunFolder
from learning.training.settings import Schedule, require_positive
from learning.training.trainer import Examples

Images = DrawnImages | CastImages

Shapes = Mapping[Sample, Any]
"""The prepared shape of each sample: a `MappedShape` for a drawing, or a `CachedSoup` for a casting."""

Predictions = Mapping[Sample, Prediction]


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """All that decides a run but its data and seed. Each task adds settings of its own.

    Attributes:
        schedule: How the network is optimised.
        signal: How shapes become images.
        network: The network's name.
        votes: Images of a shape whose outputs are combined in a prediction.
        balance: Draw equally from the classes, or from the collections that make up a benchmark.
        smoothing: Label smoothing.
        validation: The share of the training shapes that is held out, unless the data has such a split.
    """

    schedule: Schedule
    signal: SurfaceDrawing | Casting
    network: str
    votes: int = 1
    balance: bool = True
    smoothing: float = 0.1
    validation: float = 0.1

    def __post_init__(self) -> None:
        require_positive(self, "votes", "validation")
        if max(self.validation, self.smoothing) >= 1:
            raise InputError("validation and smoothing must be below 1")


@dataclass(frozen=True)
class Task[AnyRecipe: Recipe](ABC):
    """A recipe, with what was learned about the targets from the training data, such as their classes.

    Attributes:
        name: What a card calls it.
        headline: The scores that sum a run up. The first is reported for the validation split too.
        forgiving: A mesh that cannot be used is named and left out, instead of stopping the run.
        too_few: What to say when there is nothing to train on, or nothing to hold out.
    """

    recipe: AnyRecipe

    name: ClassVar[str]
    headline: ClassVar[tuple[str, ...]]
    forgiving: ClassVar[bool] = False
    too_few: ClassVar[str] = "training needs two labelled meshes outside test"

    # Targets

    @classmethod
    def read_target(cls, sample: Sample) -> Sample:
        """The sample with its target in memory, and checked against its mesh."""
        return sample

    @classmethod
    @abstractmethod
    def measure(cls, recipe: AnyRecipe, collection: Collection) -> Self:
        """The task of a collection of read samples, which holds no test sample."""

    @abstractmethod
    def check(self, sample: Sample) -> None:
        """Refuse a sample whose target this task could never give."""

    def check_split(self, samples: Sequence[Sample]) -> None:
        """Refuse samples that could not be scored together."""
        return

    def has_target(self, sample: Sample) -> bool:
        """Whether there is anything to learn from a sample."""
        return True

    @abstractmethod
    def facts(self) -> Card:
        """What `measure` found, for the card."""

    @classmethod
    @abstractmethod
    def restore(cls, recipe: AnyRecipe, card: Card) -> Self:
        """The task that has these `facts`."""

    @classmethod
    @abstractmethod
    def blank_recipe(cls, signal: str) -> AnyRecipe:
        """Any recipe with that kind of signal. Every one of its settings is then taken from a card."""

    # Network and loss

    @abstractmethod
    def needs(self, sample: Sample, training: bool) -> Needs:
        """The maps and forms that a read sample needs to be trained on, or else to be predicted."""

    @abstractmethod
    def build_network(self, channels: int, pretrained: bool) -> nn.Module:
        """A new network for images with so many channels."""

    def network_for(self, images: Images, pretrained: bool) -> nn.Module:
        """`build_network`, with any parts that depend on what these images show."""
        return self.build_network(images.channels, pretrained)

    @abstractmethod
    def check_network(self) -> None:
        """Refuse, before any data is prepared, a network that could not be trained."""

    @abstractmethod
    def examples(self, images: Images, shapes: Shapes, seed: int) -> Examples:
        """The training examples of these shapes."""

    @abstractmethod
    def loss(self, network: nn.Module, batch: Any) -> Tensor:
        """The mean loss of a batch of `examples`."""

    @abstractmethod
    def predict(
        self, network: nn.Module, images: Images, shapes: Sequence[Any], votes: int, embed: bool = False
    ) -> list[Prediction]:
        """A prediction for each shape. Embeddings may be left out unless `embed` asks for them."""

    def calibrated(self, validated: Predictions) -> Self:
        """The task with whatever `facts` it takes from the trained network's answers on validation shapes."""
        return self

    # Metrics

    @abstractmethod
    def score(self, samples: Sequence[Sample], predictions: Predictions) -> dict[str, Any]:
        """The metrics of some samples. A forgiving task may have no prediction for some."""

    @abstractmethod
    def merit(self, scores: Mapping[str, Any]) -> float:
        """The one figure, higher if better, by which a checkpoint is chosen."""

    def with_summary(self, metrics: dict[str, Any]) -> dict[str, Any]:
        """A run's metrics, with whatever this task repeats at their top level."""
        return metrics

    def noise(self, count: int) -> float:
        """How much of the merit on so many validation shapes is chance."""
        return 0.0

    @abstractmethod
    def write_predictions(self, run: RunFolder, split: str, predictions: Predictions) -> None:
        """Save the predictions under SPLIT_predictions/, so that anyone can rescore them; and draw them."""

    def finish(self, run: RunFolder, network: nn.Module, images: Images, shapes: Shapes) -> None:
        """Write whatever else a trained run of this task holds."""
        return

"""The settings of the tasks with a target at every face or vertex."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from geometry.mesh import Mesh
from hurwitz.errors import InputError
from learning.data.samples import Sample, in_split
from learning.data.splits import with_validation
from learning.data.surface_images import SurfaceDrawing
from learning.training.settings import require_positive
from learning.training.task import Recipe


@dataclass(frozen=True, kw_only=True)
class DenseRecipe(Recipe):
    """The settings of segmentation and regression.

    Attributes:
        target: The name of the signal to learn; empty for label files with only the mesh's stem.
        on: Where it is learned and scored. "auto" is the vertices if all the files have it there.
        network: "unet", "paper", or a timm model to use as the encoder.
        widths: Channels at each level of the U-Net.
        members: Networks in an ensemble. They share out each batch.
        pretrained: Whether a timm encoder starts from its published weights.
        periodic: If not, the network pads with zeros.
        loss: Taken on the "surface" after lifting, on "pixels", on "both", or on pixels "weighted" so
            that every class counts equally.
        images: If not 0, each mesh has only this many augmented images, the same in every epoch.
        vote_maps: The maps among which the votes are shared out; 0 gives each vote its own. A mesh that
            is simplified has half as many, because each lift to all its faces is dear.
        voting: By the "mean" of the probabilities, or by the "majority" of the labels.
        tidy: Draw the borders between labelled faces into creases, if that helps on the validation meshes.
        noise: How much of one validation mesh's score is chance. The latest network is kept unless an
            earlier one leads by more than the standard error that follows.
    """

    signal: SurfaceDrawing
    target: str = ""
    on: Literal["auto", "faces", "vertices"] = "auto"
    network: str = "unet"
    widths: tuple[int, ...] = (48, 64, 96, 128, 192)
    members: int = 1
    pretrained: bool = True
    periodic: bool = True
    loss: Literal["surface", "pixels", "both", "weighted"] = "both"
    images: int = 0
    votes: int = 8
    vote_maps: int = 0
    voting: Literal["mean", "majority"] = "mean"
    tidy: bool = True
    noise: float = 0.02
    validation: float = 0.05

    def __post_init__(self) -> None:
        super().__post_init__()
        require_positive(self, "members")
        if not (self.widths and min(self.widths) > 0):
            raise InputError("widths must not be empty, and must be positive")
        if self.target and self.target in self.signal.inputs:
            raise InputError(f"{self.target} cannot be both an input and the target")

    @property
    def lifts(self) -> bool:
        """Whether training needs the maps' lifts."""
        return self.loss in ("surface", "both")

    @property
    def refines(self) -> bool:
        """Whether lifted outputs are corrected from the user's signals."""
        return self.lifts and bool(self.signal.inputs)

    def maps_voting(self, mesh: Mesh) -> int:
        """The maps of a mesh that is predicted."""
        if not self.vote_maps:
            return self.votes
        maps = min(self.vote_maps, self.votes)
        return math.ceil(maps / 2) if self.signal.mapping.simplifies(mesh) else maps

    def for_samples(self, samples: Sequence[Sample], given: Any) -> DenseRecipe:
        """With fixed `images`, an epoch is one pass over them, unless `steps` is `given`."""
        if not self.images or "steps" in given:
            return self
        count = len(in_split(with_validation(samples, self.validation), "train"))
        steps = math.ceil(self.schedule.epochs * self.images * max(count, 1) / self.schedule.batch)
        return replace(self, schedule=replace(self.schedule, steps=steps))

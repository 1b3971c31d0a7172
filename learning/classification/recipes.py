"""The settings of a classifier, for soups seen by rays and for surfaces drawn whole."""

from dataclasses import dataclass

from hurwitz.errors import InputError
from learning.classification.casting import Casting
from learning.classification.drawing import Drawing
from learning.training.settings import Schedule, require_positive


@dataclass(frozen=True, kw_only=True)
class _Recipe:
    """The settings that both kinds share.

    Attributes:
        network: A timm model. With a tag, as in resnet18.a1_in1k, it starts from those weights.
        votes: The views of a test shape whose logits are summed.
        smoothing: Label smoothing.
        mixup: Blend pairs of images and their labels, by a share drawn from Beta(mixup, mixup).
        drop_path: The chance that a residual block is skipped, at the deepest one.
        balance: Draw classes equally often, whatever their sizes, and weigh them alike in validation.
        validation: The share of each class's training shapes held out, unless there is such a split.
    """

    schedule: Schedule
    network: str
    votes: int = 1
    smoothing: float = 0.1
    mixup: float = 0.0
    drop_path: float = 0.0
    balance: bool = True
    validation: float = 0.1

    def __post_init__(self) -> None:
        require_positive(self, "votes")
        if max(self.smoothing, self.drop_path) >= 1:
            raise InputError("smoothing and drop_path must be below 1")


@dataclass(frozen=True, kw_only=True)
class RayRecipe(_Recipe):
    signal: Casting


@dataclass(frozen=True, kw_only=True)
class SurfaceRecipe(_Recipe):
    signal: Drawing


Recipe = RayRecipe | SurfaceRecipe

"""The presets of segmentation."""

from dataclasses import dataclass
from typing import Literal

from hurwitz.errors import InputError
from learning.data.cache import Cover
from learning.data.features import FEATURES, Feature
from learning.data.inputs import Augmentation
from learning.training.settings import Schedule, require_positive


@dataclass(frozen=True)
class Recipe:
    """All that decides a segmentation run but its data and seed.

    Attributes:
        maps: Maps of each training mesh.
        forms: Versions of each training mesh: itself, and copies with other proportions.
        network: "unet", "paper", or a timm model to use as the encoder.
        widths: Channels at each level of the U-Net.
        members: Networks in an ensemble. They share out each batch.
        loss: Cross-entropy on the "surface" after lifting, on "pixels", on "both", or on pixels
            "weighted" so that every class counts equally.
        balance: Draw equally from the collections that make up a benchmark.
        images: If not 0, each mesh has only this many augmented images, the same in every epoch.
        votes: Images of a mesh, each under its own map, that are combined to label it.
        voting: By the "mean" of the probabilities, or by the "majority" of the labels.
        validation: The share of the training meshes that is held out, unless the data has such a split.
    """

    schedule: Schedule
    cover: Cover
    augmentation: Augmentation
    features: tuple[Feature, ...] = FEATURES
    maps: int = 2
    forms: int = 1
    network: str = "unet"
    widths: tuple[int, ...] = (48, 64, 96, 128, 192)
    members: int = 1
    pretrained: bool = True
    periodic: bool = True
    loss: Literal["surface", "pixels", "both", "weighted"] = "both"
    smoothing: float = 0.1
    balance: bool = True
    images: int = 0
    votes: int = 8
    voting: Literal["mean", "majority"] = "mean"
    validation: float = 0.05

    def __post_init__(self) -> None:
        require_positive(self, "maps", "forms", "members", "votes", "validation")
        if not (self.features and self.widths and min(self.widths) > 0):
            raise InputError("features and widths must not be empty, and widths must be positive")
        if max(self.validation, self.smoothing) >= 1:
            raise InputError("validation and smoothing must be below 1")

    @property
    def lifts(self) -> bool:
        """Whether training needs the maps' lifts."""
        return self.loss in ("surface", "both")


_JITTERED = Augmentation(jitter=0.15, drop=0.05)

PRESETS = {
    "quick": Recipe(
        Schedule(steps=1500, optimiser="muon", rate=6e-3), Cover(size=64), _JITTERED, maps=2, forms=6
    ),
    "cpu": Recipe(
        Schedule(steps=4000, batch=32, optimiser="muon", rate=6e-3),
        Cover(size=64),
        _JITTERED,
        maps=4,
        forms=16,
        members=4,
        votes=24,
    ),
    # Section 5.4 and Appendix D. `steps` follows the data: 50 passes over 120 images a mesh.
    "paper": Recipe(
        Schedule(1_065_000, batch=2, optimiser="sgd", rate=0.2, weight_decay=0.0, decay=0.995, epochs=50),
        Cover(method="harmonic", branch_points="farthest", size=512, variation="orders"),
        Augmentation(turn=False),
        features=("coordinates",),
        maps=120,
        network="paper",
        loss="weighted",
        smoothing=0.0,
        balance=False,
        images=120,
        votes=10,
        voting="majority",
    ),
}

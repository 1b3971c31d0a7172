"""Toric images of the surfaces themselves, for shapes that bend."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import torch

from hurwitz import batch
from learning.data import cache
from learning.data.features import Feature
from learning.data.inputs import Augmentation, Inputs
from learning.training.settings import require_positive


@dataclass(frozen=True)
class Drawing:
    """How surfaces become images: `features` under one of `maps` maps of each mesh."""

    cover: cache.Cover
    augmentation: Augmentation
    features: tuple[Feature, ...]
    maps: int
    periodic: ClassVar[bool] = True

    def __post_init__(self) -> None:
        require_positive(self, "maps")

    def prepare(self, sources: Sequence[Path], **options: Any) -> Iterator[batch.Outcome[Path]]:
        """Make sure that each mesh's maps are in the cache. Values are their entries."""
        return cache.prepare(sources, self.cover, self.maps, **options)

    def measure(self, shapes: Sequence[cache.Shape]) -> "DrawnImages":
        return DrawnImages(self, Inputs.measure(shapes, self.features))

    def restore(self, facts: dict[str, Any], tensors: dict[str, torch.Tensor]) -> "DrawnImages":
        return DrawnImages(self, Inputs(**facts))


@dataclass(frozen=True)
class DrawnImages:
    """A drawing, and the normalisation that was measured on the training shapes."""

    drawing: Drawing
    inputs: Inputs

    @property
    def channels(self) -> int:
        return self.inputs.channels

    def state(self) -> tuple[dict[str, Any], dict[str, torch.Tensor]]:
        return asdict(self.inputs), {}

    def example(self, shape: cache.Shape, generator: np.random.Generator) -> torch.Tensor:
        number = int(generator.integers(self.drawing.maps))
        return self.inputs.view(shape, number, self.drawing.augmentation, generator).image

    def vote(self, shape: cache.Shape, number: int) -> torch.Tensor:
        return self.inputs.view(shape, number % self.drawing.maps).image

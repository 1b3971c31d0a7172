"""The examples of a dense task, and their batches."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from geometry.arrays import Floats, Ints
from learning.data.maps import MappedShape
from learning.data.signals import MeshValues
from learning.data.surface_images import DrawnImages, stack

LOSS_PLACES = 2048
"""The loss on a finer mesh is taken on a sample of its places, so that a step costs about the same."""


class Supervised(NamedTuple):
    """A shape with its encoded target.

    Attributes:
        shape: The shape.
        target: On the input's faces or vertices,
        on_surface: and on those of the repaired surface.
        known: The places that have a target; None if all do.
        signals: (places, channels) the user's signals, if the network is `Refined` by them.
    """

    shape: MappedShape
    target: np.ndarray
    on_surface: MeshValues
    known: Ints | None
    signals: Floats | None


class DenseExample(NamedTuple):
    """An image (C, N, N) and its pixels' targets.

    For a loss on the surface there is also a lift, with the targets and the user's signals at its rows.
    """

    image: Tensor
    pixels: np.ndarray
    lift: csr_array | None = None
    places: np.ndarray | None = None
    signals: Floats | None = None


@dataclass(frozen=True)
class DenseExamples:
    """Augmented views of supervised shapes.

    Attributes:
        shapes: A shape may be here several times, to be drawn more often.
        images: What draws them.
        lifts: Whether an example has a lift.
        fixed: If not 0, each shape has only this many images, which the `seed` decides.
    """

    shapes: Sequence[Supervised]
    images: DrawnImages
    lifts: bool
    fixed: int = 0
    seed: int = 0

    def __len__(self) -> int:
        return len(self.shapes) * (self.fixed or 1)

    def __call__(self, index: int, generator: np.random.Generator) -> DenseExample:
        drawing = self.images.drawing
        turn, position = divmod(index, len(self.shapes))
        shape, target, on_surface, places, signals = self.shapes[position]
        if self.fixed:
            number = turn % drawing.maps
            generator = np.random.default_rng((self.seed, index, 2))
        else:
            number = int(generator.integers(drawing.maps))
        form = int(generator.integers(drawing.forms))
        count = len(target if places is None else places)
        if count > LOSS_PLACES:
            chosen = generator.integers(count, size=LOSS_PLACES)
            places = chosen if places is None else places[chosen]
        view = self.images.view(shape, number, drawing.augmentation, generator, form)
        pixels = view.draw(on_surface)
        if not self.lifts:
            return DenseExample(view.image, pixels)
        lift = view.lift(on_surface.on, places)
        rows = slice(None) if places is None else places
        return DenseExample(
            view.image, pixels, lift, target[rows], None if signals is None else signals[rows]
        )


def collate(class_weights: Floats | None, examples: list[DenseExample]) -> dict[str, Any]:
    """A batch. Its `lift` takes all its pixels to all its `places`, whose `shares` sum to one."""
    images, pixels, lifts, targets, signals = zip(*examples, strict=True)
    batch: dict[str, Any] = {"image": stack(images), "pixels": torch.from_numpy(np.stack(pixels))}
    if class_weights is not None:
        batch["pixel_weights"] = torch.from_numpy(class_weights)[batch["pixels"].clamp(min=0)]
    if lifts[0] is not None:
        shares = np.concatenate([np.full(len(target), 1 / len(target), np.float32) for target in targets])
        batch["lift"] = _diagonal(lifts)
        batch["places"] = torch.from_numpy(np.concatenate(targets))
        batch["shares"] = torch.from_numpy(shares / len(examples))
    if signals[0] is not None:
        batch["signals"] = torch.from_numpy(np.concatenate(signals))
    return batch


def _diagonal(blocks: Sequence[csr_array]) -> csr_array:
    """SciPy's block_diag for blocks of one width, without its detour through coordinates."""
    width = blocks[0].shape[1]
    counts = np.concatenate([[0], *(np.diff(block.indptr) for block in blocks)])
    weights = np.concatenate([block.data for block in blocks])
    columns = np.concatenate([block.indices + width * place for place, block in enumerate(blocks)])
    shape = (len(counts) - 1, width * len(blocks))
    return csr_array((weights, columns, counts.cumsum(dtype=np.int32)), shape)

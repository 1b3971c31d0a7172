"""Toric images of the surface itself: its features and the user's signals, normalised and drawn."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from operator import length_hint
from typing import Any, ClassVar

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor
from torch.nn.functional import embedding_bag

from geometry.arrays import Floats, Ints
from hurwitz import batch
from hurwitz.errors import InputError
from learning.data.augmentation import Augmentation
from learning.data.features import FEATURE_VERSION, FEATURES, VECTORS, Feature
from learning.data.maps import WEIGHT_UNIT, MappedShape, MapSettings, Needs, blended, map_shapes
from learning.data.samples import Preparation, Sample
from learning.data.signals import MeshValues, Place, floats_on, loaded

Moments = dict[str, list[float]]

_LEAST_VARIANCE = 1e-6
_DECIMALS = 4
"""Of a feature's moments, so that a card is short and the same on every machine."""


@dataclass(frozen=True)
class SurfaceDrawing:
    """How surfaces become images.

    Attributes:
        mapping: How a mesh is flattened.
        augmentation: Random changes to a training image.
        features: The built-in features that are drawn.
        inputs: The names of the user's signals that are drawn.
        maps: Maps of each training mesh.
        forms: Versions of each training mesh: itself, and copies with other proportions.
    """

    mapping: MapSettings
    augmentation: Augmentation
    features: tuple[Feature, ...] = FEATURES
    inputs: tuple[str, ...] = ()
    maps: int = 2
    forms: int = 1

    name: ClassVar[str] = "surface"
    periodic: ClassVar[bool] = True

    def __post_init__(self) -> None:
        if min(self.maps, self.forms) < 1:
            raise InputError("maps and forms must be positive")
        if not (self.features or self.inputs):
            raise InputError("without features, the network needs --inputs to look at")
        if len({*self.features}) + len({*self.inputs}) < len(self.features + self.inputs):
            raise InputError("a feature or an input is named twice")

    @property
    def size(self) -> int:
        """Pixels along a side."""
        return self.mapping.size

    def read(self, sample: Sample) -> Sample:
        """The sample with its mesh and input signals in memory, and checked."""
        if set(sample.inputs) != set(self.inputs):
            wanted = f"the inputs {', '.join(self.inputs)}" if self.inputs else "no inputs"
            raise InputError(
                f"the network takes {wanted}, but was given {', '.join(sample.inputs) or 'none'}"
            )
        return loaded(sample)

    def prepare(
        self, samples: Sequence[Sample], needs: Needs, preparation: Preparation
    ) -> list[batch.Outcome]:
        """Put the maps and features of samples that have been `read` in the cache. Values are shapes."""
        shapes = [MappedShape(sample, self.mapping, self.features, preparation.cache) for sample in samples]
        return map_shapes(shapes, needs, preparation)

    def measure(self, shapes: Sequence[MappedShape]) -> DrawnImages:
        """Find the mean and deviation of each channel over the training shapes."""
        features = _feature_moments(shapes, self.features)
        signals = {
            name: signal_moments(name, (s.sample.inputs[name] for s in shapes)) for name in self.inputs
        }
        return DrawnImages(self, *features, signals)

    def restore(self, facts: dict[str, Any], tensors: dict[str, Tensor]) -> DrawnImages:
        """The images that `DrawnImages.state` describes."""
        signals = {name: facts["signals"][name] for name in self.inputs}
        return DrawnImages(self, facts["mean"], facts["deviation"], signals)


@dataclass(frozen=True)
class View:
    """One toric image of a shape.

    Attributes:
        image: (C, N, N) float32.
        shape: The shape.
        number: Which of its maps it is under.
        order: (N * N,) the pixel of that map that augmentation brought to each pixel.
        face: (N * N,) the face of the repaired surface at each pixel,
        corners: (N * N, 3) that face's vertices,
        weights: (N * N, 3) and their weights, in units of `WEIGHT_UNIT`.
    """

    image: Tensor
    shape: MappedShape
    number: int
    order: Ints
    face: Ints
    corners: Ints
    weights: Ints

    def draw(self, signal: MeshValues) -> np.ndarray:
        """(N, N, ...) a signal on the repaired surface, at this image's pixels."""
        pixels = _at_pixels(signal, self.face, self.corners, self.weights)
        return pixels.reshape(*self.image.shape[1:], *pixels.shape[1:])

    def lift(self, on: Place = "faces", places: Ints | None = None) -> csr_array:
        """(places, N * N) the matrix from this image to the input's triangles or vertices, or to some."""
        matrix = self.shape.lift(self.number, on)
        if places is not None:
            matrix = matrix[places]
        moved_to = np.empty_like(self.order)
        moved_to[self.order] = np.arange(len(self.order), dtype=moved_to.dtype)
        matrix.indices = moved_to.take(matrix.indices)
        return matrix


@dataclass(frozen=True)
class DrawnImages:
    """A drawing, with the normalisation that was measured on the training shapes.

    Attributes:
        drawing: The settings.
        mean: Of each feature's channels,
        deviation: and their deviation.
        signals: For each of the user's signals, its "mean" and "deviation".
    """

    drawing: SurfaceDrawing
    mean: Moments
    deviation: Moments
    signals: dict[str, Moments]

    @property
    def channels(self) -> int:
        """The features' channels, which come first, and the signals'."""
        return sum(self._widths.values()) + self.signal_channels

    @property
    def signal_channels(self) -> int:
        """How many of the channels show the user's signals."""
        return sum(len(moments["mean"]) for moments in self.signals.values())

    def state(self) -> tuple[dict[str, Any], dict[str, Tensor]]:
        """What a checkpoint must keep to make these images again: facts for its card, and tensors."""
        facts = {"mean": self.mean, "deviation": self.deviation, "signals": self.signals}
        return facts | {"feature_version": FEATURE_VERSION}, {}

    def example(self, shape: MappedShape, generator: np.random.Generator) -> Tensor:
        """An augmented image under a random map."""
        number = int(generator.integers(self.drawing.maps))
        form = int(generator.integers(self.drawing.forms))
        return self.view(shape, number, self.drawing.augmentation, generator, form).image

    def vote(self, shape: MappedShape, number: int) -> Tensor:
        """A plain image, under each map in turn."""
        return self.view(shape, number % self.drawing.maps).image

    @torch.autocast("cpu", enabled=False)
    def view(
        self,
        shape: MappedShape,
        number: int = 0,
        augmentation: Augmentation | None = None,
        generator: np.random.Generator | None = None,
        form: int = 0,
    ) -> View:
        """The image of a form under the map `number`, changed at random if there is an augmentation."""
        size = self.drawing.size
        linear, offset = self._normalisation
        order: Ints = np.arange(size**2, dtype=np.int32)
        if augmentation:
            generator = generator or np.random.default_rng()
            mirrored = augmentation.mirror and generator.random() < 0.5
            change, nudge = augmentation.channel_change(self._widths, mirrored, generator)
            linear = linear @ change
            offset = offset @ change + nudge
            order = augmentation.pixel_order(size, mirrored, generator)
        face, weights = (part.take(order, axis=0) for part in shape.raster(number))
        corners = shape.surface["faces"].take(face, axis=0)
        parts = []
        if self.drawing.features:
            # In torch, since NumPy's matrix product would wake a second pool of threads at every step.
            features = shape.form(form)
            raw = torch.from_numpy(np.concatenate([features[name] for name in self._widths], axis=1))
            values = torch.addmm(_single(offset * WEIGHT_UNIT), raw, _single(linear * WEIGHT_UNIT))
            bags = torch.from_numpy(corners)
            parts.append(embedding_bag(bags, values, mode="sum", per_sample_weights=_single(weights)))
        for name in self.signals:
            pixels = _at_pixels(shape.inputs[name], face, corners, weights)
            parts.append(_single(self._normalised(name, pixels)))
        image = parts[0] if len(parts) == 1 else torch.cat(parts, dim=1)
        return View(image.T.unflatten(1, (size, size)), shape, number, order, face, corners, weights)

    def signals_on(self, place: Place, sample: Sample) -> Floats:
        """(places, signal channels) a sample's normalised signals, on its own faces or vertices."""
        columns = [
            self._normalised(name, floats_on(place, sample.inputs[name], sample.mesh))
            for name in self.signals
        ]
        return np.hstack(columns, dtype=np.float32)

    def _normalised(self, name: str, values: Floats) -> Floats:
        """Values (count, C) of the user's signal, at mean 0 and deviation 1. Missing ones become 0."""
        moments = self.signals[name]
        if values.shape[1] != len(moments["mean"]):
            raise InputError(f"{name} has {values.shape[1]} channels, but {len(moments['mean'])} in training")
        return np.nan_to_num((values - moments["mean"]) / moments["deviation"])

    @cached_property
    def _widths(self) -> dict[str, int]:
        return {name: len(self.mean[name]) for name in self.drawing.features}

    @cached_property
    def _normalisation(self) -> tuple[Floats, Floats]:
        """(x - mean) / deviation, as x A + b."""
        mean = np.array([value for name in self._widths for value in self.mean[name]])
        deviation = np.array([value for name in self._widths for value in self.deviation[name]])
        return np.diag(1 / deviation), -mean / deviation


def stack(images: Iterable[Tensor], count: int = 0) -> Tensor:
    """Images (C, N, N) as one channels-last batch, without transposing their memory.

    A generator needs its `count`. Each of its images is copied while still in the processor's cache.
    """
    arrays = (image.permute(1, 2, 0).numpy() for image in images)
    first = next(arrays)
    # NumPy asks the system for huge pages. Faulting in small ones takes as long as casting the images.
    batch = np.empty((count or length_hint(images), *first.shape), first.dtype)
    for place, array in zip(batch, chain([first], arrays), strict=True):
        place[:] = array
    return torch.from_numpy(batch).permute(0, 3, 1, 2)


def signal_moments(name: str, signals: Iterable[MeshValues]) -> Moments:
    """The "mean" and "deviation" of each channel, over the values that are not missing."""
    arrays = [signal.values for signal in signals]
    if len(widths := {array.shape[1] for array in arrays}) > 1:
        raise InputError(f"{name} has {min(widths)} channels on one mesh and {max(widths)} on another")
    count = sum(np.isfinite(array).sum(axis=0) for array in arrays)
    if not np.all(count):
        raise InputError(f"{name} is missing everywhere on the training meshes")
    mean = np.sum([np.nansum(array, axis=0, dtype=float) for array in arrays], axis=0) / count
    variance = sum(np.nansum((array - mean) ** 2, axis=0) for array in arrays) / count
    return {"mean": mean.tolist(), "deviation": np.where(variance > 0, np.sqrt(variance), 1).tolist()}


def _feature_moments(shapes: Sequence[MappedShape], features: Sequence[Feature]) -> tuple[Moments, Moments]:
    moments: dict[str, list[Floats]] = {name: [] for name in features}
    for shape in shapes:
        for name, values in shape.form().items():
            moments[name].append(np.mean([values, values**2], axis=1, dtype=float))
    mean: Moments = {}
    deviation: Moments = {}
    for name in features:
        first, second = np.mean(moments[name], axis=0)
        if name in VECTORS:  # Normalising must commute with rotations.
            first = np.zeros(3)
            second = np.full(3, second.mean())
        mean[name] = first.round(_DECIMALS).tolist()
        deviation[name] = np.sqrt(np.maximum(second - first**2, _LEAST_VARIANCE)).round(_DECIMALS).tolist()
    return mean, deviation


def _at_pixels(signal: MeshValues, face: Ints, corners: Ints, weights: Ints) -> np.ndarray:
    if signal.on == "faces":
        return signal.values.take(face, axis=0)
    return blended(signal.values.take(corners, axis=0), weights * np.float32(WEIGHT_UNIT))


def _single(array: np.ndarray) -> Tensor:
    return torch.from_numpy(array.astype(np.float32))

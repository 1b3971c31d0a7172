"""From a cached shape to a network's input: features, their normalisation, and random changes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from geometry.arrays import Floats, Ints
from learning.cache import Shape
from learning.features import VECTORS, Feature


@dataclass(frozen=True)
class Augmentation:
    """Random changes to an example, made as it is loaded.

    Attributes:
        rotate: Turn the shape by a uniformly random rotation.
        mirror: Reflect the shape half the time. Wrong where labels tell left from right.
        scale: Scale the shape by a factor within this much of 1.
        shift: Shift the image cyclically by up to this many pixels each way.
        turn: Turn the image by a multiple of 90 degrees, and flip it with a reflected shape.
        jitter: The deviation of a gain and an offset on each scalar feature, once normalised.
        drop: The chance that a feature is blanked.
    """

    rotate: bool = True
    mirror: bool = False
    scale: float = 0.15
    shift: int = 15
    turn: bool = True
    jitter: float = 0.0
    drop: float = 0.0


@dataclass(frozen=True)
class View:
    """One toric image of a shape.

    Attributes:
        image: (C, N, N) float32.
        triangle: (N, N) the input triangle at each pixel.
        lift: (input triangles, N * N), if it was asked for.
    """

    image: Tensor
    triangle: Ints
    lift: csr_array | None


@dataclass(frozen=True)
class Inputs:
    """A network's input channels: the features, and each one's mean and deviation over the training set."""

    features: Sequence[Feature]
    mean: dict[str, list[float]]
    deviation: dict[str, list[float]]

    @classmethod
    def measure(cls, shapes: Sequence[Shape], features: Sequence[Feature]) -> "Inputs":
        moments: dict[str, list[Floats]] = {name: [] for name in features}
        for shape in shapes:
            arrays = shape.arrays()
            for name in features:
                moments[name].append(np.mean([arrays[name], arrays[name] ** 2], axis=1, dtype=float))
        mean, deviation = {}, {}
        for name in features:
            first, second = np.mean(moments[name], axis=0)
            if name in VECTORS:  # Normalising must commute with rotations.
                first, second = np.zeros(3), np.full(3, second.mean())
            mean[name] = first.round(4).tolist()
            deviation[name] = np.sqrt(np.maximum(second - first**2, 1e-6)).round(4).tolist()
        return cls(features, mean, deviation)

    @property
    def channels(self) -> int:
        return sum(map(len, self.mean.values()))

    def view(
        self,
        shape: Shape,
        number: int = 0,
        augmentation: Augmentation | None = None,
        generator: np.random.Generator | None = None,
        lift: bool = False,
    ) -> View:
        """The image of a shape under its map `number`, changed at random if there is an augmentation."""
        arrays = shape.arrays()
        columns = {
            name: (arrays[name] - np.float32(self.mean[name])) / np.float32(self.deviation[name])
            for name in self.features
        }
        order = pixels = np.arange(shape.size**2, dtype=np.int32)
        if augmentation:
            generator = generator or np.random.default_rng()
            mirrored = augmentation.mirror and generator.random() < 0.5
            columns = _change_features(columns, augmentation, mirrored, generator)
            order = _move_pixels(pixels.reshape(shape.size, -1), augmentation, mirrored, generator).ravel()
        values = np.concatenate(list(columns.values()), axis=1, dtype=np.float32)
        image, face = shape.draw(number, arrays["faces"], values, order)
        matrix = shape.lift(number) if lift else None
        if matrix is not None:
            places = np.empty_like(order)
            places[order] = pixels
            matrix.indices = places.take(matrix.indices)
        return View(torch.from_numpy(image).permute(2, 0, 1), arrays["donor"].take(face), matrix)


def stack(images: Sequence[Tensor]) -> Tensor:
    """Images (C, N, N) as one channels-last batch, without transposing their memory."""
    return torch.stack([image.permute(1, 2, 0) for image in images]).permute(0, 3, 1, 2)


def _change_features(
    columns: dict[Feature, Floats], augmentation: Augmentation, mirrored: bool, generator: np.random.Generator
) -> dict[Feature, Floats]:
    frame = np.eye(3)
    if augmentation.rotate:
        frame, triangle = np.linalg.qr(generator.normal(size=(3, 3)))
        frame *= np.sign(triangle.diagonal())
        frame *= np.linalg.det(frame)
    frame[0] *= -1 if mirrored else 1
    scale = 1 + augmentation.scale * generator.uniform(-1, 1)
    changed = {}
    for name, values in columns.items():
        if generator.random() < augmentation.drop:
            changed[name] = np.zeros_like(values)
        elif name in VECTORS:
            changed[name] = values @ np.float32(frame * (scale if name == "coordinates" else 1))
        else:
            gain, offset = augmentation.jitter * generator.standard_normal((2, values.shape[1]), np.float32)
            changed[name] = values * (1 + gain) + offset
    return changed


def _move_pixels(
    grid: Ints, augmentation: Augmentation, mirrored: bool, generator: np.random.Generator
) -> Ints:
    if augmentation.turn:
        grid = np.rot90(grid.T if mirrored else grid, generator.integers(4))
    return np.roll(grid, generator.integers(-augmentation.shift, augmentation.shift + 1, 2), (0, 1))

"""From a cached shape to a network's input: features, their normalisation, and random changes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor
from torch.nn.functional import embedding_bag

from geometry.arrays import Floats, Ints
from learning.data.cache import WEIGHT_UNIT, Shape
from learning.data.features import VECTORS, Feature

EVERY_FACE = slice(None)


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
        lift: (triangles, N * N), for the input triangles that were asked for, if any.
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
        mean: dict[str, list[float]] = {}
        deviation: dict[str, list[float]] = {}
        for name in features:
            first, second = np.mean(moments[name], axis=0)
            if name in VECTORS:  # Normalising must commute with rotations.
                first, second = np.zeros(3), np.full(3, second.mean())
            mean[name] = first.round(4).tolist()
            deviation[name] = np.sqrt(np.maximum(second - first**2, 1e-6)).round(4).tolist()
        return cls(features, mean, deviation)

    @property
    def channels(self) -> int:
        return len(self._moments[0])

    @cached_property
    def _moments(self) -> Floats:
        return np.hstack([[self.mean[name], self.deviation[name]] for name in self.features])

    @torch.autocast("cpu", enabled=False)
    def view(
        self,
        shape: Shape,
        number: int = 0,
        augmentation: Augmentation | None = None,
        generator: np.random.Generator | None = None,
        lift: Ints | slice | None = None,
        form: int = 0,
    ) -> View:
        """The image of a shape under its map `number`, changed at random if there is an augmentation."""
        arrays = shape.arrays(form)
        mean, deviation = self._moments
        linear, offset = np.diag(1 / deviation), -mean / deviation
        pixels: Ints = np.arange(shape.size**2, dtype=np.int32)
        order = pixels
        if augmentation:
            generator = generator or np.random.default_rng()
            mirrored = augmentation.mirror and generator.random() < 0.5
            change, nudge = self._change(augmentation, mirrored, generator)
            linear, offset = linear @ change, offset @ change + nudge
            order = _move_pixels(pixels.reshape(shape.size, -1), augmentation, mirrored, generator).ravel()
        # In torch, since NumPy's matrix product would wake a second pool of threads at every step.
        raw = torch.from_numpy(np.concatenate([arrays[name] for name in self.features], axis=1))
        values = torch.addmm(_single(offset * WEIGHT_UNIT), raw, _single(linear * WEIGHT_UNIT))
        face, weights = (part.take(order, axis=0) for part in shape.raster(number))
        corners = torch.from_numpy(arrays["faces"].take(face, axis=0))
        image = embedding_bag(corners, values, mode="sum", per_sample_weights=_single(weights))
        matrix = None if lift is None else shape.lift(number)
        if matrix is not None:
            matrix = matrix if lift is EVERY_FACE else matrix[lift]
            places = np.empty_like(order)
            places[order] = pixels
            matrix.indices = places.take(matrix.indices)
        square = shape.size, shape.size
        return View(image.T.unflatten(1, square), arrays["donor"].take(face).reshape(square), matrix)

    def _change(
        self, augmentation: Augmentation, mirrored: bool, generator: np.random.Generator
    ) -> tuple[Floats, Floats]:
        """A random affine map (C, C), (C,) of the normalised channels."""
        frame = _rotation(generator) if augmentation.rotate else np.eye(3)
        frame[0] *= -1 if mirrored else 1
        scale = 1 + augmentation.scale * generator.uniform(-1, 1)
        gain, offset = generator.normal(0, augmentation.jitter, (2, self.channels))
        linear, end = np.diag(1 + gain), 0
        for name in self.features:
            part = slice(end, end := end + len(self.mean[name]))
            if generator.random() < augmentation.drop:
                linear[part, part], offset[part] = 0, 0
            elif name in VECTORS:
                linear[part, part], offset[part] = frame * (scale if name == "coordinates" else 1), 0
        return linear, offset


def stack(images: Sequence[Tensor]) -> Tensor:
    """Images (C, N, N) as one channels-last batch, without transposing their memory."""
    return torch.stack([image.permute(1, 2, 0) for image in images]).permute(0, 3, 1, 2)


def _single(array: np.ndarray) -> Tensor:
    return torch.from_numpy(array.astype(np.float32))


def _rotation(generator: np.random.Generator) -> Floats:
    """A uniformly random rotation, from a unit quaternion. SciPy's takes as long as a whole image."""
    w, x, y, z = generator.normal(size=4).tolist()
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    return np.eye(3) + 2 * (w * cross + cross @ cross) / (w * w + x * x + y * y + z * z)


def _move_pixels(
    grid: Ints, augmentation: Augmentation, mirrored: bool, generator: np.random.Generator
) -> Ints:
    if augmentation.turn:
        grid = np.rot90(grid.T if mirrored else grid, int(generator.integers(4)))
    rows, columns = np.arange(len(grid)) - generator.integers(
        -augmentation.shift, augmentation.shift + 1, (2, 1)
    )
    return grid.take(rows % len(grid), axis=0).take(columns % len(grid), axis=1)

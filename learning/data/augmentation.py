"""Random changes to a toric image: to its channels, and to the places of its pixels."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from geometry.arrays import Floats, Ints
from learning.data.features import VECTORS


@dataclass(frozen=True)
class Augmentation:
    """Random changes to an example, made as it is loaded. A user's own signals keep their values.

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

    def channel_change(
        self, widths: Mapping[str, int], mirrored: bool, generator: np.random.Generator
    ) -> tuple[Floats, Floats]:
        """A random affine map x -> x A + b of normalised features, given the channels of each.

        Returns:
            A (C, C) and b (C,).
        """
        frame = quaternion_rotation(*generator.normal(size=4).tolist()) if self.rotate else np.eye(3)
        if mirrored:
            frame[0] *= -1
        scale = 1 + self.scale * generator.uniform(-1, 1)
        gain, offset = generator.normal(0, self.jitter, (2, sum(widths.values())))
        linear = np.diag(1 + gain)
        start = 0
        for name, width in widths.items():
            part = slice(start, start + width)
            start += width
            if generator.random() < self.drop:
                linear[part, part] = 0
                offset[part] = 0
            elif name in VECTORS:
                linear[part, part] = frame * scale if name == "coordinates" else frame
                offset[part] = 0
        return linear, offset

    def pixel_order(self, size: int, mirrored: bool, generator: np.random.Generator) -> Ints:
        """(size * size,) the pixel that a random symmetry of the torus brings to each place."""
        grid = np.arange(size**2, dtype=np.int32).reshape(size, size)
        if self.turn:
            grid = np.rot90(grid.T if mirrored else grid, int(generator.integers(4)))
        shifts = generator.integers(-self.shift, self.shift + 1, (2, 1))
        rows, columns = (np.arange(size) - shifts) % size
        return grid.take(rows, axis=0).take(columns, axis=1).ravel()


def quaternion_rotation(w: float, x: float, y: float, z: float) -> Floats:
    """The rotation of a quaternion; uniformly random for a normal one. SciPy's takes as long as an image.

    For q = (w, v), with K the cross product by v: R = I + 2 (w K + K K) / |q|^2.
    """
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    return np.eye(3) + 2 * (w * cross + cross @ cross) / (w * w + x * x + y * y + z * z)

"""Ray-cast images of triangle soups, made as they are loaded.

The cache holds each shape and its hull, not images. So no pose is seen twice, and one cache serves
every size and projection.
"""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
from safetensors.numpy import load_file
from scipy.spatial.transform import Rotation

from geometry.arrays import Floats
from geometry.io import read_mesh
from geometry.sphere.grid import PAPER_TYPE, sphere_grid
from geometry.sphere.rays import Rays
from geometry.sphere.signal import Shape
from hurwitz import batch
from hurwitz.batch_files import content_key, naming
from hurwitz.errors import InputError
from hurwitz.files import PathLike
from learning.data.cache import default_cache, store

CACHE_VERSION = 1
_MEANS = np.array([0.7, 0.6, 0.6, 0.5, 0.8, 0.5, 0, 0, 0, 0, 0, 0], np.float32)
_DEVIATIONS = np.array([0.25, 0.3, 0.3, 0.2, 0.2, 0.25, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5], np.float32)
"""Rough moments of the rows of `Shape.cast`. Trained networks depend on them."""


@dataclass(frozen=True)
class Casting:
    """How soups become images.

    Attributes:
        gluing: The cover of the toric projection.
        normals: Add the normals of mesh and hull to the paper's six channels.
        relief: Add a channel that draws the steps and creases of the mesh, however shallow.
        points: Add the coordinates of each hit. A periodic network cannot tell which way a pixel looks.
        rotation: Every shape, in testing too, is turned at random about the z axis, or any.
        shift: The longest random shift, in radii.
        stretch: Each axis is scaled by a random factor within this much of 1.
        mirror: Reflect x half the time.
    """

    projection: Literal["toric", "equirectangular", "octahedral"] = "toric"
    gluing: str = PAPER_TYPE
    size: int = 128
    normals: bool = False
    relief: bool = False
    points: bool = False
    rotation: Literal["none", "z", "any"] = "none"
    shift: float = 0.1
    stretch: float = 0.0
    mirror: bool = False

    def __post_init__(self) -> None:
        if self.size < 32:
            raise InputError(f"size must be at least 32, not {self.size}")
        if self.stretch >= 1:
            raise InputError(f"stretch must be below 1, not {self.stretch}")

    @property
    def periodic(self) -> bool:
        return self.projection == "toric"

    def prepare(
        self,
        sources: Sequence[Path],
        *,
        cache: PathLike | None = None,
        workers: int = 0,
        scheduler: str | None = None,
    ) -> Iterator[batch.Outcome[Path]]:
        """Make sure that each mesh is in the cache. Values are the cached files."""
        work = partial(_cached, Path(cache or default_cache()).absolute() / "soups")
        # Starting workers takes longer than a hundred shapes do.
        workers = workers if len(sources) > 100 else 1
        jobs = [source.absolute() for source in sources]
        outcomes = batch.run(work, jobs, workers=workers, scheduler=scheduler, label="reading")
        for source, outcome in zip(sources, outcomes, strict=True):
            yield batch.Outcome(source, outcome.value, naming(source, outcome.error))

    def measure(self, shapes: Sequence[Path]) -> "CastImages":
        grid = sphere_grid(self.size, self.gluing if self.periodic else None, self.projection)
        return self.restore({}, {"directions": torch.tensor(grid.directions, dtype=torch.float32)})

    def restore(self, facts: dict[str, Any], tensors: dict[str, torch.Tensor]) -> "CastImages":
        return CastImages(self, Rays(tensors["directions"].reshape(-1, 3).double().numpy()))


@dataclass(frozen=True)
class CastImages:
    """A casting and its rays. The rays are kept with the weights, so a run outlasts a change of grid."""

    casting: Casting
    rays: Rays

    @property
    def channels(self) -> int:
        return 6 + 6 * self.casting.normals + self.casting.relief + 3 * self.casting.points

    @cached_property
    def _directions(self) -> Floats:
        return self.rays.directions.T.astype(np.float32, order="C").reshape(3, self.casting.size, -1)

    def state(self) -> tuple[dict[str, Any], dict[str, torch.Tensor]]:
        return {}, {"directions": torch.tensor(self.rays.directions, dtype=torch.float32)}

    def example(self, cached: Path, generator: np.random.Generator) -> torch.Tensor:
        return self._image(Shape(**load_file(cached)), generator, augment=True)

    def vote(self, cached: Path, number: int) -> torch.Tensor:
        """The first vote is only rotated. Poses follow from the shape, not from its name or company."""
        shape = Shape(**load_file(cached))
        generator = np.random.default_rng((zlib.crc32(shape.vertices.tobytes()), number))
        return self._image(shape, generator, augment=number > 0)

    def _image(self, shape: Shape, generator: np.random.Generator, augment: bool) -> torch.Tensor:
        casting = self.casting
        transform, shift = _rotation(casting.rotation, generator), None
        if augment:
            scales = 1 + casting.stretch * generator.uniform(-1, 1, 3)
            scales[0] *= -1 if casting.mirror and generator.random() < 0.5 else 1
            transform, shift = transform * scales, generator.normal(size=3)
            shift *= casting.shift * generator.random() / np.linalg.norm(shift)
        rows = shape.cast(self.rays, transform, shift, normals=casting.normals)
        signal = rows.reshape(-1, casting.size, casting.size)
        image = np.empty((self.channels, casting.size, casting.size), np.float32)
        np.subtract(signal, _MEANS[: len(rows), None, None], out=image[: len(rows)])
        image[: len(rows)] /= _DEVIATIONS[: len(rows), None, None]
        if casting.relief:
            image[len(rows)] = _relief((1 - signal[0]) * signal[1], casting.periodic)
        if casting.points:
            np.multiply(self._directions, 3 - 3 * signal[0], out=image[-3:])
        return torch.from_numpy(image)


def _relief(offsets: Floats, periodic: bool) -> Floats:
    """The saturated Laplacian of the hit plane's distance from the centre, which is constant on a plane."""
    wide = np.pad(offsets, 1, "wrap" if periodic else "edge")
    neighbours = wide[:-2, 1:-1] + wide[2:, 1:-1] + wide[1:-1, :-2] + wide[1:-1, 2:]
    return 3 * np.tanh((4 * offsets - neighbours) / 0.02)


def _rotation(kind: str, generator: np.random.Generator) -> Floats:
    """A uniformly random rotation: a normal quaternion, less the parts that the kind forbids."""
    mask = {"none": (0, 0, 0, 1), "z": (0, 0, 1, 1), "any": (1, 1, 1, 1)}[kind]
    return Rotation.from_quat(generator.normal(size=4) * mask).as_matrix()


def _cached(folder: Path, source: Path) -> Path:
    target = folder / content_key(source, CACHE_VERSION)
    if not target.exists():
        shape = Shape.of(read_mesh(source))
        arrays = {"vertices": shape.vertices.astype(np.float32), "faces": shape.faces, "hull": shape.hull}
        store(target, arrays)
    return target

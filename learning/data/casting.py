"""Ray-cast images of triangle soups, made as they are loaded.

The cache holds each shape and its hull, not images. So no pose is seen twice, and one cache serves
every size and projection.
"""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, ClassVar, Literal

import numpy as np
import torch
from scipy.spatial.transform import Rotation

from geometry.arrays import Floats
from geometry.io import as_geometry
from geometry.mesh import Mesh
from geometry.sphere.grid import PAPER_TYPE, sphere_grid
from geometry.sphere.rays import Rays
from geometry.sphere.signal import Shape
from hurwitz import batch
from hurwitz.errors import InputError
from learning.data.cache import Cache, digest, mesh_key
from learning.data.maps import Needs
from learning.data.samples import Preparation, Sample

CACHE_VERSION = 1
_SHAPES_WORTH_WORKERS = 100
"""Starting workers takes longer than this many shapes do."""
_MEANS = np.array([0.7, 0.6, 0.6, 0.5, 0.8, 0.5, 0, 0, 0, 0, 0, 0], np.float32)
_DEVIATIONS = np.array([0.25, 0.3, 0.3, 0.2, 0.2, 0.25, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5], np.float32)
"""Rough moments of the rows of `Shape.cast`. Trained networks depend on them."""


@dataclass(frozen=True)
class CachedSoup:
    """A soup's entry in the cache. Rays need no repair, and see what they see."""

    cache: Cache
    key: str

    repairs: ClassVar[tuple[str, ...]] = ()
    starved_share: ClassVar[None] = None

    def load(self) -> Shape:
        return Shape(**self.cache.load("soups", self.key))


@dataclass(frozen=True)
class Casting:
    """How soups become images.

    Attributes:
        type: The cover of the toric projection.
        normals: Add the normals of mesh and hull to the paper's six channels.
        relief: Add a channel that draws the steps and creases of the mesh, however shallow.
        points: Add the coordinates of each hit. A periodic network cannot tell which way a pixel looks.
        rotation: Every shape, in testing too, is turned at random about the z axis, or any.
        shift: The longest random shift, in radii.
        stretch: Each axis is scaled by a random factor within this much of 1.
        mirror: Reflect x half the time.
    """

    projection: Literal["toric", "equirectangular", "octahedral"] = "toric"
    type: str = PAPER_TYPE
    size: int = 128
    normals: bool = False
    relief: bool = False
    points: bool = False
    rotation: Literal["none", "z", "any"] = "none"
    shift: float = 0.1
    stretch: float = 0.0
    mirror: bool = False

    name: ClassVar[str] = "rays"
    inputs: ClassVar[tuple[str, ...]] = ()

    def __post_init__(self) -> None:
        if self.size < 32:
            raise InputError(f"size must be at least 32, not {self.size}")
        if self.stretch >= 1:
            raise InputError(f"stretch must be below 1, not {self.stretch}")

    @property
    def periodic(self) -> bool:
        return self.projection == "toric"

    def read(self, sample: Sample) -> Sample:
        """A file stays on disk, as a warm cache never needs it parsed. It need only be there."""
        if not isinstance(sample.mesh, Path):
            return replace(sample, mesh=as_geometry(sample.mesh))
        sample.mesh.stat()
        return sample

    def prepare(
        self, samples: Sequence[Sample], needs: Needs, preparation: Preparation
    ) -> list[batch.Outcome]:
        """Put each sample's soup and hull in the cache. Values are `CachedSoup`s, whatever the `needs`."""
        outcomes = batch.run(
            partial(_store, preparation.cache),
            [sample.mesh.absolute() if isinstance(sample.mesh, Path) else sample.mesh for sample in samples],
            workers=preparation.workers if len(samples) > _SHAPES_WORTH_WORKERS else 1,
            scheduler=preparation.scheduler,
            label="reading",
        )
        return [
            batch.Outcome(
                sample, CachedSoup(preparation.cache, done.value), done.error and sample.blame(done.error)
            )
            for sample, done in zip(samples, outcomes, strict=True)
        ]

    def measure(self, shapes: Sequence[CachedSoup]) -> "CastImages":
        grid = sphere_grid(self.size, self.type if self.periodic else None, self.projection)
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

    def example(self, cached: CachedSoup, generator: np.random.Generator) -> torch.Tensor:
        return self._image(cached.load(), generator, augment=True)

    def vote(self, cached: CachedSoup, number: int) -> torch.Tensor:
        """The first vote is only rotated. Poses follow from the shape, not from its name or company."""
        shape = cached.load()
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


def _store(cache: Cache, mesh: Path | Mesh) -> str:
    key = digest(mesh_key(mesh), CACHE_VERSION)
    if not cache.holds("soups", key):
        shape = Shape.of(mesh)
        arrays = {"vertices": shape.vertices.astype(np.float32), "faces": shape.faces, "hull": shape.hull}
        cache.store("soups", key, arrays)
    return key

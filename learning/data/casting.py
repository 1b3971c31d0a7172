"""Ray-cast images of triangle soups and point clouds, made as they are loaded.

The cache holds each shape and its hull, not images. So no pose is seen twice, and one cache serves
every size and projection.
"""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Literal

import numba
import numpy as np
import torch

from geometry.arrays import Floats
from geometry.cover.gluings import is_auto, parse_cover
from geometry.io import as_geometry
from geometry.mesh import Mesh
from geometry.sphere.grid import sphere_grid
from geometry.sphere.maps import SPHERE_TYPE
from geometry.sphere.rays import Rays
from geometry.sphere.signal import Shape
from hurwitz import batch
from hurwitz.errors import InputError
from learning.data.augmentation import quaternion_rotation
from learning.data.cache import Cache, digest, mesh_key
from learning.data.maps import Needs
from learning.data.samples import Preparation, Sample

CACHE_VERSION = 2

_SHAPES_WORTH_WORKERS = 100
"""Starting workers takes longer than this many shapes do."""

_LEAST_SIZE = 32
"""The stride of the usual classifiers."""

# Trained networks depend on the next five constants.
_MEANS = np.array([0.7, 0.6, 0.6, 0.5, 0.8, 0.5, 0, 0, 0, 0, 0, 0], np.float32)
_DEVIATIONS = np.array([0.25, 0.3, 0.3, 0.2, 0.2, 0.25, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5], np.float32)
"""Rough moments of the rows of `Shape.cast`."""

_EXTRA_MEANS = np.zeros(4, np.float32)
_EXTRA_DEVIATIONS = np.full(4, 1 / 3, np.float32)
"""Those of the relief, and of the hits' coordinates."""

_STEP_HEIGHT = 0.02
"""In radii. The relief saturates at steps of about this height."""

_QUATERNION_PARTS = {"none": (0, 0, 0, 1), "z": (0, 0, 1, 1), "any": (1, 1, 1, 1)}
"""Which of x, y, z and w a rotation about each kind of axis may have."""

_PIXELS_A_BLOCK = 128
"""With all their channels, this many pixels stay in the processor's first cache."""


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
    """How soups and clouds become images.

    Attributes:
        projection: The grid of the rays: a cover of the sphere, or one of two unfoldings.
        type: The cover of the toric projection: a type, a gluing or "auto".
        size: Pixels a side.
        normals: Add the normals of mesh and hull to the paper's six channels.
        relief: Add a channel that draws the steps and creases of the mesh, however shallow.
        points: Add the coordinates of each hit. A periodic network cannot tell which way a pixel looks.
        rotation: Every shape, in testing too, is turned at random about the z axis, or any.
        shift: The longest random shift, in radii.
        stretch: Each axis is scaled by a random factor within this much of 1.
        mirror: Reflect x half the time.
    """

    projection: Literal["toric", "equirectangular", "octahedral"] = "toric"
    type: str = SPHERE_TYPE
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
        if self.size < _LEAST_SIZE:
            raise InputError(f"size must be at least {_LEAST_SIZE}, not {self.size}")
        if self.stretch >= 1:
            raise InputError(f"stretch must be below 1, not {self.stretch}")
        if not is_auto(self.type):
            parse_cover(self.type)  # A bad type is refused before any shape is prepared.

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

    def measure(self, shapes: Sequence[CachedSoup]) -> CastImages:
        """The images of a new run. Nothing about them depends on the `shapes`."""
        grid = sphere_grid(self.size, self.type if self.periodic else None, self.projection)
        return self.restore({}, {"directions": torch.tensor(grid.directions, dtype=torch.float32)})

    def restore(self, facts: dict[str, Any], tensors: dict[str, torch.Tensor]) -> CastImages:
        """The images of a stored run, with the rays that it was trained on."""
        directions = tensors["directions"].reshape(-1, 3).double().numpy()
        if len(directions) != self.size**2:
            raise InputError(f"it has {len(directions)} rays for {self.size} pixels a side")
        return CastImages(self, Rays(directions))


@dataclass(frozen=True)
class CastImages:
    """A casting and its rays. The rays are kept with the weights, so a run outlasts a change of grid."""

    casting: Casting
    rays: Rays

    @property
    def channels(self) -> int:
        return 6 + 6 * self.casting.normals + self.casting.relief + 3 * self.casting.points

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
        """(C, N, N) with its channels last in memory, as batches have them."""
        casting = self.casting
        rows = shape.cast(self.rays, *self._pose(generator, augment), normals=casting.normals)
        distance = rows[0]
        cosine = rows[1]
        height = 1 - distance
        image = np.empty((len(distance), self.channels), np.float32)
        _interleave(image, 0, rows, _MEANS, _DEVIATIONS)
        extras = []
        if casting.relief:
            extras.append(
                _relief((height * cosine).reshape(casting.size, -1), casting.periodic).reshape(1, -1)
            )
        if casting.points:
            extras.append(height * self.rays.components)
        if extras:
            _interleave(image, len(rows), np.concatenate(extras), _EXTRA_MEANS, _EXTRA_DEVIATIONS)
        return torch.from_numpy(image.reshape(casting.size, casting.size, -1).transpose(2, 0, 1))

    def _pose(self, generator: np.random.Generator, augment: bool) -> tuple[Floats, Floats | None]:
        """A linear map and a shift. A normal quaternion is a uniformly random rotation."""
        casting = self.casting
        x, y, z, w = (generator.normal(size=4) * _QUATERNION_PARTS[casting.rotation]).tolist()
        rotation = quaternion_rotation(w, x, y, z)
        if not augment:
            return rotation, None
        scales = 1 + casting.stretch * generator.uniform(-1, 1, 3)
        if casting.mirror and generator.random() < 0.5:
            scales[0] *= -1
        direction = generator.normal(size=3)
        length = casting.shift * generator.random()
        return rotation * scales, direction * (length / np.linalg.norm(direction))


def _relief(offsets: Floats, periodic: bool) -> Floats:
    """tanh of the Laplacian of the hit plane's distance from the centre, which is constant on a plane."""
    return np.tanh(_laplacian(offsets, periodic) / np.float32(_STEP_HEIGHT))


@numba.njit(cache=True, nogil=True)
def _laplacian(image: Floats, periodic: bool) -> Floats:
    """4 x - its four neighbours. Past its edge, an image that is not periodic repeats its last pixel."""
    size = len(image)
    before_first = size - 1 if periodic else 0
    after_last = 0 if periodic else size - 1
    result = np.empty_like(image)
    for i in range(size):
        row = image[i]
        above = image[i - 1 if i > 0 else before_first]
        below = image[i + 1 if i < size - 1 else after_last]
        for j in range(size):
            left = row[j - 1 if j > 0 else before_first]
            right = row[j + 1 if j < size - 1 else after_last]
            result[i, j] = np.float32(4) * row[j] - (above[j] + below[j] + left + right)
    return result


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _interleave(image: Floats, first: int, rows: Floats, means: Floats, deviations: Floats) -> None:
    """Write (row - mean) / deviation to the columns of the image (pixels, C), from `first` on."""
    for start in range(0, len(image), _PIXELS_A_BLOCK):
        block = image[start : start + _PIXELS_A_BLOCK]
        for row in range(len(rows)):
            values = rows[row, start : start + _PIXELS_A_BLOCK]
            column = np.uint64(first + row)
            mean = means[row]
            scale = np.float32(1) / deviations[row]
            for pixel in range(len(values)):
                block[pixel, column] = (values[pixel] - mean) * scale


def _store(cache: Cache, mesh: Path | Mesh | Floats) -> str:
    """Put a shape in the cache unless it is there, and return its key."""
    key = digest(mesh_key(mesh), CACHE_VERSION)
    if not cache.holds("soups", key):
        shape = Shape.of(mesh)
        arrays = {"vertices": shape.vertices.astype(np.float32), "faces": shape.faces, "hull": shape.hull}
        cache.store("soups", key, arrays)
    return key

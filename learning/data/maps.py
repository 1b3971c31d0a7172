"""The toric maps of a mesh, and its features, made once and kept in the cache.

What is kept is a face and weights for each pixel, not an image. Features, rotations, scales and shifts
are applied as an example is loaded. Features are kept under the repaired surface, so all covers share them.
"""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial
from itertools import islice, permutations
from math import factorial
from typing import Literal

import numpy as np
from scipy.sparse import csr_array

import geometry
from geometry.arrays import Ints
from geometry.cover.gluings import parse_cover
from geometry.mesh import Mesh
from geometry.simplify import simplified
from hurwitz import batch
from hurwitz.errors import InputError, TooLarge
from learning.data.cache import Arrays, Cache, digest, mesh_key
from learning.data.features import FEATURE_VERSION, Feature, vertex_features
from learning.data.forms import Form
from learning.data.samples import Preparation, Sample
from learning.data.signals import MeshValues, Place

LAYOUT_VERSION = 4
"""Part of every key. Raise it when an entry's arrays change."""

MAX_SIZE = 2048
WEIGHT_UNIT = 1 / 65535
"""Barycentric weights are kept in 16 bits."""

_NEGLIGIBLE = 0.03
"""A pixel is left out of a place's lift if it has less than this share of the largest weight."""
_BYTES_A_PIXEL = 10
_MAPS_WORTH_WORKERS = 16
"""Starting workers takes longer than this many maps do."""
_SMALLEST_SIZE = 64
"""A mesh is never simplified further than for an image of this size."""
_STRIDE = 7919
"""A large prime, so that successive orders of the branch points are unlike."""
_MOST_REORDERED = 8


@dataclass(frozen=True)
class MapSettings:
    """How meshes become toric maps.

    Attributes:
        type: A ramification type, a gluing in cycle notation, or "auto" to follow each mesh's limbs.
        method: As for `geometry.flatten`.
        branch_points: As for `geometry.flatten`.
        size: Pixels along a side.
        variation: How a mesh's maps differ: by the seed of `flatten`, or by the order of the branch points.
        weighting: How the copies of a point are weighed in a lift. "area" is Appendix D.1's mean.
        detail: A mesh with over twice this many faces a pixel is simplified to this many.
    """

    type: str = "auto"
    method: Literal["balanced", "harmonic"] = "balanced"
    branch_points: Literal["auto", "extremities", "farthest"] = "auto"
    size: int = 64
    variation: Literal["seeds", "orders"] = "seeds"
    weighting: Literal["sharp", "area"] = "sharp"
    detail: float = 3.0

    def __post_init__(self) -> None:
        if not 0 < self.size <= MAX_SIZE:
            raise TooLarge(f"size must be from 1 to {MAX_SIZE}, not {self.size}")
        if self.detail < 0.1:
            raise InputError(f"detail must be at least 0.1, not {self.detail}")
        if self.type != "auto":
            # One spelling for each cover, so that runs and caches can be compared.
            geometry.as_gluing(self.type)
            object.__setattr__(self, "type", str(parse_cover(self.type)))

    @property
    def simplified_faces(self) -> int:
        """About how many faces a simplified mesh keeps."""
        return int(self.detail * max(self.size, _SMALLEST_SIZE) ** 2)

    def simplifies(self, mesh: Mesh) -> bool:
        """Whether the mesh is too fine to be flattened as it is."""
        return len(mesh.faces) > 2 * self.simplified_faces

    @property
    def is_default(self) -> bool:
        """Whether this is the map that is meant to show the whole surface, and is refused if it does not."""
        return self.type == "auto" and self.method == "balanced"


@dataclass(frozen=True)
class Needs:
    """How many maps of a mesh are needed, how many of them with a lift and to where, and how many forms."""

    maps: int = 1
    lifts: int = 0
    on: Place = "faces"
    forms: int = 1


@dataclass(frozen=True, eq=False)
class MappedShape:
    """A loaded sample and its entries in the cache. Its maps and its forms are numbered from 0.

    Form 0 is the mesh itself. The others have its faces and maps, but other proportions.
    """

    sample: Sample
    settings: MapSettings
    features: tuple[Feature, ...]
    cache: Cache

    @property
    def surface(self) -> Arrays:
        """The repaired surface's `faces`, and the `donor_` arrays of its `Surface`."""
        return self.cache.load("surfaces", self._key)

    @property
    def repairs(self) -> tuple[str, ...]:
        """What repair changed, a short phrase each."""
        return tuple(self._notes["repairs"])

    @property
    def starved_share(self) -> float:
        """The share of the input's area that the first map starves."""
        return self._notes["starved_share"]

    def form(self, number: int = 0) -> Arrays:
        """Each feature (surface vertices, C), by name."""
        return self.cache.load("features", self._form_key(number))

    def raster(self, number: int) -> tuple[Ints, Ints]:
        """Each pixel's face (N * N,), and its corners' weights (N * N, 3) in units of `WEIGHT_UNIT`."""
        parts = self.cache.load("rasters", digest(self._key, number))
        return parts["face"].ravel(), parts["weights"].reshape(-1, 3)

    def lift(self, number: int, on: Place = "faces") -> csr_array:
        """The (places, N * N) matrix that takes a map's image back to the input's triangles or vertices."""
        parts = self.cache.load("lifts", self._lift_key(number, on))
        shape = (len(parts["starts"]) - 1, self.settings.size**2)
        return csr_array((parts["weights"], parts["pixels"], parts["starts"]), shape)

    def carried(self, signal: MeshValues) -> MeshValues:
        """A signal on the input, as one on the repaired surface. Labels are never blended."""
        surface = self.surface
        if signal.on == "faces":
            return MeshValues(signal.values[surface["donor_face"]], "faces")
        donors = signal.values[surface["donor_vertices"]]
        return MeshValues(blended(donors, surface["donor_weights"]), "vertices")

    @cached_property
    def inputs(self) -> dict[str, MeshValues]:
        """The user's signals, on the repaired surface."""
        return {name: self.carried(signal) for name, signal in self.sample.inputs.items()}

    def lacks(self, needs: Needs) -> tuple[list[int], list[int]]:
        """The numbers of the maps, and of the forms, that the cache does not hold whole."""
        holds = self.cache.holds
        if not holds("surfaces", self._key):
            return list(range(needs.maps)), list(range(needs.forms))

        def is_mapped(number: int) -> bool:
            has_lift = number >= needs.lifts or holds("lifts", self._lift_key(number, needs.on))
            return has_lift and holds("rasters", digest(self._key, number))

        maps = [number for number in range(needs.maps) if not is_mapped(number)]
        forms = [number for number in range(needs.forms) if not holds("features", self._form_key(number))]
        return maps, forms

    def fill(self, needs: Needs) -> None:
        """Make and store whatever is lacking."""
        maps, _ = self.lacks(needs)
        best = _flatten(_simplified(self.sample.mesh, self.settings), self.settings)
        self.cache.store("surfaces", self._key, _surface_arrays(best))
        original = Form.of(best.surface)
        for number in range(needs.forms):
            if not self.cache.holds("features", self._form_key(number)):
                seed = int(self._notes["surface"], 16) + number
                form = original.deformed(seed) if number else original
                self.cache.store("features", self._form_key(number), vertex_features(form, self.features))
        size = self.settings.size
        for number in maps:
            toric = _variant(best, self.settings, number)
            raster = toric.raster(size)
            weights = np.rint(raster.weights.clip(0, 1) / WEIGHT_UNIT).astype(np.uint16)
            self.cache.store("rasters", digest(self._key, number), {"face": raster.face, "weights": weights})
            if number < needs.lifts:
                lift = _pruned(toric.lift_matrix(size, needs.on, weighting=self.settings.weighting))
                parts = {"weights": lift.data, "pixels": lift.indices, "starts": lift.indptr}
                self.cache.store("lifts", self._lift_key(number, needs.on), parts)

    @cached_property
    def _key(self) -> str:
        settings = asdict(self.settings) | {"weighting": None}
        return digest(mesh_key(self.sample.mesh), settings, LAYOUT_VERSION, geometry.MAP_VERSION)

    @cached_property
    def _notes(self) -> dict:
        return json.loads(self.surface["notes"].tobytes())

    def _form_key(self, number: int) -> str:
        return digest(self._notes["surface"], sorted(self.features), number, LAYOUT_VERSION, FEATURE_VERSION)

    def _lift_key(self, number: int, on: Place) -> str:
        return digest(self._key, number, on, self.settings.weighting)


def map_shapes(shapes: Sequence[MappedShape], needs: Needs, preparation: Preparation) -> list[batch.Outcome]:
    """Fill the cache for each shape. The value of each outcome is that shape."""
    lacking = {shape: shape.lacks(needs) for shape in shapes}
    jobs = [shape for shape, (maps, forms) in lacking.items() if maps or forms]
    count = sum(len(maps) for maps, _ in lacking.values())
    if jobs:
        preparation.cache.require_space(count * jobs[0].settings.size ** 2 * _BYTES_A_PIXEL)
    outcomes = batch.run(
        partial(MappedShape.fill, needs=needs),
        jobs,
        workers=preparation.workers if count > _MAPS_WORTH_WORKERS else 1,
        scheduler=preparation.scheduler,
        label="flattening",
    )
    errors = {done.job: done.job.sample.blame(done.error) for done in outcomes if done.error}
    return [batch.Outcome(shape.sample, shape, errors.get(shape)) for shape in shapes]


def blended(corners: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The mean of floats (count, 3, C) by weights (count, 3); of labels (count, 3), the heaviest."""
    if corners.dtype.kind == "f":
        return np.einsum("ijc,ij->ic", corners, weights.astype(corners.dtype, copy=False))
    return np.take_along_axis(corners, weights.argmax(axis=1)[:, None], axis=1)[:, 0]


def _simplified(mesh: Mesh, settings: MapSettings) -> Mesh | geometry.Surface:
    mesh = replace(mesh)  # A copy, so that the sample does not keep the topology that is worked out here.
    return simplified(mesh, settings.simplified_faces // 2) if settings.simplifies(mesh) else mesh


def _flatten(
    source: Mesh | geometry.Surface, settings: MapSettings, seed: int | None = None
) -> geometry.ToricMap:
    """Loss is never refused here, so that one cache serves every allowance."""
    rule = None if settings.branch_points == "auto" else settings.branch_points
    return geometry.flatten(
        source, type=settings.type, method=settings.method, branch_points=rule, seed=seed, allow_loss=1
    )


def _variant(best: geometry.ToricMap, settings: MapSettings, number: int) -> geometry.ToricMap:
    if not number:
        return best
    if settings.variation == "seeds":
        return _flatten(best.surface, settings, seed=number)
    points = best.branch_points.tolist()
    place = number * _STRIDE % factorial(min(len(points), _MOST_REORDERED))
    return geometry.flatten(
        best.surface,
        type=best.gluing.type if settings.type == "auto" else settings.type,
        method=settings.method,
        branch_points=list(next(islice(permutations(points), place, None))),
    )


def _surface_arrays(toric: geometry.ToricMap) -> Arrays:
    surface = toric.surface
    notes = {
        "surface": mesh_key(surface.mesh),
        "repairs": surface.repairs,
        "starved_share": toric.starved_share,
    }
    return {
        "faces": surface.blended_corners.astype(np.int32),
        "donor_face": surface.donor_face.astype(np.int32),
        "donor_vertices": surface.donor_vertices.astype(np.int32),
        "donor_weights": surface.donor_weights.astype(np.float32),
        "notes": np.frombuffer(json.dumps(notes).encode(), np.uint8),
    }


def _pruned(lift: csr_array) -> csr_array:
    """The lift without its negligible entries, in single precision, with rows that still sum to one."""
    lift = csr_array(lift, dtype=np.float32)
    lift.sum_duplicates()
    largest = np.maximum.reduceat(lift.data, lift.indptr[:-1])
    lift.data[lift.data < _NEGLIGIBLE * np.repeat(largest, np.diff(lift.indptr))] = 0
    lift.eliminate_zeros()
    weights = lift.data / np.repeat(lift.sum(axis=1), np.diff(lift.indptr))
    return csr_array((weights, lift.indices.astype(np.int32), lift.indptr.astype(np.int32)), lift.shape)

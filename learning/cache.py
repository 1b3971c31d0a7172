"""Toric maps of mesh files, kept on disk under a digest of the file's content and the cover.

What is kept is a face and weights for each pixel, not an image. Features, rotations, scales and
shifts are applied as an example is loaded.
"""

import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import islice, permutations
from math import factorial
from pathlib import Path
from typing import Literal

import numpy as np
from safetensors.numpy import load_file, save
from scipy.sparse import csr_array

import geometry
import hurwitz
from geometry.arrays import Floats, Ints
from hurwitz import batch
from hurwitz.batch_files import content_key
from hurwitz.errors import InputError, TooLarge
from hurwitz.files import PathLike, atomic
from learning.features import FEATURE_VERSION, vertex_features

CACHE_VERSION = 1
MAX_SIZE = 2048
_NEGLIGIBLE = 0.01
"""A pixel is left out of a face's lift if it has less than this share of the largest weight."""


@dataclass(frozen=True)
class Cover:
    """How meshes become toric images.

    Attributes:
        gluing: A ramification type, or permutations in cycle notation.
        size: Pixels along a side.
        variation: How a mesh's maps differ: by the seed of `flatten`, or by the order of the branch points.
    """

    gluing: str = "[[1^5,5]^5]"
    method: Literal["balanced", "harmonic"] = "balanced"
    branch_points: Literal["auto", "extremities", "farthest"] = "auto"
    size: int = 64
    variation: Literal["seeds", "orders"] = "seeds"

    def __post_init__(self) -> None:
        if not 0 < self.size <= MAX_SIZE:
            raise TooLarge(f"size must be from 1 to {MAX_SIZE}, not {self.size}")

    def resolved(self) -> "Cover":
        """This cover with its permutations spelled out, so that it outlasts a change of default."""
        return replace(self, gluing=str(geometry.as_gluing(self.gluing)))


@dataclass(frozen=True)
class Shape:
    """A mesh file's entry in the cache. Its maps are numbered from 0."""

    source: Path
    folder: Path
    size: int

    def arrays(self) -> dict[str, np.ndarray]:
        """Each feature by name, the surface's `faces`, and the `donor` input triangle of each face."""
        return load_file(self.folder / "surface")

    def draw(self, number: int, faces: Ints, values: Floats, order: Ints) -> tuple[Floats, Ints]:
        """The image (N, N, C) of vertex values (n, C) under a map, and the (N, N) face of each pixel.

        `order` (N * N,) names the map's pixel that each pixel of the result shows.
        """
        raster = load_file(self.folder / f"raster-{number}")
        face = raster["face"].take(order).reshape(self.size, self.size)
        weights = raster["weights"].reshape(-1, 3).take(order, axis=0).ravel() * np.float32(1 / 65535)
        starts = np.arange(0, len(weights) + 1, 3, dtype=np.int32)
        gather = csr_array((weights, faces.take(face, axis=0).ravel(), starts), (face.size, len(values)))
        return (gather @ values).reshape(*face.shape, -1), face

    def lift(self, number: int) -> csr_array:
        """The (input triangles, N * N) matrix that takes a map's image back to the faces."""
        parts = load_file(self.folder / f"lift-{number}")
        shape = len(parts["starts"]) - 1, self.size**2
        return csr_array((parts["weights"], parts["pixels"], parts["starts"]), shape)


def default_cache() -> Path:
    """$COVERS_CACHE, or surface-covers in the user's cache folder."""
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("COVERS_CACHE") or home / "surface-covers")


def prepare(
    sources: Sequence[PathLike],
    cover: Cover,
    maps: int = 1,
    lifts: int = 0,
    *,
    cache: PathLike | None = None,
    workers: int = 0,
    scheduler: str | None = None,
) -> Iterator[batch.Outcome[Path]]:
    """Make sure that each mesh has `maps` maps, the first `lifts` with a lift. Values are `Shape`s."""
    cover, root = cover.resolved(), Path(cache or default_cache()).absolute() / "maps"
    options = asdict(cover), CACHE_VERSION, FEATURE_VERSION, geometry.MAP_VERSION
    shapes: dict[Path, Shape] = {}
    unreadable: dict[Path, str] = {}
    for source in map(Path, sources):
        try:
            shapes[source] = Shape(source.absolute(), root / content_key(source, options), cover.size)
        except OSError as error:
            unreadable[source] = batch.describe(error)
    jobs = [shape for shape in shapes.values() if _missing(shape, maps, lifts)]
    if jobs:
        _check_space(root, sum(len(_missing(shape, maps, 0)) for shape in jobs) * cover.size**2 * 10)
    work = partial(_fill, cover, maps, lifts)
    # Starting workers takes longer than a few maps do.
    workers = workers if len(jobs) * maps > 16 else 1
    outcomes = batch.run(work, jobs, workers=workers, scheduler=scheduler, label="flattening")
    failed = {outcome.job: outcome.error for outcome in outcomes if outcome.error}
    for source in map(Path, sources):
        if fault := unreadable.get(source) or failed.get(shapes[source]):
            yield batch.Outcome(source, error=fault if source.name in fault else f"{source}: {fault}")
        else:
            yield batch.Outcome(source, shapes[source])


def all_shapes(outcomes: Iterator[batch.Outcome[Path]]) -> list[Shape]:
    """The values of a batch, or one error that names its failures."""
    results = list(outcomes)
    if errors := [outcome.error for outcome in results if outcome.error]:
        more = f" (and {len(errors) - 3} more)" if len(errors) > 3 else ""
        raise InputError("; ".join(errors[:3]) + more)
    return [outcome.value for outcome in results]


def _check_space(root: Path, needed: int) -> None:
    root.mkdir(parents=True, exist_ok=True)
    if needed > (free := shutil.disk_usage(root).free):
        raise TooLarge(
            f"the maps need {needed / 1e9:.1f} GB, but {root} has {free / 1e9:.1f} GB free; use --cache"
        )


def _missing(shape: Shape, maps: int, lifts: int) -> list[int]:
    """The numbers of the maps that are not complete."""
    held = {path.name for path in shape.folder.glob("*")}
    return [
        number
        for number in range(maps)
        if not {"surface", f"raster-{number}", f"lift-{number}" if number < lifts else "surface"} <= held
    ]


def _fill(cover: Cover, maps: int, lifts: int, shape: Shape) -> None:
    mesh, gluing = geometry.read_mesh(shape.source), hurwitz.Gluing.parse(cover.gluing)
    rule = None if cover.branch_points == "auto" else cover.branch_points
    best = geometry.flatten(mesh, gluing, method=cover.method, branch_points=rule)
    flatten = partial(geometry.flatten, best.surface, gluing, method=cover.method)
    if not (shape.folder / "surface").exists():
        topology = {"faces": best.mesh.faces, "donor": best.surface.donor_face}
        indices = {name: array.astype(np.int32) for name, array in topology.items()}
        _store(shape.folder / "surface", vertex_features(best.mesh) | indices)
    for number in _missing(shape, maps, lifts):
        if not number:
            toric = best
        elif cover.variation == "seeds":
            toric = flatten(branch_points=rule, seed=number)
        else:
            toric = flatten(branch_points=_reordered(best.branch_points, number))
        raster = toric.raster(cover.size)
        weights = np.rint(raster.weights.clip(0, 1) * 65535).astype(np.uint16)
        _store(shape.folder / f"raster-{number}", {"face": raster.face, "weights": weights})
        if number < lifts:
            _store(shape.folder / f"lift-{number}", _pruned(toric.lift_matrix(cover.size)))


def _reordered(points: Ints, number: int) -> list[int]:
    """The points in their `number`th order. A large prime stride makes successive orders unlike."""
    orders = permutations(points.tolist())
    return list(next(islice(orders, number * 7919 % factorial(min(len(points), 8)), None)))


def _pruned(lift: csr_array) -> dict[str, np.ndarray]:
    lift = csr_array(lift, dtype=np.float32)
    lift.sum_duplicates()
    largest = np.maximum.reduceat(lift.data, lift.indptr[:-1])
    lift.data[lift.data < _NEGLIGIBLE * np.repeat(largest, np.diff(lift.indptr))] = 0
    lift.eliminate_zeros()
    weights = lift.data / np.repeat(lift.sum(axis=1), np.diff(lift.indptr))
    return {
        "weights": weights,
        "pixels": lift.indices.astype(np.int32),
        "starts": lift.indptr.astype(np.int32),
    }


def _store(path: Path, arrays: Mapping[str, np.ndarray]) -> None:
    with atomic(path) as partial_path:
        partial_path.write_bytes(save({name: np.ascontiguousarray(array) for name, array in arrays.items()}))

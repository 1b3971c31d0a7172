"""Toric maps of mesh files, kept on disk under a digest of the file's content and the cover.

What is kept is a face and weights for each pixel, not an image. Features, rotations, scales and
shifts are applied as an example is loaded.
"""

import os
import shutil
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import lru_cache, partial
from itertools import islice, permutations
from math import factorial
from pathlib import Path
from typing import Literal

import numpy as np
from safetensors.numpy import load_file, save
from scipy.sparse import csr_array

import geometry
from geometry.arrays import Ints
from geometry.cover.gluings import parse_cover
from geometry.simplify import Simplified, simplify
from hurwitz import batch
from hurwitz.batch_files import content_key
from hurwitz.errors import InputError, TooLarge
from hurwitz.files import PathLike, write_file
from learning.data.features import FEATURE_VERSION, reshaped, vertex_features

CACHE_VERSION = 2
MAX_SIZE = 2048
WEIGHT_UNIT = 1 / 65535
_NEGLIGIBLE = 0.03
"""A pixel is left out of a face's lift if it has less than this share of the largest weight."""


@dataclass(frozen=True)
class Cover:
    """How meshes become toric images.

    Attributes:
        gluing: A ramification type, permutations in cycle notation, or "auto" to follow each mesh's limbs.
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
        """This cover with its type or gluing checked, and spelled in the standard way."""
        if self.gluing == "auto":
            return self
        geometry.as_gluing(self.gluing)
        return replace(self, gluing=str(parse_cover(self.gluing)))


@dataclass(frozen=True)
class Shape:
    """A mesh file's entry in the cache. Its maps and its forms are numbered from 0.

    Form 0 is the mesh itself. The others have its faces and maps, but other proportions.
    """

    source: Path
    folder: Path
    size: int

    def arrays(self, form: int = 0) -> dict[str, np.ndarray]:
        """Each feature by name, the surface's `faces`, and the `donor` input triangle of each face."""
        return _load(f"{self.folder}/form-{form}")

    def raster(self, number: int) -> tuple[Ints, Ints]:
        """Each pixel's face (N * N,), and its corners' weights (N * N, 3) in units of `WEIGHT_UNIT`."""
        parts = _load(f"{self.folder}/raster-{number}")
        return parts["face"].ravel(), parts["weights"].reshape(-1, 3)

    def lift(self, number: int) -> csr_array:
        """The (input triangles, N * N) matrix that takes a map's image back to the faces."""
        parts = _load(f"{self.folder}/lift-{number}")
        shape = len(parts["starts"]) - 1, self.size**2
        return csr_array((parts["weights"], parts["pixels"], parts["starts"]), shape)


_recall = lru_cache(4096)(load_file)


def _load(path: str) -> dict[str, np.ndarray]:
    """A file's arrays, which must not be changed. Small files, which are mostly overhead, stay in memory."""
    return (_recall if os.stat(path).st_size < 250_000 else load_file)(path)  # noqa: PTH116


def default_cache() -> Path:
    """$COVERS_CACHE, or surface-covers in the user's cache folder."""
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("COVERS_CACHE") or home / "surface-covers")


def prepare(
    sources: Sequence[PathLike],
    cover: Cover,
    maps: int = 1,
    lifts: int = 0,
    forms: int = 1,
    *,
    cache: PathLike | None = None,
    workers: int = 0,
    scheduler: str | None = None,
) -> Iterator[batch.Outcome[Path]]:
    """Give each mesh `maps` maps, the first `lifts` with a lift, and `forms` forms. Values are `Shape`s."""
    cover, root = cover.resolved(), Path(cache or default_cache()).absolute() / "maps"
    options = asdict(cover), CACHE_VERSION, FEATURE_VERSION, geometry.MAP_VERSION
    shapes: dict[Path, Shape] = {}
    unreadable: dict[Path, str] = {}
    for source in map(Path, sources):
        try:
            shapes[source] = Shape(source.absolute(), root / content_key(source, options), cover.size)
        except OSError as error:
            unreadable[source] = batch.describe(error)
    wanted = {"raster": maps, "lift": lifts, "form": forms}
    missing = {shape: _missing(shape, wanted) for shape in shapes.values()}
    jobs = [shape for shape, parts in missing.items() if any(parts.values())]
    if jobs:
        _check_space(root, sum(len(parts["raster"]) for parts in missing.values()) * cover.size**2 * 10)
    work = partial(_fill, cover, wanted)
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


def _missing(shape: Shape, wanted: dict[str, int]) -> dict[str, set[int]]:
    """The numbers of the files of each kind that are not yet there."""
    held = {path.name for path in shape.folder.glob("*")}
    return {kind: {n for n in range(count) if f"{kind}-{n}" not in held} for kind, count in wanted.items()}


def _fill(cover: Cover, wanted: dict[str, int], shape: Shape) -> None:
    missing, rule = _missing(shape, wanted), None if cover.branch_points == "auto" else cover.branch_points
    given = geometry.read_mesh(shape.source)
    simple = _simplified(given, cover.size)
    best = geometry.flatten(
        simple.mesh if simple else given, cover.gluing, method=cover.method, branch_points=rule
    )
    donor = simple.donor_face[best.surface.donor_face] if simple else best.surface.donor_face
    flatten = partial(geometry.flatten, best.surface, cover.gluing, method=cover.method)
    topology = {"faces": best.mesh.faces.astype(np.int32), "donor": donor.astype(np.int32)}
    for form in missing["form"]:
        mesh = (
            reshaped(best.mesh, zlib.crc32(best.mesh.faces.tobytes() + best.mesh.vertices.tobytes()) + form)
            if form
            else best.mesh
        )
        store(shape.folder / f"form-{form}", vertex_features(mesh) | topology)
    for number in missing["raster"] | missing["lift"]:
        if not number:
            toric = best
        elif cover.variation == "seeds":
            toric = flatten(branch_points=rule, seed=number)
        else:
            toric = flatten(branch_points=_reordered(best.branch_points, number))
        raster = toric.raster(cover.size)
        weights = np.rint(raster.weights.clip(0, 1) / WEIGHT_UNIT).astype(np.uint16)
        store(shape.folder / f"raster-{number}", {"face": raster.face, "weights": weights})
        if number in missing["lift"]:
            lift = toric.lift_matrix(cover.size, "vertices" if simple else "faces")
            lift = _pruned(simple.to_input @ _pruned(lift) if simple else lift)
            parts = {"weights": lift.data, "pixels": lift.indices, "starts": lift.indptr}
            store(shape.folder / f"lift-{number}", parts)


def _simplified(mesh: geometry.Mesh, size: int) -> Simplified | None:
    """A mesh with three faces a pixel, in place of one that has over twice as many."""
    faces = 3 * max(size, 64) ** 2
    if len(mesh.faces) <= 2 * faces:
        return None
    return simplify(mesh, geometry.repair.to_surface(mesh), faces // 2)


def _reordered(points: Ints, number: int) -> list[int]:
    """The points in their `number`th order. A large prime stride makes successive orders unlike."""
    orders = permutations(points.tolist())
    return list(next(islice(orders, number * 7919 % factorial(min(len(points), 8)), None)))


def _pruned(lift: csr_array) -> csr_array:
    lift = csr_array(lift, dtype=np.float32)
    lift.sum_duplicates()
    largest = np.maximum.reduceat(lift.data, lift.indptr[:-1])
    lift.data[lift.data < _NEGLIGIBLE * np.repeat(largest, np.diff(lift.indptr))] = 0
    lift.eliminate_zeros()
    weights = lift.data / np.repeat(lift.sum(axis=1), np.diff(lift.indptr))
    return csr_array((weights, lift.indices.astype(np.int32), lift.indptr.astype(np.int32)), lift.shape)


def store(path: Path, arrays: Mapping[str, np.ndarray]) -> None:
    """Write arrays as a safetensors file."""
    write_file(path, save({name: np.ascontiguousarray(array) for name, array in arrays.items()}))

"""The map file, a plain .npz that the manual's page of formats describes, and the images that are lifted."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.lib.npyio import NpzFile
from numpy.typing import NDArray

from geometry.arrays import Bools
from geometry.distortion import image_areas
from geometry.limits import MAX_SIZE
from geometry.mesh import IntrinsicMesh, Mesh
from geometry.surface import Surface
from geometry.surface_map import ToricMap
from hurwitz import Gluing
from hurwitz.errors import InputError
from hurwitz.files import PathLike, atomic

FORMAT_VERSION = 1

_INDEX_MAPS = (
    "source_face",
    "donor_face",
    "donor_vertices",
    "donor_weights",
    "face_of",
    "vertex_of",
    "polygon",
)
"""The arrays that tie the covered surface to the input, named as in `Surface`."""

_TOLERANCE = 1e-5
"""How far from 1 a stored sum of areas or of weights may be."""

_MOST_TURNS = 1000
"""How many times round the torus a stored corner may lie. Drawing a face takes time for each."""

_DAMAGE = (zipfile.BadZipFile, zlib.error, KeyError, ValueError, TypeError, EOFError, TokenError)
_ODD_ARCHIVE = (NotImplementedError, RuntimeError, SyntaxError, OverflowError)


def save_map(
    path: PathLike,
    toric: ToricMap,
    image: NDArray | None = None,
    *,
    on: str = "faces",
    missing: Bools | None = None,
) -> None:
    """Write a map with an image, replacing any file of that name.

    Args:
        path: The .npz file.
        toric: The map.
        image: (S, S) or (S, S, C) values or labels. By default, the coordinates at 512 pixels a side.
        on: Where the image's signal was. `covers lift` puts values on the "vertices" if it was there,
            and else on the input's polygons.
        missing: (S, S) pixels that `mask` should leave out, besides those of added faces and of NaNs.

    Examples:
        >>> import geometry
        >>> save_map("ball.npz", geometry.flatten(geometry.shapes.sphere(2), "[[2]^4]", method="harmonic"))
        >>> np.load("ball.npz")["image"].shape
        (512, 512, 3)
    """
    image = toric.coordinates() if image is None else np.asarray(image)
    if image.ndim < 2 or image.shape[0] != image.shape[1] or image.dtype.kind not in "biufU":
        raise InputError(f"an image is square, with its channels last; not {image.dtype} {image.shape}")
    image = image.reshape(*image.shape[:2], -1)
    mask = toric.mask(len(image))
    if image.dtype.kind == "f":
        mask = mask & ~np.isnan(image).any(axis=2)
    if missing is not None:
        mask = mask & ~missing
    arrays: dict[str, Any] = {
        "format_version": FORMAT_VERSION,
        "vertices": toric.mesh.vertices,
        "faces": toric.mesh.faces,
        "uv": toric.uv,
        "image": image,
        "mask": mask,
        "shown": toric.shown("faces"),
        "gluing": np.array(toric.gluing.permutations),
        "branch_points": toric.branch_points,
        "method": toric.method,
        "repairs": np.array(toric.surface.repairs, str),
        "on": "vertices" if on == "vertices" else "faces",
        **{name: getattr(toric.surface, name) for name in _INDEX_MAPS},
    }
    if isinstance(toric.mesh, IntrinsicMesh):
        arrays["sides"] = toric.mesh.sides
    with atomic(path) as partial, partial.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)


def load_map(path: PathLike) -> ToricMap:
    """Read a map file of this release or of an earlier one, and check every array.

    Args:
        path: A file from `save_map` or `covers flatten`.

    Returns:
        The map, without the image.

    Raises:
        InputError: The file is damaged; the message names the array.

    Examples:
        >>> import geometry
        >>> save_map("ball.npz", geometry.flatten(geometry.shapes.sphere(2), "[[2]^4]", method="harmonic"))
        >>> load_map("ball.npz").uv.shape
        (2, 320, 3, 2)
    """
    with _open(path) as stored:
        surface = _surface(stored)
        mesh = surface.mesh
        permutations = _indices(stored, "gluing", (None, None), None)
        points, degree = permutations.shape
        _require((np.sort(permutations) == np.arange(degree)).all(), "gluing", "does not hold permutations")
        gluing = Gluing(permutations.tolist())
        _require(gluing.genus == 1, "gluing", "does not glue a torus")
        branch_points = _indices(stored, "branch_points", (points,), len(mesh.vertices))
        _require(len(set(branch_points)) == points, "branch_points", "repeats a vertex")
        uv = _floats(stored, "uv", (degree, len(mesh.faces), 3, 2))
        _require(np.abs(uv).max() < _MOST_TURNS, "uv", "lies far outside the square")
        areas = image_areas(uv)
        tiles = abs(areas.sum() - 1) < _TOLERANCE and abs(np.abs(areas).sum() - 1) < _TOLERANCE
        _require(tiles, "uv", "does not tile the square")
        _array(stored, "mask", "b", _image(stored).shape[:2])
        if "shown" in stored:
            _array(stored, "shown", "b", surface.polygon.shape)
        place = str(_array(stored, "on", "U", ()))
        _require(place in ("vertices", "faces"), "on", "is not vertices or faces")
        return ToricMap(surface, uv, True, gluing, branch_points, str(_array(stored, "method", "U", ())))


def _surface(stored: NpzFile) -> Surface:
    vertices = _floats(stored, "vertices", (None, 3))
    faces = _indices(stored, "faces", (None, 3), len(vertices))
    mesh = Mesh(vertices, faces)
    if "sides" in stored:
        mesh = IntrinsicMesh(vertices, faces, sides=_floats(stored, "sides", faces.shape))
        _require(mesh.sides.min() >= 0, "sides", "has a negative length")
    closed = (mesh.twins >= 0).all() and len(faces) == 2 * len(vertices) - 4
    _require(closed, "faces", "is not a closed surface of genus 0")
    _require(mesh.areas.sum() > 0, "vertices", "spans no area")
    face_of = _indices(stored, "face_of", (None,), len(faces))
    vertex_of = _indices(stored, "vertex_of", (None,), len(vertices))
    polygon = _indices(stored, "polygon", face_of.shape, len(face_of))
    _require(
        polygon[0] == 0 and np.isin(np.diff(polygon), (0, 1)).all(), "polygon", "does not count up from 0"
    )
    weights = _floats(stored, "donor_weights", vertices.shape)
    shares = weights.min() > -_TOLERANCE and np.abs(weights.sum(axis=1) - 1).max() < _TOLERANCE
    _require(shares, "donor_weights", "does not hold shares that sum to one")
    source_face = _indices(stored, "source_face", (len(faces),), len(face_of), least=-1)
    _require(source_face.max() >= 0, "source_face", "names no face of the input")
    return Surface(
        mesh,
        source_face=source_face,
        donor_face=_indices(stored, "donor_face", (len(faces),), len(face_of)),
        donor_vertices=_indices(stored, "donor_vertices", vertices.shape, len(vertex_of)),
        donor_weights=weights,
        face_of=face_of,
        vertex_of=vertex_of,
        polygon=polygon,
        repairs=tuple(_array(stored, "repairs", "U", (None,)).tolist()),
    )


def _require(holds: Any, name: str, fault: str) -> None:
    if not holds:
        raise ValueError(f"its array {name} {fault}")


def _array(stored: NpzFile, name: str, kinds: str, shape: tuple[int | None, ...]) -> NDArray:
    """An array whose type is of one of NumPy's `kinds`. None in `shape` allows any length."""
    _require(name in stored, name, "is missing")
    array = np.asarray(stored[name])
    _require(array.dtype.kind in kinds, name, f"holds {array.dtype}")
    fits = array.ndim == len(shape) and all(n in (None, m) for n, m in zip(shape, array.shape, strict=True))
    _require(fits, name, f"has shape {array.shape}, not {str(shape).replace('None', 'any')}")
    return array


def _floats(stored: NpzFile, name: str, shape: tuple[int | None, ...]) -> NDArray:
    array = np.ascontiguousarray(_array(stored, name, "f", shape), np.float64)
    _require(array.size and np.isfinite(array).all(), name, "is empty or not finite")
    return array


def _indices(
    stored: NpzFile, name: str, shape: tuple[int | None, ...], bound: int | None, least: int = 0
) -> NDArray:
    array = np.ascontiguousarray(_array(stored, name, "iu", shape), np.int64)
    _require(array.size, name, "is empty")
    _require(
        array.min() >= least and (bound is None or array.max() < bound), name, "has an index out of range"
    )
    return array


def _image(stored: NpzFile) -> NDArray:
    image = _array(stored, "image", "biufU", (None, None, None))
    _require(image.size and image.shape[0] == image.shape[1] <= MAX_SIZE, "image", "is not square")
    return image


def signal_place(path: PathLike) -> str:
    """Where `covers lift` puts values by default: on "vertices" if the map's signal was, else "polygons"."""
    with _open(path) as stored:
        return "vertices" if str(stored["on"]) == "vertices" else "polygons"


def read_image(path: PathLike, toric: ToricMap) -> NDArray:
    """An image to lift through a map: from a file of that same map, an .npy array or a picture.

    A picture's grey or palette values are labels; its colours become floats from 0 to 1.
    """
    suffix = Path(path).suffix.lower()
    image = _image_of_map(path, toric) if suffix == ".npz" else _plain_image(path, suffix)
    if image.dtype.kind not in "biuf":
        raise InputError(f"{path}: an image holds real numbers or whole labels, not {image.dtype}")
    if image.ndim not in (2, 3) or image.shape[0] != image.shape[1] or not image.size:
        channels_first = image.ndim > 2 and image.shape[-1] == image.shape[-2]
        advice = "; it seems to have its channels first, so move them last" if channels_first else ""
        advice += ", and drop the batch axis" if image.ndim > 3 else ""
        raise InputError(f"{path}: an image is square, (S, S) or (S, S, channels), not {image.shape}{advice}")
    return image


def _image_of_map(path: PathLike, toric: ToricMap) -> NDArray:
    with _open(path) as stored:
        if "uv" not in stored:
            raise InputError(f"{path} is not a map file, so its image does not show this map's surface")
        uv = stored["uv"]
        same_layout = uv.shape == toric.uv.shape and np.allclose(uv, toric.uv, 0, _TOLERANCE)
        if not (same_layout and np.array_equal(stored["faces"], toric.mesh.faces)):
            raise InputError(f"{path} is another map, whose pixels show other places; lift it through itself")
        return _image(stored)


def _plain_image(path: PathLike, suffix: str) -> NDArray:
    from PIL import Image

    try:
        if suffix == ".npy":
            return np.array(np.lib.format.open_memmap(path, "r"))
        with Image.open(path) as picture:
            coloured = len(picture.getbands()) > 1
            return np.asarray(picture.convert("RGB")) / 255 if coloured else np.asarray(picture)
    except (ValueError, SyntaxError, TokenError, OSError, Image.DecompressionBombError) as error:
        raise InputError(f"{path}: not a whole .npy array of numbers, nor a picture ({error})") from error


@contextmanager
def _open(path: PathLike) -> Iterator[NpzFile]:
    """The arrays of a map file of a version that this release knows."""
    with Path(path).open("rb") as file:
        try:
            with NpzFile(file) as stored:
                version = int(_array(stored, "format_version", "iu", ()))
                _require(version >= 1, "format_version", f"is {version}")
                if version > FORMAT_VERSION:
                    raise InputError(
                        f"{path}: map format {version} is newer than this release; upgrade surface-covers"
                    )
                yield stored
        except InputError:
            raise
        except (*_DAMAGE, *_ODD_ARCHIVE, OSError) as error:
            raise InputError(f"{path}: not a whole map file from `covers flatten` ({error})") from error

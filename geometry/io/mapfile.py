"""The map file: a plain .npz, described in docs/formats.md."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.lib.npyio import NpzFile
from numpy.typing import NDArray

from geometry.distortion import image_areas
from geometry.mesh import Mesh
from geometry.surface import Surface
from geometry.surface_map import ToricMap
from hurwitz import Gluing
from hurwitz.errors import InputError
from hurwitz.files import PathLike, atomic

FORMAT_VERSION = 1
_ORIGIN = [field.name for field in fields(Surface) if field.name not in ("mesh", "repairs")]


def save_map(path: PathLike, toric: ToricMap, image: NDArray | None = None, *, on: str = "faces") -> None:
    """Write a map with an image, by default of its coordinates. `on` is where `covers lift` puts values."""
    if image is None:
        image = toric.coordinates()
    arrays: dict[str, Any] = {
        "format_version": FORMAT_VERSION,
        "vertices": toric.mesh.vertices,
        "faces": toric.mesh.faces,
        "uv": toric.uv,
        "image": image.reshape(*image.shape[:2], -1),
        "mask": toric.mask(len(image)),
        "gluing": np.array(toric.gluing.permutations),
        "branch_points": toric.branch_points,
        "method": toric.method,
        "repairs": np.array(toric.surface.repairs, str),
        "on": on,
        **{name: getattr(toric.surface, name) for name in _ORIGIN},
    }
    with atomic(path) as partial, partial.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)


def load_map(path: PathLike) -> ToricMap:
    """Read the map that `save_map` wrote."""
    with _open(path) as stored:
        mesh = Mesh(stored["vertices"], stored["faces"])
        origin = {name: stored[name] for name in _ORIGIN}
        surface = Surface(mesh, **origin, repairs=tuple(stored["repairs"].tolist()))
        uv, gluing = stored["uv"], Gluing(tuple(map(tuple, stored["gluing"].tolist())))
        if uv.shape != (gluing.degree, len(mesh.faces), 3, 2) or not np.isclose(image_areas(uv).sum(), 1):
            raise InputError(f"{path}: its uv array does not tile the square")
        return ToricMap(surface, uv, True, gluing, stored["branch_points"], str(stored["method"]))


def signal_place(path: PathLike) -> str:
    """Whether the signal that a map file shows was given on "vertices" or on "faces"."""
    with _open(path) as stored:
        return str(stored["on"])


def read_image(path: PathLike) -> NDArray:
    """An image from a map file, an .npy array or a picture.

    A picture's grey or palette values are labels; its colours become floats from 0 to 1.
    """
    suffix = Path(path).suffix.lower()
    if suffix == ".npz":
        with _open(path) as stored:
            return stored["image"]
    from PIL import Image

    try:
        if suffix == ".npy":
            image = np.array(np.lib.format.open_memmap(path, "r"))
        else:
            with Image.open(path) as picture:
                image = (
                    np.asarray(picture.convert("RGB")) / 255
                    if picture.getbands()[1:]
                    else np.asarray(picture)
                )
    except (
        ValueError,
        SyntaxError,
        TokenError,
        Image.UnidentifiedImageError,
        Image.DecompressionBombError,
    ) as error:
        raise InputError(f"{path}: not a whole .npy array of numbers, nor a picture ({error})") from error
    if image.dtype.kind not in "biuf":
        raise InputError(f"{path}: an image holds real numbers or whole labels, not {image.dtype}")
    return image


@contextmanager
def _open(path: PathLike) -> Iterator[NpzFile]:
    """The arrays of a map file of a version that this release knows."""
    try:
        with Path(path).open("rb") as file, NpzFile(file) as stored:
            if (version := int(stored["format_version"])) > FORMAT_VERSION:
                raise InputError(
                    f"{path}: map format {version} is newer than this release; upgrade surface-covers"
                )
            yield stored
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, TypeError, EOFError) as error:
        raise InputError(f"{path}: not a whole map file from `covers flatten` ({error})") from error

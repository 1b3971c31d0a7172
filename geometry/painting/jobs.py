"""Whole jobs from files to files, as `covers unwrap` and `covers paint` run them."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from geometry.flattening.pipeline import ALLOWED_LOSS, flatten
from geometry.io.mapfile import load_map, read_image, save_map
from geometry.io.opening import reading
from geometry.limits import check_size
from geometry.painting.reading import read_textured
from geometry.painting.writing import SUFFIXES, write_png, write_textured
from geometry.surface_map import ToricMap
from hurwitz.batch_files import naming
from hurwitz.errors import InputError
from hurwitz.files import PathLike
from hurwitz.guard import check, guarded


def unwrap_file(
    mesh: PathLike,
    picture: PathLike,
    size: int = 1024,
    *,
    type: str | None = None,
    allow_loss: float | None = None,
) -> ToricMap:
    """Write a mesh's colours as one picture, and beside it the map that `paint_file` needs.

    Args:
        mesh: A file that `read_textured` takes.
        picture: The .png file to write. The map gets the same name, ending in .npz.
        size: Pixels a side.
        type: The cover's type. By default it is chosen from the shape.
        allow_loss: As for `flatten`.

    Returns:
        The map.

    Raises:
        InputError: The picture is there already, and has been edited or was not written by this toolkit.

    Examples:
        >>> import geometry
        >>> geometry.io.write_mesh("ball.ply", geometry.shapes.sphere(2))
        >>> unwrap_file("ball.ply", "ball.png", 64).starved_share
        0.0
    """
    check_size(size)
    check(named=picture, suffixes=(".png",))
    model = read_textured(mesh)
    map_file = Path(picture).with_suffix(".npz")
    # The picture is there to be edited, so it is guarded as closely as a file that the user did not name.
    with guarded(picture, map_file, inputs=model.sources):
        try:
            toric = flatten(
                model.mesh, type=type, allow_loss=ALLOWED_LOSS if allow_loss is None else allow_loss
            )
        except InputError as error:
            raise error.__class__(naming(Path(mesh), str(error))) from error
        pixels = model.picture(toric, size)
        save_map(map_file, toric, (pixels / 255).astype(np.float32), on="vertices")
        write_png(picture, pixels)
    return toric


def paint_file(
    mesh: PathLike, map_file: PathLike, picture: PathLike, target: PathLike, *, vertex_colours: bool = False
) -> list[Path]:
    """Bring the edits of a picture back to its mesh.

    Args:
        mesh: The file that the picture was made from.
        map_file: The map that `unwrap_file` wrote with it.
        picture: The edited picture, in any format that Pillow reads.
        target: As for `write_textured`.
        vertex_colours: Put the result on the vertices, even if the mesh has textures.

    Returns:
        The files written.

    Examples:
        >>> import geometry
        >>> geometry.io.write_mesh("ball.ply", geometry.shapes.sphere(2))
        >>> _ = unwrap_file("ball.ply", "ball.png", 64)
        >>> [file.name for file in paint_file("ball.ply", "ball.npz", "ball.png", "painted.ply")]
        ['painted.ply']
    """
    inputs = (Path(map_file), Path(picture))
    check(named=target, suffixes=SUFFIXES, inputs=(mesh, *inputs))
    model = read_textured(mesh)
    model = replace(model, sources=(*model.sources, *inputs))
    toric = load_map(map_file)
    pixels = _read_picture(Path(picture))
    size = len(read_image(map_file, toric))
    # Resampling changes pixels everywhere, and each would count as an edit. A layer of strokes is safe.
    if pixels.shape[:2] != (size, size) and pixels[..., 3].all():
        raise InputError(
            f"{picture} is {pixels.shape[1]} x {pixels.shape[0]} pixels, but the picture of {map_file} is "
            f"{size} x {size}; keep its size, or unwrap again with another --size"
        )
    vertex_colours |= Path(target).suffix.lower() == ".ply"
    try:
        painted = model.painted(toric, pixels, vertex_colours=vertex_colours)
    except InputError as error:
        raise type(error)(f"{picture}, with {map_file} and {mesh}: {error}") from error
    return write_textured(target, painted)


def _read_picture(path: Path) -> NDArray[np.uint8]:
    """(H, W, 4) red, green, blue and opacity, whatever the file's own channels are."""
    with reading(path) as plain, Image.open(plain) as image:
        if image.mode in ("I", "F") or image.mode.startswith("I;"):
            raise InputError("this picture has one deep channel; save it as RGB")
        return np.asarray(ImageOps.exif_transpose(image).convert("RGBA"))

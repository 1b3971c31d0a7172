"""Writing a painted mesh, its texture, or its picture."""

import io
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from geometry.image.texture import TEXTURED_SUFFIXES, plain_stem, write_scene
from geometry.io import write_mesh
from geometry.painting.baking import to_bytes
from geometry.painting.reading import distinct_textures, placed_parts, texture_slot
from geometry.painting.textured import TexturedMesh
from hurwitz.errors import InputError
from hurwitz.files import PathLike, write_file
from hurwitz.guard import guarded

SUFFIXES = (*TEXTURED_SUFFIXES, ".ply", ".png")


def write_textured(path: PathLike, model: TexturedMesh) -> list[Path]:
    """Write a mesh with its colours. None of the files that it was read from is ever replaced.

    Args:
        path: A .glb or .obj file, which gets the textures, or the vertex colours if there are none;
            a .ply file, which gets vertex colours; or a .png file, for a mesh's one texture alone.
        model: What `read_textured` gave, or `painted` made of it.

    Returns:
        The files written. An OBJ's materials and textures lie beside it.

    Examples:
        >>> from geometry.shapes import sphere
        >>> red = TexturedMesh.from_colours(sphere(1), (1.0, 0.0, 0.0))
        >>> [file.name for file in write_textured("red.ply", red)]
        ['red.ply']
    """
    path = Path(path)
    suffix = path.suffix.lower()
    if model.textures and suffix in TEXTURED_SUFFIXES:
        return _write_materials(path, model)
    with guarded(named=path, suffixes=SUFFIXES, inputs=model.sources):
        if suffix != ".png":
            write_mesh(path, model.mesh, to_bytes(model.colours()))
        elif len(model.textures) == 1:
            write_png(path, model.textures[0])
        else:
            count = len(model.textures)
            raise InputError(f"{path}: a .png holds one texture, but there are {count}; write .glb or .obj")
    return [path]


def write_png(path: PathLike, pixels: NDArray[np.uint8]) -> None:
    """Write an image (H, W, 3 or 4) as it is, with no frame."""
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, "png")
    write_file(path, buffer.getvalue())


def _write_materials(path: Path, model: TexturedMesh) -> list[Path]:
    """Write the scene that was read, with the model's textures in place of its own."""
    if model._scene is None:
        raise InputError(f"{path}: only a mesh from read_textured has materials to write; write .ply or .png")
    originals = [part for part, _ in placed_parts(model._scene)]
    _, numbers = distinct_textures(originals)
    images = [Image.fromarray(texture) for texture in model.textures]
    scene = model._scene.copy()
    stem = plain_stem(path)
    names: dict[int, str] = {}
    for original, (part, _), number in zip(originals, placed_parts(scene), numbers, strict=True):
        slot = texture_slot(original)
        if slot is not None:
            setattr(part.visual.material, slot, images[number])
            # An OBJ's texture files are named after their materials, and must not meet the old ones.
            if path.suffix.lower() == ".obj":
                part.visual.material.name = names.setdefault(
                    id(original.visual.material), f"{stem}-{len(names)}"
                )
    return write_scene(path, scene, stem, model.sources)

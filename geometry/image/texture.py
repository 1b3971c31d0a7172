"""Figure 10: the surface wearing a checkerboard that is drawn on its image."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geometry.distortion import image_areas
from geometry.surface_map import SurfaceMap
from hurwitz.files import PathLike, write_file
from hurwitz.guard import check, guarded

TEXTURED_SUFFIXES = (".glb", ".obj")

TINT_MEAN = 0.68
TINT_SWING = 0.3
"""The range of the tint in each channel: pale enough that the dark squares show, and never past white."""


def checkerboard(size: int = 1024, squares: int = 64) -> NDArray[np.uint8]:
    """(size, size, 3) squares, tinted by a periodic function of their place so that copies differ."""
    v, u = (np.indices((size, size)) + 0.5) / size
    dark = (np.floor(u * squares) + np.floor(v * squares)) % 2
    tint = TINT_MEAN + TINT_SWING * np.cos(2 * np.pi * np.stack([u, v, u + v + 0.5], axis=-1))
    return (255 * tint * (1 - dark[..., None] / 2)).astype(np.uint8)


def export_textured(path: PathLike, layout: SurfaceMap) -> list[Path]:
    """Write a map's mesh, in which each face has the UVs of its largest copy, with a checkerboard.

    The UVs run past the unit square, and the texture repeats. Joins between pieces are left out.

    Args:
        path: A .glb file, or an .obj file, beside which a material and its picture are written.
        layout: The map.

    Returns:
        The files written.

    Raises:
        InputError: A file is in the way that this toolkit did not write.

    Examples:
        >>> import geometry
        >>> toric = geometry.flatten(geometry.shapes.sphere(1))
        >>> [path.name for path in export_textured("ball.glb", toric)]
        ['ball.glb']
    """
    import trimesh
    from PIL import Image

    check(named=path, suffixes=TEXTURED_SUFFIXES)
    mesh = layout.mesh
    faces = np.flatnonzero(~layout.surface.joins)
    largest = np.abs(image_areas(layout.uv)).argmax(axis=0)
    u, v = layout.uv[largest[faces], faces].reshape(-1, 2).T
    # Texture coordinates count rows from the bottom.
    rows, corners = np.unique(np.c_[mesh.faces[faces].ravel(), u, 1 - v], axis=0, return_inverse=True)
    name = f"{plain_stem(path)}-checkerboard"
    material = trimesh.visual.material.SimpleMaterial(
        Image.fromarray(checkerboard()), diffuse=[255] * 4, name=name
    )
    visual = trimesh.visual.TextureVisuals(rows[:, 1:], material)
    vertices = mesh.vertices[rows[:, 0].astype(int)]
    textured = trimesh.Trimesh(vertices, corners.reshape(-1, 3), visual=visual, process=False)
    return write_scene(Path(path), textured.scene(), name)


def plain_stem(path: PathLike) -> str:
    """A file's stem without spaces, which a material file could not refer to."""
    return "_".join(Path(path).stem.split())


def write_scene(path: Path, scene: Any, material_stem: str, inputs: Sequence[Path] = ()) -> list[Path]:
    """Write a trimesh scene as .glb, or as .obj with its materials, through the guard. Returns the files."""
    import trimesh

    beside: dict[str, bytes] = {}
    if path.suffix.lower() == ".glb":
        for part in scene.geometry.values():
            _make_matt(part.visual)
        content = trimesh.exchange.gltf.export_glb(scene)
    else:
        options: dict[str, Any] = {"mtl_name": f"{material_stem}.mtl", "header": None}
        # Trimesh writes a fixed number of decimals, so a small mesh needs more.
        options["digits"] = max(8, 8 - int(np.log10(scene.scale)))
        text, beside = trimesh.exchange.obj.export_obj(scene, return_texture=True, **options)
        content = text.encode()
    files = {path.with_name(name): data for name, data in beside.items()}
    with guarded(*files, named=path, suffixes=TEXTURED_SUFFIXES, inputs=inputs):
        for file, data in (files | {path: content}).items():
            write_file(file, data)
    return [*files, path]


def _make_matt(visual: Any) -> None:
    """glTF takes a material for bare metal unless told otherwise, and OBJ's materials cannot tell it."""
    from trimesh.visual.material import SimpleMaterial

    material = getattr(visual, "material", None)
    if isinstance(material, SimpleMaterial):
        visual.material = material.to_pbr()
        visual.material.metallicFactor = 0.0

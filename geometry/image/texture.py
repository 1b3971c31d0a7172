"""Figure 10: the surface wearing a checkerboard that is drawn on its image."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from geometry.distortion import image_areas
from geometry.surface_map import SurfaceMap
from hurwitz.errors import InputError
from hurwitz.files import PathLike, write_file


def checkerboard(size: int = 1024, squares: int = 64) -> NDArray[np.uint8]:
    """(size, size, 3) squares, tinted by a periodic function of their place so that copies differ."""
    v, u = (np.indices((size, size)) + 0.5) / size
    dark = (np.floor(u * squares) + np.floor(v * squares)) % 2
    tint = 0.68 + 0.3 * np.cos(2 * np.pi * np.stack([u, v, u + v + 0.5], axis=-1))
    return (255 * tint * (1 - 0.5 * dark[..., None])).astype(np.uint8)


def export_textured(path: PathLike, layout: SurfaceMap) -> list[Path]:
    """Write a .glb, or an .obj with its material, in which each face has the UVs of its largest copy.

    The UVs run past the unit square, and the texture repeats. Returns the files written.
    """
    import trimesh
    from PIL import Image

    path, mesh = Path(path), layout.mesh
    if path.suffix.lower() not in (".glb", ".obj"):
        raise InputError(f"{path}: a textured mesh can be written as .glb or .obj")
    uv = layout.uv[np.abs(image_areas(layout.uv)).argmax(axis=0), np.arange(len(mesh.faces))].reshape(-1, 2)
    # Texture coordinates count rows from the bottom.
    rows, corners = np.unique(np.c_[mesh.tails, uv[:, 0], 1 - uv[:, 1]], axis=0, return_inverse=True)
    # A material file cannot refer to a name with spaces.
    name = "_".join(path.stem.split()) + "-checkerboard"
    material = trimesh.visual.material.SimpleMaterial(
        Image.fromarray(checkerboard()), diffuse=[255] * 4, name=name
    )
    visual = trimesh.visual.TextureVisuals(rows[:, 1:], material)
    textured = trimesh.Trimesh(
        mesh.vertices[rows[:, 0].astype(int)], corners.reshape(-1, 3), visual=visual, process=False
    )
    if path.suffix.lower() == ".glb":
        files = {path.name: trimesh.exchange.gltf.export_glb(textured.scene())}
    else:
        text, files = trimesh.exchange.obj.export_obj(
            textured, return_texture=True, mtl_name=f"{name}.mtl", header=None
        )
        files[path.name] = text.encode()
    for file, content in files.items():
        write_file(path.with_name(file), content)
    return [path.with_name(file) for file in files]

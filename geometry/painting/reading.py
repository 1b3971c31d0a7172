"""A mesh file's textures and colours. Trimesh reads them, and they are matched to `read_mesh`'s faces."""

import io
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import trimesh
from PIL import Image

from geometry.arrays import Floats, Ints
from geometry.io import field_names, read_mesh, read_signal
from geometry.io.opening import reading, suffix_of
from geometry.io.polygons import COLOUR
from geometry.io.scenes import Gltf
from geometry.mesh import Mesh
from geometry.painting import wavefront
from geometry.painting.textured import TexturedMesh
from geometry.repair.graphs import first_equal
from geometry.repair.nearest import nearest_points
from hurwitz.errors import InputError
from hurwitz.files import PathLike

_UNMOVED = {"offset": [0, 0], "rotation": 0, "scale": [1, 1], "texCoord": 0}
"""The settings of glTF's KHR_texture_transform that leave a texture where it is."""

INSET = 0.01
"""A corner is looked up this share of the way to its face's centre, where no neighbouring face is as near."""


class _Assets(trimesh.resolvers.FilePathResolver):
    """The files beside a mesh. Trimesh passes over those that it cannot read, so this keeps track.

    Attributes:
        given: What trimesh gets under these names, in place of a file.
        read: The files that were read.
        failed: The names of those that could not be.
    """

    def __init__(self, mesh_file: Path) -> None:
        super().__init__(str(mesh_file))
        self.folder = mesh_file.parent
        self.names_are_uris = suffix_of(mesh_file) in (".gltf", ".glb")
        self.given: dict[str, bytes] = {}
        self.read: list[Path] = []
        self.failed: list[str] = []

    def get(self, name: str) -> bytes:
        return self.given[name] if name in self.given else self.load(name, picture=True)

    def load(self, name: str, picture: bool = False) -> bytes:
        name = unquote(name) if self.names_are_uris else name.strip().strip('"')
        name = name.replace("\\", "/")
        self.failed.append(name)
        data = super().get(name)
        if picture:
            Image.open(io.BytesIO(data)).verify()
        self.read += [self.folder / self.failed.pop(), self.folder / Path(name).name]
        return data


def read_textured(path: PathLike) -> TexturedMesh:
    """Read a mesh with its textures or colours.

    Args:
        path: An OBJ file with its materials, a glTF or GLB file, a PLY file that names its texture, or
            any other mesh file, which may have colours on its vertices or faces.

    Returns:
        The mesh that `read_mesh` gives, with its colours. One that has none is white.

    Raises:
        InputError: A texture or a material file is missing or damaged.

    Examples:
        >>> import geometry
        >>> _ = geometry.export_textured("ball.glb", geometry.flatten(geometry.shapes.sphere(2)))
        >>> read_textured("ball.glb")
        <TexturedMesh: 320 faces, textures 1024 x 1024>
    """
    path = Path(path)
    model = replace(_with_own_colours(path, read_mesh(path)), sources=(path,))
    if suffix_of(path) not in _SOURCES:
        return model
    with reading(path) as plain:
        assets = _Assets(path)
        data = _SOURCES[suffix_of(path)](plain, assets)
        if data is None:
            return model
        scene = trimesh.load_scene(io.BytesIO(data), suffix_of(path)[1:], resolver=assets, process=False)
        parts = placed_parts(scene)
        if assets.failed and any(getattr(part.visual, "uv", None) is not None for part, _ in parts):
            raise InputError(f"{assets.failed[0]} is damaged, or is not in the mesh's folder or below it")
        if assets.failed and not assets.read and suffix_of(path) == ".obj":
            return model
        return replace(_with_materials(model, parts), sources=(path, *assets.read), _scene=scene)


def _obj_source(path: Path, assets: _Assets) -> bytes | None:
    """What trimesh should read for an OBJ file; None if it names no materials."""
    obj = wavefront.statements(path.read_bytes())
    names = wavefront.library_names(obj)
    if not names:
        return None
    mtl = []
    for name in names:
        with suppress(OSError, ValueError):  # It is noted, and matters only if faces have a texture.
            mtl += wavefront.statements(assets.load(name))
    data, assets.given[wavefront.LIBRARY] = wavefront.restated(obj, mtl)
    return data


def _gltf_source(path: Path, assets: _Assets) -> bytes:
    """A glTF or GLB file, once its colour textures are known to lie where trimesh takes them to."""
    tree = Gltf(path).tree
    for material in tree.get("materials", []):
        texture = material.get("pbrMetallicRoughness", {}).get("baseColorTexture", {})
        transform = texture.get("extensions", {}).get("KHR_texture_transform", {})
        if any(transform.get(key, unmoved) != unmoved for key, unmoved in _UNMOVED.items()):
            raise InputError("its textures are moved by KHR_texture_transform; export it with that applied")
        if texture.get("texCoord", 0):
            raise InputError("a texture uses a second set of coordinates; export it with that set first")
    for buffer in tree.get("buffers", []):
        uri = buffer.get("uri", "data:")
        if not uri.startswith("data:"):
            assets.given[uri] = assets.load(uri)
    return path.read_bytes()


def _ply_source(path: Path, assets: _Assets) -> bytes | None:
    """A PLY file, if its header names a texture as MeshLab's do."""
    data = path.read_bytes()
    textures = data[: data.find(b"end_header")].lower().count(b"comment texturefile")
    if textures > 1:
        raise InputError("it has several textures; save it as OBJ or GLB")
    return data if textures else None


_SOURCES = {".obj": _obj_source, ".gltf": _gltf_source, ".glb": _gltf_source, ".ply": _ply_source}


def _with_own_colours(path: Path, mesh: Mesh) -> TexturedMesh:
    if COLOUR not in field_names(path):
        return TexturedMesh.from_colours(mesh)
    signal = read_signal(path, mesh, field=COLOUR)
    colours = np.nan_to_num(signal.values[:, :3].astype(float))
    if signal.on == "vertices":
        return TexturedMesh.from_colours(mesh, colours)
    on_faces = colours[mesh.polygon_of] if signal.on == "polygons" else colours
    return replace(TexturedMesh.from_colours(mesh), plain=np.repeat(on_faces[:, None], 3, axis=1))


def placed_parts(scene: Any) -> list[tuple[Any, Floats]]:
    """Each triangle mesh of a trimesh scene with a 4 x 4 transform, as often as it is placed."""
    return [
        (part, scene.graph[node][0])
        for name, part in scene.geometry.items()
        if isinstance(part, trimesh.Trimesh)
        for node in scene.graph.geometry_nodes.get(name, [])
    ]


def texture_slot(part: Any) -> str | None:
    """The attribute of a part's material that holds its colour texture, if it wears one."""
    if getattr(part.visual, "uv", None) is None:
        return None
    material = part.visual.material
    slot = "baseColorTexture" if hasattr(material, "baseColorTexture") else "image"
    image = getattr(material, slot, None)
    # For a material that it does not find, trimesh makes up a grey texture, which came from no file.
    return slot if image is not None and image.format else None


def distinct_textures(parts: list[Any]) -> tuple[list[np.ndarray], list[int]]:
    """The textures that trimesh parts wear, each once, and the number of each part's, or -1."""
    textures: list[np.ndarray] = []
    by_image: dict[int, int] = {}
    numbers = []
    for part in parts:
        slot = texture_slot(part)
        image = None if slot is None else getattr(part.visual.material, slot)
        if image is not None and id(image) not in by_image:
            texture = np.asarray(
                image.convert("RGBA" if "A" in image.mode or "transparency" in image.info else "RGB")
            )
            equal = (number for number, known in enumerate(textures) if np.array_equal(known, texture))
            by_image[id(image)] = next(equal, len(textures))
            if by_image[id(image)] == len(textures):
                textures.append(texture)
        numbers.append(by_image.get(id(image), -1))
    return textures, numbers


def _with_materials(model: TexturedMesh, parts: list[tuple[Any, Floats]]) -> TexturedMesh:
    textures, numbers = distinct_textures([part for part, _ in parts])
    corners = []
    uv = []
    plain = []
    for (part, transform), number in zip(parts, numbers, strict=True):
        count = len(part.faces)
        corners.append(trimesh.transform_points(part.vertices, transform)[part.faces])
        uv.append(np.zeros((count, 3, 2)) if number < 0 else part.visual.uv[part.faces, :2])
        material = getattr(part.visual, "material", None)
        colour = np.ones(3) if material is None else material.main_color[:3] / 255
        plain.append(np.broadcast_to(colour, (count, 3, 3)))
    match = _matching_corners(model.mesh, np.concatenate(corners))
    texture_of = np.repeat(numbers, [len(part.faces) for part, _ in parts])[match[:, 0] // 3]
    coordinates = np.concatenate(uv).reshape(-1, 2)[match]
    if not np.isfinite(coordinates).all():
        raise InputError("a texture coordinate is not a finite number")
    # Colours on the vertices come before a material's one colour.
    colours = np.concatenate(plain).reshape(-1, 3)[match] if (model.plain == 1).all() else model.plain
    return TexturedMesh(model.mesh, colours, texture_of, coordinates, tuple(textures))


def _matching_corners(mesh: Mesh, triangles: Floats) -> Ints:
    """(m, 3) for each corner of the mesh, the same corner 3t + c among reordered triangles (t, 3, 3)."""
    own = mesh.vertices[mesh.faces]
    count = triangles.size // 3
    # A corner is known by its face's three positions, starting from its own.
    turns = (np.arange(3)[:, None] + np.arange(3)) % 3
    keys = np.concatenate([triangles, own])[:, turns].reshape(-1, 9) + 0.0
    match = first_equal(keys)[count:].reshape(-1, 3)

    # Trimesh may have split a polygon along other diagonals, or turned a mirrored part over.
    unmatched = (match >= count).any(axis=1)
    corners = own[unmatched]
    inset = corners + INSET * (corners.mean(axis=1, keepdims=True) - corners)
    soup = Mesh(triangles.reshape(-1, 3), np.arange(count).reshape(-1, 3))
    faces, shares = nearest_points(soup, inset.reshape(-1, 3))
    match[unmatched] = (3 * faces + shares.argmax(axis=1)).reshape(-1, 3)
    return match

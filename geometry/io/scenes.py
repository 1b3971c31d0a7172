"""glTF and 3MF, which hold scenes of placed meshes. Trimesh reads them."""

import base64
import io
import json
import logging
import struct
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from geometry.io.polygons import COLOUR, Polygons
from hurwitz.errors import InputError
from hurwitz.files import decode

_TRIANGLES = 4
_FAN = 6
"""glTF's numbers for these kinds of primitive."""

_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_UNSIGNED_INT = 5125
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4}
_COMPRESSIONS = {"draco": "Draco", "meshopt": "meshopt"}

_GLB_HEADER = 12
_CHUNK_HEADER = 8

# Without a handler, what trimesh logs about a damaged file is printed, tracebacks and all.
logging.getLogger("trimesh").addHandler(logging.NullHandler())


def read_3mf(path: Path) -> Polygons:
    """Every object that the file builds, at its place."""
    import trimesh

    return _placed(trimesh.load_scene(path, "3mf", process=False))


def read_gltf(path: Path) -> Polygons:
    """Every mesh of the scene in the file's order, moved to each place where a node puts it."""
    import trimesh

    document = Gltf(path)
    for extension in document.tree.get("extensionsRequired", []):
        for word, name in _COMPRESSIONS.items():
            if word in extension:
                raise InputError(f"the meshes are compressed with {name}; export them without compression")
    # Trimesh does not decode a buffer's name, in which Blender writes a space as %20.
    encoded = any("%" in buffer.get("uri", "") for buffer in document.tree.get("buffers", []))
    source: Any = document.plain() if document.simplify() or encoded else path
    file_type = None if source is path else "gltf"
    return _placed(trimesh.load_scene(source, file_type, process=False, skip_materials=True))


def _placed(scene: Any) -> Polygons:
    import trimesh

    parts = [
        part.copy().apply_transform(scene.graph[node][0])
        for name, part in scene.geometry.items()
        for node in scene.graph.geometry_nodes.get(name, [])
    ]
    meshes = [part for part in parts if isinstance(part, trimesh.Trimesh)]
    clouds = [part.vertices for part in parts if isinstance(part, trimesh.PointCloud)]
    if clouds and not meshes:
        return Polygons.from_rows(np.concatenate(clouds), [])
    if not meshes:
        raise InputError("the scene has no triangles")
    vertices, faces = trimesh.util.append_faces([m.vertices for m in meshes], [m.faces for m in meshes])
    colours = [_vertex_colours(mesh.visual) for mesh in meshes]
    if any(colour is None for colour in colours):
        return Polygons.from_rows(vertices, faces)
    return Polygons.from_rows(vertices, faces, {COLOUR: np.concatenate([rgba[:, :3] for rgba in colours])})


def _vertex_colours(visual: Any) -> Any:
    if visual.kind == "vertex":
        return visual.vertex_colors
    return getattr(visual, "vertex_attributes", {}).get("color")


class Gltf:
    """A glTF document, to be rid of the fans and sparse accessors that trimesh passes over in silence."""

    def __init__(self, path: Path) -> None:
        self.folder = path.parent
        self.binary = memoryview(b"")
        data = path.read_bytes()
        if data.startswith(b"glTF"):
            start = _GLB_HEADER + _CHUNK_HEADER
            end = start + struct.unpack_from("<I", data, _GLB_HEADER)[0]
            self.binary = memoryview(data)[end + _CHUNK_HEADER :]
            data = data[start:end]
        self.tree = json.loads(decode(data))
        self._buffers: dict[int, bytes] = {}

    def simplify(self) -> bool:
        """Turn fans into triangles and fill in sparse accessors. Returns whether there were any."""
        count = len(self.tree.get("accessors", []))
        for mesh in self.tree.get("meshes", []):
            for primitive in mesh["primitives"]:
                attributes = primitive["attributes"]
                for owner, key in (primitive, "indices"), (attributes, "POSITION"), (attributes, "COLOR_0"):
                    if key in owner and "sparse" in (accessor := self.tree["accessors"][owner[key]]):
                        owner[key] = self._add(self._values(accessor), accessor)
                if primitive.get("mode") == _FAN:
                    self._unfold_fan(primitive)
        return len(self.tree.get("accessors", [])) > count

    def plain(self) -> io.BytesIO:
        """The document as one .gltf text that holds all its buffers."""
        buffers = [
            buffer | {"uri": "data:;base64," + base64.b64encode(self._buffer(index)).decode()}
            for index, buffer in enumerate(self.tree["buffers"])
        ]
        return io.BytesIO(json.dumps(self.tree | {"buffers": buffers}).encode())

    def _unfold_fan(self, primitive: dict[str, Any]) -> None:
        accessors = self.tree["accessors"]
        if "indices" in primitive:
            ring = self._values(accessors[primitive["indices"]]).ravel()
        else:
            ring = np.arange(len(self._values(accessors[primitive["attributes"]["POSITION"]])))
        triangles = np.column_stack([np.full_like(ring[2:], ring[0]), ring[1:-1], ring[2:]]).astype("<u4")
        primitive["indices"] = self._add(
            triangles.ravel(), {"componentType": _UNSIGNED_INT, "type": "SCALAR"}
        )
        primitive["mode"] = _TRIANGLES

    def _values(self, accessor: dict[str, Any]) -> np.ndarray:
        dtype = np.dtype(_COMPONENTS[accessor["componentType"]])
        width = _WIDTHS[accessor["type"]]
        if "bufferView" in accessor:
            values = self._view(accessor, dtype, accessor["count"], width).copy()
        else:
            values = np.zeros((accessor["count"], width), dtype)
        if sparse := accessor.get("sparse"):
            index_type = np.dtype(_COMPONENTS[sparse["indices"]["componentType"]])
            rows = self._view(sparse["indices"], index_type, sparse["count"], 1).ravel()
            values[rows] = self._view(sparse["values"], dtype, sparse["count"], width)
        return values

    def _view(self, where: dict[str, Any], dtype: np.dtype, count: int, width: int) -> np.ndarray:
        view = self.tree["bufferViews"][where["bufferView"]]
        offset = view.get("byteOffset", 0) + where.get("byteOffset", 0)
        strides = view.get("byteStride", width * dtype.itemsize), dtype.itemsize
        return np.ndarray((count, width), dtype, self._buffer(view["buffer"]), offset, strides)

    def _buffer(self, index: int) -> bytes:
        from trimesh.resolvers import FilePathResolver

        if index not in self._buffers:
            uri = self.tree["buffers"][index].get("uri")
            if uri is None:
                self._buffers[index] = bytes(self.binary)
            elif uri.startswith("data:"):
                self._buffers[index] = base64.b64decode(uri.partition("base64,")[2])
            else:
                self._buffers[index] = FilePathResolver(str(self.folder)).get(unquote(uri))
        return self._buffers[index]

    def _add(self, values: np.ndarray, like: dict[str, Any]) -> int:
        """Store values under a new accessor, and return its number."""
        buffers = self.tree["buffers"]
        views = self.tree["bufferViews"]
        self._buffers[len(buffers)] = values.tobytes()
        views.append({"buffer": len(buffers), "byteLength": values.nbytes})
        buffers.append({"byteLength": values.nbytes})
        kept = {key: like[key] for key in ("componentType", "type", "normalized") if key in like}
        self.tree["accessors"].append(kept | {"bufferView": len(views) - 1, "count": len(values)})
        return len(self.tree["accessors"]) - 1

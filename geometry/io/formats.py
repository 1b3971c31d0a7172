"""The formats that libraries read, each through the call that keeps the file's order."""

import logging
from pathlib import Path
from typing import Any

import numpy as np

from geometry.arrays import Ints
from geometry.io.polygons import Polygons
from hurwitz.errors import InputError

_RGB = ("red", "green", "blue")

# Without a handler, what trimesh logs about a damaged file is printed, tracebacks and all.
logging.getLogger("trimesh").addHandler(logging.NullHandler())


def read_ply(path: Path) -> Polygons:
    from trimesh.exchange.ply import load_ply

    with path.open("rb") as file:
        try:
            elements = load_ply(file, fix_texture=False, skip_materials=True)["metadata"]["_ply_raw"]
        except ValueError as error:
            if "unexpected length" not in str(error):
                raise
            return _read_mixed_ply(path)

    def column(element: str, name: str) -> np.ndarray:
        values, length = elements[element]["data"][name], elements[element]["length"]
        values = values["f1"] if values.dtype.names else values
        if len(values) != length:
            raise InputError(f"the file is truncated: it has {len(values):,} of {length:,} {element} rows")
        return values

    def table(element: str, names: tuple[str, ...]) -> Any:
        if not set(names) <= set(elements[element]["properties"]):
            return None
        return np.column_stack([column(element, name) for name in names])

    vertices, colours = table("vertex", ("x", "y", "z")), table("vertex", _RGB)
    if elements.get("face", {}).get("length"):
        name = "vertex_index" if "vertex_index" in elements["face"]["properties"] else "vertex_indices"
        rows = column("face", name)
        if len(rows[-1]) < 3:
            raise InputError("the file is truncated in its last face")
        return Polygons.from_rows(vertices, rows, vertex_colours=colours, face_colours=table("face", _RGB))
    strips: Any = column("tristrips", "vertex_indices") if "tristrips" in elements else []
    return Polygons.from_rows(vertices, _unstrip(strips), vertex_colours=colours)


def _read_mixed_ply(path: Path) -> Polygons:
    """Binary polygons of several sizes, which meshio reads and trimesh does not."""
    import meshio

    with path.open("rb") as file:
        try:
            mesh = meshio.ply._ply.read_buffer(file)
        except (ValueError, TypeError, IndexError, meshio.ReadError) as error:
            raise InputError("the file is truncated, or its length does not match its header") from error
    data, blocks = mesh.point_data, [block.data for block in mesh.cells]
    colours = np.column_stack([data[name] for name in _RGB]).astype(np.uint8) if "red" in data else None
    return Polygons.from_tables(mesh.points, blocks, vertex_colours=colours)


def _unstrip(strips: Any) -> Ints:
    """The triangles of strips. -1 restarts a strip, and a repeated index joins two.

    >>> _unstrip([[0, 1, 2, 3, -1, 4, 5, 6]]).tolist()
    [[0, 1, 2], [2, 1, 3], [4, 5, 6]]
    """
    run = np.concatenate([[-1, -1, -1], *(np.append(strip, -1) for strip in strips)])
    place = np.arange(len(run))
    odd = ((place - np.maximum.accumulate(np.where(run < 0, place, 0))) % 2 == 0)[:-2, None]
    faces = np.lib.stride_tricks.sliding_window_view(run, 3)
    faces = np.where(odd, faces[:, [1, 0, 2]], faces)
    return faces[(faces >= 0).all(axis=1) & (faces != np.roll(faces, 1, axis=1)).all(axis=1)]


def read_stl(path: Path) -> Polygons:
    from trimesh.exchange.stl import load_stl

    with path.open("rb") as file:
        loaded = load_stl(file)
    solids = [solid["vertices"] for solid in loaded.get("geometry", {"": loaded}).values()]
    if not solids:
        raise InputError("no complete solid: the file is truncated, or is not STL")
    vertices = np.concatenate(solids)
    return Polygons.from_rows(vertices, np.arange(len(vertices)).reshape(-1, 3))


def read_gltf(path: Path) -> Polygons:
    """Every mesh of the scene in the file's order, moved to each place where a node puts it."""
    import trimesh

    scene = trimesh.load_scene(path, process=False, skip_materials=True)
    parts = [
        part.copy().apply_transform(scene.graph[node][0])
        for name, part in scene.geometry.items()
        if isinstance(part, trimesh.Trimesh)
        for node in scene.graph.geometry_nodes.get(name, [])
    ]
    if not parts:
        raise InputError("the scene has no triangles")
    vertices, faces = trimesh.util.append_faces([p.vertices for p in parts], [p.faces for p in parts])
    if not vertices.any():
        raise InputError("the scene has no coordinates; export it without Draco or meshopt compression")
    visuals: list[Any] = [part.visual for part in parts]
    colours: list[Any] = [
        visual.vertex_colors
        if visual.kind == "vertex"
        else getattr(visual, "vertex_attributes", {}).get("color")
        for visual in visuals
    ]
    coloured = all(colour is not None for colour in colours)
    joined = np.concatenate([colour[:, :3] for colour in colours]) if coloured else None
    return Polygons.from_rows(vertices, faces, vertex_colours=joined)


def read_freesurfer(path: Path) -> Polygons:
    import nibabel.freesurfer

    return Polygons.from_rows(*nibabel.freesurfer.read_geometry(path))


def load_gifti(path: Path) -> Any:
    from nibabel.gifti import GiftiImage

    return GiftiImage.from_filename(path)


def read_gifti(path: Path) -> Polygons:
    image = load_gifti(path)
    points, triangles = image.get_arrays_from_intent("pointset"), image.get_arrays_from_intent("triangle")
    if not points or not triangles:
        raise InputError("this GIfTI file holds values but no surface; give it as a signal")
    return Polygons.from_rows(points[0].data, triangles[0].data)

"""Meshes and point clouds from files, arrays and other libraries' objects, and meshes back to files."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from geometry.arrays import Floats
from geometry.io import formats, isolated, scenes, text
from geometry.io.opening import first_bytes, reading, suffix_of
from geometry.io.ply import read_ply
from geometry.io.points import array_points, holds_points, read_npy_points, read_text_points
from geometry.io.polygons import Polygons, as_array
from geometry.io.solids import SOLID_FORMATS, read_solid
from geometry.mesh import Mesh
from hurwitz import authorship, guard
from hurwitz.errors import InputError
from hurwitz.files import PathLike, atomic, distinct_files, files_under

type MeshLike = Mesh | PathLike | Any
"""A Mesh, a path, a pair (vertices, faces), or an object with both attributes, such as a Trimesh."""

type _Readers = dict[str, Callable[[Path], Polygons]]

_FREESURFER = (".pial", ".white", ".inflated", ".sphere", ".orig", ".smoothwm", ".midthickness", ".surf")
_FREESURFER_START = b"\xff\xff\xfe"

MESH_READERS: _Readers = {
    ".off": text.read_off,
    ".obj": text.read_obj,
    ".ply": read_ply,
    ".stl": formats.read_stl,
    ".gii": formats.read_gifti,
    ".npz": formats.read_npz,
    ".3mf": scenes.read_3mf,
    ".msh": isolated.read_msh,
    **dict.fromkeys((".gltf", ".glb"), scenes.read_gltf),
    **dict.fromkeys((".vtk", ".vtp", ".vtu"), isolated.read_vtk),
    **dict.fromkeys(_FREESURFER, formats.read_freesurfer),
    **dict.fromkeys(SOLID_FORMATS, read_solid),
}
_POINT_READERS: _Readers = {".npy": read_npy_points, **dict.fromkeys((".xyz", ".pts"), read_text_points)}
_TABLE_READERS: _Readers = dict.fromkeys((".txt", ".csv", ".tsv"), read_text_points)
"""Tables are taken for point clouds only where they are named, since most hold labels."""

MESH_SUFFIXES = tuple(suffix + packing for suffix in MESH_READERS for packing in ("", ".gz"))
"""Lower-case endings that a mesh file may have. `is_mesh_file` tells whether one is a mesh."""

POINT_SUFFIXES = tuple(suffix + packing for suffix in _POINT_READERS for packing in ("", ".gz"))
"""Lower-case endings of the formats that hold only points."""


def is_mesh_file(path: PathLike, points: bool = False) -> bool:
    """Whether a file in a folder is a mesh. Maps, and .npz and GIfTI files of values, are not.

    Args:
        path: The file, which is opened only if its ending leaves doubt.
        points: Count the point clouds in .npy, .xyz and .pts files too.

    Examples:
        >>> is_mesh_file("chair.OBJ.gz"), is_mesh_file("scan.xyz"), is_mesh_file("scan.xyz", points=True)
        (True, False, True)
    """
    path = Path(path)
    suffix = suffix_of(path)
    if not path.is_file() or suffix not in (".npz", ".npy", ".gii"):
        return suffix in MESH_READERS or (points and suffix in _POINT_READERS)
    if suffix == ".npy":
        return points and holds_points(path)
    if suffix == ".gii":
        return guard.is_mesh(path)
    names = {name.lower() for name in authorship.array_names(path)}
    usable = guard.is_mesh(path) and (points or not names.isdisjoint(formats.FACE_KEYS))
    # An archive that does not open is listed, so that its damage is reported.
    return (usable or not names) and not authorship.is_ours(path)


def mesh_files(paths: Sequence[PathLike], points: bool = False) -> list[Path]:
    """List meshes.

    Args:
        paths: Files, which are kept as they are, and folders, which stand for the meshes under them.
        points: List point clouds too.

    Returns:
        At least one path.

    Examples:
        >>> [path.name for path in mesh_files(["man.obj"])]
        ['man.obj']
    """
    found = []
    for path in map(Path, paths):
        if path.is_dir():
            candidates = distinct_files(files_under(path, MESH_SUFFIXES + POINT_SUFFIXES))
            found += [file for file in candidates if is_mesh_file(file, points)]
        else:
            found.append(path)
    if not found:
        clouds = not points and any(files_under(Path(path), POINT_SUFFIXES) for path in paths)
        hint = "; if those files are point clouds, give them to `covers raycast`" if clouds else ""
        raise InputError(f"no mesh files in {', '.join(map(str, paths))}{hint}")
    return found


def read_polygons(path: Path, tables: bool = False) -> Polygons:
    """What an unpacked file holds, not yet checked. With `tables`, a .txt or .csv file holds points."""
    # FreeSurfer's names are free (lh.sphere.reg, rh.pial.T1), so its magic number decides.
    if first_bytes(path).startswith(_FREESURFER_START):
        return formats.read_freesurfer(path)
    readers = MESH_READERS | _POINT_READERS | (_TABLE_READERS if tables else {})
    if suffix_of(path) not in readers:
        raise InputError(
            "unknown mesh format; use OFF, OBJ, PLY, STL, glTF, 3MF, VTK, MSH, NPZ, GIfTI, FreeSurfer or STEP"
        )
    return readers[suffix_of(path)](path)


def read_mesh(path: PathLike) -> Mesh:
    """Read a mesh, with its vertices and faces in the file's order and nothing repaired.

    Args:
        path: A file in any of the formats that the manual lists, which may be gzipped.

    Returns:
        Vertices (n, 3) and triangles (m, 3), with the file's polygon of each triangle.

    Raises:
        InputError: The file is damaged, has no faces, or has a bad coordinate or index.

    Examples:
        >>> _ = Path("corner.obj").write_text("v 0 0 0\\nv 1 0 0\\nv 0 1 0\\nf 1 2 3\\n")
        >>> read_mesh("corner.obj").faces.tolist()
        [[0, 1, 2]]
    """
    with reading(Path(path)) as plain:
        return read_polygons(plain).mesh()


def read_geometry(path: PathLike) -> Mesh | Floats:
    """Read a file that may hold a mesh or a point cloud.

    Args:
        path: A mesh file, with or without faces; an .npy array; or a table of points in text.

    Returns:
        The mesh if there are faces, and else the points (n, 3).

    Examples:
        >>> _ = Path("scan.xyz").write_text("0 0 0\\n1 0 0.5\\n")
        >>> read_geometry("scan.xyz").shape
        (2, 3)
    """
    with reading(Path(path)) as plain:
        polygons = read_polygons(plain, tables=True)
        return polygons.mesh() if len(polygons.sizes) else polygons.points()


def read_points(path: PathLike) -> Floats:
    """Read a point cloud, or the vertices of a mesh.

    Args:
        path: Any file that `read_geometry` takes.

    Returns:
        (n, 3) float64 points, in the file's order.

    Examples:
        >>> _ = Path("scan.csv").write_text("id;z;y;x\\n1;0,5;2;3\\n")
        >>> read_points("scan.csv").tolist()
        [[3.0, 2.0, 0.5]]
    """
    with reading(Path(path)) as plain:
        return read_polygons(plain, tables=True).points()


def as_mesh(mesh: MeshLike) -> Mesh:
    """Make a checked Mesh of anything that stands for one.

    Args:
        mesh: A path; a pair (vertices, faces) of arrays, tensors or lists; or a mesh of trimesh, Open3D
            or PyTorch Geometric. Faces may be polygons, of one size or of several. Arrays (3, n) and
            (3, m) are transposed.

    Returns:
        The mesh; the same object if it was a sound Mesh already.

    Examples:
        >>> as_mesh(([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]], [[0, 1, 2, 3]])).faces.tolist()
        [[0, 1, 2], [0, 2, 3]]
    """
    if isinstance(mesh, str | os.PathLike):
        return read_mesh(mesh)
    return _checked(mesh, _as_polygons(mesh))


def as_geometry(shape: MeshLike) -> Mesh | Floats:
    """Make a checked Mesh, or checked points, of anything that stands for either.

    Args:
        shape: What `as_mesh` or `read_geometry` takes; an array (n, 3), perhaps with further columns;
            or an object with vertices alone, such as a trimesh.PointCloud.

    Returns:
        The mesh if there are faces, and else the points (n, 3).

    Examples:
        >>> as_geometry(np.ones((100, 6))).shape
        (100, 3)
    """
    if isinstance(shape, str | os.PathLike):
        return read_geometry(shape)
    polygons = _as_polygons(shape)
    return _checked(shape, polygons) if len(polygons.sizes) else polygons.points()


def _as_polygons(shape: Any) -> Polygons:
    try:
        if hasattr(shape, "vertices"):
            # Open3D calls its faces triangles.
            faces = shape.faces if hasattr(shape, "faces") else getattr(shape, "triangles", [])
            return Polygons.from_arrays(shape.vertices, faces)
        if hasattr(shape, "pos"):
            # PyTorch Geometric has a column for each face.
            face = getattr(shape, "face", None)
            return Polygons.from_arrays(shape.pos, [] if face is None else as_array(face).T)
        if getattr(shape, "ndim", None) == 2:
            return array_points(as_array(shape))
        vertices, faces = shape
        return Polygons.from_arrays(vertices, faces)
    except InputError:
        raise
    except (TypeError, ValueError) as error:
        raise InputError(f"a mesh is a path, or vertices (n, 3) and faces (m, 3): {error}") from error


def _checked(given: MeshLike, polygons: Polygons) -> Mesh:
    """The mesh; the very object that was given if it will do, with the topology that it has cached."""
    mesh = polygons.mesh()
    return given if isinstance(given, Mesh) and _is_standard(given) else mesh


def _is_standard(mesh: Mesh) -> bool:
    return all(
        isinstance(array, np.ndarray) and array.dtype == dtype and array.shape[1:] == (3,)
        for array, dtype in ((mesh.vertices, np.float64), (mesh.faces, np.int64))
    )


def write_mesh(
    path: PathLike,
    mesh: Mesh,
    vertex_colours: np.ndarray | None = None,
    face_colours: np.ndarray | None = None,
) -> None:
    """Write the triangles in order, replacing any file of that name.

    Args:
        path: A .ply, .obj, .off, .stl or .glb file.
        mesh: The mesh.
        vertex_colours: (n, 3) RGB or (n, 4) RGBA, as uint8 or as floats from 0 to 1. For PLY, OBJ and GLB.
        face_colours: The same with a row for each face. For PLY only.

    Examples:
        >>> write_mesh("corner.ply", as_mesh((np.eye(3), [[0, 1, 2]])))
        >>> read_mesh("corner.ply").faces.tolist()
        [[0, 1, 2]]
    """
    import trimesh

    suffix = Path(path).suffix.lower()
    allowed = [".ply"]
    if face_colours is None:
        allowed += [".obj", ".glb"]
    if face_colours is None and vertex_colours is None:
        allowed += [".off", ".stl"]
    if suffix not in allowed:
        raise InputError(f"{path}: this mesh can be written as {', '.join(allowed)}")
    out = trimesh.Trimesh(
        mesh.vertices, mesh.faces, vertex_colors=vertex_colours, face_colors=face_colours, process=False
    )
    # Trimesh writes a fixed number of decimals, so a small mesh needs more to keep a float64's 16 digits.
    digits = max(0, 16 - int(np.log10(np.abs(mesh.vertices).max() + 1e-30)))
    options: dict[str, Any] = {"digits": digits} if suffix in (".obj", ".off") else {}
    if suffix == ".glb":
        options["tree_postprocessor"] = _make_matt
    with atomic(path) as partial:
        out.export(partial, file_type=suffix[1:], **options)


def _make_matt(tree: dict[str, Any]) -> None:
    """Give a glTF document's one mesh a material. The format's default is bare metal."""
    tree["materials"] = [{"pbrMetallicRoughness": {"metallicFactor": 0.0}}]
    tree["meshes"][0]["primitives"][0]["material"] = 0

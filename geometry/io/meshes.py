"""Meshes from files, arrays and other libraries' objects, and back to files."""

import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from geometry.io import formats, text
from geometry.io.polygons import Polygons, checked
from geometry.io.solids import SOLID_FORMATS, read_msh, read_solid
from geometry.mesh import Mesh
from hurwitz.errors import InputError, MissingExtra
from hurwitz.files import PathLike, atomic, files_under

MeshLike: TypeAlias = Any
"""A Mesh, a path, a pair (vertices, faces), or an object with both attributes, such as a Trimesh."""

_FREESURFER = (".pial", ".white", ".inflated", ".sphere", ".orig", ".smoothwm", ".midthickness", ".surf")
_READERS: dict[str, Callable[[Path], Polygons]] = {
    ".off": text.read_off,
    ".obj": text.read_obj,
    ".ply": formats.read_ply,
    ".stl": formats.read_stl,
    ".msh": read_msh,
    **dict.fromkeys((".gltf", ".glb"), formats.read_gltf),
    **dict.fromkeys((".gii", ".gii.gz"), formats.read_gifti),
    **dict.fromkeys(_FREESURFER, formats.read_freesurfer),
    **dict.fromkeys(SOLID_FORMATS, read_solid),
}
MESH_SUFFIXES = tuple(_READERS)
"""Lower-case endings of mesh files, for `name.lower().endswith(MESH_SUFFIXES)`."""


def mesh_files(paths: Sequence[PathLike]) -> list[Path]:
    """The paths, with each folder replaced by the mesh files under it."""
    found = [
        file
        for path in map(Path, paths)
        for file in (files_under(path, MESH_SUFFIXES) if path.is_dir() else [path])
    ]
    if not found:
        raise InputError(f"no mesh files in {', '.join(map(str, paths))}")
    return found


def suffix_of(path: Path) -> str:
    """The lower-case ending, with .gii.gz as one."""
    return ".gii.gz" if path.name.lower().endswith(".gii.gz") else path.suffix.lower()


@contextmanager
def reading(path: Path) -> Iterator[bytes]:
    """Yield a file's first bytes, and turn whatever its reader raises into one line with its name."""
    with path.open("rb") as file:
        start = file.read(8)
    if not start:
        raise InputError(f"{path}: the file is empty")
    try:
        with warnings.catch_warnings(action="ignore"):
            yield start
    except MissingExtra:
        raise
    except InputError as error:
        raise type(error)(f"{path}: {error}") from error
    except Exception as error:  # Readers raise every kind of exception on a damaged file.
        cause = " ".join(str(error).split())[:160] or type(error).__name__
        raise InputError(f"{path}: damaged, or not a {suffix_of(path)} file ({cause})") from error


def read_polygons(path: Path, start: bytes) -> Polygons:
    # FreeSurfer's names are free (lh.sphere.reg, rh.pial.T1), so its magic number decides.
    reader = formats.read_freesurfer if start[:3] == b"\xff\xff\xfe" else _READERS.get(suffix_of(path))
    if reader is None:
        raise InputError("unknown mesh format; use OFF, OBJ, PLY, STL, glTF, MSH, GIfTI, FreeSurfer or STEP")
    return reader(path)


def read_mesh(path: PathLike) -> Mesh:
    """Read a mesh, with its vertices and faces in the file's order and nothing repaired.

    Raises:
        InputError: The file is damaged, has no faces, or has a bad coordinate or index.
    """
    with reading(Path(path)) as start:
        return read_polygons(Path(path), start).mesh()


def as_mesh(mesh: MeshLike) -> Mesh:
    """A checked Mesh from a path, a pair (vertices, faces), or an object with those attributes.

    Faces may be polygons, of one size or of several.

    >>> as_mesh(([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]], [[0, 1, 2, 3]])).faces.tolist()
    [[0, 1, 2], [0, 2, 3]]
    """
    if isinstance(mesh, str | os.PathLike):
        return read_mesh(mesh)
    try:
        vertices, faces = (mesh.vertices, mesh.faces) if hasattr(mesh, "faces") else mesh
        rows = np.asarray(faces) if hasattr(faces, "shape") else faces
        polygons = Polygons.from_rows(np.asarray(vertices, dtype=float), rows)
        if not (isinstance(mesh, Mesh) and _is_standard(mesh)):
            return polygons.mesh()
        checked(polygons.vertices, polygons.corners, polygons.sizes)
        return mesh  # The same object, with the topology that it has cached.
    except InputError:
        raise
    except (TypeError, ValueError) as error:
        raise InputError(f"a mesh is a path, or vertices (n, 3) and faces (m, 3): {error}") from error


def _is_standard(mesh: Mesh) -> bool:
    types = getattr(mesh.vertices, "dtype", None), getattr(mesh.faces, "dtype", None)
    return types == (np.float64, np.int64) and mesh.faces.shape[1:] == (3,)


def write_mesh(
    path: PathLike,
    mesh: Mesh,
    vertex_colours: np.ndarray | None = None,
    face_colours: np.ndarray | None = None,
) -> None:
    """Write the triangles in order, as PLY, OBJ, OFF, STL or GLB.

    Colours are rows of RGB or RGBA, as uint8 or as floats from 0 to 1. PLY holds both kinds;
    OBJ and GLB hold those of vertices.
    """
    import trimesh

    suffix = suffix_of(Path(path))
    allowed = [".ply"] + [".obj", ".glb"] * (face_colours is None)
    allowed += [".off", ".stl"] * (face_colours is None and vertex_colours is None)
    if suffix not in allowed:
        raise InputError(f"{path}: this mesh can be written as {', '.join(allowed)}")
    out = trimesh.Trimesh(
        mesh.vertices, mesh.faces, vertex_colors=vertex_colours, face_colors=face_colours, process=False
    )
    # Trimesh writes a fixed number of decimals, so a small mesh needs more.
    digits = max(0, 16 - int(np.log10(np.abs(mesh.vertices).max() + 1e-30)))
    options: dict[str, Any] = {"digits": digits} if suffix in (".obj", ".off") else {}
    with atomic(path) as partial:
        out.export(partial, file_type=suffix[1:], **options)

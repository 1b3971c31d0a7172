"""The one rule for what a command may replace.

- A file that the user did not name is replaced only if we wrote it.
- A file that the user named is refused if it has the wrong suffix, or is a mesh that we did not write.
- An input is never replaced.
"""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from hurwitz import authorship
from hurwitz.errors import InputError

_Name = str | os.PathLike[str]

_MESH_SUFFIXES = {
    *(".obj", ".off", ".ply", ".stl", ".glb", ".gltf", ".3mf", ".vtk", ".vtp", ".vtu", ".msh", ".xyz"),
    *(".step", ".stp", ".iges", ".igs", ".brep", ".fbx", ".dae", ".blend", ".3ds", ".usdz", ".wrl", ".mesh"),
    *(".pial", ".white", ".inflated", ".sphere", ".orig", ".smoothwm", ".midthickness", ".surf"),
}
"""Endings of the meshes that users keep, whether or not we can read them."""

_MESH_STARTS = (b"\xff\xff\xfe", b"ply\n", b"ply\r", b"OFF", b"COFF", b"solid ", b"glTF", b"# vtk")
"""First bytes of meshes under other names. FreeSurfer's surfaces, the first, may have any."""

VERTEX_KEYS = ("vertices", "verts", "v", "points", "pos", "xyz", "coords", "nodes")
"""What people call the coordinates in an .npz mesh, in lower case."""

_signed: ContextVar[tuple[Path, ...]] = ContextVar("signed", default=())


def check(
    *unnamed: _Name,
    named: _Name | None = None,
    suffixes: Sequence[str] | None = None,
    inputs: Iterable[_Name | None] = (),
) -> None:
    """Refuse outputs that would destroy something. Nothing is written.

    Args:
        *unnamed: Files whose names we chose: previews, and the files in an output folder.
        named: The file that the user asked for by name.
        suffixes: The lower-case endings that `named` may have; `""` allows none. By default, any.
        inputs: The files that the job reads. `None` is skipped.

    Raises:
        InputError: With the file, and why it is in the way.

    >>> check(named="cycles.obj", suffixes=[".json"])
    Traceback (most recent call last):
    hurwitz.errors.InputError: cycles.obj: the output's name must end in .json
    """
    sources = [Path(source) for source in inputs if source is not None]
    if named is not None:
        _check_named(Path(named), suffixes, sources)
    for path in map(Path, unnamed):
        if _would_lose(path, sources) and not authorship.is_ours(path):
            raise InputError(
                f"{path} is in the way: covers did not write it, or it has been changed since; "
                "move it, or choose another output"
            )


@contextmanager
def guarded(
    *unnamed: _Name,
    named: _Name | None = None,
    suffixes: Sequence[str] | None = None,
    inputs: Iterable[_Name | None] = (),
    folder: _Name | None = None,
) -> Iterator[None]:
    """`check` the outputs; then sign each as the block writes it, so that a later run may replace it.

    The block must write through `hurwitz.files.atomic` or `write_file`, in this process and thread.

    Args:
        *unnamed: As for `check`.
        named: As for `check`.
        suffixes: As for `check`.
        inputs: As for `check`.
        folder: Treat as unnamed every file that the block writes at or below this folder. Those
            that `unnamed` leaves out are checked only when their turn comes.

    >>> from tempfile import TemporaryDirectory
    >>> from hurwitz.files import write_file
    >>> with TemporaryDirectory() as out:
    ...     for text in ("first", "second"):
    ...         with guarded(f"{out}/table.md"):
    ...             write_file(f"{out}/table.md", text)
    """
    check(*unnamed, named=named, suffixes=suffixes, inputs=inputs)
    places = list(unnamed)
    if named is not None and Path(named).suffix.lower() in _MESH_SUFFIXES:
        places.append(named)
    if folder is not None:
        _check_parents(Path(folder, "file"))
        places.append(folder)
    token = _signed.set((*_signed.get(), *(Path(place).absolute() for place in places)))
    try:
        yield
    finally:
        _signed.reset(token)


def before_replacing(finished: Path, target: Path) -> None:
    """Check a guarded target once more, and sign its new content. `atomic` calls this."""
    path = target.absolute()
    places = _signed.get()
    folders = [place for place in places if place in path.parents]
    if folders or path in places:
        check(target)
        authorship.sign(finished, path, folders[0] if folders else path.parent)


def _check_named(path: Path, suffixes: Sequence[str] | None, sources: list[Path]) -> None:
    if suffixes is not None:
        endings = tuple(filter(None, suffixes))
        bare = "" in suffixes and not path.suffix
        if not (bare or path.name.lower().endswith(endings)):
            raise InputError(f"{path}: the output's name must end in {' or '.join(endings)}")
    if _would_lose(path, sources) and is_mesh(path) and not authorship.is_ours(path):
        raise InputError(f"{path} is a mesh that covers did not write; choose another name for the output")


def _would_lose(path: Path, sources: list[Path]) -> bool:
    """Whether there is content at the path. What can never be replaced is refused."""
    _check_parents(path)
    if not path.exists():
        return False
    if path.is_dir():
        raise InputError(f"{path} is a folder; give a file name")
    if not path.is_file():
        raise InputError(f"{path} is not an ordinary file; choose another name for the output")
    if any(source.exists() and path.samefile(source) for source in sources):
        raise InputError(f"{path} is an input; choose another name for the output")
    return path.stat().st_size > 0


def _check_parents(path: Path) -> None:
    nearest = next((parent for parent in path.parents if parent.exists()), None)
    if nearest is not None and not nearest.is_dir():
        raise InputError(f"{nearest} is a file, where the output needs a folder")
    if nearest is not None and not os.access(nearest, os.W_OK):
        raise InputError(f"{nearest}: there is no permission to write in this folder")


def is_mesh(path: Path) -> bool:
    """Whether a file holds a shape, by its ending or, where that leaves doubt, by its content."""
    plain = Path(path.name.lower().removesuffix(".gz"))
    if plain.suffix in _MESH_SUFFIXES:
        return True
    if plain.suffix == ".gii":
        return b"NIFTI_INTENT_POINTSET" in _unzipped(path)
    if any(name.lower() in VERTEX_KEYS for name in authorship.array_names(path)):
        return True
    with path.open("rb") as file:
        return file.read(8).startswith(_MESH_STARTS)


def _unzipped(path: Path) -> bytes:
    import gzip
    import zlib

    try:
        return gzip.decompress(path.read_bytes())
    except gzip.BadGzipFile, EOFError, zlib.error:
        return path.read_bytes()

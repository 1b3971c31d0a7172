"""Which files are meshes, and which signal file belongs to which mesh.

Names are compared word by word, in any letter case. The signal `curv` of `a.obj` is `a.curv.txt`, or
`a_curv.npy`. A cortex's name also says which surface it is, and that word is no part of its stem: the
same signal of `lh.pial` is `lh.curv`, and that of `s1.L.white.surf.gii` is `s1.L.curv.shape.gii`.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from geometry.io import POINT_SUFFIXES, is_mesh_file
from hurwitz.errors import InputError
from hurwitz.files import stem_of

Stem = tuple[str, ...]

LABEL_SUFFIXES = (".eseg", ".seg", ".txt", ".csv", ".tsv", ".npy", ".labels", ".annot", ".label.gii")
"""The endings of a label file that has only its mesh's stem for a name."""

_SURFACES = ("midthickness", "pial", "white", "smoothwm", "orig", "inflated", "sphere")
"""A hemisphere's surfaces have the same vertices. The first of these that is there stands for it."""

_CORTEX_SUFFIXES = (".gii", ".gii.gz", ".surf", *(f".{surface}" for surface in _SURFACES))
_FORMAT = re.compile(
    r"(\.(surf|shape|func|label))?\.gii(\.gz)?$"
    r"|\.(eseg|seg|txt|csv|tsv|dat|json|npy|npz|labels|annot|mgh|mgz|surf|ply|vt[kpu])$"
)


def _words(name: str) -> Stem:
    return tuple(re.split(r"[._]", name.casefold()))


def _is_cortex(path: Path) -> bool:
    return path.name.lower().endswith(_CORTEX_SUFFIXES)


def stem_words(mesh: Path) -> Stem:
    """The words that a mesh's signals have in their names.

    >>> stem_words(Path("Cat_01.obj.gz")), stem_words(Path("lh.pial"))
    (('cat', '01'), ('lh',))
    >>> stem_words(Path("s1.L.white.surf.gii"))
    ('s1', 'l')
    """
    name = mesh.name.lower()
    if _is_cortex(mesh):
        return tuple(word for word in _words(_FORMAT.sub("", name)) if word not in _SURFACES)
    return _words(stem_of(name))


def _stem_of_signal(path: Path, name: str) -> Stem | None:
    """The stem of the mesh that a file would give the signal `name`; None if it is no such file."""
    filename = path.name.lower()
    if not name:
        return _words(_FORMAT.sub("", filename)) if filename.endswith(LABEL_SUFFIXES) else None
    words = _words(_FORMAT.sub("", filename))
    wanted = _words(name)
    for start in reversed(range(len(words))):
        if words[start : start + len(wanted)] == wanted:
            return words[:start] + words[start + len(wanted) :]
    # The name may be that of the format, as in a.seg or lh.aparc.annot.
    words = _words(filename)
    return words[: -len(wanted)] if words[-len(wanted) :] == wanted else None


def meshes_among(files: Sequence[Path], signals: Iterable[str] = (), points: bool = False) -> list[Path]:
    """The files that are meshes, or clouds of `points`: one for each hemisphere, and no mesh's signal."""
    candidates = [path for path in files if is_mesh_file(path, points)]
    stems = {stem_words(path) for path in candidates}
    surfaces = {stem_words(path) for path in candidates if not path.name.lower().endswith(POINT_SUFFIXES)}
    names = [name for name in signals if name]

    def is_signal(path: Path) -> bool:
        if any(_stem_of_signal(path, name) in stems for name in names):
            return True
        if path.name.lower().endswith(POINT_SUFFIXES):  # Three channels on a mesh look like points.
            return stem_words(path) in surfaces or _words(path.name.partition(".")[0]) in surfaces
        # FreeSurfer's lh.curv.pial is a signal of lh.pial.
        plain = path.with_name(Path(path.stem).stem + path.suffix)
        return path.suffix[1:] in _SURFACES and plain != path and plain.exists()

    meshes = [path for path in candidates if not is_signal(path)]
    hemispheres = defaultdict(list)
    for path in filter(_is_cortex, meshes):
        hemispheres[path.parent, stem_words(path)].append(path)
    chosen = {min(found, key=_surface_rank) for found in hemispheres.values()}
    return [path for path in meshes if path in chosen or not _is_cortex(path)]


def _surface_rank(path: Path) -> int:
    words = _words(path.name)
    return next((rank for rank, surface in enumerate(_SURFACES) if surface in words), len(_SURFACES))


def subject_of(mesh: Path) -> str:
    """What the two hemispheres of a cortex share; empty for any other mesh."""
    if not _is_cortex(mesh):
        return ""
    sides = {"lh", "rh", "l", "r", "left", "right", "hemi-l", "hemi-r"}
    return (mesh.parent / "_".join(word for word in stem_words(mesh) if word not in sides)).as_posix()


def pair(meshes: Sequence[Path], files: Sequence[Path], name: str = "") -> dict[Path, Path]:
    """The file that holds each mesh's signal `name`, or else its labels. A mesh without one is left out.

    Of the meshes with its stem, a file belongs to those whose folders have most in common with its own.
    So one subject never borrows a file that it lacks from another.
    """
    by_stem = defaultdict(list)
    for mesh in meshes:
        by_stem[stem_words(mesh)].append((mesh, set(mesh.parent.parts)))
    taken = set(meshes)
    offers = defaultdict(list)
    for path in files:
        owners = [] if path in taken else by_stem.get(_stem_of_signal(path, name), [])  # type: ignore[arg-type]
        folders = set(path.parent.parts)
        # Among equals, a mesh in the very same folder is the nearest.
        likeness = {mesh: (len(folders & own), path.parent == mesh.parent) for mesh, own in owners}
        best = max(likeness.values(), default=None)
        for mesh in likeness:
            if likeness[mesh] == best:
                offers[mesh].append((best, path))
    paired = {}
    for mesh, found in offers.items():
        most = max(likeness for likeness, _ in found)
        nearest = [path for likeness, path in found if likeness == most]
        if len(nearest) > 1:
            raise InputError(
                f"{mesh}: both {nearest[0]} and {nearest[1]} could be its {name or 'labels'}; remove one"
            )
        paired[mesh] = nearest[0]
    return paired


def parcellations(meshes: Sequence[Path], files: Sequence[Path]) -> list[str]:
    """The names of the cortical label files beside these meshes, such as "aparc" for lh.aparc.annot."""
    stems = {stem_words(mesh) for mesh in meshes}
    common = {word for stem in stems for word in stem}
    names = set()
    for path in files:
        if path.name.lower().endswith((".annot", ".label.gii", ".label.gii.gz")):
            words = _words(_FORMAT.sub("", path.name.lower()))
            names.add(".".join(word for word in words if word not in common))
    return sorted(names - {""})

"""Which of the paper's data sets, or stand-ins for them, a folder holds."""

from dataclasses import dataclass, field
from pathlib import Path

from hurwitz.errors import InputError
from learning.benchmarks import downloads
from learning.data.cache import Cache

FOLDERS = {
    "modelnet": ("ModelNet40", "ModelNet40_points", "ModelNet10"),
    "shrec17": ("shrec17",),
    "humans": ("sig17_seg_benchmark", "human_seg"),
}
"""The folders that each benchmark can run on, the paper's own first."""

FULL_HUMANS = {
    "human_sig17_samples": "official test humans at full resolution",
    "human_test_fullres_DERIVED": "test humans at full resolution, whose transferred labels are approximate",
}
"""Folders of meshes and face labels, on which a network of the simplified humans is also scored."""


@dataclass(frozen=True)
class AtHand:
    """For each benchmark, either its data's folder or the reason that it has none; and `FULL_HUMANS`."""

    folders: dict[str, Path] = field(default_factory=dict)
    reasons: dict[str, str] = field(default_factory=dict)
    full_humans: list[Path] = field(default_factory=list)


def find_data(data: Path | None, cache: Cache) -> AtHand:
    """Look in `data` for folders with the usual names or, without it, download what can be."""
    found = AtHand()
    root = Path(cache.root or "")
    for benchmark, names in FOLDERS.items():
        try:
            found.folders[benchmark] = (
                downloads.fetch(benchmark, root) if data is None else _look(data, names)
            )
        except InputError as error:
            found.reasons[benchmark] = str(error)
    # SHREC17's tables are often at hand without its meshes.
    if "shrec17" in found.folders and not (found.folders["shrec17"] / "test_perturbed").is_dir():
        found.reasons["shrec17"] = f"{found.folders.pop('shrec17')} has no test_perturbed folder"
    if "shrec17" not in found.folders and "modelnet" in found.folders:
        found.folders["shrec17"] = found.folders["modelnet"]
        del found.reasons["shrec17"]
    if data is not None:
        found.full_humans.extend(data / name for name in FULL_HUMANS if (data / name).is_dir())
    return found


def _look(data: Path, names: tuple[str, ...]) -> Path:
    """The first of these, in any letter case, among the folder's subfolders or the folder itself."""
    places = {path.name.casefold(): path for path in (data.absolute(), *data.iterdir()) if path.is_dir()}
    for name in names:
        if name.casefold() in places:
            return places[name.casefold()]
    raise InputError(f"{data} has no folder {' or '.join(names)}")

"""The one folder scanner: from the files under a folder to samples, each in its split."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from geometry.io.opening import reading
from hurwitz.delimited import read_lines
from hurwitz.errors import InputError
from hurwitz.files import files_under
from learning.data import pairing
from learning.data.pairing import LABEL_SUFFIXES
from learning.data.points import POINTS
from learning.data.samples import Sample, SignalFile, Split
from learning.data.splits import LIST_SUFFIXES, listed_splits, places_of, split_named

CLASS_NAMES = "classes.txt"

_CHECKPOINTS = ("model.safetensors", "state.safetensors")
_LABEL_FOLDERS = ("labels", "seg", "segs", "gt", "annotations")
_ONLY_LABELS = (".eseg", ".seg", ".labels", ".annot", ".label.gii")
"""Endings that nothing but a label file has."""


def data_files(folder: Path) -> list[Path]:
    """The visible files under a folder, apart from predictions and whatever is in a run folder."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder")
    files = files_under(folder, ("",))
    runs = {path.parent for path in files if path.name in _CHECKPOINTS} - {folder}
    kept = [path for path in files if ".predicted." not in path.name]
    return [path for path in kept if runs.isdisjoint(path.parents)] if runs else kept


def holds_classes(folder: Path, inputs: Sequence[str] = ()) -> bool:
    """Whether a folder's meshes are sorted into subfolders by class, with no sign of label files.

    One label file is enough to say that the others are missing. So is a folder for them, or a classes.txt
    that names none of the subfolders.
    """
    files = data_files(folder)
    meshes = pairing.meshes_among(files, inputs, points=True)
    places = places_of([mesh.relative_to(folder) for mesh in meshes], classes=True)
    if len({tuple(folders) for _, folders in places}) < 2 or pairing.pair(meshes, files):
        return False
    names_given = {name.casefold() for name in class_names(folder) or ()}
    folders_found = {name.casefold() for _, folders in places for name in folders}
    has_label_folder = any(
        path.is_dir() and path.name.casefold() in _LABEL_FOLDERS for path in folder.iterdir()
    )
    if has_label_folder or (names_given and names_given.isdisjoint(folders_found)):
        return False
    signals = {path for name in inputs for path in pairing.pair(meshes, files, name).values()}
    others = set(files) - set(meshes) - signals - set(_split_lists(folder, files, meshes))
    names = [path.name.lower() for path in others]
    if any(name.endswith(_ONLY_LABELS) for name in names):
        return False
    # Label files whose names fit no mesh are still too many to be notes.
    return 2 * sum(name.endswith(LABEL_SUFFIXES) for name in names) < len(meshes)


def labelled_samples(folder: Path, target: str = "", inputs: Sequence[str] = ()) -> list[Sample]:
    """Each mesh under a folder, paired by name with its labels or the signal `target`, and its inputs."""
    files = data_files(folder)
    meshes = pairing.meshes_among(files, [target, *inputs])
    if not meshes:
        raise InputError(
            f"{folder} holds no meshes; expected mesh files with a label file of the same stem each"
        )
    samples = _samples(folder, files, meshes, classes=False)
    targets = signal_files(meshes, files, target) if target else _label_files(meshes, files)
    for sample in samples:
        if sample.mesh not in targets:
            raise InputError(
                f"{sample.mesh}: no label file named {sample.mesh.stem} with an ending of "
                f"{', '.join(LABEL_SUFFIXES)}; for a class a folder, use --task classification"
            )
    labelled = [replace(sample, target=targets[sample.mesh]) for sample in samples]
    return with_inputs(labelled, files, inputs, meshes)


def holds_points(folder: Path) -> bool:
    """Whether any of a folder's meshes has a file of corresponding points."""
    files = data_files(folder)
    if not any(path.suffix.lower() == f".{POINTS}" for path in files):
        return False
    return bool(pairing.pair(pairing.meshes_among(files, [POINTS]), files, POINTS))


def corresponding_samples(folder: Path, inputs: Sequence[str] = ()) -> list[Sample]:
    """Each mesh under a folder with its STEM.vts; or, if none has one, with no target."""
    files = data_files(folder)
    meshes = pairing.meshes_among(files, [POINTS, *inputs])
    if not meshes:
        raise InputError(f"{folder} holds no meshes")
    samples = _samples(folder, files, meshes, classes=False)
    if paired := pairing.pair(meshes, files, POINTS):
        for sample in samples:
            if sample.mesh not in paired:
                raise InputError(f"{sample.mesh}: no file named {sample.mesh.stem}.{POINTS}, as others have")
        samples = [replace(sample, target=SignalFile(paired[sample.mesh])) for sample in samples]
    return with_inputs(samples, files, inputs, meshes)


def classified_samples(folder: Path, inputs: Sequence[str] = (), least: int = 2) -> list[Sample]:
    """The meshes of CLASS/, CLASS/SPLIT/ or SPLIT/CLASS/, in `least` classes or more."""
    files = data_files(folder)
    meshes = pairing.meshes_among(files, inputs, points=True)
    samples = _samples(folder, files, meshes, classes=True)
    labels = {sample.label for sample in samples}
    if len(labels) == 1 and (inner := folder / min(labels)) != folder and inner.is_dir():
        places = places_of([sample.mesh.relative_to(folder) for sample in samples], classes=True)
        if all(len(folders) > 1 for _, folders in places):  # An archive's top folder, such as ModelNet40.
            return classified_samples(inner, inputs, least)
    for sample in samples:
        if not sample.label:
            raise InputError(
                f"{sample.mesh} is in no class; put each mesh in a subfolder named for its class"
            )
    if len(labels) < least:
        raise InputError(f"{folder}: expected a subfolder of meshes for each of two or more classes")
    return with_inputs(samples, files, inputs, meshes)


def unlabelled_samples(paths: Sequence[Path], inputs: Sequence[str], points: bool) -> list[Sample]:
    """A sample for each of these files, and for each mesh, or cloud of `points`, under these folders."""
    samples = []
    for path in paths:
        if not path.is_dir():
            samples.append(Sample(str(path), path, inputs=inputs_beside(path, inputs)))
            continue
        files = data_files(path)
        meshes = pairing.meshes_among(files, inputs, points)
        if not meshes:
            raise InputError(f"{path} holds no meshes")
        samples += with_inputs([Sample(str(mesh), mesh) for mesh in meshes], files, inputs, meshes)
    return samples


def with_inputs(
    samples: Sequence[Sample], files: Sequence[Path], inputs: Sequence[str], meshes: Sequence[Path]
) -> list[Sample]:
    """The samples with each of their input signals found among the files, which `meshes` share."""
    found = {name: signal_files(meshes, files, name) for name in inputs}
    return [replace(s, inputs={name: found[name][s.mesh] for name in inputs}) for s in samples]


def inputs_beside(mesh: Path, inputs: Sequence[str]) -> dict[str, SignalFile]:
    """Where the input signals of a lone mesh are: in its own folder, or in the mesh file."""
    files = sorted(mesh.parent.iterdir()) if inputs and mesh.parent.is_dir() else []
    return {name: signal_files([mesh], files, name)[mesh] for name in inputs}


def signal_files(meshes: Sequence[Path], files: Sequence[Path], name: str) -> dict[Path, SignalFile]:
    """Where each mesh's signal `name` is: in STEM.NAME.*, or else in the mesh file's own field."""
    paired = pairing.pair(meshes, files, name)
    return {mesh: SignalFile(paired[mesh]) if mesh in paired else SignalFile(mesh, name) for mesh in meshes}


def class_names(folder: Path) -> list[str] | None:
    """The lines of the folder's classes.txt, if it has one."""
    path = folder / CLASS_NAMES
    if not path.is_file():
        return None
    return [line.strip() for line in read_lines(path).texts]


def label_names(source: SignalFile) -> dict[int, str]:
    """The name of each value of a FreeSurfer or GIfTI label file; none for another format."""
    import nibabel

    name = source.path.name.lower()
    with reading(source.path):
        if name.endswith(".annot"):
            return dict(enumerate(map(bytes.decode, nibabel.freesurfer.read_annot(source.path)[2])))
        if name.endswith(".label.gii"):
            return nibabel.gifti.GiftiImage.from_filename(source.path).labeltable.get_labels_as_dict()
    return {}


def _label_files(meshes: Sequence[Path], files: Sequence[Path]) -> dict[Path, SignalFile]:
    """A cortex's label files have names of their own. FreeSurfer's default parcellation is aparc."""
    paired = pairing.pair(meshes, files)
    if not paired and (names := pairing.parcellations(meshes, files)):
        if len(names) > 1 and "aparc" not in names:
            raise InputError(f"there are several sets of labels; choose --target from {', '.join(names)}")
        paired = pairing.pair(meshes, files, "aparc" if "aparc" in names else names[0])
    return {mesh: SignalFile(path) for mesh, path in paired.items()}


def _samples(folder: Path, files: Sequence[Path], meshes: Sequence[Path], classes: bool) -> list[Sample]:
    """A sample for each mesh. One in no split is for training, unless a list names all that are."""
    relative = [mesh.relative_to(folder) for mesh in meshes]
    lists = _split_lists(folder, files, meshes)
    listed = listed_splits(lists, [path.as_posix() for path in relative]) if lists else {}
    unnamed: Split | None = None if "train" in lists.values() else "train"
    samples = []
    for mesh, path, (by_folder, folders) in zip(meshes, relative, places_of(relative, classes), strict=True):
        name = path.as_posix()
        split = listed.get(name) or by_folder or unnamed
        # A list may hold out a part of train/, but it never releases what a folder holds out.
        if by_folder not in (None, "train", split):
            raise InputError(f"{mesh} is in a {by_folder} folder, but is listed for {split}; choose one")
        if split:
            label = folders[0] if classes and folders else ""
            subject = pairing.subject_of(path)
            samples.append(Sample(name, mesh, split, label, sublabel=label, subject=subject))
    return samples


def _split_lists(folder: Path, files: Sequence[Path], meshes: Sequence[Path]) -> dict[Path, Split]:
    """Files such as train.txt and test_ids.csv, at the top or in a folder named for splits or lists."""
    stems = {pairing.stem_words(mesh) for mesh in meshes}
    lists = {}
    for path in files:
        if path.suffix.lower() not in LIST_SUFFIXES or not (split := split_named(path.stem)):
            continue
        place = path.parent.name.lower()
        is_placed = path.parent == folder or "split" in place or "list" in place
        words = pairing.stem_words(path)
        is_signal = any(words[:end] in stems for end in range(1, len(words) + 1))
        if is_placed and not is_signal:
            lists[path] = split
    return lists

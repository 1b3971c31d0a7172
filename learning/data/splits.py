"""The one split rule, and the one way to hold samples out."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PurePath, PurePosixPath

import numpy as np

from hurwitz.delimited import read_lines
from hurwitz.errors import InputError
from learning.data.samples import Sample, Split

SPLITS: dict[str, Split] = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "validate", "dev"), "validation"),
    **dict.fromkeys(("test", "tests", "testing", "eval", "evaluation", "holdout", "heldout"), "test"),
}
"""The words that people use for each split."""

LIST_SUFFIXES = (".txt", ".lst", ".list", ".csv", ".tsv")

_FILLERS = (
    "sets?|data|dataset|splits?|mesh|meshes|shapes|models|objs?|files|scans|subjects|samples|lists?|ids"
)
_SPLIT_NAME = re.compile(f"(?:{_FILLERS})*({'|'.join(SPLITS)})(?:{_FILLERS})*")
_HEADINGS = {"id", "name", "file", "filename", "path", "mesh", "subject"}
_STRICTNESS: Sequence[Split] = ("train", "validation", "test")


def split_named(name: str, siblings: Iterable[str] | None = None) -> Split | None:
    """The split that a folder's or a list's name stands for, if any.

    A split's word may come with fillers and digits, as in `test_set` and `val2017`. Beside other words it
    counts too, unless the name could be a class's. Then `siblings` is given, and one of them must differ
    from the name in that word alone.

    >>> split_named("TestSet"), split_named("human_test"), split_named("contest")
    ('test', 'test', None)
    >>> split_named("test_tube", ["flask"]), split_named("human_test", ["human_train"])
    (None, 'test')
    """
    if match := _SPLIT_NAME.fullmatch("".join(_words(name))):
        return SPLITS[match[1]]
    split, rest = _without_split(name)
    if split is None or siblings is None:
        return split
    partners = {other for other, others_rest in map(_without_split, siblings) if others_rest == rest}
    return split if partners - {split, None} else None


def _words(name: str) -> list[str]:
    return [word.casefold() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+", name)]


def _without_split(name: str) -> tuple[Split | None, list[str]]:
    words = _words(name)
    split = next((SPLITS[word] for word in words if word in SPLITS), None)
    return split, [word for word in words if word not in SPLITS]


def places_of(paths: Sequence[PurePath], classes: bool = False) -> list[tuple[Split | None, list[str]]]:
    """For each relative path, the split that a folder above it names, and its other folders.

    Where two folders name splits, the stricter wins, so nothing under `test` is ever trained on.
    `classes` says that the other folders are the names of classes.
    """
    children = defaultdict(set)
    parents = {path.parent.parts for path in paths}
    for folders in parents:
        for depth, name in enumerate(folders):
            children[folders[:depth]].add(name)
    places: dict[tuple[str, ...], tuple[Split | None, list[str]]] = {}
    for folders in parents:
        named = [
            split_named(name, children[folders[:depth]] if classes else None)
            for depth, name in enumerate(folders)
        ]
        split = max(filter(None, named), key=_STRICTNESS.index, default=None)
        others = list(folders)
        if split:
            del others[named.index(split)]
        places[folders] = split, others
    return [places[path.parent.parts] for path in paths]


def listed_splits(lists: Mapping[Path, Split], names: Sequence[str]) -> dict[str, Split]:
    """The split of each sample that a list names.

    A line may give a mesh's path, its file name or its stem, or a folder above it, such as a subject's.
    """
    known = defaultdict(set)
    for name in names:
        for spelling in _spellings(name):
            known[spelling].add(name)
    splits: dict[str, Split] = {}
    for path, split in lists.items():
        entries = [line.strip(" \t,;\"'") for line in read_lines(path).texts]
        if not entries:
            raise InputError(f"{path} lists no meshes; fill it or remove it")
        for number, entry in enumerate(entries):
            members = _named_by(entry, known)
            is_heading = number == 0 and len(entries) > 1 and entry.casefold() in _HEADINGS
            if not members and not is_heading:
                raise InputError(f"{path} lists {entry!r}, but there is no such mesh")
            for name in members:
                if splits.setdefault(name, split) != split:
                    raise InputError(f"{name} is listed for both {splits[name]} and {split}; choose one")
    return splits


def _spellings(name: str) -> set[str]:
    """Every run of a path's parts, with and without the file's ending."""
    path = PurePosixPath(name.casefold())
    spellings = set()
    for parts in (path.parts, (*path.parent.parts, path.stem)):
        for end in range(1, len(parts) + 1):
            spellings |= {"/".join(parts[start:end]) for start in range(end)}
    return spellings


def _named_by(entry: str, known: Mapping[str, set[str]]) -> set[str]:
    """The samples that a line names. A path may start above the data folder."""
    parts = PurePosixPath(entry.casefold().replace("\\", "/")).parts
    for start in range(len(parts)):
        tail = "/".join(parts[start:])
        # A shortened path must begin at the data folder, or cat/1 could stand for dog/1.
        names = {name for name in known.get(tail, ()) if not start or name.casefold().startswith(tail)}
        if names:
            return names
    return set()


def with_validation(samples: Sequence[Sample], share: float) -> list[Sample]:
    """Unless there is a validation split, move a share of each class to it. Every run draws the same."""
    if any(sample.split == "validation" for sample in samples):
        return list(samples)
    held: set[Sample] = set()
    for label, subjects in _shuffled_subjects(samples).items():
        # A class is small, so its count is rounded to the nearest.
        wanted = round(share * len(subjects)) if label else int(share * len(subjects))
        count = min(max(wanted, 1), len(subjects) - 1)
        held.update(sample for subject in subjects[:count] for sample in subject)
    return [replace(sample, split="validation") if sample in held else sample for sample in samples]


def cross_validation(samples: Sequence[Sample], count: int) -> list[list[Sample]]:
    """`count` data sets, in which each training sample is a test sample once. The test split is in none."""
    subjects = [subject for group in _shuffled_subjects(samples).values() for subject in group]
    if not 2 <= count <= len(subjects):
        raise InputError(f"folds must be from 2 to the {len(subjects)} training subjects, not {count}")
    fold_of = {sample: number % count for number, subject in enumerate(subjects) for sample in subject}
    return [
        [
            replace(sample, split="test") if fold_of.get(sample) == fold else sample
            for sample in samples
            if sample.split != "test"
        ]
        for fold in range(count)
    ]


def _shuffled_subjects(samples: Sequence[Sample]) -> dict[str, list[list[Sample]]]:
    """For each class, the training samples of each subject, in an order that no seed changes."""
    classes: dict[str, dict[str, list[Sample]]] = defaultdict(lambda: defaultdict(list))
    for sample in samples:
        if sample.split == "train":
            classes[sample.label][sample.subject or sample.name].append(sample)
    generator = np.random.default_rng(0)
    shuffled = {}
    for label, members in classes.items():
        subjects = list(members.values())
        shuffled[label] = [subjects[index] for index in generator.permutation(len(subjects))]
    return shuffled


def refuse_leaks(identities: Mapping[Sample, str]) -> None:
    """Refuse a shape that is in two splits, whatever its files are named."""
    first: dict[str, Sample] = {}
    for sample, identity in identities.items():
        other = first.setdefault(identity, sample)
        if other.split != sample.split:
            raise InputError(
                f"{sample.source} ({sample.split}) is the same mesh as {other.source} ({other.split}); "
                "keep it in one split"
            )

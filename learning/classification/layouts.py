"""Finding labelled shapes on disk: a folder a class, or SHREC17's tables."""

import csv
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from geometry.io import MESH_SUFFIXES
from hurwitz.errors import InputError
from hurwitz.files import files_under, read_text
from learning.data.splits import SPLITS, place_of

SHREC17_SPLITS = {"train": "train", "validation": "val", "test": "test"}
"""SHREC17's name for each split."""


@dataclass(frozen=True, slots=True)
class Item:
    """A shape: its unique name, file, class, subclass, and split ("train", "validation" or "test")."""

    name: str
    path: Path
    label: str
    sublabel: str
    split: str


def class_folders(data: Path) -> list[Item]:
    """The meshes of CLASS/, CLASS/SPLIT/ or SPLIT/CLASS/. A mesh in no split is for training."""
    if not data.is_dir():
        raise InputError(f"{data}: not a folder")
    items = []
    for path in files_under(data, MESH_SUFFIXES):
        relative = path.relative_to(data)
        split, names = place_of(relative)
        if not names:
            raise InputError(f"{path} is in no class; put each mesh in a subfolder named for its class")
        items.append(Item(relative.as_posix(), path, names[0], names[0], split))
    labels = {item.label for item in items}
    if len(labels) == 1 and (data / (only := min(labels))).is_dir():
        inner = {Path(item.name).parts[1] for item in items if len(Path(item.name).parts) > 2}
        if inner:  # An archive's own top folder, such as ModelNet40/.
            return class_folders(data / only)
    if len(labels) < 2:
        raise InputError(f"{data}: expected a subfolder of meshes for each of two or more classes")
    return items


def benchmark_folders(data: Path) -> list[Item]:
    """A benchmark in class folders: it has a test split, and aligned ModelNet40's notes are no shapes."""
    items = [item for item in class_folders(data) if "annot" not in item.path.name]
    if not any(item.split == "test" for item in items):
        raise InputError(
            f"{data} has no test shapes; expected CLASS/train and CLASS/test, or use covers train"
        )
    return items


def shrec17_table(path: Path, split: str | None = None) -> list[Item]:
    """The rows of all.csv, or of the given split's own table, in order; meshes lie beside the table."""
    lines = [line for line in read_text(path).splitlines() if line.strip(" \t,;")]
    header = next((n for n, line in enumerate(lines) if "synsetid" in line.lower()), None)
    if header is None:
        raise InputError(f"{path}: no header with id, synsetId and subSynsetId")
    delimiter = max(",;\t", key=lines[header].count)
    names, *rows = ([cell.strip() for cell in row] for row in csv.reader(lines[header:], delimiter=delimiter))
    items = []
    for row in rows:
        cells = {"split": split} | dict(zip(map(str.lower, names), row, strict=False))
        name, label, sublabel, part = (cells.get(key) for key in ("id", "synsetid", "subsynsetid", "split"))
        if not (name and label and sublabel and part and part.lower() in SPLITS):
            raise InputError(f"{path}: the row {','.join(row)!r} needs an id, two synsets and a split")
        if not name.isalnum():
            raise InputError(f"{path}: {name!r} is not a shape's id")
        # Spreadsheets drop the leading zeros.
        name, part = name.zfill(6), SPLITS[part.lower()]
        mesh = path.parent / f"{SHREC17_SPLITS[part]}_perturbed" / f"{name}.obj"
        items.append(Item(name, mesh, label.zfill(8), sublabel.zfill(8), part))
    if len({item.name for item in items}) < len(items):
        raise InputError(f"{path}: an id appears twice")
    return items


def shrec17_items(data: Path) -> list[Item]:
    """The shapes that a SHREC17 folder lists; empty if it has no tables."""
    if (data / "all.csv").exists():
        return shrec17_table(data / "all.csv")
    tables = {split: data / f"{name}.csv" for split, name in SHREC17_SPLITS.items()}
    return [item for split, path in tables.items() if path.exists() for item in shrec17_table(path, split)]


def with_validation(items: list[Item], share: float) -> list[Item]:
    """Unless there is a validation split, move a share of each class to it; every run draws the same."""
    if any(item.split == "validation" for item in items):
        return items
    members = defaultdict(list)
    for index, item in enumerate(items):
        if item.split == "train":
            members[item.label].append(index)
    generator, held = np.random.default_rng(0), set()
    for indices in members.values():
        count = min(max(round(share * len(indices)), 1), len(indices) - 1)
        held.update(generator.permutation(indices)[:count].tolist())
    return [replace(item, split="validation") if index in held else item for index, item in enumerate(items)]

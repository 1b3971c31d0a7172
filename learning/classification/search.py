"""The shapes of a run that lie nearest to a new mesh."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from hurwitz.errors import InputError
from hurwitz.files import PathLike, atomic
from learning.classification.classifier import Classifier
from learning.classification.layouts import Item
from learning.training.processes import accelerator

INDEX = "index.npz"
FORMAT_VERSION = 1


@dataclass(frozen=True)
class Neighbour:
    """A shape of the run's data set, and the cosine between its descriptor and the query's."""

    name: str
    label: str
    similarity: float


def write_index(run: Path, classifier: Classifier, shapes: Mapping[Item, Any]) -> None:
    descriptors = classifier.descriptors(list(shapes.values()))
    names, labels = [item.name for item in shapes], [item.label for item in shapes]
    if accelerator().is_main_process:
        with atomic(run / INDEX) as path:
            np.savez(path, format_version=FORMAT_VERSION, descriptors=descriptors, names=names, labels=labels)


def retrieve(run: PathLike, mesh: PathLike, count: int = 10) -> list[Neighbour]:
    """The `count` shapes of a classification run's data set that are most like a mesh, nearest first."""
    classifier, path = Classifier.load(run), Path(run) / INDEX
    try:
        with np.load(path) as index:
            descriptors, names, labels = index["descriptors"], index["names"], index["labels"]
    except (OSError, ValueError, KeyError, EOFError, BadZipFile) as error:
        raise InputError(f"{path} is missing or damaged; rerun the command that made the run") from error
    (outcome,) = classifier.prepare([Path(mesh)])
    if outcome.error:
        raise InputError(outcome.error)
    similarity = np.einsum(
        "sw,w->s", descriptors, classifier.descriptors([outcome.value])[0], dtype=np.float32
    )
    nearest = np.argsort(-similarity, kind="stable")[:count]
    return [Neighbour(str(names[n]), str(labels[n]), min(float(similarity[n]), 1.0)) for n in nearest]

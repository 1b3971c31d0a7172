"""The retrieval index of a classification run: an embedding of each of its shapes."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from geometry.arrays import Floats
from hurwitz.errors import InputError
from hurwitz.files import atomic
from learning.data.samples import Sample
from learning.training.runs import INDEX, RunFolder, is_first_process

INDEX_VERSION = 1


@dataclass(frozen=True)
class Neighbour:
    """A shape of a run's data set, and the cosine between its embedding and the query's.

    Examples:
        >>> Neighbour("cup/train/cup_07.off", "cup", 0.98).label
        'cup'
    """

    name: str
    label: str
    similarity: float


def write_index(run: RunFolder, samples: Sequence[Sample], embeddings: Floats) -> None:
    """Write index.npz, with each unit vector in half precision."""
    if is_first_process():
        with run.writing(), atomic(run.path / INDEX) as path:
            np.savez(
                path,
                format_version=INDEX_VERSION,
                descriptors=embeddings.astype(np.float16),
                names=[sample.name for sample in samples],
                labels=[sample.label for sample in samples],
            )


def nearest(path: Path, embedding: Floats, count: int) -> list[Neighbour]:
    """The `count` shapes of an index whose embeddings are most like this one, nearest first."""
    try:
        with np.load(path) as index:
            version = int(index["format_version"])
            names = index["names"]
            labels = index["labels"]
            similarity = np.einsum("sw,w->s", index["descriptors"], embedding, dtype=np.float32)
        if not (names.shape == labels.shape == similarity.shape and np.isfinite(similarity).all()):
            raise ValueError("its arrays disagree")
    except (OSError, ValueError, TypeError, KeyError, EOFError, BadZipFile) as error:
        raise InputError(f"{path} is missing or damaged; rerun the command that made the run") from error
    if version > INDEX_VERSION:
        raise InputError(f"{path}: written by a later release (format {version}); upgrade")
    order = np.argsort(-similarity, kind="stable")[:count]
    return [Neighbour(str(names[n]), str(labels[n]), min(float(similarity[n]), 1.0)) for n in order]

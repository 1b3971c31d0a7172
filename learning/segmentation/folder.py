"""Training on a user's own labelled meshes, and labelling new ones."""

import uuid
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from geometry.io import read_mesh, write_mesh, write_signal
from hurwitz.batch import Outcome
from hurwitz.batch_files import convert
from learning.data.cache import all_shapes, prepare
from learning.segmentation import experiment
from learning.segmentation.layouts import find_items
from learning.segmentation.pictures import colours
from learning.segmentation.segmenter import Segmenter


def train(data: Path, preset: str, out: Path, **options: Any) -> dict[str, Any]:
    return experiment.run(data, find_items(data), preset, out, **options)


def predict(run: Path, meshes: Sequence[Path], out: Path, workers: int = 1) -> Iterator[Outcome[Path]]:
    """For each mesh write STEM.predicted.txt, a label for each face of its file, and a coloured PLY.

    The names differ from STEM.txt so that true labels beside a mesh are never overwritten.
    """
    work = partial(_write_labels, Segmenter.load(run))
    # A receipt vouches for one output of the two, so a fresh key keeps any mesh from being skipped.
    for done in convert(
        work, meshes, out, ".predicted.txt", uuid.uuid4(), workers=workers, label="labelling"
    ):
        lines = None if done.error else f"{done.target}\n{done.target.with_suffix('.ply')}"
        yield Outcome(done.source, lines, done.error)


def _write_labels(segmenter: Segmenter, source: Path, target: Path) -> None:
    mesh, recipe = read_mesh(source), segmenter.recipe
    polygon = mesh.polygon_of
    with TemporaryDirectory() as cache:
        [shape] = all_shapes(prepare([source], recipe.cover, recipe.votes, recipe.votes, cache=cache))
        labels = segmenter.label(shape, polygon)
    write_mesh(target.with_suffix(".ply"), mesh, face_colours=colours(labels, segmenter.labels))
    write_signal(target, labels[np.unique(polygon, return_index=True)[1]])

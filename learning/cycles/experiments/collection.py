"""A collection of meshes with ground truth, and how far a match on one of them is from the right answer."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import dijkstra

from geometry.arrays import Floats, Ints
from geometry.io import mesh_files
from geometry.matching.errors import distances_from, edge_graph
from geometry.mesh import Mesh
from hurwitz.errors import InputError
from hurwitz.files import files_under, stem_of
from learning.data.points import read_vertex_numbers
from learning.data.samples import Sample, SignalFile
from learning.data.scanning import labelled_samples
from learning.data.signals import UNLABELLED, read_labels

TUNING_SHAPES = re.compile(r"tr_reg_0[0-2]\d")
"""FAUST's first 30 shapes, on which the settings of this experiment were chosen."""
LEAST_MESHES = 3
"""Fewer have no cycle."""


class Trial(NamedTuple):
    """(P,) source vertices, and for each the (P, n) distance from every target vertex to a right one."""

    points: Ints
    distances: Floats

    def errors(self, matches: Ints) -> Floats:
        """(P,) the errors of these (P,) target vertices."""
        return self.distances[np.arange(len(matches)), matches]


@dataclass(frozen=True)
class KnownMeshes:
    """Meshes, each with a file of truth as its sample's `target`.

    Attributes:
        has_points: Whether those are FAUST's NAME.vts, whose rows correspond, and not part labels.
        left_out: How many tuning shapes the folder has that are not in the collection.
    """

    samples: list[Sample]
    has_points: bool
    left_out: int

    @classmethod
    def find(cls, folder: Path, limit: int) -> KnownMeshes:
        """The first meshes by name, or all if `limit` is 0. Tuning shapes are a last resort."""
        if not folder.is_dir():
            raise InputError(f"{folder} is not a folder")
        tables = {path.stem: path for path in files_under(folder, (".vts",))}
        if tables:
            paths = [path for path in mesh_files([folder]) if stem_of(path) in tables]
            samples = [
                Sample(stem_of(path), path, target=SignalFile(tables[stem_of(path)])) for path in paths
            ]
        else:
            samples = labelled_samples(folder)
        if len(samples) < LEAST_MESHES or 0 < limit < LEAST_MESHES:
            count = min(len(samples), limit or len(samples))
            raise InputError(
                f"{folder}: cycles need at least {LEAST_MESHES} meshes with ground truth, not {count}"
            )
        fresh = [sample for sample in samples if not _is_tuning_shape(sample)]
        usable = fresh if len(fresh) >= LEAST_MESHES else samples
        return cls(usable[: limit or None], bool(tables), len(samples) - len(usable))

    @property
    def meshes(self) -> list[Path]:
        return [Path(str(sample.mesh)) for sample in self.samples]

    @property
    def truth_files(self) -> list[Path]:
        targets = (sample.target for sample in self.samples)
        return [target.path for target in targets if isinstance(target, SignalFile)]

    @property
    def tuning_shapes(self) -> int:
        """How many of these meshes the settings were chosen on."""
        return sum(map(_is_tuning_shape, self.samples))

    def truths(self, meshes: list[Mesh]) -> list[Ints]:
        """For each mesh, the vertex of each corresponding point, or else the label of each vertex."""
        if not self.has_points:
            return [read_labels(sample, on="vertices") for sample in self.samples]
        points = [
            read_vertex_numbers(path, len(mesh.vertices))
            for path, mesh in zip(self.truth_files, meshes, strict=True)
        ]
        if len(set(map(len, points))) > 1:
            raise InputError("every .vts file must have the same number of rows")
        return points

    def trial(
        self,
        meshes: list[Mesh],
        truths: list[Ints],
        pair: tuple[int, int],
        count: int,
        rng: np.random.Generator,
    ) -> Trial:
        """`count` random points of the pair's first mesh, with their right answers on the second."""
        u, v = pair
        if self.has_points:
            return point_trial(meshes[v], truths[u], truths[v], count, rng)
        return label_trial(meshes[u], meshes[v], truths[u], truths[v], count, rng)


def _is_tuning_shape(sample: Sample) -> bool:
    return bool(TUNING_SHAPES.fullmatch(stem_of(str(sample.mesh))))


def point_trial(target: Mesh, ours: Ints, theirs: Ints, count: int, rng: np.random.Generator) -> Trial:
    """Random corresponding points, each of which has one right answer."""
    rows = rng.choice(len(ours), count)
    return Trial(ours[rows], distances_from(target, theirs[rows]))


def label_trial(
    source: Mesh,
    target: Mesh,
    ours: Ints,
    theirs: Ints,
    count: int,
    rng: np.random.Generator,
) -> Trial:
    """Vertices drawn by area, for each of which any vertex of the same part is right."""
    has_answer = np.isin(ours, theirs) & (ours != UNLABELLED)
    if not has_answer.any():
        raise InputError("two of the meshes have no label in common; use one category at a time")
    chances = source.vertex_areas * has_answer
    points = rng.choice(len(ours), count, p=chances / chances.sum())
    labels, label_of_point = np.unique(ours[points], return_inverse=True)
    graph = edge_graph(target)
    distances = [dijkstra(graph, False, np.flatnonzero(theirs == label), min_only=True) for label in labels]
    return Trial(points, np.array(distances)[label_of_point])

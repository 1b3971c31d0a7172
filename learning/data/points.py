"""Corresponding points, the target of learned matching: point i is the same place on every mesh."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from geometry.arrays import Ints
from geometry.io import read_values
from hurwitz.errors import InputError
from learning.data.cache import digest
from learning.data.samples import Sample, SignalFile
from learning.data.signals import UNLABELLED

POINTS = "vts"
"""The ending of a file of points, as in the remeshed FAUST and SCAPE."""


class Points(NamedTuple):
    """The vertex (P,) of each point, from 0. If they are just all the vertices, `triangles` is their key."""

    vertices: Ints
    triangles: str = ""
    on: Literal["vertices"] = "vertices"

    def at_vertices(self, count: int) -> Ints:
        """(count,) one of the points at each vertex, or -1."""
        numbers = np.full(count, UNLABELLED)
        numbers[self.vertices] = np.arange(len(self.vertices))
        return numbers


def read_points(sample: Sample) -> Points:
    """The points of a sample whose mesh is in memory. With no target, they are its vertices in order."""
    source: Any = sample.target
    count = len(sample.mesh.vertices)
    if source is None:
        return Points(np.arange(count), digest(sample.mesh.faces.astype(np.int64)))
    if isinstance(source, SignalFile):
        source = source.path
    if isinstance(source, str | os.PathLike):
        return Points(read_vertex_numbers(Path(source), count))
    vertices = np.asarray(source)
    if vertices.ndim != 1 or not np.isin(vertices, np.arange(count)).all():
        raise InputError(f"{sample.source}: its target must list vertices, from 0 to {count - 1}")
    return Points(vertices.astype(int))


def read_vertex_numbers(path: Path, count: int) -> Ints:
    """(P,) from 0, the vertices that a file lists from 1."""
    numbers = read_values(path)
    if numbers.size != len(numbers) or not np.isin(numbers, np.arange(1, count + 1)).all():
        raise InputError(f"{path}: expected one vertex number a line, from 1 to {count}")
    return numbers.ravel().astype(int) - 1


def require_alike(samples: Sequence[Sample]) -> None:
    """Refuse read samples whose points cannot be the same ones."""
    first = samples[0]
    for sample in samples[1:]:
        if sample.target.triangles != first.target.triangles:
            raise InputError(
                f"{sample.source} and {first.source} have different triangles, so their vertices need not "
                f"correspond; list corresponding vertices for every mesh, in STEM.{POINTS}"
            )
        if len(sample.target.vertices) != len(first.target.vertices):
            raise InputError(
                f"{sample.source} has {len(sample.target.vertices):,} corresponding points, "
                f"but {first.source} has {len(first.target.vertices):,}"
            )

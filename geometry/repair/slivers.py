"""Faces too flat to take cotangents of."""

from dataclasses import replace

import numpy as np

from geometry.arrays import Bools, Floats
from geometry.mesh import Mesh
from geometry.repair.draft import Draft
from geometry.repair.findings import Findings
from hurwitz.errors import InputError

FLATNESS = 1e-7
"""A face is degenerate if its height is at most this share of its longest side: float32's rounding."""


def longest_sides(mesh: Mesh) -> Floats:
    sides = mesh.lengths
    return np.maximum(np.maximum(sides[::3], sides[1::3]), sides[2::3])


def degenerate(mesh: Mesh) -> Bools:
    """(m,) whether each face has next to no area for its size."""
    return 2 * mesh.areas <= FLATNESS * longest_sides(mesh) ** 2


def mend_slivers(draft: Draft, found: Findings) -> Draft:
    """Give every face of a closed surface an area, and keep its topology."""
    bad = np.flatnonzero(degenerate(draft))
    found.add("degenerate", (draft.source[bad] >= 0).sum())
    # A corner that lies on the opposite side divides the face beyond it. That changes no geometry.
    for _ in range(8):
        if not len(bad):
            return draft
        bases = 3 * bad + draft.lengths.reshape(-1, 3)[bad].argmax(axis=1)
        left, right = (degenerate(Mesh(draft.vertices, faces)) for faces in draft.flipped_faces(bases))
        if (flipped := draft.flip(bases[~left & ~right])) is draft:
            break
        draft, bad = flipped, np.flatnonzero(degenerate(flipped))
    # What is left has that corner moved aside, by a ten-thousandth of the side at first.
    random = np.random.default_rng(0)
    for step in np.geomspace(1e-4, 0.3, 30):
        if not len(bad):
            return draft
        sides, vertices = draft.lengths.reshape(-1, 3)[bad], draft.vertices.copy()
        reach = np.where(sides.any(axis=1), sides.max(axis=1), np.median(draft.lengths))
        tips = draft.faces[bad, (sides.argmax(axis=1) + 2) % 3]
        vertices[tips] += step * reach[:, None] * random.normal(size=(len(bad), 3))
        draft = replace(draft, vertices=vertices)
        bad = np.flatnonzero(degenerate(draft))
    raise InputError(
        f"{len(bad):,} faces have no area, and their coordinates are too coarse to give them one"
    )

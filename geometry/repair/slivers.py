"""Faces too flat to take cotangents of."""

from dataclasses import replace

import numpy as np

from geometry.arrays import Bools, Floats, Ints
from geometry.mesh import Mesh
from geometry.repair.draft import Draft
from geometry.repair.findings import Findings
from hurwitz.errors import InputError

FLATNESS = 1e-7
"""A face is degenerate if its height is at most this share of its longest side: float32's rounding."""

FLIP_ROUNDS = 8
"""Each round mends the outermost of a row of degenerate faces. Longer rows are moved aside instead."""

NEEDLE = 10 * FLATNESS
"""A side that is shorter than this share of the longest leaves its face all but degenerate."""

NUDGES = np.geomspace(1e-4, 0.3, 30)
"""How far a corner is moved, round by round, as a share of its face's longest side."""


def longest_sides(mesh: Mesh) -> Floats:
    """(m,) the length of each face's longest side."""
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
    for _ in range(FLIP_ROUNDS):
        if not len(bad):
            return draft
        bases = 3 * bad + draft.lengths.reshape(-1, 3)[bad].argmax(axis=1)
        left, right = (degenerate(Mesh(draft.vertices, faces)) for faces in draft.flipped_faces(bases))
        flipped = draft.flip(bases[~left & ~right])
        if flipped is draft:
            break
        draft = flipped
        bad = np.flatnonzero(degenerate(draft))
    return move_aside(draft)


def move_aside(draft: Draft, movable: Bools | None = None) -> Draft:
    """Move a corner of each degenerate face at random, as little as gives the face an area.

    That is the corner opposite the longest side or, if given, those that are `movable` (n,).
    """
    random = np.random.default_rng(0)
    for nudge in NUDGES:
        bad = np.flatnonzero(degenerate(draft))
        if movable is not None:
            bad = bad[~_needles(draft, bad, movable)]
        if not len(bad):
            return draft
        sides = draft.lengths.reshape(-1, 3)[bad]
        reach = np.where(sides.any(axis=1), sides.max(axis=1), np.median(draft.lengths))
        if movable is None:
            moving = np.arange(3) == (sides.argmax(axis=1)[:, None] + 2) % 3
        else:
            moving = movable[draft.faces[bad]]
        rows, corners = np.nonzero(moving)
        vertices = draft.vertices.copy()
        vertices[draft.faces[bad[rows], corners]] += (
            nudge * reach[rows, None] * random.normal(size=(len(rows), 3))
        )
        draft = replace(draft, vertices=vertices)
    raise InputError(
        f"{len(bad):,} faces have no area, and their coordinates are too coarse to give them one"
    )


def _needles(draft: Draft, faces: Ints, movable: Bools) -> Bools:
    """Which of these faces have some area, and a fixed side too short for any move to give them much more."""
    sides = draft.lengths.reshape(-1, 3)[faces]
    fixed = ~movable[draft.faces[faces]]
    short = sides < NEEDLE * sides.max(axis=1, keepdims=True)
    return (short & fixed & np.roll(fixed, -1, axis=1)).any(axis=1) & (draft.areas[faces] > 0)

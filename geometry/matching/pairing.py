"""From two meshes to their match: piece by piece, and back to the meshes' own vertices."""

import numpy as np
from numpy.typing import ArrayLike

from geometry.arrays import Floats, Ints
from geometry.io import MeshLike, as_mesh
from geometry.matching.described import described_warps
from geometry.matching.landmarks import NO_LANDMARKS, LandmarksLike, as_landmarks
from geometry.matching.registration import Warp
from geometry.matching.result import Match
from geometry.matching.rigid import PROBES, Motion, best_motion, cloud, mean_distance
from geometry.matching.search import (
    Finalist,
    distortion,
    finalist_from,
    finalists,
    on_samples,
    polished,
    rigid_links,
)
from geometry.matching.subject import Subject, carried
from geometry.mesh import Mesh
from geometry.repair.graphs import best_of
from geometry.repair.nearest import nearest_points
from hurwitz.errors import InputError

SAME_SHAPE = 2e-4
"""Surfaces of unit area that a rigid motion brings so near, on average, need no bending."""

SMALL_PIECE_WEIGHT = 10
"""Of the small pieces' distance from the target, times their share of the area, beside a finalist's cost."""

Places = tuple[Ints, Floats]
"""Points of a mesh: their faces (p,), and their barycentric shares (p, 3)."""


def match(
    source: MeshLike,
    target: MeshLike,
    landmarks: LandmarksLike = None,
    *,
    descriptors: tuple[ArrayLike, ArrayLike] | None = None,
) -> Match:
    """Find the point of one mesh that corresponds to each vertex of another, with no training.

    The meshes should show the whole of one kind of thing, such as two people. They may differ in pose,
    size, position and triangles, and have holes, handles and loose pieces.

    Args:
        source: A `Mesh`, a (vertices, faces) pair, a trimesh object or a path.
        target: The same.
        landmarks: (k, 2) pairs of a source's and a target's vertex, from 0, or a file with a pair on each
            line. They are kept exactly. Without them, the tips of the limbs are paired.
        descriptors: A row for each vertex of the source, and for each of the target, that point the same
            way at corresponding places. They replace the search, as a trained network's do.

    Returns:
        The match. Its `vertices` are the target's vertex for each of the source's.

    Raises:
        InputError: A mesh or a landmark cannot be used.

    Examples:
        >>> from geometry.shapes import figure
        >>> man = figure(2)
        >>> match(man, Mesh(man.vertices[:, [1, 2, 0]], man.faces), landmarks=[[7, 7]]).method
        'rigid'
    """
    first = as_mesh(source)
    second = as_mesh(target)
    pairs = as_landmarks(landmarks, first, second)
    ours, theirs = (None, None) if descriptors is None else _checked(descriptors, first, second)
    return match_subjects(Subject.of(first, ours), Subject.of(second, theirs), pairs)


def _checked(descriptors: tuple[ArrayLike, ArrayLike], source: Mesh, target: Mesh) -> tuple[Floats, Floats]:
    ours, theirs = (np.asarray(rows, np.float32) for rows in descriptors)
    width = ours.shape[-1] if ours.ndim == 2 else 0
    wanted = ((len(source.vertices), width), (len(target.vertices), width))
    if width < 2 or (ours.shape, theirs.shape) != wanted:
        raise InputError(
            f"descriptors need a row of two or more numbers for each of {wanted[0][0]} and {wanted[1][0]} "
            f"vertices, not the shapes {ours.shape} and {theirs.shape}"
        )
    if not (np.isfinite(ours).all() and np.isfinite(theirs).all()):
        raise InputError("descriptors must be finite")
    return ours, theirs


def match_subjects(
    source: Subject, target: Subject, landmarks: Ints = NO_LANDMARKS, main: tuple[Warp, Warp] | None = None
) -> Match:
    """Pair the large pieces in order of area. `main` are the warps between the largest, if they are known."""
    count = min(source.large_pieces, target.large_pieces)
    is_described = source.descriptors is not None and count > 0
    if main is None and not is_described:
        motion, gap = best_motion(source.mesh, target.mesh, landmarks)
        if gap < SAME_SHAPE or not count:
            return _rigid(source.mesh, target.mesh, motion, gap, landmarks)
    warps = [] if main is None else [main]
    for number in range(len(warps), count):
        ours = source.bodies[number]
        theirs = target.bodies[number]
        on_piece = source.carriers(count)[0][landmarks[:, 0]] == number
        on_piece &= target.carriers(count)[0][landmarks[:, 1]] == number
        here = ours.nearest(source.mesh.vertices[landmarks[on_piece, 0]])
        there = theirs.nearest(target.mesh.vertices[landmarks[on_piece, 1]])
        pairs = np.column_stack([here, there])
        if is_described:
            descriptors = (source.body_descriptors[number], target.body_descriptors[number])
            warps.append(described_warps(ours, theirs, descriptors, pairs))
            continue
        found = finalists(ours, theirs, pairs)
        best = found[0] if number else _best_for_small_pieces(source, target, found, pairs, motion)
        warps.append(polished(ours, theirs, best, pairs))

    forward = _pinned(_places(source, target, [pair[0] for pair in warps]), target.mesh, landmarks)
    back = _pinned(_places(target, source, [pair[1] for pair in warps]), source.mesh, landmarks[:, ::-1])
    bodies = (source.bodies[0], target.bodies[0])
    change = distortion(*bodies, on_samples(*bodies, warps[0][0].links))
    return Match(
        source.mesh, target.mesh, *forward, "described" if is_described else "toric", 100 * change, _back=back
    )


def _best_for_small_pieces(
    source: Subject, target: Subject, found: list[Finalist], landmarks: Ints, motion: Motion
) -> Finalist:
    """The finalist of the largest pieces that also carries the small ones near the target.

    Only its spout and handle say how to turn a teapot. So the whole meshes' best `motion` is tried too.
    """
    small = Mesh(source.mesh.vertices, source.mesh.faces[source.piece >= source.large_pieces])
    if not small.areas.sum() > 0:
        return found[0]
    ours = source.bodies[0]
    theirs = target.bodies[0]
    between_bodies = Motion(
        motion.matrix * ours.scale / theirs.scale, (motion(ours.centre) - theirs.centre) / theirs.scale
    )
    moved = finalist_from(ours, theirs, rigid_links(ours, theirs, between_bodies), landmarks)
    points = cloud(small)[:PROBES]
    weight = float(SMALL_PIECE_WEIGHT * small.areas.sum() / source.mesh.areas.sum() / theirs.scale)

    def total(finalist: Finalist) -> float:
        return finalist.cost + weight * mean_distance(
            carried(points, ours, theirs, finalist.warp), target.mesh
        )

    return min([*found, moved], key=total)


def _rigid(source: Mesh, target: Mesh, motion: Motion, gap: float, landmarks: Ints) -> Match:
    moved = Mesh(motion(source.vertices), source.faces)
    forward = _pinned(nearest_points(target, moved.vertices), target, landmarks)
    back = _pinned(nearest_points(moved, target.vertices), source, landmarks[:, ::-1])
    return Match(source, target, *forward, "rigid", 100 * gap, _back=back)


def _places(source: Subject, target: Subject, warps: list[Warp]) -> Places:
    """Where the source's vertices land. A large piece lands on its partner, and a small one on any piece."""
    vertices = source.mesh.vertices
    carrier, loose = source.carriers(len(warps))
    points = np.empty_like(vertices)
    for number, warp in enumerate(warps):
        own = carrier == number
        points[own] = carried(vertices[own], source.bodies[number], target.bodies[number], warp)
    no_piece = target.piece.max() + 1
    return nearest_points(target.mesh, points, (target.piece, np.where(loose, no_piece, carrier)))


def _pinned(places: Places, target: Mesh, landmarks: Ints) -> Places:
    """The places, with each landmark exactly at its partner, unless that is in no face."""
    faces, shares = places
    if len(landmarks):
        corners = best_of(target.tails, np.repeat(target.areas, 3), len(target.vertices))[landmarks[:, 1]]
        pinned = landmarks[corners >= 0, 0]
        faces[pinned] = corners[corners >= 0] // 3
        shares[pinned] = np.eye(3)[corners[corners >= 0] % 3]
    return faces, shares

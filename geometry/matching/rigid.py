"""The similarity that best lays one mesh on another, by iterated closest points (Besl and McKay, 1992)."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from geometry.arrays import Floats, Ints
from geometry.matching.registration import best_rotations
from geometry.mesh import Mesh
from geometry.repair.nearest import TINY, nearest_points

CLOUD = 4000
PROBES = 400
"""Points drawn on each mesh, and how many of them seek their nearest on the other."""

STEPS = 12

PREFERENCE = 0.9
"""A later start wins only if its gap is below this share of the best. So a symmetric shape is not turned."""


@dataclass(frozen=True, eq=False, repr=False)
class Motion:
    """The similarity x -> `x @ matrix + shift`."""

    matrix: Floats
    shift: Floats

    def __call__(self, points: Floats) -> Floats:
        return points @ self.matrix + self.shift


def best_motion(source: Mesh, target: Mesh, landmarks: Ints) -> tuple[Motion, float]:
    """The best motion, and the mean distance that it leaves between the surfaces, at unit area.

    The starts are the landmarks' own fit if there are three, or else the files' pose and the four ways to
    align the principal axes. A landmark's distance from its partner counts in the result.
    """
    ours = cloud(source)
    theirs = cloud(target)
    size = np.sqrt(target.areas.sum())
    our_centre, our_spread = _moments(source)
    their_centre, their_spread = _moments(target)
    scale = np.sqrt(np.trace(their_spread) / np.trace(our_spread))
    marks = source.vertices[landmarks[:, 0]]
    partners = target.vertices[landmarks[:, 1]]
    if len(landmarks) >= 3:
        turns = [best_rotations((marks - our_centre).T @ (partners - their_centre))]
    else:
        signs = np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]])
        turns = [np.eye(3), *(_axes(our_spread) * row @ _axes(their_spread).T for row in signs)]

    def gap(motion: Motion) -> float:
        moved = Mesh(motion(source.vertices), source.faces)
        apart = (mean_distance(motion(ours[:PROBES]), target) + mean_distance(theirs[:PROBES], moved)) / 2
        missed = np.linalg.norm(motion(marks) - partners, axis=1).sum() / max(len(marks), 1)
        return float((apart + missed / 10) / size)

    starts = [Motion(scale * turn, their_centre - scale * our_centre @ turn) for turn in turns]
    trees = (KDTree(ours), KDTree(theirs))
    best = (starts[0], np.inf)
    for motion in starts + [_iterated(start, *trees, scale) for start in starts]:
        found = gap(motion)
        if found < PREFERENCE * best[1] - 1e-6:
            best = (motion, found)
    return best


def cloud(mesh: Mesh) -> Floats:
    """(CLOUD, 3) points drawn evenly on a mesh."""
    generator = np.random.default_rng(0)
    faces = generator.choice(len(mesh.faces), CLOUD, p=mesh.areas / mesh.areas.sum())
    return np.einsum("pc,pci->pi", generator.dirichlet(np.ones(3), CLOUD), mesh.vertices[mesh.faces[faces]])


def _moments(mesh: Mesh) -> tuple[Floats, Floats]:
    """The surface's centre, and its covariance (3, 3). The midpoints of the sides integrate both exactly."""
    middles = (mesh.vertices[mesh.tails] + mesh.vertices[mesh.heads]) / 2
    weights = np.repeat(mesh.areas, 3) / mesh.areas.sum() + TINY
    return np.average(middles, axis=0, weights=weights), np.cov(middles.T, aweights=weights, ddof=0)


def _axes(spread: Floats) -> Floats:
    """(3, 3) the principal axes, as the columns of a rotation."""
    axes = np.linalg.eigh(spread)[1]
    return axes * np.sign(np.linalg.det(axes))


def mean_distance(points: Floats, mesh: Mesh) -> float:
    """The mean distance of some points from a mesh."""
    faces, shares = nearest_points(mesh, points)
    feet = np.einsum("pc,pci->pi", shares, mesh.vertices[mesh.faces[faces]])
    return float(np.linalg.norm(feet - points, axis=1).mean())


def _iterated(motion: Motion, ours: KDTree, theirs: KDTree, scale: float) -> Motion:
    """Pair the probes of each cloud with their nearest in the other, and fit the motion anew."""
    for _ in range(STEPS):
        back = (theirs.data[:PROBES] - motion.shift) @ motion.matrix.T / scale**2
        here = np.vstack([ours.data[:PROBES], ours.data[ours.query(back)[1]]])
        there = np.vstack([theirs.data[theirs.query(motion(ours.data[:PROBES]))[1]], theirs.data[:PROBES]])
        matrix = scale * best_rotations((here - here.mean(axis=0)).T @ (there - there.mean(axis=0)))
        motion = Motion(matrix, there.mean(axis=0) - here.mean(axis=0) @ matrix)
    return motion

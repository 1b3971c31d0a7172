"""Bend one body onto another, as rigidly as possible (Sorkine and Alexa, 2007).

The source's vertices x move to y. With a rotation R_c for each sample's cell, they minimise

    stiffness * sum over edges of w_ij |y_i - y_j - R_c (x_i - x_j)|^2  +  sum over links of a |y_i - t|^2,

where w are cotangent weights and a areas. Each step renews the links: the samples of either body take the
nearest vertex of the other, by position and normal. The goal t is the foot of y_i on the tangent plane of
its linked vertex, so that the source slides freely along the target.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, diags_array
from scipy.sparse.linalg import splu

from geometry.arrays import Floats, Ints
from geometry.laplacian import half_cotangents
from geometry.matching.body import Body, vertex_normals
from geometry.matching.spectral import Links, nearest_links, nearest_rows
from geometry.mesh import Mesh

WEIGHT_RANGE = (0.05, 5.0)
"""Cotangent weights are kept in it: a negative one would reward stretching."""

NORMAL_WEIGHT = 0.03
"""Normals 60 degrees apart count as much as this distance."""

LANDMARK_WEIGHT = 0.01
"""A landmark pulls as hard as this share of the surface."""

REACH = 0.02
"""A cell's rotation also fits the cells about it, with Gaussian weights of this radius."""

MOMENTUM = 0.8
"""The share of its last move that a vertex repeats. Sliding takes hundreds of steps without it."""

DENSE_STEPS = 2
"""The last steps link every vertex, and not only the samples."""


@dataclass(frozen=True, eq=False, repr=False)
class Warp:
    """The source's vertices (n, 3) `moved` onto the target, and the `turns` (n, 3, 3) of their surroundings.

    A small offset d from a vertex becomes `d @ turn`. `strain` is the root mean square change of an edge,
    beyond its rotation, over its length. `gap` is that of the distance between `links`, normals included.
    """

    moved: Floats
    turns: Floats
    links: Links
    strain: float
    gap: float


def best_rotations(covariances: Floats) -> Floats:
    """The rotation R that maximises tr(R' S), for each S of (..., 3, 3). It never mirrors."""
    left, _, right = np.linalg.svd(covariances)
    left[..., 2] *= np.sign(np.linalg.det(left @ right))[..., None]
    return left @ right


@dataclass(frozen=True, eq=False, repr=False)
class Shell:
    """The elastic energy of a body, which is y' L y - R . K y + `rest` / 2 for rotations R (3s, 3).

    Attributes:
        laplacian: (n, n) L.
        covariances: (3s, n) K, which takes y to each cell's sum of w_ij (x_i - x_j) (y_i - y_j)'.
        blur: (s, s) the Gaussian weights of the cells about each.
        rest: The sum over half-edges of w_ij |x_i - x_j|^2.
    """

    laplacian: csr_array
    covariances: csr_array
    blur: csr_array
    rest: float

    @classmethod
    def of(cls, body: Body) -> Shell:
        mesh = body.mesh
        sampling = body.sampling
        halves = half_cotangents(mesh).ravel()
        weights = np.clip(halves + halves[mesh.twins], *WEIGHT_RANGE)
        edges = np.arange(len(weights))
        signs = np.repeat([1.0, -1.0], len(edges))
        differences = csr_array((signs, (np.tile(edges, 2), np.concatenate([mesh.tails, mesh.heads]))))
        sides = differences @ mesh.vertices
        rows = 3 * sampling.cell[mesh.tails, None] + np.arange(3)
        by_cell = csr_array(
            ((weights[:, None] * sides).ravel(), (rows.ravel(), np.repeat(edges, 3))),
            shape=(3 * len(sampling.vertices), len(edges)),
        )
        radii = sampling.distances.astype(float) / REACH
        return cls(
            laplacian=csr_array(differences.T @ diags_array(weights / 2) @ differences),
            covariances=by_cell @ differences,
            blur=csr_array(np.exp(-(radii**2) / 2) * (radii < 4)),
            rest=float(weights @ np.square(sides).sum(axis=1)),
        )

    def rotations(self, moved: Floats) -> Floats:
        """(s, 3, 3) the local step."""
        return best_rotations((self.blur @ (self.covariances @ moved).reshape(-1, 9)).reshape(-1, 3, 3))

    def positions(self, rotations: Floats, stiffness: float, pulls: csr_array, goals: Floats) -> Floats:
        """(n, 3) the global step, where `pulls` (n, links) ties each link's vertex to its goal."""
        system = (stiffness * self.laplacian + diags_array(pulls.sum(axis=1))).tocsc()
        factor = splu(system, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
        return factor.solve(pulls @ goals + stiffness / 2 * (self.covariances.T @ rotations.reshape(-1, 3)))

    def strain(self, moved: Floats, rotations: Floats) -> float:
        kept = np.vdot(rotations, self.covariances @ moved)
        energy = 2 * np.vdot(moved, self.laplacian @ moved) - 2 * kept + self.rest
        return float(np.sqrt(max(energy, 0) / self.rest))


def register(source: Body, target: Body, links: Links, landmarks: Ints, stiffnesses: Sequence[float]) -> Warp:
    """Start from links between the vertices, keep the (k, 2) landmarks, and take a step at each stiffness."""
    steps = len(stiffnesses)
    shell = Shell.of(source)
    count = len(source.mesh.vertices)
    places = target.mesh.vertices
    theirs = np.hstack([places, NORMAL_WEIGHT * target.normals])
    pairs, areas = _dense_pairs(source, target, links)
    moved = places[links.forward]
    solved = moved
    for step, stiffness in enumerate(stiffnesses):
        goals = places[pairs[1]]
        if step > 0:
            normals = target.normals[pairs[1]]
            starts = moved[pairs[0]]
            goals = starts + normals * ((goals - starts) * normals).sum(axis=1, keepdims=True)
        weights = np.concatenate([areas, np.full(len(landmarks), LANDMARK_WEIGHT)])
        pulled = np.concatenate([pairs[0], landmarks[:, 0]])
        pulls = csr_array((weights, (pulled, np.arange(len(pulled)))), shape=(count, len(pulled)))
        rotations = shell.rotations(moved)
        before = solved
        solved = shell.positions(rotations, stiffness, pulls, np.vstack([goals, places[landmarks[:, 1]]]))
        moved = solved + MOMENTUM * (solved - before) if 1 < step < steps - 1 else solved

        ours = np.hstack([moved, NORMAL_WEIGHT * vertex_normals(Mesh(moved, source.mesh.faces))])
        if step >= steps - DENSE_STEPS:
            links = nearest_links(ours, theirs)
            pairs, areas = _dense_pairs(source, target, links)
        else:
            pairs, areas = _sampled_pairs(source, target, ours, theirs)
    gap = np.sqrt(np.average(np.square(ours[pairs[0]] - theirs[pairs[1]]).sum(axis=1), weights=areas))
    return Warp(moved, rotations[source.sampling.cell], links, shell.strain(moved, rotations), float(gap))


def _dense_pairs(source: Body, target: Body, links: Links) -> tuple[Ints, Floats]:
    """(2, links) the source's and the target's vertex of every link, and its area."""
    ours = np.concatenate([np.arange(len(links.forward)), links.backward])
    theirs = np.concatenate([links.forward, np.arange(len(links.backward))])
    return np.stack([ours, theirs]), np.concatenate([source.mesh.vertex_areas, target.mesh.vertex_areas])


def _sampled_pairs(source: Body, target: Body, ours: Floats, theirs: Floats) -> tuple[Ints, Floats]:
    """The same for new links of the samples alone, given the rows that describe the vertices."""
    here = source.sampling
    there = target.sampling
    first = np.concatenate([here.vertices, nearest_rows(theirs[there.vertices], ours)])
    second = np.concatenate([nearest_rows(ours[here.vertices], theirs), there.vertices])
    return np.stack([first, second]), np.concatenate([here.areas, there.areas])

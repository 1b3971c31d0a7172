"""The Tutte embedding of a toric cover: Equations 11-14 of Appendix G, for any positive weights.

Points of the plane are complex numbers u + iv. Each node has one unknown position, and a sheet's rim
adds fixed lattice vectors to it, so Equations 13 and 14 hold by construction and the system is the
cover's own Laplacian. Positive weights make the map a bijection (Gortler, Gotsman and Thurston, 2006).
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csc_array
from scipy.sparse.linalg import splu

from geometry.arrays import Complexes, Floats, Ints, sums
from geometry.cover.glue import Cover
from geometry.flattening.periods import rim_shifts
from geometry.flattening.solver import cholesky
from geometry.flattening.solver.dissect import elimination_blocks
from geometry.flattening.solver.pattern import Pattern, analyse
from geometry.laplacian import half_cotangents

NEGATIVE_WEIGHT = 0.01
"""What the paper's code puts in place of a cotangent weight that is not positive."""

ZERO_WEIGHT = 1e-9
"""The diagonal of a rectangle has a weight of zero, which rounding must not make positive."""

LARGEST_WEIGHT = 1e7
"""Beyond this, a sliver's weight would round its neighbours' weights away."""

SUPERLU_OPTIONS = {"permc_spec": "MMD_AT_PLUS_A", "diag_pivot_thresh": 0, "options": {"SymmetricMode": True}}
"""SuperLU's fastest settings for a Laplacian."""

MOST_REDUCTIONS = 100
TIE = 1e-9
"""Gauss's reduction leaves a basis alone if only rounding could improve it."""


@dataclass(frozen=True, eq=False)
class TutteSystem:
    """All that a solve needs except the weights. The cover has d copies of each of the mesh's e edges.

    Attributes:
        sides: (e,) a half-edge of each edge of the mesh.
        tails, heads: (d * e,) the nodes of each copy.
        shifts: (d, slots) the lattice vector of each slot.
        jumps: (d * e,) the lattice vector along each copy.
        pattern: That of the Cholesky factor, or None to leave the system to SuperLU.
    """

    cover: Cover
    sides: Ints
    tails: Ints
    heads: Ints
    shifts: Complexes
    jumps: Complexes
    pattern: Pattern | None

    def solve(self, weights: Floats) -> Complexes:
        """(d, slots) the positions for weights (e,) or (d, e), on the lattice basis that shears least.

        Each node i satisfies: the sum over its edges of w_ij (x_j + jump_ij - x_i) is zero.
        """
        weights = np.broadcast_to(weights, (len(self.shifts), len(self.sides))).ravel()
        size = self.cover.size
        seam = np.flatnonzero(self.jumps)
        degrees = sums(self.tails, weights, size) + sums(self.heads, weights, size)
        tails = self.tails[seam]
        heads = self.heads[seam]
        jumps = self.jumps[seam]
        load = np.zeros(size, complex)
        np.add.at(load, tails, weights[seam] * jumps)
        np.subtract.at(load, heads, weights[seam] * jumps)
        nodes = self._solve_laplacian(weights, degrees, load)

        # For a harmonic map, the Dirichlet form and the area are both sums along the seams.
        flux = weights[seam] * (nodes[heads] - nodes[tails] + jumps)
        gram = _pairs(flux).T @ _pairs(jumps)
        points = nodes.take(self.cover.nodes) + self.shifts
        rim = points[:, self.cover.disk.inner :]
        orientation = np.sign((rim.conj() * np.roll(rim, -1, axis=1)).imag.sum())
        first, second = reduced_basis(gram, orientation) @ (1, 1j)
        return points.real * first + points.imag * second

    def _solve_laplacian(self, weights: Floats, degrees: Floats, load: Complexes) -> Complexes:
        if self.pattern is not None:
            return cholesky.solve(self.pattern, weights, degrees, load)
        nodes = np.arange(len(degrees))
        rows = np.concatenate([self.tails, self.heads, nodes])
        columns = np.concatenate([self.heads, self.tails, nodes])
        values = np.concatenate([-weights, -weights, degrees])
        values[-1] *= 2  # Grounds the last node.
        factor = splu(csc_array((values, (rows, columns))), **SUPERLU_OPTIONS)
        return factor.solve(_pairs(load)) @ (1, 1j)

    def cotangents(self) -> Floats:
        """(e,) the weights of the paper's map."""
        halves = half_cotangents(self.cover.mesh).ravel()
        weights = halves[self.sides] + halves[self.cover.mesh.twins[self.sides]]
        return np.where(weights > ZERO_WEIGHT, np.minimum(weights, LARGEST_WEIGHT), NEGATIVE_WEIGHT)

    def harmonic(self) -> Complexes:
        """(d, slots) the paper's map."""
        return self.solve(self.cotangents())


def tutte_system(cover: Cover, leaves: Ints | None = None) -> TutteSystem:
    """Prepare to flatten a genus-1 cover; `leaves` are the disk's `leaf_patches`.

    Without them the solver is SuperLU, which is as fast on a tiny cover and has nothing to compile.
    """
    twins = cover.mesh.twins
    sides = np.flatnonzero(twins > np.arange(len(twins)))
    if leaves is not None:
        # Neighbours in the factor stay together.
        sides = sides[np.argsort(leaves[sides // 3], kind="stable")]
    tail_slots, head_slots = cover.disk.ends(sides)
    tails = cover.nodes.take(tail_slots, axis=1).ravel()
    heads = cover.nodes.take(head_slots, axis=1).ravel()
    shifts = np.zeros(cover.nodes.shape, complex)
    shifts[:, cover.disk.inner :] = rim_shifts(cover)
    jumps = np.zeros((len(shifts), len(sides)), complex)
    at_rim = np.maximum(tail_slots, head_slots) >= cover.disk.inner
    jumps[:, at_rim] = shifts[:, head_slots[at_rim]] - shifts[:, tail_slots[at_rim]]
    pattern = None if leaves is None else analyse(tails, heads, elimination_blocks(cover, leaves))
    return TutteSystem(cover, sides, tails, heads, shifts, jumps.ravel(), pattern)


def reduced_basis(gram: Floats, orientation: float) -> Floats:
    """The integer matrix U of determinant `orientation` that minimises the trace of U' gram U (Gauss)."""
    basis = np.diag([1.0, orientation])
    for _ in range(MOST_REDUCTIONS):
        (first, mixed), (_, second) = basis.T @ gram @ basis
        if first > second * (1 + TIE):
            basis = basis @ [[0, -1], [1, 0]]
        elif abs(mixed) > first * (0.5 + TIE):
            basis = basis @ [[1, -np.rint(mixed / first)], [0, 1]]
        else:
            break
    return basis


def _pairs(points: Complexes) -> Floats:
    """(p, 2) the real and imaginary parts."""
    return points.view(float).reshape(-1, 2)

"""The space on which H = sum of v_e v_e^T over E0 + sum of w_c v_c v_c^T acts, and its spectrum there.

With no measured edges this is the cycle space. Each measured edge adds its own direction, which
gives the cycle space of the graph with those edges contracted: every edge vector, once the
measured edges connect each component. Outside it H is zero whatever the weights.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import linalg, sparse
from scipy.sparse import csgraph
from scipy.sparse.linalg import LinearOperator, SuperLU, eigsh, splu

from geometry.arrays import Floats, Ints
from hurwitz.errors import InputError
from learning.cycles.cycleset import CycleSet
from learning.cycles.graph import MappingGraph

DENSE = 600
"""The largest dimension at which whole eigendecompositions are quick."""
SINGULAR = 1e-12
"""An eigenvalue below this part of the greatest is zero but for rounding."""
PROJECTOR_BLOCK = 32
"""Vertices whose flows are solved for at once."""
LANCZOS_VECTORS = 64
"""ARPACK's basis. A flat spectrum has crowded ends, which its default of 20 separates slowly."""
LANCZOS_TOLERANCE = 1e-6


def edge_indices(graph: MappingGraph, edges: Iterable[int]) -> Ints:
    """Sorted edge indices, from indices or from a mask of all the edges."""
    given = np.array(list(edges))
    if given.dtype == bool and given.shape == (graph.size,):
        return np.flatnonzero(given)
    if given.dtype == bool or not np.isin(given, np.arange(graph.size)).all():
        raise InputError(f"measured edges must be indices below {graph.size}, or a mask of that length")
    return np.unique(given.astype(np.int64))


def checked_weights(cycles: CycleSet, weights: Floats | None) -> Floats:
    """One weight a cycle; None gives equal weights with the sum of |v_c|^2 w_c equal to D."""
    if weights is None:
        return np.full(len(cycles), cycles.graph.dimension / max(len(cycles.edges), 1))
    weights = np.asarray(weights, dtype=float)
    if weights.shape != (len(cycles),) or not (np.isfinite(weights) & (weights >= 0)).all():
        raise InputError(f"{len(cycles)} cycles need as many finite weights, none of them negative")
    return weights


@dataclass(frozen=True)
class Spectrum:
    """The two ends of the spectrum of H on its range.

    Args:
        lowest: The least eigenvalue, s1.
        highest: The greatest, s2.

    Examples:
        >>> Spectrum(0.5, 1.5).condition_number
        3.0
    """

    lowest: float
    highest: float

    @property
    def spread(self) -> float:
        """s2 - s1, the objective of program (3)."""
        return self.highest - self.lowest

    @property
    def condition_number(self) -> float:
        """Infinite if some direction is left free."""
        return self.highest / self.lowest if self.lowest > SINGULAR * self.highest else float("inf")


@dataclass(frozen=True, eq=False)
class Terms:
    """The matrix sum of weights[i] v_i v_i^T, where v_i is row i of `vectors`."""

    vectors: sparse.csr_array
    weights: Floats

    def __add__(self, other: Terms) -> Terms:
        vectors = sparse.vstack([self.vectors, other.vectors], format="csr")
        return Terms(vectors, np.concatenate([self.weights, other.weights]))

    def __matmul__(self, values: Floats) -> Floats:
        circulations = self.vectors @ values
        return self.vectors.T @ (self.weights * circulations.T).T

    @property
    def trace(self) -> float:
        return float(self.weights @ self.vectors.power(2).sum(axis=1))

    def matrix(self, edges: Ints | slice = slice(None)) -> sparse.csr_array:
        """The rows and columns of these edges."""
        vectors = self.vectors[:, edges]
        return sparse.csr_array(vectors.T @ (sparse.diags_array(self.weights) @ vectors))


@dataclass(frozen=True, eq=False)
class Space:
    """The range of H for a graph and the indices of its measured edges."""

    graph: MappingGraph
    measured: Ints

    @cached_property
    def contracted(self) -> MappingGraph:
        """The graph whose cycle space this is."""
        return self.graph.contract(self.measured)

    @property
    def dimension(self) -> int:
        return self.contracted.dimension

    @property
    def is_small(self) -> bool:
        """Whether whole eigendecompositions are quick."""
        return self.dimension <= DENSE

    @cached_property
    def data_terms(self) -> Terms:
        """The part of H that the measured edges give."""
        identity = sparse.eye_array(self.graph.size, format="csr")
        return Terms(identity[self.measured], np.ones(len(self.measured)))

    @cached_property
    def free(self) -> Ints:
        """The contracted graph's vertices, but for one in each component."""
        _, grounded = np.unique(self.contracted.component, return_index=True)
        return np.delete(np.arange(self.contracted.order), grounded)

    @cached_property
    def gradients(self) -> sparse.csr_array:
        """(m, m - dimension) independent columns that span the orthogonal complement."""
        return self.contracted.incidence[:, self.free]

    @cached_property
    def laplacian(self) -> SuperLU:
        """The factorised Gram matrix of `gradients`."""
        matrix = sparse.csc_array(self.gradients.T @ self.gradients)
        return splu(matrix, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})

    def project(self, values: Floats) -> Floats:
        """P x = x - G (G^T G)^-1 G^T x, the part in the space of (m,) or (m, k) values; G is `gradients`."""
        if not self.gradients.shape[1]:
            return values
        outside = self.gradients @ self.laplacian.solve(self.gradients.T @ values)
        return values - outside.astype(values.dtype)

    def projector(self) -> Floats:
        """P as an (m, m) float32 matrix, built a few vertices at a time so that nothing else is as large."""
        size, count = self.gradients.shape
        matrix = np.eye(size, dtype=np.float32)
        for first in range(0, count, PROJECTOR_BLOCK):
            block = self.gradients[:, first : first + PROJECTOR_BLOCK].astype(np.float32)
            flows = self.gradients @ self.laplacian.solve(np.eye(count, block.shape[1], -first))
            rows = np.flatnonzero(np.diff(block.indptr))
            matrix[rows] -= block[rows] @ flows.T.astype(np.float32, order="C")
        return matrix

    @cached_property
    def chords(self) -> Ints:
        """The edges outside a spanning forest. A vector of the space is fixed by its values on them."""
        graph = self.contracted
        pairs, first = np.unique(np.sort(graph.edges).astype(np.int32), axis=0, return_index=True)
        # Each entry is an edge's index plus one, which the spanning tree hands back.
        labelled = sparse.csr_array((first + 1.0, tuple(pairs.T)), shape=(graph.order, graph.order))
        forest = csgraph.minimum_spanning_tree(labelled).data.astype(int) - 1
        return np.delete(np.arange(graph.size), forest)

    @cached_property
    def frame(self) -> Floats:
        """The square matrix that takes a vector's values on `chords` to orthonormal coordinates."""
        units = np.zeros((self.graph.size, self.dimension))
        units[self.chords, np.arange(self.dimension)] = 1
        factor = np.linalg.cholesky(self.project(units)[self.chords])
        return linalg.solve_triangular(factor, np.eye(self.dimension), lower=True)

    def edge_vectors(self, coordinates: Floats) -> Floats:
        """The (m, k) vectors of the space that have these (dimension, k) orthonormal coordinates."""
        on_chords = np.zeros((self.graph.size, coordinates.shape[1]))
        on_chords[self.chords] = self.frame.T @ coordinates
        return self.project(on_chords)

    def dense(self, terms: Terms) -> Floats:
        """A sum of terms in orthonormal coordinates."""
        return self.frame @ (terms.matrix(self.chords) @ self.frame.T)

    def spectrum(self, terms: Terms) -> Spectrum:
        """By a whole decomposition up to dimension DENSE, and by Lanczos iteration above it."""
        if not self.dimension:
            return Spectrum(1.0, 1.0)
        values = np.linalg.eigvalsh(self.dense(terms)) if self.is_small else self._extreme_eigenvalues(terms)
        return Spectrum(max(float(values.min()), 0.0), float(values.max()))

    def _extreme_eigenvalues(self, terms: Terms) -> Floats:
        """From H + mean * (2 I - P).

        That moves the complement of the space to the mean eigenvalue, and then everything up by as much
        again, because ARPACK's relative tolerance could never be met at zero.
        """
        mean = terms.trace / self.dimension
        if not mean:
            return np.zeros(2)
        size = self.graph.size
        shifted = LinearOperator(
            (size, size), lambda x: terms @ x + mean * (2 * x - self.project(x)), dtype=float
        )
        start = np.random.default_rng(0).standard_normal(size)
        ends = eigsh(
            shifted,
            2,
            which="BE",
            v0=start,
            ncv=LANCZOS_VECTORS,
            tol=LANCZOS_TOLERANCE,
            return_eigenvectors=False,
        )
        return ends - mean


def spectrum(cycles: CycleSet, weights: Floats | None = None, measured: Iterable[int] = ()) -> Spectrum:
    """The extreme eigenvalues of H in Equation (2), on its range.

    Args:
        cycles: N cycles of a graph.
        weights: (N,) their weights. By default all are equal, and lambda is the dimension D.
        measured: The edges E0, as indices or a mask.

    Returns:
        The least and the greatest eigenvalue, with their spread and ratio.

    Examples:
        >>> from learning.cycles import fundamental_basis, random_graph
        >>> round(spectrum(fundamental_basis(random_graph(5, 4))).condition_number, 6)
        5.0
    """
    space = Space(cycles.graph, edge_indices(cycles.graph, measured))
    return space.spectrum(space.data_terms + Terms(cycles.vectors, checked_weights(cycles, weights)))

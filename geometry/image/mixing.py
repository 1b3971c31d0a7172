"""Moving signals by sparse matrices whose rows sum to one. Numbers are averaged; labels vote."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from geometry.arrays import Floats, Ints, sums


def mixture(indices: Ints, weights: Floats, sources: int) -> csr_array:
    """The matrix whose row i takes weights[i] of the sources indices[i]; both are (rows, width)."""
    rows, width = indices.shape
    starts = np.arange(0, rows * width + 1, width, dtype=np.int32)
    return csr_array((weights.ravel(), indices.ravel(), starts), shape=(rows, sources))


def averaging(groups: Ints, weights: Floats, count: int) -> csr_array:
    """The (count, members) matrix of each group's weighted mean. A member of group -1 is left out."""
    members, shape = np.flatnonzero(groups >= 0), (count, len(groups))
    # A copy that has shrunk to rounding noise counts for nothing, unless all its fellows have too.
    groups, weights = groups[members], np.maximum(weights[members], 1e-200)
    shares = weights / sums(groups, weights)[groups]
    return csr_array((shares, (groups, members)), shape=shape)


def transfer(matrix: csr_array, values: NDArray) -> NDArray:
    """Apply the matrix to values (sources, ...). All but floats are labels, and keep their type."""
    columns = values.reshape(len(values), -1)
    if np.issubdtype(values.dtype, np.inexact):
        result = matrix @ columns.astype(np.result_type(columns, matrix.dtype), copy=False)
    else:
        result = np.stack([_vote(matrix, labels) for labels in columns.T], axis=1)
    return result.astype(values.dtype, copy=False).reshape(-1, *values.shape[1:])


def _vote(matrix: csr_array, labels: NDArray) -> NDArray:
    names, codes = np.unique(labels, return_inverse=True)
    votes = matrix @ mixture(codes[:, None], np.ones(len(codes)), len(names))
    starts = votes.indptr[:-1]
    most = np.repeat(np.maximum.reduceat(votes.data, starts), np.diff(votes.indptr))
    return names[np.minimum.reduceat(np.where(votes.data == most, votes.indices, len(names)), starts)]

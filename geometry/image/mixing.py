"""Moving signals by sparse matrices whose rows sum to one. Numbers are averaged; labels vote."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from geometry.arrays import Floats, Ints, sums

LEAST_WEIGHT = 1e-200
"""A copy that has shrunk to rounding noise counts for nothing, unless all its fellows have too."""


def mixture(indices: Ints, weights: Floats, sources: int) -> csr_array:
    """The matrix whose row i takes weights[i] of the sources indices[i]; both are (rows, width)."""
    rows, width = indices.shape
    starts = np.arange(0, rows * width + 1, width, dtype=np.int32)
    return csr_array((weights.ravel(), indices.ravel(), starts), shape=(rows, sources))


def selection(indices: Ints, sources: int) -> csr_array:
    """The matrix whose row i takes the source indices[i]."""
    return mixture(indices[:, None], np.ones(len(indices)), sources)


def averaging(groups: Ints, weights: Floats, count: int) -> csr_array:
    """The (count, members) matrix of each group's weighted mean. A member of group -1 is left out."""
    shape = (count, len(groups))
    members = np.flatnonzero(groups >= 0)
    groups = groups[members]
    weights = np.maximum(weights[members], LEAST_WEIGHT)
    return csr_array((weights / sums(groups, weights)[groups], (groups, members)), shape=shape)


def transfer(matrix: csr_array, values: NDArray) -> NDArray:
    """Apply the matrix to values (sources, ...). All but floats are labels, and keep their type.

    A NaN is a missing value, and is never blended: a row that has half or more of its weight on missing
    values is missing, and any other is the mean of the values that it has.

    >>> halves = mixture(np.array([[0, 1], [0, 1]]), np.array([[0.7, 0.3], [0.3, 0.7]]), 2)
    >>> transfer(halves, np.array([4.0, np.nan])).tolist()
    [4.0, nan]
    """
    columns = values.reshape(len(values), -1)
    if np.issubdtype(values.dtype, np.inexact):
        result = _blend(matrix, columns.astype(np.result_type(columns, matrix.dtype), copy=False))
    else:
        result = np.stack([_vote(matrix, labels) for labels in columns.T], axis=1)
    return result.astype(values.dtype, copy=False).reshape(len(result), *values.shape[1:])


def _blend(matrix: csr_array, columns: NDArray) -> NDArray:
    missing = np.isnan(columns)
    if not missing.any():
        return matrix @ columns
    present = matrix @ (~missing).astype(matrix.dtype)
    return matrix @ np.where(missing, 0, columns) / np.where(present > 0.5, present, np.nan)


def _vote(matrix: csr_array, labels: NDArray) -> NDArray:
    """Each row's label of the most weight; of equals, the least."""
    names, codes = np.unique(labels, return_inverse=True)
    votes = matrix @ selection(codes, len(names))
    starts = votes.indptr[:-1]
    most = np.repeat(np.maximum.reduceat(votes.data, starts), np.diff(votes.indptr))
    return names[np.minimum.reduceat(np.where(votes.data == most, votes.indices, len(names)), starts)]

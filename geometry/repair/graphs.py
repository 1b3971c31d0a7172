"""Grouping things, by links or by equality."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree

from geometry.arrays import Floats, Ints


def components(count: int, first: Ints, second: Ints) -> Ints:
    """A label for each node, equal along every link, and numbered in order of first appearance."""
    links = csr_array((np.ones(len(first)), (first, second)), shape=(count, count))
    return connected_components(links, directed=False)[1].astype(np.int64)


def face_components(partner: Ints) -> Ints:
    """The piece of each face, where half-edge h is glued to partner[h], or to nothing if that is -1."""
    count = len(partner) // 3
    across = np.where(partner < 0, np.arange(3 * count), partner) // 3
    links = csr_array((np.ones(3 * count), across, np.arange(0, 3 * count + 1, 3)), shape=(count, count))
    return connected_components(links, directed=False)[1].astype(np.int64)


def leaders(labels: Ints) -> Ints:
    """For each item, the first item with its label."""
    first = np.full(labels.max() + 1, len(labels))
    np.minimum.at(first, labels, np.arange(len(labels)))
    return first[labels]


def first_equal(rows: np.ndarray) -> Ints:
    """For each row of 64-bit numbers, the first row with the same bits.

    >>> first_equal(np.array([[1, 2], [2, 1], [1, 2]])).tolist()
    [0, 1, 0]
    """
    # Sorting one hash a row is ten times faster than sorting rows. A collision only misses a match.
    key = np.zeros(len(rows), np.uint64)
    for column in rows.view(np.uint64).T:
        key = (key ^ column ^ (column >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
        key ^= key >> np.uint64(29)
    first = leaders(np.unique(key, return_inverse=True)[1])
    return np.where((rows[first] == rows).all(axis=1), first, np.arange(len(rows)))


def heaviest_forest(count: int, first: Ints, second: Ints, weights: Floats | Ints) -> Ints:
    """The indices of the links in a spanning forest of the greatest weight."""
    order = np.argsort(-weights, kind="stable")
    low, high = np.minimum(first, second)[order], np.maximum(first, second)[order]
    ranks = np.unique(low * count + high, return_index=True)[1]
    links = csr_array((ranks + 1.0, (low[ranks], high[ranks])), shape=(count, count))
    return order[minimum_spanning_tree(links).data.astype(int) - 1]

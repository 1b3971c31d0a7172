"""Grouping things, by links or by equality."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order, connected_components, dijkstra, minimum_spanning_tree

from geometry.arrays import Bools, Floats, Ints

HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
"""2^64 over the golden ratio, which spreads nearby keys far apart (Knuth's multiplicative hashing)."""


def graph(count: int, first: Ints, second: Ints, weights: Floats | None = None) -> csr_array:
    """The links from `first` to `second` among `count` nodes."""
    weights = np.ones(len(first)) if weights is None else weights
    return csr_array((weights, (first, second)), shape=(count, count))


def components(count: int, first: Ints, second: Ints) -> Ints:
    """A label for each node, equal along every link, and numbered in order of first appearance."""
    return connected_components(graph(count, first, second), directed=False)[1].astype(np.int64)


def face_components(partner: Ints) -> Ints:
    """The piece of each face, where half-edge h is glued to partner[h], or to nothing if that is -1."""
    count = len(partner) // 3
    across = np.where(partner < 0, np.arange(3 * count), partner) // 3
    starts = np.arange(0, 3 * count + 1, 3, dtype=np.int32)
    links = csr_array((np.ones(3 * count), across.astype(np.int32), starts), shape=(count, count))
    return connected_components(links, directed=False)[1].astype(np.int64)


def leaders(labels: Ints) -> Ints:
    """For each item, the first item with its label."""
    first = np.full(labels.max() + 1, len(labels))
    np.minimum.at(first, labels, np.arange(len(labels)))
    return first[labels]


def best_of(labels: Ints, merits: Floats, count: int) -> Ints:
    """For each of `count` labels, its first item of the greatest merit, or -1. Label -1 is ignored.

    >>> best_of(np.array([0, 0, 2, -1]), np.array([1.0, 5, 2, 9]), 3).tolist()
    [1, -1, 2]
    """
    greatest = np.full(count + 1, -np.inf)
    np.maximum.at(greatest, labels, merits)
    winners = np.flatnonzero(merits == greatest[labels])[::-1]
    best = np.full(count + 1, -1)
    best[labels[winners]] = winners
    return best[:count]


def first_equal(rows: np.ndarray) -> Ints:
    """For each row of 64-bit numbers, the first row with the same bits.

    >>> first_equal(np.array([[1, 2], [2, 1], [1, 2]])).tolist()
    [0, 1, 0]
    """
    # Sorting one hash a row is ten times faster than sorting rows. A collision only misses a match.
    key = np.zeros(len(rows), np.uint64)
    for column in rows.view(np.uint64).T:
        key = (key ^ column ^ (column >> np.uint64(32))) * HASH_MULTIPLIER
        key ^= key >> np.uint64(29)
    first = leaders(np.unique(key, return_inverse=True)[1])
    return np.where((rows[first] == rows).all(axis=1), first, np.arange(len(rows)))


def heaviest_forest(count: int, first: Ints, second: Ints, weights: Floats | Ints) -> Ints:
    """The indices of the links in a spanning forest of the greatest weight."""
    order = np.argsort(-weights, kind="stable")
    low = np.minimum(first, second)[order]
    high = np.maximum(first, second)[order]
    ranks = np.unique(low * count + high, return_index=True)[1]
    forest = minimum_spanning_tree(graph(count, low[ranks], high[ranks], ranks + 1.0))
    return order[forest.data.astype(int) - 1]


def breadth_first_forest(count: int, first: Ints, second: Ints, roots: Ints) -> tuple[Ints, Ints]:
    """The nodes that the roots reach, parents first and roots left out, and each node's parent."""
    links = graph(count + 1, np.append(first, np.full(len(roots), count)), np.append(second, roots))
    order, parent = breadth_first_order(links, count)
    return order[1 + len(roots) :].astype(np.int64), parent[:count]


def nearest_known(known: Bools, tails: Ints, heads: Ints) -> Ints:
    """For each node of a graph, the known node that is the fewest links away."""
    if known.all():
        return np.arange(len(known))
    inward = ~known[heads]
    tails = tails[inward]
    links = graph(len(known), tails, heads[inward])
    border = np.unique(tails[known[tails]])
    sources = dijkstra(links, indices=border, min_only=True, return_predecessors=True)[2]
    return np.where(known, np.arange(len(known)), sources)

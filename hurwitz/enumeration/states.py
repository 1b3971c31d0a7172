"""What the first factors of a tuple pass on to the rest, and the symmetry that is left to break.

The ways to finish a tuple, up to conjugation, depend on its first factors only through their product, their
orbits (here called pieces) and their centraliser. That is a state. Millions of beginnings share a few
hundred states, so each state is searched once.

A state is an array with a column per sheet and these rows:

- PRODUCT, the product so far;
- PIECE, the first sheet of the sheet's piece;
- COLOUR, the first sheet of the sheet's orbit under the centraliser;
- from GENERATORS on, permutations that connect each piece that the centraliser moves, and fix the other
  sheets. The centraliser is what commutes with them and keeps the colours, so it is never listed.

Pieces are runs of sheets, isomorphic pieces are neighbours, and their colours come in the same order.
"""

import numpy as np

from hurwitz.enumeration import stacks
from hurwitz.enumeration.stacks import Array, group_sizes, pick
from hurwitz.permutations import Partition, sheet_code, standard

PRODUCT, PIECE, COLOUR, GENERATORS = range(4)


def first_state(partition: Partition) -> Array:
    """The state after one factor, as a stack of one. The rarest colour comes first."""
    lengths = sorted(partition, key=lambda length: (length * partition.count(length), -length))
    starts = np.cumsum([0, *lengths[:-1]])
    colours = starts[[lengths.index(length) for length in lengths]]
    rows = [standard(lengths), np.repeat(starts, lengths), np.repeat(colours, lengths), standard(lengths)]
    return np.array([rows], sheet_code(sum(lengths)))


class StepInvariants:
    """A number for each step from sheet x to sheet y, which the state's centraliser cannot change.

    It is d plus the distance from x to y along the product, if they share a cycle; else the colour of y.
    """

    def __init__(self, states: Array) -> None:
        self.degree = states.shape[-1]
        self.colour = states[:, COLOUR].ravel()
        self.cycle, self.place, self.length = (a.ravel() for a in stacks.cycle_places(states[:, PRODUCT]))

    def __call__(self, state: Array, x: Array, y: Array) -> Array:
        x = state * self.degree + x
        y = state * self.degree + y
        along = (self.place.take(x) - self.place.take(y)) % self.length.take(x)
        return np.where(self.cycle.take(x) == self.cycle.take(y), self.degree + along, self.colour.take(y))


def _codes(states: Array, factors: Array, rows: Array, sheets: Array, prefix: Array) -> Array:
    """Strings that are equal exactly where a symmetry of state and factor takes one sheet to the other."""
    tuples = np.concatenate([factors[:, None], states[:, GENERATORS:]], axis=1)
    tuples = tuples.compress((tuples != np.arange(tuples.shape[-1])).any(axis=(0, 2)), axis=1)
    order, names = stacks.breadth_first(tuples, rows, sheets)
    images = stacks.relabel(tuples.take(rows, axis=0), order, names) if tuples.size else order[:, :0]
    colours = pick(states[rows, COLOUR], order)
    parts = [prefix.view(colours.dtype), colours, images]
    return stacks.strings(np.concatenate([part.reshape(len(rows), -1) for part in parts], axis=1))


def least(states: Array, factors: Array, roots: Array, links: Array) -> tuple[Array, Array]:
    """Choose one factor from each orbit of the centraliser.

    The search builds each new piece from a root, so it finds a factor once for every way to place the roots
    and to order the pieces. Kept is the way in which each root has the least code of its piece, and like
    pieces come in order of code. Returns that mask, and for each root how many sheets tie with it, itself
    included; a tie with a neighbouring piece counts once.
    """
    colours = states[:, COLOUR]
    sizes = group_sizes(roots)
    rivals = (colours == pick(colours, roots)) & (links == pick(links, roots)) & (sizes > 1)
    rivals &= rivals.sum(axis=1, keepdims=True) > 1
    keep = np.ones(len(roots), bool)
    ties = np.ones(roots.shape, np.intp)
    rows, sheets = np.nonzero(rivals)
    if not len(rows):
        return keep, ties

    codes = _codes(states, factors, rows, sheets, links[rows, sheets].astype(">u2"))
    root = roots[rows, sheets]
    row_starts = rows * roots.shape[1]
    root_codes = codes[np.searchsorted(row_starts + sheets, row_starts + root)]
    keep[rows[codes < root_codes]] = False
    tied = (codes == root_codes) & (root != sheets)
    np.add.at(ties, (rows[tied], root[tied]), 1)

    at_root = np.flatnonzero(root == sheets)
    earlier = at_root[:-1]
    later = at_root[1:]
    traits = np.stack([rows, colours[rows, sheets], sizes[rows, sheets]])
    alike = (traits[:, earlier] == traits[:, later]).all(axis=0)
    keep[rows[earlier[alike & (codes[earlier] > codes[later])]]] = False
    isomorphic = alike & (codes[earlier] == codes[later])
    for twin in (earlier[isomorphic], later[isomorphic]):
        ties[rows[twin], sheets[twin]] += 1
    return keep, ties


def advance(states: Array, factors: Array, roots: Array, ties: Array) -> tuple[Array, Array]:
    """The state after each factor, and the order of the old sheets in it."""
    count, height, degree = states.shape
    sheets = np.arange(degree, dtype=states.dtype)
    sizes = group_sizes(roots)
    symmetric = pick(ties, roots) > 1
    # Sheets that are pieces alone share one colour. In a piece without symmetry, each has its own.
    alone = sizes == 1
    colours = np.where(alone, alone.argmax(axis=1)[:, None].astype(states.dtype), sheets)
    rows, moved = np.nonzero(symmetric)
    if len(rows):
        codes = _codes(states, factors, rows, moved, rows.astype(np.uint32))
        _, first, same = np.unique(codes, return_index=True, return_inverse=True)
        colours[rows, moved] = moved[first][same]

    # The more this order of the sheets depends only on the state, the more often equal states are merged.
    product = pick(factors, states[:, PRODUCT])
    cycle, place, length = stacks.cycle_places(product)
    key = group_sizes(colours)
    for digit in (degree - sizes, roots, np.where(symmetric, colours, degree - length), cycle, place):
        key = key * degree + digit
    order = key.argsort(axis=1).astype(states.dtype)
    names = stacks.invert(order)

    result = np.empty((count, min(height + 1, GENERATORS + degree), degree), states.dtype)
    result[:, PRODUCT] = pick(names, pick(product, order))
    result[:, PIECE] = _first_with_label(pick(roots, order))
    result[:, COLOUR] = _first_with_label(pick(colours, order))
    result[:, GENERATORS:] = sheets
    some = np.flatnonzero(symmetric.any(axis=1))
    if len(some):
        generators = _generators(states[some], factors[some], symmetric[some], sizes[some])
        result[some, GENERATORS:] = stacks.relabel(generators, order[some])[:, :degree]
    return result, order


def _first_with_label(labels: Array) -> Array:
    """For each sheet, the first sheet of its row that has its label."""
    rows, degree = labels.shape
    flat = labels + np.arange(0, rows * degree, degree)[:, None]
    first = np.full(rows * degree, degree, labels.dtype)
    np.minimum.at(first, flat.ravel(), np.tile(np.arange(degree, dtype=labels.dtype), rows))
    return first.take(flat)


def _generators(states: Array, factors: Array, symmetric: Array, sizes: Array) -> Array:
    """The old generators and the factor, on the symmetric pieces. A factor that joins nothing is left out."""
    sheets = np.arange(states.shape[-1], dtype=states.dtype)
    joined = sizes > group_sizes(states[:, PIECE])
    tuples = np.concatenate([states[:, GENERATORS:], np.where(joined, factors, sheets)[:, None]], axis=1)
    tuples = np.where(symmetric[:, None], tuples, sheets)
    idle_last = (tuples == sheets).all(axis=2).argsort(axis=1, kind="stable")
    return np.take_along_axis(tuples, idle_last[:, :, None], axis=1)

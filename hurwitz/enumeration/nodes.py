"""Partial factors: the nodes of the search for one permutation of a tuple, thousands at a time.

Let p be the product of the factors so far, and x the factor that is being built, one image at a time. The
cycles of p x that are not yet closed are called paths: a path grows when x gives its last sheet's p-image
an image. The pieces are the orbits of the earlier factors. x joins them into new pieces, one after another,
and each new piece grows from one sheet, its root.
"""

from typing import NamedTuple

import numpy as np

from hurwitz.enumeration.stacks import Array

_ROWS_BY_SHEET = 6
_ROWS_BY_NODE = 9


class Nodes:
    """n partial factors. The last axis counts them, so that NumPy's inner loops are long.

    Every attribute but `state` is a view of one of two arrays, so that `take` copies nodes in three calls.

    Attributes:
        state: (n,) the number of the state that each factor follows.
        image: (d, n) the factor's images so far.
        path_start: (d, n) the first sheet of the path that waits for this sheet's image.
        path_end: (d, n) for a path's first sheet, the sheet whose image it waits for.
        path_length: (d, n) for a path's first sheet, its length; 0 once the sheet is an image.
        owner: (d, n) the sheet's old piece, or d + its root once the factor has reached it.
        gate: (d, n) 1 + the old piece that must be reached before this sheet may be tried, or 0.
        here: (n,) the sheet whose image comes next: the last of the factor's open cycle.
        first: (n,) the first sheet of that cycle.
        run: (n,) its length so far; 0 if no cycle is open.
        root: (n,) the root of the piece that is growing.
        begun: (n,) how many images there were when it began.
        room: (n,) how many sheets it may have. Like pieces come in descending order of size.
        floor: (n,) its root's link, which no rival's may be below.
        handles: (n,) how many handles the surface still lacks.
        spare: (n,) how many more steps may reach no new piece.
        cycles_left: (lengths, n) the cycles of each length that are still to be closed: the factor's own,
            and then those of p x, if only one more factor follows.
    """

    def __init__(self, by_sheet: Array, by_node: Array, state: Array) -> None:
        self._by_sheet = by_sheet
        self._by_node = by_node
        self.state = state
        self.image, self.path_start, self.path_end, self.path_length, self.owner, self.gate = by_sheet
        self.here, self.first, self.run, self.root, self.begun, self.room = by_node[:6]
        self.floor, self.handles, self.spare = by_node[6:_ROWS_BY_NODE]
        self.cycles_left = by_node[_ROWS_BY_NODE:]

    @classmethod
    def zeros(cls, count: int, degree: int, lengths: int, dtype: np.dtype) -> Nodes:
        """One node for each of `count` states, with room for this many cycle lengths."""
        by_sheet = np.zeros((_ROWS_BY_SHEET, degree, count), dtype)
        by_node = np.zeros((_ROWS_BY_NODE + lengths, count), dtype)
        return cls(by_sheet, by_node, np.arange(count))

    def take(self, which: Array) -> Nodes:
        """Copies of the nodes with these numbers."""
        by_sheet = self._by_sheet.take(which, axis=-1)
        by_node = self._by_node.take(which, axis=-1)
        return Nodes(by_sheet, by_node, self.state.take(which))

    def __len__(self) -> int:
        return len(self.state)


class Moves(NamedTuple):
    """Steps of the search, each of which gives one node's open cycle its next sheet."""

    node: Array
    image: Array
    is_handle: Array
    floor: Array
    """The node's `floor` after the step."""

    def select(self, which: Array | slice) -> Moves:
        return Moves(self.node[which], self.image[which], self.is_handle[which], self.floor[which])


def flat(sheet: Array) -> Array:
    """The place of one sheet for each node in a (d, n) array."""
    return sheet * np.intp(len(sheet)) + np.arange(len(sheet))

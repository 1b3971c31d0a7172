"""Pruning the last factor but one, x. The last is the inverse of p x, so p x must have its cycle type."""

from collections import Counter

import numpy as np

from hurwitz.enumeration.nodes import Nodes, flat
from hurwitz.enumeration.stacks import Array


class Closing:
    """The test for one pair of cycle types, each given as the number of cycles of each length."""

    def __init__(self, own: Counter[int], last: Counter[int], sheets: Array) -> None:
        self.own = own
        self.last = last
        self.sheets = sheets
        self.lengths = np.array(list(last), sheets.dtype)[:, None]

    def allowed(self, nodes: Nodes, splits_nothing: Array) -> Array:
        """(d, n) which images leave p x a way to its cycle type.

        `splits_nothing` (d, n) marks the images that close the factor's cycle, reach a new piece or make a
        handle. Any other splits a cycle of the product in two.
        """
        lengths = self.lengths * (nodes.cycles_left[len(self.own) :] > 0)
        start = nodes.path_start.take(flat(nodes.here))
        length = nodes.path_length.take(flat(start))
        closes_path = self.sheets == start
        may_close = (lengths == length).any(axis=0)
        may_join = nodes.path_length + length <= lengths.max(axis=0)
        fits = (closes_path & may_close) | (~closes_path & may_join)

        # Every handle must be used, and the other spare steps are splits.
        splits = nodes.spare.astype(np.int16) - nodes.handles
        alive = (splits >= 0) & self._has_short_paths(nodes)
        may_split = splits > 0
        if 1 in self.last:
            slack = self._fixed_point_slack(nodes, splits)
            alive &= slack >= 0
            makes_fixed_point = closes_path & (length == 1)
            may_split = may_split & ((slack > 0) | makes_fixed_point)
        return fits & (splits_nothing | may_split) & alive

    def _fixed_point_slack(self, nodes: Nodes, splits: Array) -> Array:
        """(n,) the steps that could still make a fixed point of p x, less the fixed points that it needs.

        Each takes a split, or the last step of one of the factor's cycles. A cycle of one sheet serves only
        where p fixes that sheet already, and it is not a piece alone.
        """
        own_left = nodes.cycles_left[: len(self.own)]
        needed = nodes.cycles_left[-1]
        if 1 not in self.own:
            return splits + own_left.sum(axis=0, dtype=np.int16) - needed
        alone = nodes.owner == self.sheets
        alone[:-1] &= nodes.owner[1:] != self.sheets[:-1]
        fixed_already = (nodes.path_length == 1) & (nodes.path_end == self.sheets) & ~alone
        serving = np.minimum(fixed_already.sum(axis=0, dtype=self.sheets.dtype), own_left[-1])
        return splits + own_left[:-1].sum(axis=0, dtype=np.int16) + serving - needed

    def _has_short_paths(self, nodes: Nodes) -> Array:
        """(n,) whether there are paths enough for the short cycles to come, which no longer path can make."""
        enough = np.ones(len(nodes), bool)
        needed = np.zeros(len(nodes), self.sheets.dtype)
        last_left = nodes.cycles_left[len(self.own) :]
        for row in range(len(self.last) - 1, 0, -1):
            needed += self.lengths[row] * last_left[row]
            short = nodes.path_length * (nodes.path_length <= self.lengths[row])
            enough &= short.sum(axis=0, dtype=self.sheets.dtype) >= needed
        return enough

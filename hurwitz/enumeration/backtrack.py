"""The next factor of a tuple, built one image at a time, for thousands of partial factors at once.

Three rules keep the search close to the size of its answer:

- Symmetry. Among the pieces that the factor has not reached, sheets of one colour are interchangeable, so
  only the first is tried. This is Algorithm 2's use of the centraliser, without listing it.
- Genus. A step between two cycles of the product within one piece adds a handle to the surface, and
  Riemann-Hurwitz says how many handles there are.
- Cycle type. For the last factor but one, the product's cycles must be those of the last class.

`nodes.py` defines the terms, and `states.py` colours and links.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from hurwitz.enumeration import stacks
from hurwitz.enumeration.closing import Closing
from hurwitz.enumeration.nodes import Moves, Nodes, flat
from hurwitz.enumeration.stacks import Array
from hurwitz.enumeration.states import COLOUR, PIECE, PRODUCT, StepInvariants, least
from hurwitz.errors import TooLarge
from hurwitz.permutations import Partition

MAX_BARREN = 4_000_000_000
"""The work, in nodes times the degree, that may pass without a factor being finished: about a minute."""

_CALL_OVERHEAD = 200
"""A batch of nodes costs as much as this many more, for NumPy's time to start each operation."""


class Found(NamedTuple):
    """One factor from each orbit of a state's centraliser.

    Attributes:
        state: (n,) the number of the state that each follows.
        factors: (n, d) images.
        roots: (n, d) the root of each sheet's new piece.
        ties: (n, d) at a root, how many sheets the symmetries of state and factor take it to.
    """

    state: Array
    factors: Array
    roots: Array
    ties: Array


def depth_first(start: Iterable, steps: Sequence[Callable[[Any], Iterable]]) -> Iterator:
    """Pass each item through the steps, of which each makes any number of items from one."""
    stack = [iter(start)]
    while stack:
        item = next(stack[-1], None)
        if item is None:
            stack.pop()
        elif len(stack) > len(steps):
            yield item
        else:
            stack.append(iter(steps[len(stack) - 1](item)))


class Backtrack:
    """The search for the first of the `remaining` factors, after each of a stack of states.

    A node at level i has i images, so the leaves are at level d.
    """

    def __init__(self, states: Array, remaining: Sequence[Partition]) -> None:
        self.states = states
        self.remaining = remaining
        self.links = StepInvariants(states)
        self.degree = states.shape[-1]
        self.sheets = np.arange(self.degree, dtype=states.dtype)[:, None]
        self.own = Counter(remaining[0])
        self.last = Counter(remaining[1] if len(remaining) == 2 else ())
        self.own_lengths = np.array(list(self.own), states.dtype)[:, None]
        self.closing = Closing(self.own, self.last, self.sheets) if self.last else None

    def start(self) -> Nodes:
        """The empty factor after each state that Riemann-Hurwitz allows to be completed."""
        states = self.states
        degree = self.degree
        nodes = Nodes.zeros(len(states), degree, len(self.own) + len(self.last), states.dtype)
        nodes.path_end[:] = states[:, PRODUCT].T
        nodes.path_start[:] = stacks.invert(states[:, PRODUCT]).T
        nodes.path_length[:] = 1
        nodes.owner[:] = states[:, PIECE].T
        nodes.room[:] = degree
        nodes.cycles_left[:] = np.array([*self.own.values(), *self.last.values()])[:, None]

        # Each sheet waits for the piece of the sheet before it in its colour.
        by_colour = states[:, COLOUR].argsort(axis=1, kind="stable")
        colours = stacks.pick(states[:, COLOUR], by_colour)
        pieces = stacks.pick(states[:, PIECE], by_colour)
        gates = (colours[:, 1:] == colours[:, :-1]) * (pieces[:, :-1] + 1)
        np.put_along_axis(nodes.gate.T, by_colour[:, 1:], gates, axis=1)

        # The branching that is left undoes the product; each join and each handle takes two steps more.
        joins = (nodes.owner == self.sheets).sum(axis=0) - 1
        product_cycles = (self.links.place == 0).reshape(-1, degree).sum(axis=1)
        branching = [degree - len(partition) for partition in self.remaining]
        handles = (sum(branching) - (degree - product_cycles)) // 2 - joins
        spare = branching[0] - joins * bool(self.closing)
        nodes.handles[:] = handles.clip(0, degree)
        nodes.spare[:] = spare.clip(0)
        return nodes.take(np.flatnonzero((handles >= 0) & (spare >= 0)))

    def run(self, nodes: Nodes, level: int, chunk: int, spend: Callable[[int], None]) -> Iterator[Found]:
        """Every factor below the nodes. `chunk` does not change their order, and `spend` is told the work."""
        barren = 0

        def children(level: int, nodes: Nodes) -> Iterator[Nodes]:
            nonlocal barren
            work = (len(nodes) + _CALL_OVERHEAD) * self.degree
            spend(work)
            barren += work
            if barren > MAX_BARREN:
                raise TooLarge("the type is too large to enumerate: the search meets only dead ends")
            moves = self.moves(nodes, level)
            for first in range(0, len(moves.node), chunk):
                yield self.make(nodes, moves.select(slice(first, first + chunk)))

        steps = [partial(children, deeper) for deeper in range(level, self.degree)]
        for leaves in depth_first([nodes], steps):
            barren = 0
            yield self.finish(leaves)

    def moves(self, nodes: Nodes, level: int) -> Moves:
        """The steps that may come next. Nodes that have no open cycle are given one."""
        alive = self._open_cycles(nodes, level)
        lengths = self.own_lengths * (nodes.cycles_left[: len(self.own)] > 0)
        closes = self.sheets == nodes.first
        allowed = closes & (lengths == nodes.run).any(axis=0)
        allowed |= ~closes & (nodes.run < lengths.max(axis=0))
        allowed &= (nodes.path_length > 0) & (nodes.gate == 0)

        reached = nodes.owner >= self.degree
        is_handle = reached & ~self._on_open_face(nodes, level)
        allowed &= ~is_handle | (nodes.handles > 0)
        if self.closing:
            allowed &= self.closing.allowed(nodes, closes | ~reached | is_handle)

        node, image = np.divmod(np.flatnonzero((allowed & alive).T), self.degree)
        moves = Moves(node, image, is_handle.take(image * len(nodes) + node), nodes.floor.take(node))
        return self._with_least_roots(nodes, moves)

    def make(self, parents: Nodes, moves: Moves) -> Nodes:
        """The nodes that the moves lead to."""
        nodes = parents.take(moves.node)
        image = moves.image.astype(self.sheets.dtype)
        at_here = flat(nodes.here)
        at_image = flat(image)
        nodes.image.ravel()[at_here] = image

        # The path that waited for this image is joined to the path that starts there.
        start = nodes.path_start.take(at_here)
        end = nodes.path_end.take(at_image)
        length = nodes.path_length.take(at_image)
        at_start = flat(start)
        nodes.path_end.ravel()[at_start] = end
        nodes.path_start.ravel()[flat(end)] = start
        nodes.path_length.ravel()[at_start] += length
        nodes.path_length.ravel()[at_image] = 0

        goes_on = image != nodes.first
        piece = nodes.owner.take(at_image)
        nodes.cycles_left[: len(self.own)] -= (self.own_lengths == nodes.run) & ~goes_on
        if self.closing:
            nodes.cycles_left[len(self.own) :] -= (self.closing.lengths == length) & (start == image)
        nodes.handles -= moves.is_handle
        nodes.spare -= goes_on & (piece >= self.degree)
        nodes.here[:] = image
        nodes.run[:] = (nodes.run + 1) * goes_on
        nodes.floor[:] = moves.floor
        self._reach(nodes, piece)
        return nodes

    def finish(self, leaves: Nodes) -> Found:
        """Of whole factors, one from each orbit of their state's centraliser."""
        factors = leaves.image.T.copy()
        roots = leaves.owner.T.copy() - self.degree
        sheets = self.sheets.T
        # Only a root in a piece that has symmetries, or that can grow, has rivals.
        shares_colour = (stacks.group_sizes(self.states[:, COLOUR]) > 1).take(leaves.state, axis=0)
        shares_piece = (stacks.group_sizes(self.states[:, PIECE]) > 1).take(leaves.state, axis=0)
        has_rivals = (roots == sheets) & shares_colour & (shares_piece | (factors != sheets))
        keep = np.ones(len(roots), bool)
        ties = np.ones(roots.shape, np.intp)
        contested = np.flatnonzero(has_rivals.any(axis=1))
        if len(contested):
            state = leaves.state[contested]
            factor = factors[contested]
            links = self.links(state[:, None], sheets, factor)
            keep[contested], ties[contested] = least(self.states[state], factor, roots[contested], links)
        return Found(leaves.state[keep], factors[keep], roots[keep], ties[keep])

    def _with_least_roots(self, nodes: Nodes, moves: Moves) -> Moves:
        """Drop the moves that give a sheet which could have been the root a lesser link than the root has."""
        is_rival = self._colour(nodes, nodes.here) == self._colour(nodes, nodes.root)
        tested = np.flatnonzero(is_rival.take(moves.node))
        if not len(tested):
            return moves
        node = moves.node.take(tested)
        link = self.links(nodes.state.take(node), nodes.here.take(node), moves.image.take(tested))
        at_root = (nodes.here == nodes.root).take(node)
        floor = np.where(at_root, link, moves.floor.take(tested))
        moves.floor[tested] = floor
        keep = np.ones(len(moves.node), bool)
        keep[tested[link < floor]] = False
        return moves.select(np.flatnonzero(keep))

    def _open_cycles(self, nodes: Nodes, level: int) -> Array:
        """Open a cycle where none is open: at the end of the product's longest path, or in a new piece.

        Returns (n,) which nodes can still be completed.
        """
        waiting = nodes.path_length * (nodes.owner >= self.degree)
        longest = waiting.max(axis=0)
        sheet = (nodes.path_end * (waiting == longest)).max(axis=0)
        piece_is_whole = longest == 0
        if self.closing and level and piece_is_whole.any():
            # Nothing after this factor could join a second piece to the first.
            self._open_at(nodes, (nodes.run == 0) & ~piece_is_whole, sheet)
            return ~piece_is_whole
        if piece_is_whole.any():
            self._begin_pieces(nodes, level, piece_is_whole)
            sheet = np.where(piece_is_whole, nodes.root, sheet)
        self._open_at(nodes, nodes.run == 0, sheet)
        return level - nodes.begun < nodes.room

    def _begin_pieces(self, nodes: Nodes, level: int, which: Array) -> None:
        """Root a new piece at the least sheet that the factor has not reached."""
        root = nodes.owner.min(axis=0)
        root = np.where(which, root, nodes.root)
        like_the_last = (self._colour(nodes, root) == self._colour(nodes, nodes.root)) & (level > 0)
        np.copyto(nodes.room, np.where(like_the_last, level - nodes.begun, self.degree), where=which)
        np.copyto(nodes.begun, level, where=which)
        nodes.root[:] = root
        self._reach(nodes, np.where(which, root, self.degree))

    @staticmethod
    def _open_at(nodes: Nodes, which: Array, sheet: Array) -> None:
        nodes.here += which * (sheet - nodes.here)
        nodes.first += which * (sheet - nodes.first)
        nodes.run += which

    def _reach(self, nodes: Nodes, piece: Array) -> None:
        """Join an old piece to each node's growing one. A number that is d or more names no piece."""
        is_new = piece < self.degree
        if is_new.any():
            nodes.owner += (nodes.owner == piece) * (is_new * (self.degree + nodes.root - piece))
            nodes.gate *= nodes.gate != piece + 1

    def _colour(self, nodes: Nodes, sheet: Array) -> Array:
        return self.links.colour.take(nodes.state * self.degree + sheet)

    def _on_open_face(self, nodes: Nodes, level: int) -> Array:
        """(d, n) which paths would share a cycle of the product with `first`, were the open cycle closed."""
        count = len(nodes)
        steps_left = self.degree - level
        if nodes.handles.min(initial=self.degree) >= steps_left:
            return np.ones((self.degree, count), bool)  # Handles cannot run out, so none is counted.
        on_face = np.zeros(self.degree * count, bool)
        node = np.arange(count)
        sheet = nodes.first
        last = nodes.here
        for _ in range(steps_left):
            place = sheet * np.intp(count) + node
            on_face[place] = True
            sheet = nodes.path_end.take(place)
            going = np.flatnonzero(sheet != last)
            if not len(going):
                break
            node = node.take(going)
            sheet = sheet.take(going)
            last = last.take(going)
        return on_face.reshape(self.degree, count)

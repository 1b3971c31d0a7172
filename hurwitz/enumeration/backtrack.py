"""The next factor of a tuple, built one image at a time, for thousands of partial factors at once.

Three rules keep the search close to the size of its answer:

- Symmetry. Among the pieces that the factor has not reached, sheets of one colour are interchangeable, so
  only the first is tried. This is Algorithm 2's use of the centraliser, without listing it.
- Genus. A step between two cycles of the product within one piece adds a handle to the surface, and
  Riemann-Hurwitz says how many handles there are.
- Cycle type. For the last factor but one, the product's cycles must be those of the last class.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from hurwitz.enumeration import stacks
from hurwitz.enumeration.stacks import Array
from hurwitz.enumeration.states import COLOUR, PIECE, PRODUCT, Links, least
from hurwitz.errors import TooLarge
from hurwitz.permutations import Partition

MAX_BARREN = 4_000_000_000
"""Partial factors times the degree that may pass without one being finished: about a minute."""


class Nodes(NamedTuple):
    """Partial factors. The last axis counts them, so that NumPy's inner loops are long."""

    sheets: Array
    """(6, d, n): the rows IMAGE to GATE."""
    numbers: Array
    """(many, n): the rows HERE to CYCLES, where the counts of the cycles still to be closed begin."""
    state: Array

    def take(self, which: Array) -> "Nodes":
        return Nodes(*(field.take(which, axis=-1) for field in self))


# The unfinished cycles of the product are paths. START gives the first sheet of the path that waits for a
# sheet's image; END and LENGTH describe the path that starts at a sheet (LENGTH is 0 once it is an image).
# OWNER is the sheet's old piece, or d + its root once it is reached. GATE is 1 + the piece that has to be
# reached before the sheet may be tried, or 0.
IMAGE, START, END, LENGTH, OWNER, GATE = range(6)

# The factor's open cycle has RUN sheets from FIRST to HERE. The open piece began at ROOT, after BEGUN images,
# may grow to ROOM sheets, and its root's link is FLOOR. HANDLES and SPARE are what is left of the handles
# and of the steps that reach no new piece.
HERE, FIRST, RUN, ROOT, BEGUN, ROOM, FLOOR, HANDLES, SPARE, CYCLES = range(10)


class Found(NamedTuple):
    """One factor from each orbit of a state's centraliser."""

    state: Array
    factors: Array
    roots: Array
    ties: Array


def depth_first(start: Iterable, steps: Sequence[Callable[[Any], Iterable]]) -> Iterator:
    """Pass each item through the steps, of which each makes any number of items from one."""
    stack = [iter(start)]
    while stack:
        if (item := next(stack[-1], None)) is None:
            stack.pop()
        elif len(stack) > len(steps):
            yield item
        else:
            stack.append(iter(steps[len(stack) - 1](item)))


class Backtrack:
    """The search for the first of the `remaining` factors, after each of a stack of states."""

    def __init__(self, states: Array, remaining: Sequence[Partition]) -> None:
        self.states, self.remaining, self.links = states, remaining, Links(states)
        self.degree = states.shape[-1]
        self.closing = len(remaining) == 2
        self.column = np.arange(self.degree, dtype=states.dtype)[:, None]
        self.own = Counter(remaining[0])
        self.last = Counter(remaining[1] if self.closing else ())
        self.lengths = np.array([*self.own, *self.last], states.dtype)[:, None]

    def start(self) -> Nodes:
        states, d = self.states, self.degree
        sheets = np.zeros((6, d, len(states)), states.dtype)
        sheets[END], sheets[START] = states[:, PRODUCT].T, stacks.invert(states[:, PRODUCT]).T
        sheets[LENGTH], sheets[OWNER] = 1, states[:, PIECE].T
        by_colour = states[:, COLOUR].argsort(axis=1, kind="stable")
        colours, pieces = (stacks.pick(states[:, row], by_colour) for row in (COLOUR, PIECE))
        gates = (colours[:, 1:] == colours[:, :-1]) * (pieces[:, :-1] + 1)
        np.put_along_axis(sheets[GATE].T, by_colour[:, 1:], gates, axis=1)

        joins = (sheets[OWNER] == self.column).sum(axis=0) - 1
        cycles = (self.links.place == 0).reshape(-1, d).sum(axis=1)
        branching = [d - len(partition) for partition in self.remaining]
        handles = (sum(branching) - (d - cycles)) // 2 - joins
        spare = branching[0] - joins * self.closing
        numbers = np.zeros((CYCLES + len(self.lengths), len(states)), states.dtype)
        numbers[ROOM], numbers[HANDLES], numbers[SPARE] = d, handles.clip(0, d), spare.clip(0)
        numbers[CYCLES:] = np.array([*self.own.values(), *self.last.values()])[:, None]
        return Nodes(sheets, numbers, np.arange(len(states))).take(
            np.flatnonzero((handles >= 0) & (spare >= 0))
        )

    def run(self, chunk: int, nodes: Nodes | None = None, done: int = 0) -> Iterator[Found]:
        """Every factor below the nodes, which have `done` images. `chunk` does not change their order."""
        barren = 0

        def children(level: int, nodes: Nodes) -> Iterator[Nodes]:
            nonlocal barren
            if (barren := barren + (len(nodes.state) + 200) * self.degree) > MAX_BARREN:
                raise TooLarge("the type is too large to enumerate: the search meets only dead ends")
            moves = self.moves(nodes, level)
            for first in range(0, moves.shape[1], chunk):
                yield self.make(nodes, moves[:, first : first + chunk])

        steps = [partial(children, level) for level in range(done, self.degree)]
        for leaves in depth_first([self.start() if nodes is None else nodes], steps):
            barren = 0
            yield self.finish(leaves)

    def moves(self, nodes: Nodes, level: int) -> Array:
        """The steps that may come next: rows of node, image, whether it is a handle, and the new FLOOR."""
        sheets, numbers, state = nodes
        d, n, own = self.degree, len(state), len(self.own)
        alive = self._open_cycles(nodes, level)
        reached, closes = sheets[OWNER] >= d, self.column == numbers[FIRST]
        lengths = self.lengths * (numbers[CYCLES:] > 0)
        allowed = closes & (lengths[:own] == numbers[RUN]).any(axis=0)
        allowed |= ~closes & (numbers[RUN] < lengths[:own].max(axis=0))
        allowed &= (sheets[LENGTH] > 0) & (sheets[GATE] == 0)
        handle = reached & ~self._face(nodes, level)
        allowed &= ~handle | (numbers[HANDLES] > 0)
        if self.closing:
            allowed &= self._fits_last_class(nodes, closes | ~reached | handle)
        node, image = np.divmod(np.flatnonzero((allowed & alive).T), d)

        # A sheet that could have been the root must not have a lesser link than the root has.
        moves = np.stack([node, image, handle.take(image * n + node), numbers[FLOOR].take(node)])
        here, root = numbers[HERE], numbers[ROOT]
        rival = self.links.colour.take(state * d + here) == self.links.colour.take(state * d + root)
        if not len(tested := np.flatnonzero(rival.take(node))):
            return moves
        node = node.take(tested)
        link = self.links(state.take(node), here.take(node), image.take(tested))
        moves[3, tested] = floor = np.where((here == root).take(node), link, moves[3].take(tested))
        return np.delete(moves, tested[link < floor], axis=1)

    def make(self, nodes: Nodes, moves: Array) -> Nodes:
        """The nodes that the moves lead to."""
        sheets, numbers, _ = children = nodes.take(moves[0])
        image, own = moves[1].astype(sheets.dtype), len(self.own)
        at_here, at_image = _flat(numbers[HERE]), _flat(image)
        start, end = sheets[START].take(at_here), sheets[END].take(at_image)
        at_start, length = _flat(start), sheets[LENGTH].take(at_image)
        sheets[IMAGE].ravel()[at_here] = image
        sheets[END].ravel()[at_start] = end
        sheets[START].ravel()[_flat(end)] = start
        sheets[LENGTH].ravel()[at_start] += length
        sheets[LENGTH].ravel()[at_image] = 0

        goes_on, piece = image != numbers[FIRST], sheets[OWNER].take(at_image)
        numbers[CYCLES : CYCLES + own] -= (self.lengths[:own] == numbers[RUN]) & ~goes_on
        numbers[CYCLES + own :] -= (self.lengths[own:] == length) & (start == image)
        numbers[HANDLES] -= moves[2].astype(sheets.dtype)
        numbers[SPARE] -= goes_on & (piece >= self.degree)
        numbers[HERE], numbers[RUN], numbers[FLOOR] = image, (numbers[RUN] + 1) * goes_on, moves[3]
        self._reach(children, piece)
        return children

    def finish(self, leaves: Nodes) -> Found:
        factors, roots = leaves.sheets[IMAGE].T.copy(), leaves.sheets[OWNER].T.copy() - self.degree
        colours = self.states[:, COLOUR]
        sizes = stacks.group_sizes(self.states[:, PIECE])
        # Only a root in a piece that has symmetries, or that can grow, has rivals.
        has_rivals = (stacks.group_sizes(colours) > 1).take(leaves.state, axis=0) & (roots == self.column.T)
        has_rivals &= (factors != self.column.T) | (sizes > 1).take(leaves.state, axis=0)
        keep, ties = np.ones(len(roots), bool), np.ones(roots.shape, np.intp)
        if len(some := np.flatnonzero(has_rivals.any(axis=1))):
            state = leaves.state[some]
            links = self.links(state[:, None], self.column.T, factors[some])
            keep[some], ties[some] = least(self.states[state], factors[some], roots[some], links)
        return Found(leaves.state[keep], factors[keep], roots[keep], ties[keep])

    def _fits_last_class(self, nodes: Nodes, no_split: Array) -> Array:
        """Which images leave the product a way to the last factor's cycle type."""
        sheets, numbers, state = nodes
        own, count = len(self.own), numbers[CYCLES:]
        lengths = (self.lengths * (count > 0))[own:]
        start = sheets[START].take(_flat(numbers[HERE]))
        length, ends = sheets[LENGTH].take(_flat(start)), self.column == start
        fits = ends & (lengths == length).any(axis=0) | ~ends & (
            sheets[LENGTH] + length <= lengths.max(axis=0)
        )

        # Every handle must be used, and the other spare steps split a cycle of the product.
        splits = numbers[SPARE].astype(np.int16) - numbers[HANDLES]
        alive, may_split = splits >= 0, splits > 0
        if 1 in self.last:
            # A fixed point of the product takes a split, or the last step of one of the factor's cycles.
            # A cycle of one sheet serves only where the product fixes it already and it is not a piece alone.
            alone = sheets[OWNER] == self.column
            alone[:-1] &= sheets[OWNER, 1:] != self.column[:-1]
            idle = (sheets[LENGTH] == 1) & (sheets[END] == self.column) & ~alone
            slack = splits + count[: own - (1 in self.own)].sum(axis=0, dtype=np.int16) - count[-1]
            if 1 in self.own:
                slack += np.minimum(idle.sum(axis=0, dtype=sheets.dtype), count[own - 1])
            alive &= slack >= 0
            may_split = may_split & ((slack > 0) | ends & (length == 1))

        # The short cycles still to come can only be made of paths that are as short.
        needed = np.zeros(len(state), sheets.dtype)
        for row in range(len(count) - 1, own, -1):
            needed += self.lengths[row] * count[row]
            short = sheets[LENGTH] * (sheets[LENGTH] <= self.lengths[row])
            alive &= short.sum(axis=0, dtype=sheets.dtype) >= needed
        return fits & (no_split | may_split) & alive

    def _open_cycles(self, nodes: Nodes, level: int) -> Array:
        """Open a cycle where none is open: at the end of the product's longest path, or in a new piece.

        Returns which nodes can still be completed.
        """
        sheets, numbers, state = nodes
        d, closed = self.degree, numbers[RUN] == 0
        waiting = sheets[LENGTH] * (sheets[OWNER] >= d)
        longest = waiting.max(axis=0)
        here = (sheets[END] * (waiting == longest)).max(axis=0)
        if (finished := longest == 0).any():
            if self.closing and level:
                return ~finished & self._open_at(numbers, closed & ~finished, here)
            root, colour = sheets[OWNER].min(axis=0), self.links.colour
            here = np.where(finished, root, here)
            alike = (colour.take(state * d + here) == colour.take(state * d + numbers[ROOT])) & (level > 0)
            np.copyto(numbers[ROOM], np.where(alike, level - numbers[BEGUN], d), where=finished)
            np.copyto(numbers[ROOT], root, where=finished)
            np.copyto(numbers[BEGUN], level, where=finished)
            self._reach(nodes, np.where(finished, root, d))
        return self._open_at(numbers, closed, here) & (level - numbers[BEGUN] < numbers[ROOM])

    def _open_at(self, numbers: Array, closed: Array, here: Array) -> bool:
        numbers[HERE : FIRST + 1] += closed * (here - numbers[HERE : FIRST + 1])
        numbers[RUN] += closed
        return True

    def _reach(self, nodes: Nodes, piece: Array) -> None:
        """Join old pieces to the open one. A number that is d or more names no piece."""
        sheets, numbers, _ = nodes
        if (new := piece < self.degree).any():
            sheets[OWNER] += (sheets[OWNER] == piece) * (new * (self.degree + numbers[ROOT] - piece))
            sheets[GATE] *= sheets[GATE] != piece + 1

    def _face(self, nodes: Nodes, level: int) -> Array:
        """Which paths lie on one cycle with FIRST, if the factor's open cycle were closed now."""
        sheets, numbers, state = nodes
        d, n = self.degree, len(state)
        if numbers[HANDLES].min(initial=d) >= d - level:
            return np.ones((d, n), bool)
        face = np.zeros(d * n, bool)
        node, last, sheet = np.arange(n), numbers[HERE], numbers[FIRST]
        for _ in range(d - level):
            at = sheet * np.intp(n) + node
            face[at] = True
            sheet = sheets[END].take(at)
            if not len(going := np.flatnonzero(sheet != last)):
                break
            node, last, sheet = node.take(going), last.take(going), sheet.take(going)
        return face.reshape(d, n)


def _flat(sheet: Array) -> Array:
    """The place of one sheet per node in a (d, n) array."""
    return sheet * np.intp(len(sheet)) + np.arange(len(sheet))

"""The elements x of a group with x^-1 g x = h, by backtrack search through a stabiliser chain.

The equation says that x(g(s)) = h(x(s)) for each sheet s. The chain's base runs along the cycles of g, so
that choosing the image of a cycle's first sheet forces the images of the others. Many h are searched at once.
"""

from math import prod
from typing import NamedTuple

import numpy as np

from hurwitz import permutations as perm
from hurwitz.enumeration import stacks
from hurwitz.enumeration.stacks import Array
from hurwitz.errors import TooLarge
from hurwitz.groups.finite.chain import stabiliser_chain
from hurwitz.groups.finite.group import Group

MAX_VISITED = 1_000_000_000
"""Images that one search may compute: a few seconds."""

_LEAST_BATCH = 256
"""Fewer nodes than this cost as much in Python as in NumPy."""


class _Nodes(NamedTuple):
    """Nodes of the search tree that are yet to be made: each is u_p x, for a parent x and a sheet p."""

    depth: int
    targets: Array
    """(n,) the number of the h that each node is for."""
    parents: Array
    """(m, d)."""
    parent_numbers: Array
    choices: Array
    """(n,) the place of p in the level's orbit."""


class ConjugacySearch:
    """Searches a group for the elements that conjugate one of its elements, g, to others."""

    def __init__(self, group: Group, element: Array) -> None:
        self.group = group
        self.element = element
        self.previous = element.argsort()
        self.lengths = stacks.cycle_places(element[None])[2][0]
        longest_first = sorted(perm.cycles(element.tolist()), key=len, reverse=True)
        along_cycles = [sheet for cycle in longest_first for sheet in cycle]
        self.levels = stabiliser_chain(group.few_generators, along_cycles, group.order)
        self.identity = np.arange(group.degree, dtype=element.dtype)

        # A sheet's image is settled by the last level whose group moves it.
        settled = np.full(group.degree, -1)
        for depth, level in enumerate(self.levels):
            settled[(np.array(level.generators) != self.identity).any(axis=0)] = depth
        testable = np.maximum(settled, settled[element])
        self.tests = [np.flatnonzero(testable == depth) for depth in range(len(self.levels))]
        self.forced = [settled[self.previous[level.point]] < depth for depth, level in enumerate(self.levels)]

    def are_conjugate(self, targets: Array, lengths: Array, budget: int = MAX_VISITED) -> Array:
        """Which of (n, d) elements are conjugate to g. `lengths` has the length of each sheet's cycle."""
        if not self.levels or not len(targets):
            return np.ones(len(targets), bool)
        identities = np.broadcast_to(self.identity, targets.shape)
        roots = self._children(0, np.arange(len(targets)), identities, targets, lengths)
        return self._search(roots, targets, lengths, budget)[0]

    def centraliser(self) -> Group:
        """The elements that commute with g.

        For each level and each sheet p, one element is sought that fixes the earlier base points and takes
        this one to p. Those found are the transversals of the centraliser's own chain.
        """
        roots = []
        tried = 0
        for depth, level in enumerate(self.levels):
            choices = np.flatnonzero(self.lengths[level.orbit] == self.lengths[level.point])[1:]
            if len(choices) and not self.forced[depth]:
                numbers = tried + np.arange(len(choices))
                roots.append(_Nodes(depth, numbers, self.identity[None], np.zeros_like(choices), choices))
                tried += len(choices)
        shape = (tried, self.group.degree)
        targets = np.broadcast_to(self.element, shape)
        lengths = np.broadcast_to(self.lengths, shape)
        found, conjugators = self._search(list(roots), targets, lengths, MAX_VISITED)
        order = prod(1 + int(found[root.targets].sum()) for root in roots)
        return Group(np.concatenate([self.identity[None], conjugators[found][::-1]]), order)

    def _search(
        self, pending: list[_Nodes], targets: Array, lengths: Array, budget: int
    ) -> tuple[Array, Array]:
        """Depth first, a batch at a time. Returns whether each target has a solution, and one if so."""
        found = np.zeros(len(targets), bool)
        solutions = np.empty(targets.shape, self.identity.dtype)
        visited = 0
        while pending:
            nodes = pending.pop()
            wanted = ~found[nodes.targets]
            numbers = nodes.targets[wanted]
            if not len(numbers):
                continue
            visited += max(len(numbers), _LEAST_BATCH) * self.group.degree
            if visited > budget:
                raise TooLarge(f"the group, of degree {self.group.degree}, is too large to test conjugacy in")
            steps = self.levels[nodes.depth].transversal[nodes.choices[wanted]]
            maps = stacks.pick(nodes.parents[nodes.parent_numbers[wanted]], steps)

            sheets = self.tests[nodes.depth]
            passed = (targets[numbers[:, None], maps[:, sheets]] == maps[:, self.element[sheets]]).all(axis=1)
            numbers = numbers[passed]
            maps = maps[passed]
            if nodes.depth + 1 < len(self.levels):
                pending += self._children(nodes.depth + 1, numbers, maps, targets, lengths)
            else:
                found[numbers] = True
                solutions[numbers] = maps
        return found, solutions

    def _children(
        self, depth: int, numbers: Array, maps: Array, targets: Array, lengths: Array
    ) -> list[_Nodes]:
        """The images that a level's base point may have, in batches. The last holds the first choices."""
        level = self.levels[depth]
        images = maps[:, level.orbit]
        if self.forced[depth]:
            allowed = images == targets[numbers, maps[:, self.previous[level.point]]][:, None]
        else:
            allowed = lengths[numbers[:, None], images] == self.lengths[level.point]
        parents, choices = np.nonzero(allowed)
        batch = max(len(targets), _LEAST_BATCH)
        if len(parents) > batch:
            # One solution is enough, so every parent tries its first child before any tries its second.
            order = (np.arange(len(parents)) - np.searchsorted(parents, parents)).argsort(kind="stable")
            parents = parents[order]
            choices = choices[order]
        runs = [slice(start, start + batch) for start in range(0, len(parents), batch)]
        return [_Nodes(depth, numbers[parents[run]], maps, parents[run], choices[run]) for run in runs[::-1]]


def centraliser(group: Group, element: Array) -> Group:
    """The elements of a group that commute with a permutation, which need not be one of them."""
    return ConjugacySearch(group, element).centraliser()


def centre_order(group: Group) -> int:
    """How many elements commute with the whole group."""
    if group.is_transitive and len(group.chain) > 1:
        # A central element takes sheet 0 to a sheet with the same stabiliser.
        fixed = (np.array(group.chain[1].generators) == np.arange(group.degree)).all(axis=0)
        if fixed.sum() == 1:
            return 1
    centre = group
    for generator in group.few_generators:
        centre = centraliser(centre, generator)
    return centre.order

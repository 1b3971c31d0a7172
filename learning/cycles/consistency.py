"""Whether identity round some cycles forces it round every cycle, for all families of maps.

Maps along a spanning tree can be taken as the identity. The other edges then generate a group with
the cycles as its relations, and consistency is forced exactly when that group is trivial. No
algorithm decides this for every input, so the last resort has a bound.
"""

from collections import Counter, defaultdict
from functools import reduce
from operator import mul

import numpy as np
from scipy import sparse

from geometry.arrays import Bools, Ints
from hurwitz.errors import TooLarge
from learning.cycles.cycleset import CycleSet
from learning.cycles.trees import require_composable, spanning_edges

MAX_LETTERS = 2_000_000
MAX_GENERATORS = 60
MAX_COSETS = 5000


def _propagate(cycles: CycleSet, known: Bools, reserve: int = 0) -> list[int]:
    """Mark each edge that is the last unknown step of a cycle: it too must be the identity.

    The last `reserve` cycles are used only when the others stall, shortest first; returns those used.
    """
    ones = np.ones(len(cycles.edges), np.int64)
    steps = sparse.csr_array((ones, cycles.edges, cycles.offsets), shape=(len(cycles), len(known)))
    unknown, last = steps @ ~known, steps @ (~known * np.arange(len(known)))
    through, free, used = steps.tocsc(), len(cycles) - reserve, []
    ready = np.flatnonzero(unknown[:free] == 1)
    for _ in range(len(known)):
        if not len(ready):
            spare = free + np.flatnonzero(unknown[free:] == 1)
            if not len(spare):
                break
            ready = spare[[cycles.lengths[spare].argmin()]]
            used.append(int(ready[0]) - free)
        edges = np.unique(last[ready])
        known[edges] = True
        touched = through[:, edges]
        np.subtract.at(unknown, touched.indices, 1)
        np.subtract.at(last, touched.indices, edges.repeat(np.diff(touched.indptr)))
        ready = touched.indices[(unknown[touched.indices] == 1) & (touched.indices < free)]
    return used


def _tree(cycles: CycleSet) -> Bools:
    """The spanning forest, and the bridges that one-way cycles never cross."""
    graph = cycles.graph
    known = np.not_equal(*graph.component[graph.edges.T])
    known[spanning_edges(graph)] = True
    return known


def missing(cycles: CycleSet, basis: CycleSet) -> Ints:
    """Which cycles of the graph's `fundamental_basis` to add, so that consistency is certainly forced."""
    return np.array(_propagate(cycles + basis, _tree(cycles), len(basis)), dtype=int)


def _reduced(word: list[int]) -> list[int]:
    """A cyclic word, whose letter -g is the inverse of g, with every cancelling pair removed."""
    stack: list[int] = []
    for letter in word:
        if stack and stack[-1] == -letter:
            stack.pop()
        else:
            stack.append(letter)
    trim = next((i for i in range(len(stack) // 2) if stack[i] != -stack[-1 - i]), len(stack) // 2)
    return stack[trim : len(stack) - trim]


def _eliminate(generators: set[int], words: list[list[int]]) -> None:
    """Tietze moves: solve a word for a generator that it holds once, and substitute it in the rest."""
    holders, letters = defaultdict(set), 0
    for index, word in enumerate(words):
        for letter in word:
            holders[abs(letter)].add(index)
    for _ in range(len(generators)):
        before = len(generators)
        for index in sorted(range(len(words)), key=lambda index: len(words[index])):
            word = words[index]
            once = [generator for generator, count in Counter(map(abs, word)).items() if count == 1]
            if not once or letters > MAX_LETTERS:
                continue
            generator = min(once, key=lambda generator: len(holders[generator]))
            place = [abs(letter) for letter in word].index(generator)
            rest = word[place + 1 :] + word[:place]
            value = {-word[place]: rest, word[place]: [-letter for letter in reversed(rest)]}
            generators.remove(generator)
            for other in holders.pop(generator):
                grown = _reduced([new for letter in words[other] for new in value.get(letter, [letter])])
                letters += len(grown) - len(words[other])
                words[other] = grown
                for letter in rest if grown else ():
                    holders[abs(letter)].add(other)
        if len(generators) == before:
            return


def _is_trivial(generators: set[int], words: list[list[int]]) -> bool:
    """Decide a small presentation by its abelian quotient, then by coset enumeration."""
    from sympy import ZZ, Matrix
    from sympy.combinatorics.fp_groups import FpGroup
    from sympy.combinatorics.free_groups import free_group
    from sympy.matrices.normalforms import invariant_factors

    undecided = TooLarge(f"cannot decide: {len(generators)} edges remain tied by {len(words)} long relations")
    if len(generators) > MAX_GENERATORS:
        raise undecided
    sums = {tuple(word.count(letter) - word.count(-letter) for letter in generators) for word in words}
    factors = invariant_factors(Matrix(sorted(sums)), domain=ZZ)
    if sum(abs(factor) == 1 for factor in factors) < len(generators):
        return False
    free, *symbols = free_group([f"e{generator}" for generator in generators])
    symbol = dict(zip(generators, symbols, strict=True))
    relations = [reduce(mul, (symbol[abs(g)] ** (g // abs(g)) for g in word)) for word in words]
    table = FpGroup(free, relations).coset_enumeration([], max_cosets=MAX_COSETS, incomplete=True)
    if not table.is_complete():
        raise undecided
    return len(table.omega) == 1


def forces_consistency(cycles: CycleSet) -> bool:
    """True if every family of maps that is the identity round these cycles is so round all cycles.

    Each cycle is meant from each of its vertices, which matters for one-way maps. Raises TooLarge
    where the question is not settled within the bounds above; it never guesses.
    """
    require_composable(cycles.graph)
    if len(cycles) < cycles.graph.dimension:
        return False
    known = _tree(cycles)
    _propagate(cycles, known)
    generators = set((np.flatnonzero(~known) + 1).tolist())
    if not generators:
        return True
    unsettled = cycles.take(np.unique(cycles.owner[~known[cycles.edges]]))
    words = [_reduced([sign * (edge + 1) for edge, sign in cycle if not known[edge]]) for cycle in unsettled]
    if generators - {abs(letter) for word in words for letter in word}:
        return False
    _eliminate(generators, words)
    words = [list(word) for word in dict.fromkeys(map(tuple, words)) if word]
    if len(words) < len(generators) or generators - {abs(letter) for word in words for letter in word}:
        return False
    return not generators or _is_trivial(generators, words)

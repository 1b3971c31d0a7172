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
"""The most by which substitution may lengthen the relations."""
MAX_GENERATORS = 60
MAX_COSETS = 5000
"""SymPy takes seconds within these two bounds, and minutes beyond them."""

Word = list[int]
"""A relation. Letter g stands for edge g - 1, and -g for its inverse."""


def _propagate(cycles: CycleSet, known: Bools, reserve: int = 0) -> list[int]:
    """Mark each edge that is the last unknown step of a cycle: it too must be the identity.

    The last `reserve` cycles are used only when the others stall, shortest first; returns those used.
    """
    ones = np.ones(len(cycles.edges), np.int64)
    steps = sparse.csr_array((ones, cycles.edges, cycles.offsets), shape=(len(cycles), len(known)))
    cycles_through = steps.tocsc()
    unknown = steps @ ~known
    # The sum of a cycle's unknown edges is the edge itself, once only one is left.
    edge_sum = steps @ (~known * np.arange(len(known)))
    ordinary = len(cycles) - reserve
    used = []
    ready = np.flatnonzero(unknown[:ordinary] == 1)
    for _ in range(len(known)):
        if not len(ready):
            spare = ordinary + np.flatnonzero(unknown[ordinary:] == 1)
            if not len(spare):
                break
            ready = spare[[cycles.lengths[spare].argmin()]]
            used.append(int(ready[0]) - ordinary)
        edges = np.unique(edge_sum[ready])
        known[edges] = True
        touched = cycles_through[:, edges]
        np.subtract.at(unknown, touched.indices, 1)
        np.subtract.at(edge_sum, touched.indices, edges.repeat(np.diff(touched.indptr)))
        ready = touched.indices[(unknown[touched.indices] == 1) & (touched.indices < ordinary)]
    return used


def _tree(cycles: CycleSet) -> Bools:
    """The spanning forest, and the bridges that one-way cycles never cross."""
    graph = cycles.graph
    known = ~graph.within_component
    known[spanning_edges(graph)] = True
    return known


def missing(cycles: CycleSet, basis: CycleSet) -> Ints:
    """Which cycles of the graph's `fundamental_basis` to add, so that consistency is certainly forced."""
    return np.array(_propagate(cycles + basis, _tree(cycles), len(basis)), dtype=int)


def _reduced(word: Word) -> Word:
    """A cyclic word with every cancelling pair removed."""
    stack: list[int] = []
    for letter in word:
        if stack and stack[-1] == -letter:
            stack.pop()
        else:
            stack.append(letter)
    trim = next((i for i in range(len(stack) // 2) if stack[i] != -stack[-1 - i]), len(stack) // 2)
    return stack[trim : len(stack) - trim]


def _solve_for(generator: int, word: Word) -> dict[int, Word]:
    """What a generator and its inverse equal, by a relation that holds it once."""
    place = [abs(letter) for letter in word].index(generator)
    rest = word[place + 1 :] + word[:place]
    return {-word[place]: rest, word[place]: [-letter for letter in reversed(rest)]}


def _has_free_generator(generators: set[int], words: list[Word]) -> bool:
    return bool(generators - {abs(letter) for word in words for letter in word})


def _eliminate(generators: set[int], words: list[Word]) -> None:
    """Tietze moves: solve a word for a generator that it holds once, and substitute it in the rest."""
    holders = defaultdict(set)
    growth = 0
    for index, word in enumerate(words):
        for letter in word:
            holders[abs(letter)].add(index)
    for _ in range(len(generators)):
        before = len(generators)
        for index in sorted(range(len(words)), key=lambda index: len(words[index])):
            word = words[index]
            once = [generator for generator, count in Counter(map(abs, word)).items() if count == 1]
            if not once or growth > MAX_LETTERS:
                continue
            generator = min(once, key=lambda generator: len(holders[generator]))
            value = _solve_for(generator, word)
            generators.remove(generator)
            for other in holders.pop(generator):
                grown = _reduced([new for letter in words[other] for new in value.get(letter, [letter])])
                growth += len(grown) - len(words[other])
                words[other] = grown
                if grown:
                    for letter in value[generator]:
                        holders[abs(letter)].add(other)
        if len(generators) == before:
            return


def _is_trivial(generators: set[int], words: list[Word]) -> bool:
    """Decide a small presentation by its abelian quotient, then by coset enumeration."""
    from sympy import ZZ, Matrix
    from sympy.combinatorics.fp_groups import FpGroup
    from sympy.combinatorics.free_groups import free_group
    from sympy.matrices.normalforms import invariant_factors

    undecided = TooLarge(f"cannot decide: {len(generators)} edges remain tied by {len(words)} long relations")
    if len(generators) > MAX_GENERATORS:
        raise undecided
    exponents = {tuple(word.count(letter) - word.count(-letter) for letter in generators) for word in words}
    factors = invariant_factors(Matrix(sorted(exponents)), domain=ZZ)
    if sum(abs(factor) == 1 for factor in factors) < len(generators):
        return False
    free, *symbols = free_group([f"e{generator}" for generator in generators])
    symbol = dict(zip(generators, symbols, strict=True))
    symbol |= {-generator: symbol[generator] ** -1 for generator in generators}
    relations = [reduce(mul, (symbol[letter] for letter in word)) for word in words]
    table = FpGroup(free, relations).coset_enumeration([], max_cosets=MAX_COSETS, incomplete=True)
    if not table.is_complete():
        raise undecided
    return len(table.omega) == 1


def forces_consistency(cycles: CycleSet) -> bool:
    """Whether every family of maps that is the identity round these cycles is so round all cycles.

    Args:
        cycles: Cycles of a graph. Each is meant from each of its vertices, which matters for one-way maps.

    Returns:
        The proved answer.

    Raises:
        TooLarge: If the question is not settled within this module's bounds. It never guesses.

    Examples:
        >>> from learning.cycles import as_graph
        >>> twice_round = CycleSet.from_steps(as_graph(["aa"]), [[(0, 1), (0, 1)]])
        >>> forces_consistency(twice_round)
        False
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
    if _has_free_generator(generators, words):
        return False
    _eliminate(generators, words)
    words = [list(word) for word in dict.fromkeys(map(tuple, words)) if word]
    if len(words) < len(generators) or _has_free_generator(generators, words):
        return False
    return not generators or _is_trivial(generators, words)

"""Braids as words in the Hurwitz moves.

The letter i > 0 is the move s_i: (a, b) -> (b, b^-1 a b) on the i-th and next factors, counted from 1. The
letter -i is its inverse. The first letter of a word acts first.
"""

from itertools import combinations

from hurwitz.enumeration import stacks
from hurwitz.enumeration.stacks import Array
from hurwitz.groups.finite.group import slices

Word = list[int]
Colours = tuple
"""A value for each branch point. Only points of one colour may change places."""


def inverse_word(word: Word) -> Word:
    return [-letter for letter in reversed(word)]


def braided(tuples: Array, word: Word) -> Array:
    """What a braid makes of each of (n, k, d) tuples."""
    rows, points, degree = tuples.shape
    moved = tuples.copy()
    for run in slices(rows, points * degree, 1 << 19):
        for letter in word:
            stacks.braid(moved[run], abs(letter) - 1, inverse=letter < 0)
    return moved


def recoloured(colours: Colours, word: Word) -> Colours:
    """The colours of the points after a braid."""
    moved = list(colours)
    for place in map(abs, word):
        moved[place - 1], moved[place] = moved[place], moved[place - 1]
    return tuple(moved)


def twist_word(i: int, j: int, colours: Colours) -> Word:
    """The braid that takes point j, counted from 0, round point i < j. It is half a turn if they are alike.

    A whole turn is Artin's A_ij = s_j ... s_(i+2) s_(i+1)^2 s_(i+2)^-1 ... s_j^-1.
    """
    approach = list(range(j, i + 1, -1))
    half_turns = 1 if colours[i] == colours[j] else 2
    return approach + [i + 1] * half_turns + inverse_word(approach)


def generating_pairs(colours: Colours) -> list[tuple[int, int]]:
    """Pairs whose twists generate the braids that keep the colours.

    Where j - 1 and j have one colour, the twist of (i, j) is that of (i, j - 1) conjugated by their exchange.
    """
    pairs = combinations(range(len(colours)), 2)
    return [(i, j) for i, j in pairs if j == i + 1 or colours[j - 1] != colours[j]]

"""A search for proof that two groups with no label are conjugate in S_d.

A conjugating permutation is a proof. Two random searches for one are made, which suit opposite cases, and
failure proves nothing. So conjugate groups may be kept apart, but no others are ever merged.
"""

import random

import numpy as np

from hurwitz.enumeration import stacks
from hurwitz.enumeration.stacks import Array
from hurwitz.groups.codes import class_codes
from hurwitz.groups.finite.class_list import cycle_type_keys
from hurwitz.groups.finite.group import Group, random_below

_BATCH_ENTRIES = (2_000, 30_000, 600_000)
"""Images in each round of guesses. The first shows most conjugates, and all take under a second."""

_SAMPLES = 200
"""Elements among which one with few cycles is chosen."""


def shown_conjugate(first: Group, second: Group) -> bool:
    """Whether two transitive groups of one degree and one order were shown to be conjugate."""
    rng = random.Random(0)
    for entries in _BATCH_ENTRIES:
        pool = second.random_elements(1 + entries // second.degree, rng)
        types = cycle_type_keys(pool)
        if _by_one_element(first, second, pool, types, rng) or _by_generators(first, pool, types, rng):
            return True
    return False


def _by_one_element(first: Group, second: Group, pool: Array, types: Array, rng: random.Random) -> bool:
    """For large groups: an element with few cycles can be laid on another in few ways."""
    elements = first.random_elements(_SAMPLES, rng)
    cycle_counts = (1 / stacks.cycle_places(elements)[2]).sum(axis=1)
    element = elements[cycle_counts.argmin(), None]
    targets = _draw(pool, types, element, len(pool), rng)
    if not len(targets):
        return False
    conjugators = _along_cycles(targets, rng)[:, _along_cycles(element, rng)[0].argsort()]
    for generator in first.few_generators:
        if len(conjugators):
            conjugates = stacks.pick(conjugators[:, generator], stacks.invert(conjugators))
            conjugators = conjugators[second.contains(conjugates)]
    return len(conjugators) > 0


def _by_generators(first: Group, pool: Array, types: Array, rng: random.Random) -> bool:
    """For small groups: some tuple of the second group is conjugate to the generators of the first."""
    generators = first.few_generators
    columns = [_draw(pool, types, generator[None], len(pool), rng) for generator in generators]
    if not all(map(len, columns)):
        return False
    tuples = np.stack(columns, axis=1)
    products = [stacks.pick(stack[:, -1], stack[:, 0]) for stack in (tuples, generators[None])]
    tuples = tuples[cycle_type_keys(products[0]) == cycle_type_keys(products[1])]
    names = stacks.breadth_first(tuples, np.arange(len(tuples)), np.zeros(len(tuples), np.intp))[1]
    transitive = tuples[(names < first.degree).all(axis=1)]
    return bool((class_codes(transitive).codes == class_codes(generators[None]).codes).any())


def _draw(pool: Array, types: Array, like: Array, count: int, rng: random.Random) -> Array:
    """Elements of a pool with the cycle type of a (1, d) permutation; none if the pool has none."""
    alike = pool[types == cycle_type_keys(like)]
    return alike[random_below(len(alike), count, rng)] if len(alike) else alike


def _along_cycles(elements: Array, rng: random.Random) -> Array:
    """Each element's sheets, cycle by cycle and shortest first, in a random one of all such orders."""
    least, steps, lengths = stacks.cycle_places(elements)
    chances = stacks.pick(random_below(1 << 30, elements.size, rng).reshape(elements.shape), least)
    return np.lexsort(((chances - steps) % lengths, least, chances // lengths, lengths)).astype(
        elements.dtype
    )

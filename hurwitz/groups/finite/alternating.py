"""A quick proof that a transitive group holds the alternating group, as nearly all do.

A transitive group with a cycle of prime length p > d/2 is primitive. If also p <= d - 3, it holds A_d by
Jordan's theorem. About one element of A_d or S_d in log2(d) has such a cycle, so random ones soon show it.
"""

import random
from functools import lru_cache, reduce
from math import isqrt

import numpy as np

from hurwitz.enumeration import stacks
from hurwitz.enumeration.stacks import Array
from hurwitz.groups.finite.group import slices

_SMALL_WITNESSES = {4: [3], 5: [3], 6: [5, 3], 7: [5]}
"""Below degree 8 Jordan has no prime. Only A_d and S_d have lone cycles of all these lengths."""

_TRIES = 100
_TRIES_PER_GENERATOR = 20
"""Many generators take longer to mix. A group that is missed costs time, and is never misnamed."""

_MAX_GENERATORS = 30
"""More are replaced by this many products of a random half, which nearly always generate the same group."""

_BATCH_ENTRIES = 160
"""Elements are tested together until they have this many images, since each test has a fixed cost."""


def is_prime(number: int) -> bool:
    """By trial division."""
    return number > 1 and all(number % divisor for divisor in range(2, isqrt(number) + 1))


def proves_alternating(tuples: Array) -> Array:
    """For each of (n, k, d) transitive tuples: True if it was shown to generate A_d or S_d."""
    rows, points, degree = tuples.shape
    if degree <= 3:
        return np.ones(rows, bool)
    proofs = [_search(tuples[run]) for run in slices(rows, points * degree)]
    return np.concatenate([np.zeros(0, bool), *proofs])


@lru_cache(maxsize=16)
def _witness_lengths(degree: int) -> Array:
    """(w, d + 1) booleans. Each row marks some lengths, and a lone cycle of one from each row is a proof."""
    if degree in _SMALL_WITNESSES:
        return np.array(_SMALL_WITNESSES[degree])[:, None] == np.arange(degree + 1)
    sieve = np.ones(degree + 1, bool)
    for divisor in range(2, isqrt(degree) + 1):
        sieve[divisor * divisor :: divisor] = False
    sieve[: degree // 2 + 1] = False
    sieve[degree - 2 :] = False
    return sieve[None]


def _search(tuples: Array) -> Array:
    """Random elements come by product replacement: one slot is multiplied by another, again and again."""
    rows, points, degree = tuples.shape
    witnesses = _witness_lengths(degree)
    seen = np.zeros((len(witnesses), rows), bool)
    unproved = np.arange(rows)
    rng = random.Random(0)
    generators = [np.ascontiguousarray(tuples[:, point]) for point in range(points)]
    if points > _MAX_GENERATORS:
        halves = [rng.sample(generators, points // 2) for _ in range(_MAX_GENERATORS)]
        generators = [reduce(stacks.pick, half) for half in halves]
    slots = generators * 2
    tries = _TRIES + _TRIES_PER_GENERATOR * len(generators)
    while tries > 0 and len(unproved):
        batch = []
        for _ in range(1 + _BATCH_ENTRIES // (len(unproved) * degree)):
            changed, other = rng.sample(range(len(slots)), 2)
            slots[changed] = stacks.pick(slots[other], slots[changed])
            batch.append(slots[changed])
        tries -= len(batch)

        lengths = stacks.cycle_places(np.concatenate(batch))[2]
        longest = lengths.max(axis=1)
        is_lone = (lengths == longest[:, None]).sum(axis=1) == longest
        seen[:, unproved] |= (
            (witnesses[:, longest] & is_lone).reshape(len(witnesses), len(batch), -1).any(axis=1)
        )
        left = ~seen[:, unproved].all(axis=0)
        if not left.all():
            unproved = unproved[left]
            slots = [slot[left] for slot in slots]
    return np.all(seen, axis=0)

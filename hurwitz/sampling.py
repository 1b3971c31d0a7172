"""Gluings drawn uniformly from the conjugacy classes of a type."""

import random
from bisect import bisect_left
from collections.abc import Iterator
from itertools import groupby, islice
from math import factorial, gcd, prod

import numpy as np

from hurwitz.coercion import TypeLike, to_type
from hurwitz.counting import counts
from hurwitz.counting.characters import class_size, partition_count
from hurwitz.enumeration import stacks
from hurwitz.enumeration.automaton import Block
from hurwitz.enumeration.classes import Enumeration, Plan, unpack
from hurwitz.errors import InputError, TooLarge
from hurwitz.finding import exceptional
from hurwitz.gluing import Gluing
from hurwitz.permutations import sheet_code, standard

_MAX_KEPT = 100_000_000

_MAX_DRAWN = 2_000_000_000
"""Images that rejection sampling may be expected to draw: about a minute."""

_MAX_SEARCHED = 30_000_000
"""A bound on the edges that drawing by rank may search: also about a minute."""


def sample(kind: TypeLike, count: int = 1, seed: int | None = 0) -> list[Gluing]:
    """Independent draws, in each of which every conjugacy class is exactly as likely as any other.

    >>> [gluing.genus for gluing in sample("[[1^5,5]^5]", 3, seed=1)]
    [1, 1, 1]
    """
    kind = to_type(kind)
    kind.check()
    if count < 0:
        raise InputError("the number of samples cannot be negative")
    if count * kind.points * kind.degree > _MAX_KEPT:
        raise TooLarge(
            f"at most {_MAX_KEPT // (kind.points * kind.degree):,} samples of this type fit in one list"
        )
    expected, rng = counts.count(kind), random.Random(seed)
    if not expected.classes:
        raise exceptional(kind)
    plan = Plan(kind)
    # The deck group acts freely on the sheets that lie in cycles of one length.
    most = gcd(*(length * p.count(length) for p in kind.partitions for length in set(p)))
    most = 1 if expected.classes == expected.hurwitz_number else most
    tries = most * prod(map(class_size, plan.partitions[:-1])) // (expected.classes * factorial(kind.degree))
    drawn = tries * count * kind.points * kind.degree
    enumeration = Enumeration(kind, expected)
    stored = sum(map(class_size, plan.partitions[2:-1])) * partition_count(kind.degree)
    searched = min(enumeration.first_edges + stored, expected.classes)
    if drawn <= _MAX_DRAWN and (drawn < 100 * (searched - 10_000) or searched > _MAX_SEARCHED):
        return list(islice(_by_rejection(plan, most, tries * count, rng), count))
    if searched > _MAX_SEARCHED:
        raise TooLarge(f"{kind} has {expected.classes} classes, and is too large to sample uniformly")
    ranks = [rng.randrange(expected.classes) for _ in range(count)]
    found = dict(_by_rank(enumeration, sorted(set(ranks))))
    return [found[rank] for rank in ranks]


def _by_rank(enumeration: Enumeration, ranks: list[int]) -> Iterator[tuple[int, Gluing]]:
    """The classes at these ascending places in the enumeration, without making those far between them."""
    done = passed = 0
    whole = enumeration.classes <= _MAX_SEARCHED
    # Streaming more layers for want of memory is only worth it where all classes can be passed through.
    for span, make in enumeration.parcels() if whole else enumeration.automaton.parcels(0, 1):
        offset, passed = passed - span.start, passed + span.stop - span.start
        here = [rank - offset for rank in ranks[done : bisect_left(ranks, passed)]]
        for _, group in groupby(here, lambda rank: rank // 2048):
            near = list(group)
            block = make(near[0], near[-1] + 1)
            tuples, automorphisms = (field[[rank - near[0] for rank in near]] for field in block)
            gluings = unpack(Block(enumeration.plan.restore(tuples), automorphisms))
            yield from zip([rank + offset for rank in near], gluings, strict=True)
        if (done := done + len(here)) == len(ranks):
            return


def _by_rejection(plan: Plan, most: int, tries: int, rng: random.Random) -> Iterator[Gluing]:
    """Draw all factors but the last, and keep the gluings.

    That meets a class in proportion to 1 / automorphisms, so it is kept in proportion to automorphisms.
    """
    degree, generator = plan.type.degree, np.random.default_rng(rng.getrandbits(128))
    rows = min(tries + 64, 1 + 200_000 // degree)
    sheets = np.tile(np.arange(degree, dtype=sheet_code(degree)), (rows, 1))
    first, *middle = (
        np.tile(np.array(standard(p), sheets.dtype), (rows, 1, 1)) for p in plan.partitions[:-1]
    )
    lengths = np.repeat(plan.partitions[-1], plan.partitions[-1])[::-1]
    while True:
        factors, product = [first], first[:, 0]
        for factor in middle:
            factors.append(stacks.relabel(factor, generator.permuted(sheets, axis=1)))
            product = stacks.pick(factors[-1][:, 0], product)
        likely = np.flatnonzero((product == sheets).sum(axis=1) == plan.partitions[-1].count(1))
        hits = likely[(np.sort(stacks.cycle_places(product[likely])[2], axis=1) == lengths).all(axis=1)]
        last = stacks.invert(product[hits])[:, None]
        tuples = np.concatenate([*(factor[hits] for factor in factors), last], axis=1)
        for gluing in map(Gluing, plan.restore(tuples).tolist()):
            if gluing.is_transitive and (most == 1 or rng.randrange(most) < gluing.automorphisms):
                yield gluing

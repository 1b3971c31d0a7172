"""Gluings drawn uniformly from the conjugacy classes of a type.

There are two exact methods, and the cheaper is taken. *By rank*: draw a number below the count of classes,
and make the class at that place in the enumeration. *By rejection*: draw random permutations of the right
cycle types until they make a gluing.
"""

import random
from bisect import bisect_left
from collections.abc import Iterator
from itertools import groupby, islice
from math import factorial, gcd, prod
from typing import TYPE_CHECKING

import numpy as np

from hurwitz.coercion import TypeLike, to_type_and_group
from hurwitz.counting import counts
from hurwitz.counting.characters import class_size, partition_count
from hurwitz.enumeration.automaton import Block
from hurwitz.enumeration.chance import random_tuples
from hurwitz.enumeration.classes import Enumeration, unpack
from hurwitz.enumeration.plan import Plan, check_searchable
from hurwitz.errors import InputError, TooLarge
from hurwitz.finding import exceptional
from hurwitz.gluing import Gluing
from hurwitz.ramification import Ramification

if TYPE_CHECKING:
    from hurwitz.groups.naming.reading import GroupLike

_MAX_KEPT = 100_000_000
"""Images in the list that is returned."""

_MAX_DRAWN = 2_000_000_000
"""Images that rejection may be expected to draw: about a minute."""

_MAX_SEARCHED = 30_000_000
"""A bound on the edges that drawing by rank may search: also about a minute."""

_IMAGES_PER_EDGE = 100
"""Drawing this many images takes as long as searching for one edge."""

_FREE_EDGES = 10_000
"""A search of this size takes no time that matters, so ranks are preferred."""

_RANKS_MADE_TOGETHER = 2048
"""To make this many consecutive classes costs little more than to make one."""

_SPARE_TRIES = 64
"""Added to the expected number of tries, so that a small job seldom needs a second batch."""


def sample(
    type: TypeLike, count: int = 1, seed: int | None = 0, *, group: "GroupLike | None" = None
) -> list[Gluing]:
    """Independent draws, in each of which every conjugacy class is exactly as likely as any other.

    Args:
        type: A type, its text, or lists of cycle lengths.
        count: How many to draw.
        seed: None takes one from the system.
        group: Draw only from the covers with this monodromy group, such as `"8T37"` or `"PSL(2,7)"`.

    Returns:
        The gluings. A class may occur more than once.

    Raises:
        NoCover: There is nothing to draw.
        TooLarge: Neither method would finish within about a minute.

    Examples:
        >>> [gluing.genus for gluing in sample("[[1^5,5]^5]", 3, seed=1)]
        [1, 1, 1]
    """
    ramification, group = to_type_and_group(type, group)
    ramification.check()
    check_searchable(ramification)
    images = ramification.points * ramification.degree
    if count < 0:
        raise InputError("the number of samples cannot be negative")
    if count * images > _MAX_KEPT:
        raise TooLarge(f"at most {_MAX_KEPT // images:,} samples of this type fit in one list")
    if group is not None:
        from hurwitz.groups.selection import sample_with_group

        return sample_with_group(ramification, group, count, seed)
    counted = counts.count(ramification)
    if not counted.classes:
        raise exceptional(ramification)

    rng = random.Random(seed)
    enumeration = Enumeration(ramification, counted)
    bound = _automorphism_bound(ramification, counted)
    tries = count * _tries_per_sample(enumeration.plan, counted, bound)
    drawn = tries * images
    searched = min(_edges_searched(enumeration), counted.classes)
    rank_is_possible = searched <= _MAX_SEARCHED
    rejection_is_quicker = drawn < _IMAGES_PER_EDGE * (searched - _FREE_EDGES)
    if drawn <= _MAX_DRAWN and (rejection_is_quicker or not rank_is_possible):
        return list(islice(_by_rejection(enumeration.plan, bound, tries, rng), count))
    if not rank_is_possible:
        raise TooLarge(
            f"{ramification} has {counts.classes_text(counted)}, and is too large to sample uniformly"
        )
    ranks = [rng.randrange(counted.classes) for _ in range(count)]
    found = dict(_by_rank(enumeration, sorted(set(ranks))))
    return [found[rank] for rank in ranks]


def _automorphism_bound(ramification: Ramification, counted: counts.Count) -> int:
    """A multiple of every deck group's order, as it acts freely on the sheets in cycles of one length."""
    if counted.classes == counted.hurwitz_number:
        return 1
    return gcd(*(length * parts.count(length) for parts in ramification.partitions for length in set(parts)))


def _tries_per_sample(plan: Plan, counted: counts.Count, bound: int) -> int:
    """Each class holds d! / a tuples, where a counts its automorphisms, and a / bound of those are kept. So

    tries = bound * (the tuples of k - 1 factors) / (classes * d!).
    """
    tuples = prod(map(class_size, plan.partitions[:-1]))
    return bound * tuples // (counted.classes * factorial(plan.type.degree))


def _edges_searched(enumeration: Enumeration) -> int:
    """Those of the first state, and each later class once for each cycle type of the product before it."""
    plan = enumeration.plan
    later = sum(map(class_size, plan.partitions[2:-1])) * partition_count(plan.type.degree)
    return enumeration.first_edges + later


def _by_rank(enumeration: Enumeration, ranks: list[int]) -> Iterator[tuple[int, Gluing]]:
    """The classes at these ascending places in the enumeration, without making those far between them."""
    # Streaming more layers for want of memory is only worth it where all classes can be passed through.
    can_pass_all = enumeration.classes <= _MAX_SEARCHED
    parcels = enumeration.parcels() if can_pass_all else enumeration.automaton.parcels(0, 1)
    ranks_done = 0
    classes_passed = 0
    for span, make in parcels:
        offset = classes_passed - span.start
        classes_passed += span.stop - span.start
        places = [rank - offset for rank in ranks[ranks_done : bisect_left(ranks, classes_passed)]]
        for _, stretch in groupby(places, lambda place: place // _RANKS_MADE_TOGETHER):
            near = list(stretch)
            tuples, automorphisms = make(near[0], near[-1] + 1)
            wanted = [place - near[0] for place in near]
            gluings = unpack(Block(enumeration.plan.restore(tuples[wanted]), automorphisms[wanted]))
            yield from zip([place + offset for place in near], gluings, strict=True)
        ranks_done += len(places)
        if ranks_done == len(ranks):
            return


def _by_rejection(plan: Plan, bound: int, tries: int, rng: random.Random) -> Iterator[Gluing]:
    """Draw all factors but the last, and keep the gluings.

    That meets a class in proportion to 1 / automorphisms, so it is kept in proportion to automorphisms.
    """
    generator = np.random.default_rng(rng.getrandbits(128))
    for tuples in random_tuples(plan.partitions, tries + _SPARE_TRIES, generator):
        for gluing in map(Gluing, plan.restore(tuples).tolist()):
            if gluing.is_transitive and (bound == 1 or rng.randrange(bound) < gluing.automorphisms):
                yield gluing

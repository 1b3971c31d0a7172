"""Tuples found by chance: draw every factor but the last, and see whether the product has its cycle type."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from hurwitz.counting.characters import centraliser_order
from hurwitz.enumeration import stacks
from hurwitz.gluing import Gluing
from hurwitz.permutations import Partition, sheet_code, standard
from hurwitz.ramification import Ramification

_BATCH_IMAGES = 200_000
"""Of one factor, in each batch of random tuples: they then stay in the processor's cache."""

_MOST_FACTORS = 200
"""Batches of one factor that are drawn in the hope of one gluing: about a second."""


def random_tuples(
    partitions: Sequence[Partition], most: int, generator: np.random.Generator
) -> Iterator[stacks.Array]:
    """From each batch of at most so many tries, those whose last factor has its cycle type. It never ends."""
    degree = sum(partitions[0])
    batch = min(most, 1 + _BATCH_IMAGES // degree)
    *drawn, last_partition = partitions
    sheets = np.tile(np.arange(degree, dtype=sheet_code(degree)), (batch, 1))
    first, *middle = (np.tile(np.array(standard(parts), sheets.dtype), (batch, 1, 1)) for parts in drawn)
    wanted_lengths = np.repeat(last_partition, last_partition)[::-1]
    while True:
        factors = [first]
        product = first[:, 0]
        for factor in middle:
            factors.append(stacks.relabel(factor, generator.permuted(sheets, axis=1)))
            product = stacks.pick(factors[-1][:, 0], product)
        # Counting fixed points is cheap, and rejects most.
        likely = np.flatnonzero((product == sheets).sum(axis=1) == last_partition.count(1))
        _, _, lengths = stacks.cycle_places(product[likely])
        hits = likely[(np.sort(lengths, axis=1) == wanted_lengths).all(axis=1)]
        last = stacks.invert(product[hits])[:, None]
        yield np.concatenate([*(factor[hits] for factor in factors), last], axis=1)


def lucky_gluing(ramification: Ramification, seed: int) -> Gluing | None:
    """A gluing, if one turns up soon.

    A random product lies in a class with probability 2 / z, where z is the order of its centraliser. So the
    tuple is turned until the largest class comes last.
    """
    partitions = ramification.partitions
    turn = 1 + partitions.index(min(set(partitions), key=lambda parts: (centraliser_order(parts), parts)))
    batches = random_tuples(partitions[turn:] + partitions[:turn], _BATCH_IMAGES, np.random.default_rng(seed))
    for tuples in islice(batches, 1 + _MOST_FACTORS // ramification.points):
        for gluing in map(Gluing, np.roll(tuples, turn, axis=1).tolist()):
            if gluing.is_transitive:
                return gluing
    return None

"""The partitions of the sheets that a transitive group preserves.

A block system is written as the number of each sheet's block, with blocks numbered by their least sheet.
"""

import random
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from hurwitz.errors import TooLarge
from hurwitz.groups.finite.alternating import is_prime
from hurwitz.groups.finite.chain import Level
from hurwitz.groups.finite.group import Group, first_places, orbit_numbers, random_below

BlockSystem = tuple[int, ...]

MAX_DEGREE = 10_000
"""The search holds a d by d table."""

MAX_STEPS = 20_000_000
"""Images that the search for all systems may follow: a few seconds."""

_STABILISER_ELEMENTS = 8
"""Drawn for each generator. Fewer would leave more sheets to try, and would not change the result."""


def action_on_blocks(generators: Sequence[Sequence[int]], system: BlockSystem) -> list[list[int]]:
    """How each generator permutes the blocks."""
    sheet_of = {block: sheet for sheet, block in enumerate(system)}
    return [[system[images[sheet_of[block]]] for block in range(len(sheet_of))] for images in generators]


def is_primitive(group: Group) -> bool:
    """Whether a transitive group preserves only the two trivial partitions."""
    if is_prime(group.degree):
        return True
    generators = group.generators.tolist()
    return not any(max(_finest_joining(generators, sheet)) for sheet in _sheets_to_try(group))


def block_systems(group: Group) -> dict[BlockSystem, list[BlockSystem]]:
    """Every system of a transitive group, from the sheets to one block, each with those just coarser."""
    generators = group.generators.tolist()
    sheets = _sheets_to_try(group)
    pending = [tuple(range(group.degree))]
    coarser: dict[BlockSystem, list[BlockSystem]] = {}
    steps = 0
    while pending:
        if (system := pending.pop()) in coarser:
            continue
        quotient = action_on_blocks(generators, system)
        blocks = sorted({system[sheet] for sheet in sheets} - {0})
        steps += len(blocks) * (len(generators) * len(quotient[0]) + group.degree)
        if steps > MAX_STEPS:
            raise TooLarge(f"the group, of degree {group.degree}, is too large for its blocks to be listed")
        joined_by = defaultdict(list)
        for block in blocks:
            joined_by[_finest_joining(quotient, block)].append(block)
        # A system is next to this one if joining block 0 to any of its new partners gives that same system.
        nearest = [
            joined
            for joined, partners in joined_by.items()
            if len(partners) == sum(joined[block] == 0 for block in blocks)
        ]
        coarser[system] = [tuple(joined[block] for block in system) for joined in nearest]
        pending += coarser[system]
    return dict(sorted(coarser.items(), key=lambda item: (-max(item[0]), item[0])))


def _sheets_to_try(group: Group) -> list[int]:
    """A sheet from each orbit of some elements that fix sheet 0. A block that holds 0 is a union of those."""
    if group.degree > MAX_DEGREE:
        raise TooLarge(f"block systems are found up to degree {MAX_DEGREE:,}")
    level = Level(0, np.arange(group.degree, dtype=group.generators.dtype))
    for generator in group.generators:
        level.add(generator)
    rng = random.Random(0)
    fixing = []
    for generator in group.generators:
        from_zero = level.inverses[random_below(group.degree, _STABILISER_ELEMENTS, rng)].argsort(axis=1)
        fixing += list(level.strip(generator[from_zero]))
    return first_places(orbit_numbers(group.degree, fixing))[1:].tolist()


def _finest_joining(generators: Sequence[Sequence[int]], partner: int) -> BlockSystem:
    """The finest system in which sheet 0 shares a block with another, by Atkinson's algorithm."""
    parents = list(range(len(generators[0])))

    def root(sheet: int) -> int:
        while parents[sheet] != sheet:
            parents[sheet] = parents[parents[sheet]]
            sheet = parents[sheet]
        return sheet

    parents[partner] = 0
    joined = [(0, partner)]
    for first, second in joined:
        for images in generators:
            one = root(images[first])
            other = root(images[second])
            if one != other:
                parents[other] = one
                joined.append((one, other))
    numbers: dict[int, int] = {}
    return tuple(numbers.setdefault(root(sheet), len(numbers)) for sheet in range(len(parents)))

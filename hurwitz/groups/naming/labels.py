"""The label nTk of a transitive group: the k-th of degree n, as GAP, Magma and the LMFDB number them.

`transitive.g` computes the same invariants in GAP, checks that they separate all 651 groups of degree at most
15, and writes them to `transitive.json`. A group's invariants are computed only until one label is left.
"""

import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np

from hurwitz import permutations as perm
from hurwitz.errors import InputError
from hurwitz.groups.finite.block_systems import action_on_blocks, block_systems
from hurwitz.groups.finite.class_list import cycle_type_keys
from hurwitz.groups.finite.group import Group, is_even

MAX_LABELLED_DEGREE = 15

_MAX_COUNTED = 500_000
"""The most that order * d may be for cycle types to be counted. The labels need 12,000 * 15."""


def label(group: Group) -> str | None:
    """The label of a transitive group, or None past degree 15."""
    if group.degree > MAX_LABELLED_DEGREE:
        return None
    rivals = _table()[group.degree]
    for place, value in enumerate(invariants(group)):
        rivals = {name: entry for name, entry in rivals.items() if entry["invariants"][place] == value}
        if len(rivals) == 1:
            break
    (name,) = rivals
    return name


def transitive_group(degree: int, number: int) -> Group:
    """The group with a label, on the same sheets as GAP's `TransitiveGroup(degree, number)`."""
    if degree < 1:
        raise InputError("a group's degree is at least 1")
    if degree > MAX_LABELLED_DEGREE:
        raise InputError(
            f"labels go up to degree {MAX_LABELLED_DEGREE}: give generators of {degree}T{number}"
        )
    entries = _table()[degree]
    if not 1 <= number <= len(entries):
        raise InputError(
            f"there is no group {degree}T{number}: the last of its degree is {degree}T{len(entries)}"
        )
    entry = entries[f"{degree}T{number}"]
    return Group(entry["generators"], order=entry["invariants"][0])


def invariants(group: Group) -> Iterator[object]:
    """What conjugate transitive groups have in common, cheapest first."""
    yield group.order
    yield group.is_even
    yield subdegrees(group)
    yield _block_actions(group)
    if group.order * group.degree <= _MAX_COUNTED:
        yield _cycle_types(group)


def subdegrees(group: Group) -> list[int]:
    """The lengths of the orbits of a sheet's stabiliser in a transitive group."""
    if len(group.chain) < 2:
        return [1] * group.degree
    return sorted(map(len, perm.orbits([images.tolist() for images in group.chain[1].generators])))


def _block_actions(group: Group) -> list[list]:
    """For each proper block system: the size of a block, and the order and parity of the action on blocks."""
    generators = group.generators.tolist()
    parities = list(map(is_even, generators))
    found = []
    for system in list(block_systems(group))[1:-1]:
        action = action_on_blocks(generators, system)
        on_blocks = list(map(is_even, action))
        found.append([system.count(0), Group(action).order, all(on_blocks), on_blocks == parities])
    return sorted(found)


def _cycle_types(group: Group) -> list[list]:
    """Each cycle type, with the number of elements that have it."""
    elements = group.elements()
    _, firsts, counts = np.unique(cycle_type_keys(elements), return_index=True, return_counts=True)
    partitions = map(perm.cycle_type, elements[firsts].tolist())
    tally = dict(zip(partitions, counts.tolist(), strict=True))
    return [[list(partition), tally[partition]] for partition in sorted(tally)]


@cache
def _table() -> dict[int, dict[str, dict]]:
    by_degree: dict[int, dict[str, dict]] = {}
    for name, entry in json.loads(Path(__file__).with_name("transitive.json").read_bytes()).items():
        by_degree.setdefault(int(name.partition("T")[0]), {})[name] = entry
    return by_degree

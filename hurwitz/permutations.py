"""Single permutations, as tuples of 0-based images.

Products are left to right: the first factor acts first.

>>> product([(1, 0, 2), (0, 2, 1)])  # 0 -> 1 -> 2
(2, 0, 1)
"""

from collections.abc import Iterable, Sequence

Permutation = tuple[int, ...]
Partition = tuple[int, ...]
"""Cycle lengths in descending order, fixed points included."""


def sheet_code(degree: int) -> str:
    """The narrowest type code, of NumPy and of `array`, that holds twice the degree."""
    if degree < 2**7:
        return "B"
    return "H" if degree < 2**15 else "I"


def product(factors: Iterable[Sequence[int]]) -> Permutation:
    """The product of one or more permutations."""
    result, *rest = factors
    for factor in rest:
        result = [factor[sheet] for sheet in result]
    return tuple(result)


def inverse(permutation: Sequence[int]) -> Permutation:
    """The permutation that undoes this one."""
    return tuple(sorted(range(len(permutation)), key=permutation.__getitem__))


def conjugate(permutation: Sequence[int], by: Sequence[int]) -> Permutation:
    """by^-1 * permutation * by: the same cycles, with each sheet s renamed by[s]."""
    result = [0] * len(by)
    for sheet, image in zip(by, permutation, strict=True):
        result[sheet] = by[image]
    return tuple(result)


def cycles(permutation: Sequence[int]) -> list[list[int]]:
    """Every cycle, fixed points included, each from its least sheet and in the order of those."""
    seen = [False] * len(permutation)
    found = []
    for sheet in range(len(permutation)):
        cycle = []
        while not seen[sheet]:
            seen[sheet] = True
            cycle.append(sheet)
            sheet = permutation[sheet]
        if cycle:
            found.append(cycle)
    return found


def from_cycles(disjoint: Iterable[Sequence[int]], degree: int) -> Permutation:
    """The permutation with these 0-based cycles, which fixes every other sheet."""
    images = list(range(degree))
    for cycle in disjoint:
        for place, sheet in enumerate(cycle):
            images[cycle[place - 1]] = sheet
    return tuple(images)


def cycle_type(permutation: Sequence[int]) -> Partition:
    """The lengths of the cycles."""
    return tuple(sorted(map(len, cycles(permutation)), reverse=True))


def standard(partition: Sequence[int]) -> Permutation:
    """The permutation whose cycles are runs of consecutive sheets, of these lengths.

    >>> standard((3, 2))
    (1, 2, 0, 4, 3)
    """
    images: list[int] = []
    for length in partition:
        start = len(images)
        images += [*range(start + 1, start + length), start]
    return tuple(images)


def orbit(generators: Sequence[Sequence[int]], start: int) -> list[int]:
    """The sheets that can be reached from one, in breadth-first order."""
    order = [start]
    seen = {start}
    for sheet in order:
        for generator in generators:
            if (image := generator[sheet]) not in seen:
                seen.add(image)
                order.append(image)
    return order


def orbits(generators: Sequence[Sequence[int]]) -> list[list[int]]:
    """Every `orbit`, each from its least sheet and in the order of those."""
    found: list[list[int]] = []
    seen: set[int] = set()
    for sheet in range(len(generators[0])):
        if sheet not in seen:
            found.append(orbit(generators, sheet))
            seen.update(found[-1])
    return found

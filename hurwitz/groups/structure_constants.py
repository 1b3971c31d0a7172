"""How many tuples of a group, from given conjugacy classes, have product one.

The number is the coefficient of the identity in the product of the class sums C_1 C_2 ... C_k. The product is
a combination of class sums, so it is formed one factor at a time with one representative r of each class K:

    tuples so far that go on to class L = the sum over K of (tuples with product in K) * |{c in C: r c in L}|.

This is what Frobenius's formula gives, and it needs no character table.
"""

from collections import Counter

import numpy as np

from hurwitz.enumeration.stacks import Array
from hurwitz.errors import InputError, TooLarge
from hurwitz.groups.finite.class_list import ClassList
from hurwitz.groups.finite.conjugacy import ConjugacyClass
from hurwitz.groups.finite.group import slices
from hurwitz.groups.naming.reading import ClassesLike, GroupLike, to_classes, to_group

MAX_MULTIPLIED = 150_000_000
"""Images that a count may compute: several seconds."""


def count_tuples(group: GroupLike, classes: ClassesLike) -> int:
    """The number of tuples with product one whose i-th element is in the i-th class.

    The tuples need not generate the group, and conjugate ones are all counted. None is listed, so the count
    may be huge. `nielsen_classes` counts those that generate, up to conjugation.

    Args:
        group: Anything that `to_group` takes.
        classes: Two or more conjugacy classes: their names, or an element of each.

    Returns:
        The count.

    Raises:
        TooLarge: The classes are too large to multiply.

    Examples:
        >>> count_tuples("A5", "2A,3A,5A"), count_tuples("M11", "2A^12")
        (60, 51415206122641092909705)
    """
    return structure_constant(to_classes(to_group(group), classes))


def structure_constant(classes: list[ConjugacyClass], budget: int = MAX_MULTIPLIED) -> int:
    """As `count_tuples`, with a `budget` of images."""
    if len(classes) < 2:
        raise InputError("give two or more conjugacy classes, one for each branch point")
    # Class sums commute, and the two largest need not be listed.
    first, last, *middle = sorted(classes, key=lambda found: -found.size)
    group = first.group
    ending = ConjugacyClass(group, last.representative.argsort()) if not last.is_rational else last
    if not middle:
        return first.size * int(ending.contains(first.representative[None])[0])

    met = ClassList(group)
    tuples = Counter({met.add(first): first.size})
    steps: dict[tuple[int, ConjugacyClass], Counter[int]] = {}

    def products(numbers: list[int], factor: ConjugacyClass) -> Array:
        """(len(numbers), size, d): some classes' representatives times each element of a class."""
        nonlocal budget
        budget -= len(numbers) * factor.size * group.degree
        if budget < 0:
            raise TooLarge("the conjugacy classes are too large for their tuples to be counted")
        return np.stack([factor.elements[:, met.classes[number].representative] for number in numbers])

    for factor in middle[:-1]:
        new = [number for number in tuples if (number, factor) not in steps]
        for run in slices(len(new), factor.size * group.degree):
            reached = met.classify(products(new[run], factor).reshape(-1, group.degree))
            for number, row in zip(new[run], reached.reshape(-1, factor.size), strict=True):
                steps[number, factor] = Counter(row.tolist())
        before = tuples
        tuples = Counter()
        for number, count in before.items():
            tuples.update({after: count * ways for after, ways in steps[number, factor].items()})

    total = 0
    for number, count in tuples.items():
        (closing,) = products([number], middle[-1])
        total += count * sum(int(ending.contains(closing[run]).sum()) for run in slices(*closing.shape))
    return total

"""Nielsen classes: the covers with a given monodromy group and given conjugacy classes in it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hurwitz.enumeration.stacks import Array
from hurwitz.errors import InputError, TooLarge
from hurwitz.groups.braids import most_classes
from hurwitz.groups.codes import class_codes, has_orbits_of
from hurwitz.groups.finite.centralisers import centre_order
from hurwitz.groups.finite.chain import chain_order, stabiliser_chain
from hurwitz.groups.finite.conjugacy import ConjugacyClass
from hurwitz.groups.finite.group import Group, first_places
from hurwitz.groups.group_tuples import Found, TupleSearch
from hurwitz.groups.monodromy import Monodromy, identify
from hurwitz.groups.naming.reading import ClassesLike, GroupLike, to_classes, to_group
from hurwitz.groups.orbits import BraidOrbits, Moves, sort_into_orbits
from hurwitz.groups.structure_constants import structure_constant
from hurwitz.groups.words import Colours
from hurwitz.ramification import Ramification

_BATCH_ROWS = 4096


@dataclass(frozen=True, eq=False, repr=False)
class NielsenClasses(BraidOrbits):
    """The tuples from given conjugacy classes that have product one and generate a group, up to conjugation.

    It has everything that `BraidOrbits` has. Its `colours` are the `ConjugacyClass` of each point.

    Attributes:
        group: The group.
        tuples: How many tuples have product one, whether or not they generate. It is None if
            Riemann-Hurwitz showed that none generates, and the count was too costly.
        certified: Whether a count shows that no class is missing: the class algebra gave as many tuples as
            the search, or the type fails Riemann-Hurwitz. The search is exhaustive either way.
        inner_count: The number of classes under conjugation by the group.

    Examples:
        >>> found = nielsen_classes("M24", "2A,3B,23A")
        >>> found.inner_count, found.is_rigid, found.certified
        (1, True, True)
    """

    group: Group
    tuples: int | None
    certified: bool
    inner_count: int

    @property
    def is_rigid(self) -> bool:
        """Whether there is exactly one inner class."""
        return self.inner_count == 1

    @property
    def is_rational(self) -> bool:
        """Whether every conjugacy class is rational. With `is_rigid`, that is rational rigidity."""
        return all(colour.is_rational for colour in self.colours)

    @cached_property
    def groups(self) -> list[Monodromy]:
        """The one group, once for each full orbit."""
        return [identify(self.group)] * len(self.full_sizes) if len(self.classes) else []


def nielsen_classes(group: GroupLike, classes: ClassesLike, *, absolute: bool = False) -> NielsenClasses:
    """All the covers with a given group and a given conjugacy class at each branch point, with their orbits.

    Args:
        group: A name such as `M11` or `PSL(2,7)`, a label such as `8T37`, generators, or a SymPy group.
        classes: A conjugacy class for each point: names such as `2A^3,7B` (see `conjugacy_classes`), or one
            element of each.
        absolute: Take tuples up to conjugation by S_d, that is, by the elements of the group's normaliser
            that fix each class. By default they are taken up to conjugation by the group: inner classes.

    Returns:
        One tuple from each class, and the orbits of the braids that keep the classes in their order.

    Raises:
        TooLarge: The classes are too many to hold, or too large to search.

    Examples:
        >>> nielsen_classes("A5", "3A^5").full_sizes, nielsen_classes("A5", "3A^5", absolute=True).full_sizes
        ([252, 432], [126, 216])
    """
    group = to_group(group)
    if absolute and not group.is_transitive:
        raise InputError("absolute classes are covers, which need a transitive group; inner classes do not")
    found = inner_classes(to_classes(group, classes))
    if not absolute:
        return found
    codes = class_codes(found.classes).codes
    kept = np.sort(first_places(codes))
    orbits = sort_into_orbits(found.type, found.classes[kept], found.colours, None, codes[kept])
    return NielsenClasses(*_fields(orbits), group, found.tuples, found.certified, found.inner_count)


def inner_classes(classes: list[ConjugacyClass]) -> NielsenClasses:
    """As `nielsen_classes`, for a list in which equal classes are one object."""
    if len(classes) < 2:
        raise InputError("give two or more conjugacy classes, one for each branch point")
    group = classes[0].group
    ramification = Ramification(found.partition for found in classes)
    most = most_classes(ramification)
    centre = centre_order(group)
    try:
        counted = structure_constant(classes)
    except TooLarge:
        counted = None
    if counted == 0 or (group.is_transitive and ramification.genus is None):
        none = sort_into_orbits(ramification, _no_tuples(classes), tuple(classes), group)
        return NielsenClasses(*_fields(none), group, counted, certified=True, inner_count=0)
    # A tuple has at most |G/Z| conjugates.
    if counted is not None and (at_least := counted * centre // group.order) > most:
        raise TooLarge(
            f"{counted:,} tuples have product one, which is at least {at_least:,} classes with those "
            f"that do not generate, and at most {most:,} can be sorted into braid orbits"
        )

    tuples, codes, searched = _search(classes, centre, most)
    if counted not in (None, searched):
        raise RuntimeError(f"the search found {searched} tuples, but the class algebra gives {counted}")
    orbits = sort_into_orbits(ramification, tuples, tuple(classes), group, codes)
    # Braids do not change the subgroup that a tuple generates, so one tuple is tested for each orbit.
    generating = np.array([_generates(one, group) for one in tuples[first_places(orbits.full)]], bool)
    kept = generating[orbits.full]
    fields = _fields(orbits.only(kept))
    return NielsenClasses(
        *fields, group, searched, certified=counted is not None, inner_count=int(kept.sum())
    )


def _fields(orbits: BraidOrbits) -> tuple[Ramification, Array, Colours, Group | None, Array, Moves]:
    return orbits.type, orbits.classes, orbits.colours, orbits.within, orbits.codes, orbits.twists


def _no_tuples(classes: list[ConjugacyClass]) -> Array:
    return np.empty((0, len(classes), classes[0].group.degree), classes[0].representative.dtype)


def _search(classes: list[ConjugacyClass], centre: int, most: int) -> tuple[Array, Array, int]:
    """A tuple and a code for each class that has the group's orbits, and the number of all tuples."""
    group = classes[0].group
    empty = _no_tuples(classes)
    batches = [(empty, *class_codes(empty, group))]
    unmerged = 0
    intransitive = 0
    for tuples, weight in _gathered(TupleSearch(classes, centre)):
        is_whole = has_orbits_of(tuples, group)
        intransitive += weight * int((~is_whole).sum())
        batches.append((tuples[is_whole], *class_codes(tuples[is_whole], group)))
        unmerged += int(is_whole.sum())
        if unmerged > most // 2:
            batches = [_merged(batches, most)]
            unmerged = 0
    tuples, codes, symmetries = _merged(batches, most)
    # Each class has |G| / |centraliser| tuples. Counting them so checks the codes as well as the search.
    tally = enumerate(np.bincount(symmetries).tolist())
    return tuples, codes, intransitive + sum(count * group.order // order for order, count in tally if count)


def _gathered(found: Iterable[Found]) -> Iterator[Found]:
    """The same tuples in larger batches, since each batch's codes have a fixed cost."""
    waiting: dict[int, list[Array]] = defaultdict(list)
    rows: Counter[int] = Counter()
    for tuples, weight in found:
        waiting[weight].append(tuples)
        rows[weight] += len(tuples)
        if rows[weight] >= _BATCH_ROWS:
            del rows[weight]
            yield np.concatenate(waiting.pop(weight)), weight
    for weight, batches in waiting.items():
        yield np.concatenate(batches), weight


def _merged(batches: list[tuple[Array, Array, Array]], most: int) -> tuple[Array, Array, Array]:
    tuples, codes, symmetries = map(np.concatenate, zip(*batches, strict=True))
    kept = first_places(codes)
    if len(kept) > most:
        raise TooLarge(
            f"there are more than {most:,} classes, which is the most that can be sorted into orbits"
        )
    return tuples[kept], codes[kept], symmetries[kept]


def _generates(elements: Array, group: Group) -> bool:
    return chain_order(stabiliser_chain(elements, most=group.order)) == group.order

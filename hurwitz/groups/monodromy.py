"""The monodromy group and the deck group of a gluing, and what they are called."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import factorial
from typing import TYPE_CHECKING

import numpy as np

from hurwitz import canonical
from hurwitz import permutations as perm
from hurwitz.coercion import GluingLike, to_gluing
from hurwitz.enumeration.stacks import Array
from hurwitz.errors import InputError, TooLarge
from hurwitz.gluing import Gluing
from hurwitz.groups.finite.alternating import proves_alternating
from hurwitz.groups.finite.block_systems import is_primitive
from hurwitz.groups.finite.group import Group
from hurwitz.groups.naming import labels
from hurwitz.groups.naming.sameness import shown_conjugate
from hurwitz.groups.naming.simple import almost_simple_name
from hurwitz.groups.naming.usual import NAMED_LABELS, usual_name

if TYPE_CHECKING:
    from sympy.combinatorics import PermutationGroup


@dataclass(frozen=True, eq=False, repr=False)
class Monodromy:
    """A permutation group up to conjugacy in S_d. Groups that are not conjugate are never equal.

    Attributes:
        degree: The number of sheets.
        order: The number of elements.
        primitive: Whether the cover has no intermediate cover.
        label: Such as `8T37`, for a transitive group of degree at most 15; otherwise None.
        name: The usual name, such as `PSL(2,7)`; failing that the label, or a description.
        group: One group of the class.

    Examples:
        >>> monodromy("(1,2,3,4),(1,3),(1,2)(3,4)")
        <Monodromy D4 (4T3), degree 4>
    """

    degree: int
    order: int
    primitive: bool
    label: str | None
    name: str
    group: Group

    def summary(self) -> dict:
        """The `label`, `name`, `order` and `primitive`, for JSON."""
        return {"label": self.label, "name": self.name, "order": self.order, "primitive": self.primitive}

    @property
    def holds_alternating(self) -> bool:
        """Whether the group is A_d or S_d."""
        return self.group.holds_alternating

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Monodromy) or self._sizes != other._sizes:
            return False
        if self.label or other.label:
            return self.label == other.label
        if self.holds_alternating or other.group.contains(self.group.generators).all():
            return True
        if not (self.group.is_transitive and other.group.is_transitive):
            return Gluing(self.group.generators).conjugator(Gluing(other.group.generators)) is not None
        return self._invariants == other._invariants and shown_conjugate(self.group, other.group)

    def __hash__(self) -> int:
        return hash(self._sizes)

    @property
    def _sizes(self) -> tuple[int, int, bool]:
        return self.degree, self.order, self.primitive

    @cached_property
    def _invariants(self) -> list | None:
        try:
            return list(labels.invariants(self.group))
        except TooLarge:  # They only spare a search that would fail.
            return None

    def __str__(self) -> str:
        return self.name if self.label in (None, self.name) else f"{self.name} ({self.label})"

    def __repr__(self) -> str:
        return f"<Monodromy {self}, degree {self.degree}>"


def monodromy(gluing: GluingLike) -> Monodromy:
    """The label, name, order and primitivity of the group that a tuple generates.

    Args:
        gluing: Any permutations, or their text.

    Returns:
        The group, up to conjugacy.

    Raises:
        TooLarge: The degree is in the hundreds or more, and the group is large without holding A_d.

    Examples:
        >>> found = monodromy("(1,2,3),(2,3,4),(1,2,4),(1,2,3)")
        >>> found.name, found.label, found.order
        ('A4', '4T4', 12)
    """
    return identify(Group(to_gluing(gluing).permutations))


def identify(group: Group) -> Monodromy:
    """As `monodromy`, for a group."""
    if not group.is_transitive:
        return Monodromy(
            group.degree, group.order, False, None, f"intransitive of order {group.order}", group
        )
    if proves_alternating(group.generators[None])[0]:
        return _alternating_or_symmetric(group)
    return _by_its_chain(group)


def identify_all(tuples: Array) -> list[Monodromy]:
    """The group of each of (n, k, d) transitive tuples of one type. Equal groups are one object."""
    proved = proves_alternating(tuples)
    # The type settles the parity, so it has only one of A_d and S_d.
    giant = _alternating_or_symmetric(Group(tuples[proved.argmax()])) if proved.any() else None
    distinct = {giant: giant} if giant else {}
    found = []
    for generators, is_giant in zip(tuples, proved.tolist(), strict=True):
        if giant and is_giant:
            found.append(giant)
        else:
            group = _by_its_chain(Group(generators))
            found.append(distinct.setdefault(group, _with_own_name(group, list(distinct))))
    return found


def _with_own_name(group: Monodromy, earlier: list[Monodromy]) -> Monodromy:
    """The group, with a number after its name if some earlier ones with no label have that name."""
    namesakes = sum(other.name == group.name for other in earlier)
    return replace(group, name=f"{group.name} #{namesakes + 1}") if namesakes and not group.label else group


def _alternating_or_symmetric(group: Group) -> Monodromy:
    order = factorial(group.degree) // (2 if group.is_even and group.degree > 1 else 1)
    return _named(Group(group.generators, order), primitive=True)


def _by_its_chain(group: Group) -> Monodromy:
    return _named(group, group.holds_alternating or is_primitive(group))


def _named(group: Group, primitive: bool) -> Monodromy:
    label = labels.label(group)
    name = NAMED_LABELS.get(label or "") or usual_name(group, primitive) or label
    if name is None:
        name = almost_simple_name(group)
    if name is None:
        name = f"{'primitive' if primitive else 'imprimitive'} of order {group.order}"
    return Monodromy(group.degree, group.order, primitive, label, name, group)


def monodromy_group(gluing: GluingLike) -> "PermutationGroup":
    """The group that a tuple generates, in SymPy.

    Args:
        gluing: Any permutations, or their text.

    Returns:
        The group, on 0-based sheets.

    Examples:
        >>> monodromy_group("(1,2,3),(1,2),(2,3)").order()
        6
    """
    return Group(to_gluing(gluing).permutations).sympy()


def deck_group(gluing: GluingLike) -> "PermutationGroup":
    """The permutations that commute with a tuple, in SymPy: the automorphisms of the cover.

    Args:
        gluing: A transitive tuple, or its text.

    Returns:
        The group, on 0-based sheets.

    Examples:
        >>> deck_group("(1,2,3),(1,2,3),(1,2,3)").order()
        3
    """
    return Group(_deck_generators(gluing)).sympy()


def deck(gluing: GluingLike) -> Monodromy:
    """The label, name and order of a cover's deck group.

    Args:
        gluing: A transitive tuple, or its text.

    Returns:
        The group in its action on any one of its orbits, which is regular, so that its degree is its order.

    Examples:
        >>> print(deck("(1,2)(3,4),(1,3)(2,4),(1,4)(2,3)"), deck("(1,2,3),(1,2),(2,3)"))
        V4 (4T2) C1 (1T1)
    """
    generators = _deck_generators(gluing)
    orbit = sorted(perm.orbit(generators, 0))
    found = identify(Group(np.searchsorted(orbit, np.array(generators)[:, orbit]), order=len(orbit)))
    return replace(found, name=f"C{found.order}") if found.holds_alternating else found


def _deck_generators(gluing: GluingLike) -> list[perm.Permutation]:
    gluing = to_gluing(gluing)
    if not gluing.is_transitive:
        raise InputError("the tuple is not transitive, so it is not one cover with a deck group")
    return canonical.pieces(gluing.permutations)[0].symmetries or [tuple(range(gluing.degree))]

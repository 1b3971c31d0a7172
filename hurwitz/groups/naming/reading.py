"""A permutation group from whatever the caller has: a name, a label, generators or a SymPy group."""

import re
from collections.abc import Iterable
from math import factorial
from typing import TYPE_CHECKING, Union

import numpy as np

from hurwitz import permutations as perm
from hurwitz.coercion import GluingLike, to_gluing
from hurwitz.errors import InputError, TooLarge
from hurwitz.gluing import Gluing
from hurwitz.groups.finite.class_list import ClassList, conjugacy_classes
from hurwitz.groups.finite.conjugacy import ConjugacyClass
from hurwitz.groups.finite.group import Group
from hurwitz.groups.monodromy import Monodromy
from hurwitz.groups.naming.labels import transitive_group
from hurwitz.groups.naming.linear import linear_degree, linear_group, prime_power
from hurwitz.groups.naming.usual import NAMED_LABELS
from hurwitz.notation import format_permutation
from hurwitz.notation.text import excerpt

if TYPE_CHECKING:
    from sympy.combinatorics import PermutationGroup

GroupLike = Union[Group, Monodromy, "PermutationGroup", GluingLike]
"""A group, its name or label, or its generators."""

ClassesLike = GluingLike | Iterable[ConjugacyClass] | Iterable[str]
"""Conjugacy classes, their names, or one element of each."""

MAX_NAMED_DEGREE = 5000

_M11 = "(1,2,3,4,5,6,7,8,9,10,11),(3,7,11,8)(4,10,5,6)"
_M23 = (
    "(1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23),"
    "(3,17,10,7,9)(4,13,14,19,5)(8,18,11,12,23)(15,20,22,21,16)"
)
_MATHIEU_GENERATORS = {
    "M11": _M11,
    "M12": _M11 + ",(1,12)(2,11)(3,6)(4,8)(5,9)(7,10)",
    "M22": (
        "(1,2,3,4,5,6,7,8,9,10,11)(12,13,14,15,16,17,18,19,20,21,22),"
        "(1,4,5,9,3)(2,8,10,7,6)(12,15,16,20,14)(13,19,21,18,17),"
        "(1,21)(2,10,8,6)(3,13,4,17)(5,19,9,18)(11,22)(12,14,16,20)"
    ),
    "M23": _M23,
    "M24": _M23 + ",(1,24)(2,23)(3,12)(4,16)(5,18)(6,10)(7,20)(8,14)(9,21)(11,17)(13,22)(15,19)",
}
"""The standard generators, so that elements copied from GAP's `MathieuGroup` are in the group."""

_ISOMORPHIC_LABELS = {
    ("A5", "PSL(2,4)", "PSL(2,5)"): ["5T4", "6T12", "10T7", "12T33", "15T5"],
    ("S5", "PGL(2,5)"): ["5T5", "6T14", "10T13", "12T74", "15T10"],
    ("PSL(2,7)", "PSL(3,2)"): ["7T5", "8T37", "14T10"],
    ("A6", "PSL(2,9)"): ["6T15", "10T26", "15T20"],
    ("S6", "PSIGMAL(2,9)"): ["6T16", "10T32", "15T28"],
    ("A8", "PSL(4,2)"): ["8T49", "15T72"],
}
"""The names of one abstract group, and its actions, from which a degree chooses."""

_SPELLINGS = [
    (r"[\s_{}$\\]", ""),
    ("Γ", "GAMMA"),
    ("Σ", "SIGMA"),
    (r"^(?:(A)LT|(S)YM|(A)LTERNATING|(S)YMMETRIC|(C)YCLIC|(M)ATHIEU)(?:GROUP)?\((\d+)\)$", r"\1\2\3\4\5\6\7"),
    (r"^([ACDMS])\((\d+)\)$", r"\1\2"),
    (r"^TRANSITIVEGROUP\((\d+),(\d+)\)$", r"\1T\2"),
    (r"^([A-Z]*L)(\d+)\((\d+)\)$", r"\1(\2,\3)"),
    (r"^L\(", "PSL("),
]
"""How the ATLAS, GAP, Magma and LaTeX write names, in capitals, and what is read in their place."""

_FAMILIES = {"S": "S", "G": "G", "SIGMA": "Sigma", "GAMMA": "Gamma"}
_NUMBER = r"(\d{1,9})"
_CLASS_NAME = re.compile(r"(\d+[A-Z]+)(?:\^([1-9]\d?))?")


def to_group(group: GroupLike, degree: int | None = None) -> Group:
    """A permutation group.

    Args:
        group: A `Group`, a `Monodromy`, a SymPy group, generators (as for `to_gluing`), a label such as
            `8T37`, or a name: `A5`, `S7`, `C6`, `D7` (of order 14), `M11` to `M24`, `PSL(2,7)` or `L2(7)`,
            and likewise `PGL`, `PSigmaL`, `PGammaL`, `AGL`, `AGammaL`, `SL` and `GL`.
        degree: The number of sheets. A name otherwise stands for the natural action.

    Returns:
        The group.

    Raises:
        InputError: The value cannot be read, or the group does not have that degree.

    Examples:
        >>> to_group("M23").order, to_group("PSL(2,7)").degree, to_group("PSL(2,7)", degree=7).degree
        (10200960, 8, 7)
    """
    if isinstance(group, Monodromy):
        group = group.group
    elif isinstance(group, str) and (named := _named(group, degree)):
        group = named
    elif not isinstance(group, Group):
        group = Group(_permutations(getattr(group, "generators", group), degree))
    if degree not in (None, group.degree):
        raise InputError(
            f"the group acts on {group.degree} sheets, not on {degree}: give its label or generators"
        )
    return group


def to_classes(group: Group, classes: ClassesLike) -> list[ConjugacyClass]:
    """A class for each branch point, from names or from elements. Equal classes are one object."""
    if not isinstance(classes, str | Gluing):
        items: list = list(classes)
        if all(isinstance(item, str) for item in items):
            classes = ",".join(items)
        else:
            classes = [
                item.representative.tolist() if isinstance(item, ConjugacyClass) else item for item in items
            ]
    if isinstance(classes, str) and (names := _class_names(classes)):
        named = conjugacy_classes(group)
        if unknown := [name for name in names if name not in named]:
            raise InputError(f"the group has no class {unknown[0]}; its classes are {', '.join(named)}")
        return [named[name] for name in names]

    elements = _permutations(classes, group.degree)
    for images in elements:
        if len(images) != group.degree or not group.contains(np.array([images]))[0]:
            raise InputError(
                f"{excerpt(format_permutation(images))} is not in the group that {excerpt(str(group))} "
                "generate: give generators on the same sheets, or name the classes, as in 2A,3A,7B"
            )
    met = ClassList(group)
    return [met.classes[number] for number in met.classify(np.array(elements, group.generators.dtype))]


def _class_names(text: str) -> list[str] | None:
    """The names in a text such as "2A^2, 3A, 5A", or None if it holds permutations."""
    words = re.findall(r"[^\s,;()\[\]]+", text.upper())
    matches = [match for word in words if (match := _CLASS_NAME.fullmatch(word))]
    if not matches and re.search(r"[(\[]", text):
        return None
    if not matches or len(matches) < len(words):
        raise InputError(
            f"cannot read {excerpt(text)}: give up to 60 classes, all by name as in 2A^3,7B, "
            "or all by an element as in (1,2),(1,2,3),(2,3)"
        )
    return [match[1] for match in matches for _ in range(int(match[2] or 1))]


def _permutations(value: GluingLike, degree: int | None) -> tuple[perm.Permutation, ...]:
    """Permutations from text, from lists, or from SymPy's, which may leave out the last fixed points."""
    if isinstance(value, str | Gluing):
        return to_gluing(value, degree).permutations
    if not isinstance(value, Iterable):
        raise InputError("a group is its name, its generators or a SymPy group")
    rows: list = list(value)
    if all(hasattr(row, "array_form") for row in rows):
        size = max([degree or 1, *(row.size for row in rows)])
        rows = [[*row.array_form, *range(row.size, size)] for row in rows]
    return to_gluing(rows).permutations


def _named(text: str, degree: int | None) -> Group | None:
    """The group with a name or a label, or None if the text may be generators."""
    name = text.upper()
    for pattern, replacement in _SPELLINGS:
        name = re.sub(pattern, replacement, name)
    labels = [label for label, usual in NAMED_LABELS.items() if usual.upper() == name]
    others = [label for names, some in _ISOMORPHIC_LABELS.items() if name in names for label in some]
    natural = _natural(name)
    if natural and degree in (None, natural.degree):
        return natural
    for label in labels + others:
        if degree is None or label.startswith(f"{degree}T"):
            return _natural(label)
    if natural or labels:
        return natural or _natural(labels[0])
    if re.fullmatch(r"(?:[A-Z]|\d+:)[\w:.^]*(\([\d,]*\)[\w:.]*)?", name) and not name.startswith(
        ("GROUP", "ID")
    ):
        raise InputError(
            f"{excerpt(text)} is not a known group: give a name such as A5, M11 or PSL(2,7), "
            "a label such as 8T37, or generators"
        )
    return None


def _natural(name: str) -> Group | None:
    if name in _MATHIEU_GENERATORS:
        return Group(Gluing.parse(_MATHIEU_GENERATORS[name]).permutations)
    if match := re.fullmatch(rf"{_NUMBER}T{_NUMBER}", name):
        return transitive_group(int(match[1]), int(match[2]))
    if match := re.fullmatch(rf"([ACDS]){_NUMBER}", name):
        return _of_one_cycle(match[1], _checked(name, int(match[2])))
    if match := re.fullmatch(rf"{_NUMBER}:{_NUMBER}", name):
        return _metacyclic(_checked(name, int(match[1])), int(match[2]))
    if match := re.fullmatch(rf"([AP]?)({'|'.join(_FAMILIES)})L\({_NUMBER},{_NUMBER}\)", name):
        n = _checked(name, int(match[3]))
        factors = prime_power(_checked(name, int(match[4])))
        if not factors:
            raise InputError(f"there is no field with {match[4]} elements")
        _checked(name, linear_degree(match[1], n, int(match[4])))
        return linear_group(match[1], _FAMILIES[match[2]], n, *factors)
    return None


def _checked(name: str, number: int) -> int:
    if number < 1:
        raise InputError(f"there is no group {name}")
    if number > MAX_NAMED_DEGREE:
        raise TooLarge(f"groups are built from their names up to degree {MAX_NAMED_DEGREE:,}")
    return number


def _of_one_cycle(family: str, degree: int) -> Group:
    """The cyclic, dihedral, alternating or symmetric group of a degree."""
    cycle = perm.standard([degree])
    if family == "C":
        return Group([cycle], order=degree)
    if family == "D":
        if degree < 3:
            raise InputError(f"D{degree} does not act faithfully on {degree} sheets; Dn has order 2n")
        return Group([cycle, [-sheet % degree for sheet in range(degree)]], order=2 * degree)
    if family == "S":
        return Group([cycle, perm.from_cycles([range(min(degree, 2))], degree)], order=factorial(degree))
    if degree < 3:
        return Group([range(degree)])
    longest_even = perm.from_cycles([range(1 - degree % 2, degree)], degree)
    return Group([longest_even, perm.from_cycles([range(3)], degree)], order=factorial(degree) // 2)


def _metacyclic(prime: int, multipliers: int) -> Group | None:
    """The group p:m of the maps x -> ax + b modulo p with a^m = 1, or None if there is none."""
    if prime_power(prime) != (prime, 1) or not multipliers or (prime - 1) % multipliers:
        return None
    roots = [a for a in range(1, prime) if pow(a, multipliers, prime) == 1]
    a = next(a for a in roots if len({pow(a, i, prime) for i in range(multipliers)}) == multipliers)
    return Group([perm.standard([prime]), [a * x % prime for x in range(prime)]])

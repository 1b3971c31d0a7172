"""Theorem 1, condition by condition."""

from typing import NamedTuple

from hurwitz import permutations as perm
from hurwitz.coercion import GluingLike, TypeLike, group_of, to_gluing, to_type
from hurwitz.gluing import Gluing
from hurwitz.notation import format_permutation


class Condition(NamedTuple):
    """Whether one condition holds, and what was found."""

    name: str
    holds: bool
    detail: str


def verify(
    gluing: GluingLike,
    type: TypeLike | None = None,
    *,
    degree: int | None = None,
    right_to_left: bool = False,
) -> list[Condition]:
    """Test the three conditions of Theorem 1.

    Args:
        gluing: A tuple, its text, or (k, d) images.
        type: The type that it should have. By default, its own. An LMFDB label also asks for its group.
        degree: The number of sheets, so that fixed points can be left out of both.
        right_to_left: Multiply so that the last permutation acts first.

    Returns:
        The `name`, whether it `holds`, and the `detail` of each: cycle types, product one, and transitive.
        A label adds a fourth, its group.

    Examples:
        >>> verify("(1,2,3),(1,2,3),(1,2,3),(1,2,3)")[1]
        Condition(name='product one', holds=False, detail='left to right, the product is (1,2,3)')
    """
    wanted = None if type is None else to_type(type, degree)
    gluing = to_gluing(gluing, wanted.degree if wanted else degree)
    found = gluing.type
    same = wanted in (None, found)
    orbits = len(perm.orbits(gluing.permutations))
    conditions = [
        Condition("cycle types", same, str(found) if same else f"{found}, not {wanted}"),
        _product_one(gluing, right_to_left),
        Condition("transitive", orbits == 1, f"{orbits} orbit{'s' * (orbits > 1)} on {gluing.degree} sheets"),
    ]
    if label := group_of(type):
        conditions.append(_has_group(gluing, label))
    return conditions


def _has_group(gluing: Gluing, label: str) -> Condition:
    from hurwitz.groups.monodromy import monodromy

    found = monodromy(gluing).label
    return Condition("labelled group", found == label, label if found == label else f"{found}, not {label}")


def _product_one(gluing: Gluing, right_to_left: bool) -> Condition:
    factors = gluing.permutations[::-1] if right_to_left else gluing.permutations
    identity = tuple(range(gluing.degree))
    product = perm.product(factors)
    direction = "right to left" if right_to_left else "left to right"
    detail = f"{direction}, the product is {format_permutation(product)}"
    if product == identity:
        return Condition("product one", True, detail)
    if perm.product(factors[::-1]) == identity:
        detail += f"; the other way it is one, so {'leave out' if right_to_left else 'give'} --right-to-left"
    elif gluing.points == 2:
        detail += f"; --complete adds {format_permutation(perm.inverse(product))}"
    return Condition("product one", False, detail)

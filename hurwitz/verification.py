"""Theorem 1, condition by condition."""

from typing import NamedTuple

from hurwitz import permutations as perm
from hurwitz.coercion import TypeLike, to_type
from hurwitz.gluing import Gluing
from hurwitz.notation import format_permutation


class Condition(NamedTuple):
    name: str
    holds: bool
    detail: str


def verify(gluing: Gluing, kind: TypeLike | None = None) -> list[Condition]:
    """The three conditions of Theorem 1. Where no type is given, the tuple's own is taken.

    >>> verify(Gluing.parse("(1,2,3),(1,2,3)"))[1]
    Condition(name='product one', holds=False, detail='left to right, the product is (1,3,2)')
    """
    wanted = gluing.type if kind is None else to_type(kind)
    same = wanted == gluing.type
    product = f"left to right, the product is {format_permutation(perm.product(gluing.permutations))}"
    if not gluing.is_product_one and Gluing(gluing.permutations[::-1]).is_product_one:
        product += "; right to left it is one, so reverse the tuple"
    orbits = len(perm.orbits(gluing.permutations))
    return [
        Condition("cycle types", same, str(wanted) if same else f"{gluing.type}, not {wanted}"),
        Condition("product one", gluing.is_product_one, product),
        Condition("transitive", orbits == 1, f"{orbits} orbit{'s' * (orbits > 1)} on {gluing.degree} sheets"),
    ]

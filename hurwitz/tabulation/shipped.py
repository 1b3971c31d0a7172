"""Reading the gluing tables that ship with the package."""

import json
from functools import cache

from hurwitz.coercion import TypeLike, to_type
from hurwitz.files import TABLES
from hurwitz.gluing import Gluing
from hurwitz.ramification import Ramification


@cache
def shipped_rows() -> dict[Ramification, dict]:
    """The row of each type in the tables."""
    names = ("large.json", "gluings.json")  # Table 4 comes last, so that its choice stands.
    rows = [row for name in names for row in json.loads((TABLES / name).read_bytes())["rows"]]
    return {Ramification.parse(row["type"]): row for row in rows}


def tabulated(type: TypeLike) -> Gluing | None:
    """The tables' gluing of a type, which is the paper's wherever that is valid.

    Args:
        type: A type, its text, or lists of cycle lengths.

    Returns:
        The gluing, or None if the type has no row.

    Examples:
        >>> print(tabulated("[[1,3]^4]"))
        (1,2,3),(2,3,4),(1,2,4),(1,2,3)
    """
    row = shipped_rows().get(to_type(type))
    return Gluing.parse(row["gluing"]) if row else None


def tabulated_types() -> list[Ramification]:
    """The types in the tables, all of genus 1.

    Returns:
        The types, by number of points and then degree.

    Examples:
        >>> print(tabulated_types()[0])
        [[3]^3]
    """
    return sorted(shipped_rows(), key=lambda ramification: (ramification.points, ramification.degree))

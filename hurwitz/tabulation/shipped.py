"""Reading the gluing tables that ship with the package."""

import json
from functools import cache

from hurwitz.coercion import TypeLike, to_type
from hurwitz.files import TABLES
from hurwitz.gluing import Gluing
from hurwitz.ramification import Ramification


@cache
def _rows() -> dict[Ramification, dict]:
    names = ("large.json", "gluings.json")  # Table 4 comes last, so that its choice stands.
    rows = [row for name in names for row in json.loads((TABLES / name).read_bytes())["rows"]]
    return {Ramification.parse(row["type"]): row for row in rows}


def tabulated(kind: TypeLike) -> Gluing | None:
    """The tables' gluing of a type, which is the paper's wherever that is valid; None if it has no row.

    >>> print(tabulated("[[1,3]^4]"))
    (1,2,3),(2,3,4),(1,2,4),(1,2,3)
    """
    row = _rows().get(to_type(kind))
    return Gluing.parse(row["gluing"]) if row else None


def tabulated_types() -> list[Ramification]:
    """The types in the tables, all of genus 1, by number of points and then degree."""
    return sorted(_rows(), key=lambda kind: (kind.points, kind.degree))

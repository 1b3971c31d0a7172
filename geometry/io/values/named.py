"""Choosing among a file's named arrays, and putting their rows in the order of its ids."""

from typing import NamedTuple

import numpy as np

from geometry.io.polygons import COLOUR
from geometry.io.values.columns import StoredValues, agree
from geometry.io.values.ids import Place, id_place, id_rank, rises, row_numbers
from hurwitz.errors import InputError

RGB_PROPERTIES = (
    ("red", "green", "blue"),
    ("diffuse_red", "diffuse_green", "diffuse_blue"),
    ("r", "g", "b"),
)
"""The names under which a file may hold its colours as three fields."""

_DISTINCT = 0.5
"""An array named like ids holds them if more than this share of it is distinct, and else holds labels."""


class Field(NamedTuple):
    """One named array of a file.

    Attributes:
        name: Its name, after the keys that lead to it with dots between them.
        found: Its values.
        is_id: Whether it numbers the rows of other fields. It is then never the default.
        fault: Why its rows cannot be placed, if they cannot.
    """

    name: str
    found: StoredValues
    is_id: bool = False
    fault: str = ""


def choose(fields: list[Field], field: str | None, on: Place | None) -> StoredValues:
    """The field of that name, or several with commas between; by default the colours, or the only one."""
    if not fields:
        raise InputError("the file has no colours or other values to use as a signal")
    fields = [candidate for candidate in fields if agree(candidate.found.on, on)] or fields
    names = list(dict.fromkeys(candidate.name for candidate in fields))
    listing = ", ".join(map(repr, filter(None, names))) or "none by name"
    others = []
    if field is None:
        ids = [candidate.name for candidate in fields if candidate.is_id]
        names = [name for name in names if name not in ids]
        defaults = [name for name in (COLOUR, "") if name in names] or names
        if len(defaults) > 1:
            raise InputError(f"it has several fields; choose one with --field: {listing}")
        field = defaults[0]
        others = [name for name in names if name != field and not any(name in rgb for rgb in RGB_PROPERTIES)]
    parts = [_named(fields, name, listing) for name in ([field] if field in names else field.split(","))]
    if len({(part.on, len(part.values)) for part in parts}) > 1:
        raise InputError(f"the fields {field} differ in length, or lie on both vertices and faces")
    found = parts[0]
    if len(parts) > 1:
        found = found._replace(values=np.column_stack([part.values for part in parts]).astype(float))
    notes = [f"from the field {field!r}"] if field else []
    notes += found.notes
    if others:
        notes.append(f"--field also takes {', '.join(map(repr, others))}")
    return found._replace(notes=tuple(notes))


def _named(fields: list[Field], name: str, listing: str) -> StoredValues:
    def loosely(text: str) -> str:
        return text.strip().casefold().replace("color", COLOUR)

    matches = [field for field in fields if field.name == name]
    matches = matches or [field for field in fields if loosely(field.name) == loosely(name)]
    if not matches:
        raise InputError(f"no field {name!r}; the file has {listing}")
    if len({field.found.on for field in matches}) > 1 and loosely(name) != COLOUR:
        raise InputError(f"{name!r} is on both vertices and faces; add --on vertices or --on faces")
    if matches[0].fault:
        raise InputError(matches[0].fault)
    return matches[0].found


def placed_by_ids(fields: list[Field]) -> list[Field]:
    """The fields, each in the order of the ids beside it: those under the same key and of the same length."""
    companies: dict[tuple[str, int], list[Field]] = {}
    for field in fields:
        key = field.name.rpartition(".")[0]
        companies.setdefault((key, len(field.found.values)), []).append(field)
    placed = {field.name: field for company in companies.values() for field in _placed(company)}
    return [placed[field.name] for field in fields]


def _placed(company: list[Field]) -> list[Field]:
    ranks = {field.name: rank for field in company if (rank := _rank(field)) is not None}
    if not 0 < len(ranks) < len(company):
        return company
    ids = [field._replace(is_id=True) for field in company if field.name in ranks]
    others = [field for field in company if field.name not in ranks]
    surest = min(ids, key=lambda field: ranks[field.name])
    numbers = surest.found.values
    if row_numbers(numbers) is None and not rises(numbers):
        fault = f"{surest.name!r} should number the rows, but has gaps or repeats"
        return ids + [field._replace(fault=fault) for field in others]
    order = np.argsort(numbers)
    on = id_place(surest.name.rpartition(".")[2])
    notes = (f"rows numbered by {surest.name!r}",)
    return ids + [
        Field(name, StoredValues(found.values[order], on, notes, found.typed)) for name, found, *_ in others
    ]


def _rank(field: Field) -> int | None:
    """How surely a field holds ids, from 0 for the surest; None if it does not."""
    name = field.name.rpartition(".")[2]
    rank = id_rank(name) if name else None
    values = field.found.values
    if rank is None or values.ndim != 1 or values.dtype.kind not in "iuf":
        return None
    whole = not (np.nan_to_num(values) % 1).any()
    return rank if whole and len(np.unique(values)) > _DISTINCT * len(values) else None

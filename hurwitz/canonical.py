"""A numbering of the sheets that depends on a tuple only up to conjugation."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from math import factorial, prod
from typing import NamedTuple

from hurwitz import permutations as perm
from hurwitz.permutations import Permutation

Rows = Sequence[Permutation]


class Piece(NamedTuple):
    """One orbit of a tuple."""

    code: tuple[int, ...]
    """Equal exactly for isomorphic orbits."""
    order: list[int]
    """The sheets, in canonical order."""
    automorphisms: int
    symmetries: list[Permutation]
    """Generators of the orbit's automorphisms, which fix every other sheet."""


def pieces(rows: Rows) -> list[Piece]:
    """The orbits in canonical order, each numbered breadth first from the root that gives the least code."""
    lengths = [{sheet: len(cycle) for cycle in perm.cycles(row) for sheet in cycle} for row in rows]
    found = []
    for orbit in perm.orbits(rows):
        alike = defaultdict(list)
        for sheet in orbit:
            alike[tuple([length[sheet] for length in lengths])].append(sheet)
        # Conjugation keeps the lengths of a sheet's cycles, so only the rarest lengths need be tried.
        rarest = min(alike, key=lambda key: (len(alike[key]), key))
        found.append(_piece(rows, alike[rarest]))
    return sorted(found, key=lambda piece: (-len(piece.order), piece.code))


def centraliser_order(found: list[Piece]) -> int:
    """How many permutations commute with a tuple: each orbit's own, and the exchanges of isomorphic ones."""
    twins = Counter(piece.code for piece in found)
    return prod(piece.automorphisms for piece in found) * prod(map(factorial, twins.values()))


def _code(rows: Rows, root: int) -> Iterator[int]:
    """The images of the root's orbit, with its sheets numbered as they are met."""
    order = [root]
    names = {root: 0}
    for sheet in order:
        for row in rows:
            if (image := row[sheet]) not in names:
                names[image] = len(order)
                order.append(image)
            yield names[image]


def _piece(rows: Rows, roots: list[int]) -> Piece:
    """Find the root with the least code. Two roots with one code give an automorphism."""
    best = roots[0]
    code = tuple(_code(rows, best))
    symmetries: list[Permutation] = []
    equivalent = {best}
    for root in roots:
        if root in equivalent:
            continue
        difference = next((a - b for a, b in zip(_code(rows, root), code, strict=True) if a != b), 0)
        if difference < 0:
            best = root
            code = tuple(_code(rows, root))
        elif difference == 0:
            images = dict(zip(perm.orbit(rows, best), perm.orbit(rows, root), strict=True))
            symmetries.append(tuple(images.get(sheet, sheet) for sheet in range(len(rows[0]))))
        if difference <= 0:
            equivalent = set(perm.orbit(symmetries, best))
    return Piece(code, perm.orbit(rows, best), len(equivalent), symmetries)

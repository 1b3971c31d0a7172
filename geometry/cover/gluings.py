"""Which gluing to use, and which branch point gets which of its permutations."""

import json
from collections.abc import Sequence
from functools import cache

import hurwitz
from geometry.arrays import Ints
from hurwitz import Gluing, Ramification
from hurwitz.errors import InputError, NoCover
from hurwitz.files import TABLES

GluingLike = Gluing | Ramification | Sequence[Sequence[int]] | str | None

PAPER_TYPE = "[[1^5,5]^5]"
MOST_AUTO_POINTS = 12


def parse_cover(cover: GluingLike) -> Gluing | Ramification:
    """A valid genus-1 gluing, or a genus-1 type, from either or from its text."""
    if cover is None or isinstance(cover, str):
        text = PAPER_TYPE if cover is None else cover
        cover = Gluing.parse(text) if "(" in text else Ramification.parse(text)
    elif not isinstance(cover, Gluing | Ramification):
        cover = Ramification(cover)
    if isinstance(cover, Gluing) and not cover.is_product_one:
        raise InputError("the gluing fails Theorem 1: the product of its permutations is not the identity")
    if isinstance(cover, Gluing) and not cover.is_transitive:
        raise InputError("the gluing fails Theorem 1: it is not transitive, so the cover would fall apart")
    if cover.genus is None:
        raise InputError(f"no cover has type {cover}: it fails the Riemann-Hurwitz formula")
    if cover.genus != 1:
        raise InputError(
            f"{cover} gives a cover of genus {cover.genus}; only a torus, of genus 1, can be flattened"
        )
    return cover


def as_gluing(cover: GluingLike) -> Gluing:
    """The gluing itself, or the tables' gluing for a type: the paper's, where it prints a valid one."""
    cover = parse_cover(cover)
    try:
        return cover if isinstance(cover, Gluing) else hurwitz.tabulated(cover) or hurwitz.find(cover)
    except NoCover as error:
        raise InputError(str(error)) from error


@cache
def printed_in_paper(kind: Ramification) -> bool:
    """Whether Table 4 has a valid gluing of this type."""
    rows = json.loads((TABLES / "gluings.json").read_bytes())["rows"]
    return any(row["type"] == str(kind) and row["paper"]["status"] == "valid" for row in rows)


@cache
def shortlist(kind: Ramification) -> list[Gluing]:
    """The gluings of a type that measured best, most useful first; empty for a type that was not measured."""
    types = json.loads((TABLES / "defaults.json").read_bytes())["types"]
    return [Gluing.parse(text) for text in types.get(str(kind), {}).get("shortlist", [])]


def kind_for_limbs(limbs: int) -> Ramification:
    """Appendix B: a branch point for each limb, of ramification 5.

    From eight limbs on, ramification 3 resolves shapes as well with half the copies.
    """
    points = min(max(limbs, 5), MOST_AUTO_POINTS)
    return Ramification.uniform(points, *((2 * points, 5) if points < 8 else (points, 3)))


def in_walk_order(gluing: Gluing, points: Ints, walk: Ints) -> Gluing:
    """Move permutation i, which belongs to `points[i]`, to that point's place in `walk`.

    A rotation of the tuple and braid moves do it; both keep the product, the group and the cycle types.
    """
    places = [walk.tolist().index(point) for point in points.tolist()]
    start = places.index(0)
    places = places[start:] + places[:start]
    gluing = Gluing(gluing.permutations[start:] + gluing.permutations[:start])
    for end in reversed(range(len(places))):
        for i in range(end):
            if places[i] > places[i + 1]:
                places[i], places[i + 1] = places[i + 1], places[i]
                gluing = gluing.braid(i)
    return gluing

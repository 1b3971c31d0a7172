"""Types and gluings of genus 1: reading them, looking them up, and choosing a type from a shape."""

import json
from functools import cache

import hurwitz
from hurwitz import Gluing, Ramification
from hurwitz.coercion import TypeLike, to_gluing_or_type, to_valid_gluing
from hurwitz.errors import InputError, NoCover
from hurwitz.files import TABLES

GluingLike = TypeLike | None

PAPER_TYPE = "[[1^5,5]^5]"
"""The type of the paper's human segmentation, and the harmonic map's default."""

LEAST_AUTO_POINTS = 5
MOST_AUTO_POINTS = 12

MANY_LIMBS = 8
"""From so many limbs on, ramification 3 shows a shape as well as 5 does, with half the sheets."""


def is_auto(wanted: GluingLike) -> bool:
    """Whether this is the word that asks for the type to be chosen from the shape."""
    return isinstance(wanted, str) and wanted.strip().lower() == "auto"


def parse_cover(wanted: GluingLike) -> Gluing | Ramification:
    """A valid genus-1 gluing, or a genus-1 type, from either, its text or its lists. None is the paper's."""
    parsed = to_gluing_or_type(PAPER_TYPE if wanted is None else wanted)
    if isinstance(parsed, Gluing):
        parsed = to_valid_gluing(parsed)
    if parsed.genus is None:
        raise InputError(f"no cover has type {parsed}: it fails the Riemann-Hurwitz formula")
    if parsed.genus != 1:
        raise InputError(
            f"{parsed} gives a cover of genus {parsed.genus}; only a torus, of genus 1, can be flattened"
        )
    return parsed


def as_gluing(cover: GluingLike) -> Gluing:
    """A gluing whose cover is a torus.

    Args:
        cover: A gluing or a type of genus 1, as an object, text or lists. None is the paper's type.

    Returns:
        The gluing itself, or the tables' gluing for a type: the paper's, where it prints a valid one.

    Raises:
        InputError: No torus has this gluing or type. The message names the condition that fails.

    Examples:
        >>> print(as_gluing("[[2]^4]"))
        (1,2),(1,2),(1,2),(1,2)
    """
    parsed = parse_cover(cover)
    if isinstance(parsed, Gluing):
        return parsed
    try:
        return hurwitz.tabulated(parsed) or hurwitz.find(parsed)
    except NoCover as error:
        raise InputError(str(error)) from error


@cache
def printed_in_paper(ramification: Ramification) -> bool:
    """Whether Table 4 has a valid gluing of this type."""
    rows = json.loads((TABLES / "gluings.json").read_bytes())["rows"]
    return any(row["type"] == str(ramification) and row["paper"]["status"] == "valid" for row in rows)


@cache
def shortlist(ramification: Ramification) -> list[Gluing]:
    """The gluings of a type that measured best, most useful first; empty for a type that was not measured."""
    types = json.loads((TABLES / "defaults.json").read_bytes())["types"]
    return [Gluing.parse(text) for text in types.get(str(ramification), {}).get("shortlist", [])]


def type_for_limbs(limbs: int) -> Ramification:
    """Appendix B: a branch point for each limb. A torus needs k (r - 1) = 2d, by Riemann-Hurwitz."""
    points = min(max(limbs, LEAST_AUTO_POINTS), MOST_AUTO_POINTS)
    if points < MANY_LIMBS:
        return Ramification.uniform(points, 2 * points, 5)
    return Ramification.uniform(points, points, 3)

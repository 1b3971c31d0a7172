"""Reading tuples of permutations, in cycle notation or as lists of images."""

import re
from collections import Counter
from itertools import pairwise

from hurwitz.errors import InputError
from hurwitz.notation.dialects import stated_degree, without_wrapping
from hurwitz.notation.text import bare, check_size, excerpt, plain, unwrapped
from hurwitz.permutations import Permutation, from_cycles

Cycle = list[int]

_CYCLE = r"\(([\d,;\s]*)\)"
_IMAGE_LISTS = r"(?:\[[\d,\s]+\][,;\s]*)+"
_LISTED_TUPLE = rf"\[\s*(?:{_IMAGE_LISTS}|\([^\[\]]*)\]"
_EXAMPLE = "write a tuple as (1,2,3),(1,2)(3,4),(2,3,4)"

_BETWEEN_PERMUTATIONS = ("[,;|]", "\n", "\t", r"^\s+$")
"""What may part the permutations of a tuple. The first of these that occurs between two cycles does."""


def parse_permutations(text: str, degree: int | None = None) -> list[Permutation]:
    """One list of permutations, from 1-based cycle notation or from images that start at 0 or at 1.

    >>> parse_permutations("(3)(12), (13)")
    [(1, 0, 2), (2, 1, 0)]
    >>> parse_permutations("sub<Sym(3) | (1,2), Id($)>")
    [(1, 0, 2), (0, 1, 2)]
    """
    first, *others = parse_tuples(text, degree)
    if others:
        raise InputError(f"the text holds {1 + len(others)} tuples, where one is needed")
    return first


def parse_tuples(text: str, degree: int | None = None) -> list[list[Permutation]]:
    """Every tuple in a text: there may be one, a list of them, or one a line.

    >>> parse_tuples("gluings := [[(1,2),(1,2)], [(),()]];", degree=2)
    [[(1, 0), (1, 0)], [(0, 1), (0, 1)]]
    """
    body = plain(text)
    degree = degree or stated_degree(body)
    return [_one_tuple(part, degree, text) for part in _split(bare(without_wrapping(body)))]


def _split(body: str) -> list[str]:
    """The text of each tuple, without its brackets."""
    for listing in (body, unwrapped(body)):
        listed = re.findall(_LISTED_TUPLE, listing)
        if listed and not re.sub(_LISTED_TUPLE, "", listing).strip(" \t\n,;"):
            return [item[1:-1].strip() for item in listed]
    lines = [line.strip() for line in body.splitlines() if line.strip(" \t,;")]
    if unwrapped(body) == body and all(map(_is_whole_tuple, lines)):
        return lines or [body]
    return [unwrapped(body).strip()]


def _is_whole_tuple(line: str) -> bool:
    return line.startswith("(") and line.endswith(")") and bool(re.search(r"\)\s*[,;]\s*\(", line))


def _one_tuple(body: str, degree: int | None, text: str) -> list[Permutation]:
    if re.fullmatch(_IMAGE_LISTS, body):
        return _from_images(body, degree)
    pieces = re.split(_CYCLE, body)
    gaps = pieces[::2]
    if len(gaps) == 1 or not all(re.fullmatch(r"\s*[,;*|]?\s*|[\s,;]*\n[\s,;]*", gap) for gap in gaps):
        raise InputError(f"cannot read {excerpt(text)}: {_EXAMPLE}")
    cycles = _sheets([re.findall(r"\d+", inside) for inside in pieces[1::2]], degree)
    sheets = [sheet for cycle in cycles for sheet in cycle]
    if 0 in sheets:
        raise InputError("cycle notation numbers the sheets from 1, and this has a sheet 0")
    largest = max(sheets, default=1)
    if degree is not None and largest > degree:
        raise InputError(f"sheet {largest} is past the degree, {degree}")
    degree = degree or largest
    factors = _grouped(cycles, gaps[1:-1])
    check_size(len(factors), degree)
    return [_from_cycles(factor, degree, number) for number, factor in enumerate(factors, 1)]


def _from_cycles(cycles: list[Cycle], degree: int, number: int) -> Permutation:
    for sheet, times in Counter(sheet for cycle in cycles for sheet in cycle).items():
        if times > 1:
            raise InputError(
                f"sheet {sheet} occurs twice in permutation {number}: "
                "its cycles must be disjoint, with commas between permutations"
            )
    return from_cycles([[sheet - 1 for sheet in cycle] for cycle in cycles], degree)


def _from_images(body: str, degree: int | None) -> list[Permutation]:
    rows = [[int(word) for word in re.findall(r"\d+", row)] for row in re.findall(r"\[[^\]]*", body)]
    first_sheet = 0 if any(0 in row for row in rows) else 1
    check_size(len(rows), degree or 1)
    if degree is not None and max(map(len, rows)) > degree:
        raise InputError(f"a permutation has more than {degree} images")
    permutations = []
    for number, row in enumerate(rows, 1):
        images = [image - first_sheet for image in row]
        if sorted(images) != list(range(len(images))):
            raise InputError(f"list {number} is not a permutation of its {len(images)} sheets")
        permutations.append((*images, *range(len(images), degree or 0)))
    return permutations


def _sheets(words: list[list[str]], degree: int | None) -> list[Cycle]:
    """Decide whether a cycle such as (12) is two sheets or one. It is one where sheets 1 to 12 all occur."""
    named = {int(word) for cycle in words for word in cycle}
    runs = [cycle[0] for cycle in words if len(cycle) == 1 and int(cycle[0]) > max(len(named), 9)]
    if runs and all(len(cycle) <= 1 for cycle in words):
        if unclear := [run for run in runs if "0" in run]:
            raise InputError(f"({unclear[0]}) is ambiguous: put commas between sheets, and count from 1")
        return [[int(digit) for digit in "".join(cycle)] for cycle in words]
    if unclear := [run for run in runs if int(run) > (degree or 0)]:
        raise InputError(f"({unclear[0]}) is ambiguous: separate the sheets in every cycle or in none")
    return [[int(word) for word in cycle] for cycle in words]


def _grouped(cycles: list[Cycle], gaps: list[str]) -> list[list[Cycle]]:
    """Split the cycles into permutations at the strongest separator that occurs between them."""
    occurring = (mark for mark in _BETWEEN_PERMUTATIONS if any(re.search(mark, gap) for gap in gaps))
    separator = next(occurring, ",")
    factors = [[cycles[0]]]
    for gap, cycle in zip(gaps, cycles[1:], strict=True):
        if re.search(separator, gap):
            factors.append([])
        factors[-1].append(cycle)
    only_spaces = all(set(gap) == {" "} for gap in gaps)
    if only_spaces and any(a and b and set(a).isdisjoint(b) for a, b in pairwise(cycles)):
        raise InputError("spaces may part cycles or permutations here: put commas between the permutations")
    return factors

"""Types and tuples as people write them, and as this package prints them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby, pairwise

from hurwitz.errors import InputError, TooLarge
from hurwitz.permutations import Permutation, cycles, from_cycles

MAX_ENTRIES = 10_000_000
"""The most that degree times branch points may be."""

_POWER = r"(?:\^(\d+))?"
_PARTITION = re.compile(rf"\[([\d^, ]*)\]{_POWER}")
_CYCLE = re.compile(r"\(([\d,;\s]*)\)")
_TYPE_EXAMPLE = "write a type as [[1^5,5]^5] or [[3,1],[2,2],[4]]"
_TUPLE_EXAMPLE = "write a tuple as (1,2,3),(1,2)(3,4),(2,3,4)"


def check_size(points: int, degree: int) -> None:
    if points * degree > MAX_ENTRIES:
        raise TooLarge(f"degree times branch points is past the limit of {MAX_ENTRIES:,}")


def _plain(text: str) -> str:
    """The text without typesetting: LaTeX, superscripts, quotes, a leading name, final punctuation."""
    text = re.sub("[⁰¹²³⁴-⁹]+", r"^\g<0>", text).replace("**", "^").replace("\ufeff", "")
    text = unicodedata.normalize("NFKC", text)
    text = re.sub(r"\\left|\\right|\\[,;! ]|\\(?=[{}])|[$\"'`]", "", text)
    text = re.sub(r"\s*\^\s*(?:\{\s*(\d+)\s*\})?", r"^\1", text)
    if gap := re.search(r"\d+\s*,\s*,", text):
        raise InputError(f"a number is missing after {gap[0]!r}")
    if re.search(r"\d{19}", text):
        raise TooLarge("a number has more than 18 digits")
    return re.sub(r"^\s*\\?\w+\s*:?=", "", text).strip(" \t\r\n.;,")


def _unwrapped(text: str) -> str:
    """The inside of a list of bracketed things, which may have brackets of its own round it."""
    wrapped = re.fullmatch(r"[\[({]\s*((?:[\[(]|id|e).*)[\])}]", text, re.DOTALL | re.IGNORECASE)
    return wrapped[1] if wrapped else text


def _excerpt(text: str) -> str:
    return repr(text if len(text) <= 60 else text[:57] + "...")


def parse_partitions(text: str) -> list[list[int]]:
    """The cycle lengths at each branch point, with powers expanded.

    >>> parse_partitions("[[1^2,3]^2, (5)]")
    [[1, 1, 3], [1, 1, 3], [5]]
    """
    unreadable = InputError(f"cannot read {_excerpt(text)}: {_TYPE_EXAMPLE}")
    body = " ".join(_unwrapped(_plain(text)).translate(str.maketrans("(){}", "[][]")).split())
    if not body or _PARTITION.sub("", body).strip(" ,;"):
        raise unreadable
    partitions: list[list[int]] = []
    for inside, repeats in _PARTITION.findall(body):
        parts: list[int] = []
        for word in inside.replace(",", " ").split():
            if not (part := re.fullmatch(rf"(\d+){_POWER}", word)):
                raise unreadable
            check_size(1, len(parts) + int(part[2] or 1))
            parts += [int(part[1])] * int(part[2] or 1)
        check_size(len(partitions) + int(repeats or 1), sum(parts) or 1)
        partitions += [parts] * int(repeats or 1)
    return partitions


def parse_permutations(text: str, degree: int | None = None) -> list[Permutation]:
    """Permutations from 1-based cycle notation, or from lists of images that start at 0 or at 1.

    >>> parse_permutations("(3)(12), (13)")
    [(1, 0, 2), (2, 1, 0)]
    """
    body = _unwrapped(_plain(text))
    if re.fullmatch(r"(\[[\d,\s]+\][,;\s]*)+", body):
        return _image_lists(body, degree)
    body = re.sub(r"\b(id|e)\b", "()", body, flags=re.IGNORECASE)
    between = _CYCLE.split(body)[::2]
    if len(between) == 1 or not all(re.fullmatch(r"\s*[,;*]?\s*", gap) for gap in between):
        raise InputError(f"cannot read {_excerpt(text)}: {_TUPLE_EXAMPLE}")
    written = _sheets([re.findall(r"\d+", inside) for inside in _CYCLE.findall(body)], degree)
    sheets = [sheet for cycle in written for sheet in cycle]
    if 0 in sheets:
        raise InputError("cycle notation numbers the sheets from 1, and this has a sheet 0")
    largest = max(sheets, default=1)
    if degree is not None and largest > degree:
        raise InputError(f"sheet {largest} is past the degree, {degree}")
    groups = _grouped(written, between[1:-1])
    check_size(len(groups), degree or largest)
    for number, group in enumerate(groups, 1):
        for sheet, times in Counter(sheet for cycle in group for sheet in cycle).items():
            if times > 1:
                raise InputError(
                    f"sheet {sheet} occurs twice in permutation {number}: "
                    "its cycles must be disjoint, with commas between permutations"
                )
    return [from_cycles([[s - 1 for s in cycle] for cycle in group], degree or largest) for group in groups]


def _image_lists(body: str, degree: int | None) -> list[Permutation]:
    rows = [[int(word) for word in re.findall(r"\d+", row)] for row in re.findall(r"\[(.*?)\]", body, re.S)]
    first = 0 if any(0 in row for row in rows) else 1
    check_size(len(rows), degree or 1)
    if degree is not None and max(map(len, rows)) > degree:
        raise InputError(f"a permutation has more than {degree} images")
    return [(*(image - first for image in row), *range(len(row), degree or 0)) for row in rows]


def _sheets(words: list[list[str]], degree: int | None) -> list[list[int]]:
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


def _grouped(written: list[list[int]], gaps: list[str]) -> list[list[list[int]]]:
    """Split the cycles into permutations at the strongest separator that occurs between them."""
    separator = next(
        (mark for mark in ("[,;]", "\n", r"^\s+$") if any(re.search(mark, g) for g in gaps)), ","
    )
    groups = [[written[0]]]
    for gap, cycle in zip(gaps, written[1:], strict=True):
        if re.search(separator, gap):
            groups.append([])
        groups[-1].append(cycle)
    only_spaces = all(gap.isspace() and "\n" not in gap for gap in gaps)
    if only_spaces and any(a and b and set(a).isdisjoint(b) for a, b in pairwise(written)):
        raise InputError("spaces may part cycles or permutations here: put commas between the permutations")
    return groups


def format_permutation(permutation: Sequence[int], *, fixed_points: bool = False) -> str:
    """1-based cycle notation."""
    shown = [cycle for cycle in cycles(permutation) if len(cycle) > 1 or fixed_points]
    return "".join(f"({','.join(str(sheet + 1) for sheet in cycle)})" for cycle in shown) or "()"


def format_powers(items: Iterable[object]) -> str:
    """A list in which each run of equal items is a power.

    >>> format_powers([1, 1, 3])
    '[1^2,3]'
    """
    runs = [(item, len(list(run))) for item, run in groupby(items)]
    return "[" + ",".join(f"{item}^{times}" if times > 1 else str(item) for item, times in runs) + "]"

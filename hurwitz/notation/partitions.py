"""Reading types: lists of partitions, passports such as `4 2 1, 3^2 1, 3^2 1`, and LMFDB's labels."""

import re
from typing import NamedTuple

from hurwitz.errors import InputError
from hurwitz.notation.text import bare, check_size, excerpt, plain, unwrapped

_POWER = r"(?:\^(\d+))?"
_BRACKET = rf"\[([^\[\]]*)\]{_POWER}"
_EXAMPLE = "write a type as [[1^5,5]^5] or [[3,1],[2,2],[4]]"

_BETWEEN_PARTITIONS = (r"\n", r"[;|/_]", r"\t", ",")
"""What may part the partitions of a passport. The first of these that occurs does."""

_GROUP = r"(?:\S*/Belyi/)?(?P<group>(?P<degree>\d{1,7})T\d+)"
_DOTTED = r"\d{1,7}(?:\.\d{1,7})*"
_LABEL = rf"{_GROUP}[-/](?P<partitions>{_DOTTED}(?:[_/]{_DOTTED})+)(?:[-/][a-z]+)?/?"
_OLD_LABEL = rf"{_GROUP}-\[[\d, ]+\]-(?P<partitions>\d+-\d+-\d+)-g\d+(?:-[a-z]+)?"


class Label(NamedTuple):
    """A passport of LMFDB: a transitive group, such as `"4T5"`, and a partition for each branch point."""

    group: str
    partitions: list[list[int]]


def parse_label(text: str) -> Label | None:
    """Read LMFDB's label of a passport or of a Belyi map, or return None for any other text.

    The final letter names a Galois orbit, which the permutations do not determine, so it is passed over.

    >>> parse_label("4T5-4_4_3.1-a")
    Label(group='4T5', partitions=[[4], [4], [3, 1]])
    >>> parse_label("4T5-[4,4,3]-4-4-31-g1-a") == parse_label("4T5-4_4_3.1")
    True
    """
    if "T" not in text:
        return None
    text = text.strip() if "/Belyi/" in text else bare(plain(text))
    if label := re.fullmatch(_LABEL, text):
        words = [word.split(".") for word in re.split("[_/]", label["partitions"])]
    elif label := re.fullmatch(_OLD_LABEL, text):
        words = [list(word) for word in label["partitions"].split("-")]
    else:
        return None
    partitions = [[int(part) for part in word] for word in words]
    if any(sum(parts) != int(label["degree"]) for parts in partitions):
        raise InputError(f"the partitions of the label {excerpt(text)} do not sum to its group's degree")
    return Label(label["group"], partitions)


def parse_partitions(text: str) -> list[list[int]]:
    """The cycle lengths at each branch point, with powers expanded.

    >>> parse_partitions("[[1^2,3]^2, (5)]")
    [[1, 1, 3], [1, 1, 3], [5]]
    >>> parse_partitions("[4 2 1, 3^2 1, 3^2 1]")
    [[4, 2, 1], [3, 3, 1], [3, 3, 1]]
    """
    if label := parse_label(text):
        return label.partitions
    body = re.sub(r"Partition\s*\(\s*(\[[^\[\]]*\])\s*\)", r"\1", plain(text))  # Sage.
    body = re.sub(r"<\s*(\d+)\s*,\s*(\d+)\s*>", r"\1^\2", body)  # Magma's CycleStructure.
    body = bare(body).translate(str.maketrans("(){}", "[][]"))
    if flat := re.fullmatch(r"\[([^\[\]]*)\]|([^\[\]]*)", body):
        return _passport(flat[1] or flat[2] or "", text)

    body = unwrapped(body)
    brackets = re.findall(_BRACKET, body)
    if not brackets or re.sub(_BRACKET, "", body).strip(" \t\n,;|"):
        raise _unreadable(text)
    partitions: list[list[int]] = []
    for inside, power in brackets:
        if _has_two_separators(inside):
            if len(brackets) == 1 and not power:
                return _passport(inside, text)
            raise InputError(f"[{inside}] may be one partition or several: part its numbers in one way")
        parts = _parts(inside.replace(",", " "), text)
        repeats = int(power or 1)
        check_size(len(partitions) + repeats, sum(parts) or 1)
        partitions += [parts] * repeats
    return partitions


def _has_two_separators(inside: str) -> bool:
    between_numbers = re.findall(r"(?<=\d)[\s,;.+*·]+(?=\d)", inside)
    return len({gap.strip() for gap in between_numbers}) > 1


def _passport(inside: str, text: str) -> list[list[int]]:
    """Partitions without brackets of their own, in which a stronger separator parts a weaker one's lists."""
    inside = inside.strip()
    separator = next((mark for mark in _BETWEEN_PARTITIONS if re.search(mark, inside)), ",")
    partitions = []
    for words in re.split(separator, inside):
        if _has_two_separators(words):
            raise InputError(f"{excerpt(words)} may be one partition or several: {_EXAMPLE}")
        if parts := _parts(re.sub("[,;.+*·]", " ", words), text):
            partitions.append(parts)
            check_size(len(partitions), sum(parts))
    if not partitions:
        raise _unreadable(text)
    several_numbers = len(re.findall(r"[\d^]+", inside)) > 1
    one_level = len(partitions) == 1 or max(map(len, partitions)) == 1
    if several_numbers and one_level:
        raise InputError(
            f"{excerpt(text)} is one list of numbers, and a type has a whole partition of the degree "
            f"for each branch point, not just an order: {_EXAMPLE}"
        )
    return partitions


def _parts(words: str, text: str) -> list[int]:
    """The cycle lengths in words such as `3 1^2`."""
    parts: list[int] = []
    for word in words.split():
        part = re.fullmatch(rf"(\d+){_POWER}", word)
        if not part:
            raise _unreadable(text)
        repeats = int(part[2] or 1)
        check_size(1, len(parts) + repeats)
        parts += [int(part[1])] * repeats
    return parts


def _unreadable(text: str) -> InputError:
    return InputError(f"cannot read {excerpt(text)}: {_EXAMPLE}")

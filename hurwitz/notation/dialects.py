"""Rewriting permutations from GAP, Magma, Sage, MATLAB and JSON as bare cycles and lists of images.

Nothing is evaluated: each step removes one kind of wrapping.
"""

import re

from hurwitz.notation.text import NAME

_SYMMETRIC = r"(?:Sym|SymmetricGroup)\s*\(\s*\d+\s*\)"
_DEGREE = (
    r"(?:Sym|SymmetricGroup)\s*\(\s*(\d{1,18})\s*\)"
    r"|PermutationGroup\s*<\s*(\d{1,18})\s*\|"
    r"|of cardinality (\d{1,18})"
)
_PARENT = rf"(?:{_SYMMETRIC}|\w+)"
"""The group that Magma names before `!` or `|`."""

_CYCLES = r"(?:\([\d,\s]*\)\s*)+"
_IMAGES = r"\[[\d,\s]*\]"
_CYCLE_LIST = r"\[\s*\([^\[\]]*\]"

_REWRITES = (
    # S := Sym(4);
    (rf"{NAME}\s*{_SYMMETRIC}[\s;]*", ""),
    # What Magma and Sage print before a group's generators.
    (r"Permutation group .*cardinality \d+\s*(?:Order = .*)?", ""),
    (r"Permutation Group with generators", ""),
    # The identity.
    (r"\b(?:Id|Identity|One)\s*\(\s*\w*\s*\)|\w+\.(?:one|identity)\(\)|\b(?i:id|e)\b(?!\s*:?=)", "()"),
    # S!(1,2), [S | ...] and sub<S | ...>.
    (rf"{_PARENT}\s*!", ""),
    (rf"\[\s*{_PARENT}\s*\|", "["),
    (rf"(?:\b(?:sub|PermutationGroup)\s*)?<(?:\s*{_PARENT}\s*\|)?([^<>]*)>", r"[\1]"),
    # Group(...) and its like.
    (r"(?s)\b(?:Group|GroupWithGenerators|PermutationGroup|Constellation)\s*\(\s*(\[.*\])\s*\)", r"\1"),
    (r"(?s)\b(?:Group|PermutationGroup)\s*\((.*)\)", r"[\1]"),
    # One permutation in a call: S("(1,2)"), PermList([2,1]) or Permutation([(1,2),(3,4)]).
    (rf"(?:{_SYMMETRIC}|\b[A-Za-z]\w*)\(\s*({_CYCLES}|{_IMAGES}|{_CYCLE_LIST})\s*\)", r"\1"),
    # s0 := (1,2,3); s1 := (1,2);
    (rf"(?m)(?:^|(?<=[;,]))[ \t]*{NAME}", ""),
    (r";;", ";"),
)


def stated_degree(text: str) -> int | None:
    """The degree of the symmetric group that the text names, if it names one.

    >>> stated_degree("[Sym(5) | (1,2), (2,3)]")
    5
    """
    stated = re.search(_DEGREE, text)
    return int(stated[stated.lastindex or 0]) if stated else None


def without_wrapping(text: str) -> str:
    """Plain text in which only brackets, numbers and separators are left, if it was in a known form.

    >>> without_wrapping("S := Sym(3); gluings := [[S!(1,2),Id(S),S!(1,2)]];")
    '[[(1,2),(),(1,2)]];'
    >>> without_wrapping("Group((1,2,3), PermList([2,1]))")
    '[(1,2,3), [2,1]]'
    """
    if triples := re.search(r"\bsigmas\s*:?=([^;\n]*)", text):  # A whole download from LMFDB.
        text = triples[1]
    elif rows := re.findall(r"\bgluing\s*:\s*(\[[\d,\s\[\]]*\])", text):  # This package's JSON.
        text = f"[{','.join(rows)}]"
    if re.search(r"\{\s*\{\s*\[", text):
        text = _from_matlab(text)
    if re.search("[A-Za-z<]", text):
        for pattern, replacement in _REWRITES:
            text = re.sub(pattern, replacement, text)
    return _join_cycle_lists(text.strip())


def _from_matlab(text: str) -> str:
    """In MATLAB, a permutation is a cell array of cycles: `{[1,2],[3]}`."""
    text = re.sub(r"\]\s*,?\s*\[", "][", text)
    text = re.sub(r"\{\s*(\[[^{}]*\])\s*\}", r"\1", text)
    return text.translate(str.maketrans("[]{}", "()[]"))


def _join_cycle_lists(text: str) -> str:
    """In Sage, a permutation may be a list of its cycles: `[[(1,2),(3,4)],[(1,3)]]` is two permutations.

    The same text could list tuples, but only if some sheet occurs twice in one: else no product is one.
    """
    if text.count("[") < 2:
        return text
    for listed in re.findall(_CYCLE_LIST, text):
        sheets = re.findall(r"\d+", listed)
        if len(set(sheets)) < len(sheets) or re.search(r"\)\s*,\s*\(\)", listed):
            return text
    return re.sub(_CYCLE_LIST, lambda listed: "".join(re.findall(r"\([^()]*\)", listed[0])), text)

"""What the readers of types and of tuples share: size limits, and text without its typesetting."""

import re
import unicodedata
from itertools import dropwhile

from hurwitz.errors import InputError, TooLarge

MAX_ENTRIES = 10_000_000
"""The most that degree times branch points may be."""

_EXCERPT_LENGTH = 60

_COMMENT = r"(?m)(?:#(?!N/A|[A-Z/0]+[!?])|//|^\s*%).*$"
"""A spreadsheet's #REF! is not one: it stands where a number was."""

_PROMPT = r"(?m)^\s*(?:gap>|sage:|\.{4}:|>>>|>(?= ))"
_LATEX = r"\\left|\\right|\\[,;! ]|\\(?=[{}\[])"
_QUOTES = "[$\"'`\u2018\u2019\u201c\u201d]"
_DATA = r"[\[({]|[,;\t]\s*\d{1,3}\b|\b\d{1,3} +\d{1,3}\b"
"""A bracket, or a list of small numbers."""

NAME = r"\\?\w+\s*:?="
"""The left side of an assignment."""


def check_size(points: int, degree: int) -> None:
    """Refuse a type or a tuple that is past `MAX_ENTRIES`, before it is built."""
    if points * degree > MAX_ENTRIES:
        raise TooLarge(f"degree times branch points is past the limit of {MAX_ENTRIES:,}")


def plain(text: str) -> str:
    """The text without LaTeX, superscripts, quotes, comments or prompts.

    >>> plain("gap> $[1²,3]^{5}$  # five points")
    '[1^2,3]^5'
    """
    text = "\n".join(text.replace("\ufeff", "").splitlines())
    text = text.replace("\\\n", "")  # GAP breaks long lines so, even inside a number.
    text = re.sub("[⁰¹²³⁴-⁹]+", r"^\g<0>", text).replace("**", "^")
    text = unicodedata.normalize("NFKC", text)
    for noise in (_COMMENT, _PROMPT, _LATEX, _QUOTES):
        text = re.sub(noise, "", text)
    text = re.sub(r"\s*\^\s*(?:\{\s*(\d+)\s*\})?", r"^\1", text)
    return text.strip()


def bare(text: str) -> str:
    """Plain text without a title, a leading name or final punctuation, and with its numbers checked."""
    text = "\n".join(dropwhile(_is_title, text.splitlines())) or text
    text = re.sub(rf"^\s*{NAME}", "", text).strip(" \t\n.;,")
    if gap := re.search(r"\d+\s*,\s*,", text):
        raise InputError(f"a number is missing after {gap[0]!r}")
    if re.search(r"\d{19}", text):
        raise TooLarge("a number has more than 18 digits")
    return text


def _is_title(line: str) -> bool:
    is_blank = not line.strip(" \t,;")
    has_word = re.search(r"[^\W\d_]{2}", line)
    return is_blank or bool(has_word and not re.search(_DATA, line))


def unwrapped(text: str) -> str:
    """The inside of a list of bracketed things, which may have brackets of its own round it.

    >>> unwrapped("[(1,2),(2,3)]"), unwrapped("(1,2),(2,3)")
    ('(1,2),(2,3)', '(1,2),(2,3)')
    """
    wrapped = re.fullmatch(r"[\[({]\s*([\[({].*)[\])}]", text, re.DOTALL)
    return wrapped[1] if wrapped else text


def excerpt(text: str) -> str:
    """The start of a text, in quotes, for a message."""
    return repr(text if len(text) <= _EXCERPT_LENGTH else text[: _EXCERPT_LENGTH - 3] + "...")

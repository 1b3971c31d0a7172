"""The lines of a text that hold something, with their numbers."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from hurwitz.files import PathLike, read_text

_INVISIBLE = re.compile("[\ufeff\u200b\u200e\u200f\u2060\x1a]")
_WIDE = re.compile("[\uff0b-\uff19\u3000]")
"""The digits, signs and space of East Asian keyboards."""

_HARD_SPACE = "[\xa0\u2009\u202f]"

_COMMENT = re.compile(r'\s*"?(#(?!N/A|NAME\?|(DIV/0|REF|VALUE|NUM|NULL)!)|%|//|```)')
"""A spreadsheet's #N/A only looks like a comment; its row must not be lost."""

_REMARK = re.compile(r'\s#(?!N/A|NAME\?|[A-Z/0]+!)(\s|(?=[a-zA-Z]))[^"]*$')
_BLANK = re.compile(r'(?!\s*""\s*$)[\s,;|"]*|[-=+|:\s]*(---|===)[-=+|:\s]*|"?sep=.\W*')
"""Empty cells, a rule, or Excel's hint. A lone `""` is how pandas writes a missing value."""

_PLAIN = re.compile(r"(?:[ \t]*+-?+\d[^#\n]*+\n)*+")
"""Lines that start with a number and have no remark, which is nearly all of a large file."""


@dataclass(frozen=True)
class Lines:
    """The lines that are neither blank nor comments. Iterating gives pairs (number, text).

    Attributes:
        texts: Each line, without the spaces around it and without a remark after `#`.
        numbers: Where each is in the file, counted from 1.
        comment: The last comment above the first line, which is where NumPy puts a heading.
        source: The file's name, for messages.

    Examples:
        >>> list(Lines.of("# parts\\n\\nupper arm\\nhand  # both\\n"))
        [(3, 'upper arm'), (4, 'hand')]
    """

    texts: Sequence[str]
    numbers: Sequence[int]
    comment: str = ""
    source: str = ""

    @classmethod
    def of(cls, text: str, source: str = "") -> Lines:
        """The lines of `text`, which came from the file named `source`."""
        text = _normalised(text)
        texts: list[str] = []
        numbers: list[int] = []
        comment = ""
        start = 0
        number = 1
        while start < len(text):
            plain = _PLAIN.match(text, start)
            if plain and plain[0]:
                run = [line.strip(" ") for line in plain[0][:-1].split("\n")]
                texts += run
                numbers += range(number, number + len(run))
                number += len(run)
                start = plain.end()
                continue
            end = text.index("\n", start)
            line = text[start:end]
            if _COMMENT.match(line):
                comment = comment if texts else line.strip().lstrip("#%/ ")
            elif not _BLANK.fullmatch(line):
                texts.append(_REMARK.sub("", line).strip(" "))
                numbers.append(number)
            number += 1
            start = end + 1
        return cls(texts, numbers, comment, source)

    def __iter__(self) -> Iterator[tuple[int, str]]:
        return zip(self.numbers, self.texts, strict=True)

    def __len__(self) -> int:
        return len(self.texts)

    def __repr__(self) -> str:
        return f"Lines({len(self):,} from {self.source!r})"


def read_lines(path: PathLike) -> Lines:
    """Read a list with one item a line, such as the names of classes.

    Args:
        path: A text file in UTF-8, UTF-16 or Windows-1252.

    Returns:
        Its lines, without blank ones and without comments, which start with `#`, `%` or `//`.

    Examples:
        >>> len(read_lines(__file__)) > 10
        True
    """
    return Lines.of(read_text(path), str(path))


def _normalised(text: str) -> str:
    """The text with plain line ends, spaces and minus signs, and with a final line end."""
    if not text.isascii():
        text = _INVISIBLE.sub("", unicodedata.normalize("NFC", text))
        text = _WIDE.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text).replace("\u2212", "-")
        # A hard space that only ever comes before three digits groups thousands.
        if not re.search(rf"\d{_HARD_SPACE}(?!\d{{3}}(?!\d))[-\d]|[.,]\d+{_HARD_SPACE}\d", text):
            text = re.sub(rf"(?<=\d){_HARD_SPACE}(?=\d)", "", text)
        text = re.sub(_HARD_SPACE, " ", text)
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\x1a", "") + "\n"

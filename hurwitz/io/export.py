"""Lists of gluings in the forms that NumPy, JSON readers, GAP, Magma, Sage and MATLAB read."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO

import numpy as np

from hurwitz import guard
from hurwitz.coercion import GluingLike, to_gluing
from hurwitz.enumeration import stacks
from hurwitz.enumeration.automaton import Block
from hurwitz.errors import InputError
from hurwitz.files import PathLike, atomic
from hurwitz.notation import format_permutation
from hurwitz.permutations import cycles, sheet_code

_CACHED_TEXTS = 50_000
"""Permutations whose text is kept. The same few recur throughout an enumeration."""


def _compact(numbers: Iterable[int]) -> str:
    return f"[{','.join(map(str, numbers))}]"


def _magma(images: list[int]) -> str:
    text = format_permutation(images)
    return "Id(S)" if text == "()" else f"S!{text}"


def _sage(images: list[int]) -> str:
    return f'S("{format_permutation(images)}")'


def _matlab(images: list[int]) -> str:
    """A cell array of cycles, fixed points included, as the paper's `flatten_sphere` takes them."""
    return "{" + ",".join(_compact(sheet + 1 for sheet in cycle) for cycle in cycles(images)) + "}"


@dataclass(frozen=True)
class Format:
    """A text file is `opening`, a `line` for each gluing with `between` between them, and `closing`.

    In `opening`, {0} is the degree. In `line`, {0} is the permutations and {1} the number of automorphisms.
    """

    suffixes: tuple[str, ...]
    permutation: Callable[[list[int]], str] | None = None
    """None for the binary format."""
    line: str = "{0}\n"
    opening: str = ""
    between: str = ""
    closing: str = ""

    def encode(self, block: Block) -> bytes | memoryview:
        """The block's gluings, without the opening or the closing."""
        tuples, automorphisms = block
        if self.permutation is None:
            return np.ascontiguousarray(tuples).ravel().data
        _, points, degree = tuples.shape
        texts = map(_cached(self.permutation, tuples.dtype.char), stacks.packed(tuples.reshape(-1, degree)))
        joined = map(",".join, zip(*[texts] * points, strict=True))
        return self.between.join(map(self.line.format, joined, automorphisms.tolist(), strict=True)).encode()


@lru_cache
def _cached(permutation: Callable[[list[int]], str], code: str) -> Callable[[bytes], str]:
    return lru_cache(_CACHED_TEXTS)(lambda packed: permutation(np.frombuffer(packed, code).tolist()))


def _assignment(
    suffixes: tuple[str, ...], permutation: Callable[[list[int]], str], opening: str, end: str
) -> Format:
    """A program that assigns a list of lists."""
    return Format(suffixes, permutation, line="\n[{0}]", opening=opening, between=",", closing=f"\n]{end}\n")


FORMATS = {
    "npy": Format((".npy",)),
    "jsonl": Format((".jsonl",), _compact, line='{{"gluing":[{0}],"automorphisms":{1}}}\n'),
    "text": Format((".txt",), format_permutation),
    "gap": _assignment((".g", ".gap"), format_permutation, "gluings := [", end=";"),
    "magma": _assignment((".magma", ".mgm"), _magma, "S := Sym({0});\ngluings := [", end=";"),
    "sage": _assignment((".sage",), _sage, "S = SymmetricGroup({0})\ngluings = [", end=""),
    "matlab": Format(
        (".m",), _matlab, line="\n{{{0}}}", opening="gluings = {{", between=";", closing="\n};\n"
    ),
}


def format_name(path: PathLike, name: str | None = None) -> str:
    """The format that is asked for by name, or else by the file's suffix."""
    suffix = Path(path).suffix.lower()
    name = name or next((name for name, form in FORMATS.items() if suffix in form.suffixes), None)
    if name not in FORMATS:
        known = ", ".join(f"{name} ({' '.join(form.suffixes)})" for name, form in FORMATS.items())
        raise InputError(f"{path}: unknown format; the formats are {known}")
    return name


def guarded_output(path: PathLike, name: str) -> AbstractContextManager[None]:
    """Refuse to replace a file with another suffix than the format's, unless this package wrote it."""
    if Path(path).suffix.lower() in (*FORMATS[name].suffixes, ".txt"):
        return guard.guarded(named=path)
    return guard.guarded(path)


@dataclass
class Writer:
    """A list of gluings on its way into a file."""

    file: BinaryIO
    form: Format
    right_to_left: bool = False
    count: int = 0

    def begin(self, count: int) -> None:
        """Make ready for this many more gluings, whose encoding the caller then writes to `file`."""
        if count and self.count:
            self.file.write(self.form.between.encode())
        self.count += count

    def add(self, block: Block) -> None:
        """Write a block's gluings."""
        if self.right_to_left:
            block = block._replace(permutations=stacks.to_right_to_left(block.permutations))
        self.begin(len(block.automorphisms))
        self.file.write(self.form.encode(block))


@contextmanager
def writer(file: BinaryIO, name: str, points: int, degree: int, right_to_left: bool) -> Iterator[Writer]:
    """Put the format's opening and closing round whatever is added."""
    output = Writer(file, FORMATS[name], right_to_left)

    def write_header() -> None:
        shape = (output.count, points, degree)
        header = {"descr": np.dtype(sheet_code(degree)).str, "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)

    if output.form.permutation:
        file.write(output.form.opening.format(degree).encode())
        yield output
        file.write(output.form.closing.encode())
    else:
        write_header()
        yield output
        file.seek(0)
        write_header()  # NumPy pads the header so that the count can grow in place.


def dump(gluings: Iterable[GluingLike], file: BinaryIO, format: str, *, right_to_left: bool = False) -> None:
    """Write gluings to an open file.

    Args:
        gluings: One or more, all with one degree and one number of points.
        file: Open for bytes.
        format: `npy`, `jsonl`, `text`, `gap`, `magma`, `sage` or `matlab`.
        right_to_left: Write each cover as a tuple whose product is one from right to left.

    Examples:
        >>> import io
        >>> file = io.BytesIO()
        >>> dump(["(1,2),(1,2)"], file, "jsonl")
        >>> file.getvalue()
        b'{"gluing":[[1,0],[1,0]],"automorphisms":2}\\n'
    """
    listed = list(map(to_gluing, gluings))
    if len({(gluing.points, gluing.degree) for gluing in listed}) != 1:
        raise InputError("a file holds one or more gluings, all with one degree and one number of points")
    tuples = np.array([gluing.permutations for gluing in listed], sheet_code(listed[0].degree))
    _, points, degree = tuples.shape
    with writer(file, format_name("the output", format), points, degree, right_to_left) as output:
        counted = "{1}" in output.form.line
        output.add(Block(tuples, np.array([gluing.automorphisms if counted else 0 for gluing in listed])))


def save(
    path: PathLike, gluings: Iterable[GluingLike], format: str | None = None, *, right_to_left: bool = False
) -> None:
    """Write gluings for another program. `write_classes` streams a whole type.

    Args:
        path: A `.npy`, `.jsonl`, `.txt`, `.g`, `.magma`, `.sage` or `.m` file.
        gluings: One or more, all with one degree and one number of points.
        format: As for `dump`. By default, that of the suffix.
        right_to_left: As for `dump`.

    Examples:
        >>> save("triple.g", ["(1,2,3),(1,2,3),(1,2,3)"])
        >>> print(Path("triple.g").read_text())
        gluings := [
        [(1,2,3),(1,2,3),(1,2,3)]
        ];
    """
    name = format_name(path, format)
    with guarded_output(path, name), atomic(path) as partial, partial.open("wb") as file:
        dump(gluings, file, name, right_to_left=right_to_left)

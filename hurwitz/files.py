"""Finding files, reading text, writing atomically, and the place of the shipped tables."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hurwitz import guard
from hurwitz.errors import InputError

PathLike = str | os.PathLike[str]

_PACKAGED = Path(__file__).parent / "_tables"
TABLES = _PACKAGED if _PACKAGED.is_dir() else Path(__file__).parent.parent / "tables"
"""The tables folder: inside the package in a wheel, beside it in a checkout."""

_ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]
"""In order of preference. Latin-1 takes any bytes, so a comment in another encoding hides no numbers."""


def decode(data: bytes, source: object = "the input") -> str:
    """Bytes that a user saved as UTF-8, UTF-16 or Windows-1252, as text. Errors name `source`.

    >>> decode("tête".encode("utf-16"))
    'tête'
    """
    import charset_normalizer

    readings = charset_normalizer.from_bytes(
        data, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    # The library's own ranking would take short UTF-8 with a minus sign in it for Windows-1252.
    text = str(min(readings, key=lambda reading: _ENCODINGS.index(reading.encoding))).rstrip("\0")
    if "\0" in text:
        raise InputError(
            f"{source}: not a text file in UTF-8, Windows-1252, or UTF-16 with a byte-order mark"
        )
    return text


def read_text(path: PathLike) -> str:
    """The text of a file that a user saved, as UTF-8, UTF-16 or Windows-1252."""
    return decode(Path(path).read_bytes(), path)


@contextmanager
def atomic(path: PathLike) -> Iterator[Path]:
    """Yield a hidden path with the same suffix, which replaces `path` only if the block finishes."""
    target = Path(path)
    if target.is_dir():
        raise InputError(f"{target} is a folder; give a file name")
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".partial-{os.urandom(4).hex()}-{target.name}")
    try:
        yield partial
        guard.before_replacing(partial, target)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def write_file(path: PathLike, content: str | bytes) -> None:
    """Write bytes, or text as UTF-8, atomically."""
    with atomic(path) as partial:
        partial.write_bytes(content.encode() if isinstance(content, str) else content)


def stem_of(path: PathLike) -> str:
    """A file's name without its ending, of which .gz is only a part.

    >>> stem_of("scans/chair.v2.obj.gz")
    'chair.v2'
    """
    file = Path(path)
    return Path(file.stem).stem if file.suffix.lower() == ".gz" else file.stem


def files_under(folder: Path, suffixes: tuple[str, ...]) -> list[Path]:
    """The files at any depth that end so in any letter case, sorted, without hidden ones.

    Links are followed, but never back into a folder that contains them.
    """
    return list(_walk(folder, suffixes, frozenset()))


def _walk(folder: Path, suffixes: tuple[str, ...], entered: frozenset[Path]) -> Iterator[Path]:
    real = folder.resolve()
    if any(above.is_relative_to(real) for above in entered):
        return
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "__MACOSX")):
            continue
        if path.is_dir():
            yield from _walk(path, suffixes, entered | {real})
        elif path.name.lower().endswith(suffixes):
            yield path


def distinct_files(paths: list[Path]) -> list[Path]:
    """The paths in order, with only the shortest of those that linked folders make of one file."""
    real_folders = {folder: folder.resolve() for folder in {path.parent for path in paths}}
    shortest: dict[Path, Path] = {}
    for path in sorted(paths, key=lambda path: len(path.parts)):
        shortest.setdefault(real_folders[path.parent] / path.name, path)
    kept = set(shortest.values())
    return [path for path in paths if path in kept]

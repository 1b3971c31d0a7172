"""What every reader shares: a file's ending, its unpacking, and the wording of its faults."""

import gzip
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from hurwitz.errors import InputError, MissingExtra, TooLarge
from hurwitz.files import PathLike

MAX_UNPACKED = 2**32
"""Bytes that a gzipped file may hold."""

_GZIP_START = b"\x1f\x8b"
_BLOCK = 2**20


def suffix_of(path: PathLike) -> str:
    """The lower-case ending that names the format, which is the one before any .gz."""
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


def first_bytes(path: Path) -> bytes:
    """Enough of a file's start to hold a format's magic number."""
    with path.open("rb") as file:
        return file.read(8)


@contextmanager
def reading(path: Path) -> Iterator[Path]:
    """Yield the file, unpacked if it is gzipped, and turn whatever its reader raises into one line."""
    start = first_bytes(path)
    if not start:
        raise InputError(f"{path}: the file is empty")
    plain = path
    try:
        with warnings.catch_warnings(action="ignore"), ExitStack() as stack:
            if path.suffix.lower() == ".gz" and start.startswith(_GZIP_START):
                plain = Path(stack.enter_context(tempfile.TemporaryDirectory()), path.stem)
                _unpack(path, plain)
            yield plain
    except MissingExtra, MemoryError:
        raise
    except InputError as error:
        raise type(error)(f"{path}: {str(error).removeprefix(f'{plain}: ')}") from error
    except Exception as error:  # Readers raise every kind of exception on a damaged file.
        cause = " ".join(str(error).split())[:160] or type(error).__name__
        raise InputError(f"{path}: damaged, or not a {suffix_of(path) or 'text'} file ({cause})") from error


def _unpack(packed: Path, plain: Path) -> None:
    with gzip.open(packed) as source, plain.open("wb") as target:
        while block := source.read(_BLOCK):
            target.write(block)
            if target.tell() > MAX_UNPACKED:
                raise TooLarge(f"it unpacks to over {MAX_UNPACKED >> 30} GB; unpack it yourself")

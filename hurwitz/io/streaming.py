"""Writing the classes of a type to a file as they are found, in one process or in many."""

import os
import sys
import threading
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from hurwitz.coercion import TypeLike, to_type_and_group
from hurwitz.counting.counts import Count, count_if_quick
from hurwitz.enumeration.automaton import Block
from hurwitz.enumeration.classes import Enumeration, blocks, certify, count_within, is_common_group, tally_of
from hurwitz.enumeration.plan import check_searchable
from hurwitz.errors import TooLarge
from hurwitz.files import PathLike, atomic
from hurwitz.io.export import FORMATS, Writer, format_name, guarded_output, writer
from hurwitz.ramification import Ramification

if TYPE_CHECKING:
    from hurwitz.groups.naming.reading import GroupLike

MAX_CLASSES = 100_000_000
"""The most classes that are written out unless the caller gives a limit."""

_PARTS_PER_WORKER = 4
"""Parts differ in size, so each worker gets several."""

_PARTS_ON_CLUSTER = 128


@dataclass(frozen=True)
class _Listing:
    """What is to be written, and in which form."""

    type: Ramification
    format: str
    right_to_left: bool

    def writer(self, file: BinaryIO) -> AbstractContextManager[Writer]:
        return writer(file, self.format, self.type.points, self.type.degree, self.right_to_left)

    def write(self, file: BinaryIO, found: Iterable[Block]) -> int:
        with self.writer(file) as output:
            for block in found:
                output.add(block)
        return output.count


def write_classes(
    type: TypeLike,
    path: PathLike | None,
    *,
    limit: int | None = None,
    format: str | None = None,
    group: "GroupLike | None" = None,
    right_to_left: bool = False,
    workers: int = 1,
    scheduler: str | None = None,
) -> int:
    """Write what `gluings` yields, without holding it in memory.

    The bytes do not depend on `workers` or `scheduler`. Those share out a whole enumeration into a file;
    the first `limit` classes, one group's, and standard output are written by this process alone.

    Args:
        type: A type, its text, or lists of cycle lengths.
        path: A file, as for `save`, or None for standard output.
        limit: Stop after this many classes.
        format: As for `dump`. By default, that of the suffix, and text on standard output.
        group: Only the covers with this monodromy group.
        right_to_left: Write tuples whose product is one from right to left.
        workers: Local processes; 0 is one a core.
        scheduler: The address of a Dask cluster that sees the same files.

    Returns:
        How many classes were written.

    Examples:
        >>> write_classes("[[1^2,3]^5]", "classes.npy")
        342
    """
    ramification, group = to_type_and_group(type, group)
    check_searchable(ramification)
    listing = _Listing(ramification, format_name(path or "stdout.txt", format), right_to_left)
    if path is None:
        found, _ = _classes(ramification, group, limit)
        return listing.write(sys.stdout.buffer, found)
    with guarded_output(path, listing.format):
        found, whole = _classes(ramification, group, limit)
        with atomic(path) as partial_path, partial_path.open("wb") as file:
            if not whole or (workers == 1 and not scheduler):
                return listing.write(file, found)
            with listing.writer(file) as output:
                _write_in_parts(output, listing, whole, partial_path.resolve().parent, workers, scheduler)
            return output.count


def _classes(
    ramification: Ramification, group: "GroupLike | None", limit: int | None
) -> tuple[Iterator[Block], Count | None]:
    """The blocks to write, and the type's count if they are all its classes."""
    if group is not None:
        if is_common_group(ramification, group):
            _size(ramification, limit)
        return _with_progress(blocks(ramification, limit, group=group), limit), None
    expected = _size(ramification, limit)
    found = Enumeration(ramification, expected).checked(limit)
    if expected and (limit is None or limit >= expected.classes):
        return _with_progress(found, expected.classes), expected
    return _with_progress(found, limit), None


def _size(ramification: Ramification, limit: int | None) -> Count | None:
    if limit is not None:
        return count_if_quick(ramification)
    try:
        return count_within(ramification, MAX_CLASSES, "written")
    except TooLarge as error:
        raise TooLarge(f"{error}; give a limit (--limit) to write the first of them") from None


def _with_progress(found: Iterable[Block], total: int | None) -> Iterator[Block]:
    if not sys.stderr.isatty():  # Importing tqdm takes as long as most enumerations.
        yield from found
        return
    from tqdm import tqdm

    with tqdm(total=total, unit=" classes", unit_scale=True, leave=False, delay=0.5) as bar:
        for block in found:
            yield block
            bar.update(len(block.automorphisms))


def _write_in_parts(
    output: Writer, listing: _Listing, expected: Count, folder: Path, workers: int, scheduler: str | None
) -> None:
    """Have workers write a file for each part, and append those in order."""
    import shutil
    from tempfile import TemporaryDirectory

    from hurwitz import batch

    parts = _PARTS_ON_CLUSTER if scheduler else _PARTS_PER_WORKER * (workers or os.cpu_count() or 1)
    tally: Counter[int] = Counter()
    with TemporaryDirectory(prefix=".partial-", dir=folder) as scratch:
        job = partial(_write_part, listing, expected, Path(scratch), parts)
        for outcome in batch.run(job, range(parts), workers=workers, scheduler=scheduler, label="parts"):
            if outcome.error:
                raise OSError(f"part {outcome.job + 1} of {parts} failed: {outcome.error}")
            output.begin(outcome.value.total())
            part = Path(scratch, str(outcome.job))
            with part.open("rb") as file:
                shutil.copyfileobj(file, output.file)
            part.unlink()
            tally += outcome.value
    certify(tally, expected)


def _write_part(listing: _Listing, expected: Count, folder: Path, parts: int, part: int) -> Counter:
    tally: Counter[int] = Counter()
    with atomic(folder / str(part)) as path, path.open("wb") as file:
        output = Writer(file, FORMATS[listing.format], listing.right_to_left)
        enumeration = _enumeration(listing.type, expected, folder, threading.get_ident())
        for block in enumeration.blocks(enumeration.parcels(part, parts)):
            output.add(block)
            tally += tally_of(block)
    return tally


@lru_cache(maxsize=4)
def _enumeration(ramification: Ramification, expected: Count, run: Path, thread: int) -> Enumeration:
    """A worker keeps the states that it has searched from one part of a run to the next."""
    return Enumeration(ramification, expected)

"""Writing the classes of a type to a file as they are found, in one process or in many."""

import os
import sys
import threading
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from pathlib import Path
from typing import BinaryIO

from hurwitz.coercion import TypeLike, to_type
from hurwitz.counting.counts import Count, count_if_quick
from hurwitz.enumeration.automaton import Block
from hurwitz.enumeration.classes import MAX_CLASSES, Enumeration, certify, count_within, tally_of
from hurwitz.errors import TooLarge
from hurwitz.files import PathLike, atomic
from hurwitz.io.export import FORMATS, Writer, format_name, writer
from hurwitz.ramification import Ramification

_PARTS_PER_WORKER = 4
_PARTS_ON_CLUSTER = 128


def write_classes(
    kind: TypeLike,
    path: PathLike | None,
    *,
    limit: int | None = None,
    format: str | None = None,
    workers: int = 1,
    scheduler: str | None = None,
) -> int:
    """Write what `gluings` yields to a file, or as text to standard output, and return how many there were.

    The bytes do not depend on `workers` or `scheduler`. Those share out a whole enumeration into a file;
    the first `limit` classes, and standard output, are written by this process alone.
    """
    kind = to_type(kind)
    name = format_name(path or "stdout.txt", format)
    expected = _size(kind, limit)
    whole = expected if expected and (limit is None or limit >= expected.classes) else None
    blocks = _with_progress(Enumeration(kind, expected).checked(limit), whole.classes if whole else limit)
    if path is None:
        return _write(sys.stdout.buffer, name, kind, blocks)
    with atomic(path) as partial_path, partial_path.open("wb") as file:
        if not whole or (workers == 1 and not scheduler):
            return _write(file, name, kind, blocks)
        with writer(file, name, kind.points, kind.degree) as output:
            _write_in_parts(output, (kind, whole, name), partial_path.resolve().parent, workers, scheduler)
        return output.count


def _size(kind: Ramification, limit: int | None) -> Count | None:
    if limit is not None:
        return count_if_quick(kind)
    try:
        return count_within(kind, MAX_CLASSES, "written")
    except TooLarge as error:
        raise TooLarge(f"{error}; give a limit (--limit) to write the first of them") from None


def _write(file: BinaryIO, name: str, kind: Ramification, blocks: Iterable[Block]) -> int:
    with writer(file, name, kind.points, kind.degree) as output:
        for block in blocks:
            output.add(block)
    return output.count


def _with_progress(blocks: Iterable[Block], total: int | None) -> Iterator[Block]:
    if not sys.stderr.isatty():  # Importing tqdm takes as long as most enumerations.
        yield from blocks
        return
    from tqdm import tqdm

    with tqdm(total=total, unit=" classes", unit_scale=True, leave=False, delay=0.5) as bar:
        for block in blocks:
            yield block
            bar.update(len(block.automorphisms))


def _write_in_parts(
    output: Writer, task: tuple[Ramification, Count, str], folder: Path, workers: int, scheduler: str | None
) -> None:
    import shutil
    from tempfile import TemporaryDirectory

    from hurwitz import batch

    parts = _PARTS_ON_CLUSTER if scheduler else _PARTS_PER_WORKER * (workers or os.cpu_count() or 1)
    tally: Counter[int] = Counter()
    with TemporaryDirectory(prefix=".partial-", dir=folder) as scratch:
        job = partial(_write_part, *task, Path(scratch), parts)
        for outcome in batch.run(job, range(parts), workers=workers, scheduler=scheduler, label="parts"):
            if outcome.error:
                raise OSError(f"part {outcome.job + 1} of {parts} failed: {outcome.error}")
            output.begin(outcome.value.total())
            with (part := Path(scratch, str(outcome.job))).open("rb") as file:
                shutil.copyfileobj(file, output.file)
            part.unlink()
            tally += outcome.value
    certify(tally, task[1])


def _write_part(
    kind: Ramification, expected: Count, name: str, folder: Path, parts: int, part: int
) -> Counter:
    tally: Counter[int] = Counter()
    with atomic(folder / str(part)) as path, path.open("wb") as file:
        output = Writer(file, FORMATS[name])
        enumeration = _enumeration(kind, expected, folder, threading.get_ident())
        for block in enumeration.blocks(enumeration.parcels(part, parts)):
            output.add(block)
            tally += tally_of(block)
    return tally


@lru_cache(maxsize=4)
def _enumeration(kind: Ramification, expected: Count, run: Path, thread: int) -> Enumeration:
    """A worker keeps the states that it has searched from one part of a run to the next."""
    return Enumeration(kind, expected)

"""Batches that turn files into files, and that a rerun resumes.

Beside the outputs, `.receipts/` holds a small record of each: its source, a key of the source's content
and the options, and a digest of the output. An output is trusted only if its receipt still matches.
"""

import hashlib
import json
import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from hurwitz import batch, guard
from hurwitz.authorship import RECEIPTS, content_key, read_receipt, receipt_path
from hurwitz.errors import InputError
from hurwitz.files import PathLike, stem_of, write_file

RECEIPT_VERSION = 1

_PATH_DIGITS = 8
"""Hexadecimal digits of the source's path that tell outputs with one stem apart."""


@dataclass(frozen=True)
class Converted:
    """What became of one source.

    Attributes:
        source: The input file.
        target: Its output.
        value: What the function returned, in this run or an earlier one.
        error: The one line that says why there is no output.
        skipped: Whether the output was there already, and up to date.
    """

    source: Path
    target: Path
    value: Any = None
    error: str | None = None
    skipped: bool = False


def convert(
    function: Callable[[Path, Path], Any],
    sources: Iterable[PathLike],
    folder: PathLike,
    suffix: str,
    options: Any = None,
    *,
    beside: Sequence[str] = (),
    inputs: Iterable[PathLike | None] = (),
    workers: int = 1,
    scheduler: str | None = None,
    label: str = "",
) -> Iterator[Converted]:
    """Call `function(source, target)` for each source whose output is missing or out of date.

    A source fails, before its work starts, if a file that we did not write is in the way.

    Args:
        function: Writes `target` through `hurwitz.files.atomic`, and returns a JSON value or None.
        sources: The input files.
        folder: Where the outputs go.
        suffix: What follows a source's stem in its output's name.
        options: Everything other than the source's bytes that the output depends on.
        beside: The suffix of each further file that the function writes, as `target.with_suffix(...)`.
        inputs: Other files that the function reads.
        workers: Local processes; 0 is one a core.
        scheduler: The address of a Dask scheduler.
        label: The title of the progress bar.

    Yields:
        What became of each distinct source, in their order.

    >>> from tempfile import TemporaryDirectory
    >>> def measure(source, target):
    ...     write_file(target, str(source.stat().st_size))
    >>> with TemporaryDirectory() as out:
    ...     [done.skipped for _ in range(2) for done in convert(measure, [__file__], out, ".txt")]
    [False, True]
    """
    if Path(folder).is_file():
        raise InputError(f"{folder} is a file; several outputs need a folder")
    targets = output_paths(sources, folder, suffix, options, beside, inputs)
    finished = {source: _finished(source, target, options, beside) for source, target in targets.items()}
    jobs = [(source, target) for source, target in targets.items() if not finished[source]]
    work = partial(_make, function, options, beside)
    outcomes = batch.run(work, jobs, workers=workers, scheduler=scheduler, label=label)
    for source, target in targets.items():
        if done := finished[source]:
            yield done
            continue
        outcome = next(outcomes)
        yield Converted(source, target, outcome.value, naming(source, outcome.error))
    next(outcomes, None)  # Lets the batch close its workers.


def output_paths(
    sources: Iterable[PathLike],
    folder: PathLike,
    suffix: str,
    options: Any = None,
    beside: Sequence[str] = (),
    inputs: Iterable[PathLike | None] = (),
) -> dict[Path, Path]:
    """The output in `folder` of each distinct source, both as absolute paths.

    It is named STEM + suffix. Where another source has that name, in this run or an earlier one and in
    any letter case, a digest of the source's path follows the stem. A source keeps its output's name when
    it moves, and no other source ever gets that name.
    """
    paths = list(dict.fromkeys(Path(source).absolute() for source in sources))
    stems = Counter(stem_of(path).casefold() for path in paths)
    place = Path(folder).absolute()
    read = {os.path.realpath(path) for path in (*paths, *inputs) if path is not None}
    earlier = _EarlierOutputs(place, suffix)
    targets: dict[Path, Path] = {}
    given: set[Path] = set()

    def is_free(target: Path) -> bool:
        return target not in given and read.isdisjoint(map(os.path.realpath, _files(target, beside)))

    for source in paths:
        stem = stem_of(source)
        target = next(filter(is_free, earlier.made_from(source, options)), None)
        if target is None:
            target = place / (stem + suffix)
            if stems[stem.casefold()] > 1 or target.name.casefold() in earlier.names or not is_free(target):
                digest = hashlib.sha256(bytes(source)).hexdigest()[:_PATH_DIGITS]
                target = place / f"{stem}-{digest}{suffix}"
        targets[source] = target
        given.add(target)
    return targets


class _EarlierOutputs:
    """The outputs in a folder that have receipts, indexed by what they say of their sources.

    A data set may give one stem to all its files, so no source is compared with each of its namesakes.
    """

    def __init__(self, folder: Path, suffix: str) -> None:
        self.folder = folder
        self.names: set[str] = set()
        self._stems: set[str] = set()
        self._targets: dict[tuple[str, ...], list[Path]] = defaultdict(list)
        for record in sorted((folder / RECEIPTS).glob(f"*{suffix}.json")):
            target = folder / record.stem
            receipt = read_receipt(target)
            if "source" in receipt and target.exists():
                self._add(target, receipt)

    def _add(self, target: Path, receipt: dict[str, Any]) -> None:
        owner = Path(str(receipt["source"]))
        relative = str(receipt.get("relative"))
        # Version 0.1 kept only the key, which also depends on the options.
        content = str(receipt.get("content", receipt.get("key")))
        clues = [("at", os.path.realpath(owner)), ("copied", relative, content)]
        if not owner.exists():
            clues += [("moved with the outputs", relative), ("moved", content)]
        stem = stem_of(owner).casefold()
        self.names.add(target.name.casefold())
        self._stems.add(stem)
        for clue in clues:
            self._targets[stem, *clue].append(target)

    def made_from(self, source: Path, options: Any) -> Iterator[Path]:
        """The outputs that came from this source, here or before a move; the surest first."""
        stem = stem_of(source).casefold()
        yield from self._targets[stem, "at", os.path.realpath(source)]
        if stem in self._stems and source.is_file() and os.access(source, os.R_OK):
            relative = _relative(source, self.folder)
            content = content_key(source)
            yield from self._targets[stem, "copied", relative, content]
            yield from self._targets[stem, "moved with the outputs", relative]
            yield from self._targets[stem, "moved", content]
            yield from self._targets[stem, "moved", content_key(source, options)]


def naming(source: Path, error: str | None) -> str | None:
    """A job's error, led by its source unless it names that already."""
    return error if error is None or source.name in error else f"{source}: {error}"


def _files(target: Path, beside: Sequence[str]) -> list[Path]:
    return [target, *map(target.with_suffix, beside)]


def _relative(source: Path, folder: Path) -> str:
    """The way from the outputs to the source, which stays the same when both move together."""
    return os.path.relpath(source, folder) if source.drive == folder.drive else str(source)


def _finished(source: Path, target: Path, options: Any, beside: Sequence[str]) -> Converted | None:
    receipt = read_receipt(target)
    if not (receipt and all(file.is_file() for file in (source, *_files(target, beside)))):
        return None
    if receipt.get("key") != content_key(source, options) or receipt.get("output") != content_key(target):
        return None
    if receipt.get("source") != str(source):
        _write_receipt(source, target, receipt["key"], receipt.get("value"))
    return Converted(source, target, receipt.get("value"), skipped=True)


def _make(
    function: Callable[[Path, Path], Any], options: Any, beside: Sequence[str], job: tuple[Path, Path]
) -> Any:
    source, target = job
    key = content_key(source, options)
    with guard.guarded(*_files(target, beside), inputs=[source]):
        value = function(source, target)
    _write_receipt(source, target, key, value)
    return value


def _write_receipt(source: Path, target: Path, key: str, value: Any) -> None:
    receipt = {
        "format_version": RECEIPT_VERSION,
        "source": str(source),
        "relative": _relative(source, target.parent),
        "content": content_key(source),
        "key": key,
        "output": content_key(target),
        "value": value,
    }
    write_file(receipt_path(target), json.dumps(receipt))

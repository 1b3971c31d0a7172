"""Batches that turn files into files, and that a rerun resumes.

Beside the outputs, `.receipts/` holds a small record of each: its source, a key of the source's content
and the options, and a digest of the output. An output is trusted only if its receipt still matches.
"""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from hurwitz import batch
from hurwitz.errors import InputError
from hurwitz.files import PathLike, write_file

RECEIPT_VERSION = 1


@dataclass(frozen=True)
class Converted:
    """What became of one source. `value` is what the function returned, in this run or an earlier one."""

    source: Path
    target: Path
    value: Any = None
    error: str | None = None
    skipped: bool = False


def content_key(path: PathLike, options: Any = None) -> str:
    """A digest of a file's bytes and of options, which are JSON values or have a faithful `str`."""
    with Path(path).open("rb") as file:
        digest = hashlib.file_digest(file, "sha256")
    digest.update(json.dumps(options, sort_keys=True, default=str).encode())
    return digest.hexdigest()[:32]


def output_paths(sources: Iterable[PathLike], folder: PathLike, suffix: str) -> dict[Path, Path]:
    """The output in `folder` of each distinct source, both as absolute paths.

    It is named STEM + suffix. Where another source has that name, in this run or an earlier one and in
    any letter case, a digest of the source's path follows the stem.
    """
    paths = dict.fromkeys(Path(source).absolute() for source in sources)
    stems = Counter(path.stem.casefold() for path in paths)
    place = Path(folder).absolute()
    inputs = {path.resolve() for path in paths}

    def target(source: Path) -> Path:
        plain = place / (source.stem + suffix)
        owner = _receipt(plain).get("source")
        taken = owner is not None and Path(owner).exists()
        mine = taken and Path(str(owner)) == source
        alone = stems[source.stem.casefold()] == 1
        if taken and alone:
            mine = Path(str(owner)).resolve() == source.resolve()
        if (mine or (alone and not taken)) and plain.resolve() not in inputs:
            return plain
        return place / f"{source.stem}-{hashlib.sha256(bytes(source)).hexdigest()[:8]}{suffix}"

    return {source: target(source) for source in paths}


def convert(
    function: Callable[[Path, Path], Any],
    sources: Iterable[PathLike],
    folder: PathLike,
    suffix: str,
    options: Any = None,
    *,
    workers: int = 1,
    scheduler: str | None = None,
    label: str = "",
) -> Iterator[Converted]:
    """Call `function(source, target)` for each source whose output is missing or out of date.

    The function writes `target` atomically and returns a JSON value, or None. `options` is everything
    other than the source's bytes that the output depends on. Results come in the sources' order.
    """
    if Path(folder).is_file():
        raise InputError(f"{folder} is a file; several outputs need a folder")
    targets = output_paths(sources, folder, suffix)
    finished = {source: done for source in targets if (done := _finished(source, targets[source], options))}
    jobs = [pair for pair in targets.items() if pair[0] not in finished]
    work = partial(_make, function, options)
    outcomes = batch.run(work, jobs, workers=workers, scheduler=scheduler, label=label)
    for source, target in targets.items():
        if source in finished:
            yield finished[source]
            continue
        outcome = next(outcomes)
        yield Converted(source, target, outcome.value, naming(source, outcome.error))
    next(outcomes, None)  # Lets the batch close its workers.


def naming(source: Path, error: str | None) -> str | None:
    """A job's error, led by its source unless it names that already."""
    return error if error is None or source.name in error else f"{source}: {error}"


def _receipt_path(target: Path) -> Path:
    return target.parent / ".receipts" / f"{target.name}.json"


def _receipt(target: Path) -> dict[str, Any]:
    try:
        return json.loads(_receipt_path(target).read_bytes())
    except (OSError, ValueError):
        return {}


def _finished(source: Path, target: Path, options: Any) -> Converted | None:
    receipt = _receipt(target)
    if not (receipt and source.is_file() and target.is_file()):
        return None
    if (receipt.get("key"), receipt.get("output")) != (content_key(source, options), content_key(target)):
        return None
    return Converted(source, target, receipt.get("value"), skipped=True)


def _make(function: Callable[[Path, Path], Any], options: Any, job: tuple[Path, Path]) -> Any:
    source, target = job
    key = content_key(source, options)
    value = function(source, target)
    receipt = {"source": str(source), "key": key, "output": content_key(target), "value": value}
    write_file(_receipt_path(target), json.dumps({"format_version": RECEIPT_VERSION, **receipt}))
    return value

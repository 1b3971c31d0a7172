"""The one way to run many independent jobs: here, in local processes, or on a Dask cluster."""

import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from hurwitz.errors import InputError, MissingExtra, require

_JOB_FAULTS = (ValueError, ArithmeticError, RuntimeError, MemoryError, OSError, MissingExtra)
"""What bad data can raise. Anything else is a mistake in the program, and stops the batch."""

_QUEUED_PER_THREAD = 8
"""Jobs sent ahead to a cluster: enough to keep it busy, but not the whole batch at once."""

_WATCH_SECONDS = 0.25
_CONNECTING_SECONDS = 10


@dataclass(frozen=True)
class Outcome[Job]:
    """What became of one job.

    Attributes:
        job: The job.
        value: What the function returned.
        error: The one line that says why there is no value, or None.
    """

    job: Job
    value: Any = None
    error: str | None = None


def run[Job](
    function: Callable[[Job], Any],
    jobs: Iterable[Job],
    *,
    workers: int = 1,
    scheduler: str | None = None,
    label: str = "",
) -> Iterator[Outcome[Job]]:
    """Yield the outcome of `function(job)` for each job, in order; a failed job does not stop the rest.

    Args:
        function: The work. With several workers it must be possible to pickle it.
        jobs: Its arguments.
        workers: Local processes; 0 is one a core.
        scheduler: The address of a Dask scheduler, whose workers must see the same files under the
            same absolute paths.
        label: The title of the progress bar.

    >>> [outcome.value or outcome.error for outcome in run(int, ["7", "x"])]
    [7, "ValueError: invalid literal for int() with base 10: 'x'"]
    """
    from tqdm import tqdm

    jobs = list(jobs)
    attempt = partial(_attempt, function)
    if scheduler and jobs:
        results = _on_cluster(attempt, jobs, scheduler)
    elif workers != 1 and len(jobs) > 1:
        results = _in_processes(attempt, jobs, workers)
    else:
        results = map(attempt, jobs)
    progress = tqdm(results, label, len(jobs), leave=False, delay=0.5, disable=None, file=sys.stderr)
    for job, (value, error) in zip(jobs, progress, strict=True):
        yield Outcome(job, value, error)


def describe(error: Exception) -> str:
    """One line that names the cause of a failure."""
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    text = " ".join(str(error).split())
    return (
        text if isinstance(error, InputError | OSError | MissingExtra) else f"{type(error).__name__}: {text}"
    )


def _attempt[Job](function: Callable[[Job], Any], job: Job) -> tuple[Any, str | None]:
    try:
        return function(job), None
    except _JOB_FAULTS as error:
        return None, describe(error)


def _in_processes[Job](attempt: Callable[[Job], Any], jobs: list[Job], workers: int) -> Iterator[Any]:
    from concurrent.futures import BrokenExecutor

    import joblib

    processes = min(workers or joblib.cpu_count(), len(jobs))
    parallel = joblib.Parallel(
        processes, return_as="generator", max_nbytes=None, initializer=_end_with, initargs=(os.getpid(),)
    )
    try:
        yield from parallel(joblib.delayed(attempt)(job) for job in jobs)
    except BrokenExecutor as error:
        raise OSError("a worker process was killed, perhaps for lack of memory; try fewer workers") from error


def _end_with(parent: int) -> None:
    """Make this worker end when its parent does. A parent that is killed cannot stop its workers itself."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_WATCH_SECONDS)
        os._exit(1)

    # On Windows a launcher may stand between the two, and a parent's id outlives it.
    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()


def _on_cluster[Job](attempt: Callable[[Job], Any], jobs: list[Job], scheduler: str) -> Iterator[Any]:
    # Not through joblib's Dask backend: it scatters arguments, which are lost with a worker, and it
    # waits for ever on a job that keeps killing its worker.
    distributed = require("distributed", "cluster")

    def collect(future: Any) -> Any:
        try:
            return future.result()
        except distributed.KilledWorker:
            return None, "the job killed every worker that tried it"

    try:
        client = distributed.Client(scheduler, timeout=_CONNECTING_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {scheduler}") from error
    with client:
        if not client.nthreads():
            print(f"waiting for a worker to join {scheduler}", file=sys.stderr)
            client.wait_for_workers(1)
        window = _QUEUED_PER_THREAD * sum(client.nthreads().values())
        pending: deque[Any] = deque()
        for job in jobs:
            pending.append(client.submit(partial(attempt, job), key=f"covers-{os.urandom(8).hex()}"))
            if len(pending) >= window:
                yield collect(pending.popleft())
        while pending:
            yield collect(pending.popleft())

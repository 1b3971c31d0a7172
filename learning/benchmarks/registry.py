"""Every benchmark by its name. Each is a function from its data folder and a request to a report."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from hurwitz.errors import InputError
from learning.benchmarks import humans, intra, modelnet, shrec11, shrec17
from learning.benchmarks.downloads import fetch
from learning.cycles.experiments import correspondence, views
from learning.training.report import Report
from learning.training.request import Request

Benchmark = Callable[[Path, Request], Report]


def _with_options(reproduce: Callable[..., dict[str, Any]]) -> Benchmark:
    return lambda data, request: Report(
        reproduce(data, request.preset, request.out, seed=request.seed, **request.settings)
    )


BENCHMARKS: dict[str, Benchmark] = {
    "humans": humans.reproduce,
    "intra": intra.reproduce,
    "modelnet": modelnet.reproduce,
    "shrec17": shrec17.reproduce,
    "shrec11": shrec11.reproduce,
    "correspondence": _with_options(correspondence.reproduce),
    "views": _with_options(views.reproduce),
}


def run_benchmark(name: str, data: Path | None, request: Request) -> Report:
    """The work of `learning.reproduce`."""
    if name not in BENCHMARKS:
        raise InputError(f"no benchmark {name!r}; choose from {', '.join(BENCHMARKS)}")
    if data is None:
        data = fetch(name, Path(request.cache.root or ""))
    return BENCHMARKS[name](data, request)

"""Every benchmark by its name. Each is a function from its data folder and a request to a report."""

from collections.abc import Callable
from pathlib import Path

from hurwitz.errors import InputError
from learning.benchmarks import faust, humans, intra, modelnet, shrec11, shrec17
from learning.benchmarks.downloads import fetch
from learning.benchmarks.paper.whole import reproduce_paper
from learning.cycles.experiments import correspondence, view_networks
from learning.matching import experiment
from learning.training.report import Report
from learning.training.request import Request

Benchmark = Callable[[Path, Request], Report]

BENCHMARKS: dict[str, Benchmark] = {
    "humans": humans.reproduce,
    "faust": faust.reproduce,
    "intra": intra.reproduce,
    "modelnet": modelnet.reproduce,
    "shrec17": shrec17.reproduce,
    "shrec11": shrec11.reproduce,
    "correspondence": correspondence.reproduce,
    "matching": experiment.reproduce,
    "views": view_networks.reproduce,
}


def run_benchmark(name: str, data: Path | None, request: Request) -> Report:
    """The work of `learning.reproduce`."""
    if name == "paper":
        return reproduce_paper(data, request, BENCHMARKS)
    if name not in BENCHMARKS:
        raise InputError(f"no benchmark {name!r}; choose from {', '.join(BENCHMARKS)}, paper")
    if data is None:
        data = fetch(name, Path(request.cache.root or ""))
    return BENCHMARKS[name](data, request)

"""`covers reproduce paper`: every trial that has data, with the report rewritten after each."""

import json
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import hurwitz
from hurwitz import guard
from hurwitz.authorship import content_key
from hurwitz.errors import InputError
from learning.benchmarks import humans, modelnet, shrec17
from learning.benchmarks.paper.at_hand import FULL_HUMANS, AtHand, find_data
from learning.benchmarks.paper.pages import TRIALS, Finding, RowRun, report_text
from learning.benchmarks.paper.plates import DRAWN, draw_plates
from learning.own_data import evaluate_on
from learning.tasks import segmentation
from learning.training.checkpoints import checkpoint_of
from learning.training.report import Report
from learning.training.request import Request
from learning.training.runs import METRICS, RunFolder, is_first_process
from learning.training.settings import choose, settings_of

Benchmark = Callable[[Path, Request], Report]

REPORT = "report.md"

_TEST_HUMANS = 18

_PRESETS: dict[str, Mapping[str, Any]] = {
    "humans": segmentation.PRESETS,
    "modelnet": modelnet.PRESETS,
    "shrec17": shrec17.PRESETS,
}


def reproduce_paper(data: Path | None, request: Request, benchmarks: Mapping[str, Benchmark]) -> Report:
    """Write report.md and its figures. Each trial is a run folder of its own, and resumes as any does.

    A trial whose data is refused is marked missing. The others still run, and then its error is raised.
    """
    settings = _settings_by_benchmark(request)
    heading = {"preset": request.preset, "seed": request.seed, "settings": dict(request.settings)}
    folder = RunFolder.claim(request.out, {"task": "paper", **heading})
    if is_first_process():
        guard.check(*(folder.path / name for name in (REPORT, *DRAWN)))
    found = find_data(data, request.cache)
    gluings = hurwitz.table()
    plates = []
    if is_first_process():
        with folder.writing():
            plates = list(draw_plates(found, folder.path))

    def publish() -> Report:
        folder.write(REPORT, report_text(heading, [*findings, *rescored], gluings, plates))
        statuses = {finding.trial.name: finding.status for finding in findings}
        runs = {finding.trial.name: finding.folder for finding in findings if finding.metrics}
        return folder.write_metrics({"report": str(folder.path / REPORT), **statuses, "runs": runs})

    requests = {
        trial.name: _request(trial, found, request, settings[trial.benchmark])
        for trial in TRIALS
        if trial.benchmark in found.folders
    }
    findings = [_so_far(trial, requests.get(trial.name), found) for trial in TRIALS]
    rescored: list[Finding] = []
    errors = []
    for index, trial in enumerate(TRIALS):
        if trial.name not in requests:
            continue
        run = requests[trial.name]
        try:
            if not findings[index].metrics:
                publish()
                if is_first_process():
                    print(f"Run {index + 1} of {len(TRIALS)}: {run.out}", file=sys.stderr)
                metrics = benchmarks[trial.benchmark](found.folders[trial.benchmark], run)
                findings[index] = _finding(trial, run, metrics, found)
            if trial.benchmark == "humans" and findings[index].status == "stand-in":
                rescored.extend(_at_full_resolution(trial, run, found))
        except InputError as error:
            findings[index] = replace(findings[index], reason=str(error))
            errors.append(error)
    report = publish()
    if errors:
        raise InputError(f"{errors[0]}; {folder.path / REPORT} has the other results")
    return report


def finished(request: Request) -> Report | None:
    """The metrics of this very run, if its folder has them. Resuming it would only score it again."""
    try:
        metrics = Report(json.loads((request.out / METRICS).read_bytes()))
        ran = [
            metrics["preset"],
            metrics["seed"],
            {name: metrics["recipe"][name] for name in request.settings},
        ]
    except OSError, ValueError, TypeError, KeyError:
        return None
    asked = json.loads(json.dumps([request.preset, request.seed, dict(request.settings)]))
    return metrics if ran == asked else None


def _settings_by_benchmark(request: Request) -> dict[str, dict[str, Any]]:
    """Each setting goes to the benchmarks that have it. All are checked before anything runs."""
    if fixed := {name for trial in TRIALS for name in trial.settings} & request.settings.keys():
        raise InputError(f"the paper's tables decide the {min(fixed)} of each run, so it cannot be set")
    shares = {}
    for benchmark, presets in _PRESETS.items():
        known = settings_of(choose(presets, request.preset))
        shares[benchmark] = {name: value for name, value in request.settings.items() if name in known}
        choose(presets, request.preset, **shares[benchmark])
    if unknown := request.settings.keys() - set().union(*shares.values()):
        raise InputError(f"none of the paper's benchmarks has a setting {min(unknown)!r}")
    return shares


def _request(trial: RowRun, found: AtHand, whole: Request, settings: dict[str, Any]) -> Request:
    """A run is named for its data too, so better data starts a new run beside the old."""
    name = f"{trial.name}-{found.folders[trial.benchmark].name}"
    return replace(whole, out=whole.out / name, settings={**settings, **trial.settings})


def _so_far(trial: RowRun, run: Request | None, found: AtHand) -> Finding:
    if run is None:
        return Finding(trial, reason=found.reasons[trial.benchmark])
    return _finding(trial, run, finished(run), found)


def _finding(trial: RowRun, run: Request, metrics: Mapping[str, Any] | None, found: AtHand) -> Finding:
    if metrics is None or trial.benchmark != "humans":
        return Finding(trial, run.out.name, metrics)
    data = found.folders["humans"]
    count = metrics["counts"]["test"]
    is_official = bool(humans.official_samples(data))
    detail = "at full resolution" if is_official else "simplified"
    facts = {
        "paper_data": is_official and count == _TEST_HUMANS,
        "data_description": f"{count} test humans, {detail}",
    }
    return Finding(trial, run.out.name, {**metrics, **facts})


def _at_full_resolution(trial: RowRun, run: Request, found: AtHand) -> Iterator[Finding]:
    """The same network on finer test meshes, which are nearer to the paper's measurement."""
    for data in found.full_humans:
        metrics = score_run(run, data)
        facts = {
            "paper_data": False,
            "data_description": f"{metrics['counts']['all']} {FULL_HUMANS[data.name]}",
        }
        yield Finding(
            replace(trial, title="The same network"), f"{run.out.name}-on-{data.name}", metrics | facts
        )


def score_run(run: Request, data: Path) -> Report:
    """A finished run's scores on all of a folder. They are kept beside the run, and computed once."""
    out = run.out.with_name(f"{run.out.name}-on-{data.name}")
    with suppress(OSError, ValueError, TypeError, KeyError):
        metrics = Report(json.loads((out / METRICS).read_bytes()))
        if metrics["run"]["evaluated"] == content_key(checkpoint_of(run.out)):
            return metrics
    return evaluate_on(run.out, data, replace(run, out=out), "all", write=True)

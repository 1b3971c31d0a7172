"""What both experiments compare, and how they report it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NotRequired, TypedDict

import numpy as np

from geometry.arrays import Floats
from learning.cycles.candidates import candidate_cycles
from learning.cycles.choice import Choice
from learning.cycles.choose import choose_cycles
from learning.cycles.graph import MappingGraph
from learning.cycles.space import checked_weights
from learning.cycles.trees import fundamental_basis
from learning.data.cache import digest, mesh_key
from learning.training.report import Report
from learning.training.request import Request
from learning.training.runs import RunFolder
from learning.training.settings import settings_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

THRESHOLDS = np.linspace(0, 0.18, 37)
"""The errors at which a curve is taken."""
NO_CYCLES = "no cycles"
BASIS = "fundamental basis"


class Scores(TypedDict):
    """One method's entry under `methods` in the report.

    Attributes:
        mean_error: Over all scored points.
        standard_error: That of the mean, over pairs of shapes or over objects.
        curve: The percentage of points within each of the report's `thresholds`.
        cycles: How many cycles the method used, if any.
        condition_number: That of those cycles with their weights.
        label_accuracy: The percentage of points that land on their own part, where the truth is labels.
        mean_error_on_peer_pairs: The mean error on only the pairs that pyFM also matched.
    """

    mean_error: float
    standard_error: float
    curve: list[float]
    cycles: NotRequired[int]
    condition_number: NotRequired[float]
    label_accuracy: NotRequired[float]
    mean_error_on_peer_pairs: NotRequired[float]


def claim_folder(task: str, request: Request, recipe: Any, files: Sequence[Path]) -> RunFolder:
    """The run folder, unless it holds another run or a user's files."""
    data = digest([mesh_key(path) for path in files])
    identity = {"task": task, "recipe": settings_of(recipe), "seed": request.seed, "data": data}
    return RunFolder.claim(request.out, identity)


def choices(graph: MappingGraph, seed: int) -> dict[str, Choice]:
    """C_min and C_sup with equal weights, and the optimised weights. All three have the same lambda."""
    basis = fundamental_basis(graph)
    candidates = candidate_cycles(graph, seed=seed)
    return {
        BASIS: Choice(basis, checked_weights(basis, None)),
        "uniform weights": Choice(candidates, checked_weights(candidates, None)),
        "optimised weights": choose_cycles(graph, trees=1, enrich=False, seed=seed),
    }


def score(errors: Floats, choice: Choice | None = None) -> Scores:
    """The scores of (groups, points) errors, whose groups are independent."""
    means = errors.mean(axis=1)
    scores = Scores(
        mean_error=float(means.mean()),
        standard_error=float(means.std() / np.sqrt(max(len(means) - 1, 1))),
        curve=[round(100 * float((errors <= bound).mean()), 2) for bound in THRESHOLDS],
    )
    if choice is not None:
        scores["cycles"] = len(choice.cycles)
        scores["condition_number"] = choice.condition_number
    return scores


def _curves(methods: Mapping[str, Scores], title: str, error: str) -> "Figure":
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6, 4.2), layout="constrained")
    axes = figure.subplots()
    for name, scores in methods.items():
        axes.plot(THRESHOLDS, scores["curve"], "-" if "cycles" in scores else "--", label=name)
    axes.set(xlabel=error, ylabel="% of correspondences", xlim=(0, THRESHOLDS[-1]), ylim=(0, 100))
    axes.set_title(title, parse_math=False)
    axes.grid(alpha=0.3)
    axes.legend(loc="best")
    return figure


def report(
    run: RunFolder, methods: Mapping[str, Scores], facts: Mapping[str, Any], title: str, error: str
) -> Report:
    """Write metrics.json, with each method's mean error at the top, and the methods' curves.png."""
    headline = {f"mean error, {name}": scores["mean_error"] for name, scores in methods.items()}
    details = {
        "recipe": run.identity["recipe"],
        "methods": methods,
        "thresholds": THRESHOLDS.round(4).tolist(),
    }
    metrics = run.write_metrics({**headline, **facts, **details})
    run.write_figure("curves.png", _curves(methods, title, error))
    return metrics

"""What both experiments compare, and how they report it."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from geometry.arrays import Floats
from hurwitz.files import write_file
from learning.cycles.candidates import candidate_cycles
from learning.cycles.choice import Choice
from learning.cycles.choose import choose_cycles
from learning.cycles.graph import MappingGraph
from learning.cycles.space import checked_weights
from learning.cycles.trees import fundamental_basis

THRESHOLDS = np.linspace(0, 0.18, 37)
NO_CYCLES = "no cycles"


def choices(graph: MappingGraph, seed: int) -> dict[str, Choice]:
    """C_min and C_sup with equal weights, and the optimised weights. All three have the same lambda."""
    basis, candidates = fundamental_basis(graph), candidate_cycles(graph, seed=seed)
    return {
        "fundamental basis": Choice(basis, checked_weights(basis, None)),
        "uniform weights": Choice(candidates, checked_weights(candidates, None)),
        "optimised weights": choose_cycles(graph, trees=1, seed=seed),
    }


def summary(errors: Floats, choice: Choice | None = None) -> dict[str, Any]:
    """The mean of (groups, points) errors with its standard error over groups, and their curve in percent."""
    means = errors.mean(axis=1)
    scores = {
        "mean_error": float(means.mean()),
        "standard_error": float(means.std() / np.sqrt(max(len(means) - 1, 1))),
        "curve": [round(100 * float((errors <= bound).mean()), 2) for bound in THRESHOLDS],
    }
    if choice is None:
        return scores
    return scores | {"cycles": len(choice.cycles), "condition_number": choice.condition_number}


def report(out: Path, metrics: dict[str, Any], title: str, error: str) -> dict[str, Any]:
    """Write metrics.json, with each of its `methods`' mean error at the top, and their curves.png."""
    from matplotlib.figure import Figure

    from geometry.figures.pictures import save

    methods: Mapping[str, Any] = metrics["methods"]
    headline = {f"mean error, {name}": scores["mean_error"] for name, scores in methods.items()}
    metrics = headline | metrics | {"thresholds": THRESHOLDS.round(4).tolist()}
    write_file(out / "metrics.json", json.dumps(metrics, indent=1) + "\n")
    figure = Figure(figsize=(6, 4.2), layout="constrained")
    axes = figure.subplots()
    for name, scores in methods.items():
        axes.plot(THRESHOLDS, scores["curve"], "-" if "cycles" in scores else "--", label=name)
    axes.set(xlabel=error, ylabel="% of correspondences", xlim=(0, THRESHOLDS[-1]), ylim=(0, 100))
    axes.set_title(title, parse_math=False)
    axes.grid(alpha=0.3)
    axes.legend(loc="best")
    save(figure, out / "curves.png")
    return metrics

"""Classifiers on each spherical grid, at equal pixels and steps, under three kinds of rotation.

    python -m benchmarks.projections DATA/ModelNet40_points runs/projections

Every run is a run folder under OUT, so the same command goes on after an interruption. Seeds come last,
and OUT/table.md is rewritten after each run, so a part of the runs already gives a table. Choose
defaults by the validation columns; the test columns are for reporting.
"""

import argparse
import json
from itertools import product
from pathlib import Path

import numpy as np
from scipy import stats

from learning.benchmarks import modelnet
from learning.benchmarks.layouts import benchmark_folders
from learning.benchmarks.paper.whole import finished
from learning.tasks.classification import Classification
from learning.training import runner
from learning.training.request import Request
from learning.training.runs import RunFolder, markdown_table

GRIDS = {
    "paper": {"projection": "toric", "type": "[[1,2]^6]"},
    "auto": {"projection": "toric", "type": "auto"},
    "equirectangular": {"projection": "equirectangular"},
    "octahedral": {"projection": "octahedral"},
}
ROTATIONS = ("none", "z", "any")
SETTINGS = {"size": 64, "steps": 350, "epochs": 1, "votes": 1, "validation": 0.1}
"""Changes to the `quick` preset. With one epoch no checkpoint is chosen, so validation is unbiased too."""

CONFIDENCE = 0.95


class Unindexed(Classification):
    """A classifier that writes no retrieval index, which would take a fifth of so short a run."""

    def finish(self, run, network, images, shapes):
        pass


def train(collection, request):
    experiment = runner.run(Unindexed, request.recipe(modelnet.PRESETS), collection, request)
    return experiment.folder.write_metrics(modelnet.describe(collection.samples) | experiment.metrics)


def mean_and_interval(percentages):
    """The mean, and half the width of Student's interval for it. It covers the seeds, not the shapes."""
    if len(percentages) < 2:
        return f"{percentages[0]:.1f}"
    half_width = stats.t.ppf((1 + CONFIDENCE) / 2, len(percentages) - 1) * stats.sem(percentages)
    return f"{np.mean(percentages):.1f} ± {half_width:.1f}"


def table(results):
    """`results[rotation, grid][seed]` holds a run's metrics. A gap pairs the runs of one seed."""
    rows = []
    for (rotation, grid), runs in results.items():
        if not runs:
            continue
        panorama = results.get((rotation, "equirectangular"), {})
        paired = [seed for seed in runs if seed in panorama and runs is not panorama]
        row = [rotation, grid, str(len(runs))]
        for measure in ("validation_accuracy", "accuracy"):
            gaps = [100 * (runs[seed][measure] - panorama[seed][measure]) for seed in paired]
            row.append(mean_and_interval([100 * run[measure] for run in runs.values()]))
            row.append(mean_and_interval(gaps) if gaps else "")
        rows.append(row)
    gap = "less equirectangular's"
    return markdown_table(("Rotation", "Grid", "Seeds", "Validation, %", gap, "Test, %", gap), rows)


def main(data, out, grids, rotations, seeds, settings):
    collection = benchmark_folders(data)
    results = {pair: {} for pair in product(rotations, grids)}
    for seed, rotation, grid in product(range(seeds), rotations, grids):
        changes = {**SETTINGS, **settings, **GRIDS[grid], "rotation": rotation}
        request = Request(out / f"{rotation}-{grid}-{seed}", "quick", changes, seed, workers=1)
        metrics = finished(request) or train(collection, request)
        results[rotation, grid][seed] = metrics
        note = (
            f"{metrics['data_description']}. Intervals are {CONFIDENCE:.0%}. Settings: {SETTINGS | settings}."
        )
        text = f"{table(results)}\n\n{note}\n"
        RunFolder(out, {}).write("table.md", text)
    print(text)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--grids", nargs="+", choices=GRIDS, default=list(GRIDS))
    parser.add_argument("--rotations", nargs="+", choices=ROTATIONS, default=ROTATIONS)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--settings", type=json.loads, default={}, help="""as JSON: '{"steps": 600}'""")
    main(**vars(parser.parse_args()))

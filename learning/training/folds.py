"""Cross-validation: a run for each fold, and their mean scores."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from learning.data.samples import Collection, Sample
from learning.training import runner
from learning.training.report import Report
from learning.training.request import Request
from learning.training.runs import RunFolder
from learning.training.settings import settings_of
from learning.training.task import Recipe, Task


def run_folds(
    task: type[Task],
    recipe: Recipe,
    collection: Collection,
    folds: Sequence[Sequence[Sample]],
    request: Request,
    own_scores: Callable[[dict[str, Any]], dict[str, float]] = lambda metrics: {},
) -> Report:
    """Train and score each fold in OUT/fold-K, and write the means and deviations over folds in OUT.

    Each fold holds out validation samples of its own, so no checkpoint is chosen on a scored sample.
    `own_scores` gives a benchmark's headline figures from a fold's metrics.
    """
    card = {"task": task.name, "recipe": settings_of(recipe), "seed": request.seed, "fold_count": len(folds)}
    folder = RunFolder.claim(request.out, card)
    if not collection.published:
        runner.refuse_repeats(task, recipe, collection.samples)
    rows = []
    seconds = 0.0
    for number, samples in enumerate(folds):
        part = replace(request, out=request.out / f"fold-{number}")
        experiment = runner.run(task, recipe, replace(collection, samples=samples), part)
        metrics = experiment.metrics
        scores = own_scores(metrics) | {name: metrics[name] for name in task.headline}
        experiment.folder.write_metrics(scores | metrics)
        rows.append(scores)
        seconds += metrics["seconds"]
    names = list(rows[0])
    table = np.array([list(row.values()) for row in rows])
    means = dict(zip(names, table.mean(axis=0).tolist(), strict=True))
    deviations = dict(zip(names, table.std(axis=0, ddof=1).tolist(), strict=True))
    lines = [[str(fold), *(f"{value:.4f}" for value in row.values())] for fold, row in enumerate(rows)]
    lines.append(["mean", *(f"{means[name]:.4f} ± {deviations[name]:.4f}" for name in names)])
    folder.write_table(["Fold", *names], lines, "The deviation is that between folds.")
    facts = {"deviation": deviations, "folds": rows, "preset": request.preset, "seconds": seconds}
    return folder.write_metrics({"scored_on": f"{len(folds)} folds"} | means | facts | card)

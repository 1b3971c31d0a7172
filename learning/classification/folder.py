"""A user's own folder of classes: training on it, and naming the class of new meshes."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from scipy.special import softmax

from geometry.io import read_mesh
from geometry.repair.draft import Draft
from geometry.repair.findings import Findings
from geometry.repair.weld import weld
from hurwitz import batch
from hurwitz.errors import InputError
from learning.classification import experiment, shrec11, shrec17
from learning.classification.classifier import Classifier
from learning.classification.layouts import Item, class_folders
from learning.training.runs import write_json
from learning.training.settings import choose

_PRESETS: dict[str, Any] = {"rays": shrec17.PRESETS, "surface": shrec11.PRESETS}
_PASSES = {"quick": 60, "cpu": 300, "paper": 100}
"""A small folder gets no more steps than show each of its shapes this often."""
_SAMPLE = 40


def train(data: Path, preset: str, out: Path, *, signal: str = "auto", **options: Any) -> dict[str, Any]:
    """Train on a subfolder a class. Neither `signal`, "rays" or "surface", needs aligned shapes.

    "auto" draws the surfaces themselves if nearly all are closed and in one piece, and else casts rays.
    """
    if signal not in ("auto", *_PRESETS):
        raise InputError(f"signal cannot be {signal!r}; choose from auto, {', '.join(_PRESETS)}")
    settings, running = experiment.split_options(options)
    items = class_folders(data)
    presets = _PRESETS[_signal(items) if signal == "auto" else signal]
    schedule = choose(presets, preset, **settings).schedule
    steps = max(math.ceil(_PASSES[preset] * len(items) / schedule.batch), 100)
    defaults = {"steps": steps if preset == "paper" else min(steps, schedule.steps), "balance": True}
    recipe = choose(presets, preset, **defaults | settings)
    return experiment.finish(out, experiment.run(items, recipe, out, **running).metrics)


def predict(
    run: Path, meshes: Sequence[Path], out: Path | None = None, **options: Any
) -> Iterator[batch.Outcome[Path]]:
    """For each mesh a line of its path, class and that class's probability, with tabs between.

    If `out` is given, every class's probability is also written to `out`/classes.json.
    """
    classifier = Classifier.load(run)
    outcomes = classifier.prepare(meshes, **options)
    read = [outcome for outcome in outcomes if not outcome.error]
    rows = softmax(classifier.logits([outcome.value for outcome in read]), axis=1).tolist() if read else []
    chances = {
        str(o.job): dict(zip(classifier.classes, row, strict=True)) for o, row in zip(read, rows, strict=True)
    }
    if out is not None:
        write_json(out / "classes.json", chances)
    for outcome in outcomes:
        if outcome.error:
            yield outcome
        else:
            label, chance = max(chances[str(outcome.job)].items(), key=lambda pair: pair[1])
            yield batch.Outcome(outcome.job, f"{outcome.job}\t{label}\t{chance:.3f}")


def _signal(items: Sequence[Item]) -> str:
    sample = [item.path for item in items[:: math.ceil(len(items) / _SAMPLE)]]
    closed = [outcome.value for outcome in batch.run(_is_closed, sample) if not outcome.error]
    return "surface" if closed and sum(closed) >= 0.9 * len(closed) else "rays"


def _is_closed(path: Path) -> bool:
    mesh = weld(Draft.of(read_mesh(path)), Findings())  # An STL file stores every triangle apart.
    if (mesh.twins < 0).any():
        return False
    # One sphere has Euler characteristic 2; more pieces raise it, and each handle lowers it by 2.
    return 0 <= len(set(mesh.tails.tolist())) - len(mesh.faces) // 2 <= 2

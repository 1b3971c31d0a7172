"""The training time of each `paper` preset on this device, extrapolated from a few steps.

Usage: python -m benchmarks.costs DATA, where DATA holds human_sig17_samples and ModelNet10.
"""

import shutil
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch

import learning
from benchmarks.harness import best_of
from learning import cycles
from learning.cycles.experiments import correspondence, functional, view_networks
from learning.tasks import segmentation

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
STEPS = 100 if DEVICE == "cuda" else 3
CHOICES = 3
"""The cycle experiments optimise once for each choice of cycles."""

INCEPTION_IMAGES = {
    "`modelnet`, ModelNet40": 300 * 0.9 * 9843,
    "`modelnet`, ModelNet40 rotated": 1000 * 0.9 * 9843,
    "`shrec17`": 100 * 35_764,
    "`shrec11`": 300 * 450,
}


def row(name, work, unit, rate):
    print(f"| {name} | {work:,.0f} {unit} | {rate:.3g} | {work / rate / 3600:,.1f} |", flush=True)


def humans(data, scratch):
    short = {"steps": STEPS, "epochs": 1, "votes": 1, "maps": 2, "cache": scratch / "cache"}
    facts = learning.train(data / "human_sig17_samples", "paper", scratch / "run", **short).training
    schedule = segmentation.PRESETS["paper"].schedule
    row("`humans`", schedule.steps * schedule.batch, "images", facts["examples_per_second"])


def inception(data, scratch):
    for path in sorted(data.glob("ModelNet10/*/train/*"))[::100]:
        folder = scratch / "shapes" / path.parent.parent.name
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, folder)
    short = {"signal": "rays", "steps": STEPS, "epochs": 1, "cache": scratch / "cache"}
    facts = learning.train(scratch / "shapes", "paper", scratch / "run", **short).training
    for name, images in INCEPTION_IMAGES.items():
        row(name, images, "images", facts["examples_per_second"])


def functional_maps(data, scratch):
    recipe = correspondence.PRESETS["paper"]
    choice = cycles.choose_cycles(cycles.random_graph(100, recipe.neighbours), trees=1)
    maps = np.tile(np.eye(recipe.basis), (choice.graph.size, 1, 1))
    short = {"strength": recipe.strength, "steps": STEPS, "batch": recipe.batch, "device": DEVICE, "seed": 0}
    rate = STEPS / best_of(partial(functional.optimise, choice, maps, **short), 1)
    row("`correspondence`, FAUST", CHOICES * recipe.steps, "steps", rate)


def views(data, scratch):
    """By the difference of two runs, which leaves out rendering and choosing cycles."""
    small = {"objects": 16, "tests": 1, "warm_up": 1, "device": DEVICE}
    run = partial(learning.reproduce, "views", data / "ModelNet10", "paper", **small)
    short, long = (
        best_of(partial(run, scratch / f"run-{steps}", steps=steps), 1) for steps in (1, 1 + 5 * STEPS)
    )
    row(
        "`views`",
        CHOICES * view_networks.PRESETS["paper"].steps,
        "steps",
        CHOICES * 5 * STEPS / (long - short),
    )


if __name__ == "__main__":
    print("| Preset | Work | Each second | Hours |\n|---|---|---|---|")
    for part in (humans, inception, functional_maps, views):
        with TemporaryDirectory() as scratch:
            part(Path(sys.argv[1]), Path(scratch))

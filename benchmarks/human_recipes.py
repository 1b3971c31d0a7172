"""The paper's own recipe for humans, at a scale that fits one core, beside ours.

    python -m benchmarks.human_recipes DATA runs/recipes [--only paper ours]

DATA holds human_seg/ and, if you have them, the folders of `FULL_HUMANS`. The recipes between the two
are ours with one of the paper's choices put back, so each shows what that change buys. Every recipe is
a run folder under OUT, so the same command goes on after an interruption.
"""

import argparse
import json
from pathlib import Path

from learning.benchmarks import humans
from learning.benchmarks.paper.at_hand import FULL_HUMANS
from learning.benchmarks.paper.whole import finished, score_run
from learning.training.request import Request
from learning.training.runs import RunFolder, markdown_table

RECIPES = {
    # The paper has 512 pixels, 120 images a mesh and 50 epochs.
    "paper": ("paper", {"size": 96, "maps": 10, "images": 10, "epochs": 3}),
    "ours": ("quick", {}),
    "harmonic-map": ("quick", {"method": "harmonic"}),
    "coordinates": ("quick", {"features": ["coordinates"]}),
    "pixel-loss-and-majority": ("quick", {"loss": "weighted", "weighting": "area", "voting": "majority"}),
}


def main(data, out, only, settings):
    finer = [data / name for name in FULL_HUMANS if (data / name).is_dir()]
    header = ("Recipe", "Minutes", "Validation, by face", "Simplified", *(folder.name for folder in finer))
    rows = []
    for name, (preset, changes) in RECIPES.items():
        request = Request(out / name, preset, changes | settings, workers=1, allow_loss=1)
        metrics = finished(request)
        if metrics is None and name not in only:
            continue
        metrics = metrics or humans.reproduce(data / "human_seg", request)
        scores = [metrics, *(score_run(request, folder) for folder in finer)]
        row = [name, f"{metrics['seconds'] / 60:.0f}", f"{metrics['validation_face_accuracy']:.1%}"]
        rows.append(row + [f"{score['area_accuracy']:.1%}" for score in scores])
        text = f"{markdown_table(header, rows)}\n\nThe test columns are by area. Each row is one seed.\n"
        RunFolder(out, {}).write("table.md", text)
    print(text)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--only", nargs="+", choices=RECIPES, default=list(RECIPES))
    parser.add_argument(
        "--settings", type=json.loads, default={}, help="""for all, as JSON: '{"steps": 5}'"""
    )
    main(**vars(parser.parse_args()))

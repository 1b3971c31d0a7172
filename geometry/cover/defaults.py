"""Regenerate tables/defaults.json and defaults.md: each type's best gluings, by measured distortion."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

import hurwitz
from geometry.cover.branch_points import Landscape
from geometry.cover.cut_surface import CutSurface
from geometry.cover.gluings import MOST_AUTO_POINTS, as_gluing, type_for_limbs
from geometry.flattening.harmonic import merits
from geometry.shapes import creature
from geometry.surface import Surface
from hurwitz import Ramification
from hurwitz.files import PathLike, write_file

SHAPES, CANDIDATES, SHORTLIST = 24, 120, 24

_PAGE = f"""# Default gluings

Written by `covers defaults`. For each type, the tables' gluing and its images under {CANDIDATES} random
braids were measured on {SHAPES} generated creatures with as many limbs as the type has branch points.
The merit of a gluing on a shape is its harmonic map's resolution over its median condition number.

- The harmonic method uses the paper's gluing wherever the paper prints a valid one.
- Otherwise the shortlist in `defaults.json` is tried on a coarse copy of each mesh, and the best is kept.
- A shortlist starts with the best mean merit; each later gluing adds the most to those before it.

Merits are geometric means over the creatures, relative to the tables' gluing.

| Type | Tried | Worst | Best single | Best of the shortlist | Best single gluing |
|---|---|---|---|---|---|
"""


def measured_types() -> list[Ramification]:
    """The types of Table 4, and those that "auto" can choose."""
    table = [kind for kind in hurwitz.tabulated_types() if kind.points <= 6 and kind.degree <= 10]
    return list(dict.fromkeys(table + [type_for_limbs(limbs) for limbs in range(MOST_AUTO_POINTS + 1)]))


def random_layout(limbs: int, generator: np.random.Generator) -> CutSurface:
    """A creature whose limbs have random places and lengths, with a branch point on each."""
    axes = np.zeros((1, 3))
    for options in generator.normal(size=(limbs, 20 * limbs, 3)):
        options /= np.linalg.norm(options, axis=1, keepdims=True)
        axes = np.vstack([axes, options[(options @ axes.T).max(axis=1).argmin()]])
    widths = generator.uniform(0.35, 0.6, limbs) / np.sqrt(limbs)
    mesh = creature(axes[1:] * generator.uniform(3, 12, (limbs, 1)) * widths[:, None], widths, level=4)
    landscape = Landscape(Surface.unchanged(mesh))
    return landscape.cut(landscape.choose(limbs))


def rank_gluings(kind: Ramification, shapes: int = SHAPES, candidates: int = CANDIDATES) -> dict[str, Any]:
    """Measure gluings of one type, and shortlist those that together serve the most shapes best."""
    generator = np.random.default_rng(0)
    gluing = as_gluing(kind)
    classes = {gluing.canonical(): gluing}
    for _ in range(candidates):
        for i in generator.integers(kind.points - 1, size=4 * kind.points**2).tolist():
            gluing = gluing.braid(i)
        classes.setdefault(gluing.canonical(), gluing)
    gluings = list(classes.values())
    layouts = [random_layout(kind.points, generator) for _ in range(shapes)]
    logs = np.log([merits(layout, gluings) for layout in layouts]).T
    logs -= logs[0].mean()

    chosen = [int(logs.mean(axis=1).argmax())]
    while len(chosen) < min(SHORTLIST, len(gluings)):
        # Once no gluing wins on any more shapes, the small second term ranks the rest by their means.
        gain = (np.maximum(logs, logs[chosen].max(axis=0)) + 0.05 * logs).mean(axis=1)
        gain[chosen] = -np.inf
        chosen.append(int(gain.argmax()))
    scores = {
        "worst": logs.mean(axis=1).min(),
        "best": logs[chosen[0]].mean(),
        "together": logs[chosen].max(axis=0).mean(),
    }
    return {
        "tried": len(gluings),
        **{name: round(float(np.exp(score)), 2) for name, score in scores.items()},
        "shortlist": [str(gluings[i]) for i in chosen],
    }


def write_defaults(folder: PathLike) -> list[Path]:
    """Measure every type, which takes a few minutes, and write both files."""
    types = {str(kind): rank_gluings(kind) for kind in tqdm(measured_types(), "types", disable=None)}
    rows = "".join(
        "| `{}` | {tried} | {worst} | {best} | {together} | `{shortlist[0]}` |\n".format(kind, **row)
        for kind, row in types.items()
    )
    files = {"defaults.json": json.dumps({"types": types}, indent=1) + "\n", "defaults.md": _PAGE + rows}
    for name, text in files.items():
        write_file(Path(folder) / name, text)
    return [Path(folder) / name for name in files]

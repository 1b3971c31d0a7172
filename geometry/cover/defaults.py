"""Regenerate tables/defaults.json and defaults.md: each type's best gluings, by measured distortion."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from tqdm import tqdm

import hurwitz
from geometry.arrays import Floats
from geometry.cover.branch_points import Landscape
from geometry.cover.cut_surface import CutSurface
from geometry.cover.gluings import MOST_AUTO_POINTS, as_gluing, type_for_limbs
from geometry.flattening.harmonic import merits
from geometry.shapes import creature
from geometry.surface import Surface
from hurwitz import Gluing, Ramification
from hurwitz.files import PathLike, write_file

CREATURES = 24
BRAIDS = 120
SHORTLIST = 24

TABLE_POINTS = 6
TABLE_DEGREE = 10
"""The bounds of the paper's Table 4."""

DIRECTIONS_A_LIMB = 20
"""A new limb takes the farthest from the others of so many random directions, for each limb."""

WIDTHS = (0.35, 0.6)
"""The range of a limb's radius, times the root of the number of limbs. Wider roots would touch."""

LENGTHS = (3, 12)
"""The range of a limb's length, in radii."""

MEAN_WEIGHT = 0.05
"""Once no gluing wins on any more creatures, this small share of its mean merit ranks the rest."""

_PAGE = f"""# Default gluings

Written by `covers defaults`. For each type, the tables' gluing and its images under {BRAIDS} random
braids were measured on {CREATURES} generated creatures with as many limbs as the type has branch points.
The merit of a gluing on a shape is its harmonic map's resolution over its median condition number.

- The harmonic method uses the paper's gluing wherever the paper prints a valid one.
- Otherwise the first few of the shortlist in `defaults.json` are tried on a coarse copy of each mesh.
- A shortlist starts with the best mean merit; each later gluing adds the most to those before it.

Merits are geometric means over the creatures, relative to the tables' gluing.

| Type | Tried | Worst | Best single | Best of the shortlist | Best single gluing |
|---|---|---|---|---|---|
"""


@dataclass(frozen=True)
class Ranking:
    """How many gluings were `tried`, the merits of the `worst` and the `best`, and of the `shortlist`."""

    tried: int
    worst: float
    best: float
    together: float
    shortlist: list[str]


def measured_types() -> list[Ramification]:
    """The types of Table 4, and those that can be chosen from a shape."""
    table = [
        ramification
        for ramification in hurwitz.tabulated_types()
        if ramification.points <= TABLE_POINTS and ramification.degree <= TABLE_DEGREE
    ]
    return list(dict.fromkeys(table + [type_for_limbs(limbs) for limbs in range(MOST_AUTO_POINTS + 1)]))


def rank_gluings(ramification: Ramification) -> Ranking:
    """Measure gluings of one type, and shortlist those that together serve the most shapes best."""
    generator = np.random.default_rng(0)
    gluings = _braided(as_gluing(ramification), generator)
    creatures = [_random_creature(ramification.points, generator) for _ in range(CREATURES)]
    log_merits = np.log([merits(surface, gluings) for surface in creatures]).T
    log_merits -= log_merits[0].mean()
    chosen = _greedy_cover(log_merits)
    return Ranking(
        tried=len(gluings),
        worst=_geometric_mean(log_merits[log_merits.mean(axis=1).argmin()]),
        best=_geometric_mean(log_merits[chosen[0]]),
        together=_geometric_mean(log_merits[chosen].max(axis=0)),
        shortlist=[str(gluings[i]) for i in chosen],
    )


def write_defaults(folder: PathLike) -> list[Path]:
    """Measure every type, which takes a few minutes, and write both files."""
    types = tqdm(measured_types(), "types", disable=None)
    rankings = {str(ramification): rank_gluings(ramification) for ramification in types}
    rows = [
        f"| `{name}` | {row.tried} | {row.worst} | {row.best} | {row.together} | `{row.shortlist[0]}` |\n"
        for name, row in rankings.items()
    ]
    data = Path(folder) / "defaults.json"
    page = Path(folder) / "defaults.md"
    write_file(
        data, json.dumps({"types": {name: asdict(row) for name, row in rankings.items()}}, indent=1) + "\n"
    )
    write_file(page, _PAGE + "".join(rows))
    return [data, page]


def _braided(gluing: Gluing, generator: np.random.Generator) -> list[Gluing]:
    """The gluing, and those that a long random braid passes on its way, one of each conjugacy class."""
    classes = {gluing.canonical(): gluing}
    moves = 4 * gluing.points**2  # Enough to carry each permutation past all the others.
    for _ in range(BRAIDS):
        for i in generator.integers(gluing.points - 1, size=moves).tolist():
            gluing = gluing.braid(i)
        classes.setdefault(gluing.canonical(), gluing)
    return list(classes.values())


def _random_creature(limbs: int, generator: np.random.Generator) -> CutSurface:
    """A creature whose limbs have random places and lengths, with a branch point on each."""
    axes = np.zeros((1, 3))
    for options in generator.normal(size=(limbs, DIRECTIONS_A_LIMB * limbs, 3)):
        options /= np.linalg.norm(options, axis=1, keepdims=True)
        axes = np.vstack([axes, options[(options @ axes.T).max(axis=1).argmin()]])
    widths = generator.uniform(*WIDTHS, limbs) / np.sqrt(limbs)
    mesh = creature(axes[1:] * generator.uniform(*LENGTHS, (limbs, 1)) * widths[:, None], widths, level=4)
    landscape = Landscape(Surface.unchanged(mesh))
    return landscape.cut(landscape.choose(limbs))


def _greedy_cover(log_merits: Floats) -> list[int]:
    """Rows of (gluings, creatures), each of which most raises the mean over creatures of the best so far."""
    chosen = [int(log_merits.mean(axis=1).argmax())]
    for _ in range(1, min(SHORTLIST, len(log_merits))):
        gain = (np.maximum(log_merits, log_merits[chosen].max(axis=0)) + MEAN_WEIGHT * log_merits).mean(
            axis=1
        )
        gain[chosen] = -np.inf
        chosen.append(int(gain.argmax()))
    return chosen


def _geometric_mean(logs: Floats) -> float:
    return round(float(np.exp(logs.mean())), 2)

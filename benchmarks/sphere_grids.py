"""Compare the spherical grids by their round trips, and search covers and branch points for the best.

    python -m benchmarks.sphere_grids             the round trip of each grid, in a few seconds
    python -m benchmarks.sphere_grids --search    first choose "auto" afresh, and rewrite tables/sphere.json

The round trip sends each direction's coordinates to the image and lifts them back. The search minimises
the root mean square of the moves under the pooled lift, which uses the pixels of all copies. Under the
sharp lift alone, the winner squeezes all its copies but one into a line: a cut in all but name.
"""

import argparse
import json
from dataclasses import dataclass, replace

import numpy as np
from matplotlib.figure import Figure
from scipy.spatial import KDTree
from tqdm import tqdm

import hurwitz
from geometry.figures.pictures import save
from geometry.sphere import SphereGrid, sphere_grid
from geometry.sphere.maps import SEARCHED, harmonic_map, icosphere, shifted
from geometry.sphere.previews import globe
from hurwitz.files import write_file

ALL_TYPES_TO_DEGREE = 4
HIGHER_DEGREES = (5, 6, 8)
"""Of these, only the types with one 2-cycle at each point, or one 3-cycle."""

STARTS_A_POINT = 6
STEPS_A_POINT = 14
"""Random starts, and then steps from the best of them, for each branch point of a type."""

LEADERS = 4
FINAL_STEPS = 700
"""How many types go on, and for how many more steps."""

TRIAL_SIZES = (31, 40)
"""Small grids are quick. Two of them keep a candidate from winning by its luck at one size."""

STRIDES = (0.08, 0.2, 0.6)
"""Spreads of a point's move, in radians: from one edge of the icosphere to eight."""

OFFSETS = [(u / 12, v / 12) for u in range(7) for v in range(7)]
"""Places for the first branch point in its pixel. Twelfths include the quarters and the thirds."""

GRIDS = {
    "toric, the paper's": {},
    "toric, `[[2]^4]`": {"type": "[[2]^4]"},
    "toric, `auto`": {"type": "auto"},
    "equirectangular": {"projection": "equirectangular"},
    "octahedral": {"projection": "octahedral"},
}

PLACES = icosphere().mesh.vertices


def random_directions(count, seed):
    vectors = np.random.default_rng(seed).normal(size=(count, 3))
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def moves(grid, probes, weighting):
    return np.linalg.norm(grid.at(grid.directions, probes, weighting=weighting) - probes, axis=1)


def root_mean_square(values):
    return float(np.sqrt(np.mean(np.square(values))))


TRIAL_PROBES = random_directions(2000, seed=1)


@dataclass(frozen=True)
class Candidate:
    """A cover with its branch points. Its `error` is the round trip times the number of pixels."""

    gluing: hurwitz.Gluing
    points: np.ndarray
    offset: tuple[float, float]
    error: float = np.inf

    def measured(self):
        try:
            toric = harmonic_map(self.gluing, self.points)
        except hurwitz.InputError:  # Two of the points are neighbours.
            return replace(self, error=np.inf)
        errors = []
        for size in TRIAL_SIZES:
            grid = SphereGrid(np.empty((0, 0, 3)), "toric", shifted(toric, self.offset, size)).resized(size)
            errors.append(size**2 * moves(grid, TRIAL_PROBES, "pooled"))
        return replace(self, error=root_mean_square(errors))

    def moved(self, generator):
        """Another offset, two neighbours in the tuple twisted round each other, or one point moved."""
        step = generator.choice(["offset", "twist", "move"], p=[0.2, 0.1, 0.7])
        if step == "offset":
            return replace(self, offset=OFFSETS[generator.integers(len(OFFSETS))])
        if step == "twist":
            index = int(generator.integers(len(self.points) - 1))
            return replace(self, gluing=self.gluing.braid(index).braid(index))
        index = generator.integers(len(self.points))
        aim = PLACES[self.points[index]] + generator.choice(STRIDES) * generator.normal(size=3)
        points = self.points.copy()
        points[index] = (PLACES @ aim).argmax()
        return replace(self, points=points)


def error_of(candidate):
    return candidate.error


def types():
    for degree in range(2, ALL_TYPES_TO_DEGREE + 1):
        yield from (found for found in hurwitz.types(degree, genus=1) if hurwitz.count(found).classes)
    for degree in HIGHER_DEGREES:
        yield hurwitz.Ramification.uniform(2 * degree, degree, 2)
        yield hurwitz.Ramification.uniform(degree, degree, 3)


def best_start(ramification, generator):
    """The best of some uniformly drawn gluings, each at random points."""
    starts = []
    for gluing in hurwitz.sample(ramification, STARTS_A_POINT * ramification.points):
        points = generator.choice(len(PLACES), ramification.points, replace=False)
        starts.append(Candidate(gluing, points, OFFSETS[generator.integers(len(OFFSETS))]).measured())
    return min(starts, key=error_of)


def descend(candidate, steps, generator):
    for _ in range(steps):
        candidate = min(candidate, candidate.moved(generator).measured(), key=error_of)
    return candidate


def search(seed):
    """The best candidate of each type, best first."""
    generator = np.random.default_rng(seed)
    ranking = []
    for ramification in tqdm(list(types()), "types", disable=None):
        start = best_start(ramification, generator)
        ranking.append(descend(start, STEPS_A_POINT * ramification.points, generator))
    ranking.sort(key=error_of)
    ranking[:LEADERS] = [descend(candidate, FINAL_STEPS, generator) for candidate in ranking[:LEADERS]]
    return sorted(ranking, key=error_of)


def write(ranking):
    best = ranking[0]
    table = {
        "gluing": str(best.gluing),
        "branch_points": best.points.tolist(),
        "offset": best.offset,
        "errors": {str(candidate.gluing.type): round(candidate.error, 2) for candidate in ranking},
    }
    write_file(SEARCHED, json.dumps(table, indent=1) + "\n")


def largest_step(grid):
    """The largest angle between neighbouring pixels, with opposite sides of the image joined."""
    cosines = [(grid.directions * np.roll(grid.directions, 1, axis)).sum(axis=-1) for axis in (0, 1)]
    return np.degrees(np.arccos(np.min(cosines)))


def compare(size):
    """The moves times 1,000, and the share of 200 random cells' labels that change, at 200,000 directions."""
    probes = random_directions(200_000, seed=2)
    cells = KDTree(random_directions(200, seed=3))
    labels = cells.query(probes)[1]
    print("| Grid | Sharp: mean, RMS, worst | Pooled: mean, RMS, worst | Labels changed | Largest step |")
    print("|---|---|---|---|---|")
    for name, options in GRIDS.items():
        grid = sphere_grid(size, **options)
        row = [name]
        for weighting in ("sharp", "pooled"):
            lengths = 1000 * moves(grid, probes, weighting)
            row.append(f"{lengths.mean():.3f}, {root_mean_square(lengths):.3f}, {lengths.max():.2f}")
        changed = grid.at(cells.query(grid.directions)[1], probes) != labels
        row += [f"{changed.mean():.1%}", f"{largest_step(grid):.0f}°"]
        print(f"| {' | '.join(row)} |")


def draw(path):
    """A chequered globe in each grid."""
    figure = Figure(figsize=(2 * len(GRIDS), 2.3), layout="constrained")
    for axes, (name, options) in zip(figure.subplots(1, len(GRIDS)), GRIDS.items(), strict=True):
        axes.imshow(globe(sphere_grid(512, **options)))
        axes.set_title(name.replace("`", ""), fontsize=10)
        axes.set_axis_off()
    save(figure, path)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--search", action="store_true", help="takes about three minutes")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--size", type=int, default=128)
    parser.add_argument("--picture", help="also draw the grids in this file")
    arguments = parser.parse_args()
    if arguments.search:
        write(search(arguments.seed))
    compare(arguments.size)
    if arguments.picture:
        draw(arguments.picture)

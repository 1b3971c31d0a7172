"""The cycle paper's correspondence experiment, on maps from `geometry.match`."""

from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import permutations
from pathlib import Path

import numpy as np

from geometry.arrays import Floats
from geometry.matching.errors import is_swapped
from learning.cycles.experiments import comparison
from learning.cycles.experiments.collection import KnownMeshes
from learning.matching.collection import NEIGHBOURS, Matcher, sparse_graph
from learning.training.report import Report
from learning.training.request import Request
from learning.training.settings import require_positive


@dataclass(frozen=True)
class MatchingRecipe:
    """The settings of the experiment.

    Attributes:
        shapes: How many to use, from the end in order of name. FAUST's last 20 are its test shapes.
        neighbours: Others that each shape picks.
        graphs: Random graphs, whose seeds count up from the run's.
        pairs: The most ordered pairs that are scored, edges or not, at `points` points each.
    """

    shapes: int = 20
    neighbours: int = NEIGHBOURS
    graphs: int = 3
    pairs: int = 380
    points: int = 200

    def __post_init__(self) -> None:
        require_positive(self, "shapes", "neighbours", "graphs", "pairs", "points")


PRESETS = {
    "quick": MatchingRecipe(shapes=8, graphs=1),
    "cpu": MatchingRecipe(),
    "paper": MatchingRecipe(neighbours=6, points=1000),
}


def reproduce(data: Path, request: Request) -> Report:
    """Match FAUST's humans, or a labelled collection such as COSEG's, and score each choice of cycles."""
    recipe = request.recipe(PRESETS)
    KnownMeshes.find(data, recipe.shapes)  # It refuses too few for a cycle.
    known = KnownMeshes.find(data, 0)
    known = replace(known, samples=known.samples[-recipe.shapes :])
    run = comparison.claim_folder("matching", request, recipe, known.meshes + known.truth_files)
    matcher = Matcher.of(known.meshes)
    meshes = [subject.mesh for subject in matcher.subjects]
    truths = known.truths(meshes)

    collections = defaultdict(list)
    for seed in range(request.seed, request.seed + recipe.graphs):
        graph = sparse_graph(len(meshes), recipe.neighbours, seed)
        for name, choice in {comparison.NO_CYCLES: None, **comparison.choices(graph, seed)}.items():
            collections[name].append(matcher.along(graph, choice))

    rng = np.random.default_rng(request.seed)
    errors: dict[str, list[Floats]] = defaultdict(list)
    for u, v in rng.permutation(list(permutations(range(len(meshes)), 2)))[: recipe.pairs].tolist():
        trial = known.trial(meshes, truths, (u, v), recipe.points, rng)
        for name, found in collections.items():
            errors[name].append(
                np.array([trial.errors(each.match(u, v).vertices[trial.points]) for each in found])
            )

    methods = {}
    facts: dict[str, object] = {"meshes": len(meshes)}
    for name, rows in errors.items():
        table = np.array(rows)  # (pairs, graphs, points)
        methods[name] = comparison.score(table.reshape(len(table), -1))
        facts[f"by graph, {name}"] = table.mean(axis=(0, 2), dtype=float).round(4).tolist()
        facts[f"overruled edges, {name}"] = [each.rejected for each in collections[name]]
        if known.has_points:
            facts[f"swapped pairs, {name}"] = is_swapped(table).sum(axis=0).tolist()
        else:
            facts[f"label accuracy, {name}"] = (100 * (table == 0).mean(axis=(0, 2))).round(2).tolist()
    error = "geodesic error" if known.has_points else "geodesic distance to the right part"
    title = f"{data.resolve().name}: {len(meshes)} shapes"
    return comparison.report(run, methods, facts, title, f"{error}, at unit area")

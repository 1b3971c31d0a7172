"""Consistent shape correspondence: functional maps over a collection, optimised along chosen cycles."""

from collections import defaultdict
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from tqdm import tqdm

from geometry.arrays import Floats, Ints
from hurwitz.errors import InputError
from learning.cycles.choice import Choice
from learning.cycles.experiments import comparison, functional
from learning.cycles.experiments.collection import KnownMeshes
from learning.cycles.experiments.functional import SpectralShape
from learning.cycles.graph import MappingGraph, random_graph
from learning.training.report import Report
from learning.training.request import Request
from learning.training.settings import require_positive

PEER_WEIGHTS = {"w_descr": 0.1, "w_lap": 10, "w_dcomm": 1, "w_orient": 1}
"""Those of pyFM's four terms, chosen on the same shapes as our own settings."""


@dataclass(frozen=True)
class CorrespondenceRecipe:
    """The settings of the experiment.

    Attributes:
        shapes: How many of the collection to use, in order of name; 0 for all.
        neighbours: Random others that each shape is joined to.
        basis: Eigenfunctions in a map.
        strength: The factor on the cycle loss.
        steps: Of the joint optimisation, with `batch` cycles in each.
        pairs: Edges that are scored, at `points` points each.
        peer_pairs: How many of those pyFM also matches, if it is installed.
    """

    shapes: int = 0
    neighbours: int = 25
    basis: int = 20
    strength: float = 10.0
    steps: int = 200
    batch: int = 2048
    pairs: int = 100
    points: int = 150
    peer_pairs: int = 20
    device: str = "cpu"

    def __post_init__(self) -> None:
        require_positive(self, "steps", "batch", "pairs", "points")
        if self.neighbours < 2 or not 2 <= self.basis <= functional.EIGENPAIRS:
            raise InputError(f"neighbours must be at least 2, and basis from 2 to {functional.EIGENPAIRS}")


PRESETS = {
    "quick": CorrespondenceRecipe(
        shapes=12, neighbours=4, basis=12, steps=60, batch=128, pairs=12, points=50, peer_pairs=0
    ),
    "cpu": CorrespondenceRecipe(),
    "paper": CorrespondenceRecipe(basis=30, steps=1000, batch=16384, pairs=500, points=500, peer_pairs=500),
}


def _pyfm(source: SpectralShape, target: SpectralShape, size: int) -> dict[str, Ints]:
    """pyFM's pairwise match of every source vertex, with the same number of eigenfunctions."""
    from pyFM.functional import FunctionalMapping
    from pyFM.mesh import TriMesh

    model = FunctionalMapping(*(TriMesh(shape.mesh.vertices, shape.mesh.faces) for shape in (target, source)))
    model.preprocess(subsample_step=5, k_process=functional.EIGENPAIRS, k_descr=functional.EIGENPAIRS)
    model.fit(K=(size, size), **PEER_WEIGHTS)
    return {"pyFM": model.get_p2p(), "pyFM with ICP": model.get_p2p(model.icp_refine())}


def _maps(
    shapes: list[SpectralShape],
    graph: MappingGraph,
    choices: dict[str, Choice],
    recipe: CorrespondenceRecipe,
    seed: int,
) -> dict[str, Floats]:
    """The (m, k, k) maps of each method: estimated pair by pair, and then optimised along each choice."""
    described = [functional.describe(shape, recipe.basis) for shape in shapes]
    pairwise = [functional.estimate(described[u], described[v]) for u, v in tqdm(graph.edges, disable=None)]
    initial = functional.nearest_rotation(np.array(pairwise))
    maps = {comparison.NO_CYCLES: initial}
    for name, choice in choices.items():
        maps[name] = functional.optimise(
            choice,
            initial,
            strength=recipe.strength,
            steps=recipe.steps,
            batch=recipe.batch,
            device=recipe.device,
            seed=seed,
        )
    return maps


def reproduce(data: Path, request: Request) -> Report:
    """Match FAUST's humans, or any labelled collection such as COSEG's, and score each choice of cycles."""
    recipe = request.recipe(PRESETS)
    collection = KnownMeshes.find(data, recipe.shapes)
    run = comparison.claim_folder(
        "cycle correspondence", request, recipe, collection.meshes + collection.truth_files
    )
    with request.cache.in_use() as cache:
        shapes = [
            functional.load_shape(path, cache) for path in tqdm(collection.meshes, "eigenbases", disable=None)
        ]
    meshes = [shape.mesh for shape in shapes]
    truths = collection.truths(meshes)
    graph = random_graph(len(shapes), min(recipe.neighbours, len(shapes) - 1), request.seed)
    choices = comparison.choices(graph, request.seed)
    maps = _maps(shapes, graph, choices, recipe, request.seed)

    rng = np.random.default_rng(request.seed)
    scored = rng.permutation(graph.size)[: recipe.pairs]
    peer_pairs = min(recipe.peer_pairs, len(scored)) if find_spec("pyFM") else 0
    errors: dict[str, list[Floats]] = defaultdict(list)
    for number, edge in enumerate(tqdm(scored, "scoring", disable=None)):
        u, v = graph.edges[edge]
        trial = collection.trial(meshes, truths, (u, v), recipe.points, rng)
        for name, matrices in maps.items():
            errors[name].append(
                trial.errors(functional.matches(shapes[u], shapes[v], matrices[edge], trial.points))
            )
        if number < peer_pairs:
            for name, matches in _pyfm(shapes[u], shapes[v], recipe.basis).items():
                errors[f"{name}, {peer_pairs} pairs"].append(trial.errors(matches[trial.points]))

    methods = {name: comparison.score(np.array(rows), choices.get(name)) for name, rows in errors.items()}
    for name, scores in methods.items():
        if peer_pairs:
            scores["mean_error_on_peer_pairs"] = float(np.mean(errors[name][:peer_pairs]))
        if not collection.has_points:
            scores["label_accuracy"] = scores["curve"][0]
    facts = {"meshes": len(shapes), "edges": graph.size, "pyFM pairs": peer_pairs}
    if collection.left_out or collection.tuning_shapes:
        facts["tuning shapes left out"] = collection.left_out
        facts["tuning shapes scored"] = collection.tuning_shapes
    error = "geodesic error" if collection.has_points else "geodesic distance to the right part"
    title = f"{data.resolve().name}: {len(shapes)} shapes, {graph.size} maps"
    return comparison.report(run, methods, facts, title, f"{error}, at unit area")

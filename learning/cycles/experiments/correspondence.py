"""Consistent shape correspondence: functional maps over a collection, optimised along chosen cycles."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra
from tqdm import tqdm

from geometry.arrays import Floats, Ints
from geometry.io import MESH_SUFFIXES, read_values
from hurwitz.errors import InputError
from hurwitz.files import PathLike, files_under
from learning.cycles.experiments import comparison, functional
from learning.cycles.experiments.functional import Shape
from learning.cycles.graph import random_graph
from learning.data.cache import Cache
from learning.data.scanning import labelled_samples
from learning.data.signals import read_labels
from learning.training.settings import choose, require_positive


@dataclass(frozen=True)
class Recipe:
    """Attributes:
    shapes: How many of the collection to use, in order of name; 0 for all.
    basis: Eigenfunctions in a map.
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
    seed: int = 0

    def __post_init__(self) -> None:
        require_positive(self, "steps", "batch", "pairs", "points")
        if self.neighbours < 2 or not 2 <= self.basis <= functional.EIGENPAIRS:
            raise InputError(f"neighbours must be at least 2, and basis from 2 to {functional.EIGENPAIRS}")


PRESETS = {
    "quick": Recipe(
        shapes=12, neighbours=4, basis=12, steps=60, batch=128, pairs=12, points=50, peer_pairs=0
    ),
    "cpu": Recipe(),
    "paper": Recipe(basis=30, steps=1000, batch=16384, pairs=500, points=500, peer_pairs=500),
}


def _find(data: Path, limit: int) -> tuple[list[Path], Callable[[int, Shape], Ints], bool]:
    """The mesh files, a reader of each one's truth, and whether that is points and not part labels.

    Points are FAUST's `corres/NAME.vts`, whose rows correspond. Labels are given for each vertex.
    """
    if not data.is_dir():
        raise InputError(f"{data} is not a folder")
    tables = {path.stem: path for path in data.rglob("*.vts")}
    if tables:
        paths = [path for path in files_under(data, MESH_SUFFIXES) if path.stem in tables][: limit or None]

        def points(index: int, shape: Shape) -> Ints:
            table = tables[paths[index].stem]
            vertices = read_values(table).reshape(-1).astype(int) - 1
            if not np.isin(vertices, np.arange(len(shape.areas))).all():
                raise InputError(f"{table}: expected vertex numbers from 1 to {len(shape.areas)}")
            return vertices

        return paths, points, True
    items = labelled_samples(data)[: limit or None]

    def labels(index: int, shape: Shape) -> Ints:
        return read_labels(items[index], "vertices")

    return [item.mesh for item in items], labels, False


def _trial(
    source: Shape, target: Shape, truths: list[Ints], exact: bool, count: int, rng: np.random.Generator
) -> tuple[Ints, Floats]:
    """Some source vertices, and for each the distance along edges from every target vertex to a right one."""
    mesh, (ours, theirs) = target.mesh, truths
    ends, first = np.unique(np.column_stack([mesh.tails, mesh.heads]), axis=0, return_index=True)
    graph = sparse.csr_array((mesh.lengths[first], tuple(ends.T.astype(np.int32))), (len(target.areas),) * 2)
    if exact:
        if len(ours) != len(theirs):
            raise InputError("every .vts file must have the same number of rows")
        rows = rng.choice(len(ours), count)
        return ours[rows], dijkstra(graph, False, theirs[rows])
    chances = source.areas * np.isin(ours, theirs)  # A part that the target lacks has no right answer.
    if not chances.any():
        raise InputError("two of the meshes have no label in common; use one category at a time")
    points = rng.choice(len(ours), count, p=chances / chances.sum())
    parts, part = np.unique(ours[points], return_inverse=True)
    distances = [dijkstra(graph, False, np.flatnonzero(theirs == label), min_only=True) for label in parts]
    return points, np.array(distances)[part]


def _pyfm(source: Shape, target: Shape, size: int) -> dict[str, Ints]:
    """pyFM's pairwise match of every source vertex, with the same number of eigenfunctions."""
    from pyFM.functional import FunctionalMapping
    from pyFM.mesh import TriMesh

    model = FunctionalMapping(*(TriMesh(shape.mesh.vertices, shape.mesh.faces) for shape in (target, source)))
    model.preprocess(subsample_step=5, k_process=functional.EIGENPAIRS, k_descr=functional.EIGENPAIRS)
    model.fit(K=(size, size), w_descr=0.1, w_lap=10, w_dcomm=1, w_orient=1)
    return {"pyFM": model.get_p2p(), "pyFM with ICP": model.get_p2p(model.icp_refine())}


def reproduce(
    data: Path, preset: str, out: Path, cache: PathLike | None = None, **options: Any
) -> dict[str, Any]:
    """Match FAUST's humans, or any labelled collection such as COSEG's, and score each choice of cycles."""
    recipe = choose(PRESETS, preset, **options)
    paths, read, exact = _find(data, recipe.shapes)
    if len(paths) < 3:
        raise InputError(f"{data}: cycles need at least 3 meshes, and {len(paths)} have ground truth")
    out.mkdir(parents=True, exist_ok=True)
    graph = random_graph(len(paths), min(recipe.neighbours, len(paths) - 1), recipe.seed)
    choices = comparison.choices(graph, recipe.seed)
    folder = Path(str(Cache.at(cache).root))
    shapes = [functional.load_shape(path, folder) for path in tqdm(paths, "eigenbases", disable=None)]
    truths = [read(index, shape) for index, shape in enumerate(shapes)]
    described = [functional.describe(shape, recipe.basis) for shape in shapes]
    pairwise = [functional.estimate(described[u], described[v]) for u, v in tqdm(graph.edges, disable=None)]
    maps = {comparison.NO_CYCLES: (initial := functional.nearest_rotation(np.array(pairwise)))}
    schedule = {name: getattr(recipe, name) for name in ("strength", "steps", "batch", "device", "seed")}
    maps |= {name: functional.optimise(choice, initial, **schedule) for name, choice in choices.items()}

    rng, errors = np.random.default_rng(recipe.seed), dict[str, list[Floats]]()
    peer_pairs = min(recipe.peer_pairs, recipe.pairs, graph.size) if find_spec("pyFM") else 0
    for number, edge in enumerate(tqdm(rng.permutation(graph.size)[: recipe.pairs], "scoring", disable=None)):
        source, target = (shapes[end] for end in graph.edges[edge])
        points, distances = _trial(
            source, target, [truths[end] for end in graph.edges[edge]], exact, recipe.points, rng
        )
        found = {name: functional.matches(source, target, each[edge], points) for name, each in maps.items()}
        if number < peer_pairs:
            peers = _pyfm(source, target, recipe.basis)
            found |= {f"{name}, {peer_pairs} pairs": match[points] for name, match in peers.items()}
        for name, match in found.items():
            errors.setdefault(name, []).append(distances[np.arange(len(points)), match])

    methods = {name: comparison.summary(np.array(rows), choices.get(name)) for name, rows in errors.items()}
    for name, scores in methods.items():
        if peer_pairs:
            scores["mean_error_on_peer_pairs"] = float(np.mean(errors[name][:peer_pairs]))
        if not exact:
            scores["label_accuracy"] = scores["curve"][0]
    metrics = {"meshes": len(paths), "edges": graph.size, "pyFM pairs": peer_pairs, "recipe": asdict(recipe)}
    error = "geodesic error" if exact else "geodesic distance to the right part"
    title = f"{data.resolve().name}: {len(paths)} shapes, {graph.size} maps"
    return comparison.report(out, metrics | {"methods": methods}, title, f"{error}, at unit area")

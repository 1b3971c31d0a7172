"""Consistent networks: one small dense-correspondence network for each pair of nearby camera poses.

The images are rendered from meshes of one category. They stand in for the paper's PASCAL3D
photographs, so no figure here is comparable with the paper's. Each network has ground truth on a few
objects of its own; cycles over the other objects are the only way for networks to share what they know.
"""

import copy
from collections.abc import Hashable
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import avg_pool2d, grid_sample
from tqdm import tqdm

from geometry.arrays import Ints
from geometry.io import MESH_SUFFIXES, read_mesh
from geometry.mesh import Mesh
from hurwitz.errors import InputError
from hurwitz.files import files_under
from learning.cycles.choice import Choice
from learning.cycles.experiments import comparison
from learning.cycles.experiments.rendering import Cameras
from learning.cycles.graph import MappingGraph
from learning.cycles.joint import optimise_jointly
from learning.training.settings import choose, require_positive

SIZE, POINTS = 32, 48
SPACING, REACH = 20.0, 42.0
"""Degrees between neighbouring poses, and the most between two that a network joins."""


@dataclass(frozen=True)
class Recipe:
    """Attributes:
    category: The subfolder to use, where the data folder has one of this name.
    objects: Training meshes, of which each network has ground truth for `labelled`.
    tests: Further meshes, which are only scored.
    warm_up: Steps without cycles, from whose result every method starts its own `steps`.
    batch: Cycles in a step, and networks whose ground truth is used in it.
    """

    category: str = "chair"
    up: Literal["x", "y", "z"] = "z"
    azimuths: int = 7
    elevations: int = 2
    objects: int = 200
    labelled: int = 6
    tests: int = 60
    width: int = 16
    strength: float = 0.5
    warm_up: int = 700
    steps: int = 800
    batch: int = 12
    device: str = "cpu"
    seed: int = 0

    def __post_init__(self) -> None:
        require_positive(self, "objects", "labelled", "tests", "width", "warm_up", "steps", "batch")
        if self.azimuths * self.elevations < 3 or self.azimuths > 360 / SPACING or self.elevations > 4:
            raise InputError("cycles need at least 3 poses, within 18 azimuths and 4 elevations")


PRESETS = {
    "quick": Recipe(azimuths=2, objects=8, labelled=2, tests=2, width=8, warm_up=40, steps=20, batch=4),
    "cpu": Recipe(),
    "paper": Recipe(
        azimuths=18, elevations=3, objects=800, labelled=16, width=32, warm_up=5000, steps=20000, batch=64
    ),
}


class Marks(NamedTuple):
    """(B, V, S, S) every view of some objects, and (B, P, 2) places in one of those views."""

    views: Tensor
    places: Tensor


class Matcher(nn.Module):
    """Predicts the flow from one pose's image to another's, and moves marks along it."""

    def __init__(self, source: int, target: int, width: int) -> None:
        super().__init__()
        self.poses = [source, target]
        self.layers = nn.Sequential(
            nn.Conv2d(2, width, 4, stride=4),
            nn.ReLU(),
            nn.Conv2d(width, width, 3, padding=1),
            nn.ReLU(),
            nn.Conv2d(width, 2, 5, padding=2),
        )
        self.usual = nn.Parameter(torch.zeros(2, SIZE // 4, SIZE // 4))

    def forward(self, marks: Marks) -> Marks:
        flow = 0.3 * self.layers(marks.views[:, self.poses]) + self.usual
        moves = grid_sample(flow, marks.places[:, None], padding_mode="border", align_corners=False)
        return Marks(marks.views, marks.places + moves[:, :, 0].mT)


def _errors(found: Marks, wanted: Marks) -> Tensor:
    """(B, P) distances in image widths."""
    return ((found.places - wanted.places).square().sum(dim=-1) + 1e-8).sqrt() / 2


@dataclass(frozen=True)
class Scenes:
    """(O, V, S, S) images, and (V, O, V, P, 2) where each pose sees the points that each image shows."""

    images: Tensor
    tracks: Tensor

    def marks(self, objects: Ints, shown: int, seen: int) -> Marks:
        return Marks(self.images[objects], self.tracks[seen, objects, shown])

    def errors(self, matcher: Matcher, objects: Ints) -> Tensor:
        source, target = matcher.poses
        return _errors(matcher(self.marks(objects, source, source)), self.marks(objects, source, target))


def _render(paths: list[Path], cameras: Cameras, recipe: Recipe, rng: np.random.Generator) -> Scenes:
    rendered = []
    for path in tqdm(paths, "rendering", disable=None):
        mesh = read_mesh(path)
        upright = Mesh(np.roll(mesh.vertices, "zyx".index(recipe.up), axis=1), mesh.faces)
        try:
            rendered.append(cameras.render(upright, POINTS, rng))
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
    images, points = map(np.array, zip(*rendered, strict=True))
    tensor = partial(torch.tensor, dtype=torch.float32, device=recipe.device)
    return Scenes(avg_pool2d(tensor(images), cameras.size // SIZE), tensor(cameras.project(points)))


def _train(
    choice: Choice,
    matchers: list[Matcher],
    scenes: Scenes,
    labelled: Ints,
    recipe: Recipe,
    steps: int,
    strength: float,
) -> None:
    """`matchers` holds each edge's network, then each edge's inverse; `labelled` their own objects."""
    rng, edges = np.random.default_rng(recipe.seed), choice.graph.size

    def sample(pose: Hashable) -> Marks:
        index = choice.graph.names.index(pose)
        return scenes.marks(rng.choice(recipe.objects, 8), index, index)

    def data_loss() -> Tensor:
        drawn = rng.choice(len(matchers), recipe.batch)
        return edges * torch.stack([scenes.errors(matchers[i], labelled[i]).mean() for i in drawn]).mean()

    optimise_jointly(
        choice,
        matchers[:edges],
        sample,
        data_loss,
        inverses=matchers[edges:],
        distance=lambda found, wanted: _errors(found, wanted).mean(),
        strength=strength,
        steps=steps,
        batch=recipe.batch,
        rate=5e-3,
        device=recipe.device,
        seed=recipe.seed,
    )


def _summary(errors: list[Tensor], choice: Choice | None = None) -> dict[str, Any]:
    return comparison.summary(torch.cat(errors, dim=1).cpu().numpy(), choice)


def reproduce(data: Path, preset: str, out: Path, **options: Any) -> dict[str, Any]:
    """Train the networks with each choice of cycles, and score them on meshes that none has seen."""
    recipe = choose(PRESETS, preset, **options)
    folder = data / recipe.category if (data / recipe.category).is_dir() else data
    paths = files_under(folder, MESH_SUFFIXES) if folder.is_dir() else []
    if len(paths) < (needed := recipe.objects + recipe.tests):
        raise InputError(f"{folder} has {len(paths)} meshes, but objects and tests add up to {needed}")
    out.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(recipe.seed)
    turn, tilt = np.mgrid[: recipe.azimuths, : recipe.elevations].reshape(2, -1) * SPACING
    cameras = Cameras(turn, tilt + SPACING / 2, 2 * SIZE)
    sights = cameras.frames[:, 2]
    near = np.argwhere(np.triu(sights @ sights.T > np.cos(np.radians(REACH)), 1))
    graph = MappingGraph(tuple(range(len(turn))), near)
    choices = comparison.choices(graph, recipe.seed)
    scenes = _render([paths[index] for index in rng.permutation(len(paths))[:needed]], cameras, recipe, rng)

    torch.manual_seed(recipe.seed)
    start = [Matcher(u, v, recipe.width) for u, v in np.vstack([near, near[:, ::-1]]).tolist()]
    labelled = np.array([rng.permutation(recipe.objects)[: recipe.labelled] for _ in start])
    basis = choices["fundamental basis"]
    _train(basis, start, scenes, labelled, recipe, recipe.warm_up, 0)
    unseen = np.arange(recipe.objects, needed)
    still = [
        _errors(scenes.marks(unseen, u, u), scenes.marks(unseen, u, v)) for u, v in (m.poses for m in start)
    ]
    methods = {"no motion": _summary(still)}
    for name in comparison.NO_CYCLES, *choices:
        matchers, strength = copy.deepcopy(start), recipe.strength * (name in choices)
        _train(choices.get(name, basis), matchers, scenes, labelled, recipe, recipe.steps, strength)
        with torch.no_grad():
            methods[name] = _summary([scenes.errors(each, unseen) for each in matchers], choices.get(name))
    metrics = {
        "data": f"views rendered from {folder.resolve().name}, a stand-in for PASCAL3D",
        "poses": graph.order,
        "networks": len(start),
        "recipe": asdict(recipe),
        "methods": methods,
    }
    return comparison.report(out, metrics, str(metrics["data"]), "Euclidean error, in image widths")

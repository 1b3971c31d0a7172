"""Consistent networks: one small dense-correspondence network for each pair of nearby camera poses.

The images are rendered from meshes of one category. They stand in for the paper's PASCAL3D
photographs, so no figure here is comparable with the paper's. Each network has ground truth on a few
objects of its own; cycles over the other objects are the only way for networks to share what they know.
"""

import copy
from collections.abc import Hashable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import avg_pool2d, grid_sample
from tqdm import tqdm

from geometry.arrays import Ints
from geometry.io import mesh_files, read_mesh
from geometry.mesh import Mesh
from hurwitz.errors import InputError
from learning.cycles.choice import Choice
from learning.cycles.experiments import comparison
from learning.cycles.experiments.rendering import Cameras
from learning.cycles.graph import MappingGraph
from learning.cycles.joint import optimise_jointly
from learning.training.report import Report
from learning.training.request import Request
from learning.training.settings import require_positive

SIZE = 32
"""The side of an image. It is rendered at twice that, and averaged."""
POINTS = 48
"""Surface points with ground truth in each image."""
SPACING = 20.0
REACH = 42.0
"""Degrees between neighbouring poses, and the most between two that a network joins."""
PATCH = 4
"""Pixels to a cell of the flow."""
FLOW_SCALE = 0.3
"""Keeps the flow of an untrained network small."""
OBJECTS_PER_CYCLE = 8
RATE = 5e-3


@dataclass(frozen=True)
class ViewsRecipe:
    """The settings of the experiment.

    Attributes:
        category: The subfolder to use, where the data folder has one of this name.
        up: The meshes' upward axis.
        azimuths: Poses round each of the `elevations`.
        objects: Training meshes, of which each network has ground truth for `labelled`.
        tests: Further meshes, which are only scored.
        width: Channels in a network.
        strength: The factor on the cycle loss.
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

    def __post_init__(self) -> None:
        require_positive(self, "objects", "labelled", "tests", "width", "warm_up", "steps", "batch")
        if self.azimuths * self.elevations < 3 or self.azimuths > 360 / SPACING or self.elevations > 4:
            raise InputError("cycles need at least 3 poses, within 18 azimuths and 4 elevations")


PRESETS = {
    "quick": ViewsRecipe(azimuths=2, objects=8, labelled=2, tests=2, width=8, warm_up=40, steps=20, batch=4),
    "cpu": ViewsRecipe(),
    "paper": ViewsRecipe(
        azimuths=18, elevations=3, objects=800, labelled=16, width=32, warm_up=5000, steps=20000, batch=64
    ),
}


class Marks(NamedTuple):
    """(B, V, S, S) every view of some objects, and (B, P, 2) places in one of those views."""

    views: Tensor
    places: Tensor


class FlowNetwork(nn.Module):
    """Predicts the flow from one pose's image to another's, and moves marks along it."""

    def __init__(self, source: int, target: int, width: int) -> None:
        super().__init__()
        self.poses = [source, target]
        self.layers = nn.Sequential(
            nn.Conv2d(2, width, PATCH, stride=PATCH),
            nn.ReLU(),
            nn.Conv2d(width, width, 3, padding=1),
            nn.ReLU(),
            nn.Conv2d(width, 2, 5, padding=2),
        )
        self.usual_flow = nn.Parameter(torch.zeros(2, SIZE // PATCH, SIZE // PATCH))

    def forward(self, marks: Marks) -> Marks:
        flow = FLOW_SCALE * self.layers(marks.views[:, self.poses]) + self.usual_flow
        moves = grid_sample(flow, marks.places[:, None], padding_mode="border", align_corners=False)
        return Marks(marks.views, marks.places + moves[:, :, 0].mT)


def _errors(found: Marks, wanted: Marks) -> Tensor:
    """(B, P) distances in image widths, softened at zero. An image spans -1 to 1."""
    return ((found.places - wanted.places).square().sum(dim=-1) + 1e-8).sqrt() / 2


@dataclass(frozen=True)
class Scenes:
    """(O, V, S, S) images, and (V, O, V, P, 2) where each pose sees the points that each image shows."""

    images: Tensor
    tracks: Tensor

    def marks(self, objects: Ints, shown: int, seen: int) -> Marks:
        """Where the pose `seen` sees the points that the pose `shown` shows."""
        return Marks(self.images[objects], self.tracks[seen, objects, shown])

    def errors(self, matcher: FlowNetwork, objects: Ints) -> Tensor:
        """(objects, P) a network's errors."""
        source, target = matcher.poses
        return _errors(matcher(self.marks(objects, source, source)), self.marks(objects, source, target))


def _render(paths: list[Path], cameras: Cameras, recipe: ViewsRecipe, rng: np.random.Generator) -> Scenes:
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


def _poses(recipe: ViewsRecipe) -> tuple[Cameras, MappingGraph]:
    """A grid of cameras, and the graph that joins those within REACH of each other."""
    azimuths, elevations = np.mgrid[: recipe.azimuths, : recipe.elevations].reshape(2, -1) * SPACING
    cameras = Cameras(azimuths, elevations + SPACING / 2, 2 * SIZE)
    forward = cameras.frames[:, 2]
    near = forward @ forward.T > np.cos(np.radians(REACH))
    return cameras, MappingGraph(tuple(range(len(azimuths))), np.argwhere(np.triu(near, 1)))


def _mean_error(found: Marks, wanted: Marks) -> Tensor:
    return _errors(found, wanted).mean()


@dataclass(frozen=True)
class _Setup:
    """What all the methods share. Each has its own matchers: every edge's, and then every edge's inverse.

    Attributes:
        labelled: (matchers, count) the objects for which each has ground truth.
    """

    scenes: Scenes
    labelled: Ints
    recipe: ViewsRecipe
    seed: int

    @property
    def unseen(self) -> Ints:
        return self.recipe.objects + np.arange(self.recipe.tests)

    def train(self, matchers: list[FlowNetwork], choice: Choice, steps: int, strength: float) -> None:
        rng = np.random.default_rng(self.seed)
        edges = choice.graph.size

        def sample(pose: Hashable) -> Marks:
            index = choice.graph.names.index(pose)
            return self.scenes.marks(rng.choice(self.recipe.objects, OBJECTS_PER_CYCLE), index, index)

        def data_loss() -> Tensor:
            drawn = rng.choice(len(matchers), self.recipe.batch)
            errors = [self.scenes.errors(matchers[i], self.labelled[i]).mean() for i in drawn]
            return edges * torch.stack(errors).mean()

        optimise_jointly(
            choice,
            matchers[:edges],
            sample,
            data_loss,
            inverses=matchers[edges:],
            distance=_mean_error,
            strength=strength,
            steps=steps,
            batch=self.recipe.batch,
            rate=RATE,
            device=self.recipe.device,
            seed=self.seed,
        )

    def score_no_motion(self, matchers: list[FlowNetwork]) -> comparison.Scores:
        """The scores of leaving every point where it is."""
        marks = partial(self.scenes.marks, self.unseen)
        errors = [_errors(marks(u, u), marks(u, v)) for u, v in (matcher.poses for matcher in matchers)]
        return comparison.score(torch.cat(errors, dim=1).cpu().numpy())

    @torch.no_grad()
    def score(self, matchers: list[FlowNetwork], choice: Choice | None) -> comparison.Scores:
        errors = [self.scenes.errors(matcher, self.unseen) for matcher in matchers]
        return comparison.score(torch.cat(errors, dim=1).cpu().numpy(), choice)


def reproduce(data: Path, request: Request) -> Report:
    """Train the networks with each choice of cycles, and score them on meshes that none has seen."""
    recipe = request.recipe(PRESETS)
    folder = data / recipe.category if (data / recipe.category).is_dir() else data
    paths = mesh_files([folder])
    needed = recipe.objects + recipe.tests
    if len(paths) < needed:
        raise InputError(f"{folder} has {len(paths)} meshes, but objects and tests add up to {needed}")
    rng = np.random.default_rng(request.seed)
    paths = [paths[index] for index in rng.permutation(len(paths))[:needed]]
    run = comparison.claim_folder("views", request, recipe, paths)
    cameras, graph = _poses(recipe)
    choices = comparison.choices(graph, request.seed)
    basis = choices[comparison.BASIS]
    scenes = _render(paths, cameras, recipe, rng)

    torch.manual_seed(request.seed)
    both_ways = np.vstack([graph.edges, graph.edges[:, ::-1]])
    start = [FlowNetwork(source, target, recipe.width) for source, target in both_ways.tolist()]
    labelled = np.array([rng.permutation(recipe.objects)[: recipe.labelled] for _ in start])
    setup = _Setup(scenes, labelled, recipe, request.seed)
    setup.train(start, basis, recipe.warm_up, strength=0)
    methods = {"no motion": setup.score_no_motion(start)}
    for name in comparison.NO_CYCLES, *choices:
        choice = choices.get(name)
        matchers = copy.deepcopy(start)
        setup.train(matchers, choice or basis, recipe.steps, recipe.strength if choice else 0)
        methods[name] = setup.score(matchers, choice)

    source = f"views rendered from {folder.resolve().name}, a stand-in for PASCAL3D"
    facts = {"data": source, "poses": graph.order, "networks": len(start)}
    return comparison.report(run, methods, facts, source, "Euclidean error, in image widths")

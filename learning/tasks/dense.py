"""Tasks with a target at every face or vertex: a U-Net on the image, lifted back to the surface.

Such a task says only how a target is encoded, its loss at one place, and how outputs are decoded.
"""

import math
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import PurePosixPath
from typing import Any

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor, nn

from geometry.arrays import Bools, Floats
from geometry.io import write_signal
from geometry.mesh import Mesh
from hurwitz.authorship import is_ours
from hurwitz.errors import InputError
from learning.data.augmentation import Augmentation
from learning.data.maps import MappedShape, MapSettings, Needs
from learning.data.samples import Sample
from learning.data.signals import MeshValues, Place, floats_on
from learning.data.surface_images import DrawnImages, SurfaceDrawing, stack
from learning.nn import unets
from learning.nn.checking import check_network
from learning.nn.lifting import product
from learning.nn.periodic import make_periodic
from learning.nn.refining import Refined
from learning.tasks.dense_examples import DenseExamples, Supervised, collate
from learning.tasks.dense_recipe import DenseRecipe
from learning.training.prediction import Prediction
from learning.training.processes import accelerator, autocast, spread
from learning.training.runs import RunFolder, is_first_process
from learning.training.settings import Schedule
from learning.training.task import Images, Predictions, Shapes, Task
from learning.training.trainer import Examples


@dataclass(frozen=True)
class DenseTask(Task[DenseRecipe]):
    """`on` is the place where the target is learned: "faces" or "vertices"."""

    on: Place

    @property
    @abstractmethod
    def outputs(self) -> int:
        """The network's channels."""

    @abstractmethod
    def encoded(self, sample: Sample) -> np.ndarray:
        """The sample's target as the loss takes it: classes (places,) or floats (places, outputs)."""

    @abstractmethod
    def known(self, encoded: np.ndarray) -> Bools:
        """(places,) where there is a target to learn from."""

    @abstractmethod
    def point_losses(self, outputs: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        """The loss (B, ...) of outputs (B, outputs, ...), 0 at unknown targets; and which are known."""

    def vote_of(self, outputs: Tensor, votes: int) -> Tensor:
        """What one image's lifted outputs (places, outputs) add to the mean over its `votes` fellows."""
        return outputs

    @abstractmethod
    def decoded(self, mean: Floats, mesh: Mesh) -> Prediction:
        """The prediction that the mean (places, outputs) of the votes stands for."""

    def class_weights(self, examples: DenseExamples) -> Floats | None:
        """The weight of each class's pixels in the loss, if they differ."""
        return None

    @staticmethod
    def place_of(recipe: DenseRecipe, samples: Sequence[Sample]) -> Place:
        """Where the recipe says, or else where the samples' targets are."""
        if recipe.on != "auto":
            return recipe.on
        return "vertices" if all(sample.target.on == "vertices" for sample in samples) else "faces"

    @classmethod
    def blank_recipe(cls, signal: str) -> DenseRecipe:
        return DenseRecipe(schedule=Schedule(1), signal=SurfaceDrawing(MapSettings(), Augmentation()))

    def has_target(self, sample: Sample) -> bool:
        return bool(self.known(self.encoded(sample)).any())

    def needs(self, sample: Sample, training: bool) -> Needs:
        recipe = self.recipe
        if not training:
            voting = recipe.maps_voting(sample.mesh)
            return Needs(voting, voting, self.on)
        maps = recipe.signal.maps
        return Needs(maps, maps if recipe.lifts else 0, self.on, recipe.signal.forms)

    def build_network(self, channels: int, pretrained: bool) -> nn.Module:
        recipe = self.recipe
        build = partial(
            unets.unet,
            recipe.network,
            recipe.widths,
            channels,
            self.outputs,
            pretrained and recipe.pretrained,
        )
        network, stride = build()
        if recipe.signal.size % stride:
            raise InputError(
                f"size must be a multiple of the network's stride, {stride}, not {recipe.signal.size}"
            )
        if recipe.members > 1:
            network = unets.Ensemble([network, *(build()[0] for _ in range(recipe.members - 1))])
        return make_periodic(network) if recipe.periodic else network

    def network_for(self, images: Any, pretrained: bool) -> nn.Module:
        network = self.build_network(images.channels, pretrained)
        return Refined(network, self.outputs, images.signal_channels) if self.recipe.refines else network

    def check_network(self) -> None:
        recipe = self.recipe
        batch = recipe.schedule.batch
        if batch % (parts := recipe.members * accelerator().num_processes):
            raise InputError(
                f"a batch of {batch} cannot be split into {parts}, a part for each member and process"
            )
        network = self.build_network(channels=3, pretrained=False)
        if recipe.network not in unets.OWN_NETWORKS:
            check_network(network, recipe.network, 3, recipe.signal.size, periodic=recipe.periodic)

    def noise(self, count: int) -> float:
        return self.recipe.noise / math.sqrt(count)

    def examples(self, images: Images, shapes: Shapes, seed: int) -> Examples:
        examples = self.dense_examples(images, shapes, seed)
        return Examples(len(examples), examples, partial(collate, self.class_weights(examples)))

    def dense_examples(self, images: Any, shapes: Shapes, seed: int = 0) -> DenseExamples:
        """Augmented views of the shapes that have any target at all."""
        recipe = self.recipe
        drawn = []
        for sample, shape in shapes.items():
            target = self.encoded(sample)
            if (known := self.known(target)).any():
                target_on_surface = shape.carried(MeshValues(target, self.on))
                places = None if known.all() else np.flatnonzero(known)
                signals = images.signals_on(self.on, sample) if recipe.refines else None
                repeats = sample.repeats if recipe.balance else 1
                drawn += [Supervised(shape, target, target_on_surface, places, signals)] * repeats
        return DenseExamples(drawn, images, recipe.lifts, recipe.images, seed)

    def loss(self, network: nn.Module, batch: dict[str, Any]) -> Tensor:
        """The mean of the loss on pixels and that on the surface, where each mesh counts equally."""
        outputs = network(batch["image"]).float()
        terms = []
        if self.recipe.loss != "surface":
            losses, known = self.point_losses(outputs, batch["pixels"])
            terms.append((losses * batch.get("pixel_weights", 1)).sum() / known.sum().clamp(min=1))
        if self.recipe.lifts:
            lifted = _lifted(network, batch["lift"], batch["image"], outputs, batch.get("signals"))
            losses, _ = self.point_losses(lifted.T[None], batch["places"][None])
            terms.append((losses * batch["shares"]).sum())
        return torch.stack(terms).mean()

    def predict(
        self, network: nn.Module, images: Any, shapes: Sequence[Any], votes: int, embed: bool = False
    ) -> list[Prediction]:
        found = spread(partial(self._vote, network, images, votes, embed), shapes)
        predictions = []
        for shape, (mean, embedding) in zip(shapes, found, strict=True):
            mesh = shape.sample.mesh
            prediction = self.decoded(mean, mesh)
            facts: dict[str, Any] = {"repairs": shape.repairs, "starved_share": shape.starved_share}
            if embedding is not None:
                facts["embedding"] = floats_on("faces", MeshValues(embedding, self.on), mesh)
                facts["vertex_embedding"] = floats_on("vertices", MeshValues(embedding, self.on), mesh)
            predictions.append(replace(prediction, mesh=mesh, **facts))
        return predictions

    @torch.no_grad()
    def _vote(
        self, network: nn.Module, images: DrawnImages, votes: int, embed: bool, shape: MappedShape
    ) -> tuple[Floats, Floats | None]:
        """The mean (places, outputs) over views, and the first view's embedding if it is wanted."""
        steady = replace(self.recipe.signal.augmentation, jitter=0.0, drop=0.0)
        generator = np.random.default_rng(0)
        device = accelerator().device
        signals = None
        if self.recipe.refines:
            signals = torch.from_numpy(images.signals_on(self.on, shape.sample)).to(device)
        total = torch.zeros((), device=device)
        embedding = None
        for number in range(votes):
            view = images.view(shape, number % self.recipe.maps_voting(shape.sample.mesh), steady, generator)
            image = stack([view.image]).to(device)
            with autocast(self.recipe.schedule.precision), unets.recording_heads(network) as hidden:
                outputs = network(image)
            lift = view.lift(self.on)
            total = total + self.vote_of(_lifted(network, lift, image, outputs, signals), votes)
            if embed and not number:
                joined = nn.functional.interpolate(torch.cat(hidden, dim=1).float(), outputs.shape[-2:])
                embedding = product(lift, _pixel_rows(joined)).cpu().numpy()
        return (total / votes).cpu().numpy(), embedding

    def write_predictions(self, run: RunFolder, split: str, predictions: Predictions) -> None:
        if not is_first_process():
            return
        folder = run.path / f"{split}_predictions"
        paths = [folder / f"{stem}.predicted.txt" for stem in self.file_stems(predictions)]
        for stale in set(folder.rglob("*.predicted.txt")) - set(paths):
            if is_ours(stale):  # Its mesh has left the split.
                stale.unlink()
        with run.writing():
            for path, prediction in zip(paths, predictions.values(), strict=True):
                write_signal(path, prediction.values("polygons" if self.on == "faces" else "vertices"))
        self.draw(run, predictions)

    @staticmethod
    def file_stems(samples: Iterable[Sample]) -> list[PurePosixPath]:
        """The samples' names, which keep their endings only if two would otherwise be one."""
        names = [PurePosixPath(sample.name) for sample in samples]
        stems = [name.with_suffix("") for name in names]
        return stems if len({*stems}) == len(names) else names

    @abstractmethod
    def draw(self, run: RunFolder, predictions: Predictions) -> None:
        """Write pictures of the predictions beside the truth."""


def _pixel_rows(images: Tensor) -> Tensor:
    """Images (B, C, N, N) as (B * N * N, C)."""
    return images.permute(0, 2, 3, 1).flatten(0, 2)


def _lifted(network: Any, lift: csr_array, images: Tensor, outputs: Tensor, signals: Tensor | None) -> Tensor:
    """(places, outputs) a batch's outputs on the surface, refined by the user's signals there if given."""
    lifted = product(lift, _pixel_rows(outputs))
    if signals is None:
        return lifted
    blurred = product(lift, _pixel_rows(images[:, -signals.shape[1] :]))
    # Among several processes, the network is the `module` of a wrapper.
    return getattr(network, "module", network).refine(lifted, signals, blurred)


def polygon_means(values: Floats, mesh: Mesh) -> Floats:
    """Values (triangles, C) as the mean over each of the file's polygons."""
    polygon = mesh.polygon
    if polygon is None:
        return values
    totals = np.zeros((polygon.max() + 1, values.shape[1]), values.dtype)
    np.add.at(totals, polygon, values)
    return totals / np.maximum(np.bincount(polygon), 1)[:, None].astype(values.dtype)

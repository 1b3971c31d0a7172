"""Segmentation: a label for each face or vertex (Section 5.4)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import PurePosixPath
from typing import Any, ClassVar, Self

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from geometry.arrays import Bools, Floats, Ints
from geometry.cover.gluings import PAPER_TYPE
from geometry.mesh import Mesh
from hurwitz.errors import InputError, TooLarge
from learning.data.augmentation import Augmentation
from learning.data.maps import MapSettings
from learning.data.samples import Collection, Sample
from learning.data.signals import UNLABELLED, MeshValues, Place, floats_on, labels_on, read_label_values
from learning.data.surface_images import SurfaceDrawing
from learning.tasks.borders import STRENGTHS, tidied
from learning.tasks.dense import DenseTask, polygon_means
from learning.tasks.dense_examples import DenseExamples
from learning.tasks.dense_recipe import DenseRecipe
from learning.tasks.metrics import class_scores, confusion_matrix, defined_mean, overlaps
from learning.training.checkpoints import Card
from learning.training.prediction import Prediction
from learning.training.runs import RunFolder
from learning.training.settings import Schedule
from learning.training.task import Predictions

MAX_CLASSES = 1000

_TOLERATED_LOSS = 0.01
"""Of any class's IoU, to tidying. A small part can vanish while the accuracy rises."""

_JITTERED = Augmentation(jitter=0.15, drop=0.05)
_PAPER_MAPS = MapSettings(
    PAPER_TYPE, method="harmonic", branch_points="farthest", size=512, variation="orders", weighting="area"
)

PRESETS = {
    "quick": DenseRecipe(
        schedule=Schedule(steps=1500, optimiser="muon", rate=6e-3),
        signal=SurfaceDrawing(MapSettings(detail=1.0), _JITTERED, maps=2, forms=6),
        vote_maps=4,
    ),
    "cpu": DenseRecipe(
        schedule=Schedule(steps=4000, batch=32, optimiser="muon", rate=6e-3),
        signal=SurfaceDrawing(MapSettings(), _JITTERED, maps=4, forms=16),
        members=4,
        votes=24,
        vote_maps=12,
    ),
    # Section 5.4 and Appendix D. `steps` follows the data: 50 passes over 120 images a mesh.
    "paper": DenseRecipe(
        schedule=Schedule(
            1_065_000, batch=2, optimiser="sgd", rate=0.2, weight_decay=0, decay=0.995, epochs=50
        ),
        signal=SurfaceDrawing(_PAPER_MAPS, Augmentation(turn=False), features=("coordinates",), maps=120),
        network="paper",
        loss="weighted",
        smoothing=0.0,
        balance=False,
        images=120,
        votes=10,
        voting="majority",
        tidy=False,
    ),
}


@dataclass(frozen=True)
class Segmentation(DenseTask):
    """Class c has the value `labels[c]` in the label files, which rise, and the name `classes[c]`.

    `tidying` is the strength with which borders are drawn into creases.
    """

    labels: tuple[int, ...]
    classes: tuple[str, ...]
    tidying: float = 0.0

    name: ClassVar[str] = "segmentation"
    headline: ClassVar[tuple[str, ...]] = ("face_accuracy", "area_accuracy", "mean_iou")

    @classmethod
    def read_target(cls, sample: Sample) -> Sample:
        return replace(sample, target=read_label_values(sample))

    @classmethod
    def measure(cls, recipe: DenseRecipe, collection: Collection) -> Self:
        seen = np.concatenate([np.unique(sample.target.values) for sample in collection.samples])
        labels = np.setdiff1d(seen, UNLABELLED).tolist()
        if len(labels) < 2:
            found = f"only the label {labels[0]}" if labels else "no labels"
            raise InputError(f"{collection.source}: the training meshes have {found}; -1 means unlabelled")
        if len(labels) > MAX_CLASSES:
            raise TooLarge(f"{collection.source}: {len(labels)} different labels; the limit is {MAX_CLASSES}")
        names = collection.class_names
        if names is None:
            names = [collection.label_names.get(label) or str(label) for label in labels]
            names = names if len(set(names)) == len(names) else list(map(str, labels))
        if len(names) != len(labels):
            raise InputError(
                f"{collection.source}: classes.txt has {len(names)} names, but the training meshes have "
                f"{len(labels)} labels, from {labels[0]} to {labels[-1]}"
            )
        if len(set(names)) < len(names):
            raise InputError(f"{collection.source}: classes.txt gives two labels one name")
        return cls(recipe, cls.place_of(recipe, collection.samples), tuple(labels), tuple(names))

    def check(self, sample: Sample) -> None:
        unseen = np.setdiff1d(sample.target.values, [UNLABELLED, *self.labels])
        if len(unseen):
            raise InputError(
                f"{sample.source} has the label {unseen[0]}, which no training mesh has; "
                "correct it, or mark such places -1"
            )

    def facts(self) -> Card:
        return {"on": self.on, "labels": self.labels, "classes": self.classes, "tidying": self.tidying}

    @classmethod
    def restore(cls, recipe: DenseRecipe, card: Card) -> Self:
        labels = tuple(map(int, card["labels"]))
        if list(labels) != sorted(set(labels)) or len(card["classes"]) != len(labels):
            raise InputError("its labels do not rise, or do not match its classes")
        return cls(recipe, card["on"], labels, tuple(card["classes"]), abs(float(card["tidying"])))

    def calibrated(self, validated: Predictions) -> Self:
        """The strength of tidying that mends most, if it clearly helps and costs no class its overlap."""
        if not self.recipe.tidy or self.on != "faces":
            return self
        samples = [sample for sample in validated if self.has_target(sample)]
        plain = self.score(samples, validated)
        best = self
        most = 0.0
        for strength in STRENGTHS:
            task = replace(self, tidying=strength)
            predictions = {s: task.decoded(validated[s].probabilities, s.mesh) for s in samples}  # type: ignore[arg-type]
            scores = task.score(samples, predictions)
            gains = _face_accuracies(scores) - _face_accuracies(plain)
            is_clear = len(gains) > 1 and gains.mean() > gains.std(ddof=1) / np.sqrt(len(gains))
            losses = np.array([*plain["iou"].values()], float) - np.array([*scores["iou"].values()], float)
            if is_clear and gains.mean() > most and np.nanmax(losses) < _TOLERATED_LOSS:
                best = task
                most = gains.mean()
        return best

    @property
    def outputs(self) -> int:
        return len(self.labels)

    def encoded(self, sample: Sample, on: Place | None = None) -> Ints:
        return self._classes(labels_on(on or self.on, sample.target, sample.mesh))

    def known(self, encoded: Ints) -> Bools:
        return encoded != UNLABELLED

    def point_losses(self, outputs: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        losses = functional.cross_entropy(
            outputs, targets, ignore_index=UNLABELLED, reduction="none", label_smoothing=self.recipe.smoothing
        )
        return losses, targets != UNLABELLED

    def class_weights(self, examples: DenseExamples) -> Floats | None:
        """1 / (classes x a class's share of the pixels), so that the pixels' weights have mean one."""
        if self.recipe.loss != "weighted":
            return None
        counts = np.ones(self.outputs)
        for supervised in examples.shapes:
            pixels = examples.images.view(supervised.shape).draw(supervised.on_surface)
            counts += np.bincount(pixels[self.known(pixels)], minlength=self.outputs)
        return (counts.sum() / (self.outputs * counts)).astype(np.float32)

    def vote_of(self, outputs: Tensor, votes: int) -> Tensor:
        probabilities = outputs.softmax(dim=1)
        if self.recipe.voting == "mean":
            return probabilities
        # The probabilities only break ties.
        ballots = functional.one_hot(probabilities.argmax(dim=1), self.outputs) + probabilities / (2 * votes)
        return ballots / torch.sum(ballots, dim=1, keepdim=True)

    def decoded(self, mean: Floats, mesh: Mesh) -> Prediction:
        """The triangles of one polygon get the same label."""
        mean = tidied(mesh, mean, self.tidying)
        on_faces = floats_on("faces", MeshValues(mean, self.on), mesh)
        on_vertices = floats_on("vertices", MeshValues(mean, self.on), mesh)
        polygons = np.take(self.labels, polygon_means(on_faces, mesh).argmax(axis=1))
        return Prediction(
            faces=polygons[mesh.polygon_of],
            vertices=np.take(self.labels, on_vertices.argmax(axis=1)),
            polygons=polygons,
            probabilities=on_faces,
            vertex_probabilities=on_vertices,
            classes=self.classes,
            labels=self.labels,
        )

    def score(self, samples: Sequence[Sample], predictions: Predictions) -> dict[str, Any]:
        """Accuracies and `mesh_iou` are means over meshes. The others count all places together."""
        meshes = {}
        ious = []
        total = np.zeros((self.outputs, self.outputs), int)
        for sample in samples:
            confusion = self._confusion(sample, predictions[sample])
            total += confusion
            ious.append(overlaps(confusion)[0])
            meshes[sample.name] = self._accuracies(sample, predictions[sample])
        kinds = next(iter(meshes.values()))
        means = {kind: defined_mean(row[kind] for row in meshes.values()) for kind in kinds}
        mesh_iou = dict(zip(self.classes, map(defined_mean, np.transpose(ious)), strict=True))
        return (
            means
            | class_scores(total, self.classes)
            | {"mesh_iou": mesh_iou, "on": self.on, "meshes": meshes}
        )

    def merit(self, scores: Mapping[str, Any]) -> float:
        return scores["face_accuracy" if self.on == "faces" else "vertex_accuracy"]

    def draw(self, run: RunFolder, predictions: Predictions) -> None:
        from learning.training import pictures

        pairs = []
        for sample, prediction in islice(predictions.items(), pictures.PAIRS_SHOWN):
            score = f"{self._accuracies(sample, prediction)['face_accuracy']:.1%}"
            true = labels_on("faces", sample.target, sample.mesh)
            pairs.append(
                pictures.Pair(PurePosixPath(sample.name).stem, score, sample.mesh, prediction.values(), true)
            )
        run.write_figure("segmentations.png", pictures.draw_pairs(pairs, self.labels, self.classes))
        confusion = np.sum([self._confusion(*pair) for pair in predictions.items()], axis=0)
        run.write_figure("confusion.png", pictures.draw_confusion(confusion, self.classes))

    def _classes(self, labels: Ints) -> Ints:
        return np.where(labels == UNLABELLED, UNLABELLED, np.searchsorted(self.labels, labels))

    def _confusion(self, sample: Sample, prediction: Prediction) -> Ints:
        predicted = np.searchsorted(self.labels, prediction.values(self.on))
        return confusion_matrix(self.encoded(sample), predicted, self.outputs)

    def _accuracies(self, sample: Sample, prediction: Prediction) -> dict[str, float]:
        """The share of labelled faces that are right, by number and by area; and that of vertices."""
        faces = labels_on("faces", sample.target, sample.mesh)
        accuracies = {
            "face_accuracy": _share_right(faces, prediction.values("faces"), np.ones(len(faces))),
            "area_accuracy": _share_right(faces, prediction.values("faces"), sample.mesh.areas),
        }
        if self.on == "vertices":
            vertices = labels_on("vertices", sample.target, sample.mesh)
            weights = np.ones(len(vertices))
            accuracies["vertex_accuracy"] = _share_right(vertices, prediction.values("vertices"), weights)
        return accuracies


def _face_accuracies(scores: Mapping[str, Any]) -> Floats:
    return np.array([row["face_accuracy"] for row in scores["meshes"].values()])


def _share_right(true: Ints, predicted: Ints, weights: Floats) -> float:
    weights = weights * (true != UNLABELLED)
    return float(weights @ (true == predicted) / weights.sum()) if weights.any() else np.nan

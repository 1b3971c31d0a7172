"""Correspondence: the network says which patches of a common shape each vertex lies in.

So it is a segmentation with soft labels. Two meshes are matched by their vertices' probabilities.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import combinations
from pathlib import PurePosixPath
from typing import Any, ClassVar, Self

import numpy as np
import torch
from torch import Tensor

from geometry.arrays import Floats, Ints
from geometry.matching.errors import errors_on, is_swapped
from geometry.matching.jobs import write_match
from geometry.matching.pairing import match_subjects
from geometry.matching.result import Match
from geometry.matching.subject import Subject
from hurwitz.errors import InputError
from learning.data.points import read_points, require_alike
from learning.data.samples import Collection, Sample, in_split
from learning.data.signals import UNLABELLED, Place
from learning.tasks import segmentation
from learning.tasks.dense_recipe import DenseRecipe
from learning.tasks.metrics import defined_mean
from learning.tasks.patches import patch_shares
from learning.training.prediction import Prediction
from learning.training.runs import RunFolder, is_first_process
from learning.training.settings import changed
from learning.training.task import Predictions

_SHARED = {"loss": "surface", "on": "vertices", "jitter": 0.05, "drop": 0.0, "epochs": 2, "noise": 0.003}
_QUICK = changed(segmentation.PRESETS["quick"], _SHARED | {"steps": 3500, "maps": 4})
_CPU = changed(_QUICK, {"size": 96, "steps": 3000, "forms": 10, "votes": 16, "vote_maps": 8})
PRESETS = {"quick": _QUICK, "cpu": _CPU, "paper": changed(_CPU, {"size": 128, "steps": 20_000, "batch": 16})}
"""The paper has no such task, so its preset is only a larger one, for a GPU."""

PATCHES = 192
_POINTS_A_PATCH = 4
_LEAST_POINTS = 32

_SOFTENING = 0.35
"""Probabilities are compared at this power, so that a vertex's lesser patches count too."""

_PAIRS_SCORED = 190
"""All the pairs of 20 meshes. Each is scored both ways."""
_POINTS_SCORED = 1000
_MESHES_KEPT = 32

Matches = dict[tuple[int, int], Match]


def descriptors(prediction: Prediction) -> Floats:
    """(n, patches) what `geometry.match` compares."""
    return np.asarray(prediction.vertex_probabilities) ** _SOFTENING


@dataclass(frozen=True)
class Correspondence(segmentation.Segmentation):
    """The classes are the patches. Only training needs the `shares` (points, patches) of the points."""

    shares: Floats | None = field(default=None, compare=False, repr=False)

    name: ClassVar[str] = "correspondence"
    headline: ClassVar[tuple[str, ...]] = ("error", "median_error")
    too_few: ClassVar[str] = "training needs three meshes outside test, as two are held out to be matched"

    @classmethod
    def read_target(cls, sample: Sample) -> Sample:
        return replace(sample, target=read_points(sample))

    @classmethod
    def measure(cls, recipe: DenseRecipe, collection: Collection) -> Self:
        if recipe.signal.augmentation.mirror or recipe.loss == "weighted" or recipe.voting == "majority":
            raise InputError("mirror=true, loss=weighted and voting=majority do not suit a correspondence")
        if len(in_split(collection.samples, "validation")) < 2:
            raise InputError(f"{collection.source}: {cls.too_few}")
        require_alike(collection.samples)
        training = in_split(collection.samples, "train")
        points = len(training[0].target.vertices)
        if points < _LEAST_POINTS:
            raise InputError(
                f"{collection.source}: {points} corresponding points are too few to learn from; "
                "give them to covers match as --landmarks"
            )
        labels = tuple(range(min(PATCHES, points // _POINTS_A_PATCH)))
        shares = patch_shares(training, len(labels))
        return cls(recipe, "vertices", labels, tuple(map(str, labels)), shares=shares)

    def check(self, sample: Sample) -> None:
        """Any points will do, as a mesh is scored only against others of its own split."""

    def check_split(self, samples: Sequence[Sample]) -> None:
        if len(samples) == 1:
            raise InputError(f"{samples[0].source} is alone in its split, with no mesh to be matched to")
        require_alike(samples)

    def encoded(self, sample: Sample, on: Place | None = None) -> Ints:
        return sample.target.at_vertices(len(sample.mesh.vertices))

    def point_losses(self, outputs: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        """The cross-entropy with each point's shares."""
        known = targets != UNLABELLED
        shares = torch.as_tensor(self.shares, device=outputs.device)[targets]
        return -(shares * outputs.movedim(1, -1).log_softmax(dim=-1)).sum(dim=-1) * known, known

    def score(self, samples: Sequence[Sample], predictions: Predictions) -> dict[str, Any]:
        """A pair's error is the mean distance along the target's edges, times 100, at unit area."""
        matches = _matches(tuple(predictions[sample] for sample in samples))
        points = np.random.default_rng(0).permutation(len(samples[0].target.vertices))[:_POINTS_SCORED]
        vertices = [sample.target.vertices[points] for sample in samples]
        pairs: dict[str, dict[str, float]] = {sample.name: {} for sample in samples}
        swapped = 0
        for target, sample in enumerate(samples):
            sources = [source for source, other in matches if other == target]
            found = np.array([matches[source, target].vertices[vertices[source]] for source in sources])
            errors = errors_on(sample.mesh, vertices[target], found)
            swapped += int(is_swapped(errors).sum())
            for source, row in zip(sources, errors, strict=True):
                pairs[samples[source].name][sample.name] = 100 * float(row.mean())
        means = [error for row in pairs.values() for error in row.values()]
        return {
            "error": defined_mean(means),
            "median_error": float(np.median(means)),
            "worst_error": max(means),
            "scored_pairs": len(means),
            "swapped_pairs": swapped,
            "pairs": pairs,
        }

    def merit(self, scores: Mapping[str, Any]) -> float:
        return -scores["error"] / 100

    def write_predictions(self, run: RunFolder, split: str, predictions: Predictions) -> None:
        """SPLIT_predictions/A/B.txt for each pair that is scored, as `covers match A B` writes it."""
        from geometry.matching.pictures import match_figure

        if not is_first_process():
            return
        names = self.file_stems(predictions)
        matches = _matches(tuple(predictions.values()))
        with run.writing():
            for (source, target), found in matches.items():
                name = PurePosixPath(f"{names[source]}/{names[target]}.txt")
                write_match(run.path / f"{split}_predictions" / name, found)
        most_distorted = max(matches.values(), key=lambda found: found.distortion)
        run.write_figure("match.png", match_figure(most_distorted))


@lru_cache(1)
def _matches(predictions: tuple[Prediction, ...]) -> Matches:
    """The matches of the scored pairs, both ways. They are remembered, to be both scored and written."""

    @lru_cache(_MESHES_KEPT)
    def subject(number: int) -> Subject:
        return Subject.of(predictions[number].mesh, descriptors(predictions[number]))  # type: ignore[arg-type]

    matches = {}
    for source, target in _scored_pairs(len(predictions)):
        matches[source, target] = match_subjects(subject(source), subject(target))
        matches[target, source] = matches[source, target].reversed()
    return matches


def _scored_pairs(count: int) -> list[tuple[int, int]]:
    """All pairs or, of many meshes, those that are nearest round a ring of them.

    >>> len(_scored_pairs(20)), len(_scored_pairs(500))
    (190, 500)
    """
    pairs = sorted(combinations(range(count), 2), key=lambda p: min(p[1] - p[0], count - p[1] + p[0]))
    return sorted(pairs[: max(_PAIRS_SCORED, count)])

"""Toric images and their targets as torch Datasets, for a network and a loop of your own."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor
from torch.utils.data import Dataset

from geometry.flattening.pipeline import ALLOWED_LOSS
from hurwitz.errors import InputError
from hurwitz.files import PathLike
from learning.data.cache import Cache
from learning.data.maps import Needs
from learning.data.samples import Sample, checked_samples, in_split, refuse
from learning.data.signals import UNLABELLED, MeshValues
from learning.own_data import DENSE_PRESETS, collect
from learning.tasks.dense import DenseTask
from learning.tasks.registry import TASKS
from learning.tasks.segmentation import Segmentation
from learning.training.preparing import refuse_loss
from learning.training.request import Request
from learning.training.runner import read_collection

_IGNORED = -100
"""The class that torch's losses leave out by default."""


class SurfaceDataset(Dataset[tuple[Tensor, Tensor]]):
    """Meshes as pairs of a toric image (C, N, N) and the target at its pixels.

    For segmentation the target is (N, N) classes, with -100, which torch's losses ignore, where there is no
    label. For regression it is (channels, N, N) values at mean 0 and deviation 1, with NaN where there is
    none. Training images are augmented afresh at each access, from torch's random state.

    Args:
        folder: A folder laid out as for `learning.train`, or a list of `Sample`s or of pairs (mesh, target).
        split: "train", "validation" or "test".
        preset: The recipe whose images are wanted.
        task: "segmentation" or "regression".
        inputs: Names of the user's signals to draw, after the features.
        target: The name of the signal to learn.
        allow_loss: The largest share of a mesh that the default map may starve.
        cache: The folder of prepared data.
        workers: Local processes that prepare it; 0 is one a core.
        **settings: Fields of the preset to change.

    Attributes:
        channels: C.
        items: The samples, in order.
        task: Holds a segmentation's `labels` and `classes`, or a regression's `mean` and `deviation`.

    Examples:
        >>> from geometry.shapes import sphere
        >>> ball = sphere(2)
        >>> samples = [Sample(f"ball {n}", ball, target=ball.vertices[:, n]) for n in range(3)]
        >>> image, values = SurfaceDataset(samples, task="regression", size=32, features="normals")[0]
        >>> tuple(image.shape), tuple(values.shape)
        ((3, 32, 32), (1, 32, 32))
    """

    def __init__(
        self,
        folder: PathLike | Sequence[Any],
        split: str = "train",
        preset: str = "quick",
        *,
        task: str = "segmentation",
        inputs: Sequence[str] = (),
        target: str = "",
        allow_loss: float = ALLOWED_LOSS,
        cache: PathLike | None = None,
        workers: int = 0,
        **settings: Any,
    ) -> None:
        if task not in DENSE_PRESETS:
            raise InputError(f"a dataset's task is {' or '.join(DENSE_PRESETS)}, not {task!r}")
        data = Path(folder) if isinstance(folder, str | os.PathLike) else checked_samples(folder)
        inputs = inputs.split(",") if isinstance(inputs, str) else inputs
        inputs = tuple(inputs if inputs or isinstance(data, Path) else data[0].inputs)
        request = Request(Path(), preset, settings, cache=Cache.at(cache), workers=workers)
        recipe = replace(request.recipe(DENSE_PRESETS[task], inputs=inputs, target=target), loss="pixels")
        read = read_collection(TASKS[task], recipe, collect(data, task, target, inputs))
        self.task = cast(DenseTask, read.task)
        self.items = in_split(read.samples, split)
        if not self.items:
            raise InputError(f"there are no {split} meshes")

        def prepare(samples: Sequence[Sample], needs: Needs) -> list[Any]:
            outcomes = recipe.signal.prepare(samples, needs, request.preparation)
            refuse([outcome.error for outcome in outcomes if outcome.error])
            refuse_loss(self.task, {outcome.job: outcome.value for outcome in outcomes}, allow_loss)
            return [outcome.value for outcome in outcomes]

        # The entries stay in use for as long as the dataset lives.
        self._lease = ExitStack()
        self._lease.enter_context(request.cache.in_use())
        self._training = split == "train"
        varied = Needs(recipe.signal.maps, forms=recipe.signal.forms)
        trained = prepare(in_split(read.samples, "train"), varied if self._training else Needs())
        self._shapes = trained if self._training else prepare(self.items, Needs(1, 1, self.task.on))
        self._images = recipe.signal.measure(trained)
        self._targets = [_for_torch(self.task.encoded(sample)) for sample in self.items]
        self.channels = self._images.channels

    def __getstate__(self) -> dict[str, Any]:
        """A loader's worker gets a copy without the lease."""
        return vars(self) | {"_lease": None}

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, index: int) -> tuple[Tensor, Tensor]:
        shape = self._shapes[index]
        drawing = self._images.drawing
        if self._training:
            generator = np.random.default_rng(int(torch.randint(2**62, ())))
            number = int(generator.integers(drawing.maps))
            form = int(generator.integers(drawing.forms))
            view = self._images.view(shape, number, drawing.augmentation, generator, form)
        else:
            view = self._images.view(shape)
        pixels = torch.from_numpy(view.draw(shape.carried(MeshValues(self._targets[index], self.task.on))))
        return view.image, pixels.movedim(-1, 0) if pixels.is_floating_point() else pixels

    def surface(self, index: int) -> tuple[csr_array, Tensor]:
        """The matrix that `learning.lift` takes for the image `index`, and the target at its rows.

        The rows are the mesh's triangles or its vertices, as `task.on` says.
        """
        if self._training:
            raise InputError("training images change at each access; only the other splits can be lifted")
        return self._shapes[index].lift(0, self.task.on), torch.from_numpy(self._targets[index])


class SegmentationDataset(SurfaceDataset):
    """A `SurfaceDataset` of labels, which are on the triangles unless `on="vertices"` is set.

    Attributes:
        labels: The label files' value for each class.
        names: The name of each class.

    Examples:
        >>> from geometry.shapes import sphere
        >>> ball = sphere(2)
        >>> samples = [Sample(f"ball {n}", ball, target=ball.centres[:, n] > 0) for n in range(3)]
        >>> SegmentationDataset(samples, size=32, maps=1, forms=1).labels
        [0, 1]
    """

    def __init__(
        self, folder: PathLike | Sequence[Any], split: str = "train", preset: str = "quick", **options: Any
    ) -> None:
        options.setdefault("on", "faces")
        super().__init__(folder, split, preset, task="segmentation", **options)
        assert isinstance(self.task, Segmentation)
        self.labels = list(self.task.labels)
        self.names = list(self.task.classes)


def _for_torch(target: np.ndarray) -> np.ndarray:
    return target if target.dtype.kind == "f" else np.where(target == UNLABELLED, _IGNORED, target)

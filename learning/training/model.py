"""A trained network, with all that it needs to read a mesh."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from torch import nn

from geometry.flattening.pipeline import ALLOWED_LOSS
from hurwitz.errors import InputError
from learning.data.cache import Cache
from learning.data.samples import Preparation, Sample
from learning.data.scanning import inputs_beside
from learning.training.prediction import Prediction
from learning.training.preparing import prepare_shapes, refuse_loss
from learning.training.task import Images, Task


def build_network(task: Task, images: Images, pretrained: bool) -> nn.Module:
    """The task's network, carrying whatever tensors its images need."""
    network = task.network_for(images, pretrained)
    for name, tensor in images.state()[1].items():
        network.register_buffer(name, tensor)
    return network


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A trained run of any task. `learning.load` makes one.

    Attributes:
        network: The `torch.nn.Module`, in evaluation mode. It takes images (B, C, N, N).
        task: The task, with its `name`, its `recipe` and its classes.
        images: What turns a prepared shape into the network's input.

    Examples:
        >>> model = learning.load("runs/mine")  # doctest: +SKIP
        >>> model.predict("new.obj").faces  # doctest: +SKIP
        array([3, 3, 1, ..., 2, 2, 2])
    """

    network: nn.Module
    task: Task
    images: Images

    @property
    def inputs(self) -> tuple[str, ...]:
        """The names of the signals that `predict` needs beside a mesh."""
        return self.task.recipe.signal.inputs

    def predict(
        self,
        mesh: Any,
        inputs: Mapping[str, Any] | None = None,
        *,
        votes: int | None = None,
        allow_loss: float = ALLOWED_LOSS,
    ) -> Prediction:
        """Apply the network to one mesh. Nothing is written.

        Args:
            mesh: A path, a `Mesh`, a pair (vertices, faces), a trimesh object or PyTorch Geometric data.
            inputs: Each of the signals that the run was trained on: an array (count,) or (count, C) on
                the vertices or faces, or a file. By default, a path's are looked for beside it.
            votes: How many images of the mesh to combine. By default, as in the run's own scores.
            allow_loss: The largest share of the mesh that the default map may starve.

        Returns:
            Labels or values on faces and vertices, or a class; probabilities, embeddings and repairs.

        Raises:
            InputError: The mesh or a signal cannot be used, or too much of the mesh would be starved.
        """
        if isinstance(mesh, str | os.PathLike):
            mesh = Path(mesh)
            inputs = inputs_beside(mesh, self.inputs) | dict(inputs or {})
        if votes is not None and votes < 1:
            raise InputError(f"votes must be positive, not {votes}")
        sample = self.task.recipe.signal.read(Sample("the mesh", mesh, inputs=inputs or {}))
        shapes, errors = prepare_shapes(self.task, [sample], False, Preparation(Cache.in_memory()))
        if errors:
            raise InputError(errors[sample])
        refuse_loss(self.task, shapes, allow_loss)
        return self.predict_shapes([shapes[sample]], votes, embed=True)[0]

    def predict_shapes(
        self, shapes: Sequence[Any], votes: int | None = None, embed: bool = False
    ) -> list[Prediction]:
        """Apply the network to `shapes` that are prepared already, with so many `votes`, and `embed` them."""
        return self.task.predict(self.network, self.images, shapes, votes or self.task.recipe.votes, embed)

    def __repr__(self) -> str:
        recipe = self.task.recipe
        size = recipe.signal.size
        return f"Model({self.task.name}, {recipe.network} on {self.images.channels} x {size} x {size} images)"

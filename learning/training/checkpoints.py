"""Checkpoints: safetensors files, so they hold no pickle.

The header holds the run's card: a JSON object with the task, the recipe, and all else that is needed to
rebuild the network and its input.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hurwitz.errors import InputError
from hurwitz.files import PathLike, write_file
from learning.training.released import upgraded

if TYPE_CHECKING:
    from torch import Tensor

FORMAT_VERSION = 2
MODEL = "model.safetensors"
"""The network that scored best on validation data."""
STATE = "state.safetensors"
"""The latest network and optimiser, from which training resumes."""

Card = dict[str, Any]


def save_checkpoint(path: Path, tensors: Mapping[str, "Tensor"], card: Card) -> None:
    """Write tensors and a card, atomically."""
    from safetensors.torch import save

    plain = {name: tensor.detach().cpu().contiguous().clone() for name, tensor in tensors.items()}
    write_file(path, save(plain, {"card": json.dumps(card | {"format_version": FORMAT_VERSION})}))


def checkpoint_of(run: PathLike) -> Path:
    """The file itself, or a run folder's best network."""
    path = Path(run) / MODEL if Path(run).is_dir() else Path(run)
    if not path.exists():
        raise InputError(f"{run}: not a trained run, as there is no {path}")
    return path


def read_card(run: PathLike) -> Card:
    """The card of a run folder or of one checkpoint, in today's layout whatever its `format_version`."""
    path = checkpoint_of(run)
    from safetensors import SafetensorError, safe_open

    try:
        with safe_open(path, "numpy") as file:
            card = json.loads((file.metadata() or {})["card"])
        version = card["format_version"]
        if version > FORMAT_VERSION:
            raise InputError(f"{path}: written by a later release (format {version}); upgrade")
        if version < 1 or not isinstance(card["task"], str):
            raise ValueError(version)
        return upgraded(card) if version == 1 else card
    except InputError:
        raise
    except (SafetensorError, LookupError, ValueError, TypeError, AttributeError) as error:
        raise InputError(f"{path}: damaged, or not a checkpoint of this program") from error


def read_weights(run: PathLike) -> dict[str, "Tensor"]:
    """The tensors of a run folder or of one checkpoint, which are all finite.

    They are copies. Windows cannot replace a file while a tensor is still mapped from it.
    """
    from safetensors.torch import load_file

    path = checkpoint_of(run)
    tensors = {name: tensor.clone() for name, tensor in load_file(path).items()}
    for name, tensor in tensors.items():
        if not tensor.isfinite().all():
            raise InputError(f"{path}: damaged, as its tensor {name} is not finite")
    return tensors

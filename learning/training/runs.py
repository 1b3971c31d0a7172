"""The files of a run folder.

A checkpoint is a safetensors file, so it holds no pickle. Its header holds the run's card: a JSON
object with the task, the recipe, and all else that is needed to rebuild the network and its input.
"""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hurwitz.errors import InputError
from hurwitz.files import PathLike, write_file

if TYPE_CHECKING:
    from torch import Tensor

FORMAT_VERSION = 1
MODEL = "model.safetensors"
"""The network that scored best on validation data."""
STATE = "state.safetensors"
"""The latest network and optimiser, from which training resumes."""

Card = dict[str, Any]


def save_checkpoint(path: Path, tensors: Mapping[str, "Tensor"], card: Card) -> None:
    from safetensors.torch import save

    plain = {name: tensor.detach().cpu().contiguous().clone() for name, tensor in tensors.items()}
    write_file(path, save(plain, {"card": json.dumps(card | {"format_version": FORMAT_VERSION})}))


def _checkpoint(run: PathLike) -> Path:
    path = Path(run) / MODEL if Path(run).is_dir() else Path(run)
    if not path.exists():
        raise InputError(f"{run}: not a trained run, as there is no {path}")
    return path


def read_card(run: PathLike) -> Card:
    """The card of a run folder, or of one checkpoint."""
    path = _checkpoint(run)
    from safetensors import SafetensorError, safe_open

    try:
        with safe_open(path, "numpy") as file:
            card = json.loads((file.metadata() or {})["card"])
    except (SafetensorError, KeyError, ValueError) as error:
        raise InputError(f"{path}: damaged, or not a checkpoint of this program") from error
    if card["format_version"] > FORMAT_VERSION:
        raise InputError(f"{path}: written by a later release (format {card['format_version']}); upgrade")
    return card


def read_weights(run: PathLike) -> dict[str, "Tensor"]:
    """The state dict of a run folder, or of one checkpoint."""
    from safetensors.torch import load_file

    return load_file(_checkpoint(run))


def check_folder(out: Path, card: Card) -> None:
    """Refuse a folder that holds a run which disagrees with this card, or with this part of one."""
    out.mkdir(parents=True, exist_ok=True)
    if not (out / STATE).exists():
        if (out / MODEL).exists():
            raise InputError(f"{out} holds a network but no {STATE} to resume from; choose a new folder")
        return
    stored = read_card(out / STATE)
    for name, value in json.loads(json.dumps(card)).items():
        if (old := stored.get(name)) != value:
            if isinstance(value, dict) and isinstance(old, dict):
                name = next(key for key in value | old if old.get(key) != value.get(key))
            raise InputError(f"{out} holds another run (its {name!r} differs); choose a new folder")


def write_json(path: Path, content: Any) -> None:
    write_file(path, json.dumps(content, indent=1) + "\n")


def write_table(path: Path, header: Sequence[str], rows: Sequence[Sequence[str]], note: str = "") -> None:
    """A Markdown table, with a paragraph below it."""
    lines = [f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows)]
    write_file(path, "\n".join([*lines, "", note]).strip() + "\n")


def write_curves(out: Path, history: Sequence[Mapping[str, float]]) -> None:
    """The learning curves, as history.json and curves.png."""
    from matplotlib.figure import Figure

    from geometry.figures.pictures import save

    write_json(out / "history.json", history)
    figure = Figure(figsize=(8, 3), layout="constrained")
    titles = {"loss": "training loss", "validation": "validation score"}
    for axes, (name, title) in zip(figure.subplots(1, 2), titles.items(), strict=True):
        axes.plot([row["step"] for row in history], [row[name] for row in history], marker=".")
        axes.set(xlabel="step", title=title)
    save(figure, out / "curves.png")

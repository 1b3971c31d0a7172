"""The run folder: its one guard, and the files that every run writes."""

import json
import math
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hurwitz import authorship, guard
from hurwitz.errors import InputError
from hurwitz.files import write_file
from learning.training.checkpoints import MODEL, STATE, Card, read_card
from learning.training.report import Report

if TYPE_CHECKING:
    from matplotlib.figure import Figure

METRICS = "metrics.json"
INDEX = "index.npz"

_RELEASED_FILES = (METRICS, INDEX, "history.json", "curves.png", "table.md", "segmentations.png")
_RELEASED_FOLDERS = ("covers/test_perturbed",)
_USUAL_FILES = (*_RELEASED_FILES, "values.png", "confusion.png", "match.png")


def is_first_process() -> bool:
    """Under torchrun, only the first process writes and prints."""
    return os.environ.get("RANK", "0") == "0"


@dataclass(frozen=True)
class RunFolder:
    """A folder that belongs to one run. In any process but the first, its writers do nothing.

    Attributes:
        path: The folder.
        identity: What makes the run this one: its task, recipe, seed, and a digest of its data.
    """

    path: Path
    identity: Card

    @classmethod
    def claim(cls, path: Path, identity: Card) -> "RunFolder":
        """Refuse a folder that holds another run, or a user's files under the names that runs write.

        Nothing is written, so a job that fails before its first result leaves the folder free. A part
        of an identity may be claimed before the rest is known.
        """
        identity = json.loads(json.dumps(identity))
        if (path / MODEL).exists() and not (path / STATE).exists():
            raise InputError(f"{path} holds a network but no {STATE} to resume from; choose a new folder")
        stored = stored_identity(path)
        if stored is not None:
            if name := _difference(stored, identity):
                raise InputError(f"{path} holds another run (its {name!r} differs); choose a new folder")
            if stored.get("format_version") == 1:
                _adopt(path)
        if is_first_process():
            guard.check(*(path / name for name in _USUAL_FILES))
        return cls(path, identity)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Guard and sign whatever the block writes atomically in the folder. For the first process only."""
        with guard.guarded(folder=self.path):
            yield

    def write(self, name: str, content: str | bytes) -> None:
        """Write a file, unless one that we did not write is in its way."""
        if is_first_process():
            with self.writing():
                write_file(self.path / name, content)

    def write_metrics(self, metrics: Mapping[str, Any]) -> Report:
        """Write metrics.json, with the run's identity under "run", and return what it holds."""
        brief = {name: value for name, value in self.identity.items() if metrics.get(name) is None}
        report = plain_report({**metrics, "run": brief})
        self.write(METRICS, json.dumps(report, indent=1) + "\n")
        return report

    def write_table(self, header: Sequence[str], rows: Sequence[Sequence[str]], note: str = "") -> None:
        """Write table.md: a Markdown table, with a paragraph below it."""
        self.write("table.md", f"{markdown_table(header, rows)}\n\n{note}".strip() + "\n")

    def write_figure(self, name: str, figure: "Figure") -> None:
        """Write a picture."""
        from geometry.figures.pictures import save

        if is_first_process():
            with self.writing():
                save(figure, self.path / name)

    def write_curves(self, history: Sequence[Mapping[str, float]]) -> None:
        """Write the learning curves, as history.json and curves.png."""
        from matplotlib.figure import Figure

        self.write("history.json", json.dumps(history, indent=1) + "\n")
        figure = Figure(figsize=(8, 3), layout="constrained")
        titles = {"loss": "training loss", "validation": "validation score"}
        for axes, (name, title) in zip(figure.subplots(1, 2), titles.items(), strict=True):
            axes.plot([row["step"] for row in history], [row[name] for row in history], marker=".")
            axes.set(xlabel="step", title=title)
        self.write_figure("curves.png", figure)


def stored_identity(path: Path) -> Card | None:
    """The card of the run in a folder; for a run that trains no network, what its metrics say of it."""
    if (path / STATE).exists():
        return read_card(path / STATE)
    try:
        metrics = json.loads((path / METRICS).read_bytes())
        if "run" in metrics:
            return metrics | metrics["run"]
        if "methods" in metrics and "thresholds" in metrics:  # A cycle experiment of format 1.
            recipe = metrics["recipe"]
            return {"seed": recipe.pop("seed"), "recipe": recipe, "format_version": 1}
    except OSError, ValueError, TypeError, KeyError:
        pass  # It is not ours, and the guard says so if it is in the way.
    return None


def plain_report(metrics: Mapping[str, Any]) -> Report:
    """Metrics as JSON would return them. A figure that is not defined is None, as JSON has no NaN."""

    def plain(value: Any) -> Any:
        if isinstance(value, Mapping):
            return {str(name): plain(item) for name, item in value.items()}
        if isinstance(value, list | tuple):
            return [plain(item) for item in value]
        return None if isinstance(value, float) and not math.isfinite(value) else value

    return Report(plain(metrics))


def markdown_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """A table's lines, without a final line break."""
    return "\n".join(f"| {' | '.join(map(_cell, row))} |" for row in (header, ["---"] * len(header), *rows))


def _difference(stored: Card, identity: Card) -> str | None:
    """The name of the first thing that differs. Format 1 recorded less, and is judged by what it has."""
    lenient = stored.get("format_version") == 1
    for name, value in identity.items():
        old = stored.get(name)
        if old == value or (lenient and old is None):
            continue
        if not (isinstance(value, dict) and isinstance(old, dict)):
            return name
        return next(key for key in value | old if old.get(key) != value.get(key) or key not in old)
    return None


def _adopt(path: Path) -> None:
    """Format 1 signed nothing. The files under its names in one of its run folders are ours."""
    if not is_first_process() or (path / authorship.RECEIPTS / "written").exists():
        return
    lists = [file for folder in _RELEASED_FOLDERS for file in (path / folder).glob("*")]
    for file in (*(path / name for name in _RELEASED_FILES), *lists):
        if file.is_file():
            authorship.sign(file, file, path)


def _cell(text: str) -> str:
    """Text that stays in its cell, and is no markup other than bold."""
    return " ".join(text.split()).replace("|", "\\|").replace("<", "&lt;").replace("](", "]\\(")

"""Commands that train and apply networks."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from learning.dispatch import BENCHMARKS
from surface_covers.options import EXISTING, EXISTING_FOLDER, FOLDER, PATH


def _settings(context: click.Context, _option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for pair in pairs:
        name, equals, text = pair.partition("=")
        if not equals:
            raise click.BadParameter(f"expected NAME=VALUE, not {pair!r}")
        if name in {parameter.name for parameter in context.command.params}:
            raise click.BadParameter(f"{name} is not a setting of the preset; see --help")
        settings[name.strip().replace("-", "_")] = _value(text.strip())
    return settings


def _value(text: str) -> Any:
    """A number, a truth value, a list with commas, or else the text; a ramification type stays text."""
    if text.startswith(("[[", "(")):
        return text
    if "," in text:
        return [_value(item.strip()) for item in text.strip("[]").split(",") if item.strip()]
    try:
        return json.loads(text.lower() if text in ("True", "False") else text)
    except ValueError:
        return text


def training_options(command: Callable[..., Any]) -> Callable[..., Any]:
    options = [
        click.option(
            "--preset", type=click.Choice(["quick", "cpu", "paper"]), default="quick", show_default=True
        ),
        click.option("-o", "--out", type=FOLDER, required=True, help="The run folder; a rerun resumes it."),
        click.option("--seed", type=click.IntRange(min=0), help="[default: 0]"),
        click.option("--cache", type=FOLDER, help="Where maps are kept.  [default: ~/.cache/surface-covers]"),
        click.option(
            "--workers",
            type=click.IntRange(min=0),
            help="Processes that prepare data.  [default: one a core]",
        ),
        click.option("--scheduler", metavar="ADDRESS", help="Prepare the data on this Dask cluster."),
        click.option(
            "--set",
            "settings",
            metavar="NAME=VALUE",
            multiple=True,
            callback=_settings,
            help="Change one setting of the preset, as in steps=500; may be repeated.",
        ),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def _given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _print_figures(metrics: dict[str, Any]) -> None:
    if os.environ.get("RANK", "0") == "0":  # torchrun's first process speaks for all
        for name, value in metrics.items():
            if not isinstance(value, dict | list):
                click.echo(f"{name}: {round(value, 4) if isinstance(value, float) else value}")


@click.command()
@click.argument("name", type=click.Choice(list(BENCHMARKS)))
@click.option("--data", type=EXISTING_FOLDER, required=True, help="The benchmark's folder.")
@training_options
def reproduce(
    name: str, data: Path, preset: str, out: Path, settings: dict[str, Any], **options: Any
) -> None:
    """Prepare, train and evaluate a benchmark; write OUT/metrics.json."""
    from learning import dispatch

    _print_figures(dispatch.reproduce(name, data, preset, out, **settings | _given(options)))


@click.command()
@click.argument("folder", type=EXISTING_FOLDER, required=False)
@click.option("--data", type=EXISTING_FOLDER, help="The same as FOLDER.")
@training_options
def train(
    folder: Path | None, data: Path | None, preset: str, out: Path, settings: dict[str, Any], **options: Any
) -> None:
    """Train on your own meshes.

    For segmentation, FOLDER holds a label file for each mesh, with the same stem and a label a face.
    For classification, it holds a subfolder of meshes for each class. Meshes in a folder named test
    are scored, and never trained on.
    """
    from learning import dispatch

    if (source := folder or data) is None or (folder and data):
        raise click.UsageError("give one folder of meshes")
    _print_figures(dispatch.train(source, preset, out, **settings | _given(options)))


@click.command()
@click.argument("run", type=EXISTING)
@click.argument("meshes", nargs=-1, required=True, type=PATH)
@click.option("-o", "--out", type=FOLDER, help="Where labels are written.  [default: RUN/predictions]")
@click.option("--workers", type=click.IntRange(min=0), help="Local processes; 0 is one a core.")
def predict(run: Path, meshes: tuple[Path, ...], out: Path | None, **options: Any) -> int:
    """Label meshes with a trained run.

    A segmentation run writes a label for each face and a coloured PLY; a classification run prints
    each mesh's class.
    """
    from learning import dispatch

    code = 0
    for outcome in dispatch.predict(run, meshes, out, **_given(options)):
        click.echo(f"covers: {outcome.error}" if outcome.error else outcome.value, err=bool(outcome.error))
        code = 2 if outcome.error else code
    return code


COMMANDS: list[click.Command] = [reproduce, train, predict]

"""Commands that train and apply networks."""

import json
from collections.abc import Callable, Sequence
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import learning
from surface_covers.options import EXISTING, EXISTING_FOLDER, FOLDER, PATH

if TYPE_CHECKING:
    from learning.training.report import Report

_CLASSES_PRINTED = 60
_MESHES_NAMED = 3
_NOTABLE_LOSS = 0.001
"""A starved share from which a mesh is named."""


def _settings(context: click.Context, _option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for pair in pairs:
        name, equals, text = pair.partition("=")
        if not equals:
            raise click.BadParameter(f"expected NAME=VALUE, not {pair!r}")
        name = name.strip().replace("-", "_")
        if name in {"name", "data", "out"} | {parameter.name for parameter in context.command.params}:
            raise click.BadParameter(f"{name} is not a setting of the preset; see --help")
        settings[name] = text.strip() if name in ("type", "gluing") else _value(text.strip())
    return settings


def _value(text: str) -> Any:
    """A number, a truth value, a list with commas, or else the text."""
    if "," in text:
        return [_value(item.strip()) for item in text.strip("[]").split(",") if item.strip()]
    try:
        return json.loads(text.lower() if text in ("True", "False") else text)
    except ValueError:
        return text


def _options(*options: Callable[..., Any]) -> Callable[..., Any]:
    """One decorator that gives a command all these options, in this order."""
    return lambda command: reduce(lambda inner, option: option(inner), reversed(options), command)


_cache_option = click.option(
    "--cache", type=FOLDER, help="Where prepared data is kept.  [default: see covers cache]"
)
_preparing_options = _options(
    _cache_option,
    click.option(
        "--workers", type=click.IntRange(min=0), help="Processes that prepare data.  [default: one a core]"
    ),
    click.option("--scheduler", metavar="ADDRESS", help="Prepare the data on this Dask cluster."),
)
_training_options = _options(
    click.option(
        "--preset", type=click.Choice(["quick", "cpu", "paper"]), default="quick", show_default=True
    ),
    click.option("-o", "--out", type=FOLDER, required=True, help="The run folder; a rerun resumes it."),
    click.option("--seed", type=click.IntRange(min=0), help="[default: 0]"),
    click.option(
        "--set",
        "settings",
        metavar="NAME=VALUE",
        multiple=True,
        callback=_settings,
        help="Change one setting of the preset, as in steps=500; may be repeated.",
    ),
    _preparing_options,
)
_loss_option = click.option(
    "--allow-loss",
    type=click.FloatRange(0, 1),
    metavar="SHARE",
    help="Accept a default map that starves up to this share of a mesh.  [default: 0.05]",
)


def _given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _print_report(report: "Report") -> None:
    """The single figures, then each class's scores; and, as notes, the meshes that were changed."""
    from learning.training.runs import is_first_process

    if not is_first_process():
        return
    for name, text in report.figures():
        click.echo(f"{name}: {text}")
    for name, iou in list(report.get("iou", {}).items())[:_CLASSES_PRINTED]:
        if iou is not None:
            click.echo(f"class {name}: IoU {iou:.4f}, Dice {report['dice'][name]:.4f}")
    starved = report.get("starved", {})
    repairs = report.get("repairs", {})
    changed = [name for name, share in starved.items() if share >= _NOTABLE_LOSS]
    changed += [name for name in repairs if name not in changed]
    for name in changed[:_MESHES_NAMED]:
        _note_changes(name, repairs.get(name, ()), starved.get(name, 0))
    if len(changed) > _MESHES_NAMED:
        click.echo(
            f"and {len(changed) - _MESHES_NAMED} more: see repairs and starved in the report", err=True
        )


def _note_changes(mesh: object, repairs: Sequence[str], starved_share: float) -> None:
    click.echo(f"{mesh}: {', '.join(repairs) or 'no repairs'}; {starved_share:.1%} starved", err=True)


@click.command()
@click.argument("name")
@click.option("--data", type=EXISTING_FOLDER, help="The benchmark's folder.  [default: download it]")
@_training_options
def reproduce(
    name: str, data: Path | None, preset: str, out: Path, settings: dict[str, Any], **options: Any
) -> None:
    """Prepare, train and evaluate a benchmark; write OUT/metrics.json.

    NAME is humans, intra, faust, modelnet, shrec11, shrec17, correspondence, matching or views; or paper,
    which runs whatever data is at hand and writes OUT/report.md.
    """
    _print_report(learning.reproduce(name, data, preset, out, **settings | _given(options)))


@click.command()
@click.argument("folder", type=EXISTING_FOLDER, required=False)
@click.option("--data", type=EXISTING_FOLDER, help="The same as FOLDER.")
@click.option(
    "--task",
    metavar="TASK",
    help="segmentation, regression, classification or correspondence.  [default: by the data]",
)
@click.option(
    "--inputs", metavar="A,B", help="Signals that the network sees: STEM.A.*, or the mesh's field A."
)
@click.option("--target", metavar="C", help="The signal to learn.  [default: the label file STEM.*]")
@click.option(
    "--folds", type=click.IntRange(min=2), help="Cross-validate the training meshes in so many runs."
)
@_loss_option
@_training_options
def train(
    folder: Path | None, data: Path | None, preset: str, out: Path, settings: dict[str, Any], **options: Any
) -> None:
    """Train on your own meshes.

    For segmentation or regression, FOLDER holds a file for each mesh with the same stem, and a label
    or values for each face or vertex. For classification, it holds a subfolder of meshes for each class.
    Meshes in a folder named test, or listed in test.txt, are scored and never trained on.
    """
    source = folder or data
    if source is None or (folder and data):
        raise click.UsageError("give one folder of meshes")
    _print_report(learning.train(source, preset, out, **settings | _given(options)))


@click.command()
@click.argument("run", type=EXISTING)
@click.argument("data", type=EXISTING_FOLDER)
@click.option("-o", "--out", type=FOLDER, help="A folder for metrics.json, the predictions and pictures.")
@click.option(
    "--split",
    type=click.Choice(["train", "validation", "test", "all"]),
    help="The meshes to score.  [default: test, or all if there is none]",
)
@click.option("--json", "as_json", is_flag=True, help="Print the whole report as JSON.")
@_loss_option
@_preparing_options
def evaluate(run: Path, data: Path, out: Path | None, as_json: bool, **options: Any) -> None:
    """Score a trained run on a folder that is laid out as for train."""
    report = learning.evaluate(run, data, out, **_given(options))
    if as_json:
        click.echo(json.dumps(report, indent=1))
    else:
        _print_report(report)


@click.command()
@click.argument("run", type=EXISTING)
@click.argument("meshes", nargs=-1, required=True, type=PATH)
@click.option("-o", "--out", type=FOLDER, help="Where predictions are written.  [default: RUN/predictions]")
@click.option(
    "--on",
    type=click.Choice(["vertices", "faces", "polygons"]),
    help="Write a value for each of these.  [default: polygons]",
)
@click.option("--confidence", is_flag=True, help="Also write the probability of each label.")
@click.option("--picture", is_flag=True, help="Also draw each mesh in its predicted colours.")
@_loss_option
@click.option("--workers", type=click.IntRange(min=0), help="Local processes; 0 is one a core.")
def predict(run: Path, meshes: tuple[Path, ...], out: Path | None, **options: Any) -> int:
    """Apply a trained run to meshes, or to folders of them.

    A segmentation or regression run writes a value for each polygon and a coloured PLY; a classification
    run prints each mesh's class.
    """
    results = learning.predict(run, meshes, out, **_given(options))
    for result in results:
        if result.error:
            click.echo(f"covers: {result.error}", err=True)
            continue
        click.echo(result.value)
        if result.starved_share is not None:
            _note_changes(result.job, result.repairs, result.starved_share)
    return 2 if any(result.error for result in results) else 0


@click.command()
@_cache_option
@click.option("--clear", is_flag=True, help="Delete every entry that no running job uses.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def cache(cache: Path | None, clear: bool, as_json: bool) -> None:
    """Show or clear the cache of prepared data.

    It is in $COVERS_CACHE, or else in the platform's folder for caches. After each run, the entries that
    were used longest ago are evicted, down to $COVERS_CACHE_LIMIT gigabytes.
    """
    from learning.data.cache import Cache, size_limit

    store = Cache.at(cache)
    limit = size_limit()
    freed = store.trim(0) if clear else 0
    kinds = {
        kind: {"entries": len(sizes), "bytes": sum(sizes)} for kind, sizes in sorted(store.sizes().items())
    }
    total = sum(kind["bytes"] for kind in kinds.values())
    if as_json:
        summary = {"folder": str(store.root), "bytes": total, "limit": limit, "freed": freed, "kinds": kinds}
        click.echo(json.dumps(summary, indent=1))
        return
    if clear:
        click.echo(f"freed {freed / 1e6:,.1f} MB")
    click.echo(f"{store.root}: {total / 1e6:,.1f} MB of at most {limit / 1e6:,.0f} MB")
    for name, kind in kinds.items():
        click.echo(f"{name}: {kind['entries']:,} entries, {kind['bytes'] / 1e6:,.1f} MB")


COMMANDS: list[click.Command] = [reproduce, train, evaluate, predict, cache]

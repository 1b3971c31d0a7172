"""The path types, batch options and reporting that commands share."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from hurwitz.batch_files import Converted


PATH = click.Path(path_type=Path)
EXISTING = click.Path(exists=True, path_type=Path)
FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)
EXISTING_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


def batch_options[Command: Callable[..., Any]](command: Command) -> Command:
    """Give a command the parameters `workers` and `scheduler`."""
    workers = click.option(
        "--workers",
        type=click.IntRange(min=0),
        default=1,
        show_default=True,
        help="Local processes; 0 is one a core.",
    )
    scheduler = click.option(
        "--scheduler", metavar="ADDRESS", help="Run on this Dask cluster, which must see the same files."
    )
    return workers(scheduler(command))


def report(results: Iterable["Converted"]) -> int:
    """Print each output's path, then each failure and a summary. Return the exit code."""
    written = 0
    skipped = 0
    errors = []
    for result in results:
        if result.error is not None:
            errors.append(result.error)
            continue
        click.echo(result.target)
        if result.skipped:
            skipped += 1
        else:
            written += 1
    for error in errors:
        click.echo(f"covers: {error}", err=True)
    click.echo(f"{written} written, {skipped} up to date, {len(errors)} failed", err=True)
    return 2 if errors else 0

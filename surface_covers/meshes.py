"""The command that examines a mesh."""

import json
from dataclasses import asdict
from pathlib import Path

import click

from surface_covers.options import PATH


@click.command()
@click.argument("mesh", type=PATH)
@click.option("--json", "as_json", is_flag=True, help="Print the same facts as JSON.")
def inspect(mesh: Path, as_json: bool) -> None:
    """Explain a mesh's topology, and what repair would do."""
    from geometry import io, repair

    report = repair.inspect(io.read_mesh(mesh))
    click.echo(json.dumps(asdict(report)) if as_json else str(report))


COMMANDS: list[click.Command] = [inspect]

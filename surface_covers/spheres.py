"""Commands on spherical signals and shape retrieval."""

import json
from pathlib import Path
from typing import Any

import click

from hurwitz.errors import require
from surface_covers.options import EXISTING, EXISTING_FOLDER, PATH, batch_options, report


@click.command()
@click.argument("meshes", nargs=-1, required=True, type=PATH)
@click.option("-o", "--out", type=PATH, default="raycast", show_default=True, help="A folder, or one .npz.")
@click.option("--size", type=click.IntRange(min=1), default=128, show_default=True, help="Pixels a side.")
@click.option("--type", "gluing", metavar="TYPE", help="A ramification type or gluing.  [default: [[1,2]^6]]")
@click.option(
    "--projection",
    type=click.Choice(["toric", "equirectangular", "octahedral"]),
    default="toric",
    show_default=True,
)
@click.option("--engine", type=click.Choice(["sweep", "embree"]), default="sweep", show_default=True)
@click.option("--preview/--no-preview", default=None, help="Also draw a .png.  [default: for one mesh]")
@batch_options
def raycast(meshes: tuple[Path, ...], out: Path, preview: bool | None, **options: Any) -> int:
    """Write the six-channel spherical signal of triangle soups, or of folders of them, as images."""
    from geometry.sphere.files import raycast_files

    alone = len(meshes) == 1 and not meshes[0].is_dir()
    return report(raycast_files(meshes, out, preview=alone if preview is None else preview, **options))


@click.command()
@click.argument("run", type=EXISTING)
@click.argument("mesh", type=EXISTING)
@click.option("-n", "--count", type=click.IntRange(min=1), default=10, show_default=True)
def retrieve(run: Path, mesh: Path, count: int) -> None:
    """List the shapes of a classification run that are nearest to a mesh: name, class, similarity."""
    for module in ("torch", "timm", "accelerate"):
        require(module, "learning")
    from learning.classification import search

    for neighbour in search.retrieve(run, mesh, count):
        click.echo(f"{neighbour.name}\t{neighbour.label}\t{neighbour.similarity:.3f}")


@click.command()
@click.argument("lists", type=EXISTING_FOLDER)
@click.option("--labels", type=EXISTING, required=True, help="SHREC17's all.csv, or one split's table.")
def score(lists: Path, labels: Path) -> None:
    """Score a folder of SHREC17 ranked lists, such as METHOD/test_perturbed, by the official rules."""
    from learning.classification.retrieval import score_lists

    click.echo(json.dumps(score_lists(lists, labels), indent=1))


COMMANDS: list[click.Command] = [raycast, retrieve, score]

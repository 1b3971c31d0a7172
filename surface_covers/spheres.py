"""Commands on spherical signals and shape retrieval."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from surface_covers.options import EXISTING, EXISTING_FOLDER, PATH, batch_options, report

if TYPE_CHECKING:
    from hurwitz.batch_files import Converted


@click.command()
@click.argument("shapes", nargs=-1, required=True, type=PATH)
@click.option("-o", "--out", type=PATH, default="raycast", show_default=True, help="A folder, or one .npz.")
@click.option("--size", type=click.IntRange(min=1), default=128, show_default=True, help="Pixels a side.")
@click.option(
    "--type",
    "--gluing",
    "type",
    metavar="TYPE",
    help="A ramification type, a gluing, or auto for the searched grid.  [default: [[1,2]^6]]",
)
@click.option(
    "--projection",
    type=click.Choice(["toric", "equirectangular", "octahedral"]),
    default="toric",
    show_default=True,
    help="A cover of the sphere, or one of two unfoldings with cuts.",
)
@click.option("--preview/--no-preview", default=None, help="Also draw a .png.  [default: for one shape]")
@batch_options
def raycast(
    shapes: tuple[Path, ...],
    out: Path,
    preview: bool | None,
    workers: int,
    scheduler: str | None,
    **grid: Any,
) -> int:
    """Write the six-channel spherical image of meshes or point clouds, or of folders of them."""
    from geometry.sphere.files import RaycastJob, raycast_files

    alone = len(shapes) == 1 and not shapes[0].is_dir()
    job = RaycastJob(**grid, preview=preview if alone else bool(preview))
    return report(map(_remark, raycast_files(shapes, out, job, workers=workers, scheduler=scheduler)))


def _remark(result: "Converted") -> "Converted":
    if result.value:
        click.echo(f"covers: {result.value}", err=True)
    return result


@click.command()
@click.argument("run", type=EXISTING)
@click.argument("mesh", type=EXISTING)
@click.option("-n", "--count", type=click.IntRange(min=1), default=10, show_default=True, help="How many.")
def retrieve(run: Path, mesh: Path, count: int) -> None:
    """List the shapes of a classification run that are nearest to a shape: name, class, similarity."""
    import learning

    for neighbour in learning.retrieve(run, mesh, count):
        click.echo(f"{neighbour.name}\t{neighbour.label}\t{neighbour.similarity:.3f}")


@click.command()
@click.argument("lists", type=EXISTING_FOLDER)
@click.option("--labels", type=EXISTING, required=True, help="SHREC17's all.csv, or one split's table.")
def score(lists: Path, labels: Path) -> None:
    """Score a folder of SHREC17 ranked lists, such as METHOD/test_perturbed, by the official rules."""
    from learning.benchmarks.retrieval import score_lists

    click.echo(json.dumps(score_lists(lists, labels), indent=1))


COMMANDS: list[click.Command] = [raycast, retrieve, score]

"""Commands that make and use toric maps."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from surface_covers.options import FILE, FOLDER, PATH, batch_options, report

if TYPE_CHECKING:
    from hurwitz.batch_files import Converted

COUNT = click.IntRange(min=1)

cover_option = click.option(
    "--type",
    "--gluing",
    "cover",
    metavar="TYPE",
    help='A genus-1 type, a gluing in cycle notation, or "auto".  [default: [[1^5,5]^5]]',
)


def _branch_points(context: click.Context, parameter: click.Parameter, text: str) -> str | tuple[int, ...]:
    if text.lower() in ("extremities", "farthest"):
        return text.lower()
    return tuple(click.INT(word, parameter, context) for word in text.replace(",", " ").split())


@click.command()
@click.option("-o", "--out", type=FOLDER, default="demo", show_default=True)
def demo(out: Path) -> None:
    """Flatten a generated figure, and draw it beside its image."""
    from geometry import jobs

    click.echo("\n".join(map(str, jobs.demo(out))))


@click.command()
@click.argument("meshes", metavar="MESH...", nargs=-1, required=True, type=PATH)
@click.option("-o", "--out", required=True, type=PATH, help="An .npz file for one mesh, else a folder.")
@cover_option
@click.option(
    "--method", type=click.Choice(["balanced", "harmonic"], False), default="balanced", show_default=True
)
@click.option("--size", type=COUNT, default=512, show_default=True, help="Pixels a side.")
@click.option("--signal", type=FILE, help="Values or labels to show, instead of the coordinates.")
@click.option("--on", type=click.Choice(["vertices", "faces"], False), help="Where, if the count fits both.")
@click.option("--antialias", type=COUNT, default=1, show_default=True, help="Samples along a pixel's side.")
@click.option(
    "--branch-points",
    default="extremities",
    show_default=True,
    callback=_branch_points,
    help='"extremities", "farthest", or 0-based vertex indices.',
)
@click.option("--seed", type=click.IntRange(min=0), help="Make another good map, for augmentation.")
@click.option("--strict", is_flag=True, help="Refuse a mesh that needs repair.")
@click.option("--remesh", is_flag=True, help="Remesh first, graded towards the branch points (needs Gmsh).")
@click.option(
    "--preview", is_flag=True, help="Also draw the surface and its image, as a .png beside the map."
)
@batch_options
def flatten(meshes: tuple[Path, ...], out: Path, workers: int, scheduler: str | None, **options: Any) -> int:
    """Make the toric map and image of each mesh, or of each mesh under a folder."""
    from geometry import jobs

    recipe = jobs.Recipe(**options)
    if meshes[1:] or meshes[0].is_dir() or out.is_dir():
        return report(
            _telling_repairs(jobs.flatten_files(meshes, out, recipe, workers=workers, scheduler=scheduler))
        )
    _tell_repairs(meshes[0], jobs.flatten_file(meshes[0], out, recipe))
    click.echo(out)
    return 0


def _tell_repairs(source: Path, repairs: str | None) -> None:
    if repairs:
        click.echo(f"{source}: repaired: {repairs}", err=True)


def _telling_repairs(results: Iterable["Converted"]) -> Iterator["Converted"]:
    for result in results:
        _tell_repairs(result.source, result.value)
        yield result


@click.command()
@click.argument("map_file", metavar="MAP.npz", type=FILE)
@click.argument("image", type=FILE)
@click.option("-o", "--out", required=True, type=PATH, help="An .npy, .txt, .csv, .tsv or .gii file.")
@click.option(
    "--on",
    type=click.Choice(["faces", "triangles", "vertices"], False),
    help="[default: where the map's --signal was, else faces]",
)
@click.option(
    "--argmax", is_flag=True, help="The channels are logits: write the 0-based index of the largest."
)
def lift(map_file: Path, image: Path, out: Path, on: str | None, argmax: bool) -> None:
    """Put the values of an image (.npy, a picture or a map) back on the mesh."""
    from geometry import jobs

    click.echo(f"{out}: {jobs.lift_file(map_file, image, out, on, argmax)}")


@click.command()
@click.argument("mesh", type=FILE)
@cover_option
@click.option("-o", "--out", type=FOLDER, help="Draw the paper's Figures 6 and 7 in this folder.")
@click.option("--json", "as_json", is_flag=True)
def distortion(mesh: Path, cover: str | None, out: Path | None, as_json: bool) -> None:
    """Compare the harmonic and balanced maps of a mesh."""
    import geometry

    figures = geometry.compare(mesh, cover, out)
    if as_json:
        click.echo(json.dumps(figures))
        return
    click.echo(" " * 18 + "".join(f"{method:>11}" for method in figures))
    for name in figures["harmonic"]:
        click.echo(f"{name:18}" + "".join(f"{column[name]:11.3g}" for column in figures.values()))


@click.command()
@click.argument("map_file", metavar="MAP.npz", type=FILE)
@click.option("-o", "--out", required=True, type=PATH, help="A .glb or .obj file.")
def export(map_file: Path, out: Path) -> None:
    """Write a map's mesh with UVs and a checkerboard texture."""
    import geometry

    click.echo("\n".join(map(str, geometry.export_textured(out, geometry.load_map(map_file)))))


@click.command()
@click.option("-o", "--out", type=FOLDER, default="tables", show_default=True)
def defaults(out: Path) -> None:
    """Measure each type's gluings again, and write the shortlists."""
    from geometry.cover.defaults import write_defaults

    click.echo("\n".join(map(str, write_defaults(out))))


COMMANDS: list[click.Command] = [demo, flatten, lift, distortion, export, defaults]

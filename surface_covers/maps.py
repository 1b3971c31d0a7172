"""Commands that make and use toric maps."""

import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from surface_covers.options import FILE, FOLDER, PATH, batch_options, report

if TYPE_CHECKING:
    from geometry.jobs import MapReport
    from hurwitz.batch_files import Converted

COUNT = click.IntRange(min=1)
PLACES = click.Choice(["vertices", "faces", "polygons"], case_sensitive=False)

type_option = click.option(
    "--type",
    metavar="TYPE",
    help='A genus-1 ramification type, such as "[[1^5,5]^5]".  [default: chosen from the shape]',
)
gluing_option = click.option("--gluing", metavar="GLUING", help="A genus-1 gluing, in cycle notation.")


def _branch_points(context: click.Context, parameter: click.Parameter, text: str) -> str | tuple[int, ...]:
    if text.lower() in ("extremities", "farthest"):
        return text.lower()
    return tuple(click.INT(word, parameter, context) for word in text.replace(",", " ").split())


@click.command()
@click.option("-o", "--out", type=FOLDER, default="demo", show_default=True, help="The folder to write in.")
def demo(out: Path) -> None:
    """Flatten a generated figure, and draw it beside its image."""
    from geometry import jobs

    click.echo("\n".join(map(str, jobs.demo(out))))


@click.command()
@click.argument("meshes", metavar="MESH...", nargs=-1, required=True, type=PATH)
@click.option(
    "-o", "--out", required=True, type=click.Path(), help="An .npz file for one mesh, else a folder."
)
@type_option
@gluing_option
@click.option(
    "--method",
    type=click.Choice(["balanced", "harmonic"], case_sensitive=False),
    default="balanced",
    show_default=True,
    help="Show every face well, or make the paper's map.",
)
@click.option("--size", type=COUNT, default=512, show_default=True, help="Pixels a side.")
@click.option("--signal", type=FILE, help="Values or labels to show, instead of the coordinates.")
@click.option(
    "--field",
    metavar="NAME",
    help="The signal's column, property, array or key; without --signal, the mesh file's own.",
)
@click.option(
    "--as",
    "read_as",
    type=click.Choice(["labels", "values"], case_sensitive=False),
    help="Values are blended, and labels never.  [default: whole numbers are labels]",
)
@click.option("--on", type=PLACES, help="Where the signal is, if its length fits two of these.")
@click.option("--antialias", type=COUNT, default=1, show_default=True, help="Samples along a pixel's side.")
@click.option(
    "--branch-points",
    default="extremities",
    show_default=True,
    callback=_branch_points,
    help='"extremities", "farthest", or 0-based vertex indices.',
)
@click.option("--seed", type=click.IntRange(min=0), help="Make another good map, for augmentation.")
@click.option(
    "--allow-loss",
    metavar="SHARE",
    type=click.FloatRange(0, 1),
    help="Accept a default map that starves up to this share of the area.  [default: 0.05]",
)
@click.option("--strict", is_flag=True, help="Refuse a mesh that needs repair.")
@click.option("--remesh", is_flag=True, help="Remesh first, graded towards the branch points (needs Gmsh).")
@click.option(
    "--preview", is_flag=True, help="Also draw the surface and its image, as a .png beside the map."
)
@batch_options
def flatten(meshes: tuple[Path, ...], out: str, workers: int, scheduler: str | None, **options: Any) -> int:
    """Make the toric map and image of each mesh, or of each mesh under a folder."""
    from geometry import jobs

    job = jobs.MapJob(**options)
    target = Path(out)
    if len(meshes) > 1 or meshes[0].is_dir() or target.is_dir() or out.endswith(("/", os.sep)):
        return report(_telling(jobs.flatten_files(meshes, target, job, workers=workers, scheduler=scheduler)))
    _tell(meshes[0], jobs.flatten_file(meshes[0], target, job))
    click.echo(target)
    return 0


def _tell(source: Path, facts: "MapReport") -> None:
    if facts["signal"]:
        click.echo(f"{source}: signal read as {facts['signal']}", err=True)
    repairs = f"repaired: {', '.join(facts['repairs'])}; " if facts["repairs"] else ""
    click.echo(f"{source}: {repairs}{facts['starved_share']:.2%} of the area is starved", err=True)


def _telling(results: Iterable["Converted"]) -> Iterator["Converted"]:
    for result in results:
        if result.error is None:
            _tell(result.source, result.value)
        yield result


@click.command()
@click.argument("map_file", metavar="MAP.npz", type=FILE)
@click.argument("image", type=FILE)
@click.option("-o", "--out", required=True, type=PATH, help="An .npy, .txt, .csv, .tsv or .gii file.")
@click.option(
    "--on",
    type=PLACES,
    help="Faces are triangles.  [default: vertices if the map's signal was there, else the file's polygons]",
)
@click.option(
    "--argmax", is_flag=True, help="The channels are logits: write the 0-based index of the largest."
)
@click.option(
    "--weighting",
    type=click.Choice(["sharp", "area"], case_sensitive=False),
    default="sharp",
    show_default=True,
    help="Favour the copies that show a point well, or take the paper's mean by area (Appendix D.1).",
)
def lift(map_file: Path, image: Path, out: Path, **options: Any) -> None:
    """Put the values of an image (.npy, a picture or the map's own file) back on the mesh."""
    from geometry import jobs

    click.echo(f"{out}: {jobs.lift_file(map_file, image, out, **options)}")


@click.command()
@click.argument("mesh", type=FILE)
@type_option
@gluing_option
@click.option("-o", "--out", type=FOLDER, help="Draw the paper's Figures 6 and 7 in this folder.")
@click.option("--json", "as_json", is_flag=True, help="Print the same figures as JSON.")
def distortion(mesh: Path, type: str | None, gluing: str | None, out: Path | None, as_json: bool) -> None:
    """Compare the harmonic and balanced maps of a mesh: the starved share, round trips and distortion."""
    import geometry
    from geometry.jobs import MapJob

    MapJob(type, gluing).check()
    figures = geometry.compare(mesh, type if gluing is None else gluing, folder=out)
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
@click.option("-o", "--out", type=FOLDER, default="tables", show_default=True, help="The folder to write in.")
def defaults(out: Path) -> None:
    """Measure each type's gluings again, and write the shortlists."""
    from geometry import jobs

    click.echo("\n".join(map(str, jobs.measure_defaults(out))))


COMMANDS: list[click.Command] = [demo, flatten, lift, distortion, export, defaults]

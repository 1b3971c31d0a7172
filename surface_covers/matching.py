"""The command that matches meshes."""

from pathlib import Path
from typing import Any

import click

from surface_covers.options import EXISTING, FILE, PATH

FOLDER_OPTIONS = {"reference", "neighbours", "seed"}


@click.command()
@click.argument("meshes", metavar="A B | FOLDER", nargs=-1, required=True, type=EXISTING)
@click.option("-o", "--out", required=True, type=PATH, help="A file for two meshes, else a folder.")
@click.option("--landmarks", type=FILE, help="Known pairs: a vertex of A and one of B on each line, from 0.")
@click.option("--run", type=EXISTING, help="A trained run of the task correspondence, to match by.")
@click.option("--picture", type=PATH, help="A .png file for a picture of the pair.")
@click.option("--signal", type=FILE, help="Values or labels on B, to be brought to A.")
@click.option(
    "--field", metavar="NAME", help="The signal's column, property or key; without --signal, B's own."
)
@click.option(
    "--as",
    "read_as",
    type=click.Choice(["labels", "values"], case_sensitive=False),
    help="Values are blended, and labels never.  [default: whole numbers are labels]",
)
@click.option(
    "--on",
    type=click.Choice(["vertices", "faces", "polygons"], case_sensitive=False),
    help="Where the signal is, if its length fits two of these.",
)
@click.option("--signal-out", type=PATH, help="The file for that signal on A.")
@click.option("--colours-out", type=PATH, help="A .glb, .obj or .ply file for A in B's textures or colours.")
@click.option(
    "--reference", metavar="NAME", help="For a folder: write only the matches to and from this mesh."
)
@click.option(
    "--neighbours",
    type=click.IntRange(min=2),
    help="For a folder: how many others each mesh picks.  [default: 3]",
)
@click.option("--seed", type=click.IntRange(min=0), help="For a folder: of the graph.  [default: 0]")
def match(meshes: tuple[Path, ...], out: Path, **options: Any) -> None:
    """Write, for each vertex of A, the corresponding vertex of B: from 0, one a line.

    Given a folder, match its meshes consistently, and write OUT/A/B.txt for every two of them.
    """
    given = {name: value for name, value in options.items() if value is not None}
    if len(meshes) == 1 and meshes[0].is_dir():
        if given.keys() - FOLDER_OPTIONS - {"run"}:
            raise click.UsageError("a folder takes only --run, --reference, --neighbours and --seed")
        if "run" in given and given.keys() & {"neighbours", "seed"}:
            raise click.UsageError("--run matches every pair directly, so it takes no --neighbours or --seed")
        from learning.matching import match_folder

        click.echo("\n".join(map(str, match_folder(meshes[0], out, **given))))
    elif len(meshes) == 2 and not any(path.is_dir() for path in meshes):
        if given.keys() & FOLDER_OPTIONS:
            raise click.UsageError("--reference, --neighbours and --seed are for a folder")
        _match_pair(meshes[0], meshes[1], out, given)
    else:
        raise click.UsageError("give two mesh files, or one folder")


def _match_pair(source: Path, target: Path, out: Path, options: dict[str, Any]) -> None:
    from geometry.matching import match_files

    if "run" in options:
        from learning.matching import describer

        options["describe"] = describer(options.pop("run"))
    found = match_files(source, target, out, **options)
    click.echo(f"{found.method} match, distortion {found.distortion:.1f}", err=True)
    click.echo(out)
    for name in ("signal_out", "colours_out", "picture"):
        if name in options:
            click.echo(options[name])


COMMANDS: list[click.Command] = [match]

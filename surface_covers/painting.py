"""Commands that edit a surface as a picture."""

from pathlib import Path

import click

from surface_covers.options import FILE, PATH


@click.command()
@click.argument("mesh", type=FILE)
@click.option("-o", "--out", required=True, type=PATH, help="A .png file. The map is written beside it.")
@click.option("--size", type=click.IntRange(min=1), default=1024, show_default=True, help="Pixels a side.")
@click.option(
    "--type", "ramification", metavar="TYPE", help="The cover's type.  [default: chosen from the shape]"
)
@click.option(
    "--allow-loss",
    type=click.FloatRange(0, 1),
    metavar="SHARE",
    help="Accept a map that starves up to this share of the area.  [default: 0.05]",
)
def unwrap(mesh: Path, out: Path, size: int, ramification: str | None, allow_loss: float | None) -> None:
    """Write a mesh's texture or colours as one seamless picture, to be edited."""
    from geometry.painting import unwrap_file

    toric = unwrap_file(mesh, out, size, type=ramification, allow_loss=allow_loss)
    if toric.surface.repairs:
        click.echo(f"{mesh}: repaired: {', '.join(toric.surface.repairs)}", err=True)
    click.echo(f"{mesh}: {toric.starved_share:.2%} of the area is starved", err=True)
    click.echo(out)
    click.echo(out.with_suffix(".npz"))


@click.command()
@click.argument("mesh", type=FILE)
@click.argument("map_file", metavar="MAP.npz", type=FILE)
@click.argument("picture", type=FILE)
@click.option("-o", "--out", required=True, type=PATH, help="A .glb, .obj or .ply mesh, or a .png texture.")
@click.option("--vertex-colours", is_flag=True, help="Colour the vertices, even if the mesh has a texture.")
def paint(mesh: Path, map_file: Path, picture: Path, out: Path, vertex_colours: bool) -> None:
    """Bring the edits of a picture from `unwrap` back to the mesh's texture or vertex colours."""
    from geometry.painting import paint_file

    for file in paint_file(mesh, map_file, picture, out, vertex_colours=vertex_colours):
        click.echo(file)


COMMANDS: list[click.Command] = [unwrap, paint]

"""Commands on the groups of covers."""

import click

import hurwitz
from surface_covers.algebra_options import degree_option, json_option, parse_type, show, type_argument


@click.command()
@type_argument
@degree_option
@json_option
def orbits(words: tuple[str, ...], degree: int | None, as_json: bool) -> None:
    """Braid orbits and monodromy groups of the covers of a TYPE."""
    from hurwitz.tabulation.typeset import orbit_cells

    found = hurwitz.braid_orbits(parse_type(words, degree))
    summary = found.summary()
    fields = {"type": str(found.type), "genus": found.type.genus, "classes": len(found.classes)}
    show(fields | (summary if as_json else orbit_cells(summary)), as_json)


COMMANDS: list[click.Command] = [orbits]

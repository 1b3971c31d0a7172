"""Commands on the shape of a cover: its modulus, and its pictures."""

import cmath
from pathlib import Path

import click

import geometry
import hurwitz
from surface_covers.algebra_options import (
    complete_option,
    degree_option,
    json_option,
    protect_input,
    read_cover,
    read_covers,
    right_to_left_option,
    show_each,
    tuple_argument,
)
from surface_covers.options import PATH


@click.command()
@tuple_argument
@click.option(
    "--at",
    metavar="POINTS",
    help="A branch point for each permutation, such as 0,1,inf,0.4+0.9j. Default: the roots of unity.",
)
@click.option(
    "--tolerance",
    type=click.FloatRange(min=0, min_open=True),
    default=1e-3,
    show_default=True,
    help="The error allowed in j, as a share of the larger of |j| and 1728.",
)
@degree_option
@right_to_left_option
@complete_option
@json_option
def modulus(
    words: tuple[str, ...],
    at: str | None,
    tolerance: float,
    degree: int | None,
    right_to_left: bool,
    complete: bool,
    as_json: bool,
) -> None:
    """tau and the j-invariant of a TUPLE of genus 1.

    The TUPLE may be a pair, an LMFDB label, a file, or - for standard input. Each cover in it gets a result.
    """
    gluings = read_covers(words, degree, right_to_left, complete)
    results = []
    for gluing in gluings:
        found = geometry.torus_modulus(gluing, at, tolerance=tolerance)
        fields = {"type": str(gluing.type), "cycles": str(gluing)}
        results.append(fields | (_json_fields(found) if as_json else _text_fields(found)))
    show_each(results, as_json)


def _json_fields(found: geometry.Modulus) -> dict:
    """JSON has no infinity, so that is null."""

    def pair(number: complex) -> list[float] | None:
        return None if cmath.isinf(number) else [number.real, number.imag]

    return {
        "at": list(map(pair, found.points)),
        "tau": pair(found.tau),
        "tau_error": found.tau_error,
        "j": pair(found.j),
        "j_error": None if cmath.isinf(found.j) else found.j_error,
    }


def _text_fields(found: geometry.Modulus) -> dict:
    return {"tau": found.tau_text, "j": found.j_text}


@click.command()
@tuple_argument
@click.option(
    "-o", "--output", type=PATH, help="A .svg, .png or .pdf file. Default: dessin.svg, or orbit.svg."
)
@click.option("--orbit", is_flag=True, help="Draw the graph of the tuple's braid orbit instead.")
@click.option("--true-shape", is_flag=True, help="Keep the conformal shape: do not magnify crowded places.")
@degree_option
@right_to_left_option
@complete_option
def draw(
    words: tuple[str, ...],
    output: Path | None,
    orbit: bool,
    true_shape: bool,
    degree: int | None,
    right_to_left: bool,
    complete: bool,
) -> None:
    """Draw the dessin or constellation of a TUPLE, on its torus if the genus is 1.

    The TUPLE may be a pair, an LMFDB label, a file, or - for standard input.
    """
    from geometry.drawing.picture import SUFFIXES
    from hurwitz import guard

    protect_input(words, output)
    gluing: hurwitz.Gluing = read_cover(words, degree, right_to_left, complete)
    path = output or Path("orbit.svg" if orbit else "dessin.svg")
    with guard.guarded(*([] if output else [path]), named=output, suffixes=SUFFIXES):
        drawing = (
            geometry.draw_orbit(gluing) if orbit else geometry.draw_dessin(gluing, true_shape=true_shape)
        )
        drawing.save(path)
    click.echo(path)


COMMANDS: list[click.Command] = [modulus, draw]

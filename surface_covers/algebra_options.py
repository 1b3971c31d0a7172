"""The arguments and the printing that the commands on types and gluings share."""

import json
import sys

import click

import hurwitz

type_argument = click.argument("words", metavar="TYPE", nargs=-1, required=True)
degree_option = click.option(
    "--degree", type=click.IntRange(min=1), help="The number of sheets, so that fixed points can be left out."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")


def parse_type(words: tuple[str, ...], degree: int | None) -> "hurwitz.Ramification":
    sys.set_int_max_str_digits(0)  # A count can have more digits than Python prints by default.
    kind = hurwitz.to_type(" ".join(words), degree)
    kind.check()
    return kind


def show(fields: dict, as_json: bool) -> None:
    lines = (f"{key.replace('_', ' ')}: {value}" for key, value in fields.items())
    click.echo(json.dumps(fields) if as_json else "\n".join(lines))

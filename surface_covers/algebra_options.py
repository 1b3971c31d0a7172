"""The arguments and the printing that the commands on types and gluings share."""

import json
import os
import re
import sys
from pathlib import Path

import click

import hurwitz
from hurwitz import guard
from hurwitz.files import decode, read_text

type_argument = click.argument("words", metavar="TYPE", nargs=-1, required=True)
tuple_argument = click.argument("words", metavar="TUPLE", nargs=-1, required=True)
degree_option = click.option(
    "--degree", type=click.IntRange(min=1), help="The number of sheets, so that fixed points can be left out."
)
genus_option = click.option(
    "--genus", type=click.IntRange(min=0), help="Add the simple branch points that give this genus."
)
group_option = click.option(
    "--group",
    help="Only covers with this monodromy group: a label such as 8T37, a name such as M11, or generators.",
)
right_to_left_option = click.option(
    "--right-to-left", is_flag=True, help="In a tuple's product the last permutation acts first, as in LMFDB."
)
complete_option = click.option(
    "--complete", is_flag=True, help="Append the permutation that makes the product one."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")


def argument_text(words: tuple[str, ...]) -> str:
    """The words themselves, or standard input for `-`, or the text of the file that they name."""
    sys.set_int_max_str_digits(0)  # A count or an order can have more digits than Python prints by default.
    text = " ".join(words)
    if text == "-":
        return decode(sys.stdin.buffer.read(), "standard input")
    has_suffix = re.fullmatch(r"[^\[(:]*\w\.[A-Za-z]+", text)
    # Unlike Path.is_file, this takes a text of any length.
    return read_text(text) if has_suffix or os.path.isfile(text) else text  # noqa: PTH113


def protect_input(words: tuple[str, ...], output: Path | None) -> None:
    """Refuse an output that is the file which the argument names."""
    if output and os.path.isfile(" ".join(words)):  # noqa: PTH113
        guard.check(named=output, inputs=[" ".join(words)])


def read_type(
    words: tuple[str, ...], degree: int | None, genus: int | None = None, group: str | None = None
) -> tuple[hurwitz.Ramification, str | None]:
    """A type that satisfies Riemann-Hurwitz, and the group that the option or the type's label names."""
    from hurwitz.coercion import to_type_and_group

    ramification, group = to_type_and_group(argument_text(words), group, degree, genus)
    ramification.check()
    return ramification, group


def read_covers(
    words: tuple[str, ...], degree: int | None, right_to_left: bool = False, complete: bool = False
) -> list[hurwitz.Gluing]:
    """Every tuple in the argument, as a valid gluing whose product is one from left to right."""
    gluings = hurwitz.to_gluings(argument_text(words), degree)
    if right_to_left:
        gluings = [gluing.from_right_to_left() for gluing in gluings]
    return [hurwitz.to_valid_gluing(gluing.completed() if complete else gluing) for gluing in gluings]


def read_cover(
    words: tuple[str, ...], degree: int | None, right_to_left: bool = False, complete: bool = False
) -> hurwitz.Gluing:
    """The same, for a command that takes one."""
    first, *others = read_covers(words, degree, right_to_left, complete)
    if others:
        raise click.UsageError(f"the argument holds {1 + len(others)} covers, where one is needed")
    return first


def show(fields: dict, as_json: bool) -> None:
    """Print one JSON object, or a line for each field."""
    lines = (f"{key.replace('_', ' ')}: {value}" for key, value in fields.items())
    click.echo(json.dumps(fields) if as_json else "\n".join(lines))


def show_each(results: list[dict], as_json: bool) -> None:
    """Print a JSON object on each line, or paragraphs."""
    for number, fields in enumerate(results):
        if number and not as_json:
            click.echo()
        show(fields, as_json)

"""Commands on the groups of covers."""

import sys
from collections.abc import Iterable, Sequence

import click

import hurwitz
from surface_covers.algebra_options import (
    argument_text,
    complete_option,
    degree_option,
    genus_option,
    group_option,
    json_option,
    read_cover,
    read_type,
    right_to_left_option,
    show,
    tuple_argument,
)


def _print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A blank line, and then columns that are as wide as their widest cell."""
    lines = [headings, *([str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    padded = ("  ".join(map(str.ljust, line, widths, strict=True)).rstrip() for line in lines)
    click.echo("\n" + "\n".join(padded))


def _group_text(words: tuple[str, ...]) -> str:
    """As `argument_text`, except that a name such as M11 is never taken for a file's."""
    sys.set_int_max_str_digits(0)  # An order can have more digits than Python prints by default.
    return words[0] if len(words) == 1 and words[0].isalnum() else argument_text(words)


def _yes_or_no(holds: bool) -> str:
    return "yes" if holds else "no"


@click.command()
@click.argument("words", metavar="[TYPE]", nargs=-1)
@group_option
@click.option(
    "--classes", help="A conjugacy class of the group for each point: 2A,3A,7B, or an element of each."
)
@click.option("--gluing", metavar="TUPLE", help="Only the orbit of this tuple, however large its type is.")
@click.option(
    "--inner/--absolute",
    default=None,
    help="Take tuples up to conjugation by their group, or by S_d. Default: inner with --classes only.",
)
@degree_option
@genus_option
@right_to_left_option
@json_option
def orbits(
    words: tuple[str, ...],
    group: str | None,
    classes: str | None,
    gluing: str | None,
    inner: bool | None,
    degree: int | None,
    genus: int | None,
    right_to_left: bool,
    as_json: bool,
) -> None:
    """Braid orbits of covers, with their groups and Hurwitz curves.

    Give a TYPE, or --group with --classes, or one tuple with --gluing.
    """
    if bool(words) + (classes is not None) + (gluing is not None) != 1:
        raise click.UsageError("give one of a TYPE, --group with --classes, and --gluing")
    if genus is not None and not words:
        raise click.UsageError("--genus needs a TYPE")
    if right_to_left and gluing is None:
        raise click.UsageError("--right-to-left needs --gluing")
    if group is not None:
        group = _group_text((group,))

    if classes is not None:
        if group is None:
            raise click.UsageError("--classes needs --group")
        given = hurwitz.to_group(group, degree)
        nielsen = hurwitz.nielsen_classes(given, argument_text((classes,)), absolute=inner is False)
        _show_orbits(nielsen, _nielsen_fields(nielsen, as_json), as_json)
    elif gluing is not None:
        if group is not None:
            raise click.UsageError("a tuple has its own group: leave out --group")
        cover = read_cover((gluing,), degree, right_to_left)
        _show_orbits(hurwitz.braid_orbit(cover, inner=bool(inner)), {}, as_json)
    else:
        if inner:
            raise click.UsageError("--inner needs --group with --classes, or --gluing")
        _show_orbits(hurwitz.braid_orbits(*read_type(words, degree, genus, group)), {}, as_json)


def _nielsen_fields(found: hurwitz.NielsenClasses, as_json: bool) -> dict:
    verdicts = {"rigid": found.is_rigid, "rational": found.is_rational, "certified": found.certified}
    if as_json:
        return {"tuples": found.tuples, **verdicts}
    how = "a count shows that no class is missing"
    if not found.certified:
        how = "the search was exhaustive, but a count to check it is too costly"
    fields = {} if found.tuples is None else {"tuples": f"{found.tuples} with product one, generating or not"}
    fields |= {name: _yes_or_no(holds) for name, holds in verdicts.items()}
    return fields | {"certified": f"{fields['certified']} ({how})"}


def _show_orbits(found: hurwitz.BraidOrbits, more_fields: dict, as_json: bool) -> None:
    from hurwitz.tabulation.typeset import orbit_cells

    is_connected = found.within is None or found.within.is_transitive
    fields = {
        "type": str(found.type),
        "genus": found.type.genus if is_connected else None,
        "classes": len(found.classes),
        "equivalence": "inner" if found.within else "absolute",
    }
    rows = found.rows()
    if as_json:
        show(fields | found.summary() | more_fields | {"orbits": rows}, as_json)
        return
    show(fields | (orbit_cells(found.summary()) if rows else {}) | more_fields, as_json)
    if rows:
        cells = (
            (number, row["size"], group, hurwitz.Gluing(row["gluing"]))
            for number, (row, group) in enumerate(zip(rows, found.groups, strict=True))
        )
        _print_table(["orbit", "size", "group", "gluing"], cells)
    if rows and found.type.points == 4:
        _print_table(["orbit", "reduced Hurwitz curve"], enumerate(found.curves))


@click.command("group")
@click.argument("words", metavar="GROUP", nargs=-1, required=True)
@click.option("--classes", "with_classes", is_flag=True, help="List its conjugacy classes, with their names.")
@degree_option
@json_option
def group_(words: tuple[str, ...], with_classes: bool, degree: int | None, as_json: bool) -> None:
    """The label, name and order of a permutation GROUP.

    GROUP is a name such as M11 or PSL(2,7), a label such as 8T37, or generators, such as a gluing.
    """
    group = hurwitz.to_group(_group_text(words), degree)
    found = hurwitz.monodromy(group.generators)
    classes = hurwitz.conjugacy_classes(group) if with_classes else {}
    fields = {"degree": group.degree, **found.summary(), "generators": str(group)}
    if as_json:
        listed = [
            {"name": name, "size": one.size, "partition": one.partition, "representative": str(one)}
            for name, one in classes.items()
        ]
        show(fields | ({"classes": listed} if with_classes else {}), as_json)
        return
    show(fields | {"label": found.label or "none", "primitive": _yes_or_no(found.primitive)}, as_json)
    if with_classes:
        from hurwitz.notation import format_powers

        rows = ((name, one.size, format_powers(one.partition[::-1]), one) for name, one in classes.items())
        _print_table(["class", "size", "partition", "representative"], rows)


def _cover_row(gluing: hurwitz.Gluing) -> dict:
    return {
        "degree": gluing.degree,
        "genus": gluing.genus,
        "type": str(gluing.type),
        "gluing": gluing.permutations,
    }


def _print_covers(heading: str, gluings: list[hurwitz.Gluing]) -> None:
    rows = ((number, one.degree, one.genus, one.type, one) for number, one in enumerate(gluings))
    _print_table([heading, "degree", "genus", "type", "gluing"], rows)


@click.command()
@tuple_argument
@degree_option
@right_to_left_option
@complete_option
@json_option
def towers(
    words: tuple[str, ...], degree: int | None, right_to_left: bool, complete: bool, as_json: bool
) -> None:
    """The intermediate covers of a TUPLE, and every tower of them."""
    gluing = read_cover(words, degree, right_to_left, complete)
    covers = hurwitz.intermediate_covers(gluing)
    numbers = {cover: number for number, cover in enumerate(covers)}
    found = [[numbers[cover] for cover in tower] for tower in hurwitz.towers(gluing)]
    if as_json:
        rows = [_cover_row(cover.gluing) | {"blocks": cover.blocks} for cover in covers]
        show({"covers": rows, "towers": found}, as_json)
        return
    show({"intermediate_covers": max(0, len(covers) - 2), "towers": len(found)}, as_json)
    _print_covers("cover", [cover.gluing for cover in covers])
    degrees = ([covers[number].degree for number in tower] for tower in found)
    arrows = ([" -> ".join(map(str, steps)) for steps in pair] for pair in zip(found, degrees, strict=True))
    _print_table(["tower of covers", "their degrees"], arrows)


@click.command()
@click.argument("first", metavar="TUPLE")
@click.argument("second", metavar="TUPLE")
@right_to_left_option
@complete_option
@json_option
def product(first: str, second: str, right_to_left: bool, complete: bool, as_json: bool) -> None:
    """The components of the fibre product of two covers.

    Each TUPLE lists the same branch points in the same order, with () where it does not branch.
    """
    factors = [read_cover((text,), None, right_to_left, complete) for text in (first, second)]
    components = hurwitz.fibre_product(*factors)
    show({"components": list(map(_cover_row, components)) if as_json else len(components)}, as_json)
    if not as_json:
        _print_covers("component", components)


@click.command()
@tuple_argument
@degree_option
@right_to_left_option
@complete_option
@json_option
def closure(
    words: tuple[str, ...], degree: int | None, right_to_left: bool, complete: bool, as_json: bool
) -> None:
    """The group, degree and genus of the Galois closure of a TUPLE."""
    gluing = read_cover(words, degree, right_to_left, complete)
    group = hurwitz.monodromy(gluing)
    fields = {"degree": group.order, "genus": hurwitz.galois_closure_genus(gluing)}
    show({"group": group.summary() if as_json else group, **fields}, as_json)


COMMANDS: list[click.Command] = [orbits, group_, towers, product, closure]

"""Commands on ramification types and gluings."""

import os
import sys
from collections.abc import Callable
from pathlib import Path

import click

import hurwitz
from hurwitz.errors import TooLarge
from surface_covers.algebra_options import (
    argument_text,
    complete_option,
    degree_option,
    genus_option,
    group_option,
    json_option,
    protect_input,
    read_type,
    right_to_left_option,
    show,
    show_each,
    tuple_argument,
    type_argument,
)
from surface_covers.options import FOLDER, PATH, batch_options

_TEXT_FORMATS = ["text", "jsonl", "gap", "magma", "sage", "matlab"]

_seed = click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True)
_output = click.option(
    "-o",
    "--output",
    type=PATH,
    help="A .npy, .jsonl, .txt, .g (GAP), .magma, .sage or .m (MATLAB) file. Default: standard output.",
)
_format = click.option(
    "--format",
    "form",
    type=click.Choice(_TEXT_FORMATS, case_sensitive=False),
    help="Default: by the file's suffix, and text on standard output.",
)


def _emit(gluings: list[hurwitz.Gluing], output: Path | None, form: str | None, right_to_left: bool) -> None:
    if output:
        hurwitz.save(output, gluings, form, right_to_left=right_to_left)
    elif form or right_to_left:
        hurwitz.dump(gluings, sys.stdout.buffer, form or "text", right_to_left=right_to_left)
    else:
        click.echo("\n".join(map(str, gluings)))


@click.command()
@type_argument
@group_option
@genus_option
@degree_option
@json_option
def count(
    words: tuple[str, ...], group: str | None, genus: int | None, degree: int | None, as_json: bool
) -> None:
    """Count the covers of a TYPE such as "[[1^5,5]^5]", exactly."""
    ramification, group = read_type(words, degree, genus, group)
    found = hurwitz.count(ramification, group=group)
    fields: dict = {"type": str(ramification), "genus": ramification.genus}
    if group is not None:
        fields["group"] = group
    show(fields | {"classes": found.classes, "hurwitz_number": str(found.hurwitz_number)}, as_json)


@click.command("enumerate")
@type_argument
@_output
@_format
@click.option("--limit", type=click.IntRange(min=0), help="Stop after this many classes.")
@group_option
@genus_option
@degree_option
@right_to_left_option
@batch_options
def enumerate_(
    words: tuple[str, ...],
    output: Path | None,
    form: str | None,
    limit: int | None,
    group: str | None,
    genus: int | None,
    degree: int | None,
    right_to_left: bool,
    workers: int,
    scheduler: str | None,
) -> None:
    """Write one gluing from each conjugacy class of a TYPE."""
    protect_input(words, output)
    ramification, group = read_type(words, degree, genus, group)
    if "numpy" not in sys.modules:  # Starting BLAS threads, which go unused, can take longer than the search.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    written = hurwitz.write_classes(
        ramification,
        output,
        limit=limit,
        format=form,
        group=group,
        right_to_left=right_to_left,
        workers=workers,
        scheduler=scheduler,
    )
    if output:
        click.echo(f"{output}: {written} class{'es' * (written != 1)}")


@click.command()
@type_argument
@_output
@_format
@_seed
@group_option
@genus_option
@degree_option
@right_to_left_option
@json_option
def find(
    words: tuple[str, ...],
    output: Path | None,
    form: str | None,
    seed: int,
    group: str | None,
    genus: int | None,
    degree: int | None,
    right_to_left: bool,
    as_json: bool,
) -> None:
    """Find one gluing of a TYPE, or prove that there is none.

    Exits with 1 if no cover exists, and with 2 if the type is too large to decide.
    """
    protect_input(words, output)
    ramification, group = read_type(words, degree, genus, group)
    gluing = hurwitz.find(ramification, seed, group=group)
    if output or not as_json:
        _emit([gluing], output, form, right_to_left)
    if as_json:
        shown = gluing.to_right_to_left() if right_to_left else gluing
        fields = {"type": str(ramification), "genus": ramification.genus}
        show(fields | {"gluing": shown.permutations, "cycles": str(shown)}, as_json)


@click.command()
@type_argument
@click.option("-n", "--count", "draws", type=click.IntRange(min=1), default=1, show_default=True)
@_output
@_format
@_seed
@group_option
@genus_option
@degree_option
@right_to_left_option
def sample(
    words: tuple[str, ...],
    draws: int,
    output: Path | None,
    form: str | None,
    seed: int,
    group: str | None,
    genus: int | None,
    degree: int | None,
    right_to_left: bool,
) -> None:
    """Draw gluings of a TYPE, every conjugacy class with the same chance."""
    protect_input(words, output)
    ramification, group = read_type(words, degree, genus, group)
    _emit(hurwitz.sample(ramification, draws, seed, group=group), output, form, right_to_left)


@click.command()
@tuple_argument
@click.option("--type", "wanted", help="The type that the tuple should have.")
@degree_option
@right_to_left_option
@complete_option
@json_option
def verify(
    words: tuple[str, ...],
    wanted: str | None,
    degree: int | None,
    right_to_left: bool,
    complete: bool,
    as_json: bool,
) -> int:
    """Check a TUPLE such as "(1,2,3),(1,2,3),(1,2,3)" against Theorem 1, and name its groups.

    The TUPLE may be a file, or - for standard input, which may hold many. Exits with 1 if a condition fails.
    """
    if wanted:
        degree = hurwitz.to_type(wanted, degree).degree
    results = []
    all_hold = True
    for gluing in hurwitz.to_gluings(argument_text(words), degree):
        fields: dict = {}
        if complete:
            gluing = gluing.completed(right_to_left=right_to_left)
            fields["cycles"] = str(gluing)
        conditions = hurwitz.verify(gluing, wanted, degree=degree, right_to_left=right_to_left)
        valid = all(condition.holds for condition in conditions)
        cover = gluing.from_right_to_left() if right_to_left else gluing
        if as_json:
            fields["type"] = str(gluing.type)
            fields |= {name.replace(" ", "_"): holds for name, holds, _ in conditions}
            fields |= {"valid": valid, "genus": cover.genus}
        else:
            fields |= {name: f"{'yes' if holds else 'NO'} ({detail})" for name, holds, detail in conditions}
            fields["genus"] = cover.genus if cover.is_valid else "none"
        fields["group"] = _group_field(hurwitz.monodromy, cover, as_json)
        if cover.is_transitive:
            fields["deck_group"] = _group_field(hurwitz.deck, cover, as_json)
        results.append(fields)
        all_hold &= valid
    show_each(results, as_json)
    return 0 if all_hold else 1


def _group_field(
    group_of: Callable[[hurwitz.Gluing], hurwitz.Monodromy], gluing: hurwitz.Gluing, as_json: bool
) -> dict | str | None:
    try:
        group = group_of(gluing)
    except TooLarge:
        return None if as_json else "too large to identify"
    if as_json:
        return group.summary()
    says_its_order = group.holds_alternating or "order" in group.name
    return str(group) if says_its_order else f"{group}, of order {group.order}"


@click.command()
@click.argument("degree", type=click.IntRange(min=1))
@click.option("--genus", type=click.IntRange(min=0))
@click.option("--points", type=click.IntRange(min=1), help="The number of branch points.")
@click.option("--exceptional", is_flag=True, help="Only the types that no cover has.")
def types(degree: int, genus: int | None, points: int | None, exceptional: bool) -> None:
    """List the types of a DEGREE that satisfy Riemann-Hurwitz.

    Give a genus, a number of branch points, or both.
    """
    listing = hurwitz.exceptional_types if exceptional else hurwitz.types
    for ramification in listing(degree, genus, points):
        click.echo(ramification)


@click.command()
@click.option("--max-points", type=click.IntRange(min=1), default=6, show_default=True)
@click.option("--max-degree", type=click.IntRange(min=1), default=10, show_default=True)
@click.option("-o", "--output", type=FOLDER, help="A folder for the files.")
@click.option("--check", is_flag=True, help="Write nothing, and exit with 1 if the files on disk differ.")
def table(max_points: int, max_degree: int, output: Path | None, check: bool) -> int:
    """Regenerate the paper's Table 4 by search, and check its printed rows.

    Prints the table. JSON, Markdown and LaTeX files go to the folder given; without one, the default range
    renews tables/ in a checkout, and nothing else is written.
    """
    from geometry.modulus.torus import rough_tau
    from hurwitz.tabulation import generate

    if check and not output and (max_points, max_degree) != generate.PAPER_RANGE:
        raise click.UsageError("the shipped tables have the default range; name the folder to check with -o")
    files = generate.table_files(max_points, max_degree, rough_tau)
    click.echo(files["gluings.md"], nl=False)
    if check:
        stale = generate.stale_tables(files, output)
        for path in stale:
            click.echo(f"covers: {path} is missing or differs from the search", err=True)
        click.echo(f"{len(files) - len(stale)} of {len(files)} files are up to date", err=True)
        return 1 if stale else 0
    if folder := output or generate.default_folder(max_points, max_degree):
        generate.write_tables(files, folder)
    click.echo(f"wrote {len(files)} files to {folder}" if folder else "-o FOLDER saves the table", err=True)
    return 0


COMMANDS: list[click.Command] = [table, count, enumerate_, find, sample, verify, types]

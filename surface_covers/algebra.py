"""Commands on ramification types and gluings."""

import os
import sys
from pathlib import Path

import click

import hurwitz
from surface_covers.algebra_options import degree_option, json_option, parse_type, show, type_argument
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


def _emit(gluings: "list[hurwitz.Gluing]", output: Path | None, form: str | None) -> None:
    if output:
        hurwitz.save(output, gluings, form)
    elif form:
        hurwitz.dump(gluings, sys.stdout.buffer, form)
    else:
        click.echo("\n".join(map(str, gluings)))


@click.command()
@type_argument
@degree_option
@json_option
def count(words: tuple[str, ...], degree: int | None, as_json: bool) -> None:
    """Count the covers of a TYPE such as "[[1^5,5]^5]", exactly."""
    kind = parse_type(words, degree)
    found = hurwitz.count(kind)
    counts = {"classes": found.classes, "hurwitz_number": str(found.hurwitz_number)}
    show({"type": str(kind), "genus": kind.genus, **counts}, as_json)


@click.command("enumerate")
@type_argument
@_output
@_format
@click.option("--limit", type=click.IntRange(min=0), help="Stop after this many classes.")
@degree_option
@batch_options
def enumerate_(
    words: tuple[str, ...],
    output: Path | None,
    form: str | None,
    limit: int | None,
    degree: int | None,
    workers: int,
    scheduler: str | None,
) -> None:
    """Write one gluing from each conjugacy class of a TYPE."""
    kind = parse_type(words, degree)
    if "numpy" not in sys.modules:  # Starting BLAS threads, which go unused, can take longer than the search.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    written = hurwitz.write_classes(
        kind, output, limit=limit, format=form, workers=workers, scheduler=scheduler
    )
    if output:
        click.echo(f"{output}: {written} class{'es' * (written != 1)}")


@click.command()
@type_argument
@_output
@_format
@_seed
@degree_option
@json_option
def find(
    words: tuple[str, ...],
    output: Path | None,
    form: str | None,
    seed: int,
    degree: int | None,
    as_json: bool,
) -> None:
    """Find one gluing of a TYPE, or prove that there is none.

    Exits with 1 if no cover exists, and with 2 if the type is too large to decide.
    """
    gluing = hurwitz.find(parse_type(words, degree), seed)
    if output or not as_json:
        _emit([gluing], output, form)
    if as_json:
        fields = {"type": str(gluing.type), "genus": gluing.genus, "gluing": gluing.permutations}
        show({**fields, "cycles": str(gluing)}, as_json)


@click.command()
@type_argument
@click.option("-n", "--count", "draws", type=click.IntRange(min=1), default=1, show_default=True)
@_output
@_format
@_seed
@degree_option
def sample(
    words: tuple[str, ...], draws: int, output: Path | None, form: str | None, seed: int, degree: int | None
) -> None:
    """Draw gluings of a TYPE, every conjugacy class with the same chance."""
    _emit(hurwitz.sample(parse_type(words, degree), draws, seed), output, form)


@click.command()
@click.argument("words", metavar="TUPLE", nargs=-1, required=True)
@click.option("--type", "wanted", help="The type that the tuple should have.")
@degree_option
@json_option
def verify(words: tuple[str, ...], wanted: str | None, degree: int | None, as_json: bool) -> int:
    """Check a TUPLE such as "(1,2,3),(1,2,3),(1,2,3)" against Theorem 1.

    Products are left to right. A TUPLE of - is read from standard input. Exits with 1 if a condition fails.
    """
    kind = hurwitz.Ramification.parse(wanted, degree) if wanted else None
    text = sys.stdin.buffer.read().decode(errors="replace") if words == ("-",) else " ".join(words)
    gluing = hurwitz.Gluing.parse(text, kind.degree if kind else degree)
    conditions = hurwitz.verify(gluing, kind)
    valid = all(condition.holds for condition in conditions)
    if as_json:
        verdicts = {name.replace(" ", "_"): holds for name, holds, _ in conditions}
        show({"type": str(gluing.type), **verdicts, "valid": valid, "genus": gluing.genus}, as_json)
    else:
        verdicts_text = {name: f"{'yes' if holds else 'NO'} ({detail})" for name, holds, detail in conditions}
        show({**verdicts_text, "genus": gluing.genus if gluing.is_valid else "none"}, as_json)
    return 0 if valid else 1


@click.command()
@click.argument("degree", type=click.IntRange(min=1))
@click.option("--genus", type=click.IntRange(min=0))
@click.option("--points", type=click.IntRange(min=1), help="The number of branch points.")
@click.option("--exceptional", is_flag=True, help="Only the types that no cover has.")
def types(degree: int, genus: int | None, points: int | None, exceptional: bool) -> None:
    """List the types of a DEGREE that satisfy Riemann-Hurwitz.

    Give a genus, a number of branch points, or both.
    """
    for kind in (hurwitz.exceptional_types if exceptional else hurwitz.types)(degree, genus, points):
        click.echo(kind)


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
    from hurwitz.tabulation import generate

    if check and not output and (max_points, max_degree) != generate.PAPER_RANGE:
        raise click.UsageError("the shipped tables have the default range; name the folder to check with -o")
    files = generate.table_files(max_points, max_degree)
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

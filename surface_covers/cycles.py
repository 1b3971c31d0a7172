"""Commands on networks of maps."""

from pathlib import Path
from typing import Any

import click

from surface_covers.options import FILE


@click.command()
@click.argument("graph", type=FILE)
@click.option(
    "-o", "--output", required=True, type=click.Path(dir_okay=False, path_type=Path), help="JSON file."
)
@click.option("--count", type=click.IntRange(min=0), help="Keep at most so many cycles.")
@click.option(
    "--cut",
    type=click.Choice(["refit", "sample"]),
    default="refit",
    show_default=True,
    help="Reach --count by selecting and weighting afresh, or, on average, by importance sampling.",
)
@click.option("--one-way", is_flag=True, help="The maps have no inverses: follow edges only forwards.")
@click.option("--measured", type=FILE, help="Edge list of E0, the edges that have a measurement.")
@click.option("--lambda", "total", type=float, help="Sum of length times weight.  [default: the dimension]")
@click.option("--delta", "floor", type=float, default=0.0, help="Least weight in the fundamental basis.")
@click.option(
    "--objective",
    type=click.Choice(["auto", "spread", "condition"]),
    default="auto",
    show_default=True,
    help="auto is the eigenvalue spread, turning to the condition number where that passes 2.",
)
@click.option("--trees", type=click.IntRange(min=1), help="Trees at each vertex; more give more candidates.")
@click.option(
    "--enrich/--no-enrich",
    default=True,
    help="Add winding cycles where the paper's candidates condition poorly.  [default: enrich]",
)
@click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True)
def cycles(graph: Path, output: Path, one_way: bool, measured: Path | None, **options: Any) -> None:
    """Choose weighted cycles that force a network of maps to be consistent.

    GRAPH is a g2o file, or a list with one edge a line.
    """
    from learning.cycles.storage import choose_for_file

    choice = choose_for_file(graph, output, one_way=one_way, measured=measured, **options)
    network = choice.graph
    click.echo(
        f"{network.order} vertices, {network.size} edges, cycle space of dimension {network.dimension}"
    )
    click.echo(
        f"{len(choice.cycles)} cycles, condition number {choice.condition_number:.4f} "
        f"(lower bound {choice.lower_bound:.4f})"
    )


COMMANDS: list[click.Command] = [cycles]

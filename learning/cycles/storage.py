"""The JSON file of a choice of cycles."""

import json
import math
from collections.abc import Hashable
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from hurwitz.errors import InputError
from hurwitz.files import PathLike, read_text, write_file
from hurwitz.guard import check
from learning.cycles.choice import Choice
from learning.cycles.choose import choose_cycles
from learning.cycles.cycleset import CycleSet
from learning.cycles.graph import MappingGraph
from learning.cycles.reading import read_graph, read_measured
from learning.cycles.space import checked_weights, edge_indices

FORMAT_VERSION = 1


def _plain(name: Any) -> Any:
    return name.item() if isinstance(name, np.generic) else str(name)


def _hashable(name: Any) -> Hashable:
    return tuple(map(_hashable, name)) if isinstance(name, list) else name


def _cycle_lines(cycles: CycleSet) -> str:
    """A line of JSON for each cycle. Looking up the text of millions of steps is ten times `json`'s speed."""
    texts = np.array([f"[{edge},{sign}]" for edge in range(cycles.graph.size) for sign in (-1, 1)], object)
    steps = texts[2 * cycles.edges + (cycles.signs > 0)].tolist()
    return ",\n".join(f"[{','.join(steps[first:past])}]" for first, past in pairwise(cycles.offsets.tolist()))


def save_choice(path: PathLike, choice: Choice) -> None:
    """Write a choice as JSON: `edges` (vertex pairs), `cycles` (lists of edge index and sign) and `weights`.

    Args:
        path: The file, which is replaced atomically.
        choice: The weighted cycles.

    Examples:
        >>> save_choice("cycles.json", choose_cycles(["ab", "bc", "ca"]))
        >>> json.loads(read_text("cycles.json"))["edges"]
        [['a', 'b'], ['b', 'c'], ['c', 'a']]
    """
    graph = choice.graph
    fields = {
        "format_version": FORMAT_VERSION,
        "condition_number": choice.condition_number if math.isfinite(choice.condition_number) else None,
        "lower_bound": choice.lower_bound,
        "one_way": graph.one_way,
        "vertices": graph.names,
        "edges": [[graph.names[tail], graph.names[head]] for tail, head in graph.edges.tolist()],
        "measured": choice.measured.tolist(),
        "weights": choice.weights.tolist(),
    }
    head = "".join(f'"{key}": {json.dumps(value, default=_plain)},\n' for key, value in fields.items())
    write_file(path, f'{{\n{head}"cycles": [\n{_cycle_lines(choice.cycles)}\n]}}\n')


def load_choice(path: PathLike) -> Choice:
    """Read the file of `save_choice`, checking that every cycle closes.

    Args:
        path: A JSON file. Only `edges` and `cycles` are needed; without `weights`, all are equal.

    Returns:
        The choice. Its condition number is computed afresh, and its lower bound is the file's.

    Examples:
        >>> save_choice("cycles.json", choose_cycles(["ab", "bc", "ca"]))
        >>> load_choice("cycles.json").graph.names
        ('a', 'b', 'c')
    """
    try:
        return _from_json(json.loads(read_text(path)))
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f'{path}: not JSON with "edges" and "cycles"') from error


def _from_json(stored: dict[str, Any]) -> Choice:
    if stored.get("format_version", FORMAT_VERSION) > FORMAT_VERSION:
        raise InputError("written by a later release of surface-covers")
    graph = MappingGraph.from_edges(
        [[_hashable(end) for end in pair] for pair in stored["edges"]],
        names=map(_hashable, stored.get("vertices", ())),
        one_way=bool(stored.get("one_way")),
    )
    cycles = CycleSet.from_steps(graph, stored["cycles"])
    weights = checked_weights(cycles, stored.get("weights"))
    measured = edge_indices(graph, stored.get("measured", ()))
    return Choice(cycles, weights, measured, float(stored.get("lower_bound", 1)))


def choose_for_file(
    source: Path, output: Path, *, one_way: bool = False, measured: Path | None = None, **options: Any
) -> Choice:
    """`choose_cycles` from one file to another. `measured` is an edge list of E0."""
    check(named=output, suffixes=(".json", ""), inputs=(source, measured))
    graph = read_graph(source, one_way=one_way)
    edges = read_measured(measured, graph) if measured else []
    choice = choose_cycles(graph, measured=edges, **options)
    save_choice(output, choice)
    return choice

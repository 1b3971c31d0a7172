"""The JSON file of a choice of cycles."""

import json
import math
from collections.abc import Hashable
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from hurwitz.errors import InputError
from hurwitz.files import PathLike, read_text, refuse_overwriting, write_file
from learning.cycles.choose import Choice, choose_cycles
from learning.cycles.cycleset import CycleSet
from learning.cycles.graph import MappingGraph
from learning.cycles.reading import read_graph
from learning.cycles.space import checked_weights, edge_indices

FORMAT_VERSION = 1


def _plain(name: Any) -> Any:
    return name.item() if isinstance(name, np.generic) else str(name)


def _hashable(name: Any) -> Hashable:
    return tuple(map(_hashable, name)) if isinstance(name, list) else name


def save_choice(path: PathLike, choice: Choice) -> None:
    """Write `edges` (vertex pairs), `cycles` (lists of [edge index, sign]) and `weights`."""
    graph, cycles = choice.graph, choice.cycles
    fields = {
        "format_version": FORMAT_VERSION,
        "condition_number": choice.condition_number if math.isfinite(choice.condition_number) else None,
        "one_way": graph.one_way,
        "vertices": graph.names,
        "edges": [[graph.names[tail], graph.names[head]] for tail, head in graph.edges.tolist()],
        "measured": choice.measured.tolist(),
        "weights": choice.weights.tolist(),
    }
    # Millions of steps: looking their text up is ten times as fast as building lists for `json`.
    texts = np.array([f"[{edge},{sign}]" for edge in range(graph.size) for sign in (-1, 1)], dtype=object)
    steps = texts[2 * cycles.edges + (cycles.signs > 0)].tolist()
    lines = ",\n".join(
        f"[{','.join(steps[first:past])}]" for first, past in pairwise(cycles.offsets.tolist())
    )
    head = "".join(f'"{key}": {json.dumps(value, default=_plain)},\n' for key, value in fields.items())
    write_file(path, f'{{\n{head}"cycles": [\n{lines}\n]}}\n')


def load_choice(path: PathLike) -> Choice:
    """Read such a file, checking that every cycle closes. Only `edges` and `cycles` are needed."""
    try:
        stored = json.loads(read_text(path))
        if stored.get("format_version", FORMAT_VERSION) > FORMAT_VERSION:
            raise InputError("written by a later release of surface-covers")
        graph = MappingGraph.from_edges(
            [[_hashable(end) for end in pair] for pair in stored["edges"]],
            names=map(_hashable, stored.get("vertices", ())),
            one_way=bool(stored.get("one_way")),
        )
        cycles = CycleSet.from_steps(graph, stored["cycles"])
        measured = edge_indices(graph, stored.get("measured", ()))
        return Choice(cycles, checked_weights(cycles, stored.get("weights")), measured)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f'{path}: not JSON with "edges" and "cycles"') from error


def choose_for_file(
    source: Path, output: Path, *, one_way: bool = False, measured: Path | None = None, **options: Any
) -> Choice:
    """`choose_cycles` from one file to another. `measured` is an edge list of E0."""
    refuse_overwriting(output, source, measured)
    graph = read_graph(source, one_way=one_way)
    choice = choose_cycles(graph, measured=graph.find(read_graph(measured)) if measured else (), **options)
    save_choice(output, choice)
    return choice

"""Mapping graphs from NetworkX, pairs, edge lists and pose graphs. Edges keep their order."""

import os
import re
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Union

from hurwitz.delimited import Lines, read_lines
from hurwitz.errors import InputError
from hurwitz.files import PathLike
from learning.cycles.edge_lists import edge_list
from learning.cycles.graph import MappingGraph

if TYPE_CHECKING:
    import networkx

GraphLike = Union[MappingGraph, "networkx.Graph", PathLike, Iterable[Sequence[Hashable]]]

POSE_LINE = re.compile(r"\W*((EDGE|VERTEX)_SE[23]|(EDGE|VERTEX)[23]?\W+\d+\W+\d)", re.IGNORECASE)
"""How a line of a g2o file begins, or one of TORO's."""
POSE_WORD = re.compile(r'[^\s,;|"]+')
POSE_NUMBER = re.compile(r"([+-]?\d+)(\.0*)?")


def _pose_count(tag: str) -> int:
    """The pose numbers that follow a tag. A prior names one pose, and is no map."""
    if tag.startswith("VERTEX"):
        return 1
    return 2 if tag.startswith("EDGE") and "PRIOR" not in tag else 0


def _pose_graph(lines: Lines) -> MappingGraph:
    """The poses and their edges; measurements are not read."""
    names = []
    pairs = []
    for number, line in lines:
        tag, *words = POSE_WORD.findall(line.upper()) or [""]
        count = _pose_count(tag)
        poses = [int(pose[1]) for pose in map(POSE_NUMBER.fullmatch, words[:count]) if pose]
        if len(poses) < count:
            raise InputError(
                f"{lines.source}: line {number}: {tag} must be followed by {count} whole pose numbers"
            )
        names += poses
        if count == 2:
            pairs.append(poses)
    return MappingGraph.from_edges(pairs, names=sorted(names))


def _read(path: PathLike, known: Collection[str] = ()) -> MappingGraph:
    lines = read_lines(path)
    suffix = Path(path).suffix.lower()
    if suffix == ".mtx":  # Matrix Market's first line holds the sizes.
        lines = replace(lines, texts=lines.texts[1:], numbers=lines.numbers[1:])
    if suffix == ".g2o" or any(map(POSE_LINE.match, lines.texts)):
        graph = _pose_graph(lines)
    else:
        graph = MappingGraph.from_edges(edge_list(lines, known))
    if not graph.size:
        raise InputError(f"{path}: no edges found")
    return graph


def read_graph(path: PathLike, *, one_way: bool = False) -> MappingGraph:
    """Read a pose graph (g2o or TORO), or a list with one edge a line: source, target, and anything else.

    Args:
        path: A text file. A list's cells may be separated by spaces, tabs, commas, semicolons, bars or
            arrows, and a heading such as `source,target` picks the columns.
        one_way: Whether the maps lack inverses.

    Returns:
        The graph, with the file's order and direction of edges.

    Raises:
        InputError: If the file is malformed, or could be read in two ways.

    Examples:
        >>> _ = Path("edges.csv").write_text("id,from,to\\n0,cat,dog\\n1,dog,horse\\n")
        >>> read_graph("edges.csv").names
        ('cat', 'dog', 'horse')
    """
    return replace(_read(path), one_way=one_way)


def read_measured(path: PathLike, graph: MappingGraph) -> list[int]:
    """The indices in a graph of the edges that a file lists."""
    return graph.find(_read(path, [str(name) for name in graph.names]))


def as_graph(source: GraphLike, *, one_way: bool | None = None) -> MappingGraph:
    """A mapping graph from whatever holds one.

    Args:
        source: A `MappingGraph`, any NetworkX graph, (source, target) pairs, or a file.
        one_way: Whether the maps lack inverses. By default only those of a directed NetworkX graph do.

    Returns:
        The graph, with the source's order of edges.

    Examples:
        >>> as_graph([("cat", "dog"), ("dog", "cat")], one_way=True)
        MappingGraph(2 vertices, 2 one-way edges, cycle space of dimension 1)
    """
    if isinstance(source, MappingGraph):
        graph = source
    elif isinstance(source, str | os.PathLike):
        graph = read_graph(source)
    elif hasattr(source, "is_directed"):
        network: networkx.Graph = source
        graph = MappingGraph.from_edges(network.edges(), names=network.nodes, one_way=network.is_directed())
    else:
        graph = MappingGraph.from_edges(source)
    return graph if one_way is None else replace(graph, one_way=one_way)

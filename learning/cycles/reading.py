"""Mapping graphs from NetworkX, pairs, edge lists and g2o files. Edges keep their order."""

import csv
import dataclasses
import os
import re
import unicodedata
from collections.abc import Hashable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Union

from hurwitz.errors import InputError
from hurwitz.files import PathLike, read_text
from learning.cycles.graph import MappingGraph

if TYPE_CHECKING:
    import networkx

GraphLike = Union[MappingGraph, "networkx.Graph", PathLike, Iterable[Sequence[Hashable]]]
Row = tuple[int, list[str]]

HEADINGS = [
    ("source", "target"),
    ("source", "destination"),
    ("from", "to"),
    ("src", "dst"),
    ("tail", "head"),
    ("node1", "node2"),
    ("vertex1", "vertex2"),
]
INTEGER = re.compile(r"[+-]?\d+(\.0*(e0+)?)?|[+-]?\d+(\.\d*)?e\+\d+", re.IGNORECASE)
CELL_ERROR = re.compile(r'\s*"?(#N/A|#NAME\?|#(?:DIV/0|REF|VALUE|NUM|NULL)!)')


def _is_integer(word: str) -> bool:
    return bool(INTEGER.fullmatch(word)) and float(word).is_integer()


def _integer(word: str) -> int:
    return int(word) if word.lstrip("+-").isdecimal() else int(float(word))


def _g2o(lines: list[tuple[int, str]]) -> MappingGraph:
    """Only the two pose numbers of each EDGE line are read; priors, which name one, are no maps."""
    names, pairs = [], []
    for number, line in lines:
        tag, *words = line.upper().split()
        wanted = 1 if tag.startswith("VERTEX") else 2 if tag.startswith("EDGE") and "PRIOR" not in tag else 0
        if len(words) < wanted or not all(map(_is_integer, words[:wanted])):
            raise InputError(f"line {number}: {tag} must be followed by {wanted} whole pose numbers")
        ids = [_integer(word) for word in words[:wanted]]
        names += ids
        pairs += [ids] * (wanted == 2)
    return MappingGraph.from_edges(pairs, names=sorted(names))


def _rows(lines: list[tuple[int, str]]) -> list[Row]:
    """Cells, split by the separator that most lines have before any NetworkX attributes."""
    texts = [line.partition("{")[0] for _, line in lines]
    separator = next((mark for mark in "\t;,|" if 2 * sum(mark in text for text in texts) > len(texts)), " ")
    if separator == " ":
        texts = [text.replace("\t", " ").strip() for text in texts]
    rows = []
    for (number, _), text in zip(lines, texts, strict=True):
        cells = [
            cell.strip() for cell in next(csv.reader([text], delimiter=separator, skipinitialspace=True))
        ]
        if any(cells):
            rows.append((number, cells))
    return rows


def _edge_list(lines: list[tuple[int, str]]) -> MappingGraph:
    rows, columns = _rows(lines), None
    for place, (_, cells) in enumerate(rows[:10]):
        words = [re.sub(r"[\s_-]|(?<=\w\w)(id|node)$", "", cell.lower()) for cell in cells]
        if named := next((pair for pair in HEADINGS if set(pair) <= set(words)), None):
            rows, columns = rows[place + 1 :], [words.index(word) for word in named]
            break
    if columns is None:
        first = min((next(i for i, cell in enumerate(cells) if cell) for _, cells in rows), default=0)
        columns = [first, first + 1]
        if len(rows) > 2 and all(len(cells) == len(rows) and set(cells) <= {"0", "1"} for _, cells in rows):
            raise InputError("this is an adjacency matrix; give one edge a line, as two vertices")
    ends = [(number, [cells[i] if i < len(cells) else "" for i in columns]) for number, cells in rows]
    numeric = [all(map(_is_integer, pair)) for _, pair in ends]
    if 2 * sum(numeric) >= len(ends) > 0:
        # Above numbered vertices, rows that have no vertex in common with the rest are titles or headings.
        top = numeric.index(True)
        if not {end for _, pair in ends[:top] for end in pair} & {
            end for _, pair in ends[top:] for end in pair
        }:
            ends, numeric = ends[top:], numeric[top:]
    for (number, pair), numbered in zip(ends, numeric, strict=True):
        if not all(pair):
            raise InputError(f"line {number}: an edge needs two vertices, a source and a target")
        if not numbered and sum(numeric) > 0.8 * len(ends):
            raise InputError(
                f"line {number}: the other vertices are whole numbers, but not {' and '.join(pair)}"
            )
    name = _integer if all(numeric) else str
    return MappingGraph.from_edges([[name(end) for end in pair] for _, pair in ends])


def read_graph(path: PathLike, *, one_way: bool = False) -> MappingGraph:
    """A g2o pose graph, or a list with one edge a line: source, target, and anything else.

    Cells may be separated by spaces, tabs, commas, semicolons or bars; # and % begin comments. A
    heading such as "source,target" picks the columns.
    """
    text = unicodedata.normalize("NFC", read_text(path)).replace("\xa0", " ")
    for number, line in enumerate(text.splitlines(), 1):
        if broken := CELL_ERROR.match(line):  # It would pass for a comment, and its edge be lost.
            raise InputError(f"{path}: line {number}: {broken[1]} is a spreadsheet's error, not a vertex")
    uncommented = (re.sub(r"^\s*\"?([#%]|```).*|\s#\s.*", "", line) for line in text.splitlines())
    lines = [(number, line) for number, line in enumerate(uncommented, 1) if line.strip()]
    tagged = any(re.match(r"\s*(EDGE_SE|VERTEX_SE)[23]", line, re.IGNORECASE) for _, line in lines)
    try:
        graph = _g2o(lines) if tagged or Path(path).suffix.lower() == ".g2o" else _edge_list(lines)
    except (InputError, csv.Error) as error:
        raise InputError(f"{path}: {error}") from error
    if not graph.size:
        raise InputError(f"{path}: no edges found")
    return dataclasses.replace(graph, one_way=one_way)


def as_graph(source: GraphLike, *, one_way: bool | None = None) -> MappingGraph:
    """A mapping graph from any NetworkX graph, (source, target) pairs or a file.

    Unless `one_way` says otherwise, only the maps of a directed NetworkX graph lack inverses.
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
    return graph if one_way is None else dataclasses.replace(graph, one_way=one_way)

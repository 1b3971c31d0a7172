"""Where a Laplacian's Cholesky factor is not zero: the symbolic half of a supernodal factorisation.

The factor is a list of panels. A panel is a row-major dense matrix: its own columns' triangle, and then
the later rows that those columns touch.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from geometry.arrays import Ints
from geometry.flattening.kernels import helper

PANEL_WIDTH = 96
"""The most columns of a panel. A wider one would no longer fit the processor's cache."""

FIRST_ROWS_A_NODE = 4
"""The list of rows starts with this much room, and doubles when it needs to."""


class Pattern(NamedTuple):
    """The panels of a connected graph's Laplacian.

    Attributes:
        rank: (nodes,) each node's place in the elimination order, which is its row and its column.
        panel: (nodes,) the panel of each column.
        columns: (panels + 1,) where each panel's columns start,
        row_starts: where its rows start in `rows`,
        value_starts: and where its values start.
        rows: Each panel's rows, ascending, its own first.
        entries: (edges,) the place of each edge among the values.
    """

    rank: Ints
    panel: Ints
    columns: Ints
    row_starts: Ints
    value_starts: Ints
    rows: Ints
    entries: Ints


def analyse(tails: Ints, heads: Ints, blocks: Ints) -> Pattern:
    """The pattern for the edges (tails, heads), with the nodes eliminated in ascending order of `blocks`."""
    order = np.argsort(blocks, kind="stable")
    rank = np.empty(len(order), np.int32)
    rank[order] = np.arange(len(order))
    sizes = np.diff(np.flatnonzero(np.diff(blocks[order], prepend=-1, append=-1)))
    place_in_block = np.arange(len(order)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    opens_panel = place_in_block % PANEL_WIDTH == 0
    panel = np.cumsum(opens_panel, dtype=np.int32) - 1
    columns = np.append(np.flatnonzero(opens_panel), len(order))
    tails = rank.take(tails)
    heads = rank.take(heads)
    fill = _fill(np.minimum(tails, heads), np.maximum(tails, heads), panel, columns)
    return Pattern(rank, panel, columns, *fill)


@njit(cache=True)
def _fill(edge_column: Ints, edge_row: Ints, panel: Ints, columns: Ints) -> tuple[Ints, Ints, Ints, Ints]:
    """A panel's rows are those of its edges and of its children, the panels whose first later row it owns.

    Each panel's edges, and its children, are linked lists that end in -1.
    """
    count = len(columns) - 1
    first_edge = np.full(count, -1, np.int32)
    next_edge = np.empty(len(edge_column), np.int32)
    for edge in range(len(edge_column)):
        owner = panel[edge_column[edge]]
        next_edge[edge] = first_edge[owner]
        first_edge[owner] = edge
    first_child = np.full(count, -1, np.int32)
    next_child = np.empty(count, np.int32)
    row_starts = np.zeros(count + 1, np.int64)
    value_starts = np.zeros(count + 1, np.int64)
    rows = np.empty(FIRST_ROWS_A_NODE * len(panel), np.int32)
    entries = np.empty(len(edge_column), np.int64)
    listed_by = np.full(len(panel), -1, np.int32)
    place = np.empty(len(panel), np.int32)
    for current in range(count):
        start = row_starts[current]
        width = columns[current + 1] - columns[current]
        if start + len(panel) > len(rows):
            rows = np.concatenate((rows, rows))
        end = start
        for row in range(columns[current], columns[current + 1]):
            end = _list_once(row, current, rows, end, listed_by)
        child = first_child[current]
        while child >= 0:
            child_width = columns[child + 1] - columns[child]
            for i in range(row_starts[child] + child_width, row_starts[child + 1]):
                end = _list_once(rows[i], current, rows, end, listed_by)
            child = next_child[child]
        edge = first_edge[current]
        while edge >= 0:
            end = _list_once(edge_row[edge], current, rows, end, listed_by)
            edge = next_edge[edge]
        _insertion_sort(rows, start + width, end)

        for i in range(start, end):
            place[rows[i]] = i - start
        edge = first_edge[current]
        while edge >= 0:
            column = edge_column[edge] - columns[current]
            entries[edge] = value_starts[current] + place[edge_row[edge]] * width + column
            edge = next_edge[edge]
        row_starts[current + 1] = end
        value_starts[current + 1] = value_starts[current] + (end - start) * width
        if end > start + width:
            parent = panel[rows[start + width]]
            next_child[current] = first_child[parent]
            first_child[parent] = current
    return row_starts, value_starts, rows[: row_starts[count]], entries


@helper
def _list_once(row: int, panel: int, rows: Ints, end: int, listed_by: Ints) -> int:
    """Append a row at `end`, unless the panel has it already. Returns the new end."""
    if listed_by[row] == panel:
        return end
    listed_by[row] = panel
    rows[end] = row
    return end + 1


@helper
def _insertion_sort(rows: Ints, start: int, end: int) -> None:
    """Sort `rows[start:end]`, which come in a few ascending runs. The row before them is less than all."""
    for i in range(start + 1, end):
        row = rows[i]
        while rows[i - 1] > row:
            rows[i] = rows[i - 1]
            i -= 1
        rows[i] = row

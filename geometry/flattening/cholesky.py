"""A supernodal Cholesky solver for a graph's Laplacian, analysed once and factored for many weights.

The factor is a list of panels. A panel is a row-major dense matrix: its own columns' triangle, stored
inverted, and then the later rows that those columns touch.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
import scipy.linalg  # noqa: F401  (loads the BLAS that numba calls, so that its threads can be limited)
from numba import njit
from threadpoolctl import ThreadpoolController

from geometry.arrays import Complexes, Floats, Ints

PANEL_WIDTH = 96

_threads = cache(ThreadpoolController)


@dataclass(frozen=True, eq=False)
class Pattern:
    """Where the factor of a connected graph's Laplacian is not zero.

    Attributes:
        rank: (nodes,) each node's place in the elimination order.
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

    def solve(self, weights: Floats, degrees: Floats, load: Complexes) -> Complexes:
        """Solve L x = load, for a load that sums to zero; the last node eliminated gets zero.

        L has minus the `weights` (edges,) off its diagonal and their sums, `degrees` (nodes,), on it.
        """
        diagonal, solution = np.empty_like(degrees), np.empty_like(load)
        diagonal[self.rank], solution[self.rank] = degrees, load
        diagonal[-1] *= 2  # Grounds the last node.
        values = np.zeros(self.value_starts[-1])
        np.subtract.at(values, self.entries, weights)
        layout = self.columns, self.row_starts, self.value_starts, self.rows
        # The products are too small to share between threads, and one thread gives repeatable bits.
        with _threads().limit(limits=1, user_api="blas"):
            _factor(values, diagonal, self.panel, *layout)
        _substitute(values, solution, *layout)
        return solution[self.rank]


def analyse(tails: Ints, heads: Ints, blocks: Ints) -> Pattern:
    """The pattern for the edges (tails, heads), with the nodes eliminated in ascending order of `blocks`."""
    order = np.argsort(blocks, kind="stable")
    rank = np.empty(len(order), np.int32)
    rank[order] = np.arange(len(order))
    blocks = blocks[order]
    sizes = np.diff(np.flatnonzero(np.diff(blocks, prepend=-1, append=-1)))
    within = np.arange(len(order)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    opens = within % PANEL_WIDTH == 0
    panel, columns = np.cumsum(opens, dtype=np.int32) - 1, np.append(np.flatnonzero(opens), len(order))
    tails, heads = rank.take(tails), rank.take(heads)
    return Pattern(
        rank, panel, columns, *_fill(np.minimum(tails, heads), np.maximum(tails, heads), panel, columns)
    )


@njit(cache=True)
def _fill(low: Ints, high: Ints, panel: Ints, columns: Ints) -> tuple[Ints, Ints, Ints, Ints]:
    """A panel's rows are those of its edges and of its children, the panels whose first later row it owns."""
    count = len(columns) - 1
    first_edge, next_edge = np.full(count, -1, np.int32), np.empty(len(low), np.int32)
    for edge in range(len(low)):
        next_edge[edge], first_edge[panel[low[edge]]] = first_edge[panel[low[edge]]], edge
    first_child, next_child = np.full(count, -1, np.int32), np.empty(count, np.int32)
    row_starts, value_starts = np.zeros(count + 1, np.int64), np.zeros(count + 1, np.int64)
    rows, entries = np.empty(4 * len(panel), np.int32), np.empty(len(low), np.int64)
    seen, place = np.full(len(panel), -1, np.int32), np.empty(len(panel), np.int32)
    for p in range(count):
        start, width = row_starts[p], columns[p + 1] - columns[p]
        if start + len(panel) > len(rows):
            rows = np.concatenate((rows, rows))
        end = start
        for row in range(columns[p], columns[p + 1]):
            rows[end], seen[row] = row, p
            end += 1
        child = first_child[p]
        while child >= 0:
            for row in rows[row_starts[child] + columns[child + 1] - columns[child] : row_starts[child + 1]]:
                if seen[row] != p:
                    rows[end], seen[row] = row, p
                    end += 1
            child = next_child[child]
        edge = first_edge[p]
        while edge >= 0:
            if seen[high[edge]] != p:
                rows[end], seen[high[edge]] = high[edge], p
                end += 1
            edge = next_edge[edge]
        # The rows come in a few ascending runs, which suits an insertion sort.
        for i in range(start + width + 1, end):
            row = rows[i]
            while rows[i - 1] > row:
                rows[i] = rows[i - 1]
                i -= 1
            rows[i] = row
        for i in range(start, end):
            place[rows[i]] = i - start
        edge = first_edge[p]
        while edge >= 0:
            entries[edge] = value_starts[p] + place[high[edge]] * width + low[edge] - columns[p]
            edge = next_edge[edge]
        row_starts[p + 1], value_starts[p + 1] = end, value_starts[p] + (end - start) * width
        if end > start + width:
            parent = panel[rows[start + width]]
            next_child[p], first_child[parent] = first_child[parent], p
    return row_starts, value_starts, rows[: row_starts[count]], entries


@njit(cache=True, fastmath={"contract", "reassoc"}, error_model="numpy")
def _factor(
    values: Floats,
    diagonal: Floats,
    panel: Ints,
    columns: Ints,
    row_starts: Ints,
    value_starts: Ints,
    rows: Ints,
) -> None:
    """Overwrite the matrix with its factor. Each finished panel updates the later ones that it touches."""
    tallest = np.diff(row_starts).max()
    finished, product = np.empty(tallest * PANEL_WIDTH), np.empty(tallest * PANEL_WIDTH)
    for p in range(len(columns) - 1):
        width = columns[p + 1] - columns[p]
        block = values[value_starts[p] : value_starts[p + 1]].reshape(-1, width)
        later = rows[row_starts[p] + width : row_starts[p + 1]]
        _invert_cholesky(block, diagonal[columns[p] : columns[p + 1]], product)
        if len(later) == 0:
            continue
        lower = finished[: len(later) * width].reshape(-1, width)
        np.dot(block[width:], block[:width].T, lower)
        below = values[value_starts[p] + width * width : value_starts[p + 1]]
        for i in range(len(below)):
            below[i] = finished[i]

        # One product serves all the targets of a short panel; a tall one takes a product for each.
        begin, origin, short = 0, 0, len(later) <= 64
        update = product[: len(later) ** 2 * short].reshape(len(later) * short, len(later))
        if short:
            np.dot(lower, lower.T, update)
        while begin < len(later):
            target, end = panel[later[begin]], begin
            while end < len(later) and later[end] < columns[target + 1]:
                end += 1
            if not short:
                origin = begin
                update = product[: (len(later) - begin) * (end - begin)].reshape(-1, end - begin)
                np.dot(lower[begin:], lower[begin:end].T, update)
            place, stride = row_starts[target], columns[target + 1] - columns[target]
            run = end - begin > 16 and later[end - 1] - later[begin] == end - 1 - begin
            for i in range(begin, len(later)):
                while rows[np.uint64(place)] != later[np.uint64(i)]:
                    place += 1
                offset = value_starts[target] + (place - row_starts[target]) * stride - columns[target]
                # Unsigned indices spare numba's test for negative ones; a run of columns vectorises.
                source = (i - origin) * update.shape[1] - origin
                if run:
                    offset += later[begin] - begin
                    for j in range(begin, min(end, i + 1)):
                        values[np.uint64(offset + j)] -= product[np.uint64(source + j)]
                else:
                    for j in range(begin, min(end, i + 1)):
                        values[np.uint64(offset + later[np.uint64(j)])] -= product[np.uint64(source + j)]
            begin = end


@njit(cache=True, fastmath={"contract", "reassoc"}, error_model="numpy")
def _invert_cholesky(block: Floats, diagonal: Floats, row: Floats) -> None:
    """Replace the top of `block`, plus `diagonal`, by the inverse of its Cholesky factor, row by row."""
    for i in range(len(diagonal)):
        pivot = block[i, i] + diagonal[i]
        for j in range(i):
            total = 0.0
            for k in range(j + 1):
                total += block[j, k] * block[i, k]
            row[j] = total
            pivot -= total * total
        scale = 1 / np.sqrt(pivot)
        for j in range(i):
            block[i, j] = 0.0
            factor = row[j] * scale
            for k in range(j + 1):
                block[i, k] -= factor * block[j, k]
        block[i, i] = scale


@njit(cache=True, fastmath={"contract", "reassoc"})
def _substitute(
    values: Floats, x: Complexes, columns: Ints, row_starts: Ints, value_starts: Ints, rows: Ints
) -> None:
    """Solve with the factor and then its transpose, in place."""
    real, imag = np.empty(PANEL_WIDTH), np.empty(PANEL_WIDTH)
    for p in range(len(columns) - 1):
        width, own = columns[p + 1] - columns[p], rows[row_starts[p] : row_starts[p + 1]]
        block = values[value_starts[p] : value_starts[p + 1]].reshape(-1, width)
        for i in range(len(own)):
            if i == 0 or i == width:
                for j in range(width):
                    real[j], imag[j] = x[own[j]].real, x[own[j]].imag
            u = v = 0.0
            for j in range(width):
                u += block[i, j] * real[j]
                v += block[i, j] * imag[j]
            x[own[i]] = complex(u, v) if i < width else x[own[i]] - complex(u, v)
    for p in range(len(columns) - 2, -1, -1):
        width, own = columns[p + 1] - columns[p], rows[row_starts[p] : row_starts[p + 1]]
        block = values[value_starts[p] : value_starts[p + 1]].reshape(-1, width)
        for first, last in ((width, len(own)), (0, width)):
            for j in range(width):
                real[j] = imag[j] = 0.0
            for i in range(first, last):
                value = x[own[i]]
                for j in range(width):
                    real[j] += block[i, j] * value.real
                    imag[j] += block[i, j] * value.imag
            for j in range(width):
                x[own[j]] = x[own[j]] - complex(real[j], imag[j]) if first else complex(real[j], imag[j])

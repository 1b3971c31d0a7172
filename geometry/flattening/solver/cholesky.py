"""The numeric half of a supernodal Cholesky factorisation, L = C C', and the solve that follows it.

Each panel's own triangle is stored inverted, so that all later work on it is a matrix product.
"""

from functools import cache

import numpy as np
import scipy.linalg  # noqa: F401  (loads the BLAS that numba calls, so that its threads can be limited)
from numba import njit
from threadpoolctl import ThreadpoolController

from geometry.arrays import Complexes, Floats, Ints
from geometry.flattening.solver.pattern import PANEL_WIDTH, Pattern

SHORT_PANEL = 64
"""With no more later rows than this, one product serves all the panels that a panel updates."""

LONG_RUN = 16
"""More consecutive columns than this are worth a loop of their own, which vectorises."""

_threads = cache(ThreadpoolController)
_compiled = njit(cache=True, fastmath={"contract", "reassoc"}, error_model="numpy")


def solve(pattern: Pattern, weights: Floats, degrees: Floats, load: Complexes) -> Complexes:
    """Solve L x = load, for a load that sums to zero; the last node eliminated gets zero.

    L has minus the `weights` (edges,) off its diagonal and their sums, `degrees` (nodes,), on it.
    """
    diagonal = np.empty_like(degrees)
    diagonal[pattern.rank] = degrees
    diagonal[-1] *= 2  # Grounds the last node.
    solution = np.empty_like(load)
    solution[pattern.rank] = load
    values = np.zeros(pattern.value_starts[-1])
    np.subtract.at(values, pattern.entries, weights)
    # The products are too small to share between threads, and one thread gives repeatable bits.
    with _threads().limit(limits=1, user_api="blas"):
        _factor(pattern, values, diagonal)
    _substitute(pattern, values, solution)
    return solution[pattern.rank]


@_compiled
def _factor(pattern: Pattern, values: Floats, diagonal: Floats) -> None:
    """Overwrite the matrix with its factor.

    A panel [A; B] with A = T T' becomes [1/T; B/T'], and the later panels lose (B/T')(B/T')'.
    """
    _, panel, columns, row_starts, value_starts, rows, _ = pattern
    tallest = np.diff(row_starts).max()
    finished = np.empty(tallest * PANEL_WIDTH)
    product = np.empty(tallest * PANEL_WIDTH)
    for current in range(len(columns) - 1):
        width = columns[current + 1] - columns[current]
        block = values[value_starts[current] : value_starts[current + 1]].reshape(-1, width)
        later = rows[row_starts[current] + width : row_starts[current + 1]]
        _invert_cholesky(block, diagonal[columns[current] : columns[current + 1]], product)
        if len(later) == 0:
            continue
        lower = finished[: len(later) * width].reshape(-1, width)
        np.dot(block[width:], block[:width].T, lower)
        below = values[value_starts[current] + width * width : value_starts[current + 1]]
        for i in range(len(below)):
            below[i] = finished[i]

        short = len(later) <= SHORT_PANEL
        if short:
            np.dot(lower, lower.T, product[: len(later) ** 2].reshape(len(later), len(later)))
        # The later rows from `begin` to `end` are columns of one target panel.
        begin = 0
        while begin < len(later):
            target = panel[later[begin]]
            end = begin
            while end < len(later) and later[end] < columns[target + 1]:
                end += 1
            if short:
                update = product[begin * len(later) + begin :]
                stride = len(later)
            else:
                update = product[: (len(later) - begin) * (end - begin)]
                stride = end - begin
                np.dot(lower[begin:], lower[begin:end].T, update.reshape(-1, stride))
            _subtract(
                values[value_starts[target] :],
                rows[row_starts[target] :],
                columns[target + 1] - columns[target],
                update,
                stride,
                later[begin:],
                end - begin,
            )
            begin = end


@_compiled
def _subtract(
    target: Floats, target_rows: Ints, width: int, update: Floats, stride: int, rows: Ints, count: int
) -> None:
    """Subtract the lower triangle of an update from a target panel of this `width`.

    The update has the `rows`, `stride` apart, and the first `count` of them are also its columns.
    Unsigned indices spare numba's test for negative ones.
    """
    consecutive = count > LONG_RUN and rows[count - 1] - rows[0] == count - 1
    place = 0
    for i in range(len(rows)):
        while target_rows[np.uint64(place)] != rows[np.uint64(i)]:
            place += 1
        offset = place * width - target_rows[0]
        source = i * stride
        if consecutive:
            offset += rows[0]
            for j in range(min(count, i + 1)):
                target[np.uint64(offset + j)] -= update[np.uint64(source + j)]
        else:
            for j in range(min(count, i + 1)):
                target[np.uint64(offset + rows[np.uint64(j)])] -= update[np.uint64(source + j)]


@_compiled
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


@_compiled
def _substitute(pattern: Pattern, values: Floats, x: Complexes) -> None:
    """Solve with the factor and then its transpose, in place. Real and imaginary parts vectorise apart."""
    _, _, columns, row_starts, value_starts, rows, _ = pattern
    real = np.empty(PANEL_WIDTH)
    imag = np.empty(PANEL_WIDTH)
    for current in range(len(columns) - 1):
        width = columns[current + 1] - columns[current]
        own = rows[row_starts[current] : row_starts[current + 1]]
        block = values[value_starts[current] : value_starts[current + 1]].reshape(-1, width)
        for i in range(len(own)):
            # The triangle multiplies the panel's unknowns as they were; the later rows, as they have become.
            if i == 0 or i == width:
                for j in range(width):
                    real[j] = x[own[j]].real
                    imag[j] = x[own[j]].imag
            u = v = 0.0
            for j in range(width):
                u += block[i, j] * real[j]
                v += block[i, j] * imag[j]
            x[own[i]] = complex(u, v) if i < width else x[own[i]] - complex(u, v)
    for current in range(len(columns) - 2, -1, -1):
        width = columns[current + 1] - columns[current]
        own = rows[row_starts[current] : row_starts[current + 1]]
        block = values[value_starts[current] : value_starts[current + 1]].reshape(-1, width)
        # The later rows first, and then the triangle.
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

"""A lower bound on the condition number that any weights on some cycles can reach.

Take any positive semidefinite X and Y of trace 1 on the range of H. Then s1 <= <X, H> and <Y, H> <= s2.
Let t_c = |v_c|^2 w_c be a cycle's part of the budget, and

    x_c = v_c^T X v_c / |v_c|^2 + <X, fixed> / budget,

so that <X, H> is the sum of t_c x_c; and y_c likewise. No t_c can exceed s2. So for every k,

    k s1 - s2  <=  sum of t_c (k x_c - y_c)  <=  s2 * sum of max(k x_c - y_c, 0),

    s2 / s1  >=  k / (1 + sum of max(k x_c - y_c, 0)).

This holds whatever X and Y are, and is tight for the optimal multipliers of the program.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from geometry.arrays import Floats
from learning.cycles.cycleset import CycleSet
from learning.cycles.solvers.dual import improve
from learning.cycles.solvers.program import Dual, Program

COLUMNS = 32
ROWS = 4096
"""Columns of a factor and cycles that are multiplied at once, so that both stay in the processor's cache."""
ROUNDING = 1e-5
"""The part of the bound that is given up, as its sums are taken in single precision."""


@dataclass(frozen=True, eq=False)
class Certificate:
    """All that the bound needs. It can take as long as the weights did, so it waits until it is asked for."""

    program: Program
    candidates: CycleSet
    dual: Dual

    def __float__(self) -> float:
        """The bound above for the best k, and at least 1."""
        program = self.program.detached()
        dual = self.dual
        if program.space.is_small:
            dual = improve(program, self.candidates, dual)
        vectors = self.candidates.vectors.astype(np.float32)
        low = _quotients(program, vectors, program.space.project(dual.low))
        high = _quotients(program, vectors, dual.high)
        return max(1.0, (1 - ROUNDING) * _best_bound(low, high))


def _quotients(program: Program, vectors: sparse.csr_array, factor: Floats) -> Floats:
    """x_c for each cycle, where X is factor factor^T over its trace."""
    parts = [vectors[first : first + ROWS] for first in range(0, vectors.shape[0], ROWS)]
    of_cycles = np.zeros(vectors.shape[0])
    of_fixed = 0.0
    for first in range(0, factor.shape[1], COLUMNS):
        block = np.ascontiguousarray(factor[:, first : first + COLUMNS], np.float32)
        of_cycles += np.concatenate([_squares(part @ block) for part in parts])
        of_fixed += float(program.fixed.weights @ _squares(program.fixed.vectors @ block))
    trace = _squares(factor).sum(dtype=float)
    return (of_cycles / np.diff(vectors.indptr) + of_fixed / program.budget) / trace


def _squares(rows: Floats) -> Floats:
    return np.einsum("ij,ij->i", rows, rows)


def _best_bound(low: Floats, high: Floats) -> float:
    """The bound is monotone in k between the ratios y_c / x_c, so the best k is one of them."""
    felt = np.flatnonzero(low > 0)
    felt = felt[np.argsort(high[felt] / low[felt])]
    ratios = high[felt] / low[felt]
    excess = ratios * low[felt].cumsum() - high[felt].cumsum()
    return float((ratios / (1 + excess)).max(initial=1))

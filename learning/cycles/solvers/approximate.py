"""The solver for large graphs: the Frobenius fit, then its refinement by probes if that helps."""

from dataclasses import replace

import numpy as np

from learning.cycles.consistency import missing
from learning.cycles.cycleset import CycleSet
from learning.cycles.solvers import frobenius, probes
from learning.cycles.solvers.program import Program, Solution

GOOD_ENOUGH = 1.38
"""Below this condition number, refining the Frobenius fit gains little for its time."""
REVIVAL = 0.05
"""The part of an equal share of the budget from which an unused cycle starts again."""


def solve(program: Program, cycles: CycleSet, basis: CycleSet, rng: np.random.Generator) -> Solution:
    """Positive weights on some of the cycles, which force consistency if all of them do."""
    weights = frobenius.fit(program, cycles, rng)
    if len(missing(cycles.take(np.flatnonzero(weights)), basis)):
        # Consistency needs some of the unused cycles, and the refinement would leave a zero as it is.
        unused = np.flatnonzero(weights == 0)
        weights[unused] = REVIVAL * program.budget / len(cycles) / cycles.lengths[unused]
    used = np.flatnonzero(weights)
    cycles = cycles.take(used)
    weights = program.spend(cycles, weights[used])
    fitted = Solution(cycles, weights, program.spectrum(cycles, weights), None)
    if fitted.spectrum.condition_number < GOOD_ENOUGH and not len(program.fixed.weights):
        return fitted
    refined = probes.refine(program, cycles, weights, rng)
    if program.cost(refined.spectrum) < program.cost(fitted.spectrum):
        return refined
    return replace(fitted, dual=refined.dual)

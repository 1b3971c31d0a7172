"""The weight program (3)-(4), in the form that its solvers share."""

from dataclasses import dataclass, replace
from typing import Literal

from geometry.arrays import Floats
from learning.cycles.cycleset import CycleSet
from learning.cycles.space import Space, Spectrum, Terms

Objective = Literal["auto", "spread", "condition"]

TURNING_POINT = 2
"""Where no weights are good, (3) can profit by letting s1 fall to zero. "auto" leaves it above this
condition number."""
MOST_EMPHASIS = 1e3
"""Keeps g finite while some direction is still free."""


@dataclass(frozen=True, eq=False)
class Program:
    """Minimise s2 - g s1, where s1 <= fixed + sum of w_c v_c v_c^T <= s2 and sum of |v_c|^2 w_c = budget.

    `fixed` holds the measured edges and the floor on C_min, and `budget` is what the floor leaves
    of lambda. The objective sets g.
    """

    space: Space
    fixed: Terms
    budget: float
    objective: Objective = "auto"

    @property
    def mean(self) -> float:
        """The mean eigenvalue of H, which no choice of weights changes."""
        return (self.fixed.trace + self.budget) / self.space.dimension

    def detached(self) -> Program:
        """A copy without the factorisation that the space caches, which cannot be copied or pickled."""
        return replace(self, space=replace(self.space))

    def emphasis(self, spectrum: Spectrum) -> float:
        """g, near weights with this spectrum.

        1 is program (3), and the condition number itself minimises that number (Dinkelbach's method).
        """
        condition = min(spectrum.condition_number, MOST_EMPHASIS)
        if self.objective == "spread":
            return 1.0
        if self.objective == "condition":
            return condition
        return max(1.0, condition - (TURNING_POINT - 1))

    def cost(self, spectrum: Spectrum) -> float:
        """A number by which to rank weights. For "auto", every spread is below every condition number."""
        if self.objective == "condition":
            return spectrum.condition_number - 1
        if self.objective == "auto" and spectrum.condition_number > TURNING_POINT:
            return spectrum.condition_number
        return spectrum.spread / self.mean

    def spend(self, cycles: CycleSet, weights: Floats) -> Floats:
        """The weights, scaled to use the budget exactly."""
        return weights * (self.budget / (weights @ cycles.lengths))

    def spectrum(self, cycles: CycleSet, weights: Floats) -> Spectrum:
        """That of H with these weights."""
        return self.space.spectrum(self.fixed + Terms(cycles.vectors, weights))


@dataclass(frozen=True, eq=False)
class Dual:
    """Multipliers of the two matrix inequalities, as (m, any) factors of any scale.

    X = low low^T weighs the directions that hold s1 down, and Y = high high^T those that hold s2 up.
    """

    low: Floats
    high: Floats


@dataclass(frozen=True, eq=False)
class Solution:
    """A solver's weights on its cycles, their spectrum, and its multipliers if it has any."""

    cycles: CycleSet
    weights: Floats
    spectrum: Spectrum
    dual: Dual | None

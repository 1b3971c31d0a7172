"""The weight program (3)-(4), in the form that its solvers share."""

from dataclasses import dataclass
from typing import Literal

from geometry.arrays import Floats
from learning.cycles.cycleset import CycleSet
from learning.cycles.space import Space, Spectrum, Terms

Objective = Literal["auto", "spread", "condition"]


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

    def emphasis(self, spectrum: Spectrum) -> float:
        """g, near weights with this spectrum.

        1 is program (3), and the condition number itself minimises that number (Dinkelbach). Where
        no weights are good, (3) can profit by letting s1 fall to zero, so "auto" leaves it above 2.
        """
        condition = min(spectrum.condition_number, 1e3)
        return {"spread": 1.0, "condition": condition, "auto": max(1.0, condition - 1)}[self.objective]

    def cost(self, spectrum: Spectrum) -> float:
        """A number by which to rank weights."""
        if self.objective == "spread" or (self.objective == "auto" and spectrum.condition_number <= 2):
            return spectrum.spread / self.mean
        return spectrum.condition_number - (self.objective == "condition")

    def spend(self, cycles: CycleSet, weights: Floats) -> Floats:
        """The weights, scaled to use the budget exactly."""
        return weights * (self.budget / (weights @ cycles.lengths))

    def spectrum(self, cycles: CycleSet, weights: Floats) -> Spectrum:
        return self.space.spectrum(self.fixed + Terms(cycles.vectors, weights))

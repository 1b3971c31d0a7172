"""L-BFGS that keeps its curvature pairs while the objective drifts; SciPy's would start afresh."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from geometry.arrays import Floats

Function = Callable[[Floats], tuple[float, Floats]]
"""The value and gradient at a point."""

MEMORY = 12
"""Curvature pairs that are kept."""
FIRST_STEP = 0.05
"""The length of a step that has no curvature to go by, relative to the point's own."""
SUFFICIENT_DECREASE = 1e-4
"""Armijo's rule: a step must gain this part of what its slope promises."""
VALUE_NOISE = 1e-7
"""What single precision may add to a value, which the rule forgives."""
SHRINK = 0.3
TRIES = 6
"""A step that fails the rule is multiplied by SHRINK, and given up after TRIES."""
FLAT = 1e-20
"""A squared gradient below this is zero."""
LEAST_CURVATURE = 1e-14
"""A pair with less would make the estimate of the Hessian singular."""


class CurvaturePair(NamedTuple):
    """A step s, the change y of the gradient along it, and their product."""

    step: Floats
    change: Floats
    curvature: float


@dataclass
class Descent:
    """The current point, and what the last steps showed of the Hessian."""

    point: Floats
    pairs: list[CurvaturePair] = field(default_factory=list)

    def direction(self, gradient: Floats) -> Floats:
        """Minus the estimated inverse Hessian times the gradient, by the two-loop recursion."""
        if not self.pairs:
            return -gradient * (FIRST_STEP * np.linalg.norm(self.point) / np.linalg.norm(gradient))
        direction = -gradient
        coefficients = []
        for step, change, curvature in reversed(self.pairs):
            coefficients.append((step @ direction) / curvature)
            direction -= coefficients[-1] * change
        latest = self.pairs[-1]
        direction *= latest.curvature / (latest.change @ latest.change)
        for step, change, curvature in self.pairs:
            direction += (coefficients.pop() - (change @ direction) / curvature) * step
        return direction

    def run(self, function: Function, steps: int) -> None:
        """Take up to so many steps. The function's last call is at the final point."""
        value, gradient = function(self.point)
        for _ in range(steps):
            if gradient @ gradient < FLAT:
                return
            step = self.direction(gradient)
            for _ in range(TRIES):
                new_value, new_gradient = function(self.point + step)
                if new_value <= value + SUFFICIENT_DECREASE * (gradient @ step) + VALUE_NOISE:
                    break
                step *= SHRINK
            else:
                self.pairs.clear()
                function(self.point)
                return
            self._remember(step, new_gradient - gradient)
            self.point = self.point + step
            value = new_value
            gradient = new_gradient

    def _remember(self, step: Floats, change: Floats) -> None:
        curvature = float(step @ change)
        if curvature > LEAST_CURVATURE:
            self.pairs = [*self.pairs[1 - MEMORY :], CurvaturePair(step, change, curvature)]

    def stiffen(self, factor: float) -> None:
        """Expect a Hessian that is `factor` times the last one."""
        self.pairs = [
            CurvaturePair(step, factor * change, factor * curvature) for step, change, curvature in self.pairs
        ]

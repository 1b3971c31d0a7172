"""Weighted cycles: what `choose_cycles` returns, and what the losses take."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import SupportsFloat

import numpy as np

from geometry.arrays import Floats, Ints
from learning.cycles.cycleset import CycleSet
from learning.cycles.graph import MappingGraph
from learning.cycles.space import Spectrum, spectrum


@dataclass(frozen=True, eq=False, repr=False)
class Choice:
    """Cycles with positive weights.

    Args:
        cycles: N cycles of a graph.
        weights: (N,) their weights w_c.
        measured: The indices of the edges E0 that they were chosen for.
        bound: The `lower_bound`, or a solver's certificate from which it is worked out.

    Examples:
        >>> from learning.cycles import fundamental_basis, random_graph
        >>> Choice(fundamental_basis(random_graph(4, 3)), np.ones(3))
        Choice(3 cycles on 6 edges, condition number 4.00, lower bound 1.00)
    """

    cycles: CycleSet
    weights: Floats
    measured: Ints = field(default_factory=lambda: np.zeros(0, int))
    bound: SupportsFloat = 1.0

    @property
    def graph(self) -> MappingGraph:
        """The graph that the cycles walk in."""
        return self.cycles.graph

    @cached_property
    def spectrum(self) -> Spectrum:
        """The extreme eigenvalues of H, computed from these weights and never taken from a solver."""
        return spectrum(self.cycles, self.weights, self.measured)

    @property
    def condition_number(self) -> float:
        """The greatest eigenvalue of H over the least."""
        return self.spectrum.condition_number

    @cached_property
    def lower_bound(self) -> float:
        """No weights on the solver's candidates, at this lambda and delta, have a lower condition number.

        It is 1 where nothing more is proved.
        """
        return float(self.bound)

    def __repr__(self) -> str:
        return (
            f"Choice({len(self.cycles):,} cycles on {self.graph.size:,} edges, "
            f"condition number {self.condition_number:.2f}, lower bound {self.lower_bound:.2f})"
        )

    def _repr_png_(self) -> bytes:
        from learning.cycles.pictures import choice_png

        return choice_png(self)

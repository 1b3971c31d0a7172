"""From a mapping graph to weighted cycles: candidates, weights, and the cut to a given number."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np

from geometry.arrays import Floats
from hurwitz.errors import InputError, TooLarge
from learning.cycles.candidates import PAIRS, breadth_first_cycles, winding_cycles
from learning.cycles.choice import Choice
from learning.cycles.consistency import missing
from learning.cycles.cycleset import CycleSet
from learning.cycles.reading import GraphLike, as_graph
from learning.cycles.sampling import importance_sample, sampling_probabilities
from learning.cycles.solvers import exact
from learning.cycles.solvers.bound import Certificate
from learning.cycles.solvers.program import Objective, Program, Solution
from learning.cycles.space import Space, Terms, edge_indices
from learning.cycles.trees import fundamental_basis

Cut = Literal["refit", "sample"]

MAX_EDGES = 25_000
"""The Frobenius fit holds one (m, m) single-precision matrix: 2.5 GB here."""
CYCLES_PER_DIMENSION = 64
"""Beyond this many, a large graph's condition number barely improves."""
LEAST_TREES = 300
"""Breadth-first trees in all, where the solver for large graphs is used: its candidates are cheap."""
EXACT_PAIRS = PAIRS / 16
"""What the candidates may cost in the exact solver, which passes over them hundreds of times."""
USUAL_CHAIN = 3
"""The edges for each dimension up to which EXACT_PAIRS holds as it is."""
LONGEST_CHAIN = 30
"""The most by which longer chains may stretch the candidates, which must still be written out."""
POOR = 2.0
"""The condition number above which a small, deep graph is solved again, with winding cycles."""
DEEP = 9
"""A graph is deep if a cycle of C_min is longer. Others have no corridors, and gain little by winding."""
WINDING_SHARE = 0.85
"""A large, deep graph has winding cycles from the start, for this part of what candidates may cost."""
TOKEN_SHARE = 1e-6
"""The share of lambda that keeps the cycles that consistency needs, when no floor is asked for."""
NEGLIGIBLE = 1e-3
"""A cycle with less than this part of the mean share of lambda is dropped."""


def choose_cycles(
    graph: GraphLike,
    count: int | None = None,
    *,
    measured: Iterable[int] = (),
    total: float | None = None,
    floor: float = 0.0,
    objective: Objective = "auto",
    cut: Cut = "refit",
    trees: int | None = None,
    enrich: bool = True,
    seed: int = 0,
) -> Choice:
    """Weighted cycles that force consistency and make joint optimisation well conditioned.

    This is program (3)-(4): minimise s2 - s1, where s1 <= H <= s2 on the range of

        H = sum over e in E0 of v_e v_e^T + sum over c of w_c v_c v_c^T,

    the sum of |v_c|^2 w_c is lambda, and w_c >= delta on the fundamental basis C_min.

    Args:
        graph: A `MappingGraph`, a NetworkX graph, (source, target) pairs, or a file.
        count: How many cycles to keep; at least the dimension D of the cycle space.
        measured: E0, the edges that have a measurement, as indices or a mask.
        total: Lambda. The default, D, makes the mean eigenvalue 1 if no edge is measured.
        floor: Delta.
        objective: "spread" is s2 - s1, and "condition" is s2 / s1. "auto" turns from the first to the
            second where the condition number passes 2.
        cut: "refit" returns at most `count` cycles, weighted afresh. "sample" draws the paper's
            importance sample, of that expected size.
        trees: Breadth-first trees at each vertex. More give a larger C_sup.
        enrich: Whether to add winding cycles to C_sup, on deep graphs where it conditions poorly.
        seed: Picks among equally shallow trees, and seeds the solver.

    Returns:
        The cycles and their weights, with the condition number and a lower bound on it.

    Examples:
        >>> choose_cycles(["ab", "ac", "ad", "bc", "bd", "cd"])
        Choice(4 cycles on 6 edges, condition number 1.00, lower bound 1.00)
    """
    graph = as_graph(graph)
    if graph.size > MAX_EDGES:
        raise TooLarge(f"the graph has {graph.size:,} edges, and the limit is {MAX_EDGES:,}")
    _check_options(total, floor, objective, cut)
    space = Space(graph, edge_indices(graph, measured))
    basis = fundamental_basis(graph)
    if count is not None and count < len(basis):
        raise InputError(f"{count} cycles cannot force consistency: this graph needs {len(basis)}")
    if not len(basis):
        return Choice(basis, np.zeros(0), space.measured)

    problem = _Problem(space, basis, total or len(basis), floor, objective, count if cut == "refit" else None)
    rng = np.random.default_rng(seed)
    choice = problem.solve(trees, enrich, rng)
    return _sample(choice, count, rng) if count and cut == "sample" else choice


def _check_options(total: float | None, floor: float, objective: str, cut: str) -> None:
    for value, allowed in (objective, get_args(Objective)), (cut, get_args(Cut)):
        if value not in allowed:
            raise InputError(f"{value!r} is not one of {', '.join(allowed)}")
    if not (total is None or 0 < total < np.inf) or not 0 <= floor < np.inf:
        raise InputError("lambda must be positive, and delta must not be negative")


@dataclass(frozen=True)
class _Problem:
    """The weight program for one graph, with C_min as `basis`, and at most `limit` cycles if that is set."""

    space: Space
    basis: CycleSet
    total: float
    floor: float
    objective: Objective
    limit: int | None

    @property
    def basis_weight(self) -> float:
        """What each cycle of C_min has before the solver shares out the rest of lambda."""
        return self.floor or TOKEN_SHARE * self.total / len(self.basis.edges)

    def program(self) -> Program:
        steps = len(self.basis.edges)
        if self.floor * steps > self.total * (1 - TOKEN_SHARE):
            raise InputError(
                f"delta must be below {self.total / steps:.6g}, where C_min alone uses all of lambda"
            )
        fixed = self.space.data_terms
        if self.floor:
            fixed += Terms(self.basis.vectors, np.full(len(self.basis), self.floor))
        return Program(self.space, fixed, self.total - self.basis_weight * steps, self.objective)

    def solve(self, trees: int | None, enrich: bool, rng: np.random.Generator) -> Choice:
        program = self.program()
        if self.space.is_small:
            pool, solution = self._solve_small(program, trees, enrich, rng)
        else:
            pool, solution = self._solve_large(program, trees, enrich, rng)
        cycles, weights = self._with_basis(program, solution)
        if solution.dual is None:
            return Choice(cycles, weights, self.space.measured)
        # The bound is for the program as stated, in which C_min has no token weight.
        stated = replace(program, budget=self.total - self.floor * len(self.basis.edges))
        certificate = Certificate(stated.detached(), pool + self.basis, solution.dual)
        return Choice(cycles, weights, self.space.measured, certificate)

    def _solve_small(
        self, program: Program, trees: int | None, enrich: bool, rng: np.random.Generator
    ) -> tuple[CycleSet, Solution]:
        """The candidates, and the exact solver's weights."""
        graph = self.basis.graph
        pairs = PAIRS
        if not self.limit:  # The exact solver pays only for chords, so chains of edges cost it little.
            chain = graph.size / (USUAL_CHAIN * self.space.dimension)
            pairs = EXACT_PAIRS * min(max(chain, 1), LONGEST_CHAIN) ** 2

        def weigh(pool: CycleSet) -> Solution:
            return exact.solve(program, self._shortlist(program, pool, self.limit or len(pool), rng))

        pool = breadth_first_cycles(graph, 1 if trees is None else trees, pairs, rng)
        pool = (pool + self.basis).distinct()
        plain = weigh(pool)
        if not enrich or not self._is_deep() or plain.spectrum.condition_number <= POOR:
            return pool, plain
        richer = (pool + winding_cycles(graph, pairs, rng)).distinct()
        if len(richer) == len(pool):
            return pool, plain
        enriched = weigh(richer)
        if program.cost(enriched.spectrum) < program.cost(plain.spectrum):
            return richer, enriched
        return richer, plain

    def _solve_large(
        self, program: Program, trees: int | None, enrich: bool, rng: np.random.Generator
    ) -> tuple[CycleSet, Solution]:
        """The candidates, and the approximate solver's weights."""
        from learning.cycles.solvers import approximate

        graph = self.basis.graph
        if trees is None:
            trees = -(-LEAST_TREES // graph.order)
        if enrich and self._is_deep():
            pool = breadth_first_cycles(graph, trees, (1 - WINDING_SHARE) * PAIRS, rng)
            pool += winding_cycles(graph, WINDING_SHARE * PAIRS, rng)
        else:
            pool = breadth_first_cycles(graph, trees, PAIRS, rng)
        pool = self._completed(pool)
        shortlist = self._shortlist(program, pool, self.limit or CYCLES_PER_DIMENSION * len(self.basis), rng)
        return pool, approximate.solve(program, shortlist, self.basis, rng)

    def _is_deep(self) -> bool:
        return bool(self.basis.lengths.max() > DEEP)

    def _completed(self, cycles: CycleSet) -> CycleSet:
        """The cycles, with what they need of C_min to force consistency, or all of it if it has a floor."""
        needed = self.basis if self.floor else self.basis.take(missing(cycles, self.basis))
        return (cycles + needed).distinct()

    def _shortlist(self, program: Program, pool: CycleSet, count: int, rng: np.random.Generator) -> CycleSet:
        """The most useful cycles that, once completed, number at most `count`."""
        if len(pool) <= count:
            return pool
        from learning.cycles.solvers import frobenius

        ranked = pool.take(frobenius.select(program, pool, count, rng))

        def without_worst(dropped: int) -> CycleSet:
            return self._completed(ranked.take(np.arange(len(ranked) - dropped)))

        whole = without_worst(0)
        if len(whole) <= count:
            return whole
        fewest = bisect_left(range(len(ranked)), True, key=lambda drop: len(without_worst(drop)) <= count)
        return without_worst(fewest)

    def _with_basis(self, program: Program, solution: Solution) -> tuple[CycleSet, Floats]:
        """The solver's cycles and weights, with the weight that was set aside for consistency."""
        cycles = solution.cycles
        if self.limit and not self.floor:
            # The cut holds what it needs of C_min, and has no room for the rest.
            return cycles, solution.weights + TOKEN_SHARE * self.total / len(cycles.edges)
        shares = solution.weights * cycles.lengths
        used = np.flatnonzero(shares > NEGLIGIBLE * shares.mean())
        cycles = cycles.take(used)
        set_aside = np.full(len(self.basis), self.basis_weight)
        weights = np.concatenate([set_aside, program.spend(cycles, solution.weights[used])])
        return _merge(self.basis + cycles, weights)


def _merge(cycles: CycleSet, weights: Floats) -> tuple[CycleSet, Floats]:
    """The distinct cycles in order of first appearance, each with the sum of its weights."""
    _, first, group = np.unique(cycles.keys, return_index=True, return_inverse=True)
    order = np.argsort(first)
    return cycles.take(first[order]), np.bincount(group, weights)[order].astype(float)


def _sample(choice: Choice, count: int, rng: np.random.Generator) -> Choice:
    """Equations (5)-(9). C_min comes first in the choice, and is kept for certain."""
    certain = np.arange(len(choice.cycles)) < choice.graph.dimension
    chances = sampling_probabilities(choice.weights, count, certain)
    drawn, weights = importance_sample(choice.weights, chances, rng)
    return replace(choice, cycles=choice.cycles.take(drawn), weights=weights)

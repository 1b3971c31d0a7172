"""From a mapping graph to weighted cycles: candidates, weights, and the cut to a given number."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, get_args

import numpy as np

from geometry.arrays import Floats, Ints
from hurwitz.errors import InputError, TooLarge
from learning.cycles.bases import PAIRS, tree_pool
from learning.cycles.consistency import missing
from learning.cycles.cycleset import CycleSet
from learning.cycles.graph import MappingGraph
from learning.cycles.reading import GraphLike, as_graph
from learning.cycles.sampling import importance_sample, sampling_probabilities
from learning.cycles.solvers import exact
from learning.cycles.solvers.program import Objective, Program
from learning.cycles.space import DENSE, Space, Spectrum, Terms, edge_indices, spectrum
from learning.cycles.trees import fundamental_basis

Cut = Literal["refit", "sample"]

MAX_EDGES = 25_000
"""The Frobenius fit holds one (m, m) single-precision matrix: 2.5 GB here."""
PLENTY = 64
"""Cycles for each dimension, beyond which a large graph's condition number barely improves."""
FLAT = 1.38
"""Below this condition number, refining the Frobenius fit gains little for its time."""
TREES = 300
"""Trees in all, at least, where the solver for large graphs is used: its candidates are cheap."""
TINY = 1e-6
"""The share of lambda that keeps C_min in the set when no floor is asked for."""
NEGLIGIBLE = 1e-3
"""A cycle with less than this part of the mean share of lambda is dropped."""


@dataclass(frozen=True, eq=False)
class Choice:
    """Cycles with positive weights, and the indices of the measured edges that they were chosen for."""

    cycles: CycleSet
    weights: Floats
    measured: Ints = field(default_factory=lambda: np.zeros(0, int))

    @property
    def graph(self) -> MappingGraph:
        return self.cycles.graph

    @cached_property
    def spectrum(self) -> Spectrum:
        """The extreme eigenvalues of H, computed from these weights and never taken from a solver."""
        return spectrum(self.cycles, self.weights, self.measured)

    @property
    def condition_number(self) -> float:
        return self.spectrum.condition_number


def _merge(cycles: CycleSet, weights: Floats) -> tuple[CycleSet, Floats]:
    """The distinct cycles in order of first appearance, each with the sum of its weights."""
    _, first, group = np.unique(cycles.keys, return_index=True, return_inverse=True)
    order = np.argsort(first)
    return cycles.take(first[order]), np.bincount(group, weights)[order].astype(float)


def _shortlist(
    program: Program, pool: CycleSet, basis: CycleSet, count: int, floored: bool, rng: np.random.Generator
) -> CycleSet:
    """The most useful cycles that, with the part of C_min that they need, number at most `count`."""
    from learning.cycles.solvers import frobenius

    ranked = pool.take(frobenius.select(program, pool, count, rng))

    def completed(dropped: int) -> CycleSet:
        best = ranked.take(np.arange(len(ranked) - dropped))
        return (best + (basis if floored else basis.take(missing(best, basis)))).distinct()

    if len(whole := completed(0)) <= count:
        return whole
    return completed(bisect_left(range(len(ranked)), True, key=lambda drop: len(completed(drop)) <= count))


def _approximate(
    program: Program, cycles: CycleSet, basis: CycleSet, rng: np.random.Generator
) -> tuple[CycleSet, Floats]:
    """The Frobenius fit or its refinement, whichever is better, on cycles that force consistency."""
    from learning.cycles.solvers import frobenius, probes

    weights = frobenius.fit(program, cycles, rng)
    # A zero weight would stay zero, so cycles that consistency needs start from a small one.
    idle = np.flatnonzero(weights == 0)
    if len(missing(cycles.take(np.flatnonzero(weights)), basis)):
        weights[idle] = 0.05 * program.budget / len(cycles) / cycles.lengths[idle]
    cycles, weights = cycles.take(np.flatnonzero(weights)), weights[weights > 0]
    weights = program.spend(cycles, weights)
    fitted = program.spectrum(cycles, weights)
    if fitted.condition_number < FLAT and not len(program.fixed.weights):
        return cycles, weights
    refined = probes.refine(program, cycles, weights, rng)
    return cycles, refined if program.cost(program.spectrum(cycles, refined)) < program.cost(
        fitted
    ) else weights


def _solve(
    program: Program,
    basis: CycleSet,
    limit: int | None,
    floored: bool,
    trees: int | None,
    rng: np.random.Generator,
) -> tuple[CycleSet, Floats]:
    """Cycles that force consistency, and their weights above the floor."""
    graph, small = basis.graph, program.space.dimension <= DENSE
    pairs = PAIRS
    if small and not limit:  # The exact solver pays only for chords, so chains of edges cost it little.
        pairs *= min(max(graph.size / (3 * program.space.dimension), 1), 30) ** 2 / 16
    if trees is None:
        trees = 1 if small else -(-TREES // graph.order)
    cycles = tree_pool(graph, trees, pairs, rng)
    cycles = (cycles + (basis if small or floored else basis.take(missing(cycles, basis)))).distinct()
    places = limit or (len(cycles) if small else PLENTY * len(basis))
    if places < len(cycles):
        cycles = _shortlist(program, cycles, basis, places, floored, rng)
    return (cycles, exact.solve(program, cycles)) if small else _approximate(program, cycles, basis, rng)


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
    seed: int = 0,
) -> Choice:
    """Weighted cycles that force consistency and make joint optimisation well conditioned.

    `measured` is E0, `total` is lambda (D by default) and `floor` is delta, as in program (3)-(4).
    With `count`, "refit" returns at most so many cycles, weighted afresh, and "sample" draws the
    paper's importance sample of that expected size. More `trees` at each vertex give a larger C_sup.
    """
    graph = as_graph(graph)
    if graph.size > MAX_EDGES:
        raise TooLarge(f"the graph has {graph.size:,} edges, and the limit is {MAX_EDGES:,}")
    for value, kind in (objective, Objective), (cut, Cut):
        if value not in get_args(kind):
            raise InputError(f"{value!r} is not one of {', '.join(get_args(kind))}")
    if not (total is None or 0 < total < np.inf) or not 0 <= floor < np.inf:
        raise InputError("lambda must be positive, and delta must not be negative")
    space, basis = Space(graph, edge_indices(graph, measured)), fundamental_basis(graph)
    if count is not None and count < len(basis):
        raise InputError(f"{count} cycles cannot force consistency: this graph needs {len(basis)}")
    if not len(basis):
        return Choice(basis, np.zeros(0), space.measured)
    total, length = total or len(basis), len(basis.edges)
    if floor * length > total * (1 - TINY):
        raise InputError(f"delta must be below {total / length:.6g}, where C_min alone uses all of lambda")
    floors = np.full(len(basis), floor or TINY * total / length)
    fixed = space.data_terms + Terms(basis.vectors, floors) if floor else space.data_terms
    program = Program(space, fixed, total - floors[0] * length, objective)

    rng, limit = np.random.default_rng(seed), count if cut == "refit" else None
    cycles, weights = _solve(program, basis, limit, floor > 0, trees, rng)
    if limit and not floor:  # The cut holds what it needs of C_min, and has no room for the rest.
        weights = weights + TINY * total / len(cycles.edges)
        return Choice(cycles, weights, space.measured)
    shares = weights * cycles.lengths
    used = np.flatnonzero(shares > NEGLIGIBLE * shares.mean())
    cycles = cycles.take(used)
    cycles, weights = _merge(basis + cycles, np.concatenate([floors, program.spend(cycles, weights[used])]))
    if count and cut == "sample":
        chances = sampling_probabilities(weights, count, np.arange(len(cycles)) < len(basis))
        drawn, weights = importance_sample(weights, chances, rng)
        cycles = cycles.take(drawn)
    return Choice(cycles, weights, space.measured)

"""Translation synchronisation, Equations (1)-(2): the maps are x -> x + t_e."""

from collections.abc import Iterable

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from geometry.arrays import Floats, Ints
from hurwitz.errors import InputError
from learning.cycles.choose import Choice
from learning.cycles.graph import MappingGraph
from learning.cycles.space import Space, Terms, edge_indices


def _measurements(
    graph: MappingGraph, initial: Floats, measured: Iterable[int] | None
) -> tuple[Space, Floats]:
    """The space of H, and t0 with zeros on the edges that were not measured."""
    edges: Ints = np.arange(graph.size) if measured is None else edge_indices(graph, measured)
    space, initial = Space(graph, edges), np.asarray(initial, dtype=float)
    if initial.ndim not in (1, 2) or len(initial) != graph.size or not np.isfinite(initial[edges]).all():
        raise InputError(f"translations need one row for each of {graph.size} edges, finite where measured")
    if space.dimension < graph.size:
        edge = graph.describe(int(np.not_equal(*space.contracted.edges.T).argmax()))
        raise InputError(f"no chain of measured edges joins the ends of {edge}, so nothing determines it")
    values = np.zeros_like(initial)
    values[edges] = initial[edges]
    return space, values


def synchronise(choice: Choice, initial: Floats, *, strength: float = 1.0) -> Floats:
    """The (m,) or (m, k) translations that minimise Equation (1), with the weights times `strength`.

    E0 is the choice's measured edges, or every edge if it has none; other rows of `initial` are ignored.
    The answer is within |t0 - truth| / lambda_min(H) of any consistent truth, and tends to
    `least_squares` as the strength grows.
    """
    space, values = _measurements(choice.graph, initial, choice.measured if len(choice.measured) else None)
    if not 0 < strength < np.inf:
        raise InputError("the strength must be positive")
    terms = space.data_terms + Terms(choice.cycles.vectors, strength * choice.weights)
    operator = LinearOperator((len(values),) * 2, terms.__matmul__, dtype=float)
    columns, failures = zip(
        *(cg(operator, column, rtol=1e-12) for column in np.atleast_2d(values.T)), strict=True
    )
    if any(failures):
        raise InputError("these weights are too ill conditioned to solve with; use least_squares")
    return np.transpose(columns).reshape(values.shape)


def least_squares(graph: MappingGraph, initial: Floats, measured: Iterable[int] | None = None) -> Floats:
    """The exactly consistent translations nearest the measured ones: differences of fitted positions."""
    space, values = _measurements(graph, initial, measured)
    known = Space(MappingGraph(graph.names, graph.edges[space.measured]), np.zeros(0, int))
    if not len(known.free):
        return np.zeros_like(values)
    return graph.incidence[:, known.free] @ known.laplacian.solve(known.gradients.T @ values[space.measured])

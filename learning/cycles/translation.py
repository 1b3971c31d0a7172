"""Translation synchronisation, Equations (1)-(2): the maps are x -> x + t_e."""

from collections.abc import Iterable

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from geometry.arrays import Floats, Ints
from hurwitz.errors import InputError
from learning.cycles.choice import Choice
from learning.cycles.graph import MappingGraph
from learning.cycles.space import Space, Terms, edge_indices

TOLERANCE = 1e-12
"""The relative residual at which conjugate gradients stop."""


def _measurements(
    graph: MappingGraph, initial: Floats, measured: Iterable[int] | None
) -> tuple[Space, Floats]:
    """The space of H, and t0 with zeros on the edges that were not measured."""
    edges: Ints = np.arange(graph.size) if measured is None else edge_indices(graph, measured)
    initial = np.asarray(initial, dtype=float)
    if initial.ndim not in (1, 2) or len(initial) != graph.size or not np.isfinite(initial[edges]).all():
        raise InputError(f"translations need one row for each of {graph.size} edges, finite where measured")
    space = Space(graph, edges)
    if space.dimension < graph.size:
        tails, heads = space.contracted.edges.T
        edge = graph.describe(int((tails != heads).argmax()))
        raise InputError(f"no chain of measured edges joins the ends of {edge}, so nothing determines it")
    values = np.zeros_like(initial)
    values[edges] = initial[edges]
    return space, values


def synchronise(choice: Choice, initial: Floats, *, strength: float = 1.0) -> Floats:
    """The translations t that minimise Equation (1):

        sum over e in E0 of |t_e - t0_e|^2 + strength * sum over c of w_c |v_c^T t|^2.

    They are within |t0 - truth| / lambda_min(H) of any consistent truth, and tend to `least_squares` as
    the strength grows.

    Args:
        choice: The weighted cycles. E0 is its measured edges, or every edge if it has none.
        initial: (m,) or (m, k) the measurements t0. Rows outside E0 are ignored.
        strength: A factor on all the weights.

    Returns:
        An array of the same shape as `initial`.

    Examples:
        >>> from learning.cycles import choose_cycles
        >>> synchronise(choose_cycles(["ab", "bc", "ac"]), [1, 1, 5]).round(2)
        array([1.5, 1.5, 4.5])
    """
    space, values = _measurements(choice.graph, initial, choice.measured if len(choice.measured) else None)
    if not 0 < strength < np.inf:
        raise InputError("the strength must be positive")
    terms = space.data_terms + Terms(choice.cycles.vectors, strength * choice.weights)
    operator = LinearOperator((len(values), len(values)), terms.__matmul__, dtype=float)
    columns = []
    for column in np.atleast_2d(values.T):
        solution, failed = cg(operator, column, rtol=TOLERANCE)
        if failed:
            raise InputError("these weights are too ill conditioned to solve with; use least_squares")
        columns.append(solution)
    return np.transpose(columns).reshape(values.shape)


def least_squares(graph: MappingGraph, initial: Floats, measured: Iterable[int] | None = None) -> Floats:
    """The exactly consistent translations nearest the measured ones: differences of fitted positions.

    Args:
        graph: A mapping graph.
        initial: (m,) or (m, k) the measurements. Rows of edges that were not measured are ignored.
        measured: E0, as indices or a mask. By default it is every edge.

    Returns:
        An array of the same shape as `initial`.

    Examples:
        >>> least_squares(MappingGraph.from_edges(["ab", "bc", "ac"]), [1, 1, 5]).round(2)
        array([2., 2., 4.])
    """
    space, values = _measurements(graph, initial, measured)
    known = Space(MappingGraph(graph.names, graph.edges[space.measured]), np.zeros(0, int))
    if not len(known.free):
        return np.zeros_like(values)
    positions = known.laplacian.solve(known.gradients.T @ values[space.measured])
    return graph.incidence[:, known.free] @ positions

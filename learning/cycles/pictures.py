"""How a graph and a choice of cycles draw themselves in a notebook."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from scipy.sparse import csgraph

from geometry.arrays import Floats
from geometry.figures.pictures import png
from learning.cycles.choice import Choice
from learning.cycles.graph import MappingGraph

DPI = 90
"""Finer than a mesh's picture, as the edges are thin lines."""

PIVOTS = 50
"""Vertices whose distances to all others fix the layout."""
FEW_VERTICES = 30
"""Up to so many stand on a circle, with their names."""
LONGEST_NAME = 16
FEW_LENGTHS = 30
"""Past this length, the axis of lengths is logarithmic."""
HEAVIEST = 3
"""Cycles that are traced, of those with the greatest part of lambda."""
BOW = 0.12
"""How far an edge bends to its left, by its length, so that an edge and its reverse both show."""


def _positions(graph: MappingGraph) -> Floats:
    """(n, 2) by classical scaling of the distances to a few pivots."""
    if graph.order <= FEW_VERTICES:
        angles = np.linspace(0, 2 * np.pi, graph.order, endpoint=False)
        return np.column_stack([np.sin(angles), np.cos(angles)])
    pivots = np.random.default_rng(0).permutation(graph.order)[:PIVOTS]
    distances = csgraph.dijkstra(graph.adjacency, False, pivots, unweighted=True).T
    apart = np.isinf(distances)
    distances[apart] = distances[~apart].max() + 1
    squares = distances**2
    squares -= squares.mean(axis=0)
    squares -= squares.mean(axis=1, keepdims=True)
    directions, spreads, _ = np.linalg.svd(squares, full_matrices=False)
    return directions[:, :2] * np.sqrt(spreads[:2])


def _draw_graph(axes: Axes, graph: MappingGraph) -> Floats:
    """Draw the vertices and edges, and return the (m, points, 2) curve of each edge."""
    points = _positions(graph)
    few = graph.order <= FEW_VERTICES
    tails = points[graph.edges[:, 0], None]
    sides = points[graph.edges[:, 1], None] - tails
    along = np.linspace(0, 1, 9 if few else 2)[:, None]
    curves = tails + along * sides + BOW * 4 * along * (1 - along) * sides[..., ::-1] * [-1, 1]
    axes.add_collection(LineCollection(list(curves), colors="0.7", linewidths=1.0 if few else 0.4))
    axes.scatter(points[:, 0], points[:, 1], s=30 if few else 1, color="0.2", zorder=3)
    if few:
        for name, (x, y) in zip(graph.names, 1.16 * points, strict=True):
            axes.text(x, y, str(name)[:LONGEST_NAME], ha="center", va="center", parse_math=False)
        axes.margins(0.15)
    axes.set_aspect("equal")
    axes.set_axis_off()
    return curves


def graph_png(graph: MappingGraph) -> bytes:
    """The vertices and edges."""
    figure = Figure(figsize=(4.5, 4.5), layout="constrained")
    axes = figure.subplots()
    _draw_graph(axes, graph)
    axes.set_title(f"{graph.order:,} vertices, {graph.size:,} edges")
    return png(figure, DPI)


def choice_png(choice: Choice) -> bytes:
    """The graph with its heaviest cycles, beside the part of lambda that cycles of each length have."""
    figure = Figure(figsize=(9, 4.5), layout="constrained")
    left, right = figure.subplots(1, 2)
    curves = _draw_graph(left, choice.graph)
    lengths = choice.cycles.lengths
    shares = choice.weights * lengths
    for rank, cycle in enumerate(np.argsort(-shares)[:HEAVIEST]):
        traced = [curves[edge] for edge, _ in choice.cycles[cycle]]
        left.add_collection(LineCollection(traced, colors=f"C{rank}", linewidths=HEAVIEST + 1 - rank))
    left.set_title(f"the heaviest of {len(lengths):,} cycles")
    by_length = np.bincount(lengths, shares / shares.sum())
    used = np.flatnonzero(by_length)
    right.bar(used, 100 * by_length[used])
    if lengths.max(initial=0) > FEW_LENGTHS:
        right.set_xscale("log")
    else:
        right.locator_params(axis="x", integer=True)
    right.set(xlabel="length of cycle", ylabel="% of lambda")
    right.set_title(f"condition number {choice.condition_number:.2f}")
    return png(figure, DPI)

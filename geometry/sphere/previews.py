"""Pictures of spherical grids and of ray-cast images (Figure 8)."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from geometry.arrays import Floats
from geometry.figures.pictures import draw_surface
from geometry.mesh import Mesh
from geometry.sphere.signal import CHANNELS, Shape
from geometry.sphere.unfold import equirectangular_uv

if TYPE_CHECKING:
    from geometry.sphere.grid import SphereGrid

_VIEW = np.array([[0.82, -0.2, 0.54], [0.57, 0.28, -0.77], [0, 0.94, 0.34]])
"""Columns right, up and towards the eye: a three-quarter view with z up."""

_SAND = [0.95, 0.75, 0.5]

_MOST_TRIANGLES = 200_000
"""Matplotlib paints this many in a few seconds. Of a finer shape, the picture shows the largest."""

_CHECKS = (24, 12)
"""Squares of 15 degrees, round the equator and from pole to pole."""


def shape_figure(shape: Shape, image: Floats) -> Figure:
    """A shape in its sphere, beside the six channels of its (N, N, 6) image."""
    figure = Figure(figsize=(11, 4.6), layout="constrained")
    panels = figure.subplot_mosaic([["shape", "shape", *CHANNELS[:3]], ["shape", "shape", *CHANNELS[3:]]])
    largest = np.argsort(Mesh(shape.vertices, shape.faces).areas)[-_MOST_TRIANGLES:]
    mesh = Mesh(shape.vertices.astype(float), shape.faces[largest])
    draw_surface(panels["shape"], mesh, np.tile(_SAND, (len(largest), 1)), _VIEW)
    panels["shape"].add_patch(Circle((0, 0), 1.01, facecolor="aliceblue", edgecolor="steelblue", zorder=0))
    panels["shape"].set(xlim=(-1.05, 1.05), ylim=(-1.05, 1.05))
    for channel, name in enumerate(CHANNELS):
        panels[name].imshow(image[..., channel], "viridis")
        panels[name].set_title(name)
        panels[name].set_axis_off()
    return figure


def globe(grid: "SphereGrid") -> Floats:
    """(N, N, 3) colours: x, y and z as red, green and blue, chequered by longitude and latitude."""
    dark = (equirectangular_uv(grid.directions) * _CHECKS).astype(int).sum(axis=-1) % 2
    return ((grid.directions + 1) / 2 * (1 - 0.25 * dark[..., None])).clip(0, 1)


def grid_figure(grid: "SphereGrid") -> Figure:
    """A chequered globe, as the grid shows it."""
    figure = Figure(figsize=(3.5, 3.5), layout="constrained")
    axes = figure.subplots()
    axes.imshow(globe(grid))
    axes.set_axis_off()
    return figure

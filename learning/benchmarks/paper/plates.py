"""The paper's figures, drawn again: Figures 6, 7, 8 and 10. A run on humans draws Figure 9."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure

from geometry import Mesh, flatten, read_mesh, shapes
from geometry.arrays import Floats
from geometry.figures.comparison import draw_covers, draw_sphere_maps
from geometry.figures.pictures import draw_surface, save, view_axes
from geometry.io import mesh_files
from geometry.sphere import Shape, sphere_grid
from geometry.sphere.previews import shape_figure
from hurwitz.errors import InputError
from learning.benchmarks.paper.at_hand import FOLDERS, AtHand

DRAWN = ("figure6.png", "figure7.png", "figure8.png", "figure10.png")

_FIVE_SHEETS = "[[1^2,3]^5]"
"""The cover of the paper's Figures 1, 5 and 10."""

_CHECKS = 24
"""Squares along the side of Figure 10's image."""

_FINE_TRIANGLES = 12_000
"""A triangle has one colour, so a coarser mesh is split until the squares' edges look straight."""

_QUARTERS = np.array([[[2, 0, 0], [1, 1, 0], [1, 0, 1]], [[1, 1, 0], [0, 2, 0], [0, 1, 1]],
                      [[1, 0, 1], [0, 1, 1], [0, 0, 2]], [[1, 1, 0], [0, 1, 1], [1, 0, 1]]]) / 2  # fmt: skip
"""The barycentric corners of a triangle's four quarters."""


@dataclass(frozen=True)
class Plate:
    """A figure of the report.

    Attributes:
        number: Its number in the paper.
        paper: What the paper's figure shows.
        status: "repeated", "stand-in" or "missing".
        ours: What ours shows, or why there is none.
        file: Our picture, relative to the report.
    """

    number: int
    paper: str
    status: str
    ours: str
    file: str | None = None


def draw_plates(found: AtHand, out: Path) -> Iterator[Plate]:
    """Write the files named in `DRAWN`."""
    draw_sphere_maps(out / "figure6.png")
    yield Plate(
        6,
        "The area and angle distortion of the sphere under two unfoldings and under a cover.",
        "repeated",
        "The same, with the orbifold cover as well.",
        "figure6.png",
    )

    human, human_name, is_official = _human(found)
    draw_covers(out / "figure7.png", human)
    yield Plate(
        7,
        "A human rebuilt from five kinds of image, over the distortion of ten humans.",
        "stand-in",
        f"One mesh, {human_name}, with balanced maps beside the harmonic ones. The geometry images of "
        "Sinha et al. are not among them.",
        "figure7.png",
    )

    shape, shape_name, is_guitar = _guitar(found)
    save(shape_figure(shape, shape.image(sphere_grid())), out / "figure8.png")
    yield Plate(
        8,
        "A guitar's mesh in a sphere, and the image of its ray lengths.",
        "repeated" if is_guitar else "stand-in",
        f"All six channels of {shape_name}.",
        "figure8.png",
    )

    save(five_sheets(human), out / "figure10.png")
    yield Plate(
        10,
        "A chequered torus that covers a human five times.",
        "repeated" if is_official else "stand-in",
        f"The same, on {human_name}.",
        "figure10.png",
    )


def five_sheets(mesh: Mesh) -> Figure:
    """A chequered image, beside each of the five copies of the surface that it covers."""
    toric = flatten(mesh, _FIVE_SHEETS, method="harmonic")
    corners = toric.mesh.vertices[toric.mesh.faces]
    uv = toric.uv
    while len(corners) < _FINE_TRIANGLES:
        corners = (_QUARTERS @ corners[:, None]).reshape(-1, 3, 3)
        uv = (_QUARTERS @ uv[:, :, None]).reshape(len(uv), -1, 3, 2)
    soup = Mesh(corners.reshape(-1, 3), np.arange(3 * len(corners)).reshape(-1, 3))

    figure = Figure(figsize=(13, 3), layout="constrained")
    flat, *sheets = figure.subplots(1, 1 + len(uv))
    steps = (np.arange(_CHECKS) + 0.5) / _CHECKS
    flat.imshow(_chequers(np.stack(np.meshgrid(steps, steps), axis=-1)))
    flat.set_axis_off()
    for axes, copy in zip(sheets, uv, strict=True):
        draw_surface(axes, soup, _chequers(copy.mean(axis=1)), view_axes(toric.mesh))
    return figure


def _chequers(uv: Floats) -> Floats:
    """(..., 3) colours on the torus: the hue turns with u, and every other square is pale as v says."""
    squares = np.floor(uv * _CHECKS)
    hue = colormaps["hsv"](squares[..., 0] / _CHECKS % 1)[..., :3]
    paleness = (squares.sum(axis=-1) % 2) * (0.7 + 0.25 * np.cos(2 * np.pi * squares[..., 1] / _CHECKS))
    return hue + (1 - hue) * paleness[..., None]


def _human(found: AtHand) -> tuple[Mesh, str, bool]:
    """A test human, its name, and whether it is of the paper's set; or else the generated figure."""
    if folder := found.folders.get("humans"):
        with suppress(InputError):
            for path in mesh_files([folder]):
                if "test" in path.relative_to(folder).parts:
                    is_official = folder.name.casefold() == FOLDERS["humans"][0]
                    return read_mesh(path), f"{path.name} of {folder.name}", is_official
    return shapes.figure(), "a generated figure", False


def _guitar(found: AtHand) -> tuple[Shape, str, bool]:
    """A guitar, its name, and whether it is a mesh; or else the generated figure."""
    if folder := found.folders.get("modelnet"):
        with suppress(InputError):
            path = mesh_files([folder / "guitar"], points=True)[0]
            return Shape.of(path), f"{path.name} of {folder.name}", path.suffix.lower() == ".off"
    return Shape.of(shapes.figure()), "a generated figure", False

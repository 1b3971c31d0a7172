"""Pictures of surfaces and their images. None needs a display."""

import io
from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from numpy.typing import NDArray

from geometry.arrays import Floats
from geometry.distortion import Distortion
from geometry.mesh import Mesh
from geometry.repair.nearest import TINY
from geometry.surface import Surface
from geometry.surface_map import SurfaceMap, ToricMap
from hurwitz.files import PathLike, atomic

MARKS = colormaps["tab10"]
LABELS = colormaps["tab20"]

CLAY = np.array([0.85, 0.8, 0.75])
"""The colour of a surface that has none."""

BLANK = 0.35
"""The grey of what has no value: added faces, and missing values."""

LIGHT = np.array([0.27, 0.36, 0.89])
"""The direction of the lamp, along `view_axes`."""

AMBIENT = 0.45
"""The brightness of a face that the lamp only grazes."""

PALENESS = 0.15
"""Colours of values are mixed with this much white, so that shading shows on the darkest."""

STEEP = 0.6
"""The y axis is up, unless its cosine with the line of sight is above this."""

NOTEBOOK_FACES = 200_000
"""A larger mesh would take many seconds to draw, so a notebook shows only its one line of text."""

FILE_DPI = 110
NOTEBOOK_DPI = 70


def view_axes(mesh: Mesh) -> Floats:
    """(3, 3) columns right, up and towards the eye. The eye looks along the mesh's thinnest direction."""
    spread = np.cov(mesh.vertices[mesh.tails].T, aweights=np.repeat(mesh.areas + TINY, 3), ddof=0)
    towards = np.linalg.eigh(spread)[1][:, 0]
    towards *= np.sign(towards[np.abs(towards).argmax()])
    up = np.eye(3)[2 if abs(towards[1]) > STEEP else 1]
    right = np.cross(up, towards)
    right /= np.linalg.norm(right)
    return np.column_stack([right, np.cross(towards, right), towards])


def lighting(mesh: Mesh, view: Floats) -> Floats:
    """(m,) the cosine between each face's normal and the lamp."""
    return mesh.area_vectors @ view @ LIGHT / (mesh.areas + TINY)


def draw_surface(axes: Axes, mesh: Mesh, face_colours: Floats, view: Floats | None = None) -> Floats:
    """Paint a shaded mesh in colours (m, 3) or (m, 4), and return its vertices (n, 2) in the picture."""
    view = view_axes(mesh) if view is None else view
    points = mesh.vertices @ view
    brightness = AMBIENT + (1 - AMBIENT) * np.abs(lighting(mesh, view))
    colours = (np.asarray(face_colours)[..., :3] * brightness[:, None]).clip(0, 1)
    far_first = np.argsort(points[mesh.faces, 2].sum(axis=1))
    triangles = points[mesh.faces[far_first], :2]
    axes.add_collection(
        PolyCollection(triangles, facecolors=colours[far_first], edgecolors="face", linewidths=0.2)  # type: ignore[arg-type]
    )
    axes.autoscale_view()
    axes.set_aspect("equal")
    axes.set_axis_off()
    return points[:, :2]


def colour(values: NDArray, reference: NDArray) -> Floats:
    """Colours (..., 3) for values (..., C), on the scale of `reference` (count, C)."""
    if not np.issubdtype(values.dtype, np.floating):
        ranks = np.searchsorted(np.unique(reference[:, 0]), values[..., 0])
        return LABELS(ranks % LABELS.N)[..., :3]
    low = np.fmin.reduce(reference, axis=0)
    high = np.fmax.reduce(reference, axis=0)
    scaled = np.nan_to_num((values - low) / np.where(high > low, high - low, 1)).clip(0, 1)
    colours = scaled[..., :3] if values.shape[-1] >= 3 else colormaps["viridis"](scaled[..., 0])[..., :3]
    colours = PALENESS + (1 - PALENESS) * colours
    return np.where(np.isnan(values[..., :1]), BLANK, colours)


def preview(path: PathLike, toric: SurfaceMap, image: NDArray) -> None:
    """Write `map_figure` to a file."""
    save(map_figure(toric, image), path)


def map_figure(layout: SurfaceMap, image: NDArray) -> Figure:
    """The input beside its image, with the branch points and their ramified copies marked."""
    image = image.reshape(*image.shape[:2], -1)
    pixels = image.reshape(-1, image.shape[2])
    surface = layout.surface
    figure = Figure(figsize=(10, 5), layout="constrained")
    left, right = figure.subplots(1, 2)
    shown = Mesh(surface.mesh.vertices, surface.mesh.faces[~surface.added])
    view = view_axes(shown)
    on_faces = layout.to_faces(image)[surface.source_face[~surface.added]]
    points = draw_surface(left, shown, colour(on_faces, pixels), view)

    # Shading the image as the surface is shaded makes limbs and folds recognisable.
    brightness = np.ones(len(surface.added))
    brightness[~surface.added] = (3 + lighting(shown, view)) / 4
    face = layout.raster(len(image)).face[..., None]
    shaded = np.where(surface.added[face], BLANK, colour(image, pixels) * brightness[face])
    right.imshow(shaded.clip(0, 1), extent=(0, 1, 1, 0))
    right.set_axis_off()
    if isinstance(layout, ToricMap):
        for rank, vertex in enumerate(layout.branch_points):
            style = {"s": 60, "color": MARKS(rank % MARKS.N), "edgecolors": "white", "linewidths": 1.5}
            left.scatter(*points[[vertex]].T, clip_on=False, **style)
            right.scatter(*_ramified_copies(layout, vertex).T, clip_on=False, **style)
        left.set_title(f"surface, {len(layout.branch_points)} branch points")
        right.set_title(f"{layout.method} map of the cover {layout.gluing.type}")
    return figure


def _ramified_copies(toric: ToricMap, vertex: int) -> Floats:
    """(k, 2) the places where several sheets meet at a vertex."""
    corners = toric.uv[:, toric.mesh.faces == vertex]
    copies, uses = np.unique(corners.reshape(-1, 2).round(11) % 1, axis=0, return_counts=True)
    return copies[uses > corners.shape[1]]


def histograms(
    distortions: dict[str, Distortion], meshes: Sequence[Mesh] = (), view: Floats | None = None
) -> Figure:
    """A column for each map: its mesh, if given, over histograms of its area and angle distortion."""
    heights = [1.7, 1, 1] if meshes else [1, 1]
    figure = Figure(figsize=(2.3 * len(distortions) + 0.7, 2.1 * len(heights) + 0.9), layout="constrained")
    grid = figure.subplots(
        len(heights), len(distortions), sharex="row", sharey="row", height_ratios=heights, squeeze=False
    )
    _histogram_row(grid[-2], distortions, "area_scale", "log10 area scale")
    _histogram_row(grid[-1], distortions, "condition", "log10 condition number")
    for axes, (name, distortion) in zip(grid[0], distortions.items(), strict=True):
        axes.set_title(f"{name}\n{distortion.starved_share:.1%} starved".strip(), fontsize=10)
    for axes, mesh in zip(grid[0], meshes, strict=False):
        draw_surface(axes, mesh, CLAY, view)
    return figure


def _histogram_row(
    row: Sequence[Axes], distortions: dict[str, Distortion], quantity: str, label: str
) -> None:
    logs = [np.log10(getattr(each, quantity)[each.area > 0]) for each in distortions.values()]
    # The tails reach rounding noise, so they are gathered in the first and the last bin.
    low, high = np.percentile(np.concatenate(logs), [0.1, 99.7]).clip(-8, 1.5)
    bins = np.linspace(low, max(high, low + 0.1), 45)
    row[0].set_ylabel("share of the surface")
    for axes, values, (name, distortion) in zip(row, logs, distortions.items(), strict=True):
        shade = MARKS(2 if "balanced" in name else 0)
        areas = distortion.area[distortion.area > 0]
        axes.hist(values.clip(bins[0], bins[-1]), bins.tolist(), weights=areas, color=shade)
        axes.set_xlabel(label)


def mesh_png(mesh: Mesh, face_colours: Floats = CLAY) -> bytes | None:
    """A small picture of a mesh for a notebook, or None if it is too large to draw at once."""
    if not 0 < len(mesh.faces) <= NOTEBOOK_FACES:
        return None
    figure = Figure(figsize=(5, 5), layout="constrained")
    draw_surface(figure.subplots(), mesh, face_colours)
    return png(figure)


def surface_png(surface: Surface) -> bytes | None:
    """The same for a surface: a colour for each piece, caps in grey, and no joins."""
    colours = LABELS(surface.face_piece % LABELS.N)[:, :3] if surface.face_piece.any() else CLAY
    colours = np.where(surface.added[:, None], BLANK, colours)
    drawn = ~surface.joins
    return mesh_png(Mesh(surface.mesh.vertices, surface.mesh.faces[drawn]), colours[drawn])


def map_png(layout: SurfaceMap) -> bytes | None:
    """The same for a map, with the image of its coordinates."""
    if len(layout.mesh.faces) > NOTEBOOK_FACES:
        return None
    return png(map_figure(layout, layout.coordinates(5 * NOTEBOOK_DPI)))


def png(figure: Figure, dpi: int = NOTEBOOK_DPI) -> bytes:
    """A figure as the bytes of a PNG file, for `_repr_png_`."""
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=dpi)
    return buffer.getvalue()


def save(figure: Figure, path: PathLike) -> None:
    """Write a figure atomically, in the format that the path's ending names."""
    with atomic(path) as partial:
        figure.savefig(partial, dpi=FILE_DPI)

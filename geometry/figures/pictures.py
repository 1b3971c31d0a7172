"""Pictures of surfaces and their images. None needs a display."""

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
from geometry.surface_map import ToricMap
from hurwitz.files import PathLike, atomic

MARKS = colormaps["tab10"]
LIGHT = np.array([0.27, 0.36, 0.89])
"""The direction of the lamp, along `view_axes`."""


def view_axes(mesh: Mesh) -> Floats:
    """(3, 3) columns right, up and towards the eye. The eye looks along the mesh's thinnest direction."""
    towards = np.linalg.eigh(np.cov(mesh.centres.T, aweights=mesh.areas + 1e-300))[1][:, 0]
    towards *= np.sign(towards[np.abs(towards).argmax()])
    up = np.eye(3)[2 if abs(towards[1]) > 0.6 else 1]
    right = np.cross(up, towards) / np.linalg.norm(np.cross(up, towards))
    return np.column_stack([right, np.cross(towards, right), towards])


def draw_surface(axes: Axes, mesh: Mesh, face_colours: Floats, view: Floats | None = None) -> Floats:
    """Paint a shaded mesh in colours (m, 3) or (m, 4), and return its vertices (n, 2) in the picture."""
    view = view_axes(mesh) if view is None else view
    points = mesh.vertices @ view
    facing = np.abs(mesh.area_vectors @ view @ LIGHT) / (mesh.areas + 1e-300)
    colours = (np.asarray(face_colours)[..., :3] * (0.45 + 0.55 * facing[:, None])).clip(0, 1)
    order = np.argsort(points[mesh.faces, 2].sum(axis=1))
    triangles = list(points[mesh.faces[order], :2])
    axes.add_collection(
        PolyCollection(triangles, facecolors=colours[order], edgecolors="face", linewidths=0.2)
    )
    axes.autoscale_view()
    axes.set_aspect("equal")
    axes.set_axis_off()
    return points[:, :2]


def colour(values: NDArray, reference: NDArray) -> Floats:
    """Colours (..., 3) for values (..., C), on the scale of `reference` (count, C)."""
    if not np.issubdtype(values.dtype, np.floating):
        return colormaps["tab20"](np.searchsorted(np.unique(reference[:, 0]), values[..., 0]) % 20)[..., :3]
    low, high = np.nanmin(reference, axis=0), np.nanmax(reference, axis=0)
    scaled = np.nan_to_num((values - low) / np.where(high > low, high - low, 1)).clip(0, 1)
    return scaled[..., :3] if values.shape[-1] >= 3 else colormaps["viridis"](scaled[..., 0])[..., :3]


def preview(path: PathLike, toric: ToricMap, image: NDArray) -> None:
    """Draw the surface beside its image, with the branch points and their ramified copies marked."""
    image = image.reshape(*image.shape[:2], -1)
    pixels, raster, mesh = image.reshape(-1, image.shape[2]), toric.raster(len(image)), toric.mesh
    figure = Figure(figsize=(10, 5), layout="constrained")
    left, right = figure.subplots(1, 2)
    on_faces = toric.to_faces(image)[toric.surface.donor_face]
    points = draw_surface(left, mesh, 0.15 + 0.85 * colour(on_faces, pixels))

    # Shading the image as the surface is shaded makes limbs and folds recognisable.
    normals = (mesh.area_vectors / mesh.areas[:, None]) @ view_axes(mesh)
    light = (0.75 + 0.25 * normals @ LIGHT)[raster.face, None]
    right.imshow((0.15 + 0.85 * colour(image, pixels)) * light, extent=(0, 1, 1, 0))
    right.set_axis_off()
    for i, vertex in enumerate(toric.branch_points):
        corners = toric.uv[:, mesh.faces == vertex]
        copies, uses = np.unique(corners.reshape(-1, 2).round(11) % 1, axis=0, return_counts=True)
        ramified = copies[uses > corners.shape[1]]
        for axes, where in ((left, points[[vertex]]), (right, ramified)):
            axes.scatter(
                *where.T, s=60, color=MARKS(i % 10), edgecolors="white", linewidths=1.5, clip_on=False
            )
    left.set_title(f"surface, {len(toric.branch_points)} branch points")
    right.set_title(f"{toric.method} map of the cover {toric.gluing.type}")
    save(figure, path)


def histograms(
    path: PathLike,
    distortions: dict[str, Distortion],
    meshes: Sequence[Mesh] = (),
    view: Floats | None = None,
) -> None:
    """A column for each map: its mesh, if given, over histograms of its area and angle distortion."""
    rows = 3 if meshes else 2
    figure = Figure(figsize=(2.3 * len(distortions), 2.1 * rows + 0.9), layout="constrained")
    grid = figure.subplots(
        rows, len(distortions), sharex="row", sharey="row", height_ratios=[1.7, 1, 1][-rows:]
    )
    for row, quantity in zip(grid[-2:], ("area_scale", "condition"), strict=True):
        logs = [np.log10(getattr(distortion, quantity)) for distortion in distortions.values()]
        low, high = np.percentile(np.concatenate(logs), [0.1, 99.7]).clip(-8, 1.5)
        bins = np.linspace(low, high, 45)
        row[0].set_ylabel("share of the surface")
        for axes, values, (name, distortion) in zip(row, logs, distortions.items(), strict=True):
            shade = MARKS(2 if "balanced" in name else 0)
            axes.hist(values.clip(bins[0], bins[-1]), bins, weights=distortion.area, color=shade)
            axes.set_xlabel("log10 area scale" if quantity == "area_scale" else "log10 condition number")
    for axes, (name, distortion) in zip(grid[0], distortions.items(), strict=True):
        axes.set_title(f"{name}\nresolution {distortion.resolution:.2g}", fontsize=10)
    for axes, mesh in zip(grid[0], meshes, strict=False):
        draw_surface(axes, mesh, np.array([0.85, 0.8, 0.75]), view)
    save(figure, path)


def save(figure: Figure, path: PathLike) -> None:
    with atomic(path) as partial:
        figure.savefig(partial, dpi=110)

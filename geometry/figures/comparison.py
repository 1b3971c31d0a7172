"""Section 5.1: maps side by side, as numbers and as the paper's Figures 6 and 7."""

from pathlib import Path

import numpy as np

import geometry
from geometry.arrays import Floats
from geometry.cover.gluings import PAPER_TYPE, GluingLike
from geometry.flattening.pipeline import flatten
from geometry.io import MeshLike, as_mesh
from geometry.mesh import Mesh
from geometry.surface_map import SurfaceMap
from hurwitz.files import PathLike
from hurwitz.guard import guarded

ORBIFOLD_TYPE = "[[4],[4],[2,2]]"
"""The four-sheeted cover of Maron et al. (2017)."""

FIGURE_7_TYPES = (PAPER_TYPE, "[[1^5,4]^6]", "[[1^4,6]^4]")
"""The covers that Figure 7 sets beside the orbifold's."""

SIZES = (128, 256, 512)


def rebuilt(layout: SurfaceMap, size: int) -> Floats:
    """(N, 3) the input's vertices, after a journey to an image and back."""
    return layout.to_vertices(layout.coordinates(size))


def round_trip_error(layout: SurfaceMap, size: int) -> float:
    """The root mean square by area of how far that journey moves a vertex, on an input of unit area."""
    surface = layout.surface
    vertex = surface.vertex_of
    on_input = Mesh(surface.mesh.vertices, surface.mesh.faces[~surface.added])
    areas = on_input.vertex_areas[vertex] / np.bincount(vertex)[vertex]
    return float(np.sqrt(np.average(layout.round_trip(size) ** 2, weights=areas))) / 1000


def compare(
    mesh: MeshLike, gluing: GluingLike = None, folder: PathLike | None = None
) -> dict[str, dict[str, float]]:
    """Measure the harmonic and the balanced map of a mesh. Neither is refused, however much it starves.

    Args:
        mesh: A mesh, or its path.
        gluing: A type or a gluing for both maps. By default each has the cover that `flatten` gives it.
        folder: Where to draw the paper's Figures 6 and 7, if anywhere.

    Returns:
        For "harmonic" and "balanced": the figures of `Distortion.summary`, `worst_round_trip` (times
        1,000), `added_share`, and the root mean square round trip at three sizes.

    Examples:
        >>> figures = compare(geometry.shapes.sphere(2))
        >>> figures["balanced"]["starved_share"]
        0.0
    """
    mesh = as_mesh(mesh)
    methods = ("harmonic", "balanced")
    maps = {method: flatten(mesh, gluing, method=method, allow_loss=1) for method in methods}
    if folder is not None:
        figure_6 = Path(folder) / "figure6.png"
        figure_7 = Path(folder) / "figure7.png"
        with guarded(figure_6, figure_7):
            draw_sphere_maps(figure_6)
            draw_covers(figure_7, mesh)
    return {method: _figures(toric) for method, toric in maps.items()}


def _figures(layout: SurfaceMap) -> dict[str, float]:
    summary = layout.distortion().summary()
    return {
        "starved_share": summary.pop("starved_share"),
        "worst_round_trip": layout.worst_round_trip(),
        "added_share": layout.added_share,
        **summary,
        **{f"round_trip_{size}": round_trip_error(layout, size) for size in SIZES},
    }


def draw_sphere_maps(path: PathLike) -> None:
    """Figure 6: the distortion of the sphere under two unfoldings and two covers."""
    from geometry.sphere.unfold import equirectangular, octahedral

    sphere = geometry.shapes.sphere(5)
    maps = {
        "equirectangular": equirectangular(sphere),
        "octahedral": octahedral(sphere),
        "orbifold cover": flatten(sphere, ORBIFOLD_TYPE, method="harmonic"),
        "cover [[1,2]^6]": geometry.sphere.sphere_map("[[1,2]^6]"),
    }
    pictures = geometry.figures.pictures
    pictures.save(pictures.histograms({name: layout.distortion() for name, layout in maps.items()}), path)


def draw_covers(path: PathLike, mesh: Mesh, size: int = 512) -> None:
    """Figure 7: the mesh rebuilt from its image under each cover and method, over that map's distortion."""
    columns = {"orbifold cover\nharmonic": (ORBIFOLD_TYPE, "harmonic")}
    for ramification in FIGURE_7_TYPES:
        for method in ("harmonic", "balanced"):
            columns[f"{ramification}\n{method}"] = (ramification, method)
    distortions = {}
    meshes = []
    for title, (ramification, method) in columns.items():
        toric = flatten(mesh, ramification, method=method)
        distortions[title] = toric.distortion()
        meshes.append(Mesh(rebuilt(toric, size), mesh.faces))
    pictures = geometry.figures.pictures
    pictures.save(pictures.histograms(distortions, meshes, pictures.view_axes(mesh)), path)

"""Section 5.1: maps side by side, as numbers and as the paper's Figures 6 and 7."""

from pathlib import Path

import numpy as np

import geometry
from geometry.arrays import Floats
from geometry.cover.gluings import PAPER_TYPE, GluingLike
from geometry.flattening.pipeline import METHODS, flatten
from geometry.io import MeshLike, as_mesh
from geometry.mesh import Mesh
from geometry.surface_map import SurfaceMap
from hurwitz.files import PathLike

ORBIFOLD_TYPE = "[[4],[4],[2,2]]"
"""The four-sheeted cover of Maron et al. (2017)."""

FIGURE_7_TYPES = (ORBIFOLD_TYPE, PAPER_TYPE, "[[1^5,4]^6]", "[[1^4,6]^4]")
SIZES = (128, 256, 512)


def rebuilt(layout: SurfaceMap, size: int) -> Floats:
    """The input's vertices, after a journey to an image and back."""
    return layout.to_vertices(layout.coordinates(size))


def round_trip_error(layout: SurfaceMap, size: int) -> float:
    """The root mean square by area of how far that journey moves a vertex, on a surface of unit area."""
    mesh, vertex = layout.mesh, layout.surface.vertex_of
    squares = np.square(rebuilt(layout, size) - mesh.vertices[vertex]).sum(axis=1)
    areas = mesh.vertex_areas[vertex] / np.bincount(vertex)[vertex]
    return float(np.sqrt(np.average(squares, weights=areas) / mesh.areas.sum()))


def compare(
    mesh: MeshLike, cover: GluingLike = None, folder: PathLike | None = None
) -> dict[str, dict[str, float]]:
    """Each method's distortion and round-trip errors on a mesh. With a folder, draw Figures 6 and 7 there."""
    mesh = as_mesh(mesh)
    harmonic = flatten(mesh, cover, method="harmonic")
    maps = {"harmonic": harmonic, "balanced": flatten(harmonic.surface, cover)}
    if folder is not None:
        draw_sphere_maps(Path(folder) / "figure6.png")
        draw_covers(Path(folder) / "figure7.png", mesh)
    return {
        method: toric.distortion().summary()
        | {"worst_round_trip": toric.worst_round_trip(), "added_share": toric.added_share}
        | {f"round_trip_{size}": round_trip_error(toric, size) for size in SIZES}
        for method, toric in maps.items()
    }


def draw_sphere_maps(path: PathLike) -> None:
    """Figure 6: the distortion of the sphere under two unfoldings and two covers."""
    from geometry.sphere.unfold import equirectangular, octahedral

    sphere = geometry.shapes.sphere(5)
    maps = {"equirectangular": equirectangular(sphere), "octahedral": octahedral(sphere)}
    maps["orbifold cover"] = flatten(sphere, ORBIFOLD_TYPE, method="harmonic")
    maps["cover [[1,2]^6]"] = geometry.sphere.sphere_map("[[1,2]^6]")
    geometry.figures.pictures.histograms(path, {name: layout.distortion() for name, layout in maps.items()})


def draw_covers(path: PathLike, mesh: Mesh, size: int = 512) -> None:
    """Figure 7: the mesh rebuilt from its image under each cover and method, over that map's distortion."""
    distortions, meshes = {}, []
    for kind in FIGURE_7_TYPES:
        for method in ("harmonic",) if kind == ORBIFOLD_TYPE else reversed(METHODS):
            toric = flatten(mesh, kind, method=method)
            distortions[f"{'orbifold cover' if kind == ORBIFOLD_TYPE else kind}\n{method}"] = (
                toric.distortion()
            )
            meshes.append(Mesh(rebuilt(toric, size), mesh.faces))
    geometry.figures.pictures.histograms(path, distortions, meshes, geometry.figures.pictures.view_axes(mesh))

"""Ray-cast images on disk, and their picture (Figure 8)."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from geometry.version import MAP_VERSION
from hurwitz.batch_files import Converted, convert
from hurwitz.errors import InputError
from hurwitz.files import PathLike, atomic, refuse_overwriting

if TYPE_CHECKING:
    from geometry.arrays import Floats
    from geometry.mesh import Mesh

FORMAT_VERSION = 1


def raycast_files(
    meshes: Sequence[PathLike],
    out: PathLike,
    *,
    size: int = 128,
    gluing: str | None = None,
    projection: str = "toric",
    engine: str = "sweep",
    preview: bool = False,
    workers: int = 1,
    scheduler: str | None = None,
) -> Iterator[Converted]:
    """Write each mesh's signal into the folder `out`, or one mesh's to the `.npz` file `out`.

    A folder among `meshes` stands for the meshes under it. A preview is a `.png` beside its `.npz`.
    """
    from geometry.io import mesh_files
    from geometry.sphere.grid import sphere_grid

    sources = mesh_files(meshes)
    sphere_grid(size, gluing, projection)  # A bad option is one error, not one for each mesh.
    options = (size, gluing, projection), engine, preview
    write, target = partial(_write, *options), Path(out)
    if target.suffix.lower() in (".png", ".jpg", ".npy"):
        raise InputError(f"{out}: the output is a folder or an .npz file; a preview is drawn beside it")
    if target.suffix.lower() != ".npz" or target.is_dir():
        key = ("raycast", FORMAT_VERSION, MAP_VERSION, options)
        return convert(
            write, sources, out, ".npz", key, workers=workers, scheduler=scheduler, label="casting"
        )
    if len(sources) > 1:
        raise InputError(f"{out} names one file; several meshes need a folder")
    refuse_overwriting(target, sources[0])
    return iter([Converted(sources[0], target, write(sources[0], target))])


def _write(grid: tuple[Any, ...], engine: str, preview: bool, source: Path, target: Path) -> None:
    import numpy as np

    from geometry.io import read_mesh
    from geometry.sphere.grid import sphere_grid
    from geometry.sphere.signal import CHANNELS, raycast

    mesh, pixels = read_mesh(source), sphere_grid(*grid)
    image = raycast(mesh, pixels, engine=engine)
    if preview:
        write_preview(target.with_suffix(".png"), mesh, image)
    directions = pixels.directions.astype(np.float32)
    with atomic(target) as path, path.open("wb") as file:
        np.savez(file, format_version=FORMAT_VERSION, image=image, directions=directions, channels=CHANNELS)


def write_preview(path: PathLike, mesh: "Mesh", image: "Floats") -> None:
    """The mesh in its sphere, beside the six channels of its image."""
    import numpy as np
    from matplotlib.figure import Figure
    from matplotlib.patches import Circle

    from geometry.figures.pictures import draw_surface, save
    from geometry.mesh import Mesh
    from geometry.sphere.signal import CHANNELS, Shape

    figure = Figure(figsize=(11, 4.6), layout="constrained")
    panels = figure.subplot_mosaic([["mesh", "mesh", *CHANNELS[:3]], ["mesh", "mesh", *CHANNELS[3:]]])
    # A three-quarter view, z up, of the mesh as the rays meet it.
    view = np.array([[0.82, -0.2, 0.54], [0.57, 0.28, -0.77], [0, 0.94, 0.34]])
    centred = Mesh(Shape.of(mesh).vertices, mesh.faces)
    draw_surface(panels["mesh"], centred, np.tile([0.95, 0.75, 0.5], (len(mesh.faces), 1)), view)
    panels["mesh"].add_patch(Circle((0, 0), 1.01, facecolor="aliceblue", edgecolor="steelblue", zorder=0))
    panels["mesh"].set(xlim=(-1.05, 1.05), ylim=(-1.05, 1.05))
    for channel, name in enumerate(CHANNELS):
        panels[name].imshow(image[..., channel], "viridis")
        panels[name].set_title(name)
        panels[name].set_axis_off()
    save(figure, path)

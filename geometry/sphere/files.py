"""Ray-cast images on disk."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from hurwitz.batch_files import Converted, convert, naming
from hurwitz.errors import InputError
from hurwitz.files import PathLike, atomic
from hurwitz.guard import check, guarded

if TYPE_CHECKING:
    from geometry.sphere.grid import SphereGrid

FORMAT_VERSION = 1

_NOT_FOLDERS = (".png", ".jpg", ".jpeg", ".json", ".txt", ".csv")
"""An output that ends so, or as a shape's file does, was meant to be a file."""


@dataclass(frozen=True)
class RaycastJob:
    """How to turn a shape's file into an image's file.

    Attributes:
        size: Pixels a side.
        type: A ramification type or gluing as text, or "auto"; by default the paper's.
        projection: "toric", "equirectangular" or "octahedral".
        preview: Draw a `.png` beside the `.npz`. None draws it unless a user's file has that name.
    """

    size: int = 128
    type: str | None = None
    projection: str = "toric"
    preview: bool | None = False

    def grid(self) -> "SphereGrid":
        from geometry.sphere.grid import sphere_grid

        return sphere_grid(self.size, projection=self.projection, type=self.type)

    def __call__(self, source: Path, target: Path) -> str | None:
        """Write one shape's image. Return a remark if its preview was left out."""
        import numpy as np

        from geometry.sphere.signal import CHANNELS, Shape

        grid = self.grid()
        try:
            shape = Shape.of(source)
        except InputError as error:
            raise InputError(naming(source, str(error))) from error
        image = shape.image(grid)
        directions = grid.directions.astype(np.float32)
        with atomic(target) as path, path.open("wb") as file:
            np.savez(
                file, format_version=FORMAT_VERSION, image=image, directions=directions, channels=CHANNELS
            )
        if self.preview is False:
            return None

        picture = target.with_suffix(".png")
        try:
            check(picture)
        except InputError:
            return f"no preview was drawn, because {picture} is in the way and covers did not write it"
        from geometry.figures.pictures import save
        from geometry.sphere.previews import shape_figure

        with guarded(picture):
            save(shape_figure(shape, image), picture)
        return None


def raycast_files(
    shapes: Sequence[PathLike],
    out: PathLike,
    job: RaycastJob,
    *,
    workers: int = 1,
    scheduler: str | None = None,
) -> Iterator[Converted]:
    """Write each shape's image into the folder `out`, or one shape's to the `.npz` file `out`.

    A folder among `shapes` stands for the meshes and point clouds under it.
    """
    from geometry.io import MESH_SUFFIXES, POINT_SUFFIXES, mesh_files

    target = Path(out)
    sources = mesh_files(shapes, points=True)
    job.grid()  # A bad option is one error, not one for each shape.
    beside = [".png"] if job.preview else []
    file_suffixes = (".npz", *_NOT_FOLDERS, *MESH_SUFFIXES, *POINT_SUFFIXES)
    if target.is_dir() or not target.name.lower().endswith(file_suffixes):
        options = ("raycast", FORMAT_VERSION, asdict(job))
        return convert(
            job,
            sources,
            out,
            ".npz",
            options,
            beside=beside,
            workers=workers,
            scheduler=scheduler,
            label="casting",
        )
    if len(sources) > 1:
        raise InputError(f"{out} names one file; several shapes need a folder")
    with guarded(*map(target.with_suffix, beside), named=target, suffixes=[".npz"], inputs=sources):
        return iter([Converted(sources[0], target, job(sources[0], target))])

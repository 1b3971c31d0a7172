"""Whole jobs from files to files, as the commands run them."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import geometry
from geometry.version import MAP_VERSION
from hurwitz.batch_files import Converted, content_key, convert, naming
from hurwitz.errors import InputError
from hurwitz.guard import check, guarded

if TYPE_CHECKING:
    from geometry.io.columns import Place


@dataclass(frozen=True)
class Recipe:
    """How to turn a mesh file into a map file: the options of `flatten`, and then of the image."""

    cover: str | None = None
    method: str = "balanced"
    branch_points: str | tuple[int, ...] | None = None
    seed: int | None = None
    strict: bool = False
    remesh: bool = False
    size: int = 512
    antialias: int = 1
    signal: Path | None = None
    on: "Place | None" = None
    preview: bool = False

    def check(self) -> None:
        """Refuse bad options before any mesh is read."""
        if str(self.cover).strip().lower() != "auto":
            geometry.as_gluing(self.cover)
        geometry.limits.check_size(self.size * self.antialias)

    def __call__(self, source: Path, target: Path) -> str:
        """Write the map of one mesh, and return what was repaired."""
        mesh = geometry.read_mesh(source)
        signal = geometry.io.read_signal(self.signal, mesh, self.on) if self.signal else None
        try:
            toric = geometry.flatten(
                mesh,
                self.cover,
                method=self.method,
                branch_points=self.branch_points,
                seed=self.seed,
                strict=self.strict,
                remesh=self.remesh,
            )
        except InputError as error:
            raise type(error)(naming(source, str(error))) from error
        if signal is None:
            image = toric.coordinates(self.size, self.antialias)
        else:
            image = toric.to_image(signal.values, self.size, signal.on, self.antialias)
        geometry.save_map(
            target, toric, image, on="vertices" if signal and signal.on == "vertices" else "faces"
        )
        if self.preview:
            geometry.figures.pictures.preview(target.with_suffix(".png"), toric, image)
        return ", ".join(toric.surface.repairs)


def flatten_file(source: Path, target: Path, recipe: Recipe) -> str:
    """Write one map file, and return what was repaired."""
    previews = [target.with_suffix(".png")] if recipe.preview else []
    with guarded(*previews, named=target, suffixes=(".npz", ""), inputs=(source, recipe.signal)):
        recipe.check()
        return recipe(source, target)


def flatten_files(
    sources: Sequence[Path], folder: Path, recipe: Recipe, *, workers: int = 1, scheduler: str | None = None
) -> Iterator[Converted]:
    """Write a map for each mesh, or each mesh under a folder, unless it is there and up to date."""
    if folder.suffix.lower() == ".npz":
        raise InputError(f"{folder}: several meshes need a folder for their maps")
    recipe.check()
    meshes = geometry.io.mesh_files(sources)
    options = {
        **asdict(recipe),
        "signal": recipe.signal and content_key(recipe.signal),
        "version": MAP_VERSION,
    }
    recipe = replace(recipe, signal=recipe.signal and recipe.signal.absolute())
    return convert(
        recipe,
        meshes,
        folder,
        ".npz",
        options,
        beside=[".png"] if recipe.preview else [],
        inputs=[recipe.signal],
        workers=workers,
        scheduler=scheduler,
        label="flatten",
    )


def lift_file(
    map_file: Path, image_file: Path, target: Path, on: str | None = None, argmax: bool = False
) -> str:
    """Write an image's values on the input's "faces" (its polygons), "triangles" or "vertices".

    The default is where the map's own signal was, or faces. Returns how many were written, and on what.
    """
    from geometry.io.mapfile import read_image, signal_place

    check(named=target, suffixes=geometry.io.SIGNAL_SUFFIXES, inputs=(map_file, image_file))
    toric, on = geometry.load_map(map_file), on or signal_place(map_file)
    image = read_image(image_file)
    try:
        values = toric.lift(
            image.astype(float) if argmax else image, {"faces": "polygons", "triangles": "faces"}.get(on, on)
        )
    except InputError as error:
        raise InputError(f"{image_file}: {error}") from error
    values = values.reshape(len(values), -1)
    geometry.io.write_signal(
        target, values.argmax(axis=1) if argmax else values[:, 0] if values.shape[1] == 1 else values
    )
    return f"{len(values)} {on}"


def demo(folder: Path) -> list[Path]:
    """Write a generated five-limbed figure, its map, and a picture of both."""
    mesh, target = folder / "figure.obj", folder / "figure.npz"
    with guarded(mesh, target, target.with_suffix(".png")):
        geometry.io.write_mesh(mesh, geometry.shapes.figure())
        Recipe(preview=True)(mesh, target)
    return [mesh, target, target.with_suffix(".png")]

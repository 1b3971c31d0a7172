"""Whole jobs from files to files, as the commands run them."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict

import geometry
from geometry.version import MAP_VERSION
from hurwitz.authorship import content_key
from hurwitz.batch_files import Converted, convert, naming
from hurwitz.errors import InputError
from hurwitz.files import TABLES
from hurwitz.guard import check, guarded

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from geometry.io.signals import Signal
    from geometry.io.values.columns import Reading
    from geometry.io.values.ids import Place
    from geometry.mesh import Mesh
    from geometry.surface_map import ToricMap


class MapReport(TypedDict):
    """What a user should know of a new map. It is JSON, so that a batch's receipt can keep it."""

    repairs: list[str]
    starved_share: float
    signal: str | None


@dataclass(frozen=True)
class MapJob:
    """How to turn a mesh file into a map file: the options of `flatten`, of the signal and of the image.

    With a `field` but no `signal`, the field is the mesh file's own.
    """

    type: str | None = None
    gluing: str | None = None
    method: str = "balanced"
    branch_points: str | tuple[int, ...] | None = None
    seed: int | None = None
    strict: bool = False
    remesh: bool = False
    allow_loss: float | None = None
    signal: Path | None = None
    on: "Place | None" = None
    field: str | None = None
    read_as: "Reading | None" = None
    size: int = 512
    antialias: int = 1
    preview: bool = False

    def check(self) -> None:
        """Refuse bad options before any mesh is read."""
        if self.type is not None and self.gluing is not None:
            raise InputError("give --type or --gluing, not both: a gluing has its own type")
        for text in self.type, self.gluing:
            if text is not None and text.strip().lower() != "auto":
                geometry.as_gluing(text)
        if self.read_as and not (self.signal or self.field):
            raise InputError("--as says how to read a signal; give --signal or --field too")
        geometry.limits.check_size(self.size * self.antialias)

    def __call__(self, source: Path, target: Path) -> MapReport:
        """Write the map of one mesh."""
        mesh = geometry.read_mesh(source)
        signal = self._read_signal(source, mesh)
        try:
            toric = self._flatten(mesh)
        except InputError as error:
            raise type(error)(naming(source, str(error))) from error
        if signal is None:
            image = toric.coordinates(self.size, self.antialias)
            geometry.save_map(target, toric, image)
        else:
            image = toric.to_image(signal.values, self.size, signal.on, self.antialias)
            geometry.save_map(target, toric, image, on=signal.on, missing=_missing_labels(signal, image))
        if self.preview:
            geometry.figures.pictures.preview(target.with_suffix(".png"), toric, image)
        return MapReport(
            repairs=list(toric.surface.repairs),
            starved_share=float(toric.starved_share),
            signal=None if signal is None else signal.how,
        )

    def _read_signal(self, source: Path, mesh: "Mesh") -> "Signal | None":
        if self.signal is None and self.field is None:
            return None
        path = self.signal or source
        return geometry.io.read_signal(path, mesh, self.on, field=self.field, read_as=self.read_as)

    def _flatten(self, mesh: "Mesh") -> "ToricMap":
        from geometry.flattening.pipeline import ALLOWED_LOSS

        return geometry.flatten(
            mesh,
            self.gluing,
            type=self.type,
            method=self.method,
            branch_points=self.branch_points,
            seed=self.seed,
            strict=self.strict,
            remesh=self.remesh,
            allow_loss=ALLOWED_LOSS if self.allow_loss is None else self.allow_loss,
        )


def _missing_labels(signal: "Signal", image: "NDArray") -> "NDArray | None":
    """The pixels that show the stand-in for a missing label, which is the least label."""
    if signal.values.dtype.kind == "f" or not signal.missing.any():
        return None
    return (image == signal.values.min()).reshape(*image.shape[:2], -1).any(axis=2)


def flatten_file(source: Path, target: Path, job: MapJob) -> MapReport:
    """Write one map file, under the name that the user gave."""
    previews = [target.with_suffix(".png")] if job.preview else []
    with guarded(*previews, named=target, suffixes=(".npz", ""), inputs=(source, job.signal)):
        job.check()
        return job(source, target)


def flatten_files(
    sources: Sequence[Path], folder: Path, job: MapJob, *, workers: int = 1, scheduler: str | None = None
) -> Iterator[Converted]:
    """Write a map for each mesh, or each mesh under a folder, unless it is there and up to date."""
    if folder.suffix.lower() == ".npz":
        raise InputError(f"{folder}: several meshes need a folder for their maps")
    job.check()
    meshes = geometry.io.mesh_files(sources)
    options = asdict(job) | {"signal": job.signal and content_key(job.signal), "version": MAP_VERSION}
    return convert(
        replace(job, signal=job.signal and job.signal.absolute()),
        meshes,
        folder,
        ".npz",
        options,
        beside=[".png"] if job.preview else [],
        inputs=[job.signal],
        workers=workers,
        scheduler=scheduler,
        label="flatten",
    )


def lift_file(
    map_file: Path,
    image_file: Path,
    target: Path,
    on: str | None = None,
    argmax: bool = False,
    weighting: str = "sharp",
) -> str:
    """Write an image's values on the input's "vertices", "faces" or "polygons".

    The default is the vertices if the map's own signal was there, and else the file's polygons.
    Returns how many were written, on what, and how many of those the image does not show.
    """
    from geometry.io.mapfile import read_image, signal_place

    check(named=target, suffixes=geometry.io.SIGNAL_SUFFIXES, inputs=(map_file, image_file))
    toric = geometry.load_map(map_file)
    place = on or signal_place(map_file)
    image = read_image(image_file, toric)
    try:
        values = toric.lift(_logits(image) if argmax else image, place, weighting=weighting)
    except InputError as error:
        raise InputError(f"{image_file}: {error}") from error
    if argmax:
        values = values.argmax(axis=1)
    elif values.shape[1:] == (1,):
        values = values[:, 0]
    geometry.io.write_signal(target, values)
    unseen = int((~toric.shown(place)).sum())
    if place == "polygons" and len(values) == len(toric.surface.polygon):
        place = "faces"
    warning = f", of which the image hardly shows {unseen}" if unseen else ""
    return f"{len(values)} {place}{warning}"


def _logits(image: "NDArray") -> "NDArray":
    """The image as floats, if the index of its largest channel means something."""
    import numpy as np

    if image.shape[2:] in ((), (1,)):
        raise InputError(
            "--argmax needs a channel for each class, but this image has one channel; "
            "lift it without --argmax, and threshold the values if they are probabilities"
        )
    if np.isnan(image).any():
        raise InputError("the image holds NaN, so no channel is the largest there")
    # The log of a zero probability is -inf, which cannot be averaged.
    largest = np.finfo(np.float32).max
    return image.astype(float).clip(-largest, largest)


def demo(folder: Path) -> list[Path]:
    """Write a generated five-limbed figure, its map, and a picture of both."""
    mesh = folder / "figure.obj"
    target = folder / "figure.npz"
    outputs = [mesh, target, target.with_suffix(".png")]
    with guarded(*outputs):
        geometry.io.write_mesh(mesh, geometry.shapes.figure())
        MapJob(preview=True)(mesh, target)
    return outputs


def measure_defaults(folder: Path) -> list[Path]:
    """Write the shortlists of gluings. The shipped ones are unsigned, but are ours to renew."""
    from geometry.cover.defaults import write_defaults

    names = () if folder.resolve() == TABLES.resolve() else ("defaults.json", "defaults.md")
    with guarded(*(folder / name for name in names)):
        return write_defaults(folder)

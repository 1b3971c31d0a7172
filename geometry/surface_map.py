"""A surface laid out in the unit square, and the signals that travel between the two."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array

from geometry.arrays import Bools, Floats, Ints, sums
from geometry.distortion import Distortion, image_areas, measure
from geometry.image.lift import WEIGHTINGS, face_lift, vertex_lift
from geometry.image.mixing import averaging, mixture, transfer
from geometry.image.raster import Raster, rasterise
from geometry.limits import check_size
from geometry.mesh import Mesh
from geometry.surface import Surface
from hurwitz import Gluing
from hurwitz.errors import InputError


@dataclass(frozen=True, eq=False)
class SurfaceMap:
    """`uv` (d, m, 3, 2) holds the corners of every copy of every face of the surface's mesh.

    Signals are indexed as in the input mesh, whatever repair did. Floats are interpolated. Integers,
    booleans and strings are labels: they are never blended, and keep their type.
    """

    surface: Surface
    uv: Floats
    periodic: bool
    _last_raster: dict[int, Raster] = field(default_factory=dict, init=False, repr=False)

    @property
    def mesh(self) -> Mesh:
        """The sphere-type mesh that was laid out."""
        return self.surface.mesh

    def raster(self, size: int = 512) -> Raster:
        """Each pixel's face of `mesh`, and its place in that face."""
        raster = self._last_raster.get(size) or rasterise(self.uv, size, self.periodic)
        self._last_raster.clear()
        self._last_raster[size] = raster
        return raster

    def mask(self, size: int = 512) -> Bools:
        """(size, size) true where a pixel shows the input, false on the faces that repair added."""
        return (self.surface.source_face >= 0)[self.raster(size).face]

    def to_image(
        self, values: ArrayLike, size: int = 512, on: str = "vertices", antialias: int = 1
    ) -> NDArray:
        """The (size, size, ...) image of values (count, ...) on "vertices" or on "faces".

        Face values may be one a triangle or one a polygon. A pixel is the mean, or the vote, of
        `antialias` squared samples.
        """
        _check_place(on)
        values = self._on_surface(np.asarray(values), on)
        return self._sample(values, size, "vertices" if on == "vertices" else "faces", antialias)

    def coordinates(self, size: int = 512, antialias: int = 1) -> Floats:
        """(size, size, 3) the point of `mesh` that each pixel shows."""
        return self._sample(self.mesh.vertices, size, "vertices", antialias)

    def to_vertices(self, image: ArrayLike, *, weighting: str = "sharp") -> NDArray:
        """A value for each vertex of the input, from an image (N, N, ...)."""
        return self.lift(image, "vertices", weighting=weighting)

    def to_faces(self, image: ArrayLike, *, weighting: str = "sharp") -> NDArray:
        """A value for each triangle of the input, from an image (N, N, ...)."""
        return self.lift(image, "faces", weighting=weighting)

    def lift(self, image: ArrayLike, on: str, *, weighting: str = "sharp") -> NDArray:
        """The image's values on the input's "vertices", "faces" (triangles) or "polygons"."""
        image = np.asarray(image)
        if image.ndim < 2 or image.shape[0] != image.shape[1] or image.size == 0:
            raise InputError(
                f"an image must be square, with its channels last; this one has shape {image.shape}"
            )
        return transfer(
            self.lift_matrix(len(image), on, weighting=weighting),
            image.reshape(len(image) ** 2, *image.shape[2:]),
        )

    def lift_matrix(self, size: int, on: str = "faces", *, weighting: str = "sharp") -> csr_array:
        """`lift` as a matrix whose rows sum to one; pixel [i, j] is column i * size + j."""
        check_size(size)
        _check_place(on)
        if weighting not in WEIGHTINGS:
            raise InputError(f"unknown weighting {weighting!r}: choose sharp or area")
        lift = (vertex_lift if on == "vertices" else face_lift)(
            self.surface, self.uv, size, self.periodic, weighting
        )
        if on != "polygons":
            return lift
        polygon = self.surface.polygon
        return averaging(polygon, self._input_areas(), polygon.max() + 1) @ lift

    def distortion(self) -> Distortion:
        """Area scale, condition number and resolution, by each face's largest copy."""
        return measure(self.mesh, self.uv, self.surface.added, self.surface.lost_share)

    @property
    def starved_share(self) -> float:
        """The share of the whole input's area that no copy shows with an s2 of 0.05."""
        return self.distortion().starved_share

    @property
    def added_share(self) -> float:
        """The share of the image that the faces added by repair take."""
        return float(np.abs(image_areas(self.uv[:, self.surface.added])).sum())

    def shown(self, on: str = "faces") -> Bools:
        """Whether the image shows each of the input's "faces", "polygons" or "vertices"."""
        _check_place(on)
        surface = self.surface
        fed = ~self.distortion().starved & ~surface.added
        if on == "vertices":
            return (sums(self.mesh.tails, np.repeat(fed, 3).astype(float)) > 0)[surface.vertex_of]
        areas = self._input_areas()
        fed_areas = sums(surface.source_face[fed], self.mesh.areas[fed], len(areas))
        faces = np.where(areas > 0, 2 * fed_areas > areas, fed[surface.face_of] & (surface.lost_share == 0))
        if on == "faces":
            return faces
        return averaging(surface.polygon, areas, surface.polygon.max() + 1) @ faces.astype(float) > 0.5

    def round_trip(self, size: int = 256, weighting: str = "sharp") -> Floats:
        """How far each input vertex moves, times 1,000 at unit area, going to an image and back."""
        back = self.to_vertices(self.coordinates(size), weighting=weighting)
        moves = np.linalg.norm(back - self.mesh.vertices[self.surface.vertex_of], axis=1)
        return 1000 * moves / np.sqrt(self._input_areas().sum() / (1 - self.surface.lost_share))

    def worst_round_trip(self, size: int = 256, weighting: str = "sharp") -> float:
        """The largest `round_trip` of any vertex."""
        return float(self.round_trip(size, weighting).max())

    def _input_areas(self) -> Floats:
        """(M,) the area of the faces that are parts of each input triangle."""
        return sums(self.surface.source_face + 1, self.mesh.areas, len(self.surface.polygon) + 1)[1:]

    def _sample(self, values: NDArray, size: int, on: str, antialias: int) -> NDArray:
        check_size(size)
        if antialias < 1:
            raise InputError(f"antialias counts the samples along a pixel's side; it cannot be {antialias}")
        raster = self.raster(size * antialias)
        if on == "faces" and antialias == 1:
            return values.take(raster.face, axis=0)
        sources = raster.face if on == "faces" else self.mesh.faces.astype(np.int32).take(raster.face, axis=0)
        shares = np.ones(sources.shape) if on == "faces" else raster.weights.astype(float)
        indices, weights = _by_pixel(sources, size, antialias), _by_pixel(shares, size, antialias)
        # Normalising in double precision keeps a mesh that is far from the origin accurate.
        weights /= (weights @ np.ones(weights.shape[1]))[:, None]
        return transfer(mixture(indices, weights, len(values)), values).reshape(size, size, *values.shape[1:])

    def _on_surface(self, values: NDArray, on: str) -> NDArray:
        """Values on the input, carried to the repaired mesh."""
        surface, count = self.surface, len(values) if values.ndim else 1
        vertices, triangles, polygons = (
            len(surface.vertex_of),
            len(surface.polygon),
            surface.polygon.max() + 1,
        )
        if on == "vertices" and count == vertices:
            return transfer(mixture(surface.donor_vertices, surface.donor_weights, count), values)
        if on == "faces" and count in (triangles, polygons):
            return values[surface.donor_face if count == triangles else surface.polygon[surface.donor_face]]
        if on == "polygons" and count == polygons:
            return values[surface.polygon[surface.donor_face]]
        raise InputError(f"{count} values on {on}, but the mesh has {vertices} vertices and {polygons} faces")


@dataclass(frozen=True, eq=False)
class ToricMap(SurfaceMap):
    """A flattened toric cover. Permutation i of `gluing` acts at vertex `branch_points[i]` of `mesh`."""

    gluing: Gluing
    branch_points: Ints
    method: str


def _check_place(on: str) -> None:
    if on not in ("vertices", "faces", "polygons"):
        raise InputError(f"a signal is on vertices, faces or polygons, not on {on!r}")


def _by_pixel(samples: NDArray, size: int, antialias: int) -> NDArray:
    """A row for each pixel, holding all of its samples."""
    return samples.reshape(size, antialias, size, -1).swapaxes(1, 2).reshape(size * size, -1)

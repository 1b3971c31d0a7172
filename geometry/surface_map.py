"""A surface laid out in the unit square, and the signals that travel between the two."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array

from geometry.arrays import Bools, Floats, Ints, sums
from geometry.distortion import Distortion, measure
from geometry.image.lift import face_lift, vertex_lift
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
        return self._sample(self._on_surface(np.asarray(values), on), size, on, antialias)

    def coordinates(self, size: int = 512, antialias: int = 1) -> Floats:
        """(size, size, 3) the point of `mesh` that each pixel shows."""
        return self._sample(self.mesh.vertices, size, "vertices", antialias)

    def to_vertices(self, image: ArrayLike) -> NDArray:
        """A value for each vertex of the input, from an image (N, N, ...)."""
        return self.lift(image, "vertices")

    def to_faces(self, image: ArrayLike) -> NDArray:
        """A value for each triangle of the input, from an image (N, N, ...)."""
        return self.lift(image, "faces")

    def lift(self, image: ArrayLike, on: str) -> NDArray:
        """The image's values on the input's "vertices", "faces" (triangles) or "polygons"."""
        image = np.asarray(image)
        if image.ndim < 2 or image.shape[0] != image.shape[1] or image.size == 0:
            raise InputError(
                f"an image must be square, with its channels last; this one has shape {image.shape}"
            )
        return transfer(self.lift_matrix(len(image), on), image.reshape(len(image) ** 2, *image.shape[2:]))

    def lift_matrix(self, size: int, on: str = "faces") -> csr_array:
        """`lift` as a matrix whose rows sum to one; pixel [i, j] is column i * size + j."""
        check_size(size)
        if on not in ("vertices", "faces", "polygons"):
            raise InputError(f"cannot lift to {on!r}: choose vertices, faces or polygons")
        lift = (vertex_lift if on == "vertices" else face_lift)(self.surface, self.uv, size, self.periodic)
        if on != "polygons":
            return lift
        polygon, source = self.surface.polygon, self.surface.source_face
        areas = sums(source + 1, self.mesh.areas, len(polygon) + 1)[1:]
        return averaging(polygon, areas, polygon.max() + 1) @ lift

    def distortion(self) -> Distortion:
        """Area scale, condition number and resolution, by each face's largest copy."""
        return measure(self.mesh, self.uv)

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
        if on not in ("vertices", "faces"):
            raise InputError(f"a signal is on vertices or on faces, not on {on!r}")
        raise InputError(f"{count} values on {on}, but the mesh has {vertices} vertices and {polygons} faces")


@dataclass(frozen=True, eq=False)
class ToricMap(SurfaceMap):
    """A flattened toric cover. Permutation i of `gluing` acts at vertex `branch_points[i]` of `mesh`."""

    gluing: Gluing
    branch_points: Ints
    method: str


def _by_pixel(samples: NDArray, size: int, antialias: int) -> NDArray:
    """A row for each pixel, holding all of its samples."""
    return samples.reshape(size, antialias, size, -1).swapaxes(1, 2).reshape(size * size, -1)

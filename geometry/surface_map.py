"""A surface laid out in the unit square, and the signals that travel between the two."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array

from geometry.arrays import Bools, Floats, Ints, sums
from geometry.distortion import Distortion, image_areas, measure
from geometry.image import draw
from geometry.image.lift import input_lift, point_lift, with_own_pixels
from geometry.image.locate import locate
from geometry.image.mixing import averaging, transfer
from geometry.image.raster import Raster, rasterise
from geometry.image.specks import with_every_piece
from geometry.limits import check_size
from geometry.mesh import Mesh
from geometry.surface import Surface
from hurwitz import Gluing
from hurwitz.errors import InputError


@dataclass(frozen=True, eq=False, repr=False)
class SurfaceMap:
    """A surface of m faces, laid out d times in the unit square.

    Signals are indexed as in the input mesh, whatever repair did. Floats are interpolated, and NaN marks a
    missing value, which is never blended into others. Integers, booleans and strings are labels: they are
    never blended, and keep their type. No value passes from one piece of the input to another.

    Attributes:
        surface: The repaired mesh, and its ties to the input.
        uv: (d, m, 3, 2) the corners of every copy of every face.
        periodic: Whether opposite sides of the square match, so that `uv` counts modulo one.

    Examples:
        >>> import geometry
        >>> ball = geometry.shapes.sphere(2)
        >>> toric = geometry.flatten(ball, "[[2]^4]")
        >>> north = ball.centres[:, 2] > 0
        >>> image = toric.to_image(north, size=128, on="faces")
        >>> image.shape, bool((toric.to_faces(image) == north).all())
        ((128, 128), True)
    """

    surface: Surface
    uv: Floats
    periodic: bool
    _last_raster: dict[int, Raster] = field(default_factory=dict, init=False)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {len(self.mesh.faces):,} faces, {self.starved_share:.2%} starved>"

    def _repr_png_(self) -> bytes | None:
        from geometry.figures import pictures

        return pictures.map_png(self)

    @property
    def mesh(self) -> Mesh:
        """The sphere-type mesh that was laid out."""
        return self.surface.mesh

    def raster(self, size: int = 512) -> Raster:
        """Which point of `mesh` each pixel shows.

        Args:
            size: Pixels a side.

        Returns:
            Each pixel's `face` (size, size) and barycentric `weights` (size, size, 3).
        """
        raster = self._last_raster.get(size)
        if raster is None:
            raster = with_every_piece(rasterise(self.uv, size, self.periodic), self.surface, self.uv)
            self._last_raster.clear()
            self._last_raster[size] = raster
        return raster

    def mask(self, size: int = 512) -> Bools:
        """Which pixels show the input.

        Args:
            size: Pixels a side.

        Returns:
            (size, size) false on the faces that repair added.
        """
        return ~self.surface.added[self.raster(size).face]

    def to_image(
        self, values: ArrayLike, size: int = 512, on: str = "vertices", antialias: int = 1
    ) -> NDArray:
        """Draw a signal.

        Args:
            values: (count, ...) a value for each of the input's vertices, faces or polygons.
            size: Pixels a side.
            on: "vertices", "faces" or "polygons". "faces" also takes one value for each polygon.
            antialias: A pixel is the mean, or the vote, of this many samples squared.

        Returns:
            The image (size, size, ...), of the values' type.
        """
        values = np.atleast_1d(values)
        on = self._place_of(len(values), on)
        if on == "vertices":
            values = transfer(draw.from_input(self.surface, on), values)
        else:
            values = values[draw.face_donors(self.surface, on)]
            if antialias == 1:
                return values.take(self.raster(size).face, axis=0)
        return transfer(self._from_mesh(size, on, antialias), values).reshape(size, size, *values.shape[1:])

    def image_matrix(self, size: int, on: str = "vertices", antialias: int = 1) -> csr_array:
        """`to_image` for floats, as a sparse matrix whose rows sum to one.

        Args:
            size: Pixels a side.
            on: "vertices", "faces" or "polygons".
            antialias: As for `to_image`.

        Returns:
            (size * size, count), where the pixel in row i and column j is row `i * size + j`.
        """
        return self._from_mesh(size, on, antialias) @ draw.from_input(self.surface, on)

    def coordinates(self, size: int = 512, antialias: int = 1) -> Floats:
        """The image of the mesh's own coordinates.

        Args:
            size: Pixels a side.
            antialias: As for `to_image`.

        Returns:
            (size, size, 3) the point that each pixel shows. A join shows the rim of a piece beside it.
        """
        points = self._from_mesh(size, "vertices", antialias) @ self.surface.positions
        return points.reshape(size, size, 3)

    def lift(self, image: ArrayLike, on: str, *, weighting: str = "sharp") -> NDArray:
        """Bring an image back to the input.

        Args:
            image: (N, N, ...), of any size.
            on: "vertices", "faces" or "polygons".
            weighting: "sharp" favours the copies that show a point well; "area" is Appendix D.1's mean.

        Returns:
            (count, ...) values in the input's order, of the image's type.
        """
        pixels, size = as_pixels(image)
        matrix = self.lift_matrix(size, on, weighting=weighting)
        if weighting == "sharp" and on != "vertices" and not np.issubdtype(pixels.dtype, np.inexact):
            matrix = with_own_pixels(self, matrix, on, size)
        return transfer(matrix, pixels)

    def to_vertices(self, image: ArrayLike, *, weighting: str = "sharp") -> NDArray:
        """`lift` an `image`, with that `weighting`, to the input's vertices."""
        return self.lift(image, "vertices", weighting=weighting)

    def to_faces(self, image: ArrayLike, *, weighting: str = "sharp") -> NDArray:
        """`lift` an `image`, with that `weighting`, to the input's triangles."""
        return self.lift(image, "faces", weighting=weighting)

    def to_points(
        self, image: ArrayLike, points: ArrayLike, *, faces: ArrayLike | None = None, weighting: str = "sharp"
    ) -> NDArray:
        """Bring an image back to any points of the surface.

        Args:
            image: (N, N, ...), of any size.
            points: (p, 3) positions. One that is off the surface stands for the nearest on it.
            faces: (p,) the input triangle that each lies in, if known. It tells touching pieces apart.
            weighting: As for `lift`.

        Returns:
            (p, ...) values, of the image's type.
        """
        pixels, size = as_pixels(image)
        return transfer(point_lift(self, *locate(self.surface, points, faces), size, weighting), pixels)

    def lift_matrix(self, size: int, on: str = "faces", *, weighting: str = "sharp") -> csr_array:
        """`lift` as a sparse matrix whose rows sum to one.

        Args:
            size: Pixels a side.
            on: "vertices", "faces" or "polygons".
            weighting: As for `lift`.

        Returns:
            (count, size * size), where the pixel in row i and column j is column `i * size + j`.
        """
        check_size(size)
        return input_lift(self, on, size, weighting)

    def distortion(self) -> Distortion:
        """Each face's singular values and whether it is starved, on an input of unit area."""
        return measure(self.mesh, self.uv, self.surface.counted_areas, self.surface.lost_share)

    @cached_property
    def starved_share(self) -> float:
        """The share of the whole input's area that no copy shows with an s2 of 0.05."""
        return self.distortion().starved_share

    @property
    def added_share(self) -> float:
        """The share of the image that caps and joins take."""
        return float(np.abs(image_areas(self.uv[:, self.surface.added])).sum())

    def shown(self, on: str = "faces") -> Bools:
        """Which parts of the input the image shows: those that have a copy, and are not starved.

        Args:
            on: "vertices", "faces" or "polygons".

        Returns:
            (count,) true for a face or polygon most of which is shown, and for a vertex of a shown face.
        """
        surface = self.surface
        count = surface.count(on)
        fed = ~self.distortion().starved & ~surface.added
        if on == "vertices":
            return np.isin(surface.vertex_of, self.mesh.faces[fed])
        areas = surface.input_areas
        fed_areas = sums(surface.source_face[fed], self.mesh.areas[fed], len(areas))
        # A duplicate is shown by the face that stands for it. A piece that was set aside is not.
        stood_for = fed[surface.face_of] & (surface.lost_share == 0)
        faces = np.where(areas > 0, 2 * fed_areas > areas, stood_for)
        return (
            faces if on == "faces" else averaging(surface.polygon, areas, count) @ faces.astype(float) > 0.5
        )

    def round_trip(self, size: int = 256, weighting: str = "sharp") -> Floats:
        """How far the input's vertices move when their coordinates go to an image and back.

        Args:
            size: Pixels a side.
            weighting: As for `lift`.

        Returns:
            (N,) distances times 1,000, on an input of unit area.
        """
        surface = self.surface
        back = self.to_vertices(self.coordinates(size), weighting=weighting)
        moves = np.linalg.norm(back - surface.vertex_positions, axis=1)
        return 1000 * moves / np.sqrt(surface.counted_areas.sum() / (1 - surface.lost_share))

    def worst_round_trip(self, size: int = 256, weighting: str = "sharp") -> float:
        """The largest `round_trip` of any vertex, at that `size` and with that `weighting`."""
        return float(self.round_trip(size, weighting).max())

    def _place_of(self, count: int, on: str) -> str:
        """What so many values are on."""
        surface = self.surface
        if count == surface.count(on):
            return on
        polygons = surface.count("polygons")
        if on == "faces" and count == polygons:
            return "polygons"
        has = f"{surface.count('vertices')} vertices and {surface.count('faces')} faces"
        if polygons != surface.count("faces"):
            has += f" in {polygons} polygons"
        raise InputError(f"{count} values on {on}, but the mesh has {has}")

    def _from_mesh(self, size: int, on: str, antialias: int) -> csr_array:
        """(pixels, the vertices or the faces of `mesh`)."""
        check_size(size)
        if antialias < 1:
            raise InputError(f"antialias counts the samples along a pixel's side; it cannot be {antialias}")
        raster = self.raster(size * antialias)
        if on == "vertices":
            return draw.from_corners(raster, self.surface.blended_corners, len(self.mesh.vertices), antialias)
        return draw.from_faces(raster, len(self.mesh.faces), antialias)


@dataclass(frozen=True, eq=False, repr=False)
class ToricMap(SurfaceMap):
    """A flattened toric cover, as `flatten` makes it. Its methods are those of `SurfaceMap`.

    Attributes:
        gluing: How the d sheets are glued.
        branch_points: (k,) the vertex of `mesh` at which each permutation of the gluing acts.
        method: "balanced" or "harmonic".

    Examples:
        >>> import geometry
        >>> geometry.flatten(geometry.shapes.sphere(2), "[[2]^4]")
        <ToricMap: balanced, type [[2]^4], 2 sheets of 320 faces, 0.00% starved>
    """

    gluing: Gluing
    branch_points: Ints
    method: str

    def __repr__(self) -> str:
        sheets = f"{len(self.uv)} sheets of {len(self.mesh.faces):,} faces"
        return (
            f"<ToricMap: {self.method}, type {self.gluing.type}, {sheets}, {self.starved_share:.2%} starved>"
        )


def as_pixels(image: ArrayLike) -> tuple[NDArray, int]:
    """A square image (N, N, ...) as (N * N, ...), and N."""
    image = np.asarray(image)
    if image.ndim < 2 or image.shape[0] != image.shape[1] or image.size == 0:
        raise InputError(f"an image must be square, with its channels last; this one has shape {image.shape}")
    return image.reshape(len(image) ** 2, *image.shape[2:]), len(image)

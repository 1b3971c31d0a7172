"""Square images of the sphere: each pixel's direction, and the way back."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from geometry.arrays import Floats
from geometry.sphere import sampling, unfold
from geometry.sphere.maps import SphereCover, grid_map
from geometry.sphere.rays import Rays
from hurwitz.errors import InputError, TooLarge

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from geometry.surface_map import ToricMap

LARGEST = 4096
"""Pixels a side. The directions of such a grid take 400 MB."""

_CHUNK = 2**18
"""Directions that are lifted at a time, to bound the memory for the matrix."""

_UNFOLDINGS = {
    "equirectangular": unfold.equirectangular_directions,
    "octahedral": unfold.octahedral_directions,
}


@dataclass(frozen=True, eq=False, repr=False)
class SphereGrid:
    """An N x N image of the unit sphere. Make one with `sphere_grid`.

    Images are (N, N) or (N, N, C). Floats are interpolated; integers are labels, and are never blended.

    Attributes:
        directions: (N, N, 3) the unit vector that each pixel shows.
        projection: "toric", "equirectangular" or "octahedral".
        toric: The map of a toric grid's cover.

    Examples:
        >>> sphere_grid(64)
        <SphereGrid: 64 x 64, toric, type [[1,2]^6]>
    """

    directions: Floats
    projection: str
    toric: "ToricMap | None" = None

    def __repr__(self) -> str:
        cover = f", type {self.toric.gluing.type}" if self.toric else ""
        return f"<SphereGrid: {self.size} x {self.size}, {self.projection}{cover}>"

    def _repr_png_(self) -> bytes:
        from geometry.figures.pictures import png
        from geometry.sphere.previews import grid_figure

        return png(grid_figure(self))

    @property
    def size(self) -> int:
        """N, the pixels along a side."""
        return len(self.directions)

    @property
    def periodic(self) -> bool:
        """Whether the image is a torus."""
        return self.toric is not None

    @cached_property
    def rays(self) -> Rays:
        """The pixels' rays, row by row."""
        return Rays(self.directions.reshape(-1, 3))

    def from_function(self, function: Callable[[Floats], Any]) -> NDArray:
        """Draw a function on the sphere.

        Args:
            function: Takes (r, 3) unit vectors to (r,) or (r, C) values.

        Returns:
            The (N, N) or (N, N, C) image.

        Examples:
            >>> sphere_grid(8).from_function(lambda directions: directions[:, 2] > 0).shape
            (8, 8)
        """
        values = np.asarray(function(self.rays.directions))
        if values.shape[:1] != (self.size**2,):
            raise InputError(f"the function gave shape {values.shape} for {self.size**2} directions")
        return values.reshape(self.size, self.size, *values.shape[1:])

    def from_panorama(self, panorama: ArrayLike) -> NDArray:
        """Draw an equirectangular panorama.

        Args:
            panorama: (H, W) or (H, W, C), with +z in the top row and longitude from -180 degrees.

        Returns:
            The (N, N) or (N, N, C) image.

        Examples:
            >>> sphere_grid(8).from_panorama(np.ones((50, 100, 3))).shape
            (8, 8, 3)
        """
        panorama = np.asarray(panorama)
        # Four channels at most, before a far larger side, are a picture with its channels first.
        transposed = panorama.ndim == 3 and len(panorama) <= 4 < min(panorama.shape[1:])
        if panorama.ndim < 2 or panorama.size == 0 or transposed:
            raise InputError(f"a panorama is (H, W) or (H, W, C), channels last, not {panorama.shape}")
        height, width = panorama.shape[:2]
        pixels = panorama.reshape(height * width, *panorama.shape[2:])
        stencil = sampling.equirectangular_stencil(self.rays.directions, height, width)
        return self.from_function(lambda _: stencil.read(pixels))

    def from_healpix(self, values: ArrayLike, *, nested: bool = False) -> NDArray:
        """Draw a HEALPix map. This needs the `healpix` extra.

        Args:
            values: (12 nside^2,) or (12 nside^2, C).
            nested: They are in the nested order, not the ring order.

        Returns:
            The (N, N) or (N, N, C) image.

        Examples:
            >>> sphere_grid(8).from_healpix(np.ones(48)).shape  # doctest: +SKIP
            (8, 8)
        """
        pixels = np.atleast_1d(values)
        stencil = sampling.healpix_stencil(self.rays.directions, len(pixels), nested)
        return self.from_function(lambda _: stencil.read(pixels))

    def at(self, image: ArrayLike, directions: ArrayLike, *, weighting: str = "sharp") -> NDArray:
        """Lift an image to any directions, as a map lifts it to a surface.

        Args:
            image: (N, N) or (N, N, C).
            directions: (..., 3) vectors of any length.
            weighting: How the copies of a toric grid are mixed: "sharp" favours those that are shown
                best, and "area" is the paper's mean (Appendix D.1). "pooled" interpolates among the
                three pixels round a direction, whatever their copies: it is the most accurate for
                numbers on which the copies agree, and noisy where they do not.

        Returns:
            (...) or (..., C) values, of the image's type.

        Examples:
            >>> grid = sphere_grid(64)
            >>> grid.at(grid.directions[..., 2], [[0, 0.8, 0.6], [0, 0, -5]]).round(1)
            array([ 0.6, -1. ])
        """
        from geometry.image.mixing import transfer
        from geometry.sphere.lifts import direction_lift, unit_vectors

        image = np.asarray(image)
        if image.shape[:2] != (self.size, self.size):
            raise InputError(f"an image of this grid is {self.size} x {self.size}, not {image.shape}")
        pixels = image.reshape(self.size**2, *image.shape[2:])
        units = unit_vectors(directions)
        values = np.empty((len(units), *pixels.shape[1:]), image.dtype)
        for start in range(0, len(units), _CHUNK):
            chunk = slice(start, start + _CHUNK)
            values[chunk] = transfer(direction_lift(self, units[chunk], self.size, weighting), pixels)
        return values.reshape(np.shape(directions)[:-1] + pixels.shape[1:])

    def to_panorama(
        self, image: ArrayLike, height: int | None = None, *, weighting: str = "sharp"
    ) -> NDArray:
        """Lift an image to an equirectangular panorama.

        Args:
            image: (N, N) or (N, N, C).
            height: Rows of the panorama; N / 2 by default.
            weighting: As for `at`.

        Returns:
            (height, 2 height) or (height, 2 height, C).

        Examples:
            >>> sphere_grid(8).to_panorama(np.ones((8, 8), int), 1)
            array([[1, 1]])
        """
        rows = max(self.size // 2, 1) if height is None else height
        return self.at(image, sampling.panorama_directions(rows), weighting=weighting)

    def to_healpix(
        self, image: ArrayLike, nside: int, *, nested: bool = False, weighting: str = "sharp"
    ) -> NDArray:
        """Lift an image to a HEALPix map. This needs the `healpix` extra.

        Args:
            image: (N, N) or (N, N, C).
            nside: A power of two.
            nested: Give the nested order, not the ring order.
            weighting: As for `at`.

        Returns:
            (12 nside^2,) or (12 nside^2, C).

        Examples:
            >>> sphere_grid(8).to_healpix(np.ones((8, 8)), 2).shape  # doctest: +SKIP
            (48,)
        """
        return self.at(image, sampling.healpix_directions(nside, nested=nested), weighting=weighting)

    def lift_matrix(self, size: int, on: ArrayLike, *, weighting: str = "sharp") -> "csr_array":
        """`at` as a sparse matrix, which `learning.lift` applies with gradients.

        Args:
            size: The side of the images to lift. A network's output may be smaller than the grid.
            on: (..., 3) directions, such as `panorama_directions(height)`.
            weighting: As for `at`.

        Returns:
            (directions, size * size), with rows that sum to one. Pixel `[i, j]` is column i * size + j.

        Examples:
            >>> sphere_grid(8).lift_matrix(8, sampling.panorama_directions(5)).shape
            (50, 64)
        """
        from geometry.sphere.lifts import direction_lift, unit_vectors

        _check_size(size)
        return direction_lift(self, unit_vectors(on), size, weighting)

    def resized(self, size: int) -> "SphereGrid":
        """The same square with another number of pixels.

        Args:
            size: Pixels a side.

        Returns:
            The grid of an image that a network has reduced or enlarged.

        Examples:
            >>> sphere_grid(64).resized(16).directions.shape
            (16, 16, 3)
        """
        _check_size(size)
        return self if size == self.size else _drawn(size, self.projection, self.toric)


def sphere_grid(
    size: int = 128, gluing: SphereCover = None, projection: str = "toric", *, type: SphereCover = None
) -> SphereGrid:
    """The grid of a cover of the sphere, or of one of two unfoldings.

    Args:
        size: Pixels a side, at most 4,096.
        gluing: A genus-1 gluing or ramification type, or its text. The default is the paper's
            `[[1,2]^6]`; "auto" is the cover with the least round-trip error that a search found.
        projection: "toric", or "equirectangular" or "octahedral", which have cuts and take no cover.
        type: The same as `gluing`; give one of the two.

    Returns:
        The grid.

    Examples:
        >>> sphere_grid(32, type="[[2]^4]").directions.shape
        (32, 32, 3)
        >>> sphere_grid(32, projection="octahedral")
        <SphereGrid: 32 x 32, octahedral>
    """
    _check_size(size)
    if projection == "toric":
        return _drawn(size, projection, grid_map(size, gluing, type))
    if projection not in _UNFOLDINGS:
        raise InputError(f"no projection {projection!r}; choose from toric, {', '.join(_UNFOLDINGS)}")
    if gluing is not None or type is not None:
        raise InputError(f"the {projection} projection is no cover, so it takes no type or gluing")
    return _drawn(size, projection, None)


@lru_cache(4)
def _drawn(size: int, projection: str, toric: "ToricMap | None") -> SphereGrid:
    if toric is None:
        directions = _UNFOLDINGS[projection](sampling.pixel_centres(size, size))
    else:
        points = toric.coordinates(size).astype(float)
        directions = points / np.linalg.norm(points, axis=-1, keepdims=True)
    directions.flags.writeable = False
    return SphereGrid(directions, projection, toric)


def _check_size(size: int) -> None:
    if not isinstance(size, int | np.integer) or size < 1:
        raise InputError(f"the size must be a positive whole number, not {size!r}")
    if size > LARGEST:
        raise TooLarge(f"a grid is at most {LARGEST} pixels a side, not {size}")

"""Square images of the sphere: each pixel's direction, and the way back."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from geometry.arrays import Floats
from geometry.sphere import unfold
from geometry.sphere.rays import Rays
from hurwitz.errors import InputError, TooLarge, require

if TYPE_CHECKING:
    from geometry.surface_map import ToricMap
    from hurwitz import Gluing, Ramification

PAPER_TYPE = "[[1,2]^6]"
"""The cover of Sections 5.2 and 5.3: k = 6, d = 3."""
LARGEST = 4096
_LEVEL = 4
_AXES = np.array([[0, 0, 1], [1, 0, 0], [-1, 0, 0], [0, 0, -1], [0, 1, 0], [0, -1, 0]])
_SHEETS_TRIED = 400
_NEARLY_CONFORMAL = 1.2
_UNFOLDINGS = {
    "equirectangular": (unfold.equirectangular_directions, unfold.equirectangular_uv),
    "octahedral": (unfold.octahedral_directions, unfold.octahedral_uv),
}


@dataclass(frozen=True, eq=False)
class SphereGrid:
    """An N x N image of the unit sphere. Images are (N, N) or (N, N, C); integer labels stay labels.

    Attributes:
        directions: (N, N, 3) the unit vector that each pixel shows.
        locate: Directions (..., 3) -> their (u, v); on a torus, in the copy that is shown largest.
        periodic: Whether the image is a torus.
    """

    directions: Floats
    locate: Callable[[Floats], Floats]
    periodic: bool

    @property
    def size(self) -> int:
        return len(self.directions)

    @cached_property
    def rays(self) -> Rays:
        """The pixels' rays, row by row."""
        return Rays(self.directions.reshape(-1, 3))

    def from_function(self, function: Callable[[Floats], Any]) -> np.ndarray:
        """The image of a function that takes (r, 3) unit vectors to (r,) or (r, C) values."""
        values = np.asarray(function(self.directions.reshape(-1, 3)))
        return values.reshape(self.size, self.size, *values.shape[1:])

    def at(self, image: np.ndarray, directions: Floats) -> np.ndarray:
        """An image's values in any (..., 3) directions."""
        if np.shape(image)[:2] != (self.size, self.size):
            raise InputError(f"an image of this grid is {self.size} x {self.size}, not {np.shape(image)}")
        uv = self.locate(np.asarray(directions, float))
        return _sample(np.asarray(image), uv, self.periodic, self.periodic)

    def from_panorama(self, panorama: np.ndarray) -> np.ndarray:
        """The image of an (H, W) or (H, W, C) equirectangular panorama, whose top row is at +z."""
        return _sample(np.asarray(panorama), unfold.equirectangular_uv(self.directions), True, False)

    def to_panorama(self, image: np.ndarray, height: int | None = None) -> np.ndarray:
        """An image as an equirectangular panorama, twice as wide as high."""
        height = height or self.size // 2
        return self.at(image, unfold.equirectangular_directions(_centres(height, 2 * height)))

    def from_healpix(self, values: np.ndarray, *, nested: bool = False) -> np.ndarray:
        """The image of a HEALPix map of shape (12 nside^2,) or (12 nside^2, C)."""
        values, nside = np.asarray(values), round((len(values) / 12) ** 0.5)
        if len(values) != 12 * nside**2:
            raise InputError(f"a HEALPix map has 12 nside^2 rows, not {len(values)}")
        pixels, radian = _healpix(nside, nested), require("astropy.units", "healpix").rad
        x, y, z = np.moveaxis(self.directions, -1, 0)
        angles = np.arctan2(y, x) % (2 * np.pi) * radian, np.arctan2(z, np.hypot(x, y)) * radian
        return _blend(values, *pixels.bilinear_interpolation_weights(*angles))

    def to_healpix(self, image: np.ndarray, nside: int, *, nested: bool = False) -> np.ndarray:
        """An image as a HEALPix map."""
        pixels = _healpix(nside, nested)
        return self.at(image, np.stack(pixels.healpix_to_xyz(np.arange(pixels.npix)), axis=-1))


def sphere_grid(
    size: int = 128, gluing: "Gluing | Ramification | str | None" = None, projection: str = "toric"
) -> SphereGrid:
    """The grid of a cover of the sphere, by default the paper's; or "equirectangular" or "octahedral"."""
    if size < 1:
        raise InputError(f"the size must be positive, not {size}")
    if size > LARGEST:
        raise TooLarge(f"a grid is at most {LARGEST} pixels a side, not {size}")
    if projection == "toric":
        return _toric(size, gluing or PAPER_TYPE)
    if projection not in _UNFOLDINGS:
        raise InputError(f"no projection {projection!r}; choose from toric, {', '.join(_UNFOLDINGS)}")
    if gluing is not None:
        raise InputError(f"the {projection} projection is no cover, so it takes no gluing")
    directions, locate = _UNFOLDINGS[projection]
    return SphereGrid(directions(_centres(size, size)), locate, periodic=False)


@lru_cache(4)
def sphere_map(gluing: "Gluing | Ramification | str" = PAPER_TYPE) -> "ToricMap":
    """The harmonic map of a cover of the round sphere.

    Six branch points lie on the axes; other numbers are farthest points. Their order matters (for the
    paper's cover, resolution runs from 0.30 to 0.49), so the best of a few orders is taken.
    """
    from geometry import as_gluing, flatten, shapes
    from geometry.surface import Surface

    gluing, ball = as_gluing(gluing), shapes.sphere(_LEVEL)
    harmonic = partial(flatten, Surface.unchanged(ball), gluing, method="harmonic")
    if gluing.points == len(_AXES):
        points = (ball.vertices @ _AXES.T).argmax(axis=0)
    else:
        points = harmonic(branch_points="farthest").branch_points
    generator, best, highest = np.random.default_rng(0), None, -np.inf
    for _ in range(max(_SHEETS_TRIED // gluing.degree, 1)):
        toric = harmonic(branch_points=points)
        distortion = toric.distortion()
        # Symmetric orders tie; the margin keeps rounding from choosing among them.
        if distortion.resolution > 1.01 * highest:
            best, highest = toric, distortion.resolution
        if distortion.median_condition < _NEARLY_CONFORMAL:
            return toric
        points = generator.permutation(points)
    return best or toric


@lru_cache(4)
def _toric(size: int, gluing: "Gluing | Ramification | str") -> SphereGrid:
    toric = sphere_map(gluing)
    points = toric.to_image(toric.mesh.vertices, size).astype(float)
    directions = points / np.linalg.norm(points, axis=-1, keepdims=True)
    directions.flags.writeable = False
    return SphereGrid(directions, partial(_locate, toric), periodic=True)


def _locate(toric: "ToricMap", directions: Floats) -> Floats:
    lengths = np.linalg.norm(directions, axis=-1, keepdims=True)
    if not (np.isfinite(lengths) & (lengths > 0)).all():
        raise InputError("a direction must be finite and not zero")
    units, mesh = (directions / lengths).reshape(-1, 3), toric.mesh
    face, _ = Rays(units).first_hits(mesh.vertices, mesh.faces)
    weights = np.einsum("rk,rkc->rc", units, np.linalg.inv(mesh.vertices[mesh.faces])[face])
    largest = np.abs(np.linalg.det(toric.uv[:, :, 1:] - toric.uv[:, :, :1])).argmax(axis=0)
    uv = np.einsum("rc,rck->rk", weights / weights.sum(axis=1, keepdims=True), toric.uv[largest[face], face])
    return (uv % 1).reshape(*directions.shape[:-1], 2)


def _centres(height: int, width: int) -> Floats:
    return np.stack(
        np.meshgrid((np.arange(width) + 0.5) / width, (np.arange(height) + 0.5) / height), axis=-1
    )


def _healpix(nside: int, nested: bool) -> Any:
    if nside < 1 or nside & (nside - 1):
        raise InputError(f"nside must be a power of two, not {nside}")
    return require("astropy_healpix", "healpix").HEALPix(nside, "nested" if nested else "ring")


def _sample(image: np.ndarray, uv: Floats, wrap_u: bool, wrap_v: bool) -> np.ndarray:
    """Bilinear samples; an axis that does not wrap repeats its last pixel."""
    height, width = image.shape[:2]
    position = uv * (width, height) - 0.5
    low = np.floor(position).astype(int)
    steps = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]).reshape(4, *[1] * (uv.ndim - 1), 2)
    column, row = np.moveaxis(low + steps, -1, 0)
    modes: Any = tuple("wrap" if wraps else "clip" for wraps in (wrap_v, wrap_u))
    pixels = np.ravel_multi_index((row, column), (height, width), modes)
    weights = (1 - np.abs(position - low - steps)).prod(axis=-1)
    return _blend(image.reshape(height * width, *image.shape[2:]), pixels, weights)


def _blend(values: np.ndarray, indices: np.ndarray, weights: Floats) -> np.ndarray:
    """Weighted sums over the first axis of `indices`; for labels, the heaviest term."""
    if values.dtype.kind not in "fc":
        return values[np.take_along_axis(indices, weights.argmax(axis=0)[None], axis=0)[0]]
    weights = weights.reshape(weights.shape + (1,) * (values.ndim - 1))
    return (values[indices] * weights).sum(axis=0).astype(values.dtype)

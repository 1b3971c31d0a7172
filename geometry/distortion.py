"""How well a map shows each face, on an input that is scaled to unit area."""

from dataclasses import dataclass

import numpy as np

from geometry.arrays import Bools, Floats
from geometry.laplacian import half_cotangents
from geometry.mesh import Mesh

STARVED_BELOW = 0.05
"""A face is starved unless one of its copies has an s2 of this much. A pixel of a 256 x 256 image then
spans at most 0.08 of the root of the input's area."""

LEAST_AREA_SCALE = 1e-40
"""A copy that has shrunk to rounding noise is given this area scale, so that its ratios stay finite."""


@dataclass(frozen=True, eq=False, repr=False)
class Distortion:
    """How a map stretches each of the m faces of its mesh, judged by the face's largest copy.

    Attributes:
        area: (m,) each face's share of the input's area; zero for a face that repair added.
        s1: (m,) the larger singular value of the face's map to the image.
        s2: (m,) the smaller one. An isometry has s1 = s2 = 1.
        starved: (m,) true where no copy at all has an s2 of 0.05.
        lost_share: The share of the input's area that has no copy.

    Example:
        >>> import geometry
        >>> distortion = geometry.flatten(geometry.shapes.sphere(2), "[[2]^4]").distortion()
        >>> distortion.s2.shape, distortion.starved_share
        ((320,), 0.0)
    """

    area: Floats
    s1: Floats
    s2: Floats
    starved: Bools
    lost_share: float = 0.0

    @property
    def area_scale(self) -> Floats:
        """(m,) the area in the image over the area on the surface: s1 s2."""
        return self.s1 * self.s2

    @property
    def condition(self) -> Floats:
        """(m,) the condition number s1 / s2, which is 1 where angles are kept."""
        return self.s1 / self.s2

    @property
    def starved_share(self) -> float:
        """The share of the whole input's area that is starved, or has no copy."""
        return float(self.area[self.starved].sum()) + self.lost_share

    @property
    def resolution(self) -> float:
        """The 5th percentile of s2. It says nothing of the worst twentieth; `starved_share` does."""
        return self.percentile(self.s2, 5)

    @property
    def median_condition(self) -> float:
        """The median of the condition number, by area."""
        return self.percentile(self.condition, 50)

    def percentile(self, values: Floats, percent: float) -> float:
        """A percentile of face values, weighted by the input's area.

        Args:
            values: (m,) a value for each face.
            percent: From 0 to 100.

        Returns:
            The value that this much of the area lies at or below.
        """
        counted = np.flatnonzero(self.area > 0)
        order = counted[np.argsort(values[counted])]
        below = np.cumsum(self.area[order])
        return float(values[order[np.searchsorted(below[:-1], below[-1] * percent / 100)]])

    def summary(self) -> dict[str, float]:
        """The starved share, the resolution, and percentiles of the condition number and area scale."""
        return {
            "starved_share": self.starved_share,
            "resolution": self.resolution,
            "condition_median": self.median_condition,
            "condition_p95": self.percentile(self.condition, 95),
            "area_scale_p5": self.percentile(self.area_scale, 5),
            "area_scale_median": self.percentile(self.area_scale, 50),
        }

    def _repr_png_(self) -> bytes:
        from geometry.figures import pictures

        return pictures.png(pictures.histograms({"": self}))

    def __repr__(self) -> str:
        return (
            f"<Distortion: {self.starved_share:.2%} starved, resolution {self.resolution:.2g}, "
            f"median condition number {self.median_condition:.3g}>"
        )


def image_areas(uv: Floats) -> Floats:
    """The signed areas of triangles (..., 3, 2)."""
    u = uv[..., 0]
    v = uv[..., 1]
    return (
        (u[..., 1] - u[..., 0]) * (v[..., 2] - v[..., 0]) - (u[..., 2] - u[..., 0]) * (v[..., 1] - v[..., 0])
    ) / 2


def singular_values(uv: Floats, cotangents: Floats, areas: Floats) -> tuple[Floats, Floats]:
    """The singular values s1 >= s2, each (..., m), of the maps from m faces to the triangles (..., m, 3, 2).

    `cotangents` (m, 3) are the faces' `half_cotangents`. With sides e of the triangle in the image,

        s1 s2 = image area / area,    s1^2 + s2^2 = sum(cotangents |e|^2) / area,

    and so s1 + s2 and s1 - s2 are the roots of s1^2 + s2^2 +- 2 s1 s2.
    """
    corners = np.ascontiguousarray(uv).view(complex)[..., 0]
    sides = corners[..., [1, 2, 0]] - corners
    product = np.maximum(np.abs(image_areas(uv)) / areas, LEAST_AREA_SCALE)
    squares = (sides.real**2 + sides.imag**2) * cotangents @ np.ones(3) / areas
    squares = np.maximum(squares, 2 * product)
    s1 = (np.sqrt(squares + 2 * product) + np.sqrt(squares - 2 * product)) / 2
    return s1, product / s1


def measure(mesh: Mesh, uv: Floats, counted: Floats | None = None, lost_share: float = 0.0) -> Distortion:
    """The distortion of the copies `uv` (d, m, 3, 2) of a mesh's faces.

    `counted` (m,) is the area of the input that each face stands for, by default its own. A face that stands
    for more is judged as if it were that large. The input's `lost_share` is no part of the mesh.
    """
    counted = mesh.areas if counted is None else counted
    input_area = counted.sum() / (1 - lost_share)
    areas = np.maximum(mesh.areas, counted) / input_area
    cotangents = half_cotangents(mesh)
    largest = np.abs(image_areas(uv)).argmax(axis=0)
    s1, s2 = singular_values(uv[largest, np.arange(len(areas))], cotangents, areas)
    # A smaller copy may be less stretched, and so show the face better.
    starved = s2 < STARVED_BELOW
    _, every_s2 = singular_values(uv[:, starved], cotangents[starved], areas[starved])
    starved[starved] = every_s2.max(axis=0) < STARVED_BELOW
    return Distortion(counted / input_area, s1, s2, starved, lost_share)

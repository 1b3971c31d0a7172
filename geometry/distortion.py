"""How well a map shows each face, judged by the face's largest copy on a surface of unit area."""

from dataclasses import dataclass

import numpy as np

from geometry.arrays import Floats
from geometry.laplacian import half_cotangents
from geometry.mesh import Mesh


@dataclass(frozen=True, eq=False)
class Distortion:
    """Each face's share of the `area`, and the singular values `s1` >= `s2` of its map to the image."""

    area: Floats
    s1: Floats
    s2: Floats

    @property
    def area_scale(self) -> Floats:
        return self.s1 * self.s2

    @property
    def condition(self) -> Floats:
        return self.s1 / self.s2

    @property
    def resolution(self) -> float:
        """How finely the worst twentieth of the surface is sampled in its worst direction (1 at best)."""
        return self.percentile(self.s2, 5)

    @property
    def median_condition(self) -> float:
        return self.percentile(self.condition, 50)

    def percentile(self, values: Floats, percent: float) -> float:
        """A percentile of face values, weighted by surface area."""
        order = np.argsort(values)
        return float(values[order[np.searchsorted(np.cumsum(self.area[order])[:-1], percent / 100)]])

    def summary(self) -> dict[str, float]:
        return {
            "resolution": self.resolution,
            "condition_median": self.median_condition,
            "condition_p95": self.percentile(self.condition, 95),
            "area_scale_p5": self.percentile(self.area_scale, 5),
            "area_scale_median": self.percentile(self.area_scale, 50),
        }


def image_areas(uv: Floats) -> Floats:
    """The signed areas of triangles (..., 3, 2)."""
    u, v = uv[..., 0], uv[..., 1]
    return (
        (u[..., 1] - u[..., 0]) * (v[..., 2] - v[..., 0]) - (u[..., 2] - u[..., 0]) * (v[..., 1] - v[..., 0])
    ) / 2


def measure(mesh: Mesh, uv: Floats) -> Distortion:
    """The distortion of the copies `uv` (d, m, 3, 2) of a mesh's faces."""
    areas, faces = np.abs(image_areas(uv)), np.arange(len(mesh.faces))
    largest = areas.argmax(axis=0)
    corners = uv[largest, faces].view(complex)[..., 0]
    sides = corners[:, [1, 2, 0]] - corners
    share = mesh.areas / mesh.areas.sum()
    product = np.maximum(areas[largest, faces] / share, 1e-40)
    squares = np.maximum(
        (sides.real**2 + sides.imag**2) * half_cotangents(mesh) @ np.ones(3) / share, 2 * product
    )
    s1 = (np.sqrt(squares + 2 * product) + np.sqrt(squares - 2 * product)) / 2
    return Distortion(share, s1, product / s1)

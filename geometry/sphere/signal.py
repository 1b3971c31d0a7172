"""The spherical signal of a triangle soup (Section 5.2): what rays towards its centre see."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numba
import numpy as np

from geometry.arrays import Floats, Ints
from geometry.mesh import Mesh
from geometry.sphere.rays import Rays
from hurwitz.errors import InputError

if TYPE_CHECKING:
    from geometry.sphere.grid import SphereGrid

RADIUS = 0.99
CHANNELS = ("distance", "cosine", "sine", "hull distance", "hull cosine", "hull sine")


@dataclass(frozen=True, eq=False)
class Shape:
    """A soup that is ready for casting in any pose.

    Attributes:
        vertices: (n, 3), about the surface's centroid, the farthest at distance one.
        faces: (m, 3) its triangles.
        hull: (h, 3) the triangles of its convex hull.
    """

    vertices: Floats
    faces: Ints
    hull: Ints

    @classmethod
    def of(cls, mesh: Mesh) -> "Shape":
        """Centre and scale a mesh, and find its hull. Vertices of no face count for nothing."""
        from scipy.spatial import ConvexHull

        faces = mesh.faces.astype(np.int32)
        vertices, area = _normalised(np.ascontiguousarray(mesh.vertices, float), faces)
        if not area > 0:
            raise InputError("the mesh has no face with any area")
        # Joggling lets flat shapes through.
        hull = ConvexHull(vertices, qhull_options="QJ").simplices if len(vertices) > 3 else faces
        return cls(vertices, faces, hull)

    def cast(
        self,
        rays: Rays,
        transform: Floats | None = None,
        shift: Floats | None = None,
        *,
        normals: bool = False,
        engine: str = "sweep",
    ) -> Floats:
        """(6, r) float32 `CHANNELS`, after a (3, 3) linear map, a shift and scaling to radius 0.99.

        A miss is (1, 0, 0). Normals are turned to face the ray, so winding plays no part. With `normals`
        there are twelve rows: the six, then the unit normal of the mesh and of the hull.
        """
        vertices = self.vertices.astype(float) if transform is None else self.vertices @ transform.T
        if shift is not None:
            vertices += shift
        vertices *= RADIUS / np.sqrt(np.einsum("ij,ij->i", vertices, vertices).max())
        rows = np.empty((12, len(rays.directions)), np.float32)
        for n, faces in enumerate((self.faces, self.hull)):
            face, rows[3 * n] = rays.first_hits(vertices, faces, engine)
            _angles(vertices, faces, face, rays.directions, rows[3 * n + 1 :], rows[3 * n + 6 :])
        return rows if normals else rows[:6]


def raycast(mesh: Any, grid: "SphereGrid | None" = None, *, engine: str = "sweep") -> Floats:
    """The (N, N, 6) image of `CHANNELS` of any triangle soup, by default on the paper's toric grid."""
    from geometry.io import as_mesh
    from geometry.sphere.grid import sphere_grid

    grid = grid or sphere_grid()
    rows = Shape.of(as_mesh(mesh)).cast(grid.rays, engine=engine)
    return np.moveaxis(rows.reshape(6, grid.size, grid.size), 0, -1)


@numba.njit(cache=True, inline="always")
def _normal(vertices: Floats, i: int, j: int, k: int) -> tuple[float, float, float, float]:
    """A triangle's normal, and that normal's length, which is twice the area."""
    ux, uy, uz = (
        vertices[j, 0] - vertices[i, 0],
        vertices[j, 1] - vertices[i, 1],
        vertices[j, 2] - vertices[i, 2],
    )
    vx, vy, vz = (
        vertices[k, 0] - vertices[i, 0],
        vertices[k, 1] - vertices[i, 1],
        vertices[k, 2] - vertices[i, 2],
    )
    x, y, z = uy * vz - uz * vy, uz * vx - ux * vz, ux * vy - uy * vx
    return x, y, z, np.sqrt(x * x + y * y + z * z)


@numba.njit(cache=True, error_model="numpy")
def _normalised(vertices: Floats, faces: Ints) -> tuple[Floats, float]:
    """The vertices about the centroid and within radius one, unused ones at the origin; and the area."""
    weight, used = np.zeros(len(vertices)), np.zeros((len(vertices), 1))
    for f in range(len(faces)):
        area = _normal(vertices, faces[f, 0], faces[f, 1], faces[f, 2])[3] / 2
        for corner in range(3):
            weight[faces[f, corner]] += area / 3
            used[faces[f, corner], 0] = 1
    centroid = np.array([(weight * vertices[:, axis]).sum() for axis in range(3)]) / weight.sum()
    centred = (vertices - centroid) * used
    return centred / np.sqrt(
        (centred[:, 0] ** 2 + centred[:, 1] ** 2 + centred[:, 2] ** 2).max()
    ), weight.sum()


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _angles(
    vertices: Floats, faces: Ints, face: Ints, directions: Floats, angles: Floats, normals: Floats
) -> None:
    """Fill two rows of `angles` with cosine and sine, and three of `normals`; all are zero at a miss."""
    previous, x, y, z = -1, 0.0, 0.0, 0.0
    for ray in range(len(face)):
        f = face[ray]
        if f != previous:
            previous, x, y, z = f, 0.0, 0.0, 0.0
            if f >= 0:
                x, y, z, length = _normal(vertices, faces[f, 0], faces[f, 1], faces[f, 2])
                x, y, z = x / length, y / length, z / length
        cosine = x * directions[ray, 0] + y * directions[ray, 1] + z * directions[ray, 2]
        turn = 1.0 if cosine >= 0 else -1.0
        angles[0, ray] = abs(cosine)
        angles[1, ray] = np.sqrt(max(0.0, 1 - cosine * cosine)) if f >= 0 else 0.0
        normals[0, ray], normals[1, ray], normals[2, ray] = turn * x, turn * y, turn * z

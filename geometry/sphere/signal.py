"""The spherical signal of a triangle soup or a point cloud (Section 5.2): what rays to its centre see."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numba
import numpy as np

from geometry.arrays import Floats, Ints
from geometry.mesh import Mesh
from geometry.sphere.rays import Rays
from hurwitz.errors import InputError, TooLarge

if TYPE_CHECKING:
    from geometry.sphere.grid import SphereGrid

RADIUS = 0.99
"""A posed shape is scaled to this radius, as in the paper's code, so that every ray starts outside it."""

CHANNELS = ("distance", "cosine", "sine", "hull distance", "hull cosine", "hull sine")

MAX_CLOUD_POINTS = 10_000_000
"""A cloud of this size takes minutes and several gigabytes."""

_index = np.uint64


@dataclass(frozen=True, eq=False, repr=False)
class Shape:
    """A triangle soup that is ready for casting in any pose. Make one with `Shape.of`.

    Attributes:
        vertices: (n, 3), about the centroid of the surface or points, the farthest at distance one.
        faces: (m, 3) its triangles.
        hull: (h, 3) the triangles of its convex hull.

    Examples:
        >>> from geometry.shapes import sphere
        >>> Shape.of(sphere(1))
        <Shape: 80 triangles, 80 on its hull>
    """

    vertices: Floats
    faces: Ints
    hull: Ints

    def __repr__(self) -> str:
        return f"<Shape: {len(self.faces):,} triangles, {len(self.hull):,} on its hull>"

    def _repr_png_(self) -> bytes:
        from geometry.figures.pictures import png
        from geometry.sphere.grid import sphere_grid
        from geometry.sphere.previews import shape_figure

        return png(shape_figure(self, self.image(sphere_grid())))

    @classmethod
    def of(cls, mesh: Any) -> "Shape":
        """Centre and scale a mesh or a point cloud, and find its hull.

        A mesh's vertices that are in no face count for nothing. Each point of a cloud becomes a small
        triangle in the plane of its neighbours.

        Args:
            mesh: A path, a `Mesh`, a (vertices, faces) pair, a trimesh object, or (n, 3) points.

        Returns:
            The shape, for any number of poses.

        Examples:
            >>> Shape.of(np.random.default_rng(0).normal(size=(500, 3))).faces.shape
            (500, 3)
        """
        from geometry.io import as_geometry

        source = as_geometry(mesh)
        if not isinstance(source, Mesh):
            return cls._of_cloud(source)
        faces = np.ascontiguousarray(source.faces, np.int32)
        used = np.zeros((len(source.vertices), 1), bool)
        used[source.faces] = True
        vertices = _within_unit_ball((source.vertices - _centroid(source)) * used)
        return cls(vertices, faces, _hull(vertices))

    @classmethod
    def _of_cloud(cls, points: Floats) -> "Shape":
        from geometry.sphere.splats import splats

        if len(points) > MAX_CLOUD_POINTS:
            raise TooLarge(f"{len(points):,} points are past the limit of {MAX_CLOUD_POINTS:,}; thin them")
        # Sorting also makes the shape independent of the points' order.
        points = points[np.lexsort(points.T)].astype(float)
        points = points[np.append(True, np.diff(points, axis=0).any(axis=1))]
        if len(points) < 3:
            raise InputError(f"a point cloud needs three distinct points; this one has {len(points)}")
        points = _within_unit_ball(points - points.mean(axis=0))
        soup = splats(points)
        # The hull is that of the points themselves, since the splats' corners stick out.
        outermost, hull = np.unique(_hull(points), return_inverse=True)
        # The few corners outside the ball move onto it, so that a cloud is as large as its mesh would be.
        corners = soup.vertices / np.maximum(np.linalg.norm(soup.vertices, axis=1, keepdims=True), 1)
        vertices = np.concatenate([corners, points[outermost]])
        hull = hull.reshape(-1, 3) + len(corners)
        return cls(vertices, soup.faces.astype(np.int32), hull.astype(np.int32))

    def cast(
        self,
        rays: Rays,
        transform: Floats | None = None,
        shift: Floats | None = None,
        *,
        normals: bool = False,
    ) -> Floats:
        """Pose the shape, scale it to radius 0.99, and cast rays at it and at its hull.

        A miss is (1, 0, 0). Normals are turned to face the ray, so winding plays no part.

        Args:
            rays: r rays, such as a grid's `rays`.
            transform: (3, 3) a linear map of the shape, such as a rotation.
            shift: (3,) a translation that follows it, in radii of the shape.
            normals: Add six rows: the unit normal at the hit on the mesh, then on the hull.

        Returns:
            (6, r) or (12, r) float32: distance, cosine and sine for the mesh, then for the hull.

        Examples:
            >>> from geometry.shapes import sphere
            >>> Shape.of(sphere(3)).cast(Rays(np.eye(3)))[0].round(2)
            array([0.01, 0.01, 0.01], dtype=float32)
        """
        transform = np.eye(3) if transform is None else np.ascontiguousarray(transform, float)
        shift = np.zeros(3) if shift is None else np.ascontiguousarray(shift, float)
        if transform.shape != (3, 3) or shift.shape != (3,):
            shapes = f"{transform.shape} and {shift.shape}"
            raise InputError(f"a pose is a (3, 3) matrix and a (3,) shift, not {shapes}")
        if not (np.isfinite(transform.sum() + shift.sum()) and transform.any()):
            raise InputError("a pose must be finite, and must not shrink the shape to a point")
        vertices = _posed(np.ascontiguousarray(self.vertices), transform, shift)
        rows = np.empty((12, len(rays.directions)), np.float32)
        for first, faces in ((0, self.faces), (3, self.hull)):
            hit, rows[first] = rays.first_hits(vertices, faces)
            normal_rows = rows[first + 6 : first + 9]
            _angles(_area_vectors(vertices, faces), hit, rays.components, rows[first + 1 :], normal_rows)
        return rows if normals else rows[:6]

    def image(self, grid: "SphereGrid") -> Floats:
        """Cast a grid's rays at the shape as it stands.

        Args:
            grid: A grid of N x N pixels.

        Returns:
            (N, N, 6) float32, the rows of `cast` as an image.

        Examples:
            >>> from geometry.shapes import figure
            >>> from geometry.sphere import sphere_grid
            >>> Shape.of(figure(3)).image(sphere_grid(16, projection="octahedral")).shape
            (16, 16, 6)
        """
        return np.moveaxis(self.cast(grid.rays).reshape(-1, grid.size, grid.size), 0, -1)


def raycast(mesh: Any, grid: "SphereGrid | None" = None) -> Floats:
    """The six-channel spherical image of any triangle soup or point cloud.

    Args:
        mesh: A path, a `Mesh`, a (vertices, faces) pair, a trimesh object, or (n, 3) points.
        grid: The rays' directions; by default the paper's toric grid of 128 pixels a side.

    Returns:
        (N, N, 6) float32: the distance to the first hit, and the cosine and sine of the angle between
        the ray and the normal there; for the shape, then for its convex hull.

    Examples:
        >>> from geometry.shapes import figure
        >>> raycast(figure(3)).shape
        (128, 128, 6)
    """
    from geometry.sphere.grid import sphere_grid

    return Shape.of(mesh).image(grid or sphere_grid())


def _centroid(mesh: Mesh) -> Floats:
    """The centre of mass of a soup's surface.

    A classifier seeds its votes from a shape's bits, so the sums run in order, on every machine alike.
    """
    vectors = _area_vectors(np.ascontiguousarray(mesh.vertices, float), mesh.faces.astype(np.int32, "C"))
    x, y, z = vectors[1:].T
    areas = np.sqrt(x * x + y * y + z * z) / 2
    if not areas.sum() > 0:
        raise InputError("the mesh has no face with any area")
    weights = np.bincount(mesh.faces.ravel(), np.repeat(areas / 3, 3), len(mesh.vertices))
    return np.cumsum(weights[:, None] * mesh.vertices, axis=0)[-1] / np.cumsum(weights)[-1]


def _within_unit_ball(points: Floats) -> Floats:
    return points / np.sqrt(np.einsum("ij,ij->i", points, points).max())


def _hull(points: Floats) -> Ints:
    from scipy.spatial import ConvexHull

    if len(points) == 3:
        return np.array([[0, 1, 2]], np.int32)
    # Joggling lets flat shapes through.
    return ConvexHull(points, qhull_options="QJ").simplices


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _posed(vertices: Floats, transform: Floats, shift: Floats) -> Floats:
    """transform x + shift for each vertex x, all scaled so that the longest has length RADIUS."""
    posed = np.empty(vertices.shape)
    largest = 0.0
    for vertex in range(len(vertices)):
        x = vertices[vertex, 0]
        y = vertices[vertex, 1]
        z = vertices[vertex, 2]
        square = 0.0
        for axis in range(3):
            moved = transform[axis, 0] * x + transform[axis, 1] * y + transform[axis, 2] * z + shift[axis]
            posed[vertex, axis] = moved
            square += moved * moved
        largest = max(largest, square)
    coordinates = posed.reshape(-1)
    coordinates *= RADIUS / np.sqrt(largest)
    return posed


@numba.njit(cache=True, nogil=True)
def _area_vectors(vertices: Floats, faces: Ints) -> Floats:
    """(1 + m, 3) a row of zeros for misses, then (b - a) x (c - a) for each face."""
    vectors = np.zeros((1 + len(faces), 3))
    for face in range(len(faces)):
        a = _index(faces[face, 0])
        b = _index(faces[face, 1])
        c = _index(faces[face, 2])
        for axis in range(3):
            i = (axis + 1) % 3
            j = (axis + 2) % 3
            forward = (vertices[b, i] - vertices[a, i]) * (vertices[c, j] - vertices[a, j])
            backward = (vertices[b, j] - vertices[a, j]) * (vertices[c, i] - vertices[a, i])
            vectors[face + 1, axis] = forward - backward
    return vectors


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _angles(area_vectors: Floats, hit: Ints, directions: Floats, angles: Floats, normals: Floats) -> None:
    """Fill two rows of `angles` with cosine and sine, and three of `normals`; all are zero at a miss.

    For the unit normal n and the ray's direction d, the cosine is |n . d| and the sine is |n x d|.
    """
    for ray in range(len(hit)):
        for axis in range(3):
            normals[axis, ray] = area_vectors[_index(hit[ray] + 1), axis]
    # Apart from the look-ups above, this loop runs in the vector unit.
    for ray in range(len(hit)):
        x, y, z = _column(normals, ray)
        u, v, w = _column(directions, ray)
        length = np.sqrt(x * x + y * y + z * z)
        scale = np.float32(1) / length if length > 0 else np.float32(0)
        along = x * u + y * v + z * w
        across = np.sqrt((y * w - z * v) ** 2 + (z * u - x * w) ** 2 + (x * v - y * u) ** 2)
        angles[0, ray] = min(abs(along) * scale, np.float32(1))
        angles[1, ray] = min(across * scale, np.float32(1))
        facing = scale if along >= 0 else -scale
        normals[0, ray] = facing * x
        normals[1, ray] = facing * y
        normals[2, ray] = facing * z


@numba.njit(inline="always")
def _column(rows: Floats, ray: int) -> tuple[float, float, float]:
    return rows[0, ray], rows[1, ray], rows[2, ray]

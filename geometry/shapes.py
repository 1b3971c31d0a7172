"""Generated sphere-type meshes, for the demo, the tests and the choice of default gluings."""

import numpy as np
from scipy.spatial import ConvexHull

from geometry.arrays import Floats
from geometry.mesh import Mesh


def hull(points: Floats) -> Mesh:
    """The outward triangulation of points (n, 3) on the unit sphere."""
    convex = ConvexHull(points)
    faces = convex.simplices.astype(int)
    inward = np.einsum("ij,ij->i", Mesh(points, faces).area_vectors, convex.equations[:, :3]) < 0
    faces[inward] = faces[inward, ::-1]
    return Mesh(points, faces)


def subdivide(mesh: Mesh) -> Mesh:
    """Split face f of a closed mesh into faces 4f to 4f + 3. The old vertices stay first."""
    edges, middle = np.unique(np.minimum(mesh.twins, np.arange(len(mesh.twins))), return_inverse=True)
    midpoints = (mesh.vertices[mesh.tails[edges]] + mesh.vertices[mesh.heads[edges]]) / 2
    corners = np.hstack([mesh.faces, middle.reshape(-1, 3) + len(mesh.vertices)])
    return Mesh(
        np.vstack([mesh.vertices, midpoints]), corners[:, [0, 3, 5, 1, 4, 3, 2, 5, 4, 3, 4, 5]].reshape(-1, 3)
    )


def sphere(level: int = 4) -> Mesh:
    """The unit sphere, as an icosahedron subdivided `level` times: 10 * 4**level + 2 vertices."""
    golden = (1 + np.sqrt(5)) / 2
    corners = [np.roll([0, a, b], turn) for turn in range(3) for a in (-1, 1) for b in (-golden, golden)]
    mesh = hull(np.array(corners) / np.hypot(1, golden))
    for _ in range(level):
        mesh = subdivide(mesh)
        mesh = Mesh(mesh.vertices / np.linalg.norm(mesh.vertices, axis=1, keepdims=True), mesh.faces)
    return mesh


def creature(limbs: Floats, widths: Floats, level: int = 3) -> Mesh:
    """A unit ball with a tapering tube along each vector of `limbs` (k, 3), of root radius `widths` (k,).

    A tube replaces the faces about its root by rings of well-shaped triangles. Roots must not touch.
    """
    ball = sphere(level)
    vertices, faces, kept = [ball.vertices], [], np.ones(len(ball.faces), bool)
    for limb, width in zip(limbs, widths, strict=True):
        length = np.linalg.norm(limb)
        axis, root = limb / length, np.sqrt(1 - width**2)
        removed = (ball.vertices @ axis > root)[ball.faces].any(axis=1)
        kept &= ~removed
        edges = np.flatnonzero(np.repeat(removed, 3) & ~removed[ball.twins // 3])
        radial = np.cross(np.cross(axis, ball.vertices[ball.tails[edges]]), axis)
        turn = np.arctan2(np.cross(radial[0], radial) @ axis, radial @ radial[0]) % (2 * np.pi)
        ring, count = ball.tails[edges[np.argsort(turn)]], len(edges)
        side = radial[np.argmin(turn)] / np.linalg.norm(radial[np.argmin(turn)])
        rings = int(length * count / (4 * width)) + 2
        for i, along in enumerate(np.linspace(0, 1, rings, endpoint=False)):
            angle = 2 * np.pi * (np.arange(count)[:, None] + (i + 1) / 2) / count
            circle = np.cos(angle) * side + np.sin(angle) * np.cross(axis, side)
            radius = width * (1 - 0.4 * along) * np.sqrt(1 - along**24)
            above = sum(map(len, vertices)) + np.arange(count)
            vertices.append(radius * circle + (root + length * along) * axis)
            faces += [
                np.c_[ring, np.roll(ring, -1), above],
                np.c_[np.roll(ring, -1), np.roll(above, -1), above],
            ]
            ring = above
        vertices.append((root + length) * axis[None])
        faces.append(np.c_[ring, np.roll(ring, -1), np.full(count, ring[-1] + 1)])
    used, corners = np.unique(np.vstack([ball.faces[kept], *faces]), return_inverse=True)
    return Mesh(np.vstack(vertices)[used], corners.reshape(-1, 3))


def figure(level: int = 4) -> Mesh:
    """A figure with a head, two arms and two legs; y is up."""
    limbs = np.array([[0, 1.1, 0], [-2.3, 1, 0.2], [2.3, 1, 0.2], [-1.9, -2.6, 0], [1.9, -2.6, 0]])
    mesh = creature(limbs, np.array([0.4, 0.28, 0.28, 0.36, 0.36]), level)
    return Mesh(mesh.vertices * [0.85, 1.15, 0.8], mesh.faces)


def urchin(limbs: int = 20, length: float = 2.5, level: int = 3) -> Mesh:
    """A ball with many equal limbs."""
    turns = np.pi * (3 - np.sqrt(5)) * np.arange(limbs)
    heights = 1 - (2 * np.arange(limbs) + 1) / limbs
    radii = np.sqrt(1 - heights**2)
    axes = np.column_stack([radii * np.cos(turns), radii * np.sin(turns), heights])
    return creature(length * axes, np.full(limbs, 0.55 / np.sqrt(limbs + 2)), level)


def grille(rows: int = 5, columns: int = 10, cells: int = 2) -> Mesh:
    """A slab with rows x columns holes."""
    solid = np.ones((2 * rows + 1, 2 * columns + 1, 1), bool)
    solid[1::2, 1::2] = False
    solid = np.pad(np.kron(solid, np.ones((cells,) * 3, bool)), 1)
    steps = np.eye(3, dtype=int)
    squares = []
    for axis in range(3):
        across = steps[(axis + 1) % 3]
        up = steps[(axis + 2) % 3]
        outline = steps[axis] + np.array([0 * up, across, across + up, up])
        change = np.diff(solid.astype(int), axis=axis)
        squares.append(np.argwhere(change < 0)[:, None] + outline)
        squares.append(np.argwhere(change > 0)[:, None] + outline[::-1])
    vertices, corners = np.unique(np.vstack(squares).reshape(-1, 3), axis=0, return_inverse=True)
    return Mesh(vertices / cells, corners.reshape(-1, 4)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3))


def cone(rim: int = 64) -> Mesh:
    """A closed cone."""
    here = np.arange(rim)
    ahead = np.roll(here, -1)
    angles = 2 * np.pi * here / rim
    circle = np.column_stack([np.cos(angles), np.sin(angles), np.zeros(rim)])
    side = np.column_stack([here, ahead, np.full(rim, rim)])
    base = np.column_stack([ahead, here, np.full(rim, rim + 1)])
    return Mesh(np.vstack([circle, [0, 0, 2], [0, 0, 0]]), np.vstack([side, base]))

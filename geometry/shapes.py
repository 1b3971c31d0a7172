"""Generated closed meshes, for the demo, the tests, the benchmarks and the choice of default gluings."""

import numpy as np
from scipy.spatial import ConvexHull

from geometry.arrays import Floats, Ints
from geometry.mesh import Mesh

GOLDEN_RATIO = (1 + np.sqrt(5)) / 2

TAPER = 0.4
"""A limb loses this share of its radius along its length,"""

TIP_POWER = 24
"""and the rest, as the root of 1 - x to this power, only at its rounded tip."""

URCHIN_WIDTH = 0.55
"""Times the root of the number of limbs: about the widest whose roots do not touch."""


def hull(points: Floats) -> Mesh:
    """The outward triangulation of points on the unit sphere.

    Args:
        points: (n, 3) unit vectors.

    Returns:
        A mesh with those vertices and 2n - 4 faces.

    Examples:
        >>> hull(np.vstack([np.eye(3), -np.eye(3)])).faces.shape
        (8, 3)
    """
    convex = ConvexHull(points)
    faces = convex.simplices.astype(int)
    inward = np.einsum("ij,ij->i", Mesh(points, faces).area_vectors, convex.equations[:, :3]) < 0
    faces[inward] = faces[inward, ::-1]
    return Mesh(points, faces)


def subdivide(mesh: Mesh) -> Mesh:
    """Split each face in four, at the middles of its edges.

    Args:
        mesh: A closed mesh.

    Returns:
        A mesh in which face f has become faces 4f to 4f + 3. The old vertices stay first.

    Examples:
        >>> len(subdivide(sphere(0)).faces)
        80
    """
    edges, middle = np.unique(np.minimum(mesh.twins, np.arange(len(mesh.twins))), return_inverse=True)
    midpoints = (mesh.vertices[mesh.tails[edges]] + mesh.vertices[mesh.heads[edges]]) / 2
    corners_and_middles = np.hstack([mesh.faces, middle.reshape(-1, 3) + len(mesh.vertices)])
    quarters = corners_and_middles[:, [[0, 3, 5], [1, 4, 3], [2, 5, 4], [3, 4, 5]]]
    return Mesh(np.vstack([mesh.vertices, midpoints]), quarters.reshape(-1, 3))


def sphere(level: int = 4) -> Mesh:
    """The unit sphere.

    Args:
        level: How many times an icosahedron is subdivided.

    Returns:
        A mesh of `10 * 4**level + 2` vertices.

    Examples:
        >>> len(sphere(2).vertices)
        162
    """
    corners = [
        np.roll([0, short, long], turn)
        for turn in range(3)
        for short in (-1, 1)
        for long in (-GOLDEN_RATIO, GOLDEN_RATIO)
    ]
    mesh = hull(np.array(corners) / np.hypot(1, GOLDEN_RATIO))
    for _ in range(level):
        mesh = subdivide(mesh)
        mesh = Mesh(mesh.vertices / np.linalg.norm(mesh.vertices, axis=1, keepdims=True), mesh.faces)
    return mesh


def creature(limbs: Floats, widths: Floats, level: int = 3) -> Mesh:
    """A unit ball with tapering limbs. Each replaces the faces about its root by rings of triangles.

    Args:
        limbs: (k, 3) the direction and length of each limb.
        widths: (k,) their radii at the roots, which must not touch.
        level: That of the ball, as in `sphere`.

    Returns:
        A sphere-type mesh.

    Examples:
        >>> creature(np.array([[0.0, 0, 3]]), np.array([0.3]), level=2).vertices[:, 2].max().round(1)
        np.float64(4.0)
    """
    ball = sphere(level)
    vertices = [ball.vertices]
    faces = []
    kept = np.ones(len(ball.faces), bool)
    for limb, width in zip(limbs, widths, strict=True):
        length = np.linalg.norm(limb)
        axis = limb / length
        root = np.sqrt(1 - width**2)
        removed = (ball.vertices @ axis > root)[ball.faces].any(axis=1)
        kept &= ~removed
        rim = ball.tails[np.repeat(removed, 3) & ~removed[ball.twins // 3]]
        ring, side = _in_turn(rim, ball.vertices[rim], axis)
        count = len(ring)
        rings = int(length * count / (4 * width)) + 2  # About as far apart as a ring's vertices are.
        for i, along in enumerate(np.linspace(0, 1, rings, endpoint=False)):
            angle = 2 * np.pi * (np.arange(count)[:, None] + (i + 1) / 2) / count
            circle = np.cos(angle) * side + np.sin(angle) * np.cross(axis, side)
            radius = width * (1 - TAPER * along) * np.sqrt(1 - along**TIP_POWER)
            above = sum(map(len, vertices)) + np.arange(count)
            vertices.append(radius * circle + (root + length * along) * axis)
            faces.append(np.column_stack([ring, np.roll(ring, -1), above]))
            faces.append(np.column_stack([np.roll(ring, -1), np.roll(above, -1), above]))
            ring = above
        vertices.append((root + length) * axis[None])
        faces.append(np.column_stack([ring, np.roll(ring, -1), np.full(count, ring[-1] + 1)]))
    used, corners = np.unique(np.vstack([ball.faces[kept], *faces]), return_inverse=True)
    return Mesh(np.vstack(vertices)[used], corners.reshape(-1, 3))


def _in_turn(rim: Ints, positions: Floats, axis: Floats) -> tuple[Ints, Floats]:
    """A hole's vertices in order about an axis, and the unit vector from the axis to the first."""
    radial = np.cross(np.cross(axis, positions), axis)
    turn = np.arctan2(np.cross(radial[0], radial) @ axis, radial @ radial[0]) % (2 * np.pi)
    first = radial[np.argmin(turn)]
    return rim[np.argsort(turn)], first / np.linalg.norm(first)


def figure(level: int = 4) -> Mesh:
    """A figure with a head, two arms and two legs; y is up.

    Args:
        level: That of its body, as in `sphere`.

    Returns:
        A sphere-type mesh, of 12,786 vertices at level 4.

    Examples:
        >>> bool(figure(2).twins.min() >= 0)
        True
    """
    limbs = np.array([[0, 1.1, 0], [-2.3, 1, 0.2], [2.3, 1, 0.2], [-1.9, -2.6, 0], [1.9, -2.6, 0]])
    mesh = creature(limbs, np.array([0.4, 0.28, 0.28, 0.36, 0.36]), level)
    return Mesh(mesh.vertices * [0.85, 1.15, 0.8], mesh.faces)


def urchin(limbs: int = 20, length: float = 2.5, level: int = 3) -> Mesh:
    """A unit ball with many equal limbs, spread along a Fibonacci spiral.

    Args:
        limbs: How many. Level 3 has room for the roots of about 30.
        length: How far each stands out.
        level: That of the ball, as in `sphere`.

    Returns:
        A sphere-type mesh.

    Examples:
        >>> mesh = urchin(20, length=1)
        >>> len(mesh.faces) == 2 * len(mesh.vertices) - 4
        True
    """
    turns = 2 * np.pi * np.arange(limbs) / GOLDEN_RATIO**2
    heights = 1 - (2 * np.arange(limbs) + 1) / limbs
    radii = np.sqrt(1 - heights**2)
    axes = np.column_stack([radii * np.cos(turns), radii * np.sin(turns), heights])
    return creature(length * axes, np.full(limbs, URCHIN_WIDTH / np.sqrt(limbs + 2)), level)


def grille(rows: int = 5, columns: int = 10, cells: int = 2) -> Mesh:
    """A slab with square holes, whose bars are one unit thick. Each hole is a handle.

    Args:
        rows: Holes along x.
        columns: Holes along y.
        cells: Edges to a unit of length.

    Returns:
        A closed mesh of genus `rows * columns`.

    Examples:
        >>> mesh = grille(5, 10)
        >>> 1 - (len(mesh.vertices) - len(mesh.faces) // 2) // 2
        50
    """
    solid = np.ones((2 * rows + 1, 2 * columns + 1, 1), int)
    solid[1::2, 1::2] = 0
    solid = np.pad(np.kron(solid, np.ones((cells,) * 3, int)), 1)
    steps = np.eye(3, dtype=int)
    squares = []
    for axis in range(3):
        across = steps[(axis + 1) % 3]
        up = steps[(axis + 2) % 3]
        outline = steps[axis] + np.array([0 * up, across, across + up, up])
        change = np.diff(solid, axis=axis)
        squares.append(np.argwhere(change < 0)[:, None] + outline)
        squares.append(np.argwhere(change > 0)[:, None] + outline[::-1])
    vertices, corners = np.unique(np.vstack(squares).reshape(-1, 3), axis=0, return_inverse=True)
    return Mesh(vertices / cells, corners.reshape(-1, 4)[:, [[0, 1, 2], [0, 2, 3]]].reshape(-1, 3))


def cone(rim: int = 64) -> Mesh:
    """A closed cone of radius 1 and height 2, as two fans of triangles.

    Args:
        rim: The number of vertices round the base, which is the valence of the other two.

    Returns:
        A sphere-type mesh.

    Examples:
        >>> cone(100).faces.shape
        (200, 3)
    """
    here = np.arange(rim)
    ahead = np.roll(here, -1)
    angles = 2 * np.pi * here / rim
    circle = np.column_stack([np.cos(angles), np.sin(angles), np.zeros(rim)])
    side = np.column_stack([here, ahead, np.full(rim, rim)])
    base = np.column_stack([ahead, here, np.full(rim, rim + 1)])
    return Mesh(np.vstack([circle, [0, 0, 2], [0, 0, 0]]), np.vstack([side, base]))

"""Random meshes and tuples for the property tests."""

import numpy as np
from hypothesis import strategies as st

import hurwitz
from geometry import Mesh, Surface, shapes
from geometry.cover.branch_points import Landscape

TORIC_TYPES = [
    "[[3]^3]",
    "[[2]^4]",
    "[[4],[4],[2,2]]",
    "[[1,2]^6]",
    "[[1,1,3]^5]",
    "[[1^5,5]^5]",
    "[[2^6],[3^4],[6,6]]",
    "[[2,2,1,1],[3,1,1,1],[5,1],[2,2,2],[2,1,1,1,1]]",
]
generators = st.integers(0, 2**32 - 1).map(np.random.default_rng)


@st.composite
def spheres(draw, least=40):
    """An irregular triangulation of a lumpy ellipsoid."""
    generator = draw(generators)
    points = generator.normal(size=(draw(st.integers(least, 120)), 3))
    mesh = shapes.hull(points / np.linalg.norm(points, axis=1, keepdims=True))
    return Mesh(
        mesh.vertices * generator.uniform(0.7, 1.3, (len(points), 1)) * generator.uniform(0.5, 2, 3),
        mesh.faces,
    )


@st.composite
def hard_shapes(draw):
    """Long thin limbs, squashed until the triangles are slivers, at any scale and far from the origin."""
    generator = draw(generators)
    count = draw(st.integers(1, 6))
    axes = np.vstack([np.eye(3), -np.eye(3)])[:count]
    mesh = shapes.creature(
        axes * generator.uniform(1, 12, (count, 1)), generator.uniform(0.1, 0.3, count), level=2
    )
    vertices = mesh.vertices * [1, 1, draw(st.sampled_from([1, 1e-2, 1e-4]))] + draw(
        st.sampled_from([0, 1e3])
    )
    return Mesh(vertices * draw(st.sampled_from([1e-6, 1, 1e6])), mesh.faces)


@st.composite
def tuples(draw):
    """Any tuple of permutations; half the time its product is one."""
    degree = draw(st.integers(1, 6))
    rows = draw(st.lists(st.permutations(range(degree)), min_size=1, max_size=6))
    if draw(st.booleans()):
        product = np.arange(degree)
        for row in rows:
            product = np.array(row)[product]
        rows.append(np.argsort(product).tolist())
    return hurwitz.Gluing(tuple(map(tuple, rows)))


@st.composite
def toric_gluings(draw):
    return next(iter(hurwitz.sample(draw(st.sampled_from(TORIC_TYPES)), 1, draw(st.integers(0, 99)))))


def random_cut(mesh, count, generator):
    """Branch points anywhere, even adjacent or on one another's paths."""
    points = generator.choice(len(mesh.vertices), count, replace=False)
    return Landscape(Surface.unchanged(mesh)).cut(points)


def usual_cut(mesh, count):
    """The cut through the points that `flatten` would choose."""
    landscape = Landscape(Surface.unchanged(mesh))
    return landscape.cut(landscape.choose(count))

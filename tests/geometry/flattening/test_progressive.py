"""Decimation keeps the cut, and splitting undoes it."""

import numpy as np
from hypothesis import given
from numba import njit

from geometry import Mesh, shapes
from geometry.flattening.progressive.half_edges import split
from geometry.flattening.progressive.hierarchy import build_hierarchy, decimated
from tests.geometry.strategies import hard_shapes, spheres, usual_cut


@njit
def split_all(mesh, edges, on_left):
    for i in range(len(edges)):
        split(mesh, edges[i], on_left[i])


@given(hard_shapes() | spheres())
def test_the_base_is_a_sphere_with_the_same_cut_and_the_splits_restore_the_surface(mesh):
    surface = usual_cut(mesh, 5)
    hierarchy = build_hierarchy(surface, np.zeros(len(mesh.faces), bool), 20)
    base = hierarchy.base
    assert base.mesh.twins.min() >= 0
    assert len(base.mesh.faces) == 2 * len(base.mesh.vertices) - 4 < 100
    points = base.disk.branch_points
    assert not (np.isin(base.mesh.tails, points) & np.isin(base.mesh.heads, points)).any()
    assert np.array_equal(
        base.mesh.vertices[points], hierarchy.collapsed.positions[surface.disk.branch_points]
    )
    assert np.array_equal(base.mesh.tails[base.disk.rim_edges], base.disk.rim)
    assert np.isin(base.mesh.twins[base.disk.rim_edges], base.disk.rim_edges).all()

    split_all(hierarchy.collapsed, hierarchy.edges, hierarchy.on_left)
    assert np.array_equal(hierarchy.collapsed.tails, mesh.tails)
    assert np.array_equal(hierarchy.collapsed.twins, mesh.twins)
    assert np.array_equal(hierarchy.collapsed.slots, surface.disk.faces.ravel())
    assert np.array_equal(hierarchy.collapsed.valence, np.bincount(mesh.tails))


def test_thin_limbs_outlast_the_body():
    mesh = shapes.urchin(12, 3)
    coarse, _ = decimated(mesh, 150, np.zeros(len(mesh.vertices), bool))
    tips = mesh.vertices[np.linalg.norm(mesh.vertices, axis=1) > 3.98]
    assert len(coarse.vertices) == 150
    assert np.linalg.norm(coarse.vertices - tips[:, None], axis=-1).min(axis=1).max() < 0.5


def test_fixed_vertices_and_a_tetrahedron_of_every_piece_stay():
    ball = shapes.sphere(2)
    count = len(ball.vertices)
    two = Mesh(
        np.vstack([ball.vertices, 3 + ball.vertices / 100]), np.vstack([ball.faces, ball.faces + count])
    )
    coarse, kept = decimated(two, 20, np.arange(2 * count) < 12)
    assert np.array_equal(kept[:12], np.arange(12))
    assert np.count_nonzero(kept >= count) == 4
    assert coarse.twins.min() >= 0

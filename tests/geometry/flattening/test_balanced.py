"""The balanced map shows the whole surface."""

import numpy as np
import pytest
import trimesh

import geometry
from geometry import Mesh, shapes
from geometry.distortion import image_areas


def test_the_balanced_map_shows_limbs_that_the_harmonic_map_starves():
    figure = shapes.figure(3)
    harmonic, balanced = (geometry.flatten(figure, method=m).distortion() for m in ("harmonic", "balanced"))
    assert balanced.resolution > max(0.25, 2 * harmonic.resolution)
    assert balanced.median_condition < 2.2


@pytest.mark.parametrize(
    "mesh",
    [shapes.urchin(20, 2), shapes.grille(5, 10), shapes.cone(500)],
    ids=["20 limbs", "50 handles", "high valence"],
)
def test_a_hard_shape_is_shown_whole_with_every_copy_open(mesh):
    toric = geometry.flatten(mesh)
    assert toric.starved_share <= 0.001
    assert toric.round_trip().max() < 20
    assert image_areas(toric.uv).min() > 0


def test_a_long_chain_of_branch_points_does_not_shrink_to_nothing():
    toric = geometry.flatten(shapes.grille(1, 50), type="[[1^9,3]^12]")
    assert image_areas(toric.uv).min() > 0
    assert toric.starved_share < 0.01


def test_the_cap_of_a_flat_disc_takes_under_a_tenth_of_the_image():
    ball = shapes.sphere(3)
    upper = ball.faces[ball.centres[:, 2] > 0.1]
    toric = geometry.flatten(Mesh(ball.vertices * [1, 1, 0], upper))
    assert 0 < 1 - toric.mask(256).mean() < 0.1
    assert toric.starved_share == 0


def test_pieces_that_touch_are_all_shown():
    box = shapes.grille(0, 0, 1)
    vertices = np.vstack([box.vertices * [1, 6, 0.3] + [1.001 * i, 0, 0] for i in range(12)])
    faces = np.vstack([box.faces + i * len(box.vertices) for i in range(12)])
    toric = geometry.flatten(Mesh(vertices, faces))
    assert toric.starved_share == 0
    assert toric.added_share < 0.1
    assert image_areas(toric.uv).min() > 0


def test_hundreds_of_like_pieces_are_all_shown():
    generator = np.random.default_rng(0)
    corners = generator.random((300, 1, 3)) + 0.1 * generator.random((300, 3, 3))
    toric = geometry.flatten(Mesh(corners.reshape(-1, 3), np.arange(900).reshape(-1, 3)))
    assert toric.starved_share < 0.005


def test_the_first_branch_point_is_in_the_centre():
    toric = geometry.flatten(shapes.figure(2))
    copies = toric.uv[:, toric.mesh.faces == toric.branch_points[0]]
    central = np.abs(copies % 1 - 0.5).max(axis=-1) < 1e-9
    assert (central.sum(axis=0) == max(toric.gluing.type.partitions[0])).all()


def test_slight_noise_leaves_the_image_in_place():
    mesh = shapes.creature(np.diag([2.0, 3, 4]), np.full(3, 0.3), level=2)
    toric = geometry.flatten(mesh, type="[[3]^3]")
    scale = np.sqrt(mesh.areas.sum())
    for seed in range(3):
        noise = 1e-4 * scale * np.random.default_rng(seed).normal(size=mesh.vertices.shape)
        other = geometry.flatten(Mesh(mesh.vertices + noise, mesh.faces), type="[[3]^3]")
        moves = np.linalg.norm(other.coordinates(32) - toric.coordinates(32), axis=-1)
        assert np.median(moves) < 0.1 * scale


def test_a_tube_of_long_faces_is_refined_until_it_is_shown():
    capsule = trimesh.creation.capsule(height=5, radius=0.1, count=[32, 64])
    toric = geometry.flatten(capsule)
    assert toric.starved_share <= 0.001
    ends = (capsule.vertices[:, 2] > capsule.vertices[:, 2].mean()).astype(int)
    assert np.array_equal(toric.to_vertices(toric.to_image(ends)), ends)

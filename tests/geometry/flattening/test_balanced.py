"""The balanced map shows the whole surface."""

import numpy as np
import pytest
import trimesh

import geometry
from geometry import Mesh, shapes
from geometry.cover.branching import branch
from geometry.cover.candidates import Candidate, gluings_to_try
from geometry.cover.glue import glue
from geometry.distortion import image_areas
from geometry.flattening.balanced.balance import balance
from geometry.flattening.frame import QUARTER_TURNS, framed, skeleton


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


def test_the_frame_undoes_any_shift_and_quarter_turn():
    surface, gluing, order, positions = laid_flat(shapes.figure(2))
    for turn in QUARTER_TURNS:
        assert np.allclose(framed(turn * positions + 0.3 - 0.8j, surface, gluing, order), positions)


def test_the_skeleton_depends_on_the_lattice_and_not_on_the_map():
    surface, gluing, order, positions = laid_flat(shapes.figure(2))
    nodes = glue(surface.mesh, surface.disk, gluing).nodes
    moves = np.random.default_rng(0).normal(size=(nodes.max() + 1, 2)) @ (1, 1j)
    plain, moved = (skeleton(p, surface.disk, gluing, order) for p in (positions, positions + moves[nodes]))
    assert np.abs(plain.spokes).max() > 0.1
    assert np.allclose(plain.spokes, moved.spokes)
    assert np.allclose(plain.hubs, moved.hubs)


def laid_flat(mesh):
    branching = branch(geometry.repair.to_surface(mesh), None, None)
    surface = branching.landscape.cut(branching.points)
    walk = surface.disk.branch_points
    candidate = Candidate(gluings_to_try(branching.wanted)[0], np.roll(walk, 2))
    positions = balance(surface, np.zeros(len(mesh.faces), bool), [candidate], prefer_first=True)[1]
    return surface, candidate.in_walk_order(walk), np.array(candidate.places(walk)), positions


@pytest.mark.parametrize("seed", range(6))
def test_slight_noise_leaves_the_image_in_place(seed):
    generator = np.random.default_rng(seed)
    limbs = np.array([[4, 0, 0], [-3, 0, 1], [0, 2.5, 0], [0, -2, 1], [0, 0, -1.5]])
    mesh = shapes.creature(limbs + 0.2 * generator.normal(size=limbs.shape), np.full(5, 0.3), level=2)
    noise = 1e-4 * np.sqrt(mesh.areas.sum()) * generator.normal(size=mesh.vertices.shape)
    moves = geometry.flatten(Mesh(mesh.vertices + noise, mesh.faces)).uv - geometry.flatten(mesh).uv
    assert np.median(np.linalg.norm((moves + 0.5) % 1 - 0.5, axis=-1)) < 0.06


@pytest.mark.parametrize("seed", range(4))
def test_a_shape_that_is_shown_well_takes_its_types_first_gluing(seed):
    generator = np.random.default_rng(seed)
    mesh = shapes.creature(2 * generator.normal(size=(5, 3)), np.full(5, 0.25), level=2)
    toric = geometry.flatten(mesh)
    assert toric.gluing == gluings_to_try(toric.gluing.type)[0]


def test_a_tube_of_long_faces_is_refined_until_it_is_shown():
    capsule = trimesh.creation.capsule(height=5, radius=0.1, count=[32, 64])
    toric = geometry.flatten(capsule)
    assert toric.starved_share <= 0.001
    ends = (capsule.vertices[:, 2] > capsule.vertices[:, 2].mean()).astype(int)
    assert np.array_equal(toric.to_vertices(toric.to_image(ends)), ends)

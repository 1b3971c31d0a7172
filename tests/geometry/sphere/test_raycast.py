import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from geometry import Mesh
from geometry.sphere import Rays, Shape, raycast, sphere_grid
from hurwitz.errors import InputError

GRID = sphere_grid(48, projection="octahedral")
DIRECTIONS = GRID.directions


def mesh_of(*solids):
    whole = trimesh.util.concatenate(solids)
    return Mesh(np.array(whole.vertices), np.array(whole.faces))


def box_signal(directions, half):
    ratios = np.abs(directions) / half
    cosine = np.take_along_axis(np.abs(directions), ratios.argmax(-1)[..., None], -1)[..., 0]
    return np.stack([1 - 1 / ratios.max(-1), cosine, np.sqrt(1 - cosine**2)], -1)


@pytest.mark.parametrize("projection", ["toric", "equirectangular", "octahedral"])
def test_a_box_has_its_exact_signal(projection):
    grid = sphere_grid(48, projection=projection)
    sides = np.array([1, 2.1, 3.3])
    box = trimesh.creation.box(sides * 50).apply_translation([1000, -70, 3])
    expected = box_signal(grid.directions, 0.99 * sides / np.linalg.norm(sides))
    np.testing.assert_allclose(raycast(box, grid), np.tile(expected, 2), atol=1e-4)


def test_a_sphere_converges_to_its_signal():
    errors = [abs(raycast(trimesh.creation.icosphere(n), GRID)[..., :2] - (0.01, 1)).max() for n in (2, 3, 4)]
    assert errors[0] > 3 * errors[1] > 9 * errors[2] and errors[2] < 2e-3


def test_two_plates_differ_from_their_hull_and_rays_miss_between_them():
    plates = [trimesh.creation.box([2, 2, 0.1]).apply_translation([0, 0, z]) for z in (-0.95, 0.95)]
    image = raycast(mesh_of(*plates), GRID)
    half = 0.99 / 3**0.5
    slope = np.abs(DIRECTIONS[..., 2]) / np.abs(DIRECTIONS[..., :2]).max(-1)
    np.testing.assert_allclose(image[..., 3:], box_signal(DIRECTIONS, half), atol=1e-4)
    np.testing.assert_allclose(image[slope > 1.01, :3], image[slope > 1.01, 3:], atol=1e-4)
    assert (image[slope < 0.89, :3] == (1, 0, 0)).all()


@pytest.mark.parametrize("faces", [[[0, 1, 2]], [[0, 1, 2], [0, 2, 3]]])
def test_a_flat_sheet_is_hit_at_the_centre(faces):
    corners = np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0.0]])[: len(faces) + 2]
    image = raycast(Mesh(corners, np.array(faces)), GRID)
    steep = np.abs(DIRECTIONS[..., 2]) > 1e-3
    np.testing.assert_allclose(image[..., [0, 3]], 1, atol=1e-5)
    for cosine in (1, 4):
        np.testing.assert_allclose(image[steep, cosine], np.abs(DIRECTIONS[steep, 2]), atol=1e-5)


def test_winding_doubling_and_strays_change_nothing():
    clean = mesh_of(trimesh.creation.cone(1, 2, 7))
    faces = np.concatenate([clean.faces[:, ::-1], clean.faces, [[0, 0, 1]]])
    messy = Mesh(np.concatenate([clean.vertices, [[90, 90, 90]]]), faces)
    np.testing.assert_allclose(raycast(messy, GRID), raycast(clean, GRID), atol=1e-5)


def test_turning_the_shape_turns_the_signal():
    shape = Shape.of(mesh_of(trimesh.creation.torus(1, 0.3)))
    turn = Rotation.from_rotvec([1, 2, 3]).as_matrix()
    turned = shape.cast(GRID.rays, turn, normals=True)
    still = shape.cast(Rays(GRID.rays.directions @ turn), normals=True)
    np.testing.assert_allclose(turned[:6], still[:6], atol=1e-5)
    np.testing.assert_allclose(turned[6:9], turn @ still[6:9], atol=1e-5)


def test_no_ray_slips_through_a_corner_or_an_edge():
    ball = mesh_of(trimesh.creation.icosphere(2))
    aims = np.concatenate([ball.vertices, ball.vertices[ball.tails] + ball.vertices[ball.heads]])
    _, distance = Rays(aims / np.linalg.norm(aims, axis=1, keepdims=True)).first_hits(
        ball.vertices, ball.faces
    )
    assert distance.max() < 0.02


@given(st.integers(0, 10**6), st.sampled_from([0.05, 0.3, 1.0]))
def test_random_soups_match_trying_every_triangle(seed, spread):
    generator = np.random.default_rng(seed)
    corners = generator.uniform(-1, 1, (40, 1, 3)) + spread * generator.uniform(-1, 1, (40, 3, 3))
    corners /= np.linalg.norm(corners, axis=-1).max()
    rays = Rays(Rotation.random(300, generator).apply([0, 0, 1]))
    weights = np.linalg.solve(corners.transpose(0, 2, 1), rays.directions.T)
    height = np.where((weights > 0).all(1) | (weights < 0).all(1), 1 / weights.sum(1), -np.inf)
    hit = np.isfinite(height).any(0)
    face, distance = rays.first_hits(corners.reshape(-1, 3), np.arange(120).reshape(-1, 3))
    assert (face == np.where(hit, height.argmax(0), -1)).all()
    np.testing.assert_allclose(distance, np.where(hit, 1 - height.max(0), 1), atol=1e-5)


def embree_distances(vertices, faces, directions):
    """An independent ray caster's first hits."""
    scene = pytest.importorskip("embreex.rtcore_scene").EmbreeScene(robust=True)
    pytest.importorskip("embreex.mesh_construction").TriangleMesh(scene, vertices.astype(np.float32), faces)
    origins = directions.astype(np.float32)
    hits = scene.run(origins, -origins, output=True)
    return np.where(hits["primID"] < 0, 1, hits["tfar"])


def assert_embree_agrees(shape):
    for rays in (GRID.rays, sphere_grid(96).rays):
        expected = embree_distances(0.99 * shape.vertices, shape.faces, rays.directions)
        assert (abs(shape.cast(rays)[0] - expected) > 1e-3).mean() < 1e-3


def test_embree_agrees_on_a_tangle_of_thin_bars():
    generator = np.random.default_rng(0)
    bars = [trimesh.creation.cylinder(0.02, segment=generator.normal(size=(2, 3))) for _ in range(40)]
    assert_embree_agrees(Shape.of(mesh_of(*bars)))


def test_embree_agrees_on_real_soups(data):
    paths = sorted(data("shrec17").glob("shrec17/*/*.obj"))
    assert len(paths) == 10
    for path in paths:
        assert_embree_agrees(Shape.of(path))


def test_a_triangle_seen_edge_on_is_missed():
    turns = np.linspace(0, 2 * np.pi, 500)
    frame = Rotation.from_rotvec([1, 2, 3]).as_matrix()
    rays = Rays(np.column_stack([np.cos(turns), np.sin(turns), 0 * turns]) @ frame)
    corners = np.array([[0.3, 0, 0], [0.7, 0.1, 0], [0.4, 0.5, 0]]) @ frame
    assert (rays.first_hits(corners, np.array([[0, 1, 2]]))[0] == -1).all()


def test_a_mesh_without_area_is_refused():
    with pytest.raises(InputError, match="area"):
        raycast(Mesh(np.outer([0, 1, 2.0], [1, 0, 0]), np.array([[0, 1, 2]])), GRID)


def test_bad_poses_rays_and_faces_are_named():
    shape = Shape.of(trimesh.creation.box())
    for transform in (np.eye(4), np.zeros((3, 3)), np.full((3, 3), np.nan)):
        with pytest.raises(InputError, match="a pose"):
            shape.cast(GRID.rays, transform)
    with pytest.raises(InputError, match="unit vectors"):
        shape.cast(Rays(np.zeros((4, 3))))
    for faces in ([[0, 1, 8]], [[0, 1, -1]]):
        with pytest.raises(InputError, match="not among the 8"):
            GRID.rays.first_hits(shape.vertices, np.array(faces))


def test_a_shape_draws_itself():
    assert Shape.of(trimesh.creation.box())._repr_png_().startswith(b"\x89PNG")

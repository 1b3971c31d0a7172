import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from geometry import Mesh
from geometry.io import read_mesh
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


@pytest.mark.parametrize("engine", ["sweep", "embree"])
@pytest.mark.parametrize("projection", ["toric", "equirectangular", "octahedral"])
def test_a_box_has_its_exact_signal(engine, projection):
    if engine == "embree":
        pytest.importorskip("embreex")
    grid, sides = sphere_grid(48, projection=projection), np.array([1, 2.1, 3.3])
    box = trimesh.creation.box(sides * 50).apply_translation([1000, -70, 3])
    expected = box_signal(grid.directions, 0.99 * sides / np.linalg.norm(sides))
    np.testing.assert_allclose(raycast(box, grid, engine=engine), np.tile(expected, 2), atol=1e-4)


def test_a_sphere_converges_to_its_signal():
    errors = [abs(raycast(trimesh.creation.icosphere(n), GRID)[..., :2] - (0.01, 1)).max() for n in (2, 3, 4)]
    assert errors[0] > 3 * errors[1] > 9 * errors[2] and errors[2] < 2e-3


def test_two_plates_differ_from_their_hull_and_rays_miss_between_them():
    plates = [trimesh.creation.box([2, 2, 0.1]).apply_translation([0, 0, z]) for z in (-0.95, 0.95)]
    image, half = raycast(mesh_of(*plates), GRID), 0.99 / 3**0.5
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
    shape, turn = (
        Shape.of(mesh_of(trimesh.creation.torus(1, 0.3))),
        Rotation.from_rotvec([1, 2, 3]).as_matrix(),
    )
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


def test_the_engines_agree_on_real_soups(data):
    pytest.importorskip("embreex")
    paths = sorted(data("shrec17").glob("shrec17/*/*.obj"))
    assert len(paths) == 10
    for mesh in map(read_mesh, paths):
        assert (abs(raycast(mesh, GRID) - raycast(mesh, GRID, engine="embree")) > 2e-3).mean() < 1e-3


def test_a_mesh_without_area_is_refused():
    with pytest.raises(InputError, match="area"):
        raycast(Mesh(np.outer([0, 1, 2.0], [1, 0, 0]), np.array([[0, 1, 2]])), GRID)


def test_the_command_writes_an_image_and_a_preview(covers, tmp_path):
    cone = trimesh.creation.cone(1, 2)
    cone.export(tmp_path / "cone.off")
    assert covers("raycast", tmp_path / "cone.off", "-o", tmp_path / "x.npz", "--size", 48).code == 0
    with np.load(tmp_path / "x.npz") as file:
        np.testing.assert_allclose(file["image"], raycast(tmp_path / "cone.off", sphere_grid(48)))
        assert file["directions"].shape == (48, 48, 3)
    assert (tmp_path / "x.png").stat().st_size > 10_000


def test_the_command_resumes_a_folder_and_lists_its_bad_file(covers, tmp_path):
    for name in ("a", "b"):
        (tmp_path / "in" / name).mkdir(parents=True)
        trimesh.creation.box().export(tmp_path / "in" / name / "box.off")
    (tmp_path / "in" / "bad.off").write_text("OFF\n3 1 0\n")
    arguments = "raycast", tmp_path / "in", "-o", tmp_path / "out", "--size", 48
    first, second = covers(*arguments), covers(*arguments)
    assert first.code == 2 and "bad.off" in first.err and len(set(first.out.splitlines())) == 2
    assert "0 written, 2 up to date, 1 failed" in second.err

"""`flatten`: its options and refusals, and the bijectivity of both maps."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import geometry
from geometry import Mesh, shapes
from geometry.distortion import image_areas
from hurwitz.errors import InputError, TooLarge
from tests.geometry.strategies import hard_shapes, spheres, toric_gluings

methods = st.sampled_from(["harmonic", "balanced"])


@given(spheres() | hard_shapes(), toric_gluings(), methods, st.integers(1, 40))
def test_the_triangles_tile_the_square_once(mesh, gluing, method, size):
    toric = geometry.flatten(mesh, gluing, method=method)
    areas = image_areas(toric.uv)
    assert areas.sum() == pytest.approx(1, abs=1e-9)
    assert areas[areas < 0].sum() > -1e-12

    # Every pixel is filled, and lies where one copy of its face and its weights say.
    raster = toric.raster(size)
    v, u = (np.indices((size, size)) + 0.5) / size
    offsets = np.einsum("sijcx,ijc->sijx", toric.uv[:, raster.face], raster.weights) - np.stack([u, v], -1)
    assert np.abs(offsets - offsets.round()).max(axis=-1).min(axis=0).max() < 1e-5
    assert raster.weights.min() >= 0


def test_distortion_is_the_singular_values_of_the_largest_copy():
    toric = geometry.flatten(shapes.figure(2))
    mesh = toric.mesh
    distortion = toric.distortion()
    corners = mesh.vertices[mesh.faces] / np.sqrt(mesh.areas.sum())
    jacobians = np.linalg.pinv(corners[:, 1:] - corners[:, :1]) @ (toric.uv[:, :, 1:] - toric.uv[:, :, :1])
    values = np.linalg.svd(jacobians, compute_uv=False)
    assert np.allclose(values.prod(-1).max(axis=0), distortion.area_scale)
    assert np.abs(values[..., 1] - distortion.s2).min(axis=0).max() < 1e-6


@pytest.mark.parametrize("limbs", [6, 8])
def test_the_default_puts_a_branch_point_on_each_limb(limbs):
    corners = (np.indices((2, 2, 2)).reshape(3, 8).T * 2 - 1) / np.sqrt(3)
    axes = corners if limbs == 8 else np.vstack([np.eye(3), -np.eye(3)])
    toric = geometry.flatten(shapes.creature(3 * axes, np.full(limbs, 0.25)))
    assert toric.gluing.points == limbs
    assert ((toric.mesh.vertices[toric.branch_points] @ axes.T).max(axis=0) > 3.8).all()


@pytest.mark.parametrize("rule", ["extremities", "farthest"])
def test_a_plain_sphere_gets_well_spread_points_and_the_same_map_every_time(rule):
    first, second = (geometry.flatten(shapes.sphere(3), branch_points=rule) for _ in range(2))
    points = first.mesh.vertices[first.branch_points]
    assert np.triu(points @ points.T, 1).max() < 0.35
    assert np.array_equal(first.uv, second.uv)


def test_a_map_is_rebuilt_from_its_gluing_and_points():
    toric = geometry.flatten(shapes.figure(2))
    again = geometry.flatten(toric.mesh, toric.gluing, branch_points=toric.branch_points)
    assert np.array_equal(again.uv, toric.uv)


def test_seeds_give_different_good_maps():
    figure = shapes.figure(3)
    maps = [geometry.flatten(figure, seed=seed) for seed in (0, 1, 2, 0)]
    resolutions = [toric.distortion().resolution for toric in maps]
    assert len(set(np.round(resolutions, 6))) == 3
    assert min(resolutions) > 0.8 * geometry.flatten(figure).distortion().resolution
    assert np.array_equal(maps[0].uv, maps[3].uv)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"gluing": "(1,2,3),(1,2,3),(1,3,2)"}, "product"),
        ({"gluing": "(1,2),(1,2),(3,4),(3,4)"}, "transitive"),
        ({"gluing": "[[5],[5],[5]]"}, "genus 2"),
        ({"gluing": "[[2],[2],[2]]"}, "Riemann-Hurwitz"),
        ({"gluing": "[[3,3],[3,3],[4,2]]"}, "cover"),
        ({"method": "conformal"}, "unknown method"),
        ({"branch_points": "tips"}, "unknown branch points"),
        ({"branch_points": [0, 1]}, "needs 5"),
        ({"branch_points": [0, 1, 2, 3, 999]}, "not all among"),
        ({"branch_points": [0, 1, 2, 3, 3]}, "twice"),
        ({"branch_points": []}, "list of vertex indices"),
        ({"gluing": "[[2]^4]", "type": "[[2]^4]"}, "not both"),
        ({"allow_loss": 5}, "from 0 to 1"),
        ({"allow_loss": float("nan")}, "from 0 to 1"),
    ],
)
def test_bad_options_name_their_cause(options, cause):
    with pytest.raises(InputError, match=cause):
        geometry.flatten(shapes.sphere(2), **options)


def test_adjacent_branch_points_are_parted_by_refining():
    mesh = shapes.sphere(2)
    toric = geometry.flatten(mesh, "[[3]^3]", branch_points=mesh.faces[0])
    assert np.array_equal(toric.mesh.vertices[toric.branch_points], mesh.vertices[mesh.faces[0]])
    assert image_areas(toric.uv).min() > 0


def test_a_mesh_past_the_limit_is_refused_before_any_work():
    with pytest.raises(TooLarge, match="past the limit"):
        geometry.flatten(Mesh(np.eye(3), np.tile([0, 1, 2], (1_300_000, 1))))


@pytest.mark.parametrize("keyword", ["gluing", "type"])
@pytest.mark.parametrize("value", ["[[2]^4]", [[2], [2], [2], [2]], "(1,2),(1,2),(1,2),(1,2)"])
def test_either_keyword_takes_a_type_or_a_gluing(keyword, value):
    assert str(geometry.flatten(shapes.sphere(1), **{keyword: value}).gluing) == "(1,2),(1,2),(1,2),(1,2)"


@pytest.mark.parametrize("mesh", [shapes.grille(0, 0, 1), shapes.cone(30)], ids=["box", "cone"])
def test_a_coarse_surface_gives_the_map_that_its_mesh_gives(mesh):
    from_mesh = geometry.flatten(mesh)
    from_surface = geometry.flatten(geometry.repair.to_surface(mesh))
    assert len(from_mesh.mesh.vertices) > len(mesh.vertices)
    assert np.array_equal(from_surface.uv, from_mesh.uv)


def test_strict_mode_does_not_refine():
    with pytest.raises(InputError, match="too coarse"):
        geometry.flatten(shapes.cone(30), strict=True)


def test_only_the_default_map_refuses_to_starve_a_shape():
    # No unit square has room for this needle's length at a twentieth of its scale.
    ball = shapes.sphere(2)
    needle = Mesh(ball.vertices * [1, 1, 1e6], ball.faces)
    with pytest.raises(InputError, match=r"starves \d+\.\d% .* 5\.0% allowed: .*long and thin.*--allow-loss"):
        geometry.flatten(needle)
    for options in ({"allow_loss": 1}, {"type": "[[1^5,5]^5]"}, {"method": "harmonic"}):
        assert geometry.flatten(needle, **options).starved_share > 0.05

"""Appendix G, and the bijectivity of both maps."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import coo_array
from scipy.sparse.csgraph import laplacian
from scipy.special import elliprf

import geometry
import hurwitz
from geometry import Mesh, Surface, shapes
from geometry.cover.branch_points import Landscape
from geometry.cover.defaults import measured_types, rank_gluings
from geometry.cover.gluings import shortlist
from geometry.distortion import image_areas
from geometry.flattening.solver.cholesky import solve
from geometry.flattening.solver.pattern import analyse
from geometry.flattening.tutte import reduced_basis
from hurwitz.errors import InputError, TooLarge
from tests.geometry.strategies import generators, hard_shapes, spheres, toric_gluings

methods = st.sampled_from(["harmonic", "balanced"])


def layout_of(mesh, count):
    landscape = Landscape(Surface.unchanged(mesh))
    return landscape.cut(landscape.choose(count))


@given(spheres(), toric_gluings(), st.booleans(), generators)
def test_equations_11_to_14_hold(mesh, gluing, cotangent, generator):
    layout = layout_of(mesh, gluing.points)
    system = layout.system(gluing)
    cover, corners = system.cover, mesh.vertices[mesh.faces]
    if cotangent:
        first, second = corners - np.roll(corners, 1, 1), np.roll(corners, -1, 1) - np.roll(corners, 1, 1)
        halves = ((first * second).sum(-1) / np.linalg.norm(np.cross(first, second), axis=-1)).ravel() / 2
        weights = np.tile(
            np.where(halves + halves[mesh.twins] > 0, halves + halves[mesh.twins], 0.01), (gluing.degree, 1)
        )
        uv = cover.disk.corners(system.harmonic())
    else:
        weights = generator.uniform(0.1, 5, cover.twins.shape)
        weights = weights + weights.ravel()[cover.twins]
        uv = cover.disk.corners(system.solve(weights[:, system.sides]))
    tails, heads = uv.reshape(-1, 2), np.roll(uv, -1, 2).reshape(-1, 2)

    # 11 and 14: every node, on a seam or not, is the weighted mean of its neighbours.
    pull = np.zeros((cover.size, 2))
    np.add.at(pull, cover.faces.ravel(), weights.reshape(-1, 1) * (heads - tails))
    assert np.abs(pull).max() < 1e-10
    # 13: the two sides of a seam differ by one lattice vector.
    seam = tails - heads[cover.twins.ravel()]
    assert np.allclose(seam, seam.round(), atol=1e-12)
    assert np.allclose(seam, -seam[cover.twins.ravel()], atol=1e-12)
    # 12: the lattice's cell is the unit square, covered once.
    assert image_areas(uv).sum() == pytest.approx(1, abs=1e-11)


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


def test_the_double_cover_converges_to_weierstrass():
    """Over the square lattice, the inverse of the Weierstrass function is Carlson's R_F(z - 1, z, z + 1)."""
    errors = []
    for level in (3, 4, 5):
        mesh = shapes.sphere(level)
        x, y, z = mesh.vertices.T
        points = [np.argmax(mesh.vertices @ axis) for axis in ([0, 0, 1], [1, 0, 0], [0, 0, -1], [-1, 0, 0])]
        toric = geometry.flatten(mesh, "(1,2),(1,2),(1,2),(1,2)", method="harmonic", branch_points=points)
        uv = np.empty((len(x), 2))
        uv[mesh.faces] = toric.uv[0]
        offsets = uv - uv[points[0]]
        away = np.abs(y) > 0.2
        w = (x + 1j * y)[away] / (1 - z[away])
        exact = elliprf(w - 1, w, w + 1) / (2 * elliprf(0, 1, 2))
        # The distance from the pole's copy does not depend on the sheet, or on the square's symmetries.
        distance = np.hypot(exact.real - exact.real.round(), exact.imag - exact.imag.round())
        errors.append(np.abs(np.linalg.norm(offsets - offsets.round(), axis=1)[away] - distance).mean())
    assert errors[1] < 0.6 * errors[0]
    assert errors[2] < 0.6 * errors[1]
    assert errors[2] < 2e-3


@given(generators, st.integers(2, 200), st.integers(1, 60))
def test_the_solver_is_right_for_any_graph_and_blocks(generator, size, block_count):
    tails = np.r_[1:size, generator.integers(1, size, 2 * size)]
    heads, weights = generator.integers(0, tails), generator.uniform(0.1, 10, len(tails))
    matrix = laplacian(coo_array((weights, (tails, heads)), (size, size)).toarray(), symmetrized=True)
    load = generator.normal(size=(size, 2)) @ [1, 1j]
    load -= load.mean()
    pattern = analyse(tails, heads, generator.integers(0, block_count, size))
    assert np.allclose(matrix @ solve(pattern, weights, matrix.diagonal().copy(), load), load, atol=1e-10)


@given(generators, st.sampled_from([-1, 1]))
def test_the_reduced_basis_shears_least(generator, orientation):
    lattice = generator.normal(size=(2, 2)) @ [[1, generator.integers(-30, 30)], [0, 1]]
    basis = reduced_basis(lattice.T @ lattice, orientation)
    first, second = (lattice @ basis).T
    assert np.linalg.det(basis) == pytest.approx(orientation)
    assert 2 * abs(first @ second) <= min(first @ first, second @ second) * (1 + 1e-6)


def test_the_balanced_map_shows_limbs_that_the_harmonic_map_starves():
    figure = shapes.figure(3)
    harmonic, balanced = (geometry.flatten(figure, method=m).distortion() for m in ("harmonic", "balanced"))
    assert balanced.resolution > max(0.25, 2 * harmonic.resolution)
    assert balanced.median_condition < 2.2


def test_distortion_is_the_singular_values_of_the_largest_copy():
    toric = geometry.flatten(shapes.figure(2))
    mesh, distortion = toric.mesh, toric.distortion()
    corners = mesh.vertices[mesh.faces] / np.sqrt(mesh.areas.sum())
    jacobians = np.linalg.pinv(corners[:, 1:] - corners[:, :1]) @ (toric.uv[:, :, 1:] - toric.uv[:, :, :1])
    values = np.linalg.svd(jacobians, compute_uv=False)
    assert np.allclose(values.prod(-1).max(axis=0), distortion.area_scale)
    assert np.abs(values[..., 1] - distortion.s2).min(axis=0).max() < 1e-6


@pytest.mark.parametrize("limbs", [6, 8])
def test_auto_puts_a_branch_point_on_each_limb(limbs):
    corners = (np.indices((2, 2, 2)).reshape(3, 8).T * 2 - 1) / np.sqrt(3)
    axes = corners if limbs == 8 else np.vstack([np.eye(3), -np.eye(3)])
    toric = geometry.flatten(shapes.creature(3 * axes, np.full(limbs, 0.25)), "auto")
    assert toric.gluing.points == limbs
    assert ((toric.mesh.vertices[toric.branch_points] @ axes.T).max(axis=0) > 3.8).all()


@pytest.mark.parametrize("rule", ["extremities", "farthest"])
def test_a_plain_sphere_gets_well_spread_points_and_the_same_map_every_time(rule):
    first, second = (geometry.flatten(shapes.sphere(3), branch_points=rule) for _ in range(2))
    points = first.mesh.vertices[first.branch_points]
    assert np.triu(points @ points.T, 1).max() < 0.35
    assert np.array_equal(first.uv, second.uv)


def test_the_harmonic_default_is_the_papers_tuple():
    paper = hurwitz.Gluing.parse("(6,7,8,9,10),(1,7,3,4,9),(1,8,4,3,7),(2,5,4,7,6),(2,10,9,4,5)")
    assert geometry.flatten(shapes.sphere(2), method="harmonic").gluing == paper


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


def test_every_measured_type_has_a_valid_shortlist_that_regenerates():
    for kind in measured_types():
        assert shortlist(kind)
        assert all(gluing.is_valid and gluing.type == kind for gluing in shortlist(kind))
    kind = hurwitz.Ramification.parse("[[1,3]^4]")
    assert rank_gluings(kind)["shortlist"][0] == str(shortlist(kind)[0])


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

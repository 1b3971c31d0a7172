"""Appendix G: the harmonic map, and its solver."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import coo_array
from scipy.sparse.csgraph import laplacian
from scipy.special import elliprf

import geometry
import hurwitz
from geometry import shapes
from geometry.distortion import image_areas
from geometry.flattening.solver.cholesky import solve
from geometry.flattening.solver.pattern import analyse
from geometry.flattening.tutte import reduced_basis
from tests.geometry.strategies import generators, spheres, toric_gluings, usual_cut


@given(spheres(), toric_gluings(), st.booleans(), generators)
def test_equations_11_to_14_hold(mesh, gluing, cotangent, generator):
    system = usual_cut(mesh, gluing.points).system(gluing)
    cover = system.cover
    corners = mesh.vertices[mesh.faces]
    if cotangent:
        first = corners - np.roll(corners, 1, 1)
        second = np.roll(corners, -1, 1) - np.roll(corners, 1, 1)
        halves = ((first * second).sum(-1) / np.linalg.norm(np.cross(first, second), axis=-1)).ravel() / 2
        weights = np.tile(
            np.where(halves + halves[mesh.twins] > 0, halves + halves[mesh.twins], 0.01), (gluing.degree, 1)
        )
        uv = cover.disk.corners(system.harmonic())
    else:
        weights = generator.uniform(0.1, 5, cover.twins.shape)
        weights = weights + weights.ravel()[cover.twins]
        uv = cover.disk.corners(system.solve(weights[:, system.sides]))
    tails = uv.reshape(-1, 2)
    heads = np.roll(uv, -1, 2).reshape(-1, 2)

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
    heads = generator.integers(0, tails)
    weights = generator.uniform(0.1, 10, len(tails))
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


def test_the_harmonic_default_is_the_papers_tuple():
    paper = hurwitz.Gluing.parse("(6,7,8,9,10),(1,7,3,4,9),(1,8,4,3,7),(2,5,4,7,6),(2,10,9,4,5)")
    assert geometry.flatten(shapes.sphere(2), method="harmonic").gluing == paper

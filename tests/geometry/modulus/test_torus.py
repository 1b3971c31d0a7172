import cmath
import json
from fractions import Fraction
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hurwitz
from geometry import torus_modulus
from geometry.modulus.invariants import j_invariant, reduced_periods
from hurwitz import Gluing, InputError, TooLarge

DOUBLE = "(1,2),(1,2),(1,2),(1,2)"
BELYI = json.loads((Path(__file__).parents[2] / "hurwitz/groups/passports.json").read_bytes())


def assert_j(found, j):
    """The truth is within the estimate, and the estimate within a thousandth."""
    assert abs(found.j - j) <= found.j_error <= 1e-3 * max(abs(j), 1728)


def j_of_lattice(first, second):
    first, second = reduced_periods(first, second)
    return j_invariant(second / first)


def test_j_at_points_of_complex_multiplication():
    assert j_invariant(2j) == pytest.approx(66**3)
    assert j_invariant((1 + 7**0.5 * 1j) / 2) == pytest.approx(-3375)
    assert j_invariant((1 + 163**0.5 * 1j) / 2) == pytest.approx(-(640320**3))


@pytest.mark.parametrize("row", BELYI["j_invariants"], ids=lambda row: row["passport"])
def test_belyi_maps(row):
    assert_j(torus_modulus(row["passport"]), float(Fraction(row["j"])))


@pytest.mark.parametrize("point", [0.4 + 0.9j, -1, 0.5, 2 - 3j, 1j, 1 - 1j, 1e-4, 1 + 1e-5j, -1e5])
def test_legendre_curves(point):
    j = 256 * (point**2 - point + 1) ** 3 / (point**2 * (point - 1) ** 2)
    assert_j(torus_modulus(DOUBLE, [0, 1, "inf", point]), j)


@pytest.mark.parametrize(("width", "slant", "height"), [(5, 1, 1), (7, 2, 1), (9, 2, 2), (12, 0, 1)])
def test_a_square_grid_on_a_torus_keeps_its_handedness(width, slant, height):
    """Black vertices are Z[i] modulo the lattice, and white ones the centres of its squares."""
    edges = list(product(range(width), range(height), range(4)))

    def number(x, y, turn):
        rows, y = divmod(y, height)
        return edges.index(((x - rows * slant) % width, y, turn % 4))

    steps = [(1, 0), (0, 1), (-1, 0), (0, -1)]
    black = [number(x, y, turn + 1) for x, y, turn in edges]
    white = [number(x + steps[turn][0], y + steps[turn][1], turn + 1) for x, y, turn in edges]
    assert_j(torus_modulus([black, white]), j_of_lattice(width, complex(slant, height)))


def test_covers_through_an_isogeny_satisfy_the_modular_equation():
    """A cover of type [[2^2]^4] is 2-isogenous to the double cover with the same branch points."""
    at = [0, 1, 0.3 + 0.8j, "inf"]
    tau = torus_modulus(DOUBLE, at).tau
    wanted = [j_of_lattice(1, 2 * tau), j_of_lattice(2, tau), j_of_lattice(2, tau + 1)]
    found = [torus_modulus(gluing, at).j for gluing in hurwitz.gluings("[[2^2]^4]")]
    assert np.sort_complex(found) == pytest.approx(np.sort_complex(wanted), rel=1e-4)


def test_the_paths_follow_a_moving_point():
    """The modulus is continuous where two points pass, and a half turn round another is a braid move."""
    gluing = hurwitz.tabulated("[[1^2,4]^4]")

    def j(tuple_, third):
        return torus_modulus(tuple_, [0, 1, third, "inf"]).j

    for passing in (1 + 0.7j, 1 - 0.7j, 0.7j, -0.7j):
        assert j(gluing, passing - 1e-7) == pytest.approx(j(gluing, passing + 1e-7), rel=1e-3)
    exchanged = torus_modulus(gluing.braid(1), [0, 0.5, 1, "inf"]).j
    assert j(gluing, 0.5) == pytest.approx(j(gluing, 0.5 + 1e-9j)) == pytest.approx(exchanged)
    assert j(gluing, 0.5 - 1e-9j) != pytest.approx(exchanged, rel=0.01)


@settings(max_examples=8)
@given(st.sampled_from(["[[1,3]^4]", "[[1^2,3]^5]", "[[1,5],[2,4],[1^3,3],[1^2,2^2]]"]), st.integers(0, 99))
def test_symmetries_and_the_error_estimate(ramification, seed):
    rng = np.random.default_rng(seed)
    (gluing,) = hurwitz.sample(ramification, seed=seed)
    points = rng.normal(size=(gluing.points, 2)) @ [1, 1j]
    exact = torus_modulus(gluing, points, tolerance=1e-6)
    relabelled = gluing.conjugate(rng.permutation(gluing.degree))
    assert_j(torus_modulus(relabelled, (2 * points + 1j) / (points - 3)), exact.j)


def test_turning_the_tuple_turns_the_roots_of_unity():
    rows = hurwitz.tabulated("[[1^2,3]^5]").permutations
    turned = Gluing(rows[1:] + rows[:1])
    assert_j(torus_modulus(turned), torus_modulus(rows, tolerance=1e-6).j)


def test_a_torus_too_thin_for_j_still_has_tau():
    """The same branch points as a square, and a lattice 120 times as long."""
    ends = [sheet ^ 1 for sheet in range(240)]
    middles = [(sheet + 1) % 240 if sheet % 2 else (sheet - 1) % 240 for sheet in range(240)]
    found = torus_modulus([ends, ends, middles, middles])
    assert abs(found.tau - 120j) <= found.tau_error < 1e-3
    assert cmath.isinf(found.j)


@pytest.mark.parametrize(
    ("gluing", "at", "cause"),
    [
        ("(1,2,3),(1,2)", None, "genus 0"),
        ("(1,2),(1,2),(1,2)", None, "Theorem 1"),
        (DOUBLE, "0,1,inf", "4 permutations"),
        (DOUBLE, "0,1,inf,-inf", "the same"),
        (DOUBLE, "0,1,2,x", "cannot read"),
        (DOUBLE, "0,1,2,1/0", "cannot read"),
        (DOUBLE, "0,1,2,nan", "not a number"),
    ],
)
def test_bad_input(gluing, at, cause):
    with pytest.raises(InputError, match=cause):
        torus_modulus(gluing, at)


@pytest.mark.parametrize("at", ["0,1,1e-12,inf", "0,1,1e300,inf", "0,1e-320,1e300,inf"])
def test_points_too_close_for_floats(at):
    with pytest.raises(TooLarge, match="closer"):
        torus_modulus(DOUBLE, at)

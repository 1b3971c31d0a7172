"""The braid action, the orbit of one tuple, and reduced Hurwitz curves."""

import json
from collections import Counter
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest

import hurwitz
from hurwitz import Gluing, InputError, TooLarge
from hurwitz import permutations as perm

CURVES = json.loads(Path(__file__).with_name("nielsen.json").read_bytes())["reduced_curves"]
TYPES = ["[[1^2,3]^5]", "[[1,4],[1^2,3],[1,4],[1^2,3]]", "[[1,3],[1^2,2]^3,[4]]", "[[1^2,2],[1,3],[2^2],[4]]"]


@pytest.mark.parametrize("ramification", TYPES)
def test_the_sphere_relation_is_the_same_for_every_type(ramification):
    orbits = hurwitz.braid_orbits(ramification)
    moves = orbits.moves(pure=True)
    for point in range(orbits.type.points):
        loop = [images.tolist() for pair, images in sorted(moves.items()) if point in pair]
        assert perm.product(loop) == tuple(range(len(orbits.classes)))


@pytest.mark.parametrize("ramification", TYPES)
def test_each_move_is_its_documented_braid(ramification):
    orbits = hurwitz.braid_orbits(ramification)
    moves = orbits.moves(pure=True)
    for index in range(0, len(orbits.classes), 1 + len(orbits.classes) // 6):
        for i, j in combinations(range(orbits.type.points), 2):
            gluing = orbits.gluing(index)
            for place in [*range(j - 1, i, -1), i, i]:
                gluing = gluing.braid(place)
            for place in range(i + 1, j):
                gluing = gluing.braid(place, inverse=True)
            assert orbits.index(str(gluing)) == moves[i, j][index]


@pytest.mark.parametrize("ramification", [*TYPES, "[[1,5],[2,4],[1,5]]", "[[3]^2]", "[[1]]"])
def test_the_orbit_of_one_tuple_is_an_orbit_of_its_type(ramification):
    orbits = hurwitz.braid_orbits(ramification)
    for number, row in enumerate(orbits.rows()):
        alone = hurwitz.braid_orbit(Gluing(row["gluing"]))
        assert alone.rows() == [row] == orbits.orbit(number).rows()
        assert set(alone.codes) == set(orbits.codes[orbits.full == number])


def test_the_orbit_and_curve_of_an_m23_tuple():
    truth = CURVES["M23_2A_2A_3A_5A"]
    orbit = hurwitz.braid_orbit(truth["seed"])
    (curve,) = orbit.curves
    assert (orbit.full_sizes, orbit.groups[0].name) == ([truth["ordered_classes"]], "M23")
    assert (curve.degree, curve.genus) == (truth["reduced_degree"], truth["reduced_genus"])
    assert curve.lambda_genus == truth["lambda_line_genus"]
    assert Counter(map(str, curve.cusp_widths)) == truth["cusp_widths"]
    assert set(hurwitz.braid_orbits(truth["type"], "M23").codes) == set(orbit.codes)
    with pytest.raises(TooLarge, match="more than 500 classes"):
        hurwitz.braid_orbit(truth["seed"], most=500)


@pytest.mark.parametrize(("p", "degree", "genus", "widths"), CURVES["dihedral"]["p_degree_genus_widths"])
def test_dihedral_covers_give_modular_curves(p, degree, genus, widths):
    (curve,) = hurwitz.nielsen_classes(f"D{p}", "2A^4", absolute=True).curves
    assert (curve.degree, curve.genus, list(curve.cusp_widths)) == (degree, genus, widths)
    # X_1(p), for a prime p.
    (curve,) = hurwitz.nielsen_classes(f"D{p}", "2A^4").curves
    assert (curve.degree, curve.genus) == ((p * p - 1) // 2, (p - 5) * (p - 7) // 24)


def curve_by_definition(gluing):
    """The cycle types of the three braids on all orderings of the orbit, modulo the Klein group."""

    def apply(one, *places):
        for place in places:
            one = one.braid(place)
        return one

    def reduced(one):
        pair = [one, one.braid(0).braid(2, inverse=True)]
        return frozenset(other.canonical() for other in pair + [apply(x, 0, 1, 2, 0, 1, 2) for x in pair])

    sheets = [reduced(gluing)]
    numbers = {sheets[0]: 0}
    images = [[], []]
    for sheet in sheets:
        for place in (0, 1):
            moved = reduced(next(iter(sheet)).braid(place))
            if moved not in numbers:
                numbers[moved] = len(sheets)
                sheets.append(moved)
            images[place].append(numbers[moved])
    return [perm.cycle_type(perm.product([images[i] for i in word])) for word in ([0, 1], [0, 1, 0], [1])]


@pytest.mark.parametrize(
    "ramification",
    [
        "[[1,3]^4]",
        "[[1^2,4]^4]",
        "[[1,4],[1^2,3],[1,4],[1^2,3]]",
        "[[1,2^2]^2,[1^2,3]^2]",
        "[[1,2^2],[5],[1,2^2]^2]",
        "[[2,3],[1^2,3],[1,2^2],[2,3]]",
        "[[1^2,2],[1,3],[2^2],[4]]",
    ],
)
def test_curves_against_their_definition(ramification):
    orbits = hurwitz.braid_orbits(ramification)
    assert orbits.curves
    for row, curve in zip(orbits.rows(), orbits.curves, strict=True):
        over_0, over_1728, cusps = curve_by_definition(Gluing(row["gluing"]))
        assert curve.cusp_widths == cusps[::-1]
        assert curve.elliptic_points == (over_1728.count(1), over_0.count(1))
        assert curve.genus == hurwitz.Ramification([over_0, over_1728, cusps]).genus


def test_a_type_with_no_cover_has_no_orbits():
    orbits = hurwitz.braid_orbits("[[2^2]^3,[1,3]]")
    assert (orbits.rows(), orbits.full_sizes, orbits.monodromy_groups()) == ([], [], {})


def test_misuse_is_refused():
    orbits = hurwitz.braid_orbits("[[1^2,3]^5]")
    other = orbits.gluing(int(np.flatnonzero(orbits.full == 1)[0]))
    with pytest.raises(InputError, match="none of these classes"):
        orbits.orbit(0).index(other)
    with pytest.raises(InputError, match="no orbit 2"):
        orbits.orbit(2)
    with pytest.raises(InputError, match="four branch points"):
        _ = orbits.curves
    with pytest.raises(InputError, match="does not permute"):
        hurwitz.braid_orbits(TYPES[1]).action([1])


def test_a_notebook_shows_a_row_for_each_orbit():
    page = hurwitz.braid_orbits("[[1^2,3]^5]")._repr_html_()
    assert page.count("<td>A5 (5T4)</td>") == 2

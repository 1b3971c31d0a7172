from itertools import combinations, product
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.patches import Circle, FancyArrowPatch

import geometry
import hurwitz
from geometry.drawing.ribbons import ribbon_stars
from geometry.drawing.spreading import spread
from geometry.drawing.stars import conformal_stars
from hurwitz import permutations as perm

FLAT = ["[[1^2,7]^3]", "[[1^2,3]^5]", "[[2^6],[3^4],[1^3,9]]", "[[1^2,3]^4]", "[[1^3,2^2],[1,2,4],[7]]"]


def layouts():
    for gluing in map(hurwitz.find, FLAT):
        yield gluing, spread(conformal_stars(gluing), gluing)


def turns_once(directions):
    """Whether these go round anticlockwise, in order."""
    steps = np.angle(np.roll(directions, -1) / directions) % (2 * np.pi)
    return len(directions) == 1 or steps.sum() == pytest.approx(2 * np.pi)


def on_lattice(vectors, periods):
    if not periods:
        return np.allclose(vectors, 0, atol=1e-4)
    rows = vectors.imag / periods[1].imag
    columns = (vectors - rows * periods[1]).real
    return np.allclose([rows, columns], np.round([rows, columns]), atol=1e-4)


def cross(a, b):
    """Whether two polylines cross, away from their ends."""

    def straddles(one, other):
        sides = ((other[None] - one[:-1, None]) * np.diff(one)[:, None].conj()).imag
        return sides[:, :-1] * sides[:, 1:] < 0

    a = a[1:-8]
    b = b[1:-8]
    return (straddles(a, b) & straddles(b, a).T).any()


def test_rays_meet_in_the_order_of_the_cycles():
    high = [hurwitz.find(ramification) for ramification in ("[[7]^2,[1,2,4]]", "[[1,3]^6]")]
    for gluing, stars in [*layouts(), *((gluing, ribbon_stars(gluing)) for gluing in high)]:
        for rays, permutation in zip(stars.rays, gluing.permutations, strict=False):
            for cycle in perm.cycles(permutation):
                assert on_lattice(rays[cycle, -1] - rays[cycle[0], -1], stars.periods)
                assert turns_once(rays[cycle, -2] - rays[cycle, -1])
        assert all(map(turns_once, (stars.rays[:, :, 1] - stars.rays[:, :, 0]).T))


def test_nothing_crosses_on_a_sphere_or_a_torus():
    for _, stars in layouts():
        steps = np.array(list(product((-1, 0, 1), repeat=2))) @ stars.periods if stars.periods else [0]
        rays = stars.rays.reshape(-1, stars.rays.shape[2])
        assert not any(cross(a, b + step) for a, b in combinations(rays, 2) for step in steps)


def test_the_true_shape_of_a_chebyshev_polynomial_is_a_segment():
    gluing = hurwitz.to_valid_gluing("(1,2)(3,4),(2,3)(4,5)")
    vertices = np.concatenate(conformal_stars(gluing).vertices(gluing))
    ends = max(combinations(vertices, 2), key=lambda pair: abs(pair[0] - pair[1]))
    along = np.sort_complex((2 * vertices - sum(ends)) / (ends[1] - ends[0]))
    assert along == pytest.approx(-np.cos(np.arange(6) * np.pi / 5), abs=1e-5)


def test_loops_are_magnified_until_they_can_be_seen():
    gluing = hurwitz.find("[[2^6],[3^4],[1^3,9]]")

    def shortest_ray(stars):
        return abs(np.diff(stars.rays)).sum(axis=2).min() / abs(stars.rays - stars.rays.mean()).max()

    exact = conformal_stars(gluing)
    assert shortest_ray(exact) < 0.03 < 0.09 < shortest_ray(spread(exact, gluing))


@pytest.mark.parametrize("text", ["()", "(1,2,3),(1,3,2)", "(1,2),(),(1,2),()", "(1,2,3,4,5),(1,2,3,4,5)"])
def test_a_notebook_gets_the_same_svg_every_time(text):
    svg = geometry.draw_dessin(text)._repr_svg_()
    assert ElementTree.fromstring(svg).tag.endswith("svg")
    assert svg == geometry.draw_dessin(text)._repr_svg_()


def test_an_orbit_has_a_line_or_a_loop_for_every_move():
    orbit = hurwitz.braid_orbit(hurwitz.tabulated("[[1,3]^4]"))
    (axes,) = geometry.draw_orbit(orbit).figure.axes
    loops = sum(isinstance(patch, Circle) for patch in axes.patches)
    lines = sum(isinstance(patch, FancyArrowPatch) for patch in axes.patches)
    lengths = [len(cycle) for i in range(3) for cycle in perm.cycles(orbit.moves(pure=False)[i, i + 1])]
    assert loops == lengths.count(1)
    assert lines == sum(lengths) - lengths.count(1) - lengths.count(2)
    assert len(axes.texts) == len(orbit.classes)


def test_what_could_not_be_seen_is_refused():
    with pytest.raises(hurwitz.TooLarge):
        geometry.draw_dessin(hurwitz.find("[[1^99,201]^3]"))
    with pytest.raises(hurwitz.TooLarge):
        geometry.draw_orbit(hurwitz.tabulated("[[1^5,5]^5]"))

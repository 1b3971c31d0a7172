import pytest
from hypothesis import given
from hypothesis import strategies as st

import hurwitz
from hurwitz import Ramification
from tests.hurwitz.cases import ROWS, gluings


@ROWS
def test_find(row):
    if row["classes"]:
        gluing = hurwitz.find(row["type"])
        assert gluing.is_valid and gluing.type == Ramification(row["type"])
    else:
        with pytest.raises(hurwitz.NoCover):
            hurwitz.find(row["type"])


@given(st.integers(2, 40), st.integers(2, 1000), st.integers(0, 3), st.booleans())
def test_find_single_cycles(k, d, extra, highest):
    least = -(-(2 * d - 2) // k) + 1
    ramification = Ramification.uniform(k, d, max(d - extra, 1) if highest else min(least + extra, d))
    if ramification.genus is None:
        with pytest.raises(hurwitz.NoCover, match="Riemann-Hurwitz"):
            hurwitz.find(ramification)
    else:
        gluing = hurwitz.find(ramification)
        assert gluing.is_valid and gluing.type == ramification


@given(gluings(max_points=5, max_degree=25), st.integers(0, 9))
def test_find_mixed_types(gluing, seed):
    found = hurwitz.find(gluing.type, seed)
    assert found.is_valid and found.type == gluing.type


def test_no_cover_is_not_too_large():
    with pytest.raises(hurwitz.NoCover):
        hurwitz.find("[[2^15]^2,[14,16]]")
    with pytest.raises(hurwitz.TooLarge):
        hurwitz.find("[[2^2000]^2,[1999,2001]]")


@pytest.mark.parametrize("ramification", ["[[1^3,2^20,57],[100],[1^20,80]]", "[[3^334],[1002],[2^501]]"])
def test_a_long_cycle_is_met_by_chance_where_the_search_fails(ramification):
    gluing = hurwitz.find(ramification)
    assert gluing.is_valid and gluing.type == Ramification.parse(ramification)

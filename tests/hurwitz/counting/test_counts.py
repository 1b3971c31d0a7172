from collections import Counter
from fractions import Fraction
from itertools import combinations_with_replacement
from math import factorial, inf, prod

import pytest
from hypothesis import given

import hurwitz
from hurwitz import Ramification
from hurwitz.counting import counts
from hurwitz.counting.census import Census
from hurwitz.counting.characters import partitions
from tests.hurwitz.cases import ROWS, SERIES, gluings


@ROWS
def test_counts_and_automorphisms(row):
    ramification = Ramification(row["type"])
    assert ramification.genus == row["genus"]
    assert hurwitz.count(ramification) == hurwitz.Count(row["classes"], Fraction(row["hurwitz_number"]))
    assert (
        Counter(str(gluing.automorphisms) for gluing in hurwitz.gluings(ramification))
        == row["automorphism_orders"]
    )


@pytest.mark.parametrize(
    ("series", "points", "genus", "largest"),
    [("A118094", 3, 1, 10), ("A057005", 3, None, 9), ("A057006", 4, None, 7)],
)
def test_oeis_sums(series, points, genus, largest):
    census = Census(inf)
    for degree in range(1, largest + 1):
        total = 0
        for chosen in combinations_with_replacement(partitions(degree), points):
            if genus is None or Ramification(chosen).genus == genus:
                orderings = factorial(points) // prod(map(factorial, Counter(chosen).values()))
                total += orderings * census.classes(Ramification(chosen))
        assert total == SERIES[series][degree - 1]


def test_few_classes_of_high_degree_are_counted_by_enumerating():
    assert hurwitz.count("[[1,4^16]^2,[1,2^32]]") == hurwitz.Count(4, Fraction(4))
    assert len(hurwitz.braid_orbits("[[1,4^16]^2,[1,2^32]]").classes) == 4


@given(gluings(max_points=4, max_degree=7))
def test_both_methods_give_one_count(gluing):
    assert counts._by_search(gluing.type, inf) == counts._by_characters(gluing.type, inf)


@pytest.mark.parametrize("ramification", ["[[1,4^16]^2,[1,2^32]]", "[[1^24,6]^12]"])
def test_each_method_is_bounded(ramification):
    with pytest.raises(hurwitz.TooLarge, match="too large to count"):
        hurwitz.count(ramification, effort=1000)


def test_a_label_counts_only_its_own_group():
    assert hurwitz.count("[[7,1],[3,3,1,1],[3,3,1,1]]", group="8T36").classes == 4
    assert hurwitz.count("8T37-7.1_3.3.1.1_3.3.1.1-a").classes == 1
    with pytest.raises(hurwitz.InputError, match="names the group"):
        hurwitz.count("8T37-7.1_3.3.1.1_3.3.1.1", group="8T36")

from collections import defaultdict
from fractions import Fraction
from itertools import islice, permutations, product
from math import factorial

import numpy as np
import pytest
from hypothesis import given

import hurwitz
from hurwitz import Gluing, Ramification
from hurwitz import permutations as perm
from hurwitz.counting.characters import partitions
from hurwitz.enumeration import automaton
from hurwitz.enumeration import classes as enumeration
from tests.hurwitz.cases import gluings


def array(ramification, limit=None):
    return np.concatenate([block.permutations for block in hurwitz.blocks(ramification, limit)])


@given(gluings(max_points=4, max_degree=6) | gluings(max_points=3, max_degree=9))
def test_enumeration_has_each_class_once_and_the_right_mass(gluing):
    found = list(hurwitz.gluings(gluing.type))
    counted = hurwitz.count(gluing.type)
    canonical = {each.canonical() for each in found}
    assert gluing.canonical() in canonical
    assert len(canonical) == len(found) == counted.classes
    assert all(each.is_valid and each.type == gluing.type for each in found)
    assert sum(Fraction(1, each.automorphisms) for each in canonical) == counted.hurwitz_number


@pytest.mark.parametrize(
    "ramification",
    [
        "[[2^12]^4]",
        "[[3^7]^3]",
        "[[2^12],[3^8],[1^2,2,4,8^2]]",
        "[[2^10],[4^5]^2]",
        "[[2^2]^9]",
        "[[2]^200]",
        "[[128],[1^128],[128]]",
        "[[1^6,2],[2^4],[1^4,2^2],[2^4],[1^6,2],[2^4]]",
    ],
)
def test_large_centralisers(ramification):
    found = list(hurwitz.gluings(ramification))
    assert len({gluing.canonical() for gluing in found}) == len(found) > 0
    for gluing in found[:: 1 + len(found) // 50]:
        assert gluing.is_valid and gluing.type == Ramification.parse(ramification)
        assert gluing.automorphisms == Gluing(gluing.permutations).automorphisms


@pytest.mark.parametrize(
    "ramification", ["[[1^2,3]^5]", "[[1^2,7]^3]", "[[1^4,2^2],[2^4],[1,3,4],[1^2,2,4],[1^6,2]]"]
)
def test_the_order_does_not_depend_on_how_the_work_is_cut(ramification, monkeypatch):
    whole = array(ramification)
    search = enumeration.Enumeration(Ramification.parse(ramification), hurwitz.count(ramification))
    for streamed in range(search.eager, Ramification.parse(ramification).points - 1):
        search.automaton = search._automaton(streamed)
        search.block_rows = 97
        search.automaton.chunk = 300
        parts = [block.permutations for part in range(3) for block in search.blocks(search.parcels(part, 3))]
        assert np.array_equal(np.concatenate(parts), whole)
    assert np.array_equal(array(ramification, 50), whole[:50])
    monkeypatch.setattr(automaton, "MAX_STORED", 100)
    assert np.array_equal(array(ramification), whole)


def test_a_large_enumeration_changes_method_without_a_seam(monkeypatch):
    ramification = "[[1^5,5]^5]"
    whole = array(ramification)
    monkeypatch.setattr(enumeration, "_MANY", 0)
    assert np.array_equal(array(ramification), whole)


def test_a_wrong_enumeration_is_not_passed_off():
    with pytest.raises(RuntimeError, match="characters"):
        list(
            enumeration.Enumeration(
                Ramification.parse("[[1,3]^4]"), hurwitz.Count(15, Fraction(14))
            ).checked()
        )


@pytest.mark.parametrize("ramification", ["[[1^19,5]^12]", "[[31]^5]", "[[1^4,2]^60]", "[[1^15,9]^6]"])
def test_huge_types_are_lazy(ramification):
    found = list(islice(hurwitz.gluings(ramification), 20))
    assert len({gluing.canonical() for gluing in found}) == 20
    assert all(gluing.is_valid and gluing.type == Ramification.parse(ramification) for gluing in found)


def naive_classes(points, degree):
    """Every transitive tuple with product one, as the set of its conjugates, by type."""
    group = list(permutations(range(degree)))
    seen = set()
    found = defaultdict(list)
    for head in product(group, repeat=points - 1):
        rows = (*head, perm.inverse(perm.product([group[0], *head])))
        if rows not in seen and len(perm.orbit(rows, 0)) == degree:
            conjugates = {tuple(perm.conjugate(row, by) for row in rows) for by in group}
            seen |= conjugates
            found[tuple(map(perm.cycle_type, rows))].append(conjugates)
    return found


@pytest.mark.parametrize(
    ("points", "degree"), [(1, 1), (1, 3), (2, 1), (2, 4), (3, 1), (4, 1), (6, 2), (5, 3), (4, 4), (3, 5)]
)
def test_every_type_against_brute_force(points, degree):
    naive = naive_classes(points, degree)
    for ramification in product(partitions(degree), repeat=points):
        found = list(hurwitz.gluings(ramification))
        assert len(found) == len(naive[ramification]) == hurwitz.count(ramification).classes
        for conjugates in naive[ramification]:
            (gluing,) = (gluing for gluing in found if gluing.permutations in conjugates)
            assert gluing.automorphisms * len(conjugates) == factorial(degree)
            assert Gluing(min(conjugates)).automorphisms == gluing.automorphisms

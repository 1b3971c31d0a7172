from itertools import combinations_with_replacement

import pytest

import hurwitz
from hurwitz import Ramification
from hurwitz.counting import catalogue, triples
from hurwitz.counting.characters import partitions
from tests.hurwitz.cases import TRUTH


@pytest.mark.parametrize("degree", range(1, 13))
def test_exceptional_triples(degree):
    found = list(hurwitz.exceptional_types(degree, points=3))
    assert len(found) == TRUTH["exceptional_triples_by_degree"][str(degree)]


@pytest.mark.parametrize(("degree", "genus"), [(2, 2), (4, 0), (4, 1), (5, 0)])
def test_types_of_a_genus(degree, genus):
    choices = list(partitions(degree))[:-1]
    every = (c for k in range(1, 2 * (degree + genus)) for c in combinations_with_replacement(choices, k))
    expected = sorted(sorted(chosen) for chosen in every if Ramification(chosen).genus == genus)
    assert (
        sorted(sorted(ramification.partitions) for ramification in hurwitz.types(degree, genus)) == expected
    )


@pytest.mark.parametrize("prime", [triples.PRIME, 13])
@pytest.mark.parametrize(("degree", "genus"), [(8, None), (9, 0), (10, 1)])
def test_the_sieve_agrees_with_counting_each_triple(monkeypatch, degree, genus, prime):
    """A small prime divides many counts, and no such type may be called exceptional."""
    monkeypatch.setattr(triples, "PRIME", prime)
    sieved = list(hurwitz.exceptional_types(degree, genus, 3))
    monkeypatch.setattr(catalogue, "MAX_TRIPLE_DEGREE", 0)
    assert sieved == list(hurwitz.exceptional_types(degree, genus, 3)) != []


@pytest.mark.parametrize(("genus", "points"), [(0, None), (2, None), (None, 4), (1, 5)])
def test_types_are_counted_before_they_are_tested(monkeypatch, genus, points):
    listed = len(list(hurwitz.types(6, genus, points)))
    monkeypatch.setattr(catalogue, "MAX_TESTED", listed)
    assert not catalogue._has_too_many(6, genus, points)
    monkeypatch.setattr(catalogue, "MAX_TESTED", listed - 1)
    assert catalogue._has_too_many(6, genus, points)


@pytest.mark.parametrize(
    ("genus", "points", "advice"),
    [
        (0, 3, "up to degree 20$"),
        (0, None, "number of points gives fewer$"),
        (None, 4, "genus gives fewer$"),
        (0, 5, "to test$"),
    ],
)
def test_a_refusal_asks_only_for_what_was_not_given(genus, points, advice):
    with pytest.raises(hurwitz.TooLarge, match=advice):
        hurwitz.exceptional_types(24, genus, points)

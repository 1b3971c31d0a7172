"""Against independently computed values, and against brute force."""

import json
from collections import Counter, defaultdict
from fractions import Fraction
from itertools import combinations_with_replacement, permutations, product
from math import factorial, prod
from pathlib import Path

import pytest

import hurwitz
from hurwitz import Gluing, Ramification
from hurwitz import permutations as perm
from hurwitz.counting.characters import partitions
from hurwitz.counting.counts import Census

TRUTH = json.loads(Path(__file__).with_name("truth.json").read_bytes())
ROWS = pytest.mark.parametrize(
    "row", TRUTH["table4"] + TRUTH["mixed"], ids=lambda row: str(Ramification(row["type"]))
)
SERIES = {series["id"]: series["values"] for series in TRUTH["oeis"]}


@ROWS
def test_counts_and_automorphisms(row):
    kind = Ramification(row["type"])
    assert kind.genus == row["genus"]
    assert hurwitz.count(kind) == hurwitz.Count(row["classes"], Fraction(row["hurwitz_number"]))
    assert (
        Counter(str(gluing.automorphisms) for gluing in hurwitz.gluings(kind)) == row["automorphism_orders"]
    )


@ROWS
def test_orbits_and_groups(row):
    orbits = hurwitz.braid_orbits(row["type"])
    assert orbits.pure_sizes == row["pure_braid_orbit_sizes"]
    found, expected = Counter(), Counter()
    for group, classes in orbits.monodromy_groups().items():
        found[group.order] += classes
    for group in row["monodromy_groups"].values():
        expected[group["order"]] += group["classes"]
    assert found == expected


@ROWS
def test_find(row):
    if row["classes"]:
        gluing = hurwitz.find(row["type"])
        assert gluing.is_valid and gluing.type == Ramification(row["type"])
    else:
        with pytest.raises(hurwitz.NoCover):
            hurwitz.find(row["type"])


@pytest.mark.parametrize(
    ("series", "points", "genus", "largest"),
    [("A118094", 3, 1, 10), ("A057005", 3, None, 9), ("A057006", 4, None, 7)],
)
def test_oeis_sums(series, points, genus, largest):
    census = Census(float("inf"))
    for degree in range(1, largest + 1):
        total = 0
        for chosen in combinations_with_replacement(partitions(degree), points):
            if genus is None or Ramification(chosen).genus == genus:
                orderings = factorial(points) // prod(map(factorial, Counter(chosen).values()))
                total += orderings * census.count(Ramification(chosen)).classes
        assert total == SERIES[series][degree - 1]


@pytest.mark.parametrize("degree", range(1, 11))
def test_exceptional_triples(degree):
    found = list(hurwitz.exceptional_types(degree, points=3))
    assert len(found) == TRUTH["exceptional_triples_by_degree"][str(degree)]


def naive_classes(points, degree):
    """Every transitive tuple with product one, as the set of its conjugates, by type."""
    group, seen, found = list(permutations(range(degree))), set(), defaultdict(list)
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
    for kind in product(partitions(degree), repeat=points):
        found = list(hurwitz.gluings(kind))
        assert len(found) == len(naive[kind]) == hurwitz.count(kind).classes
        for conjugates in naive[kind]:
            (gluing,) = (gluing for gluing in found if gluing.permutations in conjugates)
            assert gluing.automorphisms * len(conjugates) == factorial(degree)
            assert Gluing(min(conjugates)).automorphisms == gluing.automorphisms

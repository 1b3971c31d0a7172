from collections import Counter
from fractions import Fraction
from itertools import combinations_with_replacement, islice, permutations

import networkx
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.stats import chisquare

import hurwitz
from hurwitz import Gluing, Ramification, sampling
from hurwitz import permutations as perm
from hurwitz.counting.characters import partitions
from hurwitz.enumeration import automaton
from hurwitz.enumeration import classes as enumeration


@st.composite
def tuples(draw, max_points=5, max_degree=7):
    degree = draw(st.integers(1, max_degree))
    return Gluing(draw(st.lists(st.permutations(range(degree)), min_size=1, max_size=max_points)))


@st.composite
def gluings(draw, max_points=5, max_degree=7):
    rows = draw(tuples(max_points - 1, max_degree)).permutations
    gluing = Gluing([*rows, perm.inverse(perm.product(rows))])
    assume(gluing.is_transitive)
    return gluing


def array(kind, limit=None):
    return np.concatenate([block.permutations for block in hurwitz.blocks(kind, limit)])


@given(tuples(), st.data())
def test_conjugates_share_a_canonical_form(gluing, data):
    other = gluing.conjugate(data.draw(st.permutations(range(gluing.degree))))
    assert other.canonical() == gluing.canonical() == gluing.canonical().canonical()
    assert gluing.conjugate(gluing.conjugator(other)) == other
    assert (other.type, other.genus, other.automorphisms) == (gluing.type, gluing.genus, gluing.automorphisms)


@given(tuples(max_degree=5))
def test_automorphisms_are_the_centraliser(gluing):
    assert gluing.automorphisms == sum(
        gluing.conjugate(by) == gluing for by in permutations(range(gluing.degree))
    )


def test_distinct_classes_have_no_conjugator():
    first, *others = hurwitz.gluings("[[1,3]^4]")
    assert [first.conjugator(other) for other in others] == [None] * 14
    assert first.conjugator(Gluing.parse("(1,2),(1,2)")) is None


@given(gluings(), st.data())
def test_braid_moves_keep_the_cover(gluing, data):
    assume(gluing.points >= 3)
    i = data.draw(st.integers(0, gluing.points - 3))
    moved = gluing.braid(i)
    assert moved.braid(i, inverse=True) == gluing
    assert moved.braid(i + 1).braid(i) == gluing.braid(i + 1).braid(i).braid(i + 1)
    assert (moved.genus, moved.automorphisms) == (gluing.genus, gluing.automorphisms)
    assert hurwitz.monodromy(moved) == hurwitz.monodromy(gluing)


@given(gluings(max_points=4, max_degree=10))
def test_groups(gluing):
    group, deck = hurwitz.monodromy_group(gluing), hurwitz.deck_group(gluing)
    assert hurwitz.monodromy(gluing).order == group.order()
    assert deck.order() == gluing.automorphisms
    assert all(a * b == b * a for a in group.generators for b in deck.generators)


@given(gluings(max_points=4, max_degree=6) | gluings(max_points=3, max_degree=9))
def test_enumeration_has_each_class_once_and_the_right_mass(gluing):
    found, counted = list(hurwitz.gluings(gluing.type)), hurwitz.count(gluing.type)
    canonical = {each.canonical() for each in found}
    assert gluing.canonical() in canonical
    assert len(canonical) == len(found) == counted.classes
    assert all(each.is_valid and each.type == gluing.type for each in found)
    assert sum(Fraction(1, each.automorphisms) for each in canonical) == counted.hurwitz_number


@pytest.mark.parametrize(
    "kind",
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
def test_large_centralisers(kind):
    found = list(hurwitz.gluings(kind))
    assert len({gluing.canonical() for gluing in found}) == len(found) > 0
    for gluing in found[:: 1 + len(found) // 50]:
        assert gluing.is_valid and gluing.type == Ramification.parse(kind)
        assert gluing.automorphisms == Gluing(gluing.permutations).automorphisms


@pytest.mark.parametrize(
    "kind", ["[[1^2,3]^5]", "[[1^2,7]^3]", "[[1^4,2^2],[2^4],[1,3,4],[1^2,2,4],[1^6,2]]"]
)
def test_the_order_does_not_depend_on_how_the_work_is_cut(kind, monkeypatch):
    whole = array(kind)
    search = enumeration.Enumeration(Ramification.parse(kind), hurwitz.count(kind))
    for streamed in range(search.eager, Ramification.parse(kind).points - 1):
        search.automaton, search.block_rows = search._automaton(streamed), 97
        search.automaton.chunk = 300
        parts = [block.permutations for part in range(3) for block in search.blocks(search.parcels(part, 3))]
        assert np.array_equal(np.concatenate(parts), whole)
    assert np.array_equal(array(kind, 50), whole[:50])
    monkeypatch.setattr(automaton, "MAX_STORED", 100)
    assert np.array_equal(array(kind), whole)


def test_a_large_enumeration_changes_method_without_a_seam(monkeypatch):
    kind = "[[1^5,5]^5]"
    whole = array(kind)
    monkeypatch.setattr(enumeration, "_MANY", 0)
    assert np.array_equal(array(kind), whole)


def test_a_wrong_enumeration_is_not_passed_off():
    with pytest.raises(RuntimeError, match="characters"):
        list(
            enumeration.Enumeration(
                Ramification.parse("[[1,3]^4]"), hurwitz.Count(15, Fraction(14))
            ).checked()
        )


@pytest.mark.parametrize("kind", ["[[1^19,5]^12]", "[[31]^5]", "[[1^4,2]^60]", "[[1^15,9]^6]"])
def test_huge_types_are_lazy(kind):
    found = list(islice(hurwitz.gluings(kind), 20))
    assert len({gluing.canonical() for gluing in found}) == 20
    assert all(gluing.is_valid and gluing.type == Ramification.parse(kind) for gluing in found)


@pytest.mark.parametrize("kind", ["[[1,3]^4]", "[[6]^2,[3^2]]", "[[1^2,2],[4],[2^2],[4],[1^2,2]]"])
@pytest.mark.parametrize("by_rejection", [False, True])
def test_sampling_is_uniform_over_classes(kind, by_rejection, monkeypatch):
    if by_rejection:
        monkeypatch.setattr(sampling, "_MAX_SEARCHED", 0)
    classes = {gluing.canonical() for gluing in hurwitz.gluings(kind)}
    drawn = hurwitz.sample(kind, 60 * len(classes), seed=1)
    tally = Counter(gluing.canonical() for gluing in drawn)
    assert set(tally) == classes
    assert chisquare(list(tally.values())).pvalue > 0.001
    assert drawn == hurwitz.sample(kind, len(drawn), seed=1) != hurwitz.sample(kind, len(drawn), seed=2)


@pytest.mark.parametrize("kind", ["[[31]^5]", "[[1^3,2]^60]", "[[1^3,9]^3]"])
def test_sampling_large_types(kind):
    assert all(
        gluing.is_valid and gluing.type == Ramification.parse(kind) for gluing in hurwitz.sample(kind, 5)
    )


@given(st.integers(2, 40), st.integers(2, 1000), st.integers(0, 3), st.booleans())
def test_find_single_cycles(k, d, extra, highest):
    least = -(-(2 * d - 2) // k) + 1
    kind = Ramification.uniform(k, d, max(d - extra, 1) if highest else min(least + extra, d))
    if kind.genus is None:
        with pytest.raises(hurwitz.NoCover, match="Riemann-Hurwitz"):
            hurwitz.find(kind)
    else:
        gluing = hurwitz.find(kind)
        assert gluing.is_valid and gluing.type == kind


@given(gluings(max_points=5, max_degree=25), st.integers(0, 9))
def test_find_mixed_types(gluing, seed):
    found = hurwitz.find(gluing.type, seed)
    assert found.is_valid and found.type == gluing.type


def test_no_cover_is_not_too_large():
    with pytest.raises(hurwitz.NoCover):
        hurwitz.find("[[2^15]^2,[14,16]]")
    with pytest.raises(hurwitz.TooLarge):
        hurwitz.find("[[2^2000]^2,[1999,2001]]")


@pytest.mark.parametrize("kind", ["[[1,3]^4]", "[[1,4],[1^2,3],[1,4],[1^2,3]]", "[[1,5],[2,4],[1,5]]"])
def test_braid_orbits_against_single_moves(kind):
    orbits, reached = hurwitz.braid_orbits(kind), networkx.Graph()
    queue = [gluing.canonical() for gluing in hurwitz.gluings(kind)]
    for gluing in queue:
        for moved in (gluing.braid(i).canonical() for i in range(gluing.points - 1)):
            queue += [moved] * (moved not in reached)
            reached.add_edge(gluing, moved)
    for component in networkx.connected_components(reached):
        indices = sorted(orbits.index(gluing) for gluing in component if gluing.type == orbits.type)
        assert indices == np.flatnonzero(orbits.full == orbits.full[indices[0]]).tolist()
    assert sorted(map(len, networkx.weakly_connected_components(orbits.graph()))) == orbits.pure_sizes


@pytest.mark.parametrize(("degree", "genus"), [(2, 2), (4, 0), (4, 1), (5, 0)])
def test_types_of_a_genus(degree, genus):
    choices = list(partitions(degree))[:-1]
    every = (c for k in range(1, 2 * (degree + genus)) for c in combinations_with_replacement(choices, k))
    expected = sorted(sorted(chosen) for chosen in every if Ramification(chosen).genus == genus)
    assert sorted(sorted(kind.partitions) for kind in hurwitz.types(degree, genus)) == expected


@given(tuples(max_degree=12))
def test_printed_forms_parse_back(gluing):
    assert Gluing.parse(str(gluing)) == gluing
    assert Ramification.parse(str(gluing.type)) == gluing.type

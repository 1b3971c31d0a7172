from itertools import permutations

from hypothesis import assume, given
from hypothesis import strategies as st

import hurwitz
from hurwitz import Gluing, Ramification
from tests.hurwitz.cases import gluings, tuples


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
    group = hurwitz.monodromy_group(gluing)
    deck = hurwitz.deck_group(gluing)
    assert hurwitz.monodromy(gluing).order == group.order()
    assert deck.order() == gluing.automorphisms
    assert all(a * b == b * a for a in group.generators for b in deck.generators)


@given(tuples(max_degree=12))
def test_printed_forms_parse_back(gluing):
    assert Gluing.parse(str(gluing)) == gluing
    assert Ramification.parse(str(gluing.type)) == gluing.type


@given(gluings())
def test_the_other_order_of_products_keeps_the_cover(gluing):
    other = gluing.to_right_to_left()
    assert Gluing(other.permutations[::-1]).is_product_one
    assert other.type == gluing.type
    assert other.permutations[:2] == gluing.permutations[:2]
    assert other.from_right_to_left() == gluing
    assert all(condition.holds for condition in hurwitz.verify(str(other), right_to_left=True))


@given(tuples(), st.booleans())
def test_completing_gives_product_one(gluing, right_to_left):
    whole = gluing.completed(right_to_left=right_to_left)
    assert whole.permutations[: gluing.points] == gluing.permutations
    assert hurwitz.verify(whole, right_to_left=right_to_left)[1].holds


@given(tuples(max_degree=12))
def test_a_printed_tuple_is_never_taken_for_another_type(gluing):
    assume(gluing.points > 2 and gluing.is_transitive)
    whole = gluing.completed()
    assert hurwitz.to_gluing_or_type(str(whole)) == whole
    assert hurwitz.to_gluing_or_type(str(whole.type)) == whole.type

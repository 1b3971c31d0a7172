"""Intermediate covers, towers, fibre products, Galois closures and deck groups."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import hurwitz
from hurwitz import Gluing, InputError, TooLarge
from hurwitz import permutations as perm


def cover_in(name, points=4, seed=0):
    """A random connected cover whose group lies in the one named."""
    group = hurwitz.to_group(name)
    rng = random.Random(seed)
    while not Gluing(head := group.random_elements(points - 1, rng).tolist()).is_transitive:
        pass
    return Gluing([*head, perm.inverse(perm.product(head))])


covers = st.builds(
    cover_in, st.sampled_from(["S3", "S4", "6T11", "8T35", "9T20", "C12", "A5"]), seed=st.integers(0, 99)
)


def regular(gluing):
    """The Galois closure, built from the group's elements."""
    elements = list(map(tuple, hurwitz.to_group(gluing).elements().tolist()))
    numbers = {element: number for number, element in enumerate(elements)}
    return Gluing(
        [numbers[perm.product([element, row])] for element in elements] for row in gluing.permutations
    )


@given(covers)
def test_intermediate_covers_are_quotients(gluing):
    found = hurwitz.intermediate_covers(gluing)
    assert (found[0].gluing, found[-1].degree) == (gluing, 1)
    assert (len(found) == 2) == hurwitz.monodromy(gluing).primitive
    for cover in found:
        assert cover.genus == cover.gluing.genus <= gluing.genus
        for above, below in zip(gluing.permutations, cover.gluing.permutations, strict=True):
            assert perm.product([above, cover.sheets]) == perm.product([cover.sheets, below])
        # A cover's product with one below it has a component that is the cover again.
        assert any(gluing.conjugator(part) for part in hurwitz.fibre_product(gluing, cover.gluing))


@given(covers)
def test_towers_are_the_maximal_chains(gluing):
    def is_below(low, high):
        return low != high and len(set(zip(high.sheets, low.sheets, strict=True))) == high.degree

    every = hurwitz.intermediate_covers(gluing)

    def chains(top):
        lower = [cover for cover in every if is_below(cover, top)]
        nearest = [cover for cover in lower if not any(is_below(cover, other) for other in lower)]
        return [(top, *rest) for cover in nearest for rest in chains(cover)] or [(top,)]

    found = hurwitz.towers(gluing)
    assert len(found) == len(chains(every[0]))
    assert set(map(tuple, found)) == set(chains(every[0]))


@given(covers, covers)
def test_a_fibre_product_has_every_pair_of_sheets(first, second):
    components = hurwitz.fibre_product(first, second)
    assert all(component.is_valid for component in components)
    assert sum(component.degree for component in components) == first.degree * second.degree
    assert len(components) == len(hurwitz.fibre_product(second, first))


@given(covers)
def test_the_genus_of_the_galois_closure(gluing):
    closure = regular(gluing)
    assert hurwitz.galois_closure_genus(str(gluing)) == closure.genus
    assert hurwitz.deck(gluing).order == gluing.automorphisms == hurwitz.deck_group(str(gluing)).order()


def test_operations_against_gap(gap):
    gluings = [cover_in(name, seed=1) for name in ["12T28", "12T9", "8T11", "15T29", "PSL(3,2)", "12T3"]]
    program = "".join(
        f"G := Group({gluing});; d := {gluing.degree};; C := Centralizer(SymmetricGroup(d), G);;"
        "Answer([List(AllBlocks(G), Set), OrbitLengths(G, Tuples([1..d], 2), OnTuples), Size(C)]);"
        for gluing in gluings
    )
    for gluing, (blocks, degrees, deck) in zip(gluings, gap(program), strict=True):
        found = [[sheet + 1 for sheet in cover.blocks[0]] for cover in hurwitz.intermediate_covers(gluing)]
        assert sorted(found[1:-1]) == sorted(blocks)
        assert [part.degree for part in hurwitz.fibre_product(gluing, gluing)] == sorted(degrees)
        assert hurwitz.deck(gluing).order == deck


def test_the_deck_group_of_a_galois_cover_is_named():
    assert str(hurwitz.deck(regular(hurwitz.find("[[1,3]^3]")))) == "A4 (12T4)"
    assert hurwitz.deck("(1,2,3),(1,2,3),(1,2,3)").name == "C3"


def test_refusals():
    with pytest.raises(InputError, match="3 and 4 branch points"):
        hurwitz.fibre_product("(1,2),(1,2),()", "(1,2),(1,2),(1,2),(1,2)")
    with pytest.raises(InputError, match="not the identity"):
        hurwitz.towers("(1,2),(1,2),(1,2)")
    elementary = Gluing([[sheet ^ 1 << bit for sheet in range(64)] for bit in range(6)]).completed()
    with pytest.raises(TooLarge, match="615,195 towers"):
        hurwitz.towers(elementary)

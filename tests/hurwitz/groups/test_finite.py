"""Order, membership, centralisers, classes and blocks, against brute force and against GAP."""

import random
from collections import Counter
from math import factorial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hurwitz
from hurwitz import permutations as perm
from hurwitz.groups.finite.alternating import proves_alternating
from hurwitz.groups.finite.block_systems import block_systems
from hurwitz.groups.finite.centralisers import centre_order
from hurwitz.groups.finite.group import Group
from hurwitz.groups.naming.labels import transitive_group


def closure(generators):
    elements = [tuple(range(len(generators[0])))]
    seen = set(elements)
    for element in elements:
        new = {perm.product([element, generator]) for generator in generators} - seen
        seen |= new
        elements += new
    return seen


def generators_of_degree(degree):
    return st.lists(st.permutations(range(degree)).map(tuple), min_size=1, max_size=3)


small_generators = st.integers(1, 6).flatmap(generators_of_degree)


@given(small_generators, st.data())
def test_elements_and_membership(generators, data):
    group = Group(generators)
    elements = closure(generators)
    assert group.order == len(elements)
    assert set(map(tuple, group.elements().tolist())) == elements
    others = data.draw(generators_of_degree(group.degree))
    assert group.contains(others).tolist() == [other in elements for other in others]
    assert set(map(tuple, group.random_elements(20, random.Random(0)).tolist())) <= elements


@given(small_generators)
def test_classes_and_centralisers(generators):
    group = Group(generators)
    elements = sorted(closure(generators))
    classes = hurwitz.conjugacy_classes(group).values()
    assert sum(found.size for found in classes) == len(elements)
    assert centre_order(group) == sum(found.size == 1 for found in classes)
    for found in classes:
        element = tuple(found.representative.tolist())
        conjugates = {perm.conjugate(element, by) for by in elements}
        commuting = {by for by in elements if perm.conjugate(element, by) == element}
        assert closure(found.centraliser.generators.tolist()) == commuting
        assert set(map(tuple, found.elements.tolist())) == conjugates
        stack = np.array(elements, np.uint8)
        assert found.contains(stack).tolist() == [other in conjugates for other in elements]


@pytest.mark.parametrize("name", ["A7", "PSL(2,13)", "12T150", "M11"])
def test_the_backtrack_search_agrees_with_the_listed_class(name):
    group = hurwitz.to_group(name)
    elements = group.random_elements(60, random.Random(1))
    for listed in hurwitz.conjugacy_classes(group).values():
        members = set(map(bytes, listed.elements))
        search = hurwitz.ConjugacyClass(group, listed.representative)._search
        lengths = hurwitz.enumeration.stacks.cycle_places(elements)[2]
        assert search.are_conjugate(elements, lengths).tolist() == [bytes(row) in members for row in elements]


def test_class_sizes_and_blocks_against_gap(gap):
    groups = {
        "M24": "MathieuGroup(24)",
        "M22": "MathieuGroup(22)",
        "A11": "AlternatingGroup(11)",
        "PGammaL(2,16)": "PrimitiveGroup(17,8)",
        "12T223": "TransitiveGroup(12,223)",
        "8T3": "TransitiveGroup(8,3)",
        "15T64": "TransitiveGroup(15,64)",
    }
    program = "".join(
        f"G := {text};; Answer([List(ConjugacyClasses(G), c -> [Order(Representative(c)), Size(c)]),"
        "List(AllBlocks(G), Length)]);"
        for text in groups.values()
    )
    for name, (classes, blocks) in zip(groups, gap(program, "transgrp", "primgrp", "smallgrp"), strict=True):
        group = hurwitz.to_group(name)
        assert [[c.order, c.size] for c in hurwitz.conjugacy_classes(group).values()] == sorted(classes)
        assert [system.count(0) for system in block_systems(group)][1:-1] == sorted(blocks)


@pytest.mark.parametrize(("degree", "groups"), [(4, 5), (5, 5), (6, 16), (7, 7), (8, 50), (9, 34), (12, 301)])
def test_only_the_two_largest_groups_are_proved_alternating(degree, groups):
    for number in range(1, groups + 1):
        group = transitive_group(degree, number)
        assert proves_alternating(group.generators[None])[0] == (2 * group.order >= factorial(degree))


def test_random_elements_are_uniform():
    tally = Counter(map(bytes, hurwitz.to_group("S4").random_elements(24_000, random.Random(0))))
    assert len(tally) == 24
    assert max(abs(count - 1000) for count in tally.values()) < 150


@pytest.mark.parametrize("name", ["C3000", "S100"])
def test_too_many_classes_are_refused(name):
    with pytest.raises(hurwitz.TooLarge, match="classes"):
        hurwitz.conjugacy_classes(hurwitz.to_group(name))


def test_a_huge_imprimitive_group_is_refused():
    half = 1000
    swap = [*range(half, 2 * half), *range(half)]
    generators = [swap, perm.standard([half] + [1] * half), perm.standard([2] + [1] * (2 * half - 2))]
    with pytest.raises(hurwitz.TooLarge, match="degree 2000"):
        hurwitz.monodromy(generators)

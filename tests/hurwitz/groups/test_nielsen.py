"""Nielsen classes against MapClass's recorded orbits, against GAP, and against brute force."""

import json
import random
from itertools import pairwise, product
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hurwitz
from hurwitz import Gluing, InputError, TooLarge
from hurwitz import permutations as perm
from hurwitz.groups import group_tuples, nielsen
from hurwitz.groups.finite.group import Group

TRUTH = json.loads(Path(__file__).with_name("nielsen.json").read_bytes())


@pytest.mark.parametrize("case", TRUTH["inner"], ids=lambda case: case["name"])
def test_the_orbits_that_mapclass_found(case):
    found = hurwitz.nielsen_classes(case["group"], case["classes"])
    assert found.full_sizes == case["orbit_sizes"]
    assert found.certified
    for row in found.rows():
        gluing = Gluing(row["gluing"])
        assert gluing.is_valid
        assert hurwitz.monodromy(gluing).order == found.group.order
        assert all(c.contains(np.array([g]))[0] for c, g in zip(found.colours, row["gluing"], strict=True))
        assert hurwitz.braid_orbit(gluing, inner=True).full_sizes == [row["size"]]


def brute_force(group, representatives):
    """The number of tuples with product one, and the sizes of the inner orbits of those that generate."""
    elements = list(map(tuple, group.elements().tolist()))
    classes = [{perm.conjugate(one, by) for by in elements} for one in representatives]
    tuples = [(*head, perm.inverse(perm.product(head))) for head in product(*classes[:-1])]
    tuples = [rows for rows in tuples if rows[-1] in classes[-1]]
    unseen = set(tuples)
    sizes = []
    while unseen:
        start = unseen.pop()
        orbit = [start]
        seen = {start}
        for rows in orbit:
            moved = {
                (*rows[:i], b, perm.conjugate(a, b), *rows[i + 2 :])
                for i, (a, b) in enumerate(pairwise(rows))
            }
            moved |= {tuple(perm.conjugate(row, by) for row in rows) for by in group.generators.tolist()}
            orbit += moved - seen
            seen |= moved
        if Group(start).order == group.order:
            conjugates = {tuple(perm.conjugate(row, by) for row in start) for by in elements}
            sizes.append(len(seen & (unseen | {start})) // len(conjugates))
        unseen -= seen
    return len(tuples), sorted(sizes)


@st.composite
def groups_and_classes(draw):
    """A group of order at most 24, often intransitive or with a centre, and a tuple that generates it."""
    name = draw(
        st.sampled_from(["S3", "D4", "A4", "S4", "Q8", "C6", "D6", "8T12", "6T5", "(1,2,3)(4,5),(1,2)(6,7)"])
    )
    elements = hurwitz.to_group(name).elements().tolist()
    head = draw(st.lists(st.sampled_from(elements), min_size=1, max_size=3))
    return Group(head), [*map(tuple, head), perm.inverse(perm.product(head))]


@given(groups_and_classes())
def test_small_groups_against_brute_force(case):
    group, representatives = case
    found = hurwitz.nielsen_classes(group, representatives)
    assert (found.tuples, found.full_sizes) == brute_force(group, representatives)
    assert found.tuples == hurwitz.count_tuples(group, representatives)
    assert found.gluing(found.index(representatives)).is_product_one


@pytest.mark.parametrize(
    ("group", "classes"), [("S4", "2A,2B,3A,4A,3A"), ("A6", "3A^3,2A,2A"), ("8T12", "3A^3,4A")]
)
def test_every_way_to_search_gives_the_same_orbits(monkeypatch, group, classes):
    expected = hurwitz.nielsen_classes(group, classes).full_sizes
    assert expected
    monkeypatch.setattr(group_tuples, "_CENTRALISER_COST", -(10**9))
    assert hurwitz.nielsen_classes(group, classes).full_sizes == expected
    monkeypatch.setattr(group_tuples, "MAX_TAILS", 0)
    assert hurwitz.nielsen_classes(group, classes).full_sizes == expected


def test_counts_against_gaps_character_tables(gap):
    rng = random.Random(0)
    cases = []
    for name, points in [("PSL(2,11)", 5), ("M12", 3), ("A8", 4), ("SL(2,5)", 6), ("12T150", 7), ("M22", 3)]:
        group = hurwitz.to_group(name)
        head = group.random_elements(points - 1, rng).tolist()
        cases.append((group, Gluing([*head, perm.inverse(perm.product(head))])))
    program = "".join(
        f"G := Group({group});; t := CharacterTable(G);; Answer(ClassStructureCharTable(t, "
        f"List([{gluing}], g -> PositionProperty(ConjugacyClasses(t), c -> g in c))));"
        for group, gluing in cases
    )
    assert [hurwitz.count_tuples(*case) for case in cases] == gap(program, "transgrp", "smallgrp")


def test_generating_classes_against_gap(gap):
    cases = [
        ("PSL(2,13)", "2A,3A,7A"),
        ("A7", "3B,4A,7A"),
        ("SL(2,5)", "3A,4A,5A,3A"),
        ("PGL(2,7)", "2B,2B,3A,7A"),
    ]
    found = [hurwitz.nielsen_classes(*case) for case in cases]
    program = """
    Count := function(G, elements)
        local classes, heads, closed;
        classes := List(elements, g -> ConjugacyClass(G, g));
        heads := Cartesian(Concatenation([[elements[1]]], List(classes{[2..Length(elements) - 1]}, AsList)));
        closed := Filtered(heads, head -> Product(head)^-1 in Last(classes) and Size(Group(head)) = Size(G));
        return Length(closed) * Size(classes[1]) / Index(G, Centre(G));
    end;;
    """
    for one in found:
        program += f"Answer(Count(Group({one.group}), [{','.join(map(str, one.colours))}]));"
    assert [one.inner_count for one in found] == gap(program)
    assert all(one.inner_count for one in found)


def test_7a_differs_from_7b():
    sizes = {last: hurwitz.nielsen_classes("PSL(3,2)", f"2A,7A,{last}").inner_count for last in ("7A", "7B")}
    assert sizes == {"7A": 1, "7B": 0}
    mixed = hurwitz.nielsen_classes("PSL(3,2)", "2A,2A,7A,7B")
    assert mixed.colours[0] is mixed.colours[1] and mixed.colours[2] is not mixed.colours[3]


def test_rigidity():
    symmetric = hurwitz.nielsen_classes("S7", "(1,2),(1,2,3,4,5,6),(1,2,3,4,5,6,7)")
    assert symmetric.is_rigid and symmetric.is_rational
    klein = hurwitz.nielsen_classes("PSL(2,7)", "2A,3A,7A")
    assert klein.is_rigid and not klein.is_rational
    assert not hurwitz.nielsen_classes("A5", "3A^4", absolute=True).is_rigid


def test_absolute_classes_are_those_of_the_type():
    absolute = hurwitz.nielsen_classes("A5", "3A^5", absolute=True)
    whole = hurwitz.braid_orbits("[[1^2,3]^5]")
    assert sorted(whole.index(absolute.gluing(n)) for n in range(342)) == list(range(342))
    assert (absolute.inner_count, absolute.full_sizes) == (684, whole.full_sizes)


def test_a_search_without_a_count_says_so(monkeypatch, covers):
    count = nielsen.structure_constant
    monkeypatch.setattr(nielsen, "structure_constant", lambda classes: count(classes, budget=0))
    found = hurwitz.nielsen_classes("A5", "3A^5")
    assert (found.full_sizes, found.certified) == ([252, 432], False)
    assert "certified: no (" in covers("orbits", "--group", "A5", "--classes", "3A^5").out


def test_a_search_that_misses_tuples_is_caught(monkeypatch):
    search = nielsen.TupleSearch
    monkeypatch.setattr(
        nielsen, "TupleSearch", lambda *given: [(found[:1], n) for found, n in search(*given)]
    )
    with pytest.raises(RuntimeError, match="class algebra"):
        hurwitz.nielsen_classes("A5", "3A^5")


@pytest.mark.parametrize(
    ("group", "classes", "error", "cause"),
    [
        ("A5", "(1,2),(1,2),(1,2,3)", InputError, r"\(1,2\)' is not in the group"),
        ("A5", "2A,3A,7A", InputError, "no class 7A; its classes are 1A, 2A, 3A, 5A, 5B"),
        ("A5", "2A", InputError, "two or more"),
        ("A5", "2A^61", TooLarge, "60 branch points"),
        ("M11", "2A^12", TooLarge, "51,415,206,122,641,092,909,705 tuples"),
        ("M24", "23A^5", TooLarge, "too large"),
    ],
)
def test_refusals(group, classes, error, cause):
    with pytest.raises(error, match=cause):
        hurwitz.nielsen_classes(group, classes)

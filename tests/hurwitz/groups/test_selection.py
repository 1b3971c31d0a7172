"""The covers of a type that have a given group."""

from collections import Counter

import numpy as np
import pytest

import hurwitz
from hurwitz import Gluing, InputError, NoCover
from hurwitz.groups import selection
from hurwitz.groups.selection import blocks_with_group, find_with_group, sample_with_group


def listed(ramification, group, limit=None):
    found = blocks_with_group(ramification, group, limit)
    return [(Gluing(rows.tolist()), order) for block in found for rows, order in zip(*block, strict=True)]


@pytest.mark.parametrize("inside", [False, True])
@pytest.mark.parametrize("ramification", ["[[1,7],[1^2,3^2]^2]", "[[1^2,4]^4]", "[[9]^3]"])
def test_each_group_gets_its_own_classes(monkeypatch, ramification, inside):
    monkeypatch.setattr(selection, "_CLASSES_PER_CHOICE", 0 if inside else 10**9)
    orbits = hurwitz.braid_orbits(ramification)
    for group in orbits.monodromy_groups():
        expected = np.flatnonzero(np.array([other == group for other in orbits.groups])[orbits.full])
        found = listed(ramification, group.label)
        assert len(found) == len(expected)
        assert {orbits.index(gluing) for gluing, _ in found[:30]} <= set(expected.tolist())
        assert all(gluing.automorphisms == order for gluing, order in found[:30])
        assert listed(ramification, group.label, 2) == found[:2]
        assert hurwitz.monodromy(find_with_group(ramification, group.label, seed=1)) == group


@pytest.mark.parametrize(("group", "classes"), [("PSL(2,5)", 1), ("A6", 8)])
def test_samples_are_uniform(group, classes):
    drawn = sample_with_group("[[1,5]^3]", group, 100 * classes, seed=2)
    tally = Counter(gluing.canonical() for gluing in drawn)
    assert len(tally) == classes
    assert all(65 < count < 135 for count in tally.values())
    assert drawn == sample_with_group("[[1,5]^3]", group, 100 * classes, seed=2)


def test_a_rare_group_is_found_where_its_classes_are_too_many_to_list():
    gluing = find_with_group("[[1^8,2^8]^9]", "M24")
    assert gluing.is_valid
    assert (str(gluing.type), hurwitz.monodromy(gluing).name) == ("[[1^8,2^8]^9]", "M24")


@pytest.mark.parametrize("group", ["A8", "S8", "8T25", "C8"])
def test_no_cover_with_the_group(group):
    assert listed("[[1,7],[1^2,3^2]^2]", group) == []
    for function in (find_with_group, sample_with_group):
        with pytest.raises(NoCover, match="has the monodromy group"):
            function("[[1,7],[1^2,3^2]^2]", group)


def test_a_common_group_in_a_huge_type_is_refused_by_its_count():
    with pytest.raises(hurwitz.TooLarge, match="classes, and at most"):
        hurwitz.braid_orbits("[[1^10,5]^8]", "A15")


def test_a_group_that_cannot_be_a_monodromy_group_is_refused():
    with pytest.raises(InputError, match="not transitive"):
        find_with_group("[[1,5]^3]", "(1,2,3,4,5)")
    with pytest.raises(InputError, match="acts on 11 sheets"):
        find_with_group("[[1,5]^3]", "M11")

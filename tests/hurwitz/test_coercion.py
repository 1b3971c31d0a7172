from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hurwitz
from hurwitz import Gluing, InputError, Ramification

TRIPLE = Gluing.parse("(1,2,3),(1,2,3),(1,2,3)")
FORMS_OF_TRIPLE = [
    TRIPLE,
    "(1,2,3),(1,2,3),(1,2,3)",
    "[[2,3,1],[2,3,1],[2,3,1]]",
    "Group((1,2,3),(1,2,3),(1,2,3))",
    [[1, 2, 0]] * 3,
    [[2, 3, 1]] * 3,
    np.array([[1, 2, 0]] * 3),
]


@pytest.mark.parametrize("value", FORMS_OF_TRIPLE)
def test_a_tuple_is_never_read_as_partitions(value):
    assert hurwitz.to_gluing(value) == hurwitz.to_gluing_or_type(value) == TRIPLE
    assert hurwitz.to_type(value) == TRIPLE.type


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("(3 1) (2 2) (4)", "[[1,3],[2^2],[4]]"),
        ("(2,1),(2,1),(2,1),(2,1)", "[[1,2]^4]"),
        ("(1,3),(1,3),(1,3),(1,3)", "[[1,3]^4]"),
        ("(2),(2),(2),(2)", "[[2]^4]"),
        ("[[1,2],[1,2],[1,2],[1,2]]", "[[1,2]^4]"),
        ([[2]] * 4, "[[2]^4]"),
        ([[3, 2, 1]] * 4, "[[1,2,3]^4]"),
        ([[1]], "[[1]]"),
    ],
)
def test_a_type_is_never_read_as_permutations(value, expected):
    assert str(hurwitz.to_type(value)) == str(hurwitz.to_gluing_or_type(value)) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("(2,3,7)", "one list of numbers"),
        ("[2,3,7]", "one list of numbers"),
        ("2 3 7", "one list of numbers"),
        ("[421, 331, 331]", "one list of numbers"),
        ("[[4 2, 1],[3,3,1],[3,3,1]]", "one partition or several"),
        ("[4 2 1, 3^2, 3^2]", "different sums"),
        ("(1,2,3),(1,2,3)", "may be a tuple"),
        ("(1,2),(1,2),(1,2),(1,2)", "may be a tuple"),
        ("(3,2,1),(3,2,1),(3,2,1)", "may be a tuple"),
        ("(1,2)(3,4),(1,2)(3,4),(1,3)(2,4)", "is a tuple"),
        ("(123),(123),(123)", "may be a tuple"),
    ],
)
def test_what_is_unclear_is_not_given_a_count(text, cause):
    with pytest.raises(InputError, match=cause):
        hurwitz.count(text)


def test_a_passport_is_not_merged_into_one_partition():
    assert hurwitz.count("[4 2 1, 3^2 1, 3^2 1]").classes == 4


@pytest.mark.parametrize("value", ["[[3]^3]", Ramification([[3]] * 3), "[[3,1],[3,1],[3,1]]"])
def test_a_type_is_not_a_gluing(value):
    with pytest.raises(InputError, match="is a type"):
        hurwitz.to_gluing(value)


@pytest.mark.parametrize("value", [5, None, [1, 2], [[1.5]], [], [[]]])
def test_other_values_are_refused(value):
    for coerce in (hurwitz.to_type, hurwitz.to_gluing, hurwitz.to_gluing_or_type):
        with pytest.raises(InputError):
            coerce(value)


def test_a_pair_is_completed_and_a_longer_tuple_is_not():
    assert hurwitz.to_valid_gluing("(1,2,3),(1,2,3)") == TRIPLE
    assert hurwitz.to_valid_gluing("(1,2),(1,2)").points == 2
    with pytest.raises(InputError, match="--right-to-left"):
        hurwitz.to_valid_gluing("(1,2,3),(1,2),(1,3)")
    with pytest.raises(InputError, match="transitive"):
        hurwitz.to_valid_gluing("(1,2),(3,4)")


@pytest.mark.parametrize("degree", [3, 4, 5, 6])
def test_simple_branch_points_give_hurwitz_s_formula(degree):
    polynomials = hurwitz.to_type(f"[{degree}]", genus=0)
    assert hurwitz.count(polynomials).hurwitz_number == degree ** (degree - 3)


def test_a_genus_that_is_too_low_is_refused():
    with pytest.raises(InputError, match="the least is 2"):
        hurwitz.to_type("[[2]^5]", genus=1)


PIECES = [
    *"()[]{}<>,;|!^. \n01239",
    "(1,2)",
    "[2,1]",
    "Group(",
    "Sym(3)",
    "Id(S)",
    "x:=",
    "2T1-2_2",
    "²",
    "٣",
]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES), max_size=9).map("".join), st.none() | st.integers(1, 4))
def test_any_text_is_read_or_refused_and_what_is_read_prints_back(text, degree):
    for coerce in (hurwitz.to_type, hurwitz.to_gluing, hurwitz.to_gluing_or_type):
        with suppress(InputError):
            value = coerce(text, degree)
            assert type(value).parse(str(value)) == value

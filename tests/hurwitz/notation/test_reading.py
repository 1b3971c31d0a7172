import pytest

from hurwitz import Gluing, InputError, Ramification, TooLarge


@pytest.mark.parametrize(
    "text",
    [
        "[[1^2,3]^5]",
        "[[1,1,3]^{5}]",
        r"$\rho=\left[\left[1^{2},3\right]^{5}\right]$",
        "[[1²,3]⁵]",
        "[3 1 1]^5",
        "[ [3, 1 ^ 2] ^ 4 , [1,3,1] ]\r\n",
        "((3,1,1),(3,1,1),(3,1,1)^3)",
        "(3,1**2)^2; (3,1,1) (3,1,1)\n(3,1,1)",
        "\ufeff'[[1^2,3]^5]'",
    ],
)
def test_types_as_people_write_them(text):
    assert Ramification.parse(text) == Ramification.uniform(5, 5, 3)


def test_fixed_points_of_a_type_need_the_degree():
    assert Ramification.parse("[[3]^4,[3,1]]", degree=5) == Ramification.uniform(5, 5, 3)
    with pytest.raises(InputError, match="different sums"):
        Ramification.parse("[[3],[2,2],[4]]")


@pytest.mark.parametrize(
    "text",
    [
        "(3,4,5),(2,3,5),(1,5,2),(1,2,5),(2,4,3)",
        r"\Sigma=\{ (1)(2)(345),(1)(4)(235),(3)(4)(152), (3)(4)(125),(1)(5)(243)\}\ .",
        "[ (3,4,5), (2,3,5), (1,5,2), (1,2,5), (2,4,3) ];",
        "(3 4 5) (2 3 5) (1 5 2) (1 2 5) (2 4 3)",
        "(1)(345) (235) (152) (125) (243)",
        "(1) (2) (3 4 5)\r\n(2 3 5)\r\n\r\n(1 5 2)\r\n(1 2 5)\r\n(2 4 3)\r\n",
        "((345); (235); (152); (125); (243))",
        "[[0,1,3,4,2],[0,2,4,3,1],[4,0,2,3,1],[1,4,2,3,0],[0,3,1,2,4]]",
        "[1 2 4 5 3] [1 3 5 4 2] [5 1 3 4 2] [2 5 3 4 1] [1 4 2 3 5]",
    ],
)
def test_tuples_as_people_write_them(text):
    rows = ((0, 1, 3, 4, 2), (0, 2, 4, 3, 1), (4, 0, 2, 3, 1), (1, 4, 2, 3, 0), (0, 3, 1, 2, 4))
    assert Gluing.parse(text).permutations == rows


def test_identities_and_two_digit_sheets():
    assert str(Gluing.parse("id, (12), (), e, (12)")) == "(),(1,2),(),(),(1,2)"
    assert Gluing.parse("(1,2,3,4,5,6,7,8,9,10,11)(12)").degree == 12
    assert Gluing.parse("(1,2),(1,2)", degree=4).degree == 4


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "cannot read"),
        ("(1,2", "cannot read"),
        ("(1,-2)", "cannot read"),
        ("(1,,3)", "missing"),
        ("(1,2),,(1,2)", "cannot read"),
        ("(0,1,2),(0,2,1)", "from 1"),
        ("(1,2,3)(1,2,3)(1,2,3)", "twice"),
        ("(1 2) (3 4) (1 2) (3 4)", "commas"),
        ("(8910),(12)", "ambiguous"),
        ("(12),(1,2,3)", "ambiguous"),
        ("[[0,1],[1,1]]", "not a permutation"),
        ("[[0,1],[0,1,2]]", "not a permutation"),
    ],
)
def test_unclear_tuples_are_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        Gluing.parse(text)


@pytest.mark.parametrize(
    "text", ["", "[]", "[[]]", "5,10,5", "[[3]^3", "[[0,3]^3]", "[[-1,4]]", "[[2.5]]", "[[3]^0]"]
)
def test_malformed_types_are_refused(text):
    with pytest.raises(InputError):
        Ramification.parse(text)


@pytest.mark.parametrize(
    "text", ["[[1^99999999999]]", "[[2]^99999999999]", "[[99999999999]]", f"[[{'9' * 5000}]]"]
)
def test_sizes_are_refused_before_anything_is_built(text):
    with pytest.raises(TooLarge):
        Ramification.parse(text)

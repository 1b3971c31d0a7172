"""What people paste from other programs."""

import pytest

from hurwitz import Gluing, InputError, Ramification
from hurwitz.notation import parse_label, parse_tuples

LMFDB_DOWNLOAD = """// Magma code for Belyi map with label 4T5-4_4_3.1-a
d := 4;
i := 5;
G := TransitiveGroup(d,i);
sigmas := [[Sym(4) | [2, 3, 4, 1], [3, 1, 4, 2], [3, 2, 4, 1]]];
embeddings := [ComplexField(15)![1.0, 0.0]];
"""


@pytest.mark.parametrize(
    "text",
    [
        "Group((1,2,3), (1,2)(3,4), ())",
        "gap> G := Group([ (1,2,3), (1,2)(3,4), () ]);;",
        "Group([ ( 1, 2, 3), ( 1, 2)\n  ( 3,\\\n 4), () ])",
        "[ PermList([2,3,1,4]), PermList([2,1,4,3]), PermList([1,2,3,4]) ]",
        "[S!(1,2,3),S!(1,2)(3,4),Id(S)],",
        "S := Sym(4);\ngluings := [\n[S!(1,2,3),S!(1,2)(3,4),Id(S)]\n];\n",
        "[Sym(4) | (1,2,3), (1,2)(3,4), Id($)]",
        "[\n    (1, 2, 3),\n    (1, 2)(3, 4),\n    Id($)\n]",
        "> G := sub<Sym(4) | (1,2,3), (1,2)(3,4), Id(G)>;",
        "PermutationGroup<4 | \\[2,3,1,4], \\[2,1,4,3], \\[1,2,3,4]>",
        "[S4 | S4![2,3,1,4], S4![2,1,4,3], Sym(4)![1,2,3,4]]",
        "<(1,2,3), (1,2)(3,4), Id(S)>",
        "Permutation group G acting on a set of cardinality 4\nOrder = 12 = 2^2 * 3\n"
        "    (1, 2, 3)\n    (1, 2)(3, 4)\n    Id(G)",
        'S = SymmetricGroup(4)\ngluings = [\n[S("(1,2,3)"),S("(1,2)(3,4)"),S("()")]\n]\n',
        "sage: PermutationGroup([[(1,2,3)], [(1,2),(3,4)], [()]])",
        "PermutationGroup(['(1,2,3)', '(1,2)(3,4)', '()'])",
        "Permutation Group with generators [(1,2,3), (1,2)(3,4), ()]",
        "[Permutation([2,3,1,4]), Permutation([2,1,4,3]), Permutation([1,2,3,4])]",
        "[Permutation('(1,2,3)'), Permutation([(1,2),(3,4)]), S.one()]",
        "s0 := (1,2,3); s1 := (1,2)(3,4); s2 := ();",
        "a = (1,2,3)  # black\nb = (1,2)(3,4)\nc = id",
        "gluings = {\n{{[1,2,3],[4]},{[1,2],[3,4]},{[1],[2],[3],[4]}}\n};\n",
        '{"gluing":[[1,2,0,3],[1,0,3,2],[0,1,2,3]],"automorphisms":1}',
        "My cover, January 2027\n\n(1 2 3)\n(1 2) (3 4)\n()\n",
        "(1 2 3)\t(1 2) (3 4)\t()",
    ],
)
def test_tuples(text):
    assert str(Gluing.parse(text)) == "(1,2,3),(1,2)(3,4),()"


def test_a_named_symmetric_group_gives_the_degree():
    assert Gluing.parse("[Sym(5) | (1,2), (1,2)]").degree == 5


def test_a_download_from_lmfdb_multiplies_right_to_left():
    triple = Gluing.parse(LMFDB_DOWNLOAD)
    converted = triple.from_right_to_left()
    assert not triple.is_valid
    assert converted.genus == 1
    assert converted.permutations[:2] == triple.permutations[:2]


@pytest.mark.parametrize(
    "text",
    [
        "(1,2),(1,2)\n(3,4),(3,4)\n",
        "[[(1,2),(1,2)],[(3,4),(3,4)]]",
        "[(1,2),(1,2)],\n[(3,4),(3,4)]",
        "[[[2,1],[2,1]],[[1,2,4,3],[1,2,4,3]]]",
    ],
)
def test_several_tuples_are_not_run_together(text):
    assert [str(Gluing(rows)) for rows in parse_tuples(text)] == ["(1,2),(1,2)", "(3,4),(3,4)"]
    with pytest.raises(InputError, match="2 tuples"):
        Gluing.parse(text)


@pytest.mark.parametrize(
    "text",
    [
        "[4 2 1, 3^2 1, 3^2 1]",
        "[[4 2 1, 3^2 1, 3^2 1]]",
        "(4 2 1, 3 3 1, 3 3 1)",
        "4^1 2^1 1^1, 3² 1, 3² 1",
        "4,2,1; 3,3,1; 3,3,1",
        "[4,2,1 | 3,3,1 | 3,3,1]",
        "4.2.1, 3.3.1, 3.3.1",
        "4+2+1, 3+3+1, 3+3+1",
        "4.2.1_3.3.1_3.3.1",
        "4;2;1\r\n3;3;1\r\n3;3;1\r\n",
        "Table 4, May 2, 2019\t\t\n4\t2\t1\n3\t3\t1\n3\t3\t1",
        "A passport\n4,2,1\n\n3,3,1\n3,3,1\n",
        "7T6-4.2.1_3.3.1_3.3.1",
        "7T6-4.2.1_3.3.1_3.3.1-a",
        "7T6-[4,3,3]-421-331-331-g0-a",
        "https://www.lmfdb.org/Belyi/7T6/4.2.1/3.3.1/3.3.1/a/",
        "[Partition([4,2,1]), Partition([3,3,1]), Partition([3,3,1])]",
        "[[<4,1>, <2,1>, <1,1>], [<3,2>, <1,1>], [<3,2>, <1,1>]]",
    ],
)
def test_passports(text):
    assert Ramification.parse(text) == Ramification([[4, 2, 1], [3, 3, 1], [3, 3, 1]])


@pytest.mark.parametrize("row", ["NaN,2,1", "#DIV/0!,2,1", "about 4 2 1", "4.0,2,1", "2,1;2,2"])
def test_a_damaged_row_is_not_dropped_as_a_title_or_a_comment(row):
    with pytest.raises(InputError):
        Ramification.parse(f"{row}\n3,3,1\n3,3,1")


def test_a_label_must_agree_with_itself():
    with pytest.raises(InputError, match="degree"):
        parse_label("5T4-4_4_3.1")

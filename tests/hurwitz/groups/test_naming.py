"""Labels and names, and that groups which are not conjugate are never merged."""

import json
import random
from itertools import combinations
from pathlib import Path

import pytest

import hurwitz
from hurwitz import Gluing, InputError, TooLarge
from hurwitz.groups import naming
from hurwitz.groups.finite.group import Group
from hurwitz.groups.naming.reading import _ISOMORPHIC_LABELS
from hurwitz.groups.naming.usual import NAMED_LABELS

FOLDER = Path(naming.__file__).parent
LABELS = list(json.loads((FOLDER / "transitive.json").read_bytes()))
PASSPORTS = json.loads(Path(__file__).with_name("passports.json").read_bytes())


def disguised(group, rng):
    """Random generators of a random conjugate."""
    count = 2
    while Group(generators := group.random_elements(count, rng)).order < group.order:
        count += 1
    return Gluing(generators.tolist()).conjugate(rng.sample(range(group.degree), group.degree))


@pytest.mark.parametrize("degree", range(1, 16))
def test_every_transitive_group_gets_its_label(degree):
    rng = random.Random(degree)
    labels = [label for label in LABELS if label.startswith(f"{degree}T")]
    found = [hurwitz.monodromy(disguised(hurwitz.to_group(label), rng)) for label in labels]
    assert [group.label for group in found] == labels
    assert len({group.name for group in found}) == len(labels)
    for group in found:
        assert hurwitz.monodromy(hurwitz.to_group(group.name, degree).generators).label == group.label
        if group.label in PASSPORTS["groups"]:
            assert [group.order, group.primitive] == PASSPORTS["groups"][group.label]


def test_the_shipped_invariants_are_what_the_script_writes(run_gap):
    written = json.loads(run_gap((FOLDER / "transitive.g").read_text(), "transgrp"))
    shipped = json.loads((FOLDER / "transitive.json").read_bytes())
    assert len(shipped) == 651
    assert {label: entry["invariants"] for label, entry in written.items()} == {
        label: entry["invariants"] for label, entry in shipped.items()
    }


def test_labels_of_random_groups_against_gap(gap):
    rng = random.Random(0)
    gluings = [disguised(hurwitz.to_group(label), rng) for label in rng.sample(LABELS[1:], 40)]
    program = "".join(f"Answer(TransitiveIdentification(Group({gluing})));" for gluing in gluings)
    for gluing, number in zip(gluings, gap(program, "transgrp"), strict=True):
        assert hurwitz.monodromy(gluing).label == f"{gluing.degree}T{number}"


def test_names_given_to_labels_against_gap(gap):
    abstract = {
        "V4": "ElementaryAbelianGroup(4)",
        "C4xC2": "AbelianGroup([4,2])",
        "C6xC2": "AbelianGroup([6,2])",
        "C2^3": "ElementaryAbelianGroup(8)",
        "C3^2": "ElementaryAbelianGroup(9)",
        "Q8": "QuaternionGroup(8)",
        "M9": "MathieuGroup(9)",
        "M10": "MathieuGroup(10)",
    }
    pairs = [
        *NAMED_LABELS.items(),
        *((label, names[0]) for names, some in _ISOMORPHIC_LABELS.items() for label in some),
    ]
    pairs += [(some[0], name) for names, some in _ISOMORPHIC_LABELS.items() for name in names]
    program = ""
    for label, name in pairs:
        other = abstract.get(name) or f"Group({hurwitz.to_group(name)})"
        program += f"Answer(IsomorphismGroups(TransitiveGroup({label.replace('T', ',')}), {other}) <> fail);"
    assert gap(program, "transgrp", "smallgrp") == [True] * len(pairs)


def test_passports_of_belyidb():
    """All up to degree 7, and of the others every fifth that has more than one group."""
    small = [row for row in PASSPORTS["passports"] if sum(row[0][0]) <= 7]
    mixed = [row for row in PASSPORTS["passports"] if sum(row[0][0]) > 7 and len(row[1]) > 1]
    for partitions, expected in small + mixed[::5]:
        groups = hurwitz.braid_orbits(hurwitz.Ramification(partitions)).monodromy_groups()
        found = {group.label: classes for group, classes in groups.items()}
        assert found == {label: size or found[label] for label, size in expected.items()}


def test_names_of_primitive_groups_against_gap(gap):
    program = """
    for d in [17, 18, 21, 22, 23, 24, 25, 26, 28, 31, 32, 35, 40] do
        for G in AllPrimitiveGroups(NrMovedPoints, d) do
            if 2 * Size(G) < Factorial(d) then
                Answer([List(GeneratorsOfGroup(G), g -> ListPerm(g, d)), Size(G), Size(Socle(G))]);
            fi;
        od;
    od;
    """
    named = set()
    for generators, order, socle_order in gap(program, "primgrp"):
        found = hurwitz.monodromy(generators)
        assert (found.order, found.primitive, found.label) == (order, True, None)
        if found.name.startswith("primitive"):
            continue
        assert (found.degree, found.name) not in named
        named.add((found.degree, found.name))
        if found.name.startswith("P"):
            simple = "PSL(" + found.name.partition("(")[2].partition(".")[0]
            assert hurwitz.to_group(simple).order == socle_order
        if "." not in found.name and found.name != "M22:2":
            built = hurwitz.monodromy(hurwitz.to_group(found.name).generators)
            assert built.order == order
            assert built.degree != found.degree or built == found
    assert {name for degree, name in named if degree == 35} == {"A7", "S7", "A8", "S8"}
    assert {name for degree, name in named if degree in (21, 22, 24, 26)} == {
        *("PSL(3,4)", "PSigmaL(3,4)", "PGL(3,4)", "PGammaL(3,4)", "M22", "M22:2", "M24", "PSL(2,23)"),
        *("PGL(2,23)", "PSL(2,25)", "PGL(2,25)", "PSigmaL(2,25)", "PSL(2,25).2", "PGammaL(2,25)"),
        *("A7", "S7", "PGL(2,7)"),
    }


@pytest.mark.parametrize(
    "name",
    [
        "A16",
        "S100",
        "C30",
        "D50",
        "M22",
        "M23",
        "M24",
        "PSL(2,17)",
        "PGL(2,49)",
        "PSL(5,2)",
        "AGL(4,2)",
        "31:5",
    ],
)
def test_usual_names_past_the_labels(name):
    generators = hurwitz.to_group(name).generators
    degree = generators.shape[1]
    found = hurwitz.monodromy(
        Gluing(generators.tolist()).conjugate(random.Random(0).sample(range(degree), degree))
    )
    assert (found.name, found.label) == (name, None)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("A5", "A5"),
        ("PSL(3,2)", "PSL(2,7)"),
        ("S5", "S5"),
        ("SL(2,5)", None),
        ("10T11", None),
        ("8T36", None),
    ],
)
def test_a_galois_cover_is_named_only_if_its_group_is_almost_simple(name, expected):
    group = hurwitz.to_group(name)
    elements = group.elements()
    numbers = {bytes(element): number for number, element in enumerate(elements)}
    regular = [[numbers[bytes(row)] for row in generator[elements]] for generator in group.generators]
    assert hurwitz.deck(regular).name == (expected or f"imprimitive of order {group.order}")


def test_past_the_labels_only_conjugate_groups_are_equal(gap):
    program = """
    for G in Concatenation(
        AllTransitiveGroups(NrMovedPoints, 16, Size, [16, 32, 96, 6144, 5160960]),
        AllTransitiveGroups(NrMovedPoints, 18, Size, [108, 46656])
    ) do
        Answer(List(GeneratorsOfGroup(G), g -> ListPerm(g, NrMovedPoints(G))));
    od;
    """
    rng = random.Random(0)
    groups = [hurwitz.to_group(generators) for generators in gap(program, "transgrp")]
    found = [hurwitz.monodromy(disguised(group, rng)) for group in groups]
    assert not any(one == other for one, other in combinations(found, 2))
    recognised = [
        one == hurwitz.monodromy(group.generators) for one, group in zip(found, groups, strict=True)
    ]
    assert sum(recognised) > 0.95 * len(groups)


def test_a_type_keeps_apart_two_groups_of_one_order():
    """Degree 16 has no labels. These covers are Galois, and their groups differ in what commutes."""
    orbits = hurwitz.braid_orbits("[[4^4]^3]")
    groups = [group for group in orbits.monodromy_groups() if group.order == 16]
    assert sorted(group.group.sympy().is_abelian for group in groups) == [False, True]
    assert len({group.name for group in groups}) == 2


@pytest.mark.parametrize(
    ("text", "degree", "order"),
    [
        ("Alt(6)", 6, 360),
        ("SymmetricGroup(4)", 4, 24),
        ("$M_{12}$", 12, 95040),
        ("L3(2)", 7, 168),
        ("L_2(11)", 12, 660),
        ("psl(2, 8)", 9, 504),
        ("PΓL(2,8)", 9, 1512),
        ("SL(2,5)", 24, 120),
        ("GL(2,3)", 8, 48),
        ("ASL(2,3)", 9, 216),
        ("AGL(1,16)", 16, 240),
        ("D7", 7, 14),
        ("Q8", 8, 8),
        ("TransitiveGroup(8,37)", 8, 168),
        ("Group((1,2,3,4,5),(3,4,5))", 5, 60),
        ("Group([ (1,2), (3,4) ])", 4, 4),
        ("(1,2,3)", 3, 3),
        ("A1", 1, 1),
    ],
)
def test_groups_as_people_write_them(text, degree, order):
    group = hurwitz.to_group(text)
    assert (group.degree, Group(group.generators).order) == (degree, order)


def test_a_sympy_group():
    from sympy.combinatorics.named_groups import AlternatingGroup

    assert hurwitz.to_group(AlternatingGroup(6)).order == 360


@pytest.mark.parametrize(
    ("text", "degree", "cause"),
    [
        ("J1", None, "not a known group"),
        ("PSU(3,3)", None, "not a known group"),
        ("PSL(2,6)", None, "no field with 6"),
        ("8T51", None, "the last of its degree is 8T50"),
        ("16T3", None, "up to degree 15"),
        ("M11", 13, "acts on 11 sheets"),
        ("S0", None, "no group S0"),
        ("D2", None, "order 2n"),
        ("(1,2", None, "cannot read"),
    ],
)
def test_a_bad_group_is_refused_with_its_cause(text, degree, cause):
    with pytest.raises(InputError, match=cause):
        hurwitz.to_group(text, degree)


@pytest.mark.parametrize("text", ["S999999999", "PSL(4000,4001)", "PSL(2,999999937)"])
def test_a_huge_name_is_refused(text):
    with pytest.raises(TooLarge):
        hurwitz.to_group(text)

"""The commands on the groups of covers."""

import json

import pytest

from hurwitz import Gluing

KLEIN = "(1,2,3,4,5,6,7),(2,3)(4,7)"


def test_orbits_keeps_its_keys_and_gains_a_row_for_each_orbit(covers):
    found = json.loads(covers("orbits", "[[7,1],[3,3,1,1],[3,3,1,1]]", "--json").out)
    assert (found["type"], found["genus"], found["classes"]) == ("[[1,7],[1^2,3^2]^2]", 0, 5)
    assert (found["pure_braid_orbit_sizes"], found["full_braid_orbit_sizes"]) == ([1] * 5, [1, 2, 2])
    assert found["monodromy_groups"] == [
        {"label": "8T36", "name": "AGammaL(1,8)", "order": 168, "primitive": True, "classes": 4},
        {"label": "8T37", "name": "PSL(2,7)", "order": 168, "primitive": True, "classes": 1},
    ]
    rows = sorted((row["group"]["label"], row["size"]) for row in found["orbits"])
    assert rows == [("8T36", 2), ("8T36", 2), ("8T37", 1)]
    assert all(Gluing(row["gluing"]).is_valid for row in found["orbits"])


def test_orbits_prints_each_group_and_curve(covers):
    out = covers("orbits", "[[1,2^5]^4]").out
    assert "D11 (11T2)" in out
    assert "degree 12, genus 1, cusp widths 1,11" in out


def test_orbits_in_a_given_group(covers):
    given = ["orbits", "--group", "(1,2,3,4,5),(3,4,5)", "--classes", ",".join(["(1,2,3)"] * 5), "--json"]
    inner = json.loads(covers(*given).out)
    assert sorted(row["size"] for row in inner["orbits"]) == [252, 432]
    assert (inner["equivalence"], inner["certified"], inner["rigid"]) == ("inner", True, False)
    assert json.loads(covers(*given, "--absolute").out)["full_braid_orbit_sizes"] == [126, 216]


def test_an_empty_nielsen_class_is_an_answer(covers):
    result = covers("orbits", "--group", "M11", "--classes", "2A^3,5A", "--json")
    assert (result.code, json.loads(result.out)["orbits"]) == (0, [])
    assert "classes: 0" in covers("orbits", "--group", "M11", "--classes", "2A^3,5A").out


def test_orbits_of_one_tuple_and_of_one_group(covers):
    alone = json.loads(covers("orbits", "--gluing", KLEIN, "--inner", "--json").out)
    assert (alone["classes"], alone["orbits"][0]["group"]["label"]) == (1, "7T5")
    filtered = json.loads(covers("orbits", "[[7,1],[3,3,1,1],[3,3,1,1]]", "--group", "8T36", "--json").out)
    assert filtered["full_braid_orbit_sizes"] == [2, 2]
    assert json.loads(covers("orbits", "8T37-7.1_3.3.1.1_3.3.1.1", "--json").out)["classes"] == 1


def test_group(covers):
    found = json.loads(covers("group", "PSL(2,7)", "--degree", 7, "--classes", "--json").out)
    assert (found["label"], found["order"]) == ("7T5", 168)
    assert [row["name"] for row in found["classes"]] == ["1A", "2A", "3A", "4A", "7A", "7B"]
    assert "name: PSL(3,2)" in covers("group", KLEIN, "--classes").out


def test_a_file_may_hold_generators_but_does_not_hide_a_name(covers, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "A5").write_text("(1,2)")
    (tmp_path / "group.g").write_text("G := Group([ (1,2,3,4),\r\n (1,3) ]);\r\n", "utf-16")
    assert "order: 60" in covers("group", "A5").out
    assert "label: 4T3" in covers("group", "group.g").out


def test_operations(covers):
    cyclic = "(1,2,3,4,5,6),(1,6,5,4,3,2)"
    found = json.loads(covers("towers", cyclic, "--json").out)
    assert [cover["degree"] for cover in found["covers"]] == [6, 3, 2, 1]
    assert found["towers"] == [[0, 1, 3], [0, 2, 3]]
    assert "6 -> 2 -> 1" in covers("towers", cyclic).out

    pair = ["(1,2),(1,2),(),()", "(),(),(1,2),(1,2)"]
    (component,) = json.loads(covers("product", *pair, "--json").out)["components"]
    assert (component["degree"], component["genus"]) == (4, 1)
    assert "[[2^2]^4]" in covers("product", *pair).out

    assert covers("closure", KLEIN).out == "group: PSL(3,2) (7T5)\ndegree: 168\ngenus: 3\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["orbits"], "give one of"),
        (["orbits", "--group", "A5"], "give one of"),
        (["orbits", "--classes", "2A,3A,5A"], "needs --group"),
        (["orbits", "[[3]^3]", "--inner"], "--inner needs"),
        (["orbits", "--group", "A5", "--classes", ""], "cannot read"),
        (["orbits", "--group", "(1,2),(3,4)", "--classes", "(1,2),(1,2)", "--absolute"], "transitive"),
        (["orbits", "--gluing", "(1,2),(1,2),(1,2)"], "not the identity"),
        (["group", "Monster"], "not a known group"),
        (["product", KLEIN, "(1,2),(1,2),(1,2),(1,2)"], "3 and 4 branch points"),
    ],
)
def test_bad_input_gets_one_line(covers, arguments, cause):
    result = covers(*arguments)
    assert (result.code, result.out, result.err.count("\n")) == (2, "", 1)
    assert cause in result.err

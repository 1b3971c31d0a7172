import io
import json
import subprocess
import sys

import numpy as np
import pytest

import hurwitz
from hurwitz import Gluing
from tests.hurwitz.cases import MIXED


def test_count(covers):
    found = json.loads(covers("count", "[[1^4,6]^4]", "--json").out)
    assert (found["genus"], found["classes"], found["hurwitz_number"]) == (1, 4425, "8841/2")
    assert "classes: 0" in covers("count", "[[2,2],", "[2,2],", "[3,1]]").out


def test_count_and_the_tables_load_no_numpy():
    script = (
        "import sys, hurwitz; from surface_covers.main import run; run(['count', '[[1^5,5]^5]']);"
        "hurwitz.tabulated('[[3]^3]'); assert not {'numpy', 'sympy', 'networkx'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)


def test_find_and_verify(covers):
    found = json.loads(covers("find", MIXED, "--json").out)
    assert Gluing(found["gluing"]) == Gluing.parse(found["cycles"])
    assert covers("verify", found["cycles"], "--type", MIXED).code == 0
    assert covers("verify", found["cycles"], "--type", "[[4]^5]").code == 1
    assert "genus: 1" in covers("verify", "(1,2,3),(1,2,3),(1,2,3)").out


@pytest.mark.parametrize(
    ("text", "failure"),
    [
        ("(1,2,3),(1,2,3)", "product one: NO"),
        ("(1,2),(1,2),(3,4),(3,4)", "transitive: NO"),
        ("(12),(23),(123)", ""),
    ],
)
def test_verify_names_the_condition(covers, text, failure):
    result = covers("verify", text)
    assert result.code == bool(failure) and failure in result.out


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [
        (["find", "[[2,2],[2,2],[3,1]]"], 1, "no cover"),
        (["sample", "[[2,2],[2,2],[3,1]]"], 1, "no cover"),
        (["enumerate", "[[2]^3]"], 1, "Riemann-Hurwitz"),
        (["enumerate", "[[1^9,3]^12]"], 2, "27618370243200 classes"),
        (["enumerate", "[[1^500,500]^6]"], 2, "--limit"),
        (["sample", "[[1^19,5]^12]"], 2, "too large"),
        (["find", "[[3],[2,2]]"], 2, "different sums"),
    ],
)
def test_refusals_are_one_line_and_keep_the_old_file(covers, tmp_path, arguments, code, cause):
    (old := tmp_path / "out.npy").write_bytes(b"old")
    result = covers(*arguments, "-o", old)
    assert result.code == code and cause in result.err and result.err.count("\n") == 1
    assert list(tmp_path.iterdir()) == [old] and old.read_bytes() == b"old"


@pytest.mark.parametrize(
    ("ramification", "limit", "shape"),
    [
        ("[[1^9,3]^12]", 7, (7, 12, 12)),
        ("[[1,3]^4]", 99, (15, 4, 4)),
        ("[[1,3]^4]", 0, (0, 4, 4)),
        ("[[2^2]^2,[1,3]]", 5, (0, 3, 4)),
    ],
)
def test_limit(covers, tmp_path, ramification, limit, shape):
    assert covers("enumerate", ramification, "--limit", limit, "-o", tmp_path / "out.npy").code == 0
    assert np.load(tmp_path / "out.npy").shape == shape


def test_types(covers):
    assert covers("types", 4, "--genus", 0, "--exceptional").out == "[[1,3],[2^2]^2]\n"
    assert covers("types", 4).code == 2


TWO_GROUPS = "[[7,1],[3,3,1,1],[3,3,1,1]]"


@pytest.mark.parametrize("command", ["count", "enumerate", "find", "sample", "orbits"])
def test_misread_types_are_not_called_exceptional(covers, command):
    assert covers(command, "[4 2 1, 3^2 1, 3^2 1]").code == 0
    assert covers(command, "(1,2,3),(1,2,3),(1,2,3)").code == 0
    assert covers(command, "(2,3,7)").code == 2


@pytest.mark.parametrize(
    ("arguments", "lines"),
    [
        (["enumerate", TWO_GROUPS, "--group", "PSL(2,7)"], 1),
        (["enumerate", "8T37-7.1_3.3.1.1_3.3.1.1"], 1),
        (["sample", TWO_GROUPS, "--group", "8T37", "-n", 5], 5),
        (["find", TWO_GROUPS, "--group", "8T37"], 1),
    ],
)
def test_a_group_filters(covers, arguments, lines):
    found = covers(*arguments).out.splitlines()
    assert [hurwitz.monodromy(line).label for line in found] == ["8T37"] * lines


def test_a_filter_that_would_pass_through_too_many_classes_is_refused(covers):
    assert covers("enumerate", "[[1^9,3]^12]", "--group", "A12").code == 2
    assert covers("count", "[[1^9,3]^12]", "--group", "A12").code == 2
    assert covers("find", TWO_GROUPS, "--group", "S8").code == 1


def test_genus_adds_simple_branch_points(covers):
    found = json.loads(covers("count", "[[3]]", "--genus", 1, "--json").out)
    assert (found["type"], found["hurwitz_number"]) == ("[[3],[1,2]^4]", "9")


def test_verify_names_the_groups(covers):
    found = json.loads(covers("verify", "(1,2,3,4),(1,3),(1,2)(3,4)", "--json").out)
    assert (found["group"]["label"], found["deck_group"]["order"]) == ("4T3", 2)


def test_verify_checks_a_label_s_group(covers):
    cycles = str(hurwitz.find(TWO_GROUPS, group="8T36"))
    assert covers("verify", cycles, "--type", "8T36-7.1_3.3.1.1_3.3.1.1").code == 0
    assert covers("verify", cycles, "--type", "8T37-7.1_3.3.1.1_3.3.1.1").code == 1


def test_verify_offers_the_other_order_and_a_third_permutation(covers):
    from_lmfdb = "[Sym(4) | [2, 3, 4, 1], [3, 1, 4, 2], [3, 2, 4, 1]]"
    assert "give --right-to-left" in covers("verify", from_lmfdb).out
    assert "genus: 1" in covers("verify", from_lmfdb, "--right-to-left").out
    assert "--complete adds (2,3)" in covers("verify", "(1,2,3),(1,2)").out
    assert "cycles: (1,2,3),(1,2),(2,3)" in covers("verify", "(1,2,3),(1,2)", "--complete").out


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_verify_reads_a_whole_export_from_a_file_or_standard_input(covers, tmp_path, monkeypatch, encoding):
    text = covers("enumerate", "[[1,3]^4]", "--format", "magma").out
    (path := tmp_path / "all.magma").write_text(text, encoding, newline="\r\n")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(path.read_bytes())))
    for argument in (path, "-"):
        result = covers("verify", argument, "--json")
        assert (result.code, len(result.out.splitlines())) == (0, 15)
    assert "No such file" in covers("verify", tmp_path / "missing.txt").err


def test_too_many_points_are_refused(covers):
    assert "at most 200,000 branch points" in covers("find", "[[2]^4000000]").err

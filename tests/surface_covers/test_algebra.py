import json
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest

import hurwitz
from hurwitz import Gluing
from hurwitz.files import TABLES
from hurwitz.tabulation import generate

MIXED = "[[1,3],[1^4],[2^2],[4],[1^2,2]]"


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


def test_enumerate_formats(covers, tmp_path):
    expected = list(hurwitz.gluings(MIXED))
    for suffix in ("NPY", "jsonl", "txt", "m", "sage", "magma"):
        assert covers("enumerate", MIXED, "-o", tmp_path / f"all.{suffix}").code == 0
    text = {path.suffix: path.read_text("latin-1") for path in tmp_path.iterdir()}
    assert list(map(Gluing, np.load(tmp_path / "all.NPY"))) == expected
    rows = list(map(json.loads, text[".jsonl"].splitlines()))
    assert [(Gluing(row["gluing"]), row["automorphisms"]) for row in rows] == [
        (g, g.automorphisms) for g in expected
    ]
    assert list(map(Gluing.parse, text[".txt"].splitlines())) == expected
    assert covers("enumerate", MIXED).out == text[".txt"]

    sage = {"SymmetricGroup": lambda degree: lambda cycles: Gluing.parse(cycles, degree).permutations[0]}
    exec(text[".sage"], sage)
    assert list(map(Gluing, sage["gluings"])) == expected
    magma = text[".magma"].replace("S!", "").replace("Id(S)", "()").splitlines()
    assert magma[0] == "S := Sym(4);" and list(map(Gluing.parse, magma[2:-1])) == expected
    matlab = text[".m"].translate(str.maketrans("[]{}", "()[]")).replace("),(", ")(").splitlines()
    assert [Gluing.parse(re.sub(r"[\[\]]", "", line)) for line in matlab[1:-1]] == expected
    assert covers("enumerate", MIXED, "-o", tmp_path / "all.xlsx").code == 2


@pytest.mark.parametrize(
    ("kind", "limit", "shape"),
    [
        ("[[1^9,3]^12]", 7, (7, 12, 12)),
        ("[[1,3]^4]", 99, (15, 4, 4)),
        ("[[1,3]^4]", 0, (0, 4, 4)),
        ("[[2^2]^2,[1,3]]", 5, (0, 3, 4)),
    ],
)
def test_limit(covers, tmp_path, kind, limit, shape):
    assert covers("enumerate", kind, "--limit", limit, "-o", tmp_path / "out.npy").code == 0
    assert np.load(tmp_path / "out.npy").shape == shape


@pytest.mark.parametrize(("kind", "name"), [("[[1^3,3]^6]", "npy"), ("[[9]^3]", "g"), ("[[3]^3]", "m")])
def test_workers_write_the_same_bytes(covers, tmp_path, kind, name):
    one, two = tmp_path / f"one.{name}", tmp_path / f"two.{name}"
    assert (
        covers("enumerate", kind, "-o", one).code
        == covers("enumerate", kind, "-o", two, "--workers", 2).code
        == 0
    )
    assert one.read_bytes() == two.read_bytes() and len(list(tmp_path.iterdir())) == 2


def test_a_cluster_writes_the_same_bytes(tmp_path):
    distributed = pytest.importorskip("distributed")
    hurwitz.write_classes("[[1^2,3]^5]", tmp_path / "one.jsonl")
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=2, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        hurwitz.write_classes("[[1^2,3]^5]", tmp_path / "two.jsonl", scheduler=cluster.scheduler_address)
    assert (tmp_path / "one.jsonl").read_bytes() == (tmp_path / "two.jsonl").read_bytes()


@pytest.mark.skipif(not shutil.which("gap"), reason="needs GAP (Debian's gap-core)")
def test_gap_reads_the_export(covers, tmp_path):
    covers("enumerate", "[[1^2,4]^2,[1^6],[1^2,4]^2]", "-o", tmp_path / "all.g")
    script = """Read("all.g"); G := SymmetricGroup(6);;
        Print(Length(gluings), " ",
              ForAll(gluings, t -> Product(t) = () and IsTransitive(Group(t), [1..6])), " ",
              Length(Set(gluings, t -> Minimum(Orbit(G, t, OnTuples)))), " ",
              Sum(gluings, t -> 1 / Size(Centralizer(G, Group(t)))));"""
    result = subprocess.run(["gap", "-q"], input=script, cwd=tmp_path, capture_output=True, text=True)
    assert result.stdout.split() == ["164", "true", "164", "162"]


def test_orbits_and_types(covers):
    found = json.loads(covers("orbits", "[[1,3]^4]", "--json").out)
    assert found["pure_braid_orbit_sizes"] == [2, 2, 2, 3, 3, 3]
    assert found["monodromy_groups"] == [{"name": "A4", "order": 12, "primitive": True, "classes": 15}]
    assert covers("types", 4, "--genus", 0, "--exceptional").out == "[[1,3],[2^2]^2]\n"
    assert covers("types", 4).code == 2


def test_the_shipped_tables_are_what_the_search_gives(covers):
    result = covers("table", "--check")
    assert result.code == 0, result.err
    rows = json.loads((TABLES / "gluings.json").read_bytes())["rows"]
    faults = {
        (row["k"], row["d"]): row["paper"]["status"] for row in rows if row["paper"]["status"] != "valid"
    }
    assert len(rows) == 13 and faults == {(6, 3): "missing", (6, 9): "invalid"}


def test_every_tabulated_gluing_is_a_torus():
    assert hurwitz.tabulated_types() == hurwitz.uniform_types(12, 30)
    assert all(
        hurwitz.tabulated(kind).type == kind and hurwitz.tabulated(kind).genus == 1
        for kind in hurwitz.tabulated_types()
    )
    assert hurwitz.tabulated("[[5]^3]") is None


def test_check_notices_a_change(covers, tmp_path):
    small = ["table", "--max-points", 4, "--max-degree", 4, "-o", tmp_path]
    assert covers(*small).code == covers(*small, "--check").code == 0
    (tmp_path / "gluings.tex").write_text("changed")
    assert covers(*small, "--check").code == 1


def test_only_a_checkout_has_its_tables_renewed(monkeypatch, tmp_path):
    assert generate.default_folder(4, 6) is None
    monkeypatch.setattr(generate, "TABLES", tmp_path / "site-packages" / "hurwitz" / "_tables")
    assert generate.default_folder(6, 10) is None

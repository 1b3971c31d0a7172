import json
import re
import shutil
import subprocess

import numpy as np
import pytest

import hurwitz
from hurwitz import Gluing
from tests.hurwitz.cases import MIXED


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
    ("ramification", "name"), [("[[1^3,3]^6]", "npy"), ("[[9]^3]", "g"), ("[[3]^3]", "m")]
)
def test_workers_write_the_same_bytes(covers, tmp_path, ramification, name):
    one = tmp_path / f"one.{name}"
    two = tmp_path / f"two.{name}"
    assert (
        covers("enumerate", ramification, "-o", one).code
        == covers("enumerate", ramification, "-o", two, "--workers", 2).code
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


@pytest.mark.parametrize("suffix", ["txt", "jsonl", "g", "magma", "sage", "m"])
@pytest.mark.parametrize("ramification", [MIXED, "[[1]^3]", "[[2]^2]", "[[1,11],[12],[1^10,2]]"])
def test_every_text_format_is_read_back(tmp_path, suffix, ramification):
    hurwitz.write_classes(ramification, path := tmp_path / f"all.{suffix}")
    assert hurwitz.to_gluings(path.read_text()) == list(hurwitz.gluings(ramification))


@pytest.mark.skipif(not shutil.which("gap"), reason="needs GAP (Debian's gap-core)")
def test_what_gap_prints_is_read_and_right_to_left_is_its_reverse(tmp_path):
    found = hurwitz.find("[[1^21,79],[100],[1^20,80]]")
    hurwitz.save(tmp_path / "one.g", [found], right_to_left=True)
    script = """Read("one.g"); Print(Product(Reversed(gluings[1])) = (), "@", Group(gluings[1]));"""
    result = subprocess.run(["gap", "-q"], input=script, cwd=tmp_path, capture_output=True, text=True)
    is_one, printed = result.stdout.split("@")
    assert is_one == "true"
    assert Gluing.parse(printed).from_right_to_left() == found


def test_a_format_does_not_replace_a_file_of_another_kind(covers, tmp_path):
    (notes := tmp_path / "notes.md").write_text("mine")
    (mesh := tmp_path / "man.obj").write_text("v 0 0 0")
    (listed := tmp_path / "type.txt").write_text(MIXED)
    for command in ("enumerate", "find", "sample"):
        assert covers(command, MIXED, "--format", "gap", "-o", notes).code == 2
        assert covers(command, MIXED, "--format", "gap", "-o", mesh).code == 2
        assert "is an input" in covers(command, listed, "-o", listed).err
        assert covers(command, listed, "--format", "gap", "-o", tmp_path / "ours.dat").code == 0
    assert [path.read_text() for path in (notes, mesh, listed)] == ["mine", "v 0 0 0", MIXED]

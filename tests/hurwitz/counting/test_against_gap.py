"""Against the paper's Algorithm 2 in GAP, which shares no code with this package."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

import hurwitz

PEER = Path(__file__).parents[3] / "benchmarks" / "algorithm2.g"

pytestmark = pytest.mark.skipif(not shutil.which("gap"), reason="needs GAP (Debian's gap-core)")


def classes_in_gap(types):
    lists = json.dumps([ramification.partitions for ramification in types])
    script = f"Print(List({lists}, type -> Length(Alg2Lists(type, true))));"
    done = subprocess.run(["gap", "-q", "-A", PEER], input=script, capture_output=True, text=True, check=True)
    return json.loads(done.stdout)


def test_exceptional_triples():
    types = list(hurwitz.types(8, genus=0, points=3))
    empty = [triple for triple, classes in zip(types, classes_in_gap(types), strict=True) if not classes]
    assert list(hurwitz.exceptional_types(8, genus=0, points=3)) == empty != []


def test_simple_branch_points():
    cases = [("[[3,2]]", 0), ("[[4]]", 1), ("[[4,2],[3,3]]", 0), ("[[2,2],[2,2]]", 1)]
    types = [hurwitz.to_type(text, genus=genus) for text, genus in cases]
    assert [hurwitz.count(ramification).classes for ramification in types] == classes_in_gap(types)

"""Independently computed values, and Hypothesis strategies for tuples."""

import json
from pathlib import Path

import pytest
from hypothesis import assume
from hypothesis import strategies as st

from hurwitz import Gluing, Ramification
from hurwitz import permutations as perm

TRUTH = json.loads(Path(__file__).with_name("truth.json").read_bytes())
ROWS = pytest.mark.parametrize(
    "row", TRUTH["table4"] + TRUTH["mixed"], ids=lambda row: str(Ramification(row["type"]))
)
SERIES = {series["id"]: series["values"] for series in TRUTH["oeis"]}

MIXED = "[[1,3],[1^4],[2^2],[4],[1^2,2]]"


@st.composite
def tuples(draw, max_points=5, max_degree=7):
    degree = draw(st.integers(1, max_degree))
    return Gluing(draw(st.lists(st.permutations(range(degree)), min_size=1, max_size=max_points)))


@st.composite
def gluings(draw, max_points=5, max_degree=7):
    rows = draw(tuples(max_points - 1, max_degree)).permutations
    gluing = Gluing([*rows, perm.inverse(perm.product(rows))])
    assume(gluing.is_transitive)
    return gluing

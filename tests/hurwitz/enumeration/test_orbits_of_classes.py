from collections import Counter

import networkx
import numpy as np
import pytest

import hurwitz
from tests.hurwitz.cases import ROWS


@ROWS
def test_orbits_and_groups(row):
    orbits = hurwitz.braid_orbits(row["type"])
    assert orbits.pure_sizes == row["pure_braid_orbit_sizes"]
    found = Counter()
    expected = Counter()
    for group, classes in orbits.monodromy_groups().items():
        found[group.order] += classes
    for group in row["monodromy_groups"].values():
        expected[group["order"]] += group["classes"]
    assert found == expected


@pytest.mark.parametrize(
    "ramification", ["[[1,3]^4]", "[[1,4],[1^2,3],[1,4],[1^2,3]]", "[[1,5],[2,4],[1,5]]"]
)
def test_braid_orbits_against_single_moves(ramification):
    orbits = hurwitz.braid_orbits(ramification)
    reached = networkx.Graph()
    queue = [gluing.canonical() for gluing in hurwitz.gluings(ramification)]
    for gluing in queue:
        for moved in (gluing.braid(i).canonical() for i in range(gluing.points - 1)):
            queue += [moved] * (moved not in reached)
            reached.add_edge(gluing, moved)
    for component in networkx.connected_components(reached):
        indices = sorted(orbits.index(gluing) for gluing in component if gluing.type == orbits.type)
        assert indices == np.flatnonzero(orbits.full == orbits.full[indices[0]]).tolist()
    assert sorted(map(len, networkx.weakly_connected_components(orbits.graph()))) == orbits.pure_sizes

"""Cycles overrule wrong maps. The bodies are one ball, whose true maps are the identity."""

from pathlib import Path

import numpy as np
import pytest

import learning
from geometry import Mesh
from geometry.io import write_mesh
from geometry.matching.body import Body
from geometry.matching.registration import Warp
from geometry.matching.search import Finalist
from geometry.matching.spectral import Links, nearest_rows
from geometry.shapes import sphere
from learning.cycles import choose_cycles
from learning.matching.collection import sparse_graph
from learning.matching.consistent import optimise, select
from tests.geometry.matching.creatures import bent, lopsided

HALF_TURN = np.diag([-1.0, -1, 1])


@pytest.fixture(scope="module")
def ball():
    return Body.of(sphere(3))


@pytest.fixture(scope="module")
def choice():
    return choose_cycles(sparse_graph(8, 3, 0))


def turned(body, matrix, noise=0.0):
    vertices = body.mesh.vertices
    nearest = nearest_rows(vertices @ matrix, vertices)
    turns = np.broadcast_to(matrix, (len(vertices), 3, 3))
    return Warp(vertices @ matrix + noise, turns, Links(nearest, nearest), 0.0, 0.0)


def test_cycles_choose_the_right_candidate_over_a_cheaper_wrong_one(ball, choice):
    right = turned(ball, np.eye(3))
    wrong = turned(ball, HALF_TURN)
    candidates = [[Finalist(right, 0.2), Finalist(wrong, 0.25)] for _ in range(choice.graph.size)]
    misled = [choice.graph.edges.tolist().index(ends) for ends in ([0, 1], [2, 3], [5, 6])]
    for edge in misled:
        candidates[edge] = [Finalist(wrong, 0.2), Finalist(right, 0.25)]
    assert np.flatnonzero(select(choice, [ball] * 8, candidates)).tolist() == misled


def test_joint_optimisation_replaces_a_wrong_map_and_averages_noise(ball, choice):
    noises = np.random.default_rng(0).normal(0, 0.01, (choice.graph.size, 3))
    warps = [(turned(ball, np.eye(3), noise), turned(ball, np.eye(3), -noise)) for noise in noises]
    warps[3] = (turned(ball, HALF_TURN),) * 2
    after = optimise(choice, [ball] * 8, warps)
    misses = [np.linalg.norm(there.moved - ball.mesh.vertices, axis=1).mean() for there, _ in after]
    assert max(misses) < 0.03
    assert np.mean(misses) < 0.8 * np.linalg.norm(noises, axis=1).mean()


@pytest.mark.parametrize("count", [2, 3, 4, 5, 30])
def test_the_graph_is_connected_and_sparse(count):
    graph = sparse_graph(count, 3, 0)
    assert graph.component.max() == 0
    assert graph.size <= 3 * count


def test_the_command_matches_a_folder(covers, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("geometry.matching.search.FINALISTS", 3)
    rest = lopsided()
    for name, rate in ("ann", 0), ("bob", 0.15), ("cy", -0.15):
        write_mesh(f"herd/{name}.off", Mesh(bent(rest.vertices, rate), rest.faces))
    assert covers("match", "herd", "-o", "out", "--reference", "zed").code == 2
    assert covers("match", "herd", "-o", "out").code == 0
    files = sorted(Path("out").glob("[a-z]*/*.txt"))
    assert len(files) == 6
    for file in files:
        misses = np.linalg.norm(rest.vertices[np.loadtxt(file, int)] - rest.vertices, axis=1)
        assert misses.mean() < 0.025 * np.sqrt(rest.areas.sum())


def test_the_experiment_scores_each_choice_of_cycles(tmp_path):
    pytest.importorskip("torch")
    creature = lopsided()
    for number in range(3):
        write_mesh(tmp_path / f"data/{number}.off", Mesh((1 + number) * creature.vertices, creature.faces))
        np.savetxt(tmp_path / f"data/{number}.vts", 1 + np.arange(len(creature.vertices)), "%d")
    report = learning.reproduce("matching", tmp_path / "data", "quick", tmp_path / "run", points=50)
    errors = [figures[0] for name, figures in report.items() if name.startswith("by graph")]
    assert len(errors) == 4
    assert max(errors) < 0.03

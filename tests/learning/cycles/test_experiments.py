import json

import numpy as np
import pytest
import trimesh

from geometry.io import write_mesh
from geometry.mesh import Mesh

pytest.importorskip("torch")

import learning.cycles as lc
from learning.cycles.experiments import functional
from learning.cycles.experiments.rendering import RADIUS, Cameras

METHODS = ["no cycles", "fundamental basis", "uniform weights", "optimised weights"]


def lump(seed):
    """A lopsided ball in a slightly different shape, with its vertices shuffled; and where each one went."""
    ball = trimesh.creation.icosphere(3)
    rng = np.random.default_rng(seed)
    peaks = np.array([[1, 0, 0], [0, 1, 0], [-0.6, 0, 0.8]])
    heights = 1 + np.exp(8 * (ball.vertices @ peaks.T - 1)) @ ([1.6, 1.1, 0.7] + 0.02 * rng.normal(size=3))
    place = rng.permutation(len(heights))
    return Mesh((ball.vertices * heights[:, None])[place.argsort()], place[ball.faces]), place


@pytest.fixture(params=["points", "labels"])
def collection(request, tmp_path):
    folder = tmp_path / request.param
    folder.mkdir()
    for seed in range(5):
        mesh, place = lump(seed)
        write_mesh(folder / f"{seed}.off", mesh)
        if request.param == "points":
            np.savetxt(folder / f"{seed}.vts", place + 1, "%d")
        else:
            np.savetxt(folder / f"{seed}.txt", mesh.vertices[mesh.faces].mean(axis=1).argmax(axis=1), "%d")
    return folder


def test_correspondence(covers, collection, tmp_path):
    options = "--preset", "quick", "-o", tmp_path / "run", "--cache", tmp_path / "cache"
    assert covers("reproduce", "correspondence", "--data", collection, *options).code == 0
    methods = json.loads((tmp_path / "run" / "metrics.json").read_text())["methods"]
    assert list(methods) == METHODS
    assert all(scores["mean_error"] < 0.03 and scores["curve"][-1] > 95 for scores in methods.values())
    assert ("label_accuracy" in methods["no cycles"]) == (collection.name == "labels")
    assert (tmp_path / "run" / "curves.png").exists()


def test_cycles_repair_wrong_functional_maps():
    graph = lc.random_graph(12, 6)
    rng = np.random.default_rng(0)
    frames = functional.nearest_rotation(rng.normal(size=(12, 6, 6)))
    truth = frames[graph.edges[:, 1]] @ frames[graph.edges[:, 0]].mT
    spoiled = truth.copy()
    spoiled[::10, :3] *= -1
    options = {"strength": 10, "steps": 200, "batch": 128, "device": "cpu", "seed": 0}
    assert np.abs(functional.optimise(lc.choose_cycles(graph), spoiled, **options) - truth).max() < 0.1


def test_rendered_points_lie_on_the_surface_and_on_their_pixels():
    ball = trimesh.creation.icosphere(3)
    cameras = Cameras(np.array([0.0, 70]), np.array([10.0, 30]), 32)
    images, points = cameras.render(
        Mesh(np.array(ball.vertices), np.array(ball.faces)), 50, np.random.default_rng(0)
    )
    assert np.linalg.norm(points, axis=-1) == pytest.approx(RADIUS, rel=0.01)
    pixels = (cameras.project(points[1])[1] + 1) * 16 - 0.5
    assert pixels == pytest.approx(pixels.round(), abs=1e-3)
    assert images[1][tuple(pixels.round().astype(int).T[::-1])].all()
    assert (cameras.project(np.array([0, 0, 0.1]))[:, 1] < 0).all()  # Up is towards row 0.


def test_views(covers, tmp_path):
    for seed in range(10):
        write_mesh(tmp_path / "lumps" / f"{seed}.off", lump(seed)[0])
    arguments = "reproduce", "views", "--data", tmp_path / "lumps", "-o", tmp_path / "run", "--preset"
    assert covers(*arguments, "quick").code == 0
    metrics = json.loads((tmp_path / "run" / "metrics.json").read_text())
    assert list(metrics["methods"]) == ["no motion", *METHODS]
    assert "stand-in for PASCAL3D" in metrics["data"]
    assert all(metrics[f"mean error, {name}"] < 0.8 * metrics["mean error, no motion"] for name in METHODS)
    assert "has 10 meshes" in covers(*arguments, "cpu").err

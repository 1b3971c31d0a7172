import itertools
import json

import numpy as np
import pytest
import trimesh

from geometry.io import write_mesh
from geometry.mesh import Mesh

pytest.importorskip("torch")
pytest.importorskip("safetensors")

import learning
import learning.cycles as lc
from learning.cycles.experiments import functional, view_networks
from learning.cycles.experiments.collection import KnownMeshes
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


def write_collection(folder, truth, names):
    for seed, name in enumerate(names):
        mesh, place = lump(seed)
        write_mesh(folder / f"{name}.off", mesh)
        if truth == "points":
            np.savetxt(folder / f"{name}.vts", place + 1, "%d")
        else:
            np.savetxt(folder / f"{name}.txt", mesh.vertices[mesh.faces].mean(axis=1).argmax(axis=1), "%d")
    return folder


@pytest.mark.parametrize("truth", ["points", "labels"])
def test_correspondence(covers, truth, tmp_path):
    collection = write_collection(tmp_path / "lumps", truth, range(5))
    options = "--preset", "quick", "-o", tmp_path / "run", "--cache", tmp_path / "cache"
    assert covers("reproduce", "correspondence", "--data", collection, *options).code == 0
    methods = json.loads((tmp_path / "run" / "metrics.json").read_text())["methods"]
    assert list(methods) == METHODS
    assert all(scores["mean_error"] < 0.03 and scores["curve"][-1] > 95 for scores in methods.values())
    assert ("label_accuracy" in methods["no cycles"]) == (truth == "labels")
    assert (tmp_path / "run" / "curves.png").exists()
    other_seed = covers("reproduce", "correspondence", "--data", collection, *options, "--seed", 1)
    assert "holds another run" in other_seed.err


def test_cycles_mend_the_wrong_matches_of_a_collection(monkeypatch, tmp_path):
    estimate = functional.estimate
    calls = itertools.count()

    def sometimes_wrong(source, target):
        return estimate(source, target) * (-1 if next(calls) % 8 == 7 else 1)

    monkeypatch.setattr(functional, "estimate", sometimes_wrong)
    collection = write_collection(tmp_path / "lumps", "points", range(7))
    settings = {"neighbours": 6, "pairs": 21, "steps": 150, "basis": 8, "cache": tmp_path / "cache"}
    report = learning.reproduce("correspondence", collection, "quick", tmp_path / "run", **settings)
    errors = {name: scores["mean_error"] for name, scores in report.methods.items()}
    assert errors["uniform weights"] < errors["no cycles"] / 2
    assert errors["optimised weights"] < errors["no cycles"] / 2


def test_the_shapes_that_the_settings_were_chosen_on_are_left_out(tmp_path):
    names = [f"tr_reg_{number:03}" for number in range(27, 33)]
    collection = KnownMeshes.find(write_collection(tmp_path / "all", "points", names), 0)
    assert [path.stem for path in collection.meshes] == names[3:]
    assert (collection.left_out, collection.tuning_shapes) == (3, 0)
    assert KnownMeshes.find(write_collection(tmp_path / "few", "points", names[:4]), 0).tuning_shapes == 3


def test_a_users_file_in_the_run_folder_is_kept(covers, tmp_path):
    collection = write_collection(tmp_path / "lumps", "points", range(3))
    (tmp_path / "curves.png").write_text("mine")
    result = covers("reproduce", "correspondence", "--data", collection, "--preset", "quick", "-o", tmp_path)
    assert (result.code, (tmp_path / "curves.png").read_text()) == (2, "mine")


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


def test_cycles_teach_the_networks_that_have_no_ground_truth(monkeypatch, tmp_path):
    errors = view_networks.Scenes.errors

    def forwards_only(scenes, matcher, objects):
        source, target = matcher.poses
        found = errors(scenes, matcher, objects)
        return 0 * found if source > target and found.requires_grad else found

    monkeypatch.setattr(view_networks.Scenes, "errors", forwards_only)
    for seed in range(10):
        write_mesh(tmp_path / "lumps" / f"{seed}.off", lump(seed)[0])
    report = learning.reproduce("views", tmp_path / "lumps", "quick", tmp_path / "run", steps=50)
    for name in METHODS[1:]:
        assert report.methods[name]["mean_error"] < 0.7 * report.methods["no cycles"]["mean_error"]

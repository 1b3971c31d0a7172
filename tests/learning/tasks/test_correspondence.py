"""Learned matching, on poses of a lopsided creature whose vertices are shuffled."""

import json
import shutil

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import learning
from geometry import Mesh
from geometry.io import read_mesh, write_mesh
from geometry.matching.errors import errors_on
from geometry.shapes import sphere
from hurwitz.errors import InputError
from learning.matching import match_learned
from tests.geometry.matching.creatures import bent, lopsided

pytestmark = pytest.mark.usefixtures("learning_extra")

SETTINGS = {"widths": (24, 32), "steps": 150, "epochs": 1, "rate": 0.01}


def pose(seed):
    """A mesh, and where each of the rest pose's vertices is in it."""
    rest = lopsided()
    generator = np.random.default_rng(seed)
    points = Rotation.random(random_state=seed).apply(bent(rest.vertices, generator.uniform(-0.2, 0.2)))
    order = generator.permutation(len(points))
    return Mesh(points[order] * (1 + seed), order.argsort()[rest.faces]), order.argsort()


@pytest.fixture(scope="module")
def poses(tmp_path_factory):
    folder = tmp_path_factory.mktemp("poses")
    (folder / "corres").mkdir()
    for seed in range(7):
        mesh, vertices = pose(seed)
        write_mesh(folder / ("test" if seed < 2 else "train") / f"pose{seed}.off", mesh)
        np.savetxt(folder / "corres" / f"pose{seed}.vts", vertices + 1, "%d")
    return folder


@pytest.fixture(scope="module")
def run(poses, small, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    learning.train(poses, out=folder, workers=1, **small | SETTINGS)
    return folder


def test_files_of_points_make_a_run_whose_saved_matches_give_its_score(run):
    metrics = json.loads((run / "metrics.json").read_text())
    assert (metrics["task"], metrics["scored_pairs"], metrics["swapped_pairs"]) == ("correspondence", 2, 0)
    assert metrics["counts"] == {"train": 3, "validation": 2, "test": 2}
    assert metrics["error"] < 8  # A random match has about 40.
    saved = np.loadtxt(run / "test_predictions/test/pose0/test/pose1.txt", int)
    target, truth = pose(1)
    scored = np.random.default_rng(0).permutation(len(truth))[:1000]  # The run's own sample of the points.
    error = 100 * errors_on(target, truth[scored], saved[pose(0)[1][scored]]).mean()
    assert metrics["pairs"]["test/pose0.off"]["test/pose1.off"] == pytest.approx(error, abs=0.1)


def test_a_run_matches_pairs_and_folders_alike(covers, poses, run, tmp_path):
    first, second = sorted((poses / "test").iterdir())
    saved = np.loadtxt(run / "test_predictions/test/pose0/test/pose1.txt", int)
    result = covers("match", first, second, "--run", run, "-o", tmp_path / "pair.txt")
    assert "described match" in result.err
    assert covers("match", poses / "test", "--run", run, "-o", tmp_path / "all").code == 0
    for path in ("pair.txt", "all/pose0/pose1.txt"):
        assert (np.loadtxt(tmp_path / path, int) == saved).mean() > 0.98
    assert match_learned(run, read_mesh(first), second, landmarks=[[3, 40]]).vertices[3] == 40


def test_a_run_is_scored_again_and_labels_its_patches(covers, poses, run, tmp_path):
    trained = json.loads((run / "metrics.json").read_text())
    assert learning.evaluate(run, poses, workers=1).error == pytest.approx(trained["error"], abs=0.01)
    mesh = poses / "test/pose0.off"
    assert covers("predict", run, mesh, "-o", tmp_path, "--on", "vertices", "--picture").code == 0
    assert len(np.unique(np.loadtxt(tmp_path / "pose0.predicted.txt"))) > 50


def test_meshes_with_the_same_triangles_need_no_files(small, tmp_path):
    rest = lopsided()
    meshes = [Mesh(bent(rest.vertices, rate), rest.faces) for rate in (0, 0.1, 0.2)]
    samples = [learning.Sample(f"{number}", mesh) for number, mesh in enumerate(meshes)]
    options = {"task": "correspondence", "workers": 1} | small | SETTINGS
    assert learning.train(samples, out=tmp_path / "run", **options).error < 10
    with pytest.raises(InputError, match="have different triangles"):
        learning.train([*samples, learning.Sample("other", pose(0)[0])], out=tmp_path / "other", **options)
    with pytest.raises(InputError, match="three meshes"):
        learning.train(samples[:2], out=tmp_path / "other", **options)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda data: (data / "corres/pose3.vts").unlink(), "no file named pose3.vts"),
        (lambda data: (data / "corres/pose3.vts").write_text("0\n1\n"), "from 1 to"),
        (lambda data: (data / "corres/pose3.vts").write_text("1\n2\n"), "has 2 corresponding points"),
        (lambda data: (data / "corres/pose1.vts").write_text("1\n2\n"), "has 2 corresponding points"),
        (lambda data: (data / "test/pose1.off").unlink(), "alone in its split"),
    ],
)
def test_bad_points_are_refused_before_training(covers, poses, tmp_path, spoil, message):
    spoil(shutil.copytree(poses, tmp_path / "data"))
    result = covers("train", tmp_path / "data", "--task", "correspondence", "-o", tmp_path / "run")
    assert (result.code, result.err.count("\n")) == (2, 1)
    assert message in result.err
    assert not (tmp_path / "run").exists()


def test_another_task_cannot_match(eggs, small, tmp_path):
    learning.train(eggs, out=tmp_path, workers=1, **small | {"steps": 2})
    with pytest.raises(InputError, match="a segmentation run cannot match"):
        match_learned(tmp_path, sphere(1), sphere(1))


def test_faust_is_split_by_person(covers, data, monkeypatch, tmp_path):
    from learning.training import runner

    def stop(task, recipe, collection, request):
        tested = [sample.name for sample in collection.samples if sample.split == "test"]
        assert all(sample.mesh.exists() and sample.target.path.exists() for sample in collection.samples)
        raise InputError(f"{task.name}: {len(collection.samples)} shapes, {tested[0]} to {tested[-1]}")

    monkeypatch.setattr(runner, "run", stop)
    result = covers("reproduce", "faust", "--data", data("faust_remeshed") / "bcicp", "-o", tmp_path)
    assert "correspondence: 100 shapes, tr_reg_080 to tr_reg_099" in result.err
    assert (
        "expected the remeshed FAUST" in covers("reproduce", "faust", "--data", tmp_path, "-o", tmp_path).err
    )

import json
import runpy
import shutil
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("accelerate")
pytest.importorskip("timm")

import torch

import geometry
import learning
from geometry.io import write_mesh
from geometry.shapes import sphere
from learning.tasks.segmentation import PRESETS, Segmentation
from learning.training.checkpoints import MODEL, STATE, read_card
from learning.training.settings import choose


def test_a_folder_is_learned_and_the_checkpoint_describes_it(trained):
    metrics = json.loads((trained / "metrics.json").read_text())
    card = read_card(trained)
    assert metrics["counts"] == {"train": 3, "validation": 1, "test": 1}
    assert list(metrics["meshes"]) == ["test/egg0.off"]
    assert min(metrics["face_accuracy"], metrics["area_accuracy"]) > 0.85
    assert (card["labels"], card["classes"]) == ([3, 10], ["middle", "$end_"])
    assert card["recipe"]["type"] == "auto"
    assert set(card["inputs"]["mean"]) == set(card["recipe"]["features"])
    assert (trained / "segmentations.png").exists()


def test_the_saved_predictions_give_the_reports_scores(trained, egg):
    metrics = json.loads((trained / "metrics.json").read_text())
    predicted = np.loadtxt(trained / "test_predictions/test/egg0.predicted.txt") == 10
    true = egg(0)[1] == 10
    assert metrics["face_accuracy"] == pytest.approx(np.mean(predicted == true))
    assert metrics["iou"]["$end_"] == (predicted & true).sum() / (predicted | true).sum()
    assert metrics["dice"]["$end_"] == 2 * (predicted & true).sum() / (predicted.sum() + true.sum())
    assert metrics["confusion"][1][0] == (true & ~predicted).sum()


def test_a_rerun_only_evaluates(covers, eggs, trained, sets, small):
    before = (trained / STATE).stat().st_mtime_ns
    result = covers("train", eggs, "-o", trained, *sets(**small))
    assert result.code == 0
    assert "face_accuracy" in result.out
    assert "class middle: IoU" in result.out
    assert (trained / STATE).stat().st_mtime_ns == before


def test_other_test_data_leaves_the_checkpoint_identical(eggs, egg, trained, small, tmp_path):
    data = shutil.copytree(eggs, tmp_path / "data", ignore=shutil.ignore_patterns("test"))
    for seed in (7, 8):
        mesh, labels = egg(seed)
        write_mesh(data / f"test_set/other{seed}.off", mesh)
        np.savetxt(data / f"test_set/other{seed}.txt", 13 - labels, "%d")
    assert learning.train(data, "quick", tmp_path / "run", **small).counts["test"] == 2
    assert (tmp_path / "run" / MODEL).read_bytes() == (trained / MODEL).read_bytes()


def test_mistakes_are_named_before_any_map_is_made(covers, eggs, sets, tmp_path):
    def message(*arguments):
        result = covers(*arguments, "-o", tmp_path / "run", "--cache", tmp_path / "cache")
        assert (result.code, result.err.count("\n")) == (2, 1)
        assert not (tmp_path / "cache").exists()
        return result.err

    def with_file(name, text):
        data = shutil.copytree(eggs, tmp_path / "changed", dirs_exist_ok=True)
        (data / name).write_text(text)
        return data

    assert "holds no meshes" in message("reproduce", "humans", "--data", tmp_path)
    assert "expected 1 to 8" in message("reproduce", "humans", "--data", eggs)
    assert "multiple of the network's stride" in message("train", eggs, *sets(size=35))
    assert "cannot be split into 3" in message("train", eggs, *sets(members=3))
    assert "no network 'resnet1'" in message("train", eggs, *sets(network="resnet1"))
    assert "test_vit" in message("train", eggs, *sets(network="test_vit"))
    assert "egg0.txt: 2 values" in message("train", with_file("test/egg0.txt", "3\n10\n"))
    assert "label 4, which no training mesh has" in message("train", with_file("test/egg0.txt", "4\n" * 320))
    assert "classes.txt has 3 names" in message("train", with_file("classes.txt", "a\nb\nc\n"))
    assert "is the same mesh as" in message(
        "train", with_file("test/egg0.off", (eggs / "train/egg1.off").read_text())
    )
    (tmp_path / "run").mkdir()
    (tmp_path / "run/metrics.json").write_text('{"mine": 1}')
    assert "metrics.json is in the way" in message("train", eggs)


def test_unlabelled_vertices_count_in_neither_loss_nor_score(egg, small, tmp_path):
    true = np.where(np.abs(sphere(2).vertices[:, 2]) > 0.5, 10, 3)
    scribbles = np.where(np.random.default_rng(0).random((5, len(true))) < 0.7, -1, true)
    samples = [
        learning.Sample(f"egg{seed}", egg(seed)[0], "train" if seed else "test", target=scribbles[seed])
        for seed in range(5)
    ]
    report = learning.train(samples, out=tmp_path, **small)
    prediction = learning.load(tmp_path).predict(egg(0)[0])
    labelled = scribbles[0] != -1
    assert (report.on, prediction.labels) == ("vertices", (3, 10))
    assert np.sum(report.confusion) == labelled.sum()
    assert report.vertex_accuracy == pytest.approx(np.mean((prediction.vertices == true)[labelled]))
    assert np.mean(prediction.vertices == true) > 0.85


def test_folds_score_every_training_mesh_once(covers, eggs, sets, small, tmp_path):
    assert covers("train", eggs, "-o", tmp_path, "--folds", 2, *sets(**small | {"steps": 4})).code == 0
    folds = [json.loads((tmp_path / f"fold-{fold}/metrics.json").read_text()) for fold in range(2)]
    assert sorted(name for fold in folds for name in fold["meshes"]) == [
        f"train/egg{n}.off" for n in range(1, 5)
    ]
    mean = json.loads((tmp_path / "metrics.json").read_text())["face_accuracy"]
    assert mean == pytest.approx(np.mean([fold["face_accuracy"] for fold in folds]))
    assert (
        "another run"
        in covers("train", eggs, "-o", tmp_path, "--folds", 3, *sets(**small | {"steps": 4})).err
    )


@pytest.mark.parametrize("name", ["unet", "paper", "resnet10t"])
def test_each_network_commutes_with_shifts_unless_padded_with_zeros(name):
    image = torch.randn(1, 3, 64, 64, generator=torch.Generator().manual_seed(0))
    for periodic in (True, False):
        task = Segmentation(
            choose(PRESETS, "quick", network=name, periodic=periodic), "faces", (0, 1), ("a", "b")
        )
        network = task.build_network(3, pretrained=False).eval()
        with torch.no_grad():
            difference = network(image.roll(32, -1)) - network(image).roll(32, -1)
        assert (difference.abs().max() < 1e-5) == periodic


def test_an_ensembles_members_learn_apart_and_vote_together(eggs, small, tmp_path):
    metrics = learning.train(eggs, "cpu", tmp_path, **small | {"batch": 8, "members": 2})
    network = learning.load(tmp_path).network
    image = torch.randn(2, 49, 32, 32)
    assert metrics["face_accuracy"] > 0.85
    first, second = (member(image) for member in network)
    assert not torch.allclose(first, second, atol=0.01)
    torch.testing.assert_close(network(image), (first + second) / 2)
    network.train()(image)[0].sum().backward()
    assert [bool(member.head.bias.grad.any()) for member in network] == [True, False]


def test_the_dataset_serves_a_users_own_loop(eggs, tmp_path, capsys):
    train = learning.SegmentationDataset(eggs, size=32, maps=1, forms=2)
    images, classes = next(iter(torch.utils.data.DataLoader(train, batch_size=3)))
    assert images.shape == (3, train.channels, 32, 32)
    assert classes.unique().tolist() == [0, 1]
    assert not torch.equal(train[0][0], train[0][0])
    runpy.run_path(str(Path(__file__).parents[3] / "examples/own_network.py"))["main"](eggs, tmp_path)
    assert float(capsys.readouterr().out.split()[1].rstrip("%")) > 85


def test_a_dataset_takes_pairs_in_memory_and_torch_ignores_their_unlabelled_faces(egg):
    pairs = [(mesh, np.where(np.arange(320) < 40, -1, labels)) for mesh, labels in map(egg, range(3))]
    held = learning.SegmentationDataset(pairs, "validation", size=32)
    assert held[0][1].unique().tolist() == [-100, 0, 1]
    assert held.surface(0)[1][:40].tolist() == [-100] * 40


def test_assemblies_get_a_feature_that_sees_across_pieces(eggs, small, tmp_path):
    from benchmarks.furniture import assembled, boxes
    from learning.data.features import vertex_features
    from learning.data.forms import Form

    chairs = [assembled(boxes(np.random.default_rng(seed))[:5]) for seed in range(2)]
    brief = small | {"steps": 2, "workers": 1}
    assert "surroundings" in learning.train(chairs, out=tmp_path / "chairs", **brief).recipe["features"]
    assert "surroundings" not in learning.train(eggs, out=tmp_path / "eggs", **brief).recipe["features"]

    def measured(mesh):
        return vertex_features(Form.of(geometry.Surface.unchanged(mesh)), ["surroundings"])["surroundings"]

    man = geometry.shapes.figure(2)
    turned = geometry.Mesh(5 * man.vertices[:, [1, 2, 0]] + 3, man.faces)
    np.testing.assert_allclose(measured(turned), measured(man), atol=1e-4)

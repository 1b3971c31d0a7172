import json
import pickle
import shutil
from types import SimpleNamespace

import numpy as np
import pytest
import trimesh

import geometry
import learning
from geometry.io import write_mesh
from geometry.shapes import subdivide
from hurwitz.errors import InputError

pytestmark = pytest.mark.usefixtures("learning_extra")


def test_predict_needs_only_the_checkpoint_and_repeats_the_score(covers, eggs, egg, trained, tmp_path):
    shutil.copy(trained / "model.safetensors", tmp_path)
    out = shutil.copytree(eggs / "test", tmp_path / "meshes")
    result = covers("predict", tmp_path, out, "-o", out)
    assert result.code == 0
    assert "no repairs; 0.0% starved" in result.err
    labels = np.loadtxt(out / "egg0.predicted.txt")
    true = np.loadtxt(out / "egg0.txt")
    assert true.tolist() == egg(0)[1].tolist()
    assert np.mean(labels == true) == pytest.approx(
        json.loads((trained / "metrics.json").read_text())["face_accuracy"]
    )
    colours = trimesh.load(out / "egg0.predicted.ply", process=False).visual.face_colors
    assert len(np.unique(np.column_stack([labels, colours]), axis=0)) == len(np.unique(colours, axis=0)) == 2


def test_predict_labels_the_files_own_polygons_and_goes_past_a_bad_mesh(covers, trained, tmp_path):
    corners = "\n".join(f"v {x} {y} {3 * z}" for x in (0, 1) for y in (0, 1) for z in (0, 1))
    (tmp_path / "box.obj").write_text(f"{corners}\nf 1 2 4 3\nf 5 7 8 6\nf 1 5 6 2\nf 3 4 8 7\nf 1 3 7 5\n")
    (tmp_path / "bad.off").write_text("OFF\n")
    result = covers(
        "predict", trained, tmp_path / "bad.off", tmp_path / "box.obj", "-o", tmp_path, "--confidence"
    )
    assert result.code == 2
    assert "bad.off" in result.err
    assert "closed 1 hole" in result.err
    assert np.loadtxt(tmp_path / "box.predicted.txt").shape == (5,)
    assert np.loadtxt(tmp_path / "box.predicted.confidence.txt").shape == (5,)


def test_one_path_is_predicted_at_once_on_vertices_and_no_users_file_is_replaced(eggs, trained, tmp_path):
    mesh = str(eggs / "test/egg0.off")
    learning.predict(trained, mesh, tmp_path, on="vertices", confidence=True, picture=True)
    prediction = learning.load(trained).predict(mesh)
    assert np.loadtxt(tmp_path / "egg0.predicted.txt").tolist() == prediction.vertices.tolist()
    confidence = np.loadtxt(tmp_path / "egg0.predicted.confidence.txt")
    np.testing.assert_allclose(confidence, prediction.vertex_probabilities.max(axis=1), rtol=1e-6)
    assert (tmp_path / "egg0.predicted.png").read_bytes()[:4] == b"\x89PNG"
    (tmp_path / "egg0.predicted.txt").write_text("corrected by hand")
    [result] = learning.predict(trained, mesh, tmp_path)
    assert "in the way" in result.error
    assert (tmp_path / "egg0.predicted.txt").read_text() == "corrected by hand"


def test_a_model_takes_meshes_in_memory(trained, egg):
    import torch

    model = learning.load(trained)
    mesh, true = egg(0)
    prediction = model.predict((mesh.vertices, mesh.faces))
    assert isinstance(model.network, torch.nn.Module)
    assert np.mean(prediction.faces == true) > 0.85
    assert (prediction.probabilities.shape, prediction.embedding.shape) == ((320, 2), (320, 8))
    assert (prediction.vertices.shape, prediction.vertex_embedding.shape) == ((162,), (162, 8))
    np.testing.assert_allclose(prediction.vertex_probabilities.sum(axis=1), 1, rtol=1e-5)
    assert repr(prediction).startswith("Prediction(2 of 2 classes on 320 faces")
    geometric = SimpleNamespace(pos=torch.tensor(mesh.vertices), face=torch.tensor(mesh.faces.T))
    for other in (trimesh.Trimesh(mesh.vertices, mesh.faces, process=False), geometric):
        assert np.array_equal(model.predict(other).faces, prediction.faces)


def test_a_mesh_far_finer_than_its_image_is_simplified_and_still_labelled_face_by_face(trained, egg):
    mesh, true = egg(0)
    for _ in range(3):
        mesh = subdivide(mesh)
        true = true.repeat(4)
    prediction = learning.load(trained).predict((mesh.vertices, mesh.faces[:-1]))
    assert "simplified to 2,048 vertices" in prediction.repairs
    assert np.mean(prediction.faces == true[:-1]) > 0.8


def test_a_starved_mesh_is_refused_unless_that_is_allowed(
    covers, eggs, trained, sets, small, tmp_path, monkeypatch
):
    monkeypatch.setattr(geometry.SurfaceMap, "starved_share", 0.125)
    refused = covers("predict", trained, eggs / "test/egg0.off", "-o", tmp_path)
    assert (refused.code, "12.5% of the surface is starved" in refused.err) == (2, True)
    allowed = covers("predict", trained, eggs / "test/egg0.off", "-o", tmp_path, "--allow-loss", 0.13)
    assert (allowed.code, "12.5% starved" in allowed.err) == (0, True)
    train = ["train", eggs, "--cache", tmp_path / "cache", *sets(**small | {"steps": 2, "votes": 1})]
    assert "--allow-loss 0.13" in covers(*train, "-o", tmp_path / "run").err
    assert "starved_share: 0.125" in covers(*train, "-o", tmp_path / "run", "--allow-loss", 0.13).out
    assert covers(*train, "-o", tmp_path / "chosen", *sets(gluing="[[2]^4]")).code == 0


def test_evaluate_scores_the_test_split_or_else_everything(covers, eggs, trained, tmp_path):
    before = (trained / "metrics.json").read_text()
    scores = json.loads(covers("evaluate", trained, eggs, "--json").out)
    assert scores["confusion"] == json.loads(before)["confusion"]
    write_mesh(tmp_path / "data/one.ply", geometry.read_mesh(eggs / "train/egg1.off"))
    shutil.copy(eggs / "train/egg1.txt", tmp_path / "data/one.txt")
    report = learning.evaluate(trained, tmp_path / "data", tmp_path / "scored")
    assert (report.scored_on, list(report.meshes)) == ("all", ["one.ply"])
    assert (tmp_path / "scored/all_predictions/one.predicted.txt").exists()
    with pytest.raises(InputError, match="holds another run"):
        learning.evaluate(trained, eggs, trained)
    assert (trained / "metrics.json").read_text() == before


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda card, _: card.update(task="juggling"), "its task is 'juggling'"),
        (lambda card, _: card.update(format_version=99), "later release"),
        (lambda card, _: card["inputs"].update(feature_version=7), "features of version 7"),
        (lambda card, _: card["recipe"].pop("votes"), "lacks the setting 'votes'"),
        (lambda card, _: card.pop("labels"), "lacks 'labels'"),
        (lambda card, _: card["inputs"]["mean"].update(radius=[float("nan")]), "not finite"),
        (lambda card, _: card["recipe"].update(widths=[8, 24]), "do not fit its card"),
        (lambda _, weights: weights["head.bias"].fill_(float("inf")), "head.bias is not finite"),
    ],
)
def test_a_damaged_checkpoint_is_refused_with_its_fault(trained, tmp_path, damage, message):
    from safetensors.torch import save_file

    from learning.training.checkpoints import read_card, read_weights

    card = read_card(trained)
    weights = read_weights(trained)
    damage(card, weights)
    save_file(weights, tmp_path / "model.safetensors", {"card": json.dumps(card)})
    with pytest.raises(InputError, match=message):
        learning.load(tmp_path)


def test_a_model_can_be_sent_to_another_process(trained, egg):
    model = learning.load(trained)
    copy = pickle.loads(pickle.dumps(model))
    assert np.array_equal(copy.predict(egg(0)[0]).probabilities, model.predict(egg(0)[0]).probabilities)

import json
import runpy
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("accelerate")
pytest.importorskip("timm")

import torch
import trimesh
from scipy.spatial.transform import Rotation

import geometry
import learning
from geometry.io import write_mesh
from geometry.shapes import sphere, subdivide
from learning.data import cache
from learning.data.features import VECTORS, _girth, vertex_features
from learning.data.inputs import EVERY_FACE, Augmentation, Inputs
from learning.segmentation import data
from learning.segmentation.networks import PaperUNet
from learning.segmentation.recipes import PRESETS
from learning.segmentation.segmenter import Segmenter, build_network
from learning.training import runs

SMALL = {
    "size": 32,
    "widths": "8,16",
    "steps": 60,
    "epochs": 2,
    "batch": 4,
    "maps": 1,
    "forms": 2,
    "votes": 2,
    "rate": 0.02,
}
COVER = cache.Cover(size=32)


def sets(**settings):
    return [word for name, value in settings.items() for word in ("--set", f"{name}={value}")]


def egg(seed):
    """A long, uneven shape, labelled 10 at its ends and 3 between them."""
    ball, generator = sphere(2), np.random.default_rng(seed)
    points = ball.vertices * (1 + 0.02 * generator.normal(size=(len(ball.vertices), 1)))
    points = Rotation.random(random_state=seed).apply(points * [1, 1.2, generator.uniform(2.5, 3)])
    ends = np.abs(ball.vertices[ball.faces, 2].mean(axis=1)) > 0.5
    return geometry.Mesh(points * 10.0**seed, ball.faces), np.where(ends, 10, 3)


@pytest.fixture(scope="module")
def eggs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("eggs")
    for seed in range(5):
        mesh, labels = egg(seed)
        write_mesh(path := folder / ("train" if seed else "test") / f"egg{seed}.off", mesh)
        np.savetxt(path.with_suffix(".txt"), labels, "%d")
    (folder / "classes.txt").write_text("middle\n$end_\n")
    return folder


@pytest.fixture(scope="module", autouse=True)
def own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("COVERS_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="module")
def trained(eggs, tmp_path_factory):
    out = tmp_path_factory.mktemp("run")
    learning.train(eggs, "quick", out, **SMALL | {"widths": (8, 16)})
    return out


def test_a_folder_is_learned_and_the_checkpoint_describes_it(trained):
    metrics, card = json.loads((trained / "metrics.json").read_text()), runs.read_card(trained)
    assert metrics["counts"] == {"train": 3, "validation": 1, "test": 1}
    assert list(metrics["meshes"]) == ["test/egg0.off"]
    assert min(metrics["face_accuracy"], metrics["area_accuracy"]) > 0.85
    assert (card["labels"], card["classes"]) == ([3, 10], ["middle", "$end_"])
    assert card["recipe"]["gluing"] == "[[1^5,5]^5]"
    assert set(card["inputs"]["mean"]) == set(card["recipe"]["features"])
    assert (trained / "segmentations.png").exists()


def test_a_rerun_only_evaluates(covers, eggs, trained):
    before = (trained / runs.STATE).stat().st_mtime_ns
    result = covers("train", eggs, "-o", trained, *sets(**SMALL))
    assert result.code == 0
    assert "face_accuracy" in result.out
    assert (trained / runs.STATE).stat().st_mtime_ns == before


def test_predict_needs_only_the_checkpoint_and_repeats_the_score(covers, eggs, trained, tmp_path):
    shutil.copy(trained / runs.MODEL, tmp_path)
    shutil.copytree(eggs / "test", out := tmp_path / "meshes")
    assert covers("predict", tmp_path, out / "egg0.off", "-o", out).code == 0
    labels, truth = np.loadtxt(out / "egg0.predicted.txt"), np.loadtxt(out / "egg0.txt")
    assert truth.tolist() == egg(0)[1].tolist()
    assert np.mean(labels == truth) == json.loads((trained / "metrics.json").read_text())["face_accuracy"]
    colours = trimesh.load(out / "egg0.predicted.ply", process=False).visual.face_colors
    assert len(np.unique(np.column_stack([labels, colours]), axis=0)) == len(np.unique(colours, axis=0)) == 2


def test_predict_labels_the_files_own_faces_and_goes_past_a_bad_mesh(covers, trained, tmp_path):
    corners = "\n".join(f"v {x} {y} {3 * z}" for x in (0, 1) for y in (0, 1) for z in (0, 1))
    (tmp_path / "box.obj").write_text(f"{corners}\nf 1 2 4 3\nf 5 7 8 6\nf 1 5 6 2\nf 3 4 8 7\nf 1 3 7 5\n")
    (tmp_path / "bad.off").write_text("OFF\n")
    result = covers("predict", trained, tmp_path / "bad.off", tmp_path / "box.obj", "-o", tmp_path)
    assert result.code == 2
    assert "bad.off" in result.err
    assert np.loadtxt(tmp_path / "box.predicted.txt").shape == (5,)


def test_mistakes_are_named_before_any_map_is_made(covers, eggs, tmp_path):
    def message(*arguments):
        result = covers(*arguments, "-o", tmp_path / "run", "--cache", tmp_path / "cache")
        assert (result.code, result.err.count("\n")) == (2, 1)
        assert not (tmp_path / "cache").exists()
        return result.err

    assert "holds no meshes" in message("reproduce", "humans", "--data", tmp_path)
    assert "expected 1 to 8" in message("reproduce", "humans", "--data", eggs)
    assert "multiple of the network's stride" in message("train", eggs, *sets(size=35))
    assert "cannot be split into 3" in message("train", eggs, *sets(members=3))
    assert "no network 'resnet1'" in message("train", eggs, *sets(network="resnet1"))
    shutil.copytree(eggs, tmp_path / "cut")
    (tmp_path / "cut/test/egg0.txt").write_text("3\n10\n")
    assert "egg0.txt: 2 values" in message("train", tmp_path / "cut")


def test_the_paper_preset_runs_on_the_official_layout(covers, tmp_path):
    places = {
        "train/faust/tr_reg_000.ply": "train/faust/faust_corrected.txt",
        "train/adobe/man.off": "train/adobe/man.txt",
        "test/shrec/12_fix_orientation.off": "test/shrec/shrec_12_full.txt",
    }
    for seed, (place, labels) in enumerate(places.items()):
        write_mesh(tmp_path / "meshes" / place, mesh := egg(seed)[0])
        geometry.io.write_signal(tmp_path / "segs" / labels, np.arange(len(mesh.faces)) // 40 + 1)
    small, out = sets(size=32, maps=2, images=4, epochs=1, votes=3), tmp_path / "run"
    assert covers("reproduce", "humans", "--data", tmp_path, "--preset", "paper", "-o", out, *small).code == 0
    metrics = json.loads((out / "metrics.json").read_text())
    assert (metrics["training"]["steps"], metrics["training"]["parameters"]) == (2, 11_489_800)
    assert f"**{metrics['area_accuracy']:.2%}**" in (out / "table.md").read_text()
    assert runs.read_card(out)["classes"][0] == "head"


@pytest.mark.parametrize("name", ["unet", "paper", "resnet10t"])
def test_each_network_commutes_with_shifts_unless_padded_with_zeros(name):
    image = torch.randn(1, 3, 64, 64, generator=torch.Generator().manual_seed(0))
    for periodic in (True, False):
        network = build_network(
            replace(PRESETS["quick"], network=name, pretrained=False, periodic=periodic), 3, 4
        )
        with torch.no_grad():
            output, moved = network.eval()(image), network(image.roll(PaperUNet.stride, -1))
        assert ((moved - output.roll(PaperUNet.stride, -1)).abs().max() < 1e-5) == periodic


def test_an_ensembles_members_learn_apart_and_vote_together(eggs, tmp_path):
    metrics = learning.train(eggs, "cpu", tmp_path, **SMALL | {"widths": (8, 16), "batch": 8, "members": 2})
    network, image = Segmenter.load(tmp_path).network, torch.randn(2, 49, 32, 32)
    assert metrics["face_accuracy"] > 0.85
    first, second = (member(image) for member in network)
    assert not torch.allclose(first, second, atol=0.01)
    torch.testing.assert_close(network(image), (first + second) / 2)
    network.train()(image)[0].sum().backward()
    assert [bool(member.head.bias.grad.any()) for member in network] == [True, False]


def test_thickness_and_girth_measure_a_rod():
    rod = trimesh.creation.capsule(height=12, radius=1, count=[16, 24]).subdivide_to_size(0.6)
    rod = geometry.repair.to_surface(geometry.Mesh(rod.vertices, rod.faces)).mesh
    features, scale = vertex_features(rod), np.sqrt(rod.areas.sum())
    side = np.abs(rod.vertices[:, 2] - rod.vertices[:, 2].mean()) < 5
    np.testing.assert_allclose(np.median(np.exp(features["thickness"][side, 0])) * scale, 1, rtol=0.1)
    limb = _girth(
        geometry.Mesh(rod.vertices / scale, rod.faces), np.abs(rod.vertices[None, :, 2] + 9) / scale
    )
    np.testing.assert_allclose(np.median(np.exp(limb[side, 2]) - 0.03) * scale, 2 * np.pi, rtol=0.1)


def test_features_ignore_position_and_size_and_follow_rotations():
    mesh, turn = egg(0)[0], Rotation.random(random_state=5)
    moved = vertex_features(geometry.Mesh(100 * turn.apply(mesh.vertices) + 7, mesh.faces))
    for name, values in vertex_features(mesh).items():
        np.testing.assert_allclose(moved[name], turn.apply(values) if name in VECTORS else values, atol=1e-3)


def test_the_cache_goes_by_content(eggs, tmp_path, monkeypatch):
    def folder_of(path, cover=COVER):
        return cache.all_shapes(cache.prepare([path], cover))[0].folder

    original = folder_of(eggs / "test/egg0.off")
    assert folder_of(eggs / "test/egg0.off", replace(COVER, method="harmonic")) != original
    assert folder_of(shutil.copy(eggs / "train/egg1.off", tmp_path / "egg0.off")) != original
    with monkeypatch.context() as patch:
        patch.setattr(geometry, "MAP_VERSION", -1)
        assert folder_of(eggs / "test/egg0.off") != original
    monkeypatch.setattr(geometry, "flatten", None)
    assert folder_of(shutil.copy(eggs / "test/egg0.off", tmp_path / "renamed.off")) == original


def test_a_fine_mesh_is_supervised_on_a_sample_of_its_faces(eggs, monkeypatch):
    monkeypatch.setattr(data, "_LOSS_FACES", 50)
    shapes = cache.all_shapes(cache.prepare([eggs / "test/egg0.off"], replace(COVER, size=128), 1, 1, 2))
    recipe, classes = replace(PRESETS["quick"], maps=1, forms=2), (egg(0)[1] == 10).astype(int)
    examples = data.Examples(shapes, [classes], Inputs.measure(shapes, ["radius"]), recipe)
    view, pixels, faces = examples(0, np.random.default_rng(0))
    assert np.array_equal(view.lift @ pixels.ravel() > 0.5, faces)
    assert len(faces) == 50
    assert np.abs(shapes[0].arrays(1)["heat"] - shapes[0].arrays(0)["heat"]).max() > 0.01


def test_a_mesh_far_finer_than_its_image_is_simplified_and_still_labelled_face_by_face(trained, tmp_path):
    mesh, labels = egg(0)
    for _ in range(4):
        mesh, labels = subdivide(mesh), labels.repeat(4)
    write_mesh(path := tmp_path / "fine.ply", geometry.Mesh(mesh.vertices, mesh.faces[:-1]))
    [shape] = cache.all_shapes(cache.prepare([path], replace(COVER, size=64), 1, 1))
    assert len(shape.arrays()["faces"]) < len(labels) / 6
    pixels = labels[shape.arrays()["donor"][shape.raster(0)[0]]]
    assert np.mean((shape.lift(0) @ pixels > 6.5) == (labels[:-1] == 10)) > 0.98
    [outcome] = learning.predict(trained, [path], tmp_path)
    assert not outcome.error
    assert np.mean(np.loadtxt(tmp_path / "fine.predicted.txt") == labels[:-1]) > 0.8


def test_image_labels_and_lift_move_together(eggs):
    [shape] = cache.all_shapes(cache.prepare([eggs / "test/egg0.off"], replace(COVER, size=128), 1, 1))
    inputs, arrays = Inputs.measure([shape], ["radius", "coordinates"]), shape.arrays()
    radius = (arrays["radius"][arrays["faces"], 0].mean(axis=1) - inputs.mean["radius"]) / inputs.deviation[
        "radius"
    ]
    for seed in range(4):
        view = inputs.view(shape, 0, Augmentation(mirror=True), np.random.default_rng(seed), lift=EVERY_FACE)
        assert np.abs(learning.lift(view.image, view.lift)[:, 0].numpy() - radius).mean() < 0.05
        assert np.abs(view.image[0].numpy() - radius[view.triangle]).mean() < 0.2
        assert not torch.allclose(view.image, inputs.view(shape).image, atol=0.1)


@pytest.mark.parametrize("on", ["faces", "vertices"])
def test_the_torch_lift_is_the_maps_lift_and_has_its_gradient(on):
    toric = geometry.flatten(sphere(1))
    image = torch.rand(2, 3, 4, 4, dtype=torch.float64, generator=torch.Generator().manual_seed(0))
    expected = toric.lift(image[1].permute(1, 2, 0).numpy(), on)
    np.testing.assert_allclose(learning.lift(image, toric, on)[1], expected, rtol=1e-5)
    matrix = toric.lift_matrix(4, on)
    assert torch.autograd.gradcheck(lambda x: learning.lift(x, matrix), image[0, :1].requires_grad_())


def test_the_dataset_serves_a_users_own_loop(eggs, tmp_path, capsys):
    train = learning.SegmentationDataset(eggs, size=32, maps=1, forms=2)
    images, classes = next(iter(torch.utils.data.DataLoader(train, batch_size=3)))
    assert images.shape == (3, train.channels, 32, 32)
    assert classes.unique().tolist() == [0, 1]
    assert not torch.equal(train[0][0], train[0][0])
    runpy.run_path(str(Path(__file__).parents[3] / "examples/own_network.py"))["main"](eggs, tmp_path)
    assert float(capsys.readouterr().out.split()[1].rstrip("%")) > 85

import json
import shutil

import numpy as np
import pytest
import trimesh

torch = pytest.importorskip("torch")
pytest.importorskip("timm")
pytest.importorskip("accelerate")

SOLIDS = {
    "ball": lambda: trimesh.creation.icosphere(2),
    "rod": lambda: trimesh.creation.box([1, 1, 6]).subdivide().subdivide(),
}
TINY = {"network": "test_resnet", "size": 32, "steps": 60, "batch": 8, "epochs": 2, "rate": 0.01}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("solids")
    generator = np.random.default_rng(0)
    for label, make in SOLIDS.items():
        for number, split in enumerate(["train"] * 4 + ["test"] * 2):
            (root / label / split).mkdir(parents=True, exist_ok=True)
            solid = make().apply_scale(generator.uniform(0.85, 1.15, 3))
            solid.export(root / label / split / f"{label}{number}.obj")
    return root


@pytest.fixture
def learn(covers, tmp_path, sets):
    def learn(*arguments, **settings):
        result = covers(*arguments, "-o", tmp_path / "run", "--workers", 1, *sets(**TINY | settings))
        assert result.code == 0, result.err
        return json.loads((tmp_path / "run" / "metrics.json").read_text()), result

    return learn


def test_the_papers_inception_commutes_with_shifts_by_its_stride():
    from learning.nn.classifiers import inception

    torch.manual_seed(0)
    model = inception().train()
    image = torch.randn(2, 6, 64, 64)
    with torch.no_grad():
        features, shifted = (
            model.double().forward_features(x.double()) for x in (image, image.roll((16, 32), (2, 3)))
        )
    assert features.shape == (2, 2048, 4, 4) and features.std((2, 3)).mean() > 0.1
    torch.testing.assert_close(shifted, features.roll((1, 2), (2, 3)))


def test_the_cpu_recipe_learns_uneven_classes_with_mixup(learn, folder, tmp_path):
    data = shutil.copytree(folder, tmp_path / "data")
    for number in range(2):
        (data / "rod" / "train" / f"rod{number}.obj").unlink()
    metrics, _ = learn("reproduce", "modelnet", "--data", data, "--preset", "cpu", votes=2)
    assert metrics["accuracy"] == 1 and metrics["recipe"]["mixup"] > 0


def test_the_points_channels_lie_on_the_shape(folder):
    from learning.data.cache import Cache
    from learning.data.casting import Casting
    from learning.data.samples import Preparation, Sample

    casting = Casting(size=32, points=True)
    path = folder / "rod" / "test" / "rod4.obj"
    [rod] = casting.prepare([Sample("rod", path)], None, Preparation(Cache.in_memory()))
    points = casting.measure([]).vote(rod.value, 0)[-3:].flatten(1).T / 3
    sides = trimesh.load(path).extents
    corner = 0.99 * sides / np.linalg.norm(sides)
    np.testing.assert_allclose((points.abs().numpy() / corner).max(axis=1), 1, atol=1e-3)


def test_stl_copies_of_closed_shapes_are_drawn_as_surfaces(learn, folder, tmp_path):
    for path in folder.glob("*/*/*.obj"):
        (copy := tmp_path / "data" / path.relative_to(folder)).parent.mkdir(parents=True, exist_ok=True)
        trimesh.load(path).export(copy.with_suffix(".stl"))
    assert "features" in learn("train", tmp_path / "data", steps=2, maps=1)[0]["recipe"]


def test_modelnet_counts_a_corrupt_test_shape_as_wrong(learn, folder, tmp_path):
    data = shutil.copytree(folder, tmp_path / "data")
    for split in ("train", "test"):
        (data / "rod" / split / "broken.off").write_text("OFF\n9 9 0\n")
    metrics, result = learn("reproduce", "modelnet", "--data", data, projection="octahedral", rotation="z")
    assert (metrics["accuracy"], metrics["class_accuracy"]) == pytest.approx((4 / 5, 5 / 6))
    assert metrics["unreadable"] == result.err.count("broken.off") == 2
    assert "80.0%" in (tmp_path / "run" / "table.md").read_text()


def test_shrec17_writes_lists_that_score_the_same_from_disk(learn, covers, folder, tmp_path):
    data = tmp_path / "data"
    rows = ["id,synsetId,subSynsetId,modelId,split"]
    for number, path in enumerate(sorted(folder.glob("*/*/*.obj"))):
        split = "val" if path.stem.endswith("3") else path.parent.name
        synset = f"{len(path.stem):08}"
        (data / f"{split}_perturbed").mkdir(parents=True, exist_ok=True)
        shutil.copy(path, data / f"{split}_perturbed" / f"{number:06}.obj")
        rows.append(f"{number:06},{synset},{synset},x,{split}")
    rows.append("000099,00000004,00000004,x,test")
    (data / "test_perturbed" / "000099.obj").write_text("not a mesh")
    (data / "all.csv").write_text("\n".join(rows))
    metrics, _ = learn("reproduce", "shrec17", "--data", data)
    lists = tmp_path / "run" / "covers" / "test_perturbed"
    assert sorted((lists / "000000").read_text().split()) == ["000000", "000001"]
    assert not (lists / "000099").exists()  # An empty list would make the official scores NaN.
    assert metrics["P@N"] == 4 / 5 and not metrics["stand_in"]
    assert json.loads(covers("score", lists, "--labels", data / "all.csv").out)["macro"] == metrics["macro"]


def test_a_folder_of_classes_is_named_as_a_stand_in(learn, folder, tmp_path):
    metrics, _ = learn("reproduce", "shrec17", "--data", folder, steps=2)
    assert metrics["stand_in"] and "stand-in" in (tmp_path / "run" / "table.md").read_text()


@pytest.mark.parametrize("name", ["modelnet", "shrec17", "shrec11"])
def test_the_paper_presets_take_a_step(learn, folder, name):
    few = {"maps": 2} if name == "shrec11" else {}
    settings = {"network": "inception_v3", "steps": 1, "batch": 2, "votes": 1} | few
    metrics, _ = learn("reproduce", name, "--data", folder, "--preset", "paper", **settings)
    assert metrics["parameters"] > 21_000_000 and metrics["test_shapes"] == 4


@pytest.mark.parametrize(("signal", "found"), [("auto", "features"), ("rays", "projection")])
def test_a_users_folder_trains_predicts_and_retrieves(learn, covers, folder, tmp_path, signal, found):
    metrics, _ = learn("train", folder, signal=signal)
    assert metrics["accuracy"] == 1 and found in metrics["recipe"]
    rod = folder / "rod" / "test" / "rod4.obj"
    run = tmp_path / "run"
    predicted = covers("predict", run, rod, tmp_path / "absent.off")
    assert predicted.code == 2 and predicted.out.split("\t")[1] == "rod" and "absent.off" in predicted.err
    nearest = [line.split("\t") for line in covers("retrieve", run, rod, "-n", 4).out.splitlines()]
    assert [label for _, label, _ in nearest] == ["rod"] * 4 and float(nearest[0][2]) > 0.995
    other = covers("train", folder, "-o", run, "--set", f"signal={signal}")
    assert other.code == 2 and "another run" in other.err

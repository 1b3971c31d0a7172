"""The paper's report and the point-cloud benchmarks, on miniatures of the data sets."""

import json

import numpy as np
import pytest

pytest.importorskip("torch")
pytest.importorskip("timm")
pytest.importorskip("accelerate")

import learning
from geometry.io import write_mesh
from hurwitz.errors import InputError
from hurwitz.files import TABLES
from learning.benchmarks.paper import at_hand, whole
from learning.benchmarks.paper.plates import Plate
from learning.benchmarks.retrieval import MEASURES
from learning.data.cache import Cache
from learning.training.request import Request
from learning.training.runs import RunFolder

TINY = {"network": "test_resnet", "size": 32, "steps": 40, "batch": 8, "epochs": 1, "rate": 0.01, "votes": 1}
AXES = {"ball": [1, 1, 1], "guitar": [1, 1, 6]}


def cloud(label, seed):
    points = np.random.default_rng(seed).normal(size=(200, 3))
    return points / np.linalg.norm(points, axis=1, keepdims=True) * AXES[label]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    root = tmp_path_factory.mktemp("data")
    for label in AXES:
        for seed, split in enumerate(["train"] * 4 + ["test"] * 2):
            folder = root / "ModelNet40_points" / label / split
            folder.mkdir(parents=True, exist_ok=True)
            np.save(folder / f"{label}{seed}.npy", cloud(label, seed))
    return root


@pytest.fixture
def no_figures(monkeypatch):
    """The figures and Table 4 take seconds, and one test makes them."""
    shipped = json.loads((TABLES / "gluings.json").read_bytes())["rows"]
    monkeypatch.setattr(whole.hurwitz, "table", lambda: shipped)
    monkeypatch.setattr(whole, "draw_plates", lambda found, out: [Plate(6, "A sphere.", "repeated", "")])


def row(report, title):
    (line,) = [line for line in report.splitlines() if line.startswith(f"| {title} |")]
    return [cell.strip() for cell in line.split("|")[2:-1]]


def test_clouds_train_predict_and_retrieve(covers, sets, data, tmp_path):
    run = tmp_path / "run"
    assert covers("train", data / "ModelNet40_points", "-o", run, "--workers", 1, *sets(**TINY)).code == 0
    assert json.loads((run / "metrics.json").read_text())["accuracy"] == 1
    points = cloud("guitar", 99)
    np.savetxt(tmp_path / "scan.xyz", points)
    assert covers("predict", run, tmp_path / "scan.xyz").out.split("\t")[1] == "guitar"
    assert covers("retrieve", run, tmp_path / "scan.xyz", "-n", 1).out.split("\t")[1] == "guitar"
    assert learning.load(run).predict(points).label == "guitar"


def test_the_report_has_every_table_and_figure_and_marks_each_row(covers, sets, data, tmp_path):
    result = covers("reproduce", "paper", "--data", data, "-o", tmp_path, *sets(**TINY | {"steps": 2}))
    assert result.code == 0, result.err
    report = (tmp_path / "report.md").read_text()
    for heading in [f"Table {n}" for n in range(1, 5)] + [f"Figure {n}" for n in range(6, 11)]:
        assert f"## {heading}" in report
    for number in (6, 7, 8, 10):
        assert (tmp_path / f"figure{number}.png").stat().st_size > 10_000

    metrics = json.loads((tmp_path / "octahedral-ModelNet40_points" / "metrics.json").read_text())
    assert (metrics["recipe"]["projection"], metrics["recipe"]["rotation"]) == ("octahedral", "z")
    paper, ours, status, remark = row(report, "Octahedral, about z")
    assert (paper, ours, status) == ("90.2%", f"{metrics['accuracy']:.1%}", "stand-in")
    assert "200 points" in remark
    assert "stand-in for SHREC17" in row(report, "Ours, micro means")[-1]
    assert row(report, "Toric images")[:3] == ["91.31%", "", "missing"]
    assert "`[[1^5,5]^5]`" in report


def test_an_interrupted_report_goes_on_and_repeats_no_run(data, tmp_path, no_figures):
    started = []

    def stop_at_the_second(folder, request):
        started.append(request.out.name)
        if len(started) == 2:
            raise KeyboardInterrupt
        metrics = dict.fromkeys(("accuracy", *MEASURES), 0.5) | {"paper_data": True, "data_description": ""}
        metrics |= {"preset": request.preset, "seed": request.seed, "recipe": request.settings}
        return RunFolder(request.out, {}).write_metrics(metrics)

    benchmarks = {"modelnet": stop_at_the_second, "shrec17": stop_at_the_second}
    with pytest.raises(KeyboardInterrupt):
        whole.reproduce_paper(data, Request(tmp_path), benchmarks)
    report = (tmp_path / "report.md").read_text()
    assert row(report, "Toric, aligned")[1:3] == ["50.0%", "repeated"]
    assert row(report, "Toric, about z")[2] == "missing"

    assert whole.reproduce_paper(data, Request(tmp_path), benchmarks)["about-z"] == "repeated"
    assert started.count("aligned-ModelNet40_points") == 1
    with pytest.raises(InputError, match="another run"):
        whole.reproduce_paper(data, Request(tmp_path, seed=1), benchmarks)


def test_a_network_of_coarse_humans_is_scored_on_finer_ones(egg, small, tmp_path, no_figures):
    places = ["human_seg/train"] * 3 + ["human_seg/test", "human_sig17_samples"]
    for seed, place in enumerate(places):
        mesh, _ = egg(seed)
        path = tmp_path / place / f"{seed}.off"
        write_mesh(path, mesh)
        np.savetxt(path.with_suffix(".txt"), 1 + np.arange(len(mesh.faces)) // 40, "%d")
    out = tmp_path / "report"
    learning.reproduce("paper", tmp_path, out=out, workers=1, **small | {"steps": 2})
    report = (out / "report.md").read_text()
    scores = learning.evaluate(out / "humans-human_seg", tmp_path / "human_sig17_samples")
    assert row(report, "The same network")[1:3] == [f"{scores.area_accuracy:.1%}", "stand-in"]
    assert "(humans-human_seg/segmentations.png)" in report
    assert (out / "humans-human_seg" / "segmentations.png").exists()


def test_bad_data_is_marked_missing_and_then_raised(tmp_path, no_figures):
    (tmp_path / "human_seg").mkdir()
    with pytest.raises(InputError, match="has the other results"):
        learning.reproduce("paper", tmp_path, out=tmp_path / "report")
    assert row((tmp_path / "report" / "report.md").read_text(), "Toric images")[2] == "missing"


@pytest.mark.parametrize(
    ("settings", "cause"),
    [({"rotation": "z"}, "cannot be set"), ({"stepz": 1}, "stepz"), ({"steps": 0}, "positive")],
)
def test_a_bad_setting_is_refused_before_anything_is_written(data, tmp_path, settings, cause):
    with pytest.raises(InputError, match=cause):
        learning.reproduce("paper", data, out=tmp_path, **settings)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["report.md", "figure8.png"])
def test_a_users_file_is_not_replaced(data, tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match="in the way"):
        learning.reproduce("paper", data, out=tmp_path)
    assert (tmp_path / name).read_text() == "mine"


def test_the_papers_own_data_is_preferred_and_tables_alone_are_not_shrec17(tmp_path):
    for name in ("modelnet40", "ModelNet40_points", "shrec17"):
        (tmp_path / name).mkdir()
    found = at_hand.find_data(tmp_path, Cache.in_memory())
    assert found.folders == {"modelnet": tmp_path / "modelnet40", "shrec17": tmp_path / "modelnet40"}
    assert "human_seg" in found.reasons["humans"]


def test_without_a_folder_what_cannot_be_downloaded_is_missing(tmp_path, monkeypatch):
    def fetch(benchmark, cache):
        if benchmark != "humans":
            raise InputError("no answer")
        return cache / "human_seg"

    monkeypatch.setattr(at_hand.downloads, "fetch", fetch)
    found = at_hand.find_data(None, Cache.at(tmp_path))
    assert found.folders == {"humans": tmp_path / "human_seg"}
    assert found.reasons == {"modelnet": "no answer", "shrec17": "no answer"}

import json
import runpy
from pathlib import Path

import numpy as np
import pytest

import learning
from geometry.io import write_mesh
from geometry.shapes import sphere
from hurwitz.errors import InputError

pytestmark = pytest.mark.usefixtures("learning_extra")


def test_floats_are_learned_from_a_users_signal_alone(covers, egg, sets, small, tmp_path):
    """The signal is noise, so nothing but the signal itself can give the two targets."""
    generator = np.random.default_rng(0)
    for seed in range(5):
        stem = tmp_path / "data" / ("train" if seed else "test") / f"egg{seed}"
        write_mesh(f"{stem}.off", egg(seed)[0])
        depth = generator.normal(size=162)
        targets = np.column_stack([1000 + 50 * depth, -depth / 100])
        targets[generator.random(162) < 0.2] = np.nan
        np.savetxt(f"{stem}.depth.txt", depth)
        np.save(f"{stem}.wear.npy", targets)
    run = tmp_path / "run"
    settings = sets(**small, features="none")
    assert (
        covers("train", tmp_path / "data", "-o", run, "--inputs", "depth", "--target", "wear", *settings).code
        == 0
    )
    metrics = json.loads((run / "metrics.json").read_text())
    true = np.load(tmp_path / "data/test/egg0.wear.npy")
    saved = np.loadtxt(run / "test_predictions/test/egg0.predicted.txt")
    assert metrics["task"] == "regression"
    assert min(channel["correlation"] for channel in metrics["channels"]) > 0.98
    assert metrics["channels"][0]["rmse"] == pytest.approx(
        np.sqrt(np.nanmean((saved - true)[:, 0] ** 2)), rel=1e-4
    )

    assert covers("predict", run, tmp_path / "data/test/egg0.off", "--on", "vertices").code == 0
    np.testing.assert_allclose(np.loadtxt(run / "predictions/egg0.predicted.txt"), saved, rtol=1e-5)
    model = learning.load(run)
    on_faces = model.predict(egg(0)[0], inputs={"depth": np.ones(320)})
    np.testing.assert_allclose(on_faces.faces.mean(axis=0), [1050, -0.01], rtol=0.3)
    with pytest.raises(InputError, match="takes the inputs depth, but was given none"):
        model.predict(egg(0)[0])
    with pytest.raises(InputError, match="depth has 2 channels, but 1 in training"):
        model.predict(egg(0)[0], inputs={"depth": np.ones((162, 2))})


def test_subjects_on_one_template_are_told_apart_by_their_signals(small, tmp_path):
    ball = sphere(2)
    samples = [
        learning.Sample(
            f"{n}",
            ball,
            "train" if n else "test",
            label="ab"[n % 2],
            inputs={"x": np.full(162, n % 2 + n / 50)},
        )
        for n in range(9)
    ]
    tiny = {
        "network": "test_resnet",
        "size": 32,
        "steps": 30,
        "batch": 8,
        "rate": 0.01,
        "maps": 1,
        "features": (),
    }
    assert learning.train(samples, out=tmp_path, **tiny).accuracy == 1
    model = learning.load(tmp_path)
    assert [model.predict(ball, {"x": np.full(162, x)}).label for x in (0.1, 1.1)] == ["a", "b"]


def test_the_example_learns_its_target(tmp_path, capsys):
    runpy.run_path(str(Path(__file__).parents[3] / "examples/own_signal.py"))["main"](tmp_path, steps=40)
    assert float(capsys.readouterr().out.split()[-1]) > 0.9

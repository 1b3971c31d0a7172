import json
import os
import subprocess
import sys
from dataclasses import replace

import pytest

pytest.importorskip("accelerate")

import torch
from torch import nn

from hurwitz.errors import InputError
from learning.nn.periodic import make_periodic
from learning.training import checkpoints, trainer
from learning.training.optimisers import build_optimiser, orthogonalised
from learning.training.processes import accelerator, spread
from learning.training.runs import RunFolder
from learning.training.settings import Schedule, choose, settings_of

SCHEDULE = Schedule(steps=12, batch=4, epochs=3, rate=0.05, precision="fp32")


def example(index, generator):
    return torch.from_numpy(generator.normal(index % 2, 1, (2, 8, 8))).float(), index % 2


def build(dropout=0.0, batch_norm=True):
    layers = (
        nn.Conv2d(2, 9, 3, bias=False),
        nn.BatchNorm2d(9) if batch_norm else nn.GroupNorm(3, 9),
        nn.ReLU(),
        nn.Conv2d(9, 12, 1),
        nn.Dropout(dropout),
    )
    return make_periodic(nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(12, 2)))


def loss(model, batch):
    return nn.functional.cross_entropy(model(batch[0]), batch[1])


def validate(model):
    def score(label):
        return model(torch.full((1, 2, 8, 8), float(label), device=accelerator().device)).softmax(1)[0, label]

    return sum(spread(lambda label: score(label).item(), [0, 1, 1])) / 3


TASK = trainer.Objective(trainer.Examples(10, example), loss, validate)


def fit(build, objective, schedule, out):
    run = RunFolder.claim(out, {"task": "toy", "recipe": settings_of(schedule), "seed": 0})
    return trainer.fit(build, objective, schedule, run, {"classes": ["dark", "light"]})


def test_a_run_learns_and_records_itself(tmp_path):
    model, facts = fit(build, TASK, SCHEDULE, tmp_path)
    history = json.loads((tmp_path / "history.json").read_text())
    assert [row["step"] for row in history] == [4, 8, 12]
    assert history[-1]["loss"] < history[0]["loss"] * 0.7
    assert facts["validation"] == max(row["validation"] for row in history) == pytest.approx(validate(model))
    assert checkpoints.read_card(tmp_path)["classes"] == ["dark", "light"]
    assert (tmp_path / "curves.png").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a loader starts afresh and imports the script")
@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
def test_loader_processes_give_the_same_run_and_import_nothing(tmp_path, monkeypatch):
    alone, _ = fit(build, TASK, SCHEDULE, tmp_path / "alone")
    monkeypatch.setattr(trainer, "_loader_count", lambda: 2)
    unimportable = trainer.Examples(10, lambda index, generator: example(index, generator))
    helped, _ = fit(build, trainer.Objective(unimportable, loss, validate), SCHEDULE, tmp_path / "helped")
    torch.testing.assert_close(helped.state_dict(), alone.state_dict())


@pytest.mark.parametrize(("noise", "kept"), [(0.0, 1), (0.3, 1), (0.5, 2)])
def test_the_best_network_is_kept_unless_a_later_one_is_as_good_within_noise(tmp_path, noise, kept):
    scores = iter([0.1, 0.9, 0.5])
    seen = []

    def scripted(model):
        seen.append(model[0].weight.clone())
        return next(scores)

    model, facts = fit(build, replace(TASK, validate=scripted, noise=noise), SCHEDULE, tmp_path)
    assert facts["chosen_step"] == 4 * (kept + 1)
    assert torch.equal(model[0].weight, seen[kept])


@pytest.mark.parametrize("optimiser", ["adamw", "muon", "sgd"])
def test_a_resumed_run_is_the_uninterrupted_run(tmp_path, optimiser):
    schedule = replace(SCHEDULE, optimiser=optimiser)
    calls = []

    def dying(model, batch):
        calls.append(None)
        if len(calls) == 7:
            raise KeyboardInterrupt
        return loss(model, batch)

    arguments = lambda: build(0.3), replace(TASK, loss=dying), schedule, tmp_path / "cut"
    with pytest.raises(KeyboardInterrupt):
        fit(*arguments)
    fit(*arguments)
    fit(*arguments)
    assert len(calls) == 7 + 8
    fit(lambda: build(0.3), TASK, schedule, tmp_path / "whole")
    cut, whole = (checkpoints.read_weights(tmp_path / name / checkpoints.STATE) for name in ("cut", "whole"))
    torch.testing.assert_close(cut, whole)


@pytest.mark.parametrize("shape", [(12, 40), (40, 12)])
def test_a_muon_step_has_the_gradients_singular_vectors_and_even_singular_values(shape):
    torch.manual_seed(0)
    layer = nn.Linear(*shape)
    before = layer.weight.detach().clone()
    gradient = torch.randn(shape[::-1]) * torch.linspace(0.1, 1, shape[0])
    layer.weight.grad = gradient.clone()
    layer.bias.grad = torch.ones_like(layer.bias)
    bias = layer.bias.detach().clone()
    optimiser = build_optimiser(layer, replace(SCHEDULE, optimiser="muon", weight_decay=0))
    optimiser.step()
    rate = optimiser.param_groups[0]["lr"]
    left, _, right = torch.linalg.svd(gradient, full_matrices=False)
    core = left.T @ (before - layer.weight.detach()) @ right.T / (rate * 0.2 * 40**0.5)
    assert 0.6 < core.diag().min() < core.diag().max() < 1.25
    assert (core - core.diag().diag()).abs().max() < 1e-3
    torch.testing.assert_close(layer.bias.detach(), bias - rate)


@pytest.mark.parametrize("bfloat16", [False, True])
@pytest.mark.parametrize("rank", [1, 5, 48])
def test_orthogonalising_applies_the_quintic_to_singular_values_at_any_rank(rank, bfloat16):
    torch.manual_seed(rank)
    matrix = torch.randn(48, rank) * torch.logspace(0, -2, rank) @ torch.randn(rank, 192)
    left, values, right = torch.linalg.svd(matrix.double() / matrix.norm(), full_matrices=False)
    for _ in range(5):
        values = 3.4445 * values - 4.775 * values**3 + 2.0315 * values**5
    with torch.autocast("cpu", torch.bfloat16, bfloat16):
        found = orthogonalised(matrix).double()
    assert torch.linalg.matrix_norm(found, 2) < 1.3
    if not bfloat16:
        assert torch.linalg.matrix_norm(found - left * values @ right, 2) < 0.01


def test_another_run_is_never_overwritten(tmp_path):
    fit(build, TASK, replace(SCHEDULE, epochs=1), tmp_path)
    before = (tmp_path / checkpoints.MODEL).read_bytes()
    with pytest.raises(InputError, match="'steps' differs"):
        fit(build, TASK, replace(SCHEDULE, epochs=1, steps=5), tmp_path)
    (tmp_path / checkpoints.STATE).unlink()
    with pytest.raises(InputError, match="to resume from"):
        fit(build, TASK, replace(SCHEDULE, epochs=1), tmp_path)
    assert (tmp_path / checkpoints.MODEL).read_bytes() == before


def test_a_damaged_checkpoint_is_named(tmp_path):
    (tmp_path / checkpoints.MODEL).write_bytes(b"\x80\x04pickle")
    with pytest.raises(InputError, match="damaged"):
        checkpoints.read_card(tmp_path)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"stpes": 1}, "no setting 'stpes'"),
        ({"steps": "many"}, "type int"),
        ({"steps": 0}, "positive"),
        ({"optimiser": "lion"}, "choose from adamw"),
    ],
)
def test_a_bad_setting_is_named(settings, message):
    with pytest.raises(InputError, match=message):
        choose({"quick": SCHEDULE}, "quick", **settings)


def train_with_sgd(out):
    """Momentum is a running sum of gradients, so the saved state shows every step's gradient."""
    fit(lambda: build(batch_norm=False), TASK, replace(SCHEDULE, optimiser="sgd"), out)


@pytest.mark.skipif(sys.platform != "linux", reason="torchrun's CPU backend is only dependable on Linux")
def test_two_processes_give_the_gradients_and_metrics_of_one(tmp_path):
    launch = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--rdzv-backend=c10d"]
    loopback = ["--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    settings = {"CUDA_VISIBLE_DEVICES": "", "GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"}
    settings["PYTHONPATH"] = os.pathsep.join(sys.path)
    subprocess.run([*launch, *loopback, __file__, tmp_path / "two"], env=os.environ | settings, check=True)
    train_with_sgd(tmp_path / "one")
    one, two = (checkpoints.read_weights(tmp_path / name / checkpoints.STATE) for name in ("one", "two"))
    assert "0/momentum_buffer" in one
    torch.testing.assert_close(one, two, atol=1e-4, rtol=1e-3)
    one, two = (json.loads((tmp_path / name / "history.json").read_text()) for name in ("one", "two"))
    assert two == [pytest.approx(row, abs=1e-4) for row in one]


if __name__ == "__main__":
    from pathlib import Path

    assert accelerator().num_processes == 2
    train_with_sgd(Path(sys.argv[1]))

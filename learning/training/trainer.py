"""The one trainer. Benchmarks differ by their examples, network, loss and score.

Every random draw is a function of the seed and the step. So a resumed run is the uninterrupted
run, and several processes see the batches that one would.
"""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import torch
from accelerate.utils import send_to_device
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset, default_collate
from tqdm import tqdm

from hurwitz.errors import InputError
from learning.training import runs
from learning.training.optimisers import build_optimiser, learning_rate
from learning.training.processes import accelerator, autocast, whole_batch_statistics
from learning.training.settings import Schedule

SAVE_SECONDS = 30
"""A kill loses at most this much training."""


@dataclass(frozen=True)
class Task:
    """What a benchmark gives the trainer.

    Attributes:
        count: The number of training examples.
        example: (index, generator) -> one augmented example. It must be picklable.
        loss: (network, batch on the device) -> the mean over the batch's examples of their loss.
        validate: network -> a score, higher if better. It is called in every process, without gradients.
        collate: A list of examples -> a batch.
        noise: An earlier network is kept only if it scores higher by more than this.
    """

    count: int
    example: Callable[[int, np.random.Generator], Any]
    loss: Callable[[nn.Module, Any], Tensor]
    validate: Callable[[nn.Module], float]
    collate: Callable[[list[Any]], Any] = default_collate
    noise: float = 0.0


def on_device(model: nn.Module) -> nn.Module:
    """Move a network to this process's device, in the layout that convolves fastest."""
    return model.to(accelerator().device, memory_format=torch.channels_last)  # type: ignore[call-overload]


def fit(
    build: Callable[[], nn.Module], task: Task, schedule: Schedule, out: Path, card: runs.Card, seed: int = 0
) -> tuple[nn.Module, dict[str, Any]]:
    """Train `build()` in the folder `out`, or resume there; a finished run is only loaded.

    Returns the network that validated best, in evaluation mode, and the facts of its training.
    `card` is stored in the checkpoints, and needs a "task" that says which code predicts with them.
    """
    group = accelerator()
    if schedule.batch % group.num_processes:
        raise InputError(f"a batch of {schedule.batch} cannot be split among {group.num_processes} processes")
    card = card | {"schedule": asdict(schedule), "seed": seed}
    runs.check_folder(out, card)
    torch.manual_seed(seed)
    model = on_device(build())
    optimiser = build_optimiser(model, schedule)
    progress = _resume(out, model, optimiser)
    if progress["step"] < schedule.steps:
        _train(model, optimiser, task, schedule, out, card, progress)
    group.wait_for_everyone()
    model.load_state_dict(runs.read_weights(out))
    best = _chosen(progress["history"], task.noise)
    return model.eval(), {
        "validation": best["validation"],
        "chosen_step": best["step"],
        "steps": schedule.steps,
        "parameters": sum(parameter.numel() for parameter in model.parameters()),
        "training_seconds": progress["seconds"],
        "examples_per_second": schedule.steps * schedule.batch / progress["seconds"],
        "loading_share": progress["loading"] / progress["seconds"],
        "device": torch.cuda.get_device_name() if group.device.type == "cuda" else "cpu",
        "processes": group.num_processes,
    }


def _train(
    model: nn.Module,
    optimiser: torch.optim.Optimizer,
    task: Task,
    schedule: Schedule,
    out: Path,
    card: runs.Card,
    progress: dict[str, Any],
) -> None:
    group, first = accelerator(), progress["step"]
    cuda = group.device.type == "cuda"
    loader = DataLoader(
        _Batches(
            task.count,
            task.example,
            task.collate,
            schedule.batch,
            card["seed"],
            group.process_index,
            group.num_processes,
        ),
        batch_size=None,
        sampler=range(first, schedule.steps),
        num_workers=min(joblib.cpu_count() // group.num_processes - 1, 6) if cuda else 0,
        pin_memory=cuda,
    )
    parallel = group.prepare_model(model.train())
    if group.is_main_process and not first:
        _save(out, model, optimiser, card, progress)  # claims the folder
    ends = {math.ceil(schedule.steps * (epoch + 1) / schedule.epochs) for epoch in range(schedule.epochs)}
    quiet = None if group.is_main_process else True
    bar = tqdm(loader, "training", schedule.steps, initial=first, unit="step", disable=quiet)
    losses, saved, clock = [], time.perf_counter(), time.perf_counter()
    for step, batch in enumerate(bar, first):
        progress["loading"] += time.perf_counter() - clock
        torch.manual_seed(hash((card["seed"], step, group.process_index)))  # for dropout
        for parameters in optimiser.param_groups:
            parameters["lr"] = learning_rate(schedule, step)
        with autocast(schedule.precision), whole_batch_statistics():
            loss = task.loss(parallel, send_to_device(batch, group.device, non_blocking=True))
        optimiser.zero_grad()
        group.backward(loss)
        optimiser.step()
        losses.append(loss.detach())
        progress["step"] = step + 1
        progress["seconds"] += time.perf_counter() - clock
        if step + 1 in ends:
            mean = group.reduce(torch.stack(losses).mean(), "mean").item()
            if not math.isfinite(mean):
                raise InputError(f"training diverged by step {step + 1}; lower the rate from {schedule.rate}")
            with torch.no_grad(), autocast(schedule.precision):
                score = float(task.validate(model.eval()))
            model.train()
            progress["history"].append({"step": step + 1, "loss": mean, "validation": score})
            if group.is_main_process and _chosen(progress["history"], task.noise)["step"] == step + 1:
                runs.save_checkpoint(out / runs.MODEL, model.state_dict(), card)
            bar.set_postfix(loss=mean, validation=score)
            losses = []
        if group.is_main_process and (not losses or time.perf_counter() - saved > SAVE_SECONDS):
            _save(out, model, optimiser, card, progress)
            saved = time.perf_counter()
        clock = time.perf_counter()


@dataclass(frozen=True)
class _Batches(Dataset[Any]):
    """Item s is this process's share of step s, in an endless series of shuffles."""

    count: int
    example: Callable[[int, np.random.Generator], Any]
    collate: Callable[[list[Any]], Any]
    batch: int
    seed: int
    rank: int
    processes: int

    def __getitem__(self, step: int) -> Any:
        examples = []
        for draw in range(step * self.batch + self.rank, (step + 1) * self.batch, self.processes):
            index = _shuffle(self.count, self.seed, draw // self.count)[draw % self.count]
            examples.append(self.example(index, np.random.default_rng((self.seed, draw, 1))))
        return self.collate(examples)


@lru_cache(2)
def _shuffle(count: int, seed: int, turn: int) -> list[int]:
    return np.random.default_rng((seed, turn)).permutation(count).tolist()


def _chosen(history: Sequence[dict[str, float]], noise: float) -> dict[str, float]:
    best = max(row["validation"] for row in history)
    return [row for row in history if row["validation"] >= best - noise][-1]


def _save(
    out: Path, model: nn.Module, optimiser: torch.optim.Optimizer, card: runs.Card, progress: dict[str, Any]
) -> None:
    history = progress["history"]
    # The state is written last: a kill before it repeats these steps, and loses no best network.
    if history and history[-1]["step"] == progress["step"]:
        runs.write_curves(out, history)
    tensors = {f"model/{name}": tensor for name, tensor in model.state_dict().items()}
    for index, state in optimiser.state_dict()["state"].items():
        tensors |= {f"{index}/{name}": tensor for name, tensor in state.items()}
    runs.save_checkpoint(out / runs.STATE, tensors, card | {"progress": progress})


def _resume(out: Path, model: nn.Module, optimiser: torch.optim.Optimizer) -> dict[str, Any]:
    """Load the folder's latest state if it has one, and return the progress so far."""
    if not (out / runs.STATE).exists():
        return {"step": 0, "seconds": 0.0, "loading": 0.0, "history": []}
    progress = runs.read_card(out / runs.STATE)["progress"]
    parts: dict[str, dict[str, Tensor]] = {}
    for key, tensor in runs.read_weights(out / runs.STATE).items():
        part, name = key.split("/", 1)
        parts.setdefault(part, {})[name] = tensor
    model.load_state_dict(parts.pop("model"))
    parameters = [parameter for group in optimiser.param_groups for parameter in group["params"]]
    for index, state in parts.items():
        parameter = parameters[int(index)]
        # Fused optimisers need their moments in the parameter's memory layout.
        optimiser.state[parameter] = {
            name: torch.empty_like(parameter).copy_(tensor) if tensor.ndim else tensor.to(parameter.device)
            for name, tensor in state.items()
        }
    return progress

"""The one trainer. Tasks differ by their examples, network, loss and score.

Every random draw is a function of the seed and the step. So a resumed run is the uninterrupted
run, and several processes see the batches that one would.
"""

import math
import os
import sys
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from functools import lru_cache
from typing import Any

import joblib
import numpy as np
import torch
from accelerate.utils import send_to_device
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset, default_collate
from tqdm import tqdm

from hurwitz.errors import InputError
from learning.threads import use_idle_cores
from learning.training.checkpoints import MODEL, STATE, Card, read_card, read_weights, save_checkpoint
from learning.training.optimisers import build_optimiser, learning_rate
from learning.training.processes import accelerator, autocast, loader_workers, on_device, with_shared_norms
from learning.training.runs import RunFolder
from learning.training.settings import Schedule

SAVE_SECONDS = 30
"""A kill loses at most this much training."""


@dataclass(frozen=True)
class Examples:
    """An endless supply of training examples. It must be picklable.

    Attributes:
        count: The number of examples in a pass.
        example: (index, generator) -> one augmented example.
        collate: A list of examples -> a batch.
    """

    count: int
    example: Callable[[int, np.random.Generator], Any]
    collate: Callable[[list[Any]], Any] = default_collate


@dataclass(frozen=True)
class Objective:
    """What the trainer minimises, and how it chooses a checkpoint.

    Attributes:
        examples: The training data.
        loss: (network, batch on the device) -> the mean over the batch's examples of their loss.
        validate: network -> a score, higher if better. It is called in every process, without gradients.
        noise: An earlier network is kept only if it scores higher by more than this.
    """

    examples: Examples
    loss: Callable[[nn.Module, Any], Tensor]
    validate: Callable[[nn.Module], float]
    noise: float = 0.0


@dataclass
class _Progress:
    """Steps taken, the seconds that they took, those spent loading, and a row for each validation."""

    step: int = 0
    seconds: float = 0.0
    loading: float = 0.0
    history: list[dict[str, float]] = field(default_factory=list)

    def chosen(self, noise: float) -> dict[str, float]:
        """The latest validation that is within `noise` of the best."""
        best = max(row["validation"] for row in self.history)
        return [row for row in self.history if row["validation"] >= best - noise][-1]


def fit(
    build: Callable[[], nn.Module], objective: Objective, schedule: Schedule, run: RunFolder, facts: Card
) -> tuple[nn.Module, dict[str, Any]]:
    """Train `build()` in a run folder, or resume there; a finished run is only loaded.

    The checkpoints' card is the folder's identity, whose "seed" is used, together with `facts`.

    Returns:
        The network that validated best, in evaluation mode, and the figures of its training.
    """
    group = accelerator()
    if schedule.batch % group.num_processes:
        raise InputError(f"a batch of {schedule.batch} cannot be split among {group.num_processes} processes")
    torch.manual_seed(run.identity["seed"])
    network = on_device(with_shared_norms(build()))
    optimiser = build_optimiser(network, schedule)
    progress = _resume(run, network, optimiser)
    group.wait_for_everyone()  # All have read the folder before the first writes in it.
    if progress.step < schedule.steps:
        _Session(network, optimiser, objective, schedule, run, run.identity | facts, progress).train()
    group.wait_for_everyone()
    network.load_state_dict(read_weights(run.path))
    best = progress.chosen(objective.noise)
    return network.eval(), {
        "validation": best["validation"],
        "chosen_step": best["step"],
        "steps": schedule.steps,
        "parameters": sum(parameter.numel() for parameter in network.parameters()),
        "training_seconds": progress.seconds,
        "examples_per_second": schedule.steps * schedule.batch / progress.seconds,
        "loading_share": progress.loading / progress.seconds,
        "device": torch.cuda.get_device_name() if group.device.type == "cuda" else "cpu",
        "processes": group.num_processes,
    }


@dataclass(frozen=True)
class _Session:
    """One stretch of training, from the progress so far to the last step."""

    network: nn.Module
    optimiser: torch.optim.Optimizer
    objective: Objective
    schedule: Schedule
    run: RunFolder
    card: Card
    progress: _Progress

    def train(self) -> None:
        group = accelerator()
        schedule = self.schedule
        progress = self.progress
        parallel = group.prepare_model(self.network.train())
        if not progress.step:
            self._save()  # From now on the folder is this run's.
        ends = {math.ceil(schedule.steps * (epoch + 1) / schedule.epochs) for epoch in range(schedule.epochs)}
        quiet = None if group.is_main_process else True
        bar = tqdm(
            self._loader(), "training", schedule.steps, initial=progress.step, unit="step", disable=quiet
        )
        threads = torch.get_num_threads()
        use_idle_cores(threads)
        # One tensor for all the steps. A small one from each would pin down the memory that its step freed.
        losses = torch.zeros(schedule.steps, device=group.device)
        epoch_start = progress.step
        saved = clock = time.perf_counter()
        for batch in bar:
            progress.loading += time.perf_counter() - clock
            losses[progress.step] = self._step(parallel, batch)
            progress.step += 1
            progress.seconds += time.perf_counter() - clock
            if progress.step in ends:
                bar.set_postfix(self._end_epoch(losses[epoch_start : progress.step]))
                epoch_start = progress.step
            if progress.step in ends or time.perf_counter() - saved > SAVE_SECONDS:
                self._save()
                use_idle_cores(threads)
                saved = time.perf_counter()
            clock = time.perf_counter()
        torch.set_num_threads(threads)

    def _loader(self) -> DataLoader:
        group = accelerator()
        workers = _loader_count()
        batches = _Batches(
            self.objective.examples,
            self.schedule.batch,
            self.card["seed"],
            group.process_index,
            group.num_processes,
        )
        return DataLoader(
            batches,
            batch_size=None,
            sampler=range(self.progress.step, self.schedule.steps),
            num_workers=workers,
            pin_memory=group.device.type == "cuda",
            # Python's default would run the user's script again in every worker.
            multiprocessing_context="fork" if workers and sys.platform == "linux" else None,
        )

    def _step(self, parallel: nn.Module, batch: Any) -> Tensor:
        group = accelerator()
        step = self.progress.step
        torch.manual_seed(hash((self.card["seed"], step, group.process_index)))  # For dropout.
        for parameters in self.optimiser.param_groups:
            parameters["lr"] = learning_rate(self.schedule, step)
        with autocast(self.schedule.precision):
            loss = self.objective.loss(parallel, send_to_device(batch, group.device, non_blocking=True))
        self.optimiser.zero_grad()
        group.backward(loss)
        self.optimiser.step()
        return loss.detach()

    def _end_epoch(self, losses: Tensor) -> dict[str, float]:
        """Validate, and keep the network if it is the one to choose."""
        group = accelerator()
        step = self.progress.step
        mean = group.reduce(losses.mean(), "mean").item()
        with torch.no_grad(), autocast(self.schedule.precision):
            score = float(self.objective.validate(self.network.eval())) if math.isfinite(mean) else mean
        if not math.isfinite(score):
            raise InputError(f"training diverged by step {step}; lower the rate from {self.schedule.rate}")
        self.network.train()
        self.progress.history.append({"step": step, "loss": mean, "validation": score})
        if group.is_main_process and self.progress.chosen(self.objective.noise)["step"] == step:
            save_checkpoint(self.run.path / MODEL, self.network.state_dict(), self.card)
        # The state is written after these: a kill before it repeats some steps, and loses no best network.
        self.run.write_curves(self.progress.history)
        return {"loss": mean, "validation": score}

    def _save(self) -> None:
        if not accelerator().is_main_process:
            return
        tensors = {f"model/{name}": tensor for name, tensor in self.network.state_dict().items()}
        for index, state in self.optimiser.state_dict()["state"].items():
            tensors |= {f"{index}/{name}": tensor for name, tensor in state.items()}
        save_checkpoint(self.run.path / STATE, tensors, self.card | {"progress": asdict(self.progress)})


def _loader_count() -> int:
    """The processes that load this one's batches. On a CPU they would only take cores from the network."""
    if accelerator().device.type != "cuda":
        return 0
    return loader_workers(joblib.cpu_count(), int(os.environ.get("LOCAL_WORLD_SIZE", "1")))


@dataclass(frozen=True)
class _Batches(Dataset[Any]):
    """Item s is this process's share of step s, in an endless series of shuffles."""

    examples: Examples
    batch: int
    seed: int
    rank: int
    processes: int

    def __getitem__(self, step: int) -> Any:
        count = self.examples.count
        examples = []
        for draw in range(step * self.batch + self.rank, (step + 1) * self.batch, self.processes):
            index = _shuffle(count, self.seed, draw // count)[draw % count]
            examples.append(self.examples.example(index, np.random.default_rng((self.seed, draw, 1))))
        return self.examples.collate(examples)


@lru_cache(2)
def _shuffle(count: int, seed: int, turn: int) -> list[int]:
    return np.random.default_rng((seed, turn)).permutation(count).tolist()


def read_state(run: RunFolder) -> dict[str, dict[str, Tensor]]:
    """The latest state's tensors: the network's under "model", and the optimiser's by parameter number."""
    parts: dict[str, dict[str, Tensor]] = {}
    for key, tensor in read_weights(run.path / STATE).items():
        part, _, name = key.partition("/")
        parts.setdefault(part, {})[name] = tensor
    return parts


def _resume(run: RunFolder, network: nn.Module, optimiser: torch.optim.Optimizer) -> _Progress:
    """Load the folder's latest state if it has one, and return the progress so far."""
    if not (run.path / STATE).exists():
        return _Progress()
    parts = read_state(run)
    parameters = [parameter for group in optimiser.param_groups for parameter in group["params"]]
    try:
        network.load_state_dict(parts.pop("model"))
        for index, state in parts.items():
            parameter = parameters[int(index)]
            # Fused optimisers need their moments in the parameter's memory layout.
            optimiser.state[parameter] = {
                name: torch.empty_like(parameter).copy_(tensor)
                if tensor.ndim
                else tensor.to(parameter.device)
                for name, tensor in state.items()
            }
        return _Progress(**read_card(run.path / STATE)["progress"])
    except (LookupError, RuntimeError, TypeError, ValueError) as error:
        raise InputError(f"{run.path / STATE}: damaged, as it does not fit its own card") from error

"""The optimisers, and the learning rate of each step."""

import math
from functools import reduce
from typing import Any

import torch
from torch import Tensor, nn

from learning.training.processes import autocast
from learning.training.settings import Schedule

MOMENTUM = 0.95
SGD_MOMENTUM = 0.9
"""That of the authors' code."""
WARM_UP = 0.05
"""The share of the steps over which the rate rises."""

_NARROW = 8
"""A matrix with no more rows or columns than this, such as a head or a stem, is left to AdamW."""
_ADAMW_STEP = 0.2
"""The usual root mean square of an entry of AdamW's step, at a rate of one."""
_ITERATIONS = 5
_QUINTIC = 3.4445, -4.775, 2.0315
"""An odd polynomial whose fifth iterate takes every singular value that matters to about one."""


def build_optimiser(model: nn.Module, schedule: Schedule) -> torch.optim.Optimizer:
    """The schedule's optimiser. Biases and the gains of norms do not decay."""
    groups: list[dict[str, Any]] = [
        {"params": [p for p in model.parameters() if p.ndim > 1], "weight_decay": schedule.weight_decay},
        {"params": [p for p in model.parameters() if p.ndim <= 1], "weight_decay": 0.0},
    ]
    if schedule.optimiser == "sgd":
        return torch.optim.SGD(groups, schedule.rate, momentum=SGD_MOMENTUM)
    if schedule.optimiser == "muon":
        return Muon(groups, schedule.precision)
    return (torch.optim.AdamW if schedule.optimiser == "adamw" else torch.optim.Adam)(groups, fused=True)


def learning_rate(schedule: Schedule, step: int) -> float:
    """rate * decay^epoch, or without a decay a linear warm-up under half a cosine."""
    if schedule.decay:
        return schedule.rate * schedule.decay ** (step * schedule.epochs // schedule.steps)
    warmth = min((step + 1) / (WARM_UP * schedule.steps), 1)
    return schedule.rate * warmth * (1 + math.cos(math.pi * step / schedule.steps)) / 2


class Muon(torch.optim.AdamW):
    """Orthogonalised momentum for weight matrices (Jordan et al., 2024), and AdamW for the rest.

    Steps are scaled to AdamW's size, so the two share a rate. The Muons of torch and timm always
    multiply in bfloat16, which is over ten times slower on a CPU without it (benchmarks/training.py).
    """

    def __init__(self, groups: list[dict[str, Any]], precision: str) -> None:
        super().__init__(groups, fused=True)
        self.precision = precision

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in group["params"]:
                if weight.grad is None or weight.ndim < 2 or min(weight.shape[:2]) <= _NARROW:
                    continue
                if not (state := self.state[weight]):
                    state["momentum_buffer"] = torch.zeros_like(weight)
                momentum = state["momentum_buffer"].lerp_(weight.grad, 1 - MOMENTUM)
                ahead = weight.grad.lerp(momentum, MOMENTUM).flatten(1)  # Nesterov's look ahead.
                with autocast(self.precision):
                    update = orthogonalised(ahead).reshape(weight.shape)
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.sub_(update, alpha=group["lr"] * _ADAMW_STEP * max(ahead.shape) ** 0.5)
                weight.grad = None  # so that AdamW passes over it
        super().step()


def orthogonalised(matrix: Tensor) -> Tensor:
    """Roughly the nearest matrix whose singular values are one, by Newton-Schulz iteration."""
    if len(matrix) > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-7)
    if _multiplies_in_single_precision(matrix):
        return _iterated(matrix, _ITERATIONS)
    for _ in range(_ITERATIONS):
        matrix = _iterated(matrix, 1)
    return matrix


def _iterated(matrix: Tensor, times: int) -> Tensor:
    """X <- Z X several times, where Z = a + b G + c G G, G = X X^T and (a, b, c) is `_QUINTIC`.

    As G <- Z G Z, a wide X is needed only at the start and the end, which about halves the work. But each
    turn multiplies the rounding error of G by a^2, so five turns need single precision.
    """
    linear, cubic, quintic = _QUINTIC
    gram = matrix @ matrix.T
    factors: list[Tensor] = []
    for _ in range(times):
        if factors:
            gram = factors[-1] @ gram @ factors[-1]
        factor = gram.addmm(gram, gram, beta=cubic, alpha=quintic)
        factor.diagonal().add_(linear)
        factors.append(factor)
    return reduce(torch.matmul, reversed(factors)) @ matrix


def _multiplies_in_single_precision(matrix: Tensor) -> bool:
    """False under autocast, where a program has asked torch for less, and on a GPU, where many do."""
    asked = torch.backends.mkldnn.matmul.fp32_precision  # type: ignore[attr-defined]
    return matrix.is_cpu and asked not in ("bf16", "tf32") and not torch.is_autocast_enabled("cpu")

"""The device and, under torchrun, the group of processes. Alone, a process is a group of one."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from datetime import timedelta
from functools import cache
from typing import Any, TypeVar

import torch
from accelerate import Accelerator, InitProcessGroupKwargs
from accelerate.utils import gather_object
from torch import Tensor, distributed
from torch.nn import functional
from torch.overrides import TorchFunctionMode

Item = TypeVar("Item")
Result = TypeVar("Result")


@cache
def accelerator() -> Accelerator:
    """This process's Accelerator: on a CUDA device if there is one, else on the CPU."""
    # The others wait while the first process prepares a data set.
    patience = InitProcessGroupKwargs(timeout=timedelta(days=7))
    return Accelerator(cpu=not torch.cuda.is_available(), kwargs_handlers=[patience])


def autocast(precision: str = "auto") -> torch.autocast:
    """Mixed precision: "bf16", "fp32", or "auto" for bfloat16 where the hardware computes in it."""
    device = accelerator().device.type
    if device == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device, torch.bfloat16, precision == "bf16" or (precision == "auto" and native))


def spread(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Share a map among the processes; each gets all the results, in order."""
    rank, count = accelerator().process_index, accelerator().num_processes
    share = items[len(items) * rank // count : len(items) * (rank + 1) // count]
    return gather_object([function(item) for item in share])


def whole_batch_statistics() -> AbstractContextManager[Any]:
    """Within this context, batch normalisation sees the batches of all the processes as one."""
    return _SharedNorm() if accelerator().num_processes > 1 else nullcontext()


class _SharedNorm(TorchFunctionMode):
    """Torch's SyncBatchNorm runs only on GPUs, and drops the activation of timm's fused layers."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        shared = func is functional.batch_norm and kwargs["training"]
        return (_shared_norm if shared else func)(*args, **(kwargs or {}))


class _Mean(torch.autograd.Function):
    """The mean over processes, which is its own adjoint."""

    @staticmethod
    def forward(ctx: Any, values: Tensor) -> Tensor:
        total = values.clone(memory_format=torch.contiguous_format)
        distributed.all_reduce(total)
        return total / distributed.get_world_size()

    backward = forward


def _shared_norm(
    input: Tensor,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    weight: Tensor | None,
    bias: Tensor | None,
    training: bool,
    momentum: float,
    eps: float,
) -> Tensor:
    values = input.float().movedim(1, -1)
    others = tuple(range(values.ndim - 1))
    mean = _Mean.apply(values.mean(others))
    centred = values - mean
    variance = _Mean.apply(centred.square().mean(others))
    if running_mean is not None and running_var is not None:
        count = values.numel() // len(mean) * distributed.get_world_size()
        running_mean.lerp_(mean.detach(), momentum)
        running_var.lerp_(variance.detach() * count / (count - 1), momentum)
    scale = (variance + eps).rsqrt()
    output = centred * (scale if weight is None else scale * weight)
    return (output if bias is None else output + bias).movedim(-1, 1).to(input.dtype)

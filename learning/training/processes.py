"""The device and, under torchrun, the group of processes. Alone, a process is a group of one."""

from collections.abc import Callable, Sequence
from datetime import timedelta
from functools import cache

import torch
from accelerate import Accelerator, InitProcessGroupKwargs
from accelerate.utils import gather_object
from torch import nn

_MOST_LOADERS = 6
"""Enough to feed a GPU."""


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


def spread[Job, Result](function: Callable[[Job], Result], jobs: Sequence[Job]) -> list[Result]:
    """Share a map among the processes; each gets all the results, in order."""
    rank = accelerator().process_index
    count = accelerator().num_processes
    share = jobs[len(jobs) * rank // count : len(jobs) * (rank + 1) // count]
    return gather_object([function(job) for job in share])


def on_device(network: nn.Module) -> nn.Module:
    """Move a network to this process's device, in the layout that convolves fastest."""
    return network.to(accelerator().device, memory_format=torch.channels_last)  # type: ignore[call-overload]


def with_shared_norms(network: nn.Module) -> nn.Module:
    """On several GPUs, let batch normalisation see all their batches as one. Torch cannot on CPUs."""
    if accelerator().num_processes == 1 or accelerator().device.type != "cuda":
        return network
    from timm.layers import convert_sync_batchnorm  # Torch's own drops the activation of fused layers.

    return convert_sync_batchnorm(network)


def loader_workers(cores: int, local_processes: int) -> int:
    """The processes that load batches for each GPU of a node.

    >>> loader_workers(cores=64, local_processes=4), loader_workers(cores=4, local_processes=8)
    (6, 0)
    """
    return min(max(cores // local_processes - 1, 0), _MOST_LOADERS)

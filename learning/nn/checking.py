"""Whether a network runs on a torus, found from a few forward passes on noise.

If a network commutes with a shift, each of its layers returns the same numbers in another order for
the shifted image. Comparing them layer by layer needs no knowledge of how a layer arranges its output,
finds a fault in a branch that starts with weight zero, and names the layer.
"""

import math
from collections.abc import Callable
from contextlib import ExitStack
from functools import cache, partial
from typing import Any

import torch
from torch import Tensor, nn

from hurwitz.errors import InputError
from learning.nn.padding import as_image, is_padded

USUAL_STRIDE = 32
"""That of nearly every image classifier; it is taken for a network that does not state its own."""
EXTREMES = 64
"""How many of a layer's largest values are compared. A change shows in them at its full size."""
TOLERANCE = 2e-4
"""Relative to a layer's largest value. Rounding in single precision stays well below it."""
TABLE_SCALE = 0.5
"""The noise that stands for training in a table of parameters, such as a position embedding."""
NEAR_ZERO = 1e-4
"""A layer whose weights are all smaller has been switched off until it is trained."""
FAILURES = (AssertionError, RuntimeError, ValueError, IndexError)
"""What torch and timm raise for an image of the wrong shape."""

Trace = list[tuple[str, Tensor]]


def check_network(
    network: nn.Module,
    name: str,
    channels: int,
    size: int,
    *,
    stride: int | None = None,
    periodic: bool = True,
) -> None:
    """Refuse a network that cannot run on these images, or that does not treat them as tori.

    The network, its mode and torch's random state are left as they were.

    Args:
        network: A module that takes (B, channels, size, size), already made periodic if it is to be.
        name: What messages call it.
        channels: The images' channels.
        size: Their side, in pixels.
        stride: The network's total stride. By default it is what a timm model states, or else 32,
            or twice that if this divides the size.
        periodic: Whether it must also commute with cyclic shifts by its stride.

    Raises:
        InputError: With the network's name, and the error or the first layer that depends on position.

    Examples:
        >>> from learning import make_periodic
        >>> network = nn.Sequential(nn.Conv2d(3, 4, 3, padding=1))
        >>> check_network(network, "mine", 3, 8, stride=1)
        Traceback (most recent call last):
        hurwitz.errors.InputError: mine cannot be made periodic at 8 pixels: it depends on position ...
        >>> check_network(make_periodic(network), "mine", 3, 8, stride=1)
    """
    trace = cache(partial(_trace, network, channels))
    try:
        trace(size, 0)
    except FAILURES as error:
        cause = str(error).partition("\n")[0] or type(error).__name__
        raise InputError(f"{name} cannot run on these {size} x {size} images: {cause}") from error
    if not periodic:
        return
    step = stride or stated_stride(network)
    fault = _fault(trace, size, step)
    if fault and not stride and size % (2 * step) == 0 and not _fault(trace, size, 2 * step):
        return  # A side branch pools once more than the network states, as GhostNet's does.
    if fault:
        raise InputError(
            f"{name} cannot be made periodic at {size} pixels: {fault}; "
            "choose a convolutional network or another size, or set periodic=false"
        )


def _fault(trace: Callable[[int, int], Trace], size: int, stride: int) -> str | None:
    """Why the network does not commute with shifts by this stride, if it does not."""
    if size % stride or size == stride:  # No shift of such an image tests anything.
        size = max(math.ceil(size / stride), 2) * stride
    try:
        layers = zip(trace(size, 0), trace(size, stride), strict=False)
    except FAILURES:
        return f"it is tied to a size that is no multiple of its stride, {stride}"
    for (layer, values), (_, shifted) in layers:
        if (values - shifted).abs().max() > TOLERANCE * values.abs().max():
            return f"it depends on position in the image, first at {layer}"
    return None


def stated_stride(network: nn.Module) -> int:
    """The greatest reduction in timm's `feature_info`, in any part of the network."""
    reductions = []
    for module in network.modules():
        levels = getattr(module, "feature_info", ())
        if not callable(levels):  # Some blocks have a method of this name.
            reductions += [level["reduction"] for level in levels]
    return max(reductions, default=USUAL_STRIDE)


def _as_if_trained(network: nn.Module) -> dict[str, Tensor]:
    """Noise for the tables that may be indexed by position. Many start at or near zero, and so hide."""
    generator = torch.Generator().manual_seed(0)
    tables = {}
    for name, table in network.named_parameters():
        is_ordinary_weight = name.endswith("weight") and table.abs().max() > NEAR_ZERO
        if table.ndim > 1 and not is_ordinary_weight:
            noise = torch.randn(table.shape, generator=generator).to(table)
            fan_in = table[0].numel() if name.endswith("weight") else 1
            tables[name] = table + TABLE_SCALE / math.sqrt(fan_in) * noise
    return tables


def _record(trace: Trace, layer: str, module: nn.Module, inputs: Any, output: Any) -> None:
    """Add to the trace some figures of a layer's output that do not depend on the order of its values."""
    if not (isinstance(output, Tensor) and output.is_floating_point() and output.numel()):
        return
    if is_padded(as_image(output)):  # Which pixels a margin repeats does change with a shift.
        return
    sizes = output.flatten().abs()
    largest = sizes.topk(min(EXTREMES, len(sizes))).values
    trace.append((layer, torch.cat([largest, sizes.mean()[None]])))


def _trace(network: nn.Module, channels: int, size: int, shift: int) -> Trace:
    """The figures of each layer's output for a shifted image of noise, in the order that layers finish."""
    image = torch.randn(1, channels, size, size, generator=torch.Generator().manual_seed(0))
    image = image.roll((shift, -shift), (-2, -1)).to(next(network.parameters(), image))
    trace: Trace = []
    with ExitStack() as restore, torch.no_grad(), torch.random.fork_rng(devices=[]):
        for path, module in network.named_modules():
            layer = f"layer {path} ({type(module).__name__})" if path else "its output"
            restore.enter_context(module.register_forward_hook(partial(_record, trace, layer)))
            restore.callback(setattr, module, "training", module.training)
        network.eval()
        torch.func.functional_call(network, _as_if_trained(network), (image,))
    return trace

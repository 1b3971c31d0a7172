"""Whether a network runs on a torus, found from a forward pass or two on noise.

If a network commutes with a shift, each of its layers returns the same numbers in another order for
the shifted image. Comparing them layer by layer needs no knowledge of how a layer arranges its output,
finds a fault in a branch that starts with weight zero, and names the layer.
"""

from contextlib import ExitStack
from functools import partial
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
        stride: The network's total stride. By default it is what a timm model states, or else 32.
        periodic: Whether it must also commute with cyclic shifts by its stride.

    Raises:
        InputError: With the network's name, and the error or the first layer that depends on position.

    Examples:
        >>> from learning import make_periodic
        >>> network = nn.Sequential(nn.Conv2d(3, 4, 3, padding=1))
        >>> check_network(network, "mine", 3, 8, stride=1)
        Traceback (most recent call last):
        hurwitz.errors.InputError: mine cannot be made periodic: its layer 0 (Conv2d) depends on ...
        >>> check_network(make_periodic(network), "mine", 3, 8, stride=1)
    """
    image = _noise(network, channels, size)
    before = _trace(network, name, image)
    if not periodic:
        return
    stride = stride or stated_stride(network)
    if size % stride or size == stride:  # No shift of such an image tests anything.
        image = _noise(network, channels, (size // stride + 2) * stride)
        before = _trace(network, name, image)
    after = _trace(network, name, image.roll((stride, -stride), (-2, -1)))
    for (layer, values), (_, shifted) in zip(before, after, strict=False):
        if (values - shifted).abs().max() > TOLERANCE * values.abs().max():
            raise InputError(
                f"{name} cannot be made periodic: its {layer} depends on position in the image; "
                "choose a convolutional network, or set periodic=false"
            )


def stated_stride(network: nn.Module) -> int:
    """The greatest reduction in timm's `feature_info`, in any part of the network."""
    reductions = []
    for module in network.modules():
        levels = getattr(module, "feature_info", ())
        if not callable(levels):  # Some blocks have a method of this name.
            reductions += [level["reduction"] for level in levels]
    return max(reductions, default=USUAL_STRIDE)


def _noise(network: nn.Module, channels: int, size: int) -> Tensor:
    image = torch.randn(1, channels, size, size, generator=torch.Generator().manual_seed(0))
    return image.to(next(network.parameters(), image))


def _trained_tables(network: nn.Module) -> dict[str, Tensor]:
    """Noise for parameters that may be indexed by position. Many start at or near zero, and so hide."""
    generator = torch.Generator().manual_seed(0)
    return {
        name: table + TABLE_SCALE * torch.randn(table.shape, generator=generator).to(table)
        for name, table in network.named_parameters()
        if table.ndim > 1 and not name.endswith("weight")
    }


def _record(trace: Trace, layer: str, module: nn.Module, inputs: Any, output: Any) -> None:
    """Add to the trace some figures of a layer's output that do not depend on the order of its values."""
    if not (isinstance(output, Tensor) and output.is_floating_point() and output.numel()):
        return
    if is_padded(as_image(output)):  # Which pixels a margin repeats does change with a shift.
        return
    sizes = output.flatten().abs()
    largest = sizes.topk(min(EXTREMES, len(sizes))).values
    trace.append((layer, torch.cat([largest, sizes.mean()[None]])))


def _trace(network: nn.Module, name: str, image: Tensor) -> Trace:
    """The figures of each layer's output for this image, in the order in which the layers finish."""
    trace: Trace = []
    with ExitStack() as restore, torch.no_grad(), torch.random.fork_rng(devices=[]):
        for path, module in network.named_modules():
            layer = f"layer {path} ({type(module).__name__})" if path else "output"
            restore.enter_context(module.register_forward_hook(partial(_record, trace, layer)))
            restore.callback(setattr, module, "training", module.training)
        network.eval()
        try:
            torch.func.functional_call(network, _trained_tables(network), (image,))
        except (AssertionError, RuntimeError, ValueError, IndexError) as error:
            cause = str(error).partition("\n")[0] or type(error).__name__
            side = image.shape[-1]
            raise InputError(f"{name} cannot run on these {side} x {side} images: {cause}") from error
    return trace

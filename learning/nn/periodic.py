"""Any CNN on the torus: the paper's one change to a network (Appendix D).

A network's own code is left alone. While it runs, each torch function that looks past the border of
an image is answered by a version that wraps round, so functional calls are caught as well as layers.
"""

import math
import threading
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from hurwitz.errors import InputError
from learning.nn.wrapping import depthwise, wrap

Network = TypeVar("Network", bound=nn.Module)
Pair = int | tuple[int, ...] | list[int]


def make_periodic(model: Network) -> Network:
    """Make a network treat its images as tori, in place, and return it.

    Convolutions (transposed too), pools, explicit padding and interpolation wrap round. A layer of
    stride s turns N pixels into N/s, even if it had no padding, so the network commutes with cyclic
    shifts by its total stride whenever that divides N. Weights and state-dict keys do not change.
    """
    if any(isinstance(module, torch.jit.ScriptModule) for module in model.modules()):
        raise InputError("a TorchScript module cannot be made periodic; pass the network that it came from")
    for module in model.modules():
        for name in dir(type(module)):
            if name.startswith("forward") and callable(method := getattr(module, name)):
                setattr(module, name, partial(_on_torus, method))
    return model


def _pair(value: Pair) -> tuple[int, int]:
    return (value[0], value[-1]) if isinstance(value, Sequence) else (value, value)


def _spans(kernel: Pair, dilation: Pair) -> list[int]:
    return [gap * (taps - 1) + 1 for taps, gap in zip(_pair(kernel), _pair(dilation), strict=True)]


def _margins(image: Tensor, kernel: Pair, stride: Pair, padding: Pair | str, dilation: Pair) -> list[int]:
    """The (left, right, top, bottom) that give a sliding window ceil(N / stride) positions."""
    declared = (0, 0) if isinstance(padding, str) else _pair(padding)
    if getattr(image, "_wrapped", False) and not any(declared):
        return [0, 0, 0, 0]
    margins: list[int] = []
    for size, span, step, pad in zip(
        image.shape[-2:], _spans(kernel, dilation), _pair(stride), declared, strict=True
    ):
        before = pad or max(span - step, 0) // 2
        after = (size - 1) // step * step + span - size - before
        margins[:0] = before, 0 if -step < after < 0 and not before else after
    return margins


def _convolve(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Pair = 1,
    padding: Pair | str = 0,
    dilation: Pair = 1,
    groups: int = 1,
) -> Tensor:
    margins = _margins(input, weight.shape[-2:], stride, padding, dilation)
    centred = set(margins) == {(taps - 1) / 2 for taps in weight.shape[-2:]}
    plain = centred and _pair(stride) == _pair(dilation) == (1, 1) and input.ndim == 4
    if plain and margins[0] > 1 and groups == len(weight) == input.shape[1] and input.is_cpu:
        return depthwise(input, weight, bias)
    return functional.conv2d(wrap(input, *margins), weight, bias, stride, 0, dilation, groups)


def _convolve_transposed(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Pair = 1,
    padding: Pair = 0,
    output_padding: Pair = 0,
    groups: int = 1,
    dilation: Pair = 1,
) -> Tensor:
    spans = _spans(weight.shape[-2:], dilation)
    margin = max(math.ceil(span / step) for span, step in zip(spans, _pair(stride), strict=True))
    padded = wrap(input, margin, margin, margin, margin)
    output = functional.conv_transpose2d(padded, weight, bias, stride, 0, 0, groups, dilation)
    for axis, span, step, pad in zip((-2, -1), spans, _pair(stride), _pair(padding), strict=True):
        start = margin * step + (pad or max(span - step, 0) // 2)
        output = output.narrow(axis, start, input.shape[axis] * step)
    return output


def _pool_margins(
    image: Tensor, kernel: Pair, stride: Pair | None, padding: Pair, dilation: Pair
) -> list[int]:
    if _pair(kernel) == image.shape[-2:] and not any(_pair(padding)):  # a global pool
        return [0, 0, 0, 0]
    return _margins(image, kernel, stride or kernel, padding, dilation)


def _max_pool(
    input: Tensor,
    kernel_size: Pair,
    stride: Pair | None = None,
    padding: Pair = 0,
    dilation: Pair = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> Tensor | tuple[Tensor, Tensor]:
    margins = _pool_margins(input, kernel_size, stride, padding, dilation)
    padded = wrap(input, *margins)
    if not return_indices:
        return functional.max_pool2d(padded, kernel_size, stride, 0, dilation)
    values, indices = functional.max_pool2d(padded, kernel_size, stride, 0, dilation, return_indices=True)
    pixels = torch.arange(input.shape[-2:].numel(), device=input.device).view(input.shape[-2:])
    return values, wrap(pixels, *margins).flatten()[indices]


def _average_pool(
    input: Tensor,
    kernel_size: Pair,
    stride: Pair | None = None,
    padding: Pair = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int | None = None,
) -> Tensor:
    padded = wrap(input, *_pool_margins(input, kernel_size, stride, padding, 1))
    return functional.avg_pool2d(
        padded, kernel_size, stride or kernel_size, divisor_override=divisor_override
    )


def _power_pool(
    input: Tensor, norm_type: float, kernel_size: Any, stride: Any = None, ceil_mode: bool = False
) -> Tensor:
    padded = wrap(input, *_pool_margins(input, kernel_size, stride, 0, 1))
    return functional.lp_pool2d(padded, norm_type, kernel_size, stride)


def _unfold(input: Tensor, kernel_size: Any, dilation: Any = 1, padding: Pair = 0, stride: Any = 1) -> Tensor:
    padded = wrap(input, *_margins(input, kernel_size, stride, padding, dilation))
    return functional.unfold(padded, kernel_size, dilation, 0, stride)


def _pad(input: Tensor, pad: Sequence[int], mode: str = "constant", value: float | None = None) -> Tensor:
    if input.ndim != 4 or len(pad) > 4 or not any(pad):
        return functional.pad(input, pad, mode, value)
    padded = wrap(input, *pad, *[0] * (4 - len(pad)))
    padded.__dict__["_wrapped"] = True  # so that the window that follows adds no margin of its own
    return padded


def _interpolate(
    input: Tensor, size: Any = None, scale_factor: Any = None, mode: str = "nearest", **options: Any
) -> Tensor:
    if mode not in ("bilinear", "bicubic"):
        return functional.interpolate(input, size, scale_factor, mode, **options)
    old = input.shape[-2:]
    new = (
        _pair(size) if size else [int(n * factor) for n, factor in zip(old, _pair(scale_factor), strict=True)]
    )
    # A margin must be a whole number of pixels at both sizes, and hold the filter's reach.
    units = [n // math.gcd(n, m) for n, m in zip(old, new, strict=True)]
    rows, columns = (
        unit * math.ceil(2 * max(n / m, 1) / unit) for n, m, unit in zip(old, new, units, strict=True)
    )
    top, left = rows * new[0] // old[0], columns * new[1] // old[1]
    output = functional.interpolate(
        wrap(input, columns, columns, rows, rows),
        (new[0] + 2 * top, new[1] + 2 * left),
        mode=mode,
        antialias=options.get("antialias", False),
    )  # A torus has no corners to align.
    return output[..., top:-top, left:-left].clone()


_PERIODIC: dict[Callable[..., Any], Callable[..., Any]] = {
    functional.conv2d: _convolve,
    functional.conv_transpose2d: _convolve_transposed,
    functional.max_pool2d: _max_pool,
    functional.max_pool2d_with_indices: partial(_max_pool, return_indices=True),
    torch.max_pool2d: _max_pool,
    functional.avg_pool2d: _average_pool,
    functional.lp_pool2d: _power_pool,
    functional.unfold: _unfold,
    functional.pad: _pad,
    functional.interpolate: _interpolate,
}


class _Torus(TorchFunctionMode):
    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return _PERIODIC.get(func, func)(*args, **(kwargs or {}))


class _Thread(threading.local):
    on_torus = False


_thread = _Thread()


def _on_torus(method: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    if _thread.on_torus:
        return method(*args, **kwargs)
    _thread.on_torus = True
    try:
        with _Torus():
            return method(*args, **kwargs)
    finally:
        _thread.on_torus = False

"""Torch's functions that look past the border of an image, each in a version that wraps round.

A window is a kernel or a pool that slides over the image. Each function here has the signature of
the one in `torch.nn.functional` that it stands in for, so that keywords reach it unchanged.
"""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from learning.nn.depthwise import centred_margins, depthwise, is_wide_depthwise
from learning.nn.padding import is_padded
from learning.nn.wrapping import wrap

Pair = int | tuple[int, ...] | list[int]

NO_MARGINS = [0, 0, 0, 0]
FILTER_REACH = 2
"""Pixels that the bicubic filter reaches to each side, at the coarser of the two sizes."""


def _pair(value: Pair) -> tuple[int, int]:
    if isinstance(value, Sequence):
        return value[0], value[-1]
    return value, value


def _spans(kernel: Pair, dilation: Pair) -> list[int]:
    """The height and width that a dilated kernel covers."""
    return [gap * (taps - 1) + 1 for taps, gap in zip(_pair(kernel), _pair(dilation), strict=True)]


def _lead(span: int, stride: int, padding: int) -> int:
    """Pixels before the image at which the first window starts: as declared, or else to centre it."""
    return padding or max(span - stride, 0) // 2


def _axis_margins(size: int, span: int, stride: int, padding: int) -> list[int]:
    """The pixels to add before and after one axis, so that a window has ceil(size / stride) positions."""
    before = _lead(span, stride, padding)
    last_start = (size - 1) // stride * stride
    after = last_start + span - size - before
    if not before and -stride < after < 0:  # The stride skips these pixels anyway, so spare the copy.
        after = 0
    return [before, after]


def _margins(image: Tensor, kernel: Pair, stride: Pair, padding: Pair | str, dilation: Pair) -> list[int]:
    """The (left, right, top, bottom) that a sliding window needs."""
    declared = (0, 0) if isinstance(padding, str) else _pair(padding)
    if is_padded(image) and not any(declared):
        return NO_MARGINS
    vertical, horizontal = map(
        _axis_margins, image.shape[-2:], _spans(kernel, dilation), _pair(stride), declared, strict=True
    )
    return horizontal + vertical


def _pool_margins(
    image: Tensor, kernel: Pair, stride: Pair | None, padding: Pair, dilation: Pair
) -> list[int]:
    is_global = _pair(kernel) == image.shape[-2:] and not any(_pair(padding))
    return NO_MARGINS if is_global else _margins(image, kernel, stride or kernel, padding, dilation)


def convolve(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Pair = 1,
    padding: Pair | str = 0,
    dilation: Pair = 1,
    groups: int = 1,
) -> Tensor:
    margins = _margins(input, weight.shape[-2:], stride, padding, dilation)
    plain = _pair(stride) == _pair(dilation) == (1, 1) and margins == centred_margins(weight)
    if plain and input.ndim == 4 and is_wide_depthwise(weight, groups):
        return depthwise(input, weight, bias, periodic=True)
    return functional.conv2d(wrap(input, *margins), weight, bias, stride, 0, dilation, groups)


def convolve_transposed(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Pair = 1,
    padding: Pair = 0,
    output_padding: Pair = 0,
    groups: int = 1,
    dilation: Pair = 1,
) -> Tensor:
    """Spread a wrapped image, then keep the one period of the output that every window reaches."""
    spans = _spans(weight.shape[-2:], dilation)
    margin = max(math.ceil(span / step) for span, step in zip(spans, _pair(stride), strict=True))
    padded = wrap(input, margin, margin, margin, margin)
    output = functional.conv_transpose2d(padded, weight, bias, stride, 0, 0, groups, dilation)
    for axis, span, step, declared in zip((-2, -1), spans, _pair(stride), _pair(padding), strict=True):
        start = margin * step + _lead(span, step, declared)
        output = output.narrow(axis, start, input.shape[axis] * step)
    return output


def max_pool(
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


def average_pool(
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


def power_pool(
    input: Tensor, norm_type: float, kernel_size: Any, stride: Any = None, ceil_mode: bool = False
) -> Tensor:
    padded = wrap(input, *_pool_margins(input, kernel_size, stride, 0, 1))
    return functional.lp_pool2d(padded, norm_type, kernel_size, stride)


def unfold(input: Tensor, kernel_size: Any, dilation: Any = 1, padding: Pair = 0, stride: Any = 1) -> Tensor:
    padded = wrap(input, *_margins(input, kernel_size, stride, padding, dilation))
    return functional.unfold(padded, kernel_size, dilation, 0, stride)


def _resizing_margins(old: int, new: int) -> tuple[int, int]:
    """A margin that holds the filter's reach and is a whole number of pixels, at the old and new size."""
    unit = old // math.gcd(old, new)
    reach = FILTER_REACH * max(old / new, 1)
    margin = unit * math.ceil(reach / unit)
    return margin, margin * new // old


def interpolate(
    input: Tensor, size: Any = None, scale_factor: Any = None, mode: str = "nearest", **options: Any
) -> Tensor:
    """Resize a wrapped image and crop it. `align_corners` is ignored, as a torus has no corners."""
    if mode not in ("bilinear", "bicubic"):
        return functional.interpolate(input, size, scale_factor, mode, **options)
    height, width = input.shape[-2:]
    if size:
        new_height, new_width = _pair(size)
    else:
        factors = _pair(scale_factor)
        new_height = int(height * factors[0])
        new_width = int(width * factors[1])
    rows, new_rows = _resizing_margins(height, new_height)
    columns, new_columns = _resizing_margins(width, new_width)
    output = functional.interpolate(
        wrap(input, columns, columns, rows, rows),
        (new_height + 2 * new_rows, new_width + 2 * new_columns),
        mode=mode,
        antialias=options.get("antialias", False),
    )
    return output[..., new_rows:-new_rows, new_columns:-new_columns].clone()

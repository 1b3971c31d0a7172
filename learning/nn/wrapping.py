"""Periodic padding, and the one convolution whose gradient is much cheaper on a torus."""

import itertools
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional


def wrap(image: Tensor, left: int, right: int, top: int, bottom: int) -> Tensor:
    """Extend (..., H, W) periodically by any number of pixels; a negative number crops."""
    if not (left or right or top or bottom):
        return image
    return _Wrap.apply(image, left, right, top, bottom)


def _stretches(size: int, before: int, after: int) -> Iterator[tuple[slice, slice]]:
    """Matching slices of a periodically extended axis and of the original."""
    for start in range(-before // size * size, size + after, size):
        low, high = max(start, -before), min(start + size, size + after)
        yield slice(low + before, high + before), slice(low - start, high - start)


def _blank(like: Tensor, height: int, width: int) -> Tensor:
    if like.ndim == 4 and like.stride(1) == 1:
        return like.new_empty(len(like), height, width, like.shape[1]).permute(0, 3, 1, 2)
    return like.new_empty(*like.shape[:-2], height, width)


class _Wrap(torch.autograd.Function):
    """Circular padding. Torch's own loses the channels-last layout, and wraps at most once."""

    @staticmethod
    def forward(ctx: Any, image: Tensor, left: int, right: int, top: int, bottom: int) -> Tensor:
        height, width = ctx.size = image.shape[-2:]
        ctx.blocks = list(itertools.product(_stretches(height, top, bottom), _stretches(width, left, right)))
        padded = _blank(image, top + height + bottom, left + width + right)
        for (rows, source_rows), (columns, source_columns) in ctx.blocks:
            padded[..., rows, columns] = image[..., source_rows, source_columns]
        return padded

    @staticmethod
    def backward(ctx: Any, padded: Tensor) -> tuple[Tensor | None, ...]:
        image = _blank(padded, *ctx.size).zero_()
        for (rows, source_rows), (columns, source_columns) in ctx.blocks:
            image[..., source_rows, source_columns].add_(padded[..., rows, columns])
        return image, None, None, None, None


def depthwise(image: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """Convolve each channel of a torus (B, C, H, W) with its own odd, square kernel (C, 1, K, K)."""
    return _Depthwise.apply(image, weight, bias)


def _surround(image: Tensor, weight: Tensor) -> Tensor:
    return wrap(image, *[weight.shape[-1] // 2] * 4)


def _side_by_side(images: Tensor) -> Tensor:
    """A batch as one channels-last image (1, B * C, H, W)."""
    return images.permute(2, 3, 0, 1).flatten(2)[None].permute(0, 3, 1, 2)


class _Depthwise(torch.autograd.Function):
    """Both gradients as forward convolutions.

    Above 3 x 3, torch's own gradient of the kernel takes 20 to 50 forward passes on a CPU.
    """

    @staticmethod
    @torch.amp.custom_fwd(device_type="cpu")
    def forward(ctx: Any, image: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(image, weight)
        return functional.conv2d(_surround(image, weight), weight, bias, groups=len(weight))

    @staticmethod
    @torch.amp.custom_bwd(device_type="cpu")
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        image, weight = ctx.saved_tensors
        of_image = of_weight = of_bias = None
        if ctx.needs_input_grad[0]:
            of_image = depthwise(gradient, weight.flip(2, 3), None)
        if ctx.needs_input_grad[1]:
            kernels = gradient.flatten(0, 1)[:, None]
            each = functional.conv2d(_side_by_side(_surround(image, weight)), kernels, groups=len(kernels))
            of_weight = each.reshape(-1, *weight.shape).sum(0, dtype=weight.dtype)
        if ctx.needs_input_grad[2]:
            of_bias = gradient.sum((0, 2, 3))
        return of_image, of_weight, of_bias

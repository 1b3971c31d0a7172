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
    """Matching slices of a periodically extended axis and of the original, a pair for each period."""
    first_period = -before // size * size
    for start in range(first_period, size + after, size):
        low = max(start, -before)
        high = min(start + size, size + after)
        yield slice(low + before, high + before), slice(low - start, high - start)


def _blank(like: Tensor, height: int, width: int) -> Tensor:
    """An uninitialised image of another size, with its channels last in memory if those of `like` are."""
    if like.ndim == 4 and like.stride(1) == 1:
        return like.new_empty(len(like), height, width, like.shape[1]).permute(0, 3, 1, 2)
    return like.new_empty(*like.shape[:-2], height, width)


class _Wrap(torch.autograd.Function):
    """Circular padding. Torch's own loses the channels-last layout, and wraps at most once."""

    @staticmethod
    def forward(ctx: Any, image: Tensor, left: int, right: int, top: int, bottom: int) -> Tensor:
        ctx.size = image.shape[-2:]
        height, width = ctx.size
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
    """Convolve each channel of a torus (B, C, H, W) with its own centred kernel (C, 1, odd, odd)."""
    return _Depthwise.apply(image, weight, bias)


def centred_margins(weight: Tensor) -> list[int]:
    """The (left, right, top, bottom) that a kernel with odd sides reaches from its centre."""
    rows, columns = weight.shape[-2:]
    return [columns // 2, columns // 2, rows // 2, rows // 2]


def _side_by_side(images: Tensor) -> Tensor:
    """A batch as one channels-last image (1, B * C, H, W)."""
    return images.permute(2, 3, 0, 1).flatten(2)[None].permute(0, 3, 1, 2)


class _Depthwise(torch.autograd.Function):
    """Both gradients as forward convolutions.

    With y[p] = sum over q of k[q] x[p + q], and g the gradient at y,

        gradient at x[p] = sum over q of k[-q] g[p + q],
        gradient at k[q] = sum over p of g[p] x[p + q].

    Above 3 x 3, torch's own gradient of the kernel takes 20 to 50 forward passes on a CPU.
    """

    @staticmethod
    @torch.amp.custom_fwd(device_type="cpu")
    def forward(ctx: Any, image: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(image, weight)
        return functional.conv2d(wrap(image, *centred_margins(weight)), weight, bias, groups=len(weight))

    @staticmethod
    @torch.amp.custom_bwd(device_type="cpu")
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        image, weight = ctx.saved_tensors
        of_image = of_weight = of_bias = None
        if ctx.needs_input_grad[0]:
            of_image = depthwise(gradient, weight.flip(2, 3), None)
        if ctx.needs_input_grad[1]:
            padded = _side_by_side(wrap(image, *centred_margins(weight)))
            kernels = gradient.flatten(0, 1)[:, None]
            by_example = functional.conv2d(padded, kernels, groups=len(kernels))
            of_weight = by_example.reshape(-1, *weight.shape).sum(0, dtype=weight.dtype)
        if ctx.needs_input_grad[2]:
            of_bias = gradient.sum((0, 2, 3))
        return of_image, of_weight, of_bias

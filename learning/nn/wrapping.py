"""Periodic padding."""

import itertools
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor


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

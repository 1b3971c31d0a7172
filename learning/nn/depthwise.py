"""Wide depthwise convolutions, such as ConvNeXt's, with a gradient that is much cheaper on a CPU."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from learning.nn.wrapping import wrap

NARROW_KERNEL = 3
"""Up to this width, torch's own gradient of a depthwise convolution is the faster one."""


def is_wide_depthwise(weight: Tensor, groups: int) -> bool:
    """Whether each channel has its own kernel with odd sides, wide enough for `depthwise` to be faster."""
    rows, columns = weight.shape[-2:]
    if max(rows, columns) <= NARROW_KERNEL or rows % 2 == 0 or columns % 2 == 0:
        return False
    return weight.is_cpu and groups == len(weight) and weight.shape[1] == 1


def centred_margins(weight: Tensor) -> list[int]:
    """The (left, right, top, bottom) that a kernel with odd sides reaches from its centre."""
    rows, columns = weight.shape[-2:]
    return [columns // 2, columns // 2, rows // 2, rows // 2]


def depthwise(image: Tensor, weight: Tensor, bias: Tensor | None, periodic: bool) -> Tensor:
    """Convolve each channel of (B, C, H, W) with its own centred kernel (C, 1, odd, odd).

    The image is a torus if it is `periodic`, and else has zeros round it.
    """
    return _Depthwise.apply(image, weight, bias, periodic)


def speed_up_depthwise(network: nn.Module) -> nn.Module:
    """Give a network that pads with zeros the faster gradient, in place. A periodic one has it already."""
    for layer in network.modules():
        if type(layer) is nn.Conv2d and layer.stride == layer.dilation == (1, 1):
            is_centred = layer.padding_mode == "zeros" and layer.padding == _reach(layer.weight)
            if is_centred and is_wide_depthwise(layer.weight, layer.groups):
                layer.__class__ = _WideDepthwiseLayer
    return network


class _WideDepthwiseLayer(nn.Conv2d):
    def forward(self, input: Tensor) -> Tensor:
        if input.is_cpu and self.training:
            return depthwise(input, self.weight, self.bias, periodic=False)
        return super().forward(input)


def _reach(weight: Tensor) -> tuple[int, int]:
    return weight.shape[-2] // 2, weight.shape[-1] // 2


def _with_margins(image: Tensor, weight: Tensor, periodic: bool) -> tuple[Tensor, tuple[int, int]]:
    """The image as this kernel must see it, and the zeros that a convolution has yet to add."""
    return (wrap(image, *centred_margins(weight)), (0, 0)) if periodic else (image, _reach(weight))


def _side_by_side(images: Tensor) -> Tensor:
    """A batch as one channels-last image (1, B * C, H, W)."""
    return images.permute(2, 3, 0, 1).flatten(2)[None].permute(0, 3, 1, 2)


class _Depthwise(torch.autograd.Function):
    """Both gradients as forward convolutions.

    With y[p] = sum over q of k[q] x[p + q], and g the gradient at y,

        gradient at x[p] = sum over q of k[-q] g[p + q],
        gradient at k[q] = sum over p of g[p] x[p + q].

    Above 3 x 3, torch's own gradient of the kernel takes 5 to 80 forward passes on a CPU.
    """

    @staticmethod
    @torch.amp.custom_fwd(device_type="cpu")
    def forward(ctx: Any, image: Tensor, weight: Tensor, bias: Tensor | None, periodic: bool) -> Tensor:
        ctx.save_for_backward(image, weight)
        ctx.periodic = periodic
        padded, zeros = _with_margins(image, weight, periodic)
        return functional.conv2d(padded, weight, bias, padding=zeros, groups=len(weight))

    @staticmethod
    @torch.amp.custom_bwd(device_type="cpu")
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        image, weight = ctx.saved_tensors
        of_image = of_weight = of_bias = None
        if ctx.needs_input_grad[0]:
            of_image = depthwise(gradient, weight.flip(2, 3), None, ctx.periodic)
        if ctx.needs_input_grad[1]:
            padded, zeros = _with_margins(image, weight, ctx.periodic)
            kernels = gradient.flatten(0, 1)[:, None]
            by_example = functional.conv2d(_side_by_side(padded), kernels, padding=zeros, groups=len(kernels))
            of_weight = by_example.reshape(-1, *weight.shape).sum(0, dtype=weight.dtype)
        if ctx.needs_input_grad[2]:
            of_bias = gradient.sum((0, 2, 3))
        return of_image, of_weight, of_bias, None

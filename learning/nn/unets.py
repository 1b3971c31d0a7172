"""The U-Nets: Table 5's, a narrow one for CPUs, and one on any timm encoder."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from hurwitz.errors import InputError, require
from learning.nn.backbones import timm_model

OWN_NETWORKS = ("unet", "paper")


def _block(*widths: int, kernel: int = 3, bias: bool = False) -> nn.Sequential:
    layers: list[nn.Module] = []
    for before, after in pairwise(widths):
        convolution = nn.Conv2d(before, after, kernel, padding=kernel // 2, bias=bias)
        layers += [convolution, nn.BatchNorm2d(after), nn.ReLU(inplace=True)]
    return nn.Sequential(*layers)


class Contraction(nn.ModuleList):
    """Blocks with a max-pool between each and the next. It returns every block's output."""

    def forward(self, image: Tensor) -> list[Tensor]:
        levels: list[Tensor] = []
        for block in self:
            levels.append(block(functional.max_pool2d(levels[-1], 2) if levels else image))
        return levels


class PaperUNet(nn.Module):
    """Table 5, with the 5 x 5 second convolution of the authors' code: 11,489,800 parameters for 8 parts."""

    stride = 32

    def __init__(self, channels: int, classes: int) -> None:
        super().__init__()
        # The widths of each block's convolutions, from its input to its output.
        down = [(128, 128, 128), (128, 128), (128, 256), (256, 512), (512, 512, 512)]
        up = [(1024, 256, 256), (512, 128), (256, 128), (256, 128), (256, 128)]
        first = _block(channels, 128, 128, kernel=5, bias=True)
        self.down = Contraction([first, *(_block(*widths, bias=True) for widths in down)])
        self.up = nn.ModuleList(_block(*widths, bias=True) for widths in up)
        self.head = nn.Conv2d(128, classes, 1)

    def forward(self, image: Tensor) -> Tensor:
        levels = self.down(image)
        hidden = levels.pop()
        for block in self.up:
            hidden = block(torch.cat([levels.pop(), functional.interpolate(hidden, scale_factor=2)], dim=1))
        return self.head(hidden)


class UNet(nn.Module):
    """A decoder that adds each level of an encoder to the coarser ones, at half the cost of joining them."""

    def __init__(self, encoder: nn.Module, found: Sequence[int], widths: Sequence[int], classes: int) -> None:
        super().__init__()
        self.encoder = encoder
        self.skips = nn.ModuleList(
            nn.Identity() if given == width else _block(given, width, kernel=1)
            for given, width in zip(found, widths, strict=True)
        )
        self.narrow = nn.ModuleList(_block(coarse, fine, kernel=1) for fine, coarse in pairwise(widths))
        self.up = nn.ModuleList(_block(width, width) for width in widths[:-1])
        self.head = nn.Conv2d(widths[0], classes, 1)

    def forward(self, image: Tensor) -> Tensor:
        levels = [skip(level) for skip, level in zip(self.skips, self.encoder(image), strict=True)]
        hidden = levels.pop()
        for narrow, block in reversed(list(zip(self.narrow, self.up, strict=True))):
            level = levels.pop()
            hidden = block(level + functional.interpolate(narrow(hidden), level.shape[-2:]))
        logits = self.head(hidden)
        if logits.shape[-1] == image.shape[-1]:
            return logits
        return functional.interpolate(logits, image.shape[-2:], mode="bilinear")


class Ensemble(nn.ModuleList):
    """Networks that each learn from their own part of a batch, and then average their logits."""

    def forward(self, image: Tensor) -> Tensor:
        if self.training:
            parts = image.tensor_split(len(self))
            return torch.cat([member(part) for member, part in zip(self, parts, strict=True)])
        return torch.stack([member(image).float() for member in self]).mean(dim=0)


@contextmanager
def recording_heads(network: nn.Module) -> Iterator[list[Tensor]]:
    """A list that receives the input (B, width, ...) of the last layer of a U-Net, or of each member's."""
    inputs: list[Tensor] = []
    members: Any = [part for part in network.modules() if isinstance(part, UNet | PaperUNet)]
    hooks = [
        member.head.register_forward_pre_hook(lambda _, given: inputs.append(given[0])) for member in members
    ]
    try:
        yield inputs
    finally:
        for hook in hooks:
            hook.remove()


def unet(
    name: str, widths: Sequence[int], channels: int, classes: int, pretrained: bool
) -> tuple[nn.Module, int]:
    """The network "paper", "unet" or that of a timm encoder's name, and its total stride."""
    if name == "paper":
        return PaperUNet(channels, classes), PaperUNet.stride
    if name == "unet":
        first = nn.Sequential(_block(channels, widths[0], kernel=1), _block(widths[0], widths[0]))
        encoder = Contraction([first, *(_block(fine, coarse, coarse) for fine, coarse in pairwise(widths))])
        return UNet(encoder, widths, widths, classes), 2 ** (len(widths) - 1)
    timm = require("timm", "learning")
    if not timm.is_model(name):
        raise InputError(f"no network {name!r}; choose unet, paper or the name of a timm model")
    try:
        backbone: Any = timm_model(name, pretrained, features_only=True, in_chans=channels)
    except RuntimeError as error:
        raise InputError(f"{name} cannot be the encoder: {error}") from error
    found = backbone.feature_info.channels()
    widths = [widths[min(level, len(widths) - 1)] for level in range(len(found))]
    return UNet(backbone, found, widths, classes), backbone.feature_info.reduction()[-1]

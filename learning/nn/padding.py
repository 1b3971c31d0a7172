"""Explicit padding, which wraps round on images and on nothing else.

Networks also pad tensors of four axes that are not images, such as attention's (batch, heads, tokens,
features). So a pad wraps at once only if its tensor is known to be an image. Any other is done as
asked, and is redone periodically if a window then slides over it, which shows that it was an image.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import torch
from torch import Tensor
from torch.nn import functional

from learning.nn.wrapping import wrap

BORDER_FILLS = (None, 0, -math.inf)
"""The constants that stand for "nothing here" to a convolution and to a max-pool."""


def is_padded(image: Tensor) -> bool:
    """Whether the network has itself padded this image, so that a window needs no further margin."""
    return hasattr(image, "_wrapped")


def _wrapped(image: Tensor, margins: Sequence[int]) -> Tensor:
    padded = wrap(image, *margins)
    padded.__dict__["_wrapped"] = True
    return padded


def as_image(tensor: Tensor) -> Tensor:
    """The tensor that a window is about to slide over, with any pad that was left open now wrapped."""
    if not hasattr(tensor, "_open_pad"):
        return tensor
    source, margins = tensor._open_pad
    if min(margins) >= 0:  # Nothing was cropped, and the padded tensor may since have changed in place.
        source = wrap(tensor, *(-margin for margin in margins))
    return _wrapped(source, margins)


@dataclass
class KnownImages:
    """The shapes of the images met in one pass through a network.

    Attributes:
        given: Those of the network's arguments. A part of a network may be given tokens instead.
        filtered: Those that windows returned.
    """

    given: set[torch.Size]
    filtered: set[torch.Size] = field(default_factory=set)

    def _include(self, tensor: Tensor, margins: Sequence[int]) -> bool:
        on_both_axes = any(margins[:2]) and any(margins[2:])
        return tensor.shape in self.filtered or (tensor.shape in self.given and on_both_axes)

    def pad(
        self, input: Tensor, pad: Sequence[int], mode: str = "constant", value: float | None = None
    ) -> Tensor:
        """Stand in for `torch.nn.functional.pad`."""
        if input.ndim != 4 or any(pad[4:]) or not any(pad):
            return functional.pad(input, pad, mode, value)
        margins = [*pad, 0, 0][:4]
        if mode != "constant" or (value in BORDER_FILLS and self._include(input, margins)):
            return _wrapped(input, margins)
        padded = functional.pad(input, pad, mode, value)
        padded.__dict__["_open_pad"] = (input, margins)
        return padded

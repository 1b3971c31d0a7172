"""A correction at each face or vertex, from the user's signals at their full resolution."""

import torch
from torch import Tensor, nn

WIDTH = 32


class Refined(nn.Module):
    """A network on images, with a small perceptron that corrects its outputs once they are lifted.

    An image may have fewer pixels than its mesh has vertices, so it blurs a signal s into s'. At each
    place the output y becomes y + perceptron(y, s, s - s'), which starts as y.

    Args:
        body: From images (B, C, N, N), whose last channels are the signals, to (B, outputs, N, N).
        outputs: The body's channels.
        signals: The signals' channels.
    """

    def __init__(self, body: nn.Module, outputs: int, signals: int) -> None:
        super().__init__()
        self.body = body
        last = nn.Linear(WIDTH, outputs)
        nn.init.zeros_(last.weight)
        nn.init.zeros_(last.bias)
        hidden = [nn.Linear(outputs + 2 * signals, WIDTH), nn.GELU(), nn.Linear(WIDTH, WIDTH), nn.GELU()]
        self.perceptron = nn.Sequential(*hidden, last)

    def forward(self, image: Tensor) -> Tensor:
        return self.body(image)

    def refine(self, lifted: Tensor, signals: Tensor, blurred: Tensor) -> Tensor:
        """Correct lifted outputs (places, outputs), given s and s' (places, signals)."""
        with torch.autocast(lifted.device.type, enabled=False):
            return lifted + self.perceptron(torch.cat([lifted, signals, signals - blurred], dim=1))

"""A bound on work that is counted, not timed, so that a refusal is the same on every machine."""

from dataclasses import dataclass
from math import inf

from hurwitz.errors import TooLarge


@dataclass
class Effort:
    """The steps that are left, and what to say when they run out."""

    left: float = inf
    refusal: str = ""

    def spend(self, steps: int) -> None:
        self.left -= steps
        if self.left < 0:
            raise TooLarge(self.refusal)

"""What repair found, in words."""

from collections import Counter
from typing import SupportsInt

_WORDS = {
    "unused": ("dropped", "unused vertex", "unused vertices"),
    "welded": ("welded", "duplicate vertex", "duplicate vertices"),
    "junctions": ("stitched", "T-junction", "T-junctions"),
    "duplicates": ("dropped", "duplicate face", "duplicate faces"),
    "degenerate": ("mended", "degenerate face", "degenerate faces"),
    "non_manifold": ("split", "non-manifold edge", "non-manifold edges"),
    "twisted": ("cut", "edge of a non-orientable seam", "edges of a non-orientable seam"),
    "pinched": ("split", "pinched vertex", "pinched vertices"),
    "pieces": ("set aside", "loose piece", "loose pieces"),
    "reversed": ("oriented", "inward face", "inward faces"),
    "holes": ("closed", "hole", "holes"),
    "handles": ("cut and capped", "handle", "handles"),
}


class Findings:
    """How many of each defect were met, and the share of the area in loose pieces."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.loose_share = 0.0

    def add(self, kind: str, count: SupportsInt) -> None:
        self.counts[kind] += int(count)

    def defects(self) -> dict[str, str]:
        """A phrase such as "2 holes" for each kind that was met."""
        remarks = {
            "pieces": f" ({100 * self.loose_share:.3g}% of the area)",
            "handles": f" (genus {self.counts['handles']:,})",
        }
        return {
            kind: f"{count:,} {one if count == 1 else many}{remarks.get(kind, '')}"
            for kind, (_, one, many) in _WORDS.items()
            if (count := self.counts[kind]) > 0
        }

    def repairs(self) -> tuple[str, ...]:
        """A phrase such as "closed 2 holes" for each kind that was met."""
        return tuple(f"{_WORDS[kind][0]} {phrase}" for kind, phrase in self.defects().items())

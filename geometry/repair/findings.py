"""What repair found, in words."""

from collections import Counter
from typing import SupportsInt

WORDS = {
    "unused": ("dropped", "unused vertex", "unused vertices"),
    "welded": ("welded", "duplicate vertex", "duplicate vertices"),
    "junctions": ("stitched", "T-junction", "T-junctions"),
    "duplicates": ("dropped", "duplicate face", "duplicate faces"),
    "degenerate": ("mended", "degenerate face", "degenerate faces"),
    "non_manifold": ("split", "non-manifold edge", "non-manifold edges"),
    "twisted": ("cut", "edge of a non-orientable seam", "edges of a non-orientable seam"),
    "pinched": ("split", "pinched vertex", "pinched vertices"),
    "reversed": ("oriented", "inward face", "inward faces"),
    "holes": ("closed", "hole", "holes"),
    "handles": ("cut and capped", "handle", "handles"),
    "pieces": ("joined", "piece", "pieces"),
}
"""For each defect, what repair does about it, and its name in the singular and the plural."""


class Findings:
    """How many of each defect were met."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()

    def add(self, defect: str, count: SupportsInt) -> None:
        self.counts[defect] += int(count)

    def defects(self) -> dict[str, str]:
        """A phrase such as "2 holes" for each defect that was met."""
        phrases = {}
        for defect, (_, one, many) in WORDS.items():
            count = self.counts[defect]
            if count > 0:
                remark = f" (genus {count:,})" if defect == "handles" else ""
                phrases[defect] = f"{count:,} {one if count == 1 else many}{remark}"
        return phrases

    def repairs(self) -> tuple[str, ...]:
        """A phrase such as "closed 2 holes" for each defect that was met."""
        return tuple(f"{WORDS[defect][0]} {phrase}" for defect, phrase in self.defects().items())

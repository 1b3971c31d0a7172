"""The layout that the classification benchmarks share: CLASS/{train,test}/."""

from pathlib import Path

from hurwitz.errors import InputError
from learning.data.samples import Collection, in_split
from learning.data.scanning import classified_samples


def benchmark_folders(data: Path) -> Collection:
    """A benchmark in class folders: it has a test split, and aligned ModelNet40's notes are no shapes."""
    samples = [sample for sample in classified_samples(data) if "annot" not in sample.mesh.name]
    if not in_split(samples, "test"):
        raise InputError(
            f"{data} has no test shapes; expected CLASS/train and CLASS/test, or use covers train"
        )
    return Collection(str(data), samples, published=True)

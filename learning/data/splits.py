"""The names that people give to the folders of a data set's splits."""

from pathlib import PurePath

SPLITS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation"), "validation"),
    **dict.fromkeys(("test", "testing"), "test"),
}


def place_of(relative: PurePath) -> tuple[str, tuple[str, ...]]:
    """A file's split, which is "train" unless a folder above it names one, and its other folders."""
    folders = relative.parent.parts
    split = next((SPLITS[name.casefold()] for name in folders if name.casefold() in SPLITS), "train")
    return split, tuple(name for name in folders if name.casefold() not in SPLITS)

"""Moving to `hurwitz.delimited.cells`."""

from hurwitz.delimited.cells import name_key, split

__all__ = ["name_key", "split"]

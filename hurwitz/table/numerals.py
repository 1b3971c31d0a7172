"""Moving to `hurwitz.delimited.numerals`."""

from hurwitz.delimited.numerals import is_number

__all__ = ["is_number"]

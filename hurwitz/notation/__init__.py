"""Types and tuples as people write them, and as this package prints them."""

from hurwitz.notation.partitions import parse_label, parse_partitions
from hurwitz.notation.printing import format_permutation, format_powers
from hurwitz.notation.tuples import parse_permutations, parse_tuples

__all__ = [
    "format_permutation",
    "format_powers",
    "parse_label",
    "parse_partitions",
    "parse_permutations",
    "parse_tuples",
]

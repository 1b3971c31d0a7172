"""The text of permutations and partitions."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from hurwitz.permutations import cycles


def format_permutation(permutation: Sequence[int], *, fixed_points: bool = False) -> str:
    """1-based cycle notation.

    >>> format_permutation((1, 0, 2)), format_permutation((1, 0, 2), fixed_points=True)
    ('(1,2)', '(1,2)(3)')
    """
    shown = [cycle for cycle in cycles(permutation) if len(cycle) > 1 or fixed_points]
    return "".join(f"({','.join(str(sheet + 1) for sheet in cycle)})" for cycle in shown) or "()"


def format_powers(items: Iterable[object]) -> str:
    """A list in which each run of equal items is a power.

    >>> format_powers([1, 1, 3])
    '[1^2,3]'
    """
    runs = [(item, len(list(run))) for item, run in groupby(items)]
    return "[" + ",".join(f"{item}^{times}" if times > 1 else str(item) for item, times in runs) + "]"

"""A gluing for every type whose permutations are single cycles, written down without searching."""

import random
from collections.abc import Sequence

from hurwitz import permutations as perm
from hurwitz.gluing import Gluing


def single_cycles(lengths: Sequence[int], degree: int, rng: random.Random) -> Gluing:
    """Cycles of these lengths that are transitive and multiply to one. Riemann-Hurwitz must hold.

    The product so far is kept a single cycle, about as long as the last factor. Each factor brings in as many
    new sheets as it can, and Riemann-Hurwitz says exactly that they add up to the degree.

    >>> single_cycles([3, 3, 3, 3], 4, random.Random(0)).genus
    1
    """
    places = sorted((place for place, length in enumerate(lengths) if length > 1), key=lambda p: -lengths[p])
    rows = dict.fromkeys(range(len(lengths)), tuple(range(degree)))
    if not places:
        return Gluing(rows.values())
    first, last, *middle = places
    running, used = list(range(lengths[first])), lengths[first]
    rows[first] = perm.from_cycles([running], degree)
    for place in middle:
        a, b = len(running), lengths[place]
        wanted = max(lengths[last] + (a + b + 1 - lengths[last]) % 2, a - b + 1)
        wanted -= 2 * (wanted > min(degree, a + b - 1))
        support = min(degree, (a + b + wanted - 1) // 2)
        new = list(range(used, min(degree, used + support - a)))
        outside = new + rng.sample(sorted(set(range(used)).difference(running)), support - a - len(new))
        turn = rng.randrange(a)
        factor, running = _triple(running[turn:] + running[:turn], outside, b, wanted)
        rows[place], used = perm.from_cycles([factor], degree), used + len(new)
    rows[last] = perm.from_cycles([running[::-1]], degree)
    return Gluing(_in_order([(place, rows[place]) for place in (first, *middle, last)], rows))


def _triple(cycle: list[int], outside: list[int], length: int, wanted: int) -> tuple[list[int], list[int]]:
    """A cycle of this length through all of `outside`, and its product with `cycle`, a `wanted`-cycle.

    Both run the same way round an odd number of shared sheets, which makes the genus, and opposite ways
    along the sheets that the product fixes.
    """
    cancelled = len(cycle) + len(outside) - wanted
    shared = length - len(outside) - cancelled
    factor = [cycle[0], *cycle[len(cycle) - cancelled :][::-1], *outside, *cycle[1:shared]]
    core = cycle[:shared]
    passed = cycle[shared : len(cycle) - cancelled]
    # On the shared sheets the product steps by two; the rest lies between the last of them and its image.
    return factor, [*core[1::2], *core[::2], *passed, *outside]


def _in_order(placed: list[tuple[int, perm.Permutation]], rows: dict[int, perm.Permutation]) -> list:
    """Braid each factor to its place: moving right conjugates it by the product of those it passes."""
    while placed:
        at = max(range(len(placed)), key=lambda index: placed[index][0])
        place, row = placed.pop(at)
        passed = [factor for _, factor in placed[at:]]
        rows[place] = perm.conjugate(row, perm.product(passed)) if passed else row
    return list(rows.values())

"""A gluing for every type whose permutations are single cycles, written down without searching."""

import heapq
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
    rows = [tuple(range(degree))] * len(lengths)
    if degree == 1:
        return Gluing(rows)
    first, last = heapq.nlargest(2, range(len(lengths)), key=lengths.__getitem__)
    after_first = [*range(first + 1, len(lengths)), *range(first)]
    middle = [place for place in after_first if place != last and lengths[place] > 1]
    running = list(range(lengths[first]))
    used = lengths[first]
    rows[first] = perm.from_cycles([running], degree)
    for place in middle:
        length = lengths[place]
        wanted = _product_length(len(running), length, lengths[last], degree)
        # By Riemann-Hurwitz, the two cycles and their product move the most sheets in genus 0.
        support = min(degree, (len(running) + length + wanted - 1) // 2)
        added = support - len(running)
        new = list(range(used, min(degree, used + added)))
        outside = new + rng.sample(sorted(set(range(used)).difference(running)), added - len(new))
        turn = rng.randrange(len(running))
        factor, running = _triple(running[turn:] + running[:turn], outside, length, wanted)
        rows[place] = perm.from_cycles([factor], degree)
        used += len(new)
    # The last factor is braided back past those that follow its place.
    passed = perm.product(rows[place] for place in after_first[after_first.index(last) :])
    rows[last] = perm.conjugate(perm.from_cycles([running[::-1]], degree), perm.inverse(passed))
    return Gluing(rows)


def _product_length(a: int, b: int, target: int, degree: int) -> int:
    """The length c nearest the target for the product of an a-cycle and a b-cycle.

    It needs a + b + c odd, a - b < c < a + b, and c <= d.
    """
    c = max(target + (a + b + 1 - target) % 2, a - b + 1)
    return c - 2 if c > min(degree, a + b - 1) else c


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

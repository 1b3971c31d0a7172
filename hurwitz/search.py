"""One gluing of a type."""

import random

from hurwitz import permutations as perm
from hurwitz.errors import TooLarge
from hurwitz.gluing import Gluing
from hurwitz.ramification import Kind, as_ramification


def find(kind: Kind, seed: int = 0) -> Gluing:
    kind = as_ramification(kind)
    kind.check()
    rng, d = random.Random(seed), kind.degree
    for _ in range(1_000_000):
        rows = [perm.conjugate(perm.standard(p), rng.sample(range(d), d)) for p in kind.partitions[:-1]]
        rows.append(perm.inverse(perm.product(rows)))
        if perm.cycle_type(rows[-1]) == kind.partitions[-1] and Gluing(rows).is_transitive:
            return Gluing(rows)
    raise TooLarge(f"{kind} is too large to decide")

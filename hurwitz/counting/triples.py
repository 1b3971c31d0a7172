"""The triples of one degree that may have no cover, found all at once by matrix arithmetic modulo a prime.

Fix the first partition a, and let the others index a matrix. Write N_a[b, c] for the number of triples with
product one and T_a[b, c] for the transitive ones, both over d!. With z the order of a centraliser,

    N_a[b, c] = d! / (z_a z_b z_c) times the sum over chi of chi(a) chi(b) chi(c) / chi(1).

Mark one of the m(a) cycles of a that have the greatest length, and sort the triples by its orbit:

    m(a) N_a = sum over the parts p of a, of m(p) T_p * N_(a - p),

where * multiplies entries and joins their partitions. The term p = a gives T_a. An entry that is not zero
modulo the prime proves that a cover exists. The few others are left to the exact count.
"""

from functools import cache
from math import inf

import numpy as np

from hurwitz.counting.census import share_outs
from hurwitz.counting.characters import Characters, branching_order, centraliser_order
from hurwitz.permutations import Partition

PRIME = 65521
"""Residues fit in 16 bits, and sums of two million products of them are exact as floats."""


class TripleSieve:
    """The matrices N and T. Rows and columns are the `branching_order` of a degree's partitions."""

    def __init__(self) -> None:
        self.characters = Characters(inf)
        self.table = cache(self._table)
        self.unions = cache(self._unions)
        self.every = cache(self._every)
        self.transitive = cache(self._transitive)

    def doubtful(self, degree: int) -> list[tuple[Partition, ...]]:
        """The triples that pass Riemann-Hurwitz and may have no cover, in the order of `types`."""
        listed = branching_order(degree)
        cycles = np.array(list(map(len, listed)))
        found = []
        # Only first partitions with the same longest cycle share their matrices T.
        for longest in range(2, degree + 1):
            for first, partition in enumerate(listed):
                if partition[0] != longest or 3 * len(partition) > degree + 2:
                    continue
                twice_genus = degree + 2 - len(partition) - cycles[:, None] - cycles
                passes = (twice_genus >= 0) & (twice_genus % 2 == 0)
                empty = np.triu(passes & (self._transitive(partition) == 0))[first:-1, first:-1]
                found += [(first, *others) for others in (first + np.argwhere(empty)).tolist()]
            self.transitive.cache_clear()
        return [tuple(listed[index] for index in triple) for triple in sorted(found)]

    def _table(self, degree: int) -> np.ndarray:
        """(classes, characters) chi(C) / z_C. The last class is the identity's."""
        shapes = self.characters.shapes((1,) * degree)
        rows = []
        for partition in branching_order(degree):
            scale = pow(centraliser_order(partition), -1, PRIME)
            rows.append([self.characters.value(shape, partition) * scale % PRIME for shape in shapes])
        return np.array(rows, float)

    def _every(self, first: Partition) -> np.ndarray:
        degree = sum(first)
        table = self.table(degree)
        # The last row is chi(1) / d!.
        scales = [pow(int(entry), -1, PRIME) for entry in table[-1]]
        weights = table[branching_order(degree).index(first)] * scales % PRIME
        return _residues(_residues(table * weights) @ table.T)

    def _transitive(self, first: Partition) -> np.ndarray:
        longest = first[0]
        total = self._every(first) * float(first.count(longest))
        for part, rest in share_outs(first):
            if rest and longest in part:
                inside = _residues(self.transitive(part) * float(part.count(longest)))
                self._subtract_joined(total, inside, self.every(rest), sum(part), sum(rest))
        return _residues(_residues(total) * float(pow(first.count(longest), -1, PRIME)))

    def _subtract_joined(
        self, total: np.ndarray, a: np.ndarray, b: np.ndarray, a_size: int, b_size: int
    ) -> None:
        """total -= a * b, for matrices of these two degrees."""
        if a_size > b_size:
            a, b = b, a
        unions = self.unions(min(a_size, b_size), max(a_size, b_size))
        widened = np.zeros((len(a), len(total), len(b)))
        for row, joined in enumerate(unions):
            widened[row, joined] = b
        mixed = np.tensordot(a.astype(float), widened, 1)
        for row, joined in enumerate(unions):
            total[joined] -= mixed[row].T

    def _unions(self, smaller: int, larger: int) -> np.ndarray:
        """The number of the partition that joins each of one degree to each of another."""
        numbers = {partition: number for number, partition in enumerate(branching_order(smaller + larger))}
        return np.array(
            [
                [numbers[tuple(sorted(a + b, reverse=True))] for b in branching_order(larger)]
                for a in branching_order(smaller)
            ]
        )


def _residues(numbers: np.ndarray) -> np.ndarray:
    return (numbers.astype(np.int64) % PRIME).astype(np.uint16)

"""From all tuples to the transitive ones, and from those to their conjugacy classes."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cache
from itertools import product
from math import comb, factorial, gcd, prod
from typing import NamedTuple

from hurwitz.counting.characters import Characters, Classes
from hurwitz.errors import TooLarge
from hurwitz.permutations import Partition
from hurwitz.ramification import Ramification

MAX_DEGREE = 1000
MAX_POINTS = 100_000
MAX_FEWEST_CYCLES = 56
"""Some partition must have at most this many cycles."""
MAX_LONG_CYCLES = 200
"""No partition may have more than this many cycles, fixed points aside."""


class Quotient(NamedTuple):
    """What a permutation may become in the quotient of a cover by a cyclic group of automorphisms."""

    partition: Partition
    orders: list[int]
    """For each of its cycles, the order of the stabiliser of a point above it."""
    ways: int
    """To give those orders to the cycles."""


class Census(Characters):
    """Counts of transitive tuples. Types that are counted by one census share its work."""

    def __init__(self, effort: float) -> None:
        super().__init__(effort)
        self.transitive = cache(self._transitive)
        self.splits = cache(self._splits)

    def hurwitz_number(self, ramification: Ramification) -> Fraction:
        """The number of transitive tuples, over d!."""
        if ramification.genus is None:
            return Fraction(0)
        if ramification.points > MAX_POINTS:
            raise TooLarge(f"counts are limited to {MAX_POINTS:,} branch points")
        distinct = set(ramification.partitions)
        if (
            ramification.degree > MAX_DEGREE
            or min(map(len, distinct)) > MAX_FEWEST_CYCLES
            or max(len(parts) - parts.count(1) for parts in distinct) > MAX_LONG_CYCLES
        ):
            raise TooLarge("the type is too large to count: it has too many sheets or too many cycles")
        tuples = self.transitive(tuple(sorted(ramification.partitions)))
        return Fraction(tuples, factorial(ramification.degree))

    def classes(self, ramification: Ramification) -> int:
        """Burnside's lemma: each cover counts 1 / automorphisms for each of its automorphisms."""
        identities = self.hurwitz_number(ramification)
        if not identities:
            return 0
        orders = _divisors(ramification.degree)[1:]
        return int(identities + sum(self._symmetric(ramification, order) for order in orders))

    def _transitive(self, classes: Classes) -> int:
        """All tuples, less those in which the orbit of the first sheet has some size s < d:

        T(classes) = N(classes) - sum of C(d - 1, s - 1) T(parts) N(rests), over the ways to split each class.
        """
        total = self.tuples(classes) if _passes_riemann_hurwitz(classes) else 0
        if not total:
            return 0
        degree = sum(classes[0])
        splits = [(self.splits(partition), times) for partition, times in Counter(classes).items()]
        for size in sorted(set(range(1, degree)).intersection(*(split for split, _ in splits))):
            for pairs, ways in self._choices([(split[size], times) for split, times in splits]):
                parts, rests = zip(*pairs, strict=True)
                inside = _passes_riemann_hurwitz(parts) and self.transitive(tuple(sorted(parts)))
                if inside:
                    total -= comb(degree - 1, size - 1) * ways * inside * self.tuples(tuple(sorted(rests)))
        return total

    def _splits(self, partition: Partition) -> dict[int, dict[tuple[Partition, Partition], int]]:
        """The menu of `share_outs` for each size of the part."""
        count = prod(times + 1 for times in Counter(partition).values())
        self.spend(count * (1 + len(partition) // 8))
        found: dict[int, dict] = defaultdict(dict)
        for part, rest in share_outs(partition):
            found[sum(part)][part, rest] = 1
        return found

    def _choices(self, menus: Sequence[tuple[Mapping, int]]) -> list[tuple[tuple, int]]:
        """Each way to take so many options from each menu, with the product of their weights.

        Ways that differ only in the order of one menu's options are given once, with their weights added.
        """
        terms = prod(comb(len(menu) + times - 1, times) for menu, times in menus)
        self.spend(terms * (2 + sum(times for _, times in menus) // 4))
        chosen: list[tuple[tuple, int]] = [((), 1)]
        for menu, times in menus:
            more = _multinomial_terms(menu, times)
            chosen = [(taken + added, ways * weight) for taken, ways in chosen for added, weight in more]
        return chosen

    def _symmetric(self, ramification: Ramification, order: int) -> Fraction:
        """The pairs of a cover and an automorphism of this order, each cover weighted by 1 / automorphisms.

        A pair is a quotient cover with a homomorphism from its punctured surface's group onto Z/order.
        Moebius inversion gives those from all homomorphisms into each subgroup Z/t. These number

            t^(2 genus) / t times the sum over j in Z/t of the product over the punctures of c_e(j),

        where e is the order of a puncture's value, and c is Ramanujan's sum, which sees only gcd(j, t).
        """
        repeats = Counter(ramification.partitions)
        quotients = {partition: list(self._quotients(partition, order)) for partition in repeats}
        if not all(quotients.values()):
            return Fraction(0)
        total = Fraction(0)
        for t in _divisors(order):
            sign = _moebius(order // t)
            if not sign:
                continue
            for j, alike in Counter(gcd(j, t) for j in range(t)).items():
                menus = [(_ramanujan_menu(quotients[parts], t, j), times) for parts, times in repeats.items()]
                for classes, ways in self._choices(menus):
                    tuples = ways and self.transitive(tuple(sorted(classes)))
                    if tuples:
                        total += Fraction(sign * alike * ways * tuples * t ** _twice_genus(classes), t)
        return total / (order * factorial(ramification.degree // order))

    def _quotients(self, partition: Partition, order: int) -> Iterator[Quotient]:
        """A cycle of length a, whose value in Z/order has order e, has order / e lifts of length a e."""
        by_length = []
        for length, times in Counter(partition).items():
            # Each way is the quotient's cycles so far, as pairs (a, e), and how many lifts are left.
            ways: list[tuple[list[tuple[int, int]], int]] = [([], times)]
            for e in _divisors(gcd(length, order)):
                lifts = order // e
                self.spend(len(ways) * times)
                ways = [
                    (cycles + [(length // e, e)] * n, left - n * lifts)
                    for cycles, left in ways
                    for n in range(left // lifts + 1)
                ]
            by_length.append([cycles for cycles, left in ways if not left])
        self.spend(prod(map(len, by_length)) * len(partition))
        for choice in product(*by_length):
            cycles = sorted((cycle for group in choice for cycle in group), reverse=True)
            lengths = tuple(length for length, _ in cycles)
            yield Quotient(lengths, [e for _, e in cycles], _symmetries(lengths) // _symmetries(cycles))


def share_outs(partition: Partition) -> list[tuple[Partition, Partition]]:
    """The ways to share out the cycles into a part and the rest.

    >>> share_outs((2, 2))
    [((), (2, 2)), ((2,), (2,)), ((2, 2), ())]
    """
    pairs: list[tuple[Partition, Partition]] = [((), ())]
    for length, times in Counter(partition).items():
        pairs = [
            (part + (length,) * taken, rest + (length,) * (times - taken))
            for part, rest in pairs
            for taken in range(times + 1)
        ]
    return pairs


def _multinomial_terms(menu: Mapping, times: int) -> list[tuple[tuple, int]]:
    """The terms of (sum of weight * option)^times."""
    if not menu:
        return []
    *others, (last, last_weight) = menu.items()
    terms: list[tuple[tuple, int]] = [((), 1)]
    for option, weight in others:
        terms = [
            (taken + (option,) * n, ways * comb(times - len(taken), n) * weight**n)
            for taken, ways in terms
            for n in range(times - len(taken) + 1)
        ]
    return [
        (taken + (last,) * (times - len(taken)), ways * last_weight ** (times - len(taken)))
        for taken, ways in terms
    ]


def _ramanujan_menu(quotients: list[Quotient], t: int, j: int) -> Counter[Partition]:
    """For each quotient partition, the sum over its orders in Z/t of the product of c_e(j)."""
    menu: Counter[Partition] = Counter()
    for partition, orders, ways in quotients:
        if all(t % e == 0 for e in orders):
            menu[partition] += ways * prod(_ramanujan(e, j) for e in orders)
    return menu


def _twice_genus(classes: Classes) -> int:
    return (len(classes) - 2) * sum(classes[0]) - sum(map(len, classes)) + 2


def _passes_riemann_hurwitz(classes: Classes) -> bool:
    twice = _twice_genus(classes)
    return twice >= 0 and twice % 2 == 0


def _symmetries(items: Iterable) -> int:
    return prod(map(factorial, Counter(items).values()))


def _divisors(n: int) -> list[int]:
    return [divisor for divisor in range(1, n + 1) if n % divisor == 0]


@cache
def _moebius(n: int) -> int:
    return 1 if n == 1 else -sum(map(_moebius, _divisors(n)[:-1]))


@cache
def _ramanujan(order: int, power: int) -> int:
    """The sum of these powers of the primitive roots of unity of this order."""
    return sum(_moebius(order // divisor) * divisor for divisor in _divisors(gcd(order, power)))
